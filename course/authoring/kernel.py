"""Starts kernels of this interpreter: to run a lab's master notebook, and for nbval."""

import os
import re
import subprocess
import sys
import tempfile
from typing import Any

import click
import matplotlib.font_manager  # noqa: F401  Builds its cache now, or a cell would print a notice.
import nbformat
from jupyter_client.kernelspec import KernelSpecManager
from jupyter_client.manager import AsyncKernelManager
from nbclient import NotebookClient
from nbclient.exceptions import CellExecutionError, CellTimeoutError, DeadKernelError

from course.authoring.notebooks import Master, NamedCells, text_of
from course.errors import CourseError
from course.lab.waiting import THREAD_VARIABLES

STEADY = {"HELD_OUT_STATIC": "1", **dict.fromkeys(THREAD_VARIABLES, "1"), "PYTHONHASHSEED": "0"}
PRACTICE = {"HELD_OUT_CORPUS": "practice", **STEADY}
UNSET = ("HELD_OUT_DATA", "MPLBACKEND", "NBGRADER_EXECUTION", "NBGRADER_VALIDATING")
CELL_SECONDS = 1800
STARTS = 3  # nbval picks ports before its kernel binds them, and another kernel may take one meanwhile.
START_SECONDS = 100  # A kernel that finds its port taken may hang instead of ending.
NO_KERNEL = re.compile(r"Kernel (died before replying|didn't respond)")
CATCHES_IMPORTS = re.compile(r"except (ImportError|ModuleNotFoundError)\b")
FIX = "Run the notebook in source/ up to that cell, and fix it."
FIX_RELEASE = "Fix the release in source/. Work that needs an answer goes under `if ready(...):`"
WIDGET = "application/vnd.jupyter.widget-view+json"
# jsonschema would spend seconds on this optional grammar, which notebooks do not use.
PYTEST = "import sys; sys.modules['rfc3987_syntax'] = None; import pytest; sys.exit(pytest.main())"


def _environment(settings: dict[str, str], profile: str) -> dict[str, str]:
    inherited = {name: value for name, value in os.environ.items() if name not in UNSET}
    return inherited | settings | {"IPYTHONDIR": profile}


def execute(
    master: Master, cells: NamedCells, settings: dict[str, str], as_released: bool = False
) -> list[Any]:
    """The `cells` with their outputs. One that fails is a CourseError."""
    beside = master.course.release(master.lab) if as_released else master.course.solution(master.lab)
    notebook = nbformat.v4.to_notebook_json(master.notebook | {"cells": [cell for _, cell in cells]})
    started: NamedCells = [(master.lab, {})]
    client = NotebookClient(
        notebook,
        timeout=CELL_SECONDS,
        startup_timeout=START_SECONDS,
        iopub_timeout=60,
        record_timing=False,
        store_widget_state=False,
        coalesce_streams=True,
        on_cell_execute=lambda cell, cell_index: started.append(cells[cell_index]),
    )
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as profile:
        # With no folders to search, "python3" can only mean this interpreter. Unix sockets need no free port.
        client.km = AsyncKernelManager(
            kernel_spec_manager=KernelSpecManager(kernel_dirs=[]), transport="ipc", ip=f"{profile}/kernel"
        )
        env, folder = _environment(settings, profile), beside.parent
        try:
            client.start_new_kernel(cwd=folder, env=env, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
            client.start_new_kernel_client()
            client.execute()
        except CellExecutionError as error:
            problem = f"raises {error.ename}: {both_ends(error.evalue)}"
        except CellTimeoutError:
            problem = f"still runs after {CELL_SECONDS} seconds"
        except DeadKernelError:
            problem = "kills the kernel"
        except RuntimeError:
            command = f"{sys.executable} -m ipykernel_launcher"
            raise CourseError(f"{master.lab}: no kernel would start. To see why, run: {command}") from None
        else:
            for output in (output for cell in notebook.cells for output in cell.get("outputs", [])):
                output.get("data", {}).pop(WIDGET, None)  # It needs a kernel. Its first picture stays.
            return notebook.cells
    where, cell = started[-1]
    if cell and text_of(cell) in master.outline.setup and CATCHES_IMPORTS.search(text_of(cell)):
        # A setup cell turns any failed import into advice for students. Without that, it names the cause.
        bare = cell | {"source": CATCHES_IMPORTS.sub("except ()", text_of(cell))}
        execute(master, [(where, bare)], settings, as_released)
    raise CourseError(f"{where}: {problem}\n{FIX_RELEASE if as_released else FIX}")


def both_ends(text: str) -> str:
    """A grader's traceback names its exception last."""
    return text if len(text) <= 900 else f"{text[:200]}\n...\n{text[-700:]}"


def nbval(master: Master) -> str:
    """Runs `pytest --nbval` on the solution, as an instructor would. Returns its report of a failure."""
    options = ["--nbval", f"--nbval-kernel-startup-timeout={START_SECONDS}", "-x", "-qq"]
    options += ["-p", "nbval.plugin", "-p", "no:cacheprovider", "-rN", "--disable-warnings"]
    settings = PRACTICE | {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1", "PYTEST_ADDOPTS": ""}
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as profile:
        for _ in range(STARTS):
            run = subprocess.run(
                [sys.executable, "-c", PYTEST, *options, master.course.solution(master.lab)],
                cwd=master.course.root,
                env=_environment(settings, profile),
                capture_output=True,
                errors="replace",
            )
            if not NO_KERNEL.search(run.stdout):
                break
    return click.unstyle(run.stdout + run.stderr) if run.returncode else ""
