"""nbgrader's Execute step with a guarded kernel, and the causes of lost points that staff should review."""

import contextlib
import json
import os
import re
import signal
import sys
import threading
from collections.abc import Iterator
from dataclasses import asdict
from pathlib import Path
from typing import Any

import psutil
from jupyter_client.manager import AsyncKernelManager
from nbclient.exceptions import CellTimeoutError, DeadKernelError
from nbgrader.preprocessors import Execute

from course.corpus.store import open_folder
from course.folder import Course
from course.grading.engine import environment, import_paths
from course.sandbox.parent import WATCH_EVERY, over_limit

START = (
    "import sys; sys.path[:] = sys.argv[5:]; import course.assignments.kernel as k; k.main(*sys.argv[1:5])"
)
REFUSED = "asked for a file, a program or the network, which the guards refuse"
# By the error's type or number, also where the code caught and printed it.
GUARDS = {
    r"\[Errno (1|13)\]": REFUSED,
    # Libraries written in C give only the system's words, and SQLite only its own.
    r"Permission denied|Operation not permitted|unable to open database|readonly database": REFUSED,
    r"\[Errno 27\]|MemoryError": "passed the limit on memory or on the size of a file",
    r"ModuleNotFoundError": "imported a library that this machine lacks",
    r"CellTimeoutError": "ran past nbgrader's time limit for a cell",
}


class KernelLost(Exception):
    """No later cell can run. The text follows "The notebook ..."."""


def printed(cell: Any) -> str:
    """A cell's outputs as plain text."""
    parts = (
        "\n".join([*one.traceback, ""])
        if one.output_type == "error"
        else one.get("text") or one.get("data", {}).get("text/plain", "") + "\n"
        for one in cell.get("outputs", [])
    )
    return re.sub(r"\x1b\[[\d;]*m", "", "".join(parts))


class PlainExecute(Execute):
    """Keeps what ran before a kernel was lost. It adds to the `causes` in its resources."""

    def preprocess(self, nb: Any, resources: Any = None, km: Any = None) -> tuple[Any, Any]:
        self.shutdown_kernel, self.course, self.over = "immediate", resources["course"], ""
        self.shown = 0
        causes = resources["causes"]  # By the position of the cell.
        try:
            if any(cell.cell_type == "code" for cell in nb.cells):
                super().preprocess(nb, resources, km)
        except KernelLost as stop:
            resources["stopped_at"], causes[self.position] = self.position, str(stop)
        for position, text in enumerate(map(printed, nb.cells)):
            for cause in (cause for sign, cause in GUARDS.items() if re.search(sign, text)):
                causes.setdefault(position, cause)
        return nb, resources

    def preprocess_cell(self, cell: Any, resources: Any, index: int) -> tuple[Any, Any]:
        self.position = index
        try:
            return super().preprocess_cell(cell, resources, index)
        except DeadKernelError:
            raise KernelLost(self.over or "ended its own kernel, or crashed it") from None
        except CellTimeoutError:
            raise KernelLost(
                "ran past nbgrader's time limit for a cell, and could not be interrupted"
            ) from None

    def output(self, outs: Any, msg: Any, display_id: Any, cell_index: int) -> Any:
        """Past the limit, only what decides a score is kept."""
        size, most = len(str(msg["content"])), self.course.settings.limits.result_mb
        self.shown += size
        decides = msg["msg_type"] != "display_data" and msg["content"].get("name") != "stdout"
        if decides and size > most * 2**20:
            raise KernelLost(f"gave a result of more than {most:g} MB")
        is_kept = decides or self.shown < most * 2**20
        return super().output(outs, msg, display_id, cell_index) if is_kept else None

    def setup_kernel(self, **options: Any) -> Any:
        return super().setup_kernel(**{"env": os.environ | {"NBGRADER_EXECUTION": "autograde"}, **options})


class GuardedManager(AsyncKernelManager):
    course: Course
    provisioner: Any

    def format_kernel_cmd(self, extra_arguments: list[str] | None = None) -> list[str]:
        course = self.course
        settings = json.dumps(asdict(course.settings.limits)), open_folder(course), course.root
        # Without -s and -P, Python would run files from the student's folder before the guards are up.
        start = sys.executable, "-s", "-P", "-c", START, self.connection_file
        return list(map(str, [*start, *settings, *import_paths()]))


class GuardedExecute(PlainExecute):
    @contextlib.contextmanager
    def setup_kernel(self, **_: Any) -> Iterator[None]:
        scratch = Path(self.resources["metadata"]["path"])
        self.km = manager = GuardedManager(
            transport="ipc", ip=str(scratch.with_name("k")), connection_file=str(scratch.with_name("k.json"))
        )
        manager.course, done = self.course, threading.Event()
        variables = environment(scratch.parent) | {"HELD_OUT_DATA": str(open_folder(self.course))}
        del variables["MPLBACKEND"]  # Markers see the plots.
        log = scratch.with_name("kernel.log")
        with log.open("wb") as file, contextlib.ExitStack() as running:
            try:
                running.enter_context(super().setup_kernel(env=variables, stdout=file, stderr=file))
            except RuntimeError as error:
                raise RuntimeError(f"{error}\n{log.read_text(errors='replace')}") from None
            watch = threading.Thread(target=self._watch, args=(manager.provisioner.pid, done), daemon=True)
            watch.start()
            try:
                yield
            finally:
                done.set()
                watch.join()

    def _watch(self, kernel: int, done: threading.Event) -> None:
        with contextlib.suppress(psutil.Error):
            while not (self.over or done.wait(WATCH_EVERY) or self.resources["stopping"].is_set()):
                self.over = over_limit(self.course.settings.limits, kernel)
        with contextlib.suppress(ProcessLookupError, PermissionError):
            os.killpg(kernel, signal.SIGKILL)  # The guards let nothing leave the kernel's group.
