"""Where a rehearsal runs: in a fresh process, or in this one where there are no others, as in a browser."""

import contextlib
import os
import pickle
import random
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any
from unittest import mock

import numpy as np
from IPython.utils.capture import capture_output

from course.files import write_files
from course.lab import case_seed, checks, data
from course.lab.handin.checker import PATIENCE, CannotRehearse, Checker, CheckVerdict, too_slow
from course.lab.handin.released import ReleasedLab
from course.reader.model import Statement
from course.runner.loader import Failure, Trouble
from course.runner.unattended import guest_module

START = f"import sys; sys.path.append(sys.argv[1]); from {__name__} import _serve; _serve()"


def _variables() -> dict[str, str]:
    """The rehearsal runs in an empty folder, where it could not find the course's corpus and cases."""
    course = {"HELD_OUT_DATA": str(data._folder().absolute()), case_seed.VARIABLE: case_seed.course_seed()}
    return course | {"NBGRADER_EXECUTION": "autograde", "JOBLIB_MULTIPROCESSING": "0"}


@contextlib.contextmanager
def _empty_folder(release: ReleasedLab) -> Iterator[str]:
    """But for the lab's own files. The grader has none of the student's other files either."""
    with tempfile.TemporaryDirectory(prefix="held-out-", ignore_cleanup_errors=True) as folder:
        write_files(Path(folder), release.files)
        yield folder


class FreshProcess:
    """Passes each call on to a Checker in another process. Raises OSError where none can be started."""

    def __init__(self, release: ReleasedLab) -> None:
        with contextlib.ExitStack() as stack:
            self._process = subprocess.Popen(
                [sys.executable, "-c", START, str(Path(__file__).parents[3])],
                cwd=stack.enter_context(_empty_folder(release)),
                env=os.environ | _variables() | {"MPLBACKEND": "agg", "PYTHONUTF8": "1"},
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.DEVNULL,
            )
            stack.enter_context(self._process)
            stack.callback(self._process.kill)
            if self._ask(release.outline, 0):
                raise CannotRehearse("The lab's setup cell ended Python. Install the kit again.")
            self._stack, self.alive = stack.pop_all(), True

    def _ask(self, request: object, alarm: float) -> Any:
        """The reply, or a Failure if the process has ended."""
        assert self._process.stdin and self._process.stdout
        started = time.monotonic()
        try:
            self._process.stdin.write(pickle.dumps((request, alarm)))
            self._process.stdin.flush()
            reply = pickle.load(self._process.stdout)
        except (OSError, EOFError, pickle.UnpicklingError):
            self.alive = False
            trouble = Trouble.TIMEOUT if time.monotonic() - started >= alarm else Trouble.CRASH
            return Failure(trouble, "It ended or crashed Python.")
        if isinstance(reply, CannotRehearse):
            raise reply
        return reply

    def run(self, statement: Statement, seconds: float) -> tuple[Failure | None, float]:
        reply = self._ask(statement, seconds)
        return (reply, 0) if isinstance(reply, Failure) else reply

    def check(self, puzzle: str, source: str, seconds: float) -> CheckVerdict:
        reply = self._ask((puzzle, source, seconds), PATIENCE * seconds)
        if not isinstance(reply, Failure):
            return reply
        if reply.trouble is Trouble.TIMEOUT:
            return too_slow(seconds)
        return CheckVerdict("failed", reply.message)

    def end(self) -> None:
        self.alive = False
        with contextlib.suppress(OSError):  # A request may still lie in the pipe.
            self._stack.close()


def _serve() -> None:
    import faulthandler

    requests, replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb", buffering=0)
    nowhere = os.open(os.devnull, os.O_RDWR)
    os.dup2(nowhere, 0)
    os.dup2(nowhere, 1)
    reply: object = None
    try:
        checker = Checker(pickle.load(requests)[0])
        while True:
            replies.write(pickle.dumps(reply))
            request, alarm = pickle.load(requests)
            # This alarm needs no signal, and no loop can catch it.
            faulthandler.dump_traceback_later(alarm, file=nowhere, exit=True)
            reply = checker.run(request, alarm) if isinstance(request, Statement) else checker.check(*request)
            faulthandler.cancel_dump_traceback_later()
    except CannotRehearse as cause:
        reply = cause
    except Exception as error:
        reply = CannotRehearse(f"The check itself failed ({error!r}). Tell your instructor.")
    with contextlib.suppress(OSError):  # The kernel that asked may be gone.
        replies.write(pickle.dumps(reply))
    os._exit(0)  # An ordinary exit would wait for the student's threads.


class ThisProcess(Checker):
    """A fresh namespace beside the running notebook's. What it changes in the process is put back."""

    def __init__(self, release: ReleasedLab) -> None:
        with contextlib.ExitStack() as stack:
            stack.callback(sys.modules.update, __main__=sys.modules["__main__"])
            stack.callback(_close_figures_except, _open_figures())
            stack.callback(random.setstate, random.getstate())
            stack.callback(np.random.set_state, np.random.get_state())
            stack.callback(sys.setrecursionlimit, sys.getrecursionlimit())
            folder = stack.enter_context(_empty_folder(release))
            nowhere = stack.enter_context(open(os.devnull, "w", encoding="utf-8"))
            stack.enter_context(mock.patch.dict(os.environ, _variables()))
            stack.enter_context(contextlib.chdir(folder))
            stack.enter_context(mock.patch.dict(checks.CHECKS))
            stack.enter_context(capture_output())
            stack.enter_context(
                mock.patch.multiple(sys, path=[folder, *sys.path], stdout=nowhere, stderr=nowhere)
            )
            main = guest_module()
            sys.modules["__main__"] = main  # Where pickle looks for the notebook's functions.
            super().__init__(release.outline, vars(main))
            self._stack, self.alive = stack.pop_all(), True

    def end(self) -> None:
        self.alive = False
        self._stack.close()


def _open_figures() -> set[int]:
    plt = sys.modules.get("matplotlib.pyplot")
    return set(plt.get_fignums()) if plt else set()


def _close_figures_except(kept: set[int]) -> None:
    for number in _open_figures() - kept:
        sys.modules["matplotlib.pyplot"].close(number)
