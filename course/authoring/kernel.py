"""Runs a lab's master notebook in a kernel of this interpreter."""

import contextlib
import copy
import os
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from typing import Any

from course.authoring.notebooks import Master, Notebook
from course.errors import CourseError
from course.folder import Course
from course.lab.waiting import THREAD_VARIABLES

STEADY = {"HELD_OUT_STATIC": "1", **dict.fromkeys(THREAD_VARIABLES, "1"), "PYTHONHASHSEED": "0"}
PRACTICE = {"HELD_OUT_CORPUS": "practice", **STEADY}
UNSET = ("HELD_OUT_DATA", "MPLBACKEND", "NBGRADER_EXECUTION", "NBGRADER_VALIDATING")
CELL_SECONDS = 1800
STARTS = 3  # Jupyter picks ports before the kernel binds them, and another kernel may take one meanwhile.
START_SECONDS = 100  # A kernel that finds its port taken may hang instead of ending.


def environment(settings: dict[str, str]) -> dict[str, str]:
    return {name: value for name, value in os.environ.items() if name not in UNSET} | settings


def _start(client: Any, lab: str, **where: Any) -> None:
    from jupyter_client.kernelspec import KernelSpecManager
    from jupyter_client.manager import AsyncKernelManager

    for _ in range(STARTS):
        # With no folders to search, "python3" can only mean this interpreter.
        client.km = AsyncKernelManager(
            kernel_name="python3", kernel_spec_manager=KernelSpecManager(kernel_dirs=[])
        )
        with contextlib.suppress(RuntimeError):
            client.start_new_kernel(stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL, **where)
            client.start_new_kernel_client()
            return
    raise CourseError(
        f"{lab}: no kernel would start. To see why, run: {sys.executable} -m ipykernel_launcher"
    )


def execute(
    course: Course, master: Master, settings: dict[str, str], instead: Sequence[tuple[int, str]] = ()
) -> Notebook:
    """The notebook with its outputs. A cell that fails is a CourseError.

    `instead` is other code to run, each piece with the index of the cell that an error should name.
    """
    import matplotlib.font_manager  # noqa: F401  Builds its cache now, or a cell would print a notice.
    import nbformat
    from nbclient import NotebookClient
    from nbclient.exceptions import CellExecutionError, CellTimeoutError, DeadKernelError

    notebook = nbformat.v4.to_notebook_json(copy.deepcopy(master.notebook))
    if instead:
        notebook.cells = [nbformat.v4.new_code_cell(code) for _, code in instead]
    started: list[int] = []

    def note_start(cell_index: int, **_: Any) -> None:
        started.append(instead[cell_index][0] if instead else cell_index)

    client = NotebookClient(
        notebook,
        timeout=CELL_SECONDS,
        startup_timeout=START_SECONDS,
        iopub_timeout=60,
        record_timing=False,
        store_widget_state=False,
        coalesce_streams=True,
        on_cell_execute=note_start,
    )
    folder = course.solution(master.lab).parent
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as profile:
        env = environment(settings) | {"IPYTHONDIR": profile}
        _start(client, master.lab, cwd=str(folder), env=env)
        try:
            client.execute()
        except CellExecutionError as error:
            problem = f"raises {error.ename}: {error.evalue[:600]}"
        except CellTimeoutError:
            problem = f"still runs after {CELL_SECONDS} seconds"
        except DeadKernelError:
            problem = "kills the kernel"
        else:
            return notebook
    where = master.place(started[-1]) if started else master.lab
    raise CourseError(f"{where}: {problem}\nRun the notebook in source/ up to that cell, and mend it.")
