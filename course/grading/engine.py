"""The one grading function. `course grade`, nbgrader, Dask and Gradescope all call `grade`."""

import atexit
import contextlib
import os
import shutil
import socket
import subprocess
import sys
import tempfile
import threading
from collections.abc import Sequence
from dataclasses import replace
from multiprocessing.connection import Connection
from pathlib import Path
from typing import TYPE_CHECKING

from course.errors import CourseError
from course.lab.waiting import THREAD_VARIABLES
from course.results import Result

if TYPE_CHECKING:
    from course.grading.bundle import Bundle
    from course.sandbox.guards import Guards

PACKAGE = Path(__file__).resolve().parents[1]
# Importing the libraries makes many objects and little garbage, so the collector is made to run seldom.
START = (
    "import gc, sys; gc.set_threshold(50_000); sys.path[:] = sys.argv[3:]; "
    "import course.grading.worker as w; w.main(*sys.argv[1:3])"
)
IDLE_FOR_OTHER_LABS = 2


def _guards() -> "Guards":
    if sys.platform == "win32":
        raise CourseError(
            "Grading needs Linux or macOS, to keep students' code apart from the answers. On Windows, use "
            "WSL (`wsl --install`), and keep Python's environment and the course under ~, not under /mnt/c."
        )
    from course.sandbox.guards import Guards  # Windows lacks the modules that it imports.

    return Guards.of_this_system()


def import_paths() -> list[str]:
    """For a process that runs students' code. A course folder's own files must not be importable there."""
    paths = [entry for entry in sys.path if os.path.isabs(entry)]
    return [*(entry for entry in paths if not os.path.exists(f"{entry}/course.toml")), str(PACKAGE.parent)]


def environment(home: Path) -> dict[str, str]:
    """Built from nothing, so that no variable of the staff's reaches a student."""
    # A forked child hangs if its parent has used OpenMP's threads.
    threads = (*THREAD_VARIABLES, "VECLIB_MAXIMUM_THREADS")
    return {
        **dict.fromkeys([*threads, "LOKY_MAX_CPU_COUNT", "MALLOC_ARENA_MAX", "PYTHONUTF8"], "1"),
        **dict.fromkeys(["HOME", "TMPDIR"], str(home / "scratch")),
        "LD_LIBRARY_PATH": os.environ.get("LD_LIBRARY_PATH", ""),  # Python may need it.
        "HELD_OUT_DATA": str(home / "data"),
        "JOBLIB_MULTIPROCESSING": "0",  # n_jobs=-1 then runs in the one process.
        "MPLBACKEND": "agg",
        "NBGRADER_EXECUTION": "autograde",
        "PYTHONHASHSEED": "0",  # The order of a set must not change a regrade.
    }


class Worker:
    """It starts to import its libraries at once, and learns its lab with the first submission."""

    def __init__(self) -> None:
        self.digest: str | None = None  # Of its bundle.
        self._guards = _guards()
        self._home = Path(tempfile.mkdtemp(prefix="held-out-")).resolve()
        for folder in ("scratch", "data/lab", "graders"):
            (self._home / folder).mkdir(parents=True)
        ours, theirs = socket.socketpair()
        with theirs:
            self._process = subprocess.Popen(
                [sys.executable, "-P", "-c", START, str(theirs.fileno()), self._home, *import_paths()],
                pass_fds=[theirs.fileno()],
                env=environment(self._home),
                cwd=self._home,
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                start_new_session=True,  # It outlives a killed coordinator just long enough to clear up.
            )
        self._connection = Connection(ours.detach())

    def grade(self, bundle: "Bundle", *job: object) -> Result | str | None:
        """The result, or the worker's traceback, or None if it died."""
        with contextlib.suppress(ConnectionError):  # It may have left its traceback before it went.
            if self.digest is None:
                self.digest = bundle.digest
                self._connection.send((bundle.open_part, self._guards))
                self._connection.send(bundle)
            self._connection.send(job)
        with contextlib.suppress(EOFError, OSError):
            return self._connection.recv()
        return None

    def close(self) -> None:
        self._process.kill()
        self._process.wait()
        shutil.rmtree(self._home, ignore_errors=True)


_lock = threading.Lock()
_idle: list[Worker] = []
_busy: set[Worker] = set()


def guards_lacking(required: bool) -> list[str]:
    """The guards that this system lacks. Refuses unless staff chose to do without them."""
    off = _guards().off
    if off and required:
        raise CourseError(
            f"Students' code would run unguarded: this system cannot guard {', '.join(off)}. Grade on Linux "
            "5.13 or later with Landlock on (WSL 2 or a virtual machine will do). Or, to accept that their "
            "code can read the answers and your files, set `format = 2` and `isolation.require = false` in "
            "course.toml."
        )
    return off


def warm_up(count: int) -> None:
    """Start workers now, so that they import their libraries while the caller does other things."""
    with _lock:
        _idle.extend(Worker() for _ in range(count - len(_idle) - len(_busy)))


def _borrow(digest: str) -> Worker:
    with _lock:
        for stale in [one for one in _idle if one.digest not in (digest, None)][:-IDLE_FOR_OTHER_LABS]:
            _idle.remove(stale)
            stale.close()
        if fitting := [one for wanted in (digest, None) for one in _idle if one.digest == wanted]:
            _idle.remove(worker := fitting[0])
        else:
            worker = Worker()
        _busy.add(worker)
        return worker


def grade(
    bundle: "Bundle",
    files: dict[str, bytes],
    previous: Result | None = None,
    only: Sequence[str] | None = None,
) -> Result:
    """Grade the files that one student handed in. Calls from several threads run side by side."""
    guarded = not guards_lacking(bundle.require_isolation)
    most = sum(bundle.outline.puzzles.values())
    if not files:
        return Result("missing", most, ["Nothing was handed in."])
    fault = "the worker process died"
    for _ in range(2):  # Once more if it died, by the system's memory killer for instance.
        worker, outcome = _borrow(bundle.digest), None
        try:
            outcome = worker.grade(bundle, files, previous, only)
        finally:
            with _lock:
                cancelled = worker not in _busy
                _busy.discard(worker)
                if isinstance(outcome, Result) and not cancelled:
                    _idle.append(worker)
                else:
                    worker.close()
        if isinstance(outcome, Result):
            return replace(outcome, guarded=guarded)
        if cancelled or outcome:
            fault = outcome or fault
            break
    note = "The grader failed. That is not your fault; staff will fix it and regrade."
    return Result("grader_error", most, [note], fault=fault)


@atexit.register
def close_workers() -> None:
    with _lock:
        for worker in [*_idle, *_busy]:
            worker.close()
        _idle.clear()
        _busy.clear()
