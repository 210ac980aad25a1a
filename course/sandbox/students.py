"""A student's answers, ready to be called: in a process of their own, or in this one."""

import contextlib
import pickle
from collections.abc import Iterator
from multiprocessing.connection import Connection
from typing import Any

from course.reader.model import Statement, Submission
from course.runner.loader import Failure, GaveUp, Loader, Trouble
from course.runner.runs import Run, first_run, is_self_contained, runs_to_try
from course.runner.session import Session
from course.sandbox.host import Host
from course.sandbox.process import Stopped, StudentProcess
from course.sandbox.wire import Reply
from course.settings import Limits


def _without_fault(reply: Reply) -> Reply:
    if reply.fault:
        raise RuntimeError(f"Our own code failed inside the student's process:\n{reply.fault}")
    return reply


class _LoadedProcess(StudentProcess):
    """Plain definitions travel with the next request, which saves a round trip each."""

    def __init__(self, parent: Connection, limits: Limits) -> None:
        super().__init__(parent, limits)
        self._waiting: list[Statement] = []

    def ask(self, *request: Any) -> Reply:
        return _without_fault(self.request(*request))

    def run(self, statement: Statement, seconds: float) -> tuple[Failure | None, float]:
        self._waiting.append(statement)
        if statement.is_inert:
            return None, 0
        statements, self._waiting = self._waiting, []
        self.start_clock(seconds)
        try:
            reply = self.ask("run", statements)
            if reply.has_raised(MemoryError):
                raise Stopped("crashed", f"used more than {self.limits.memory_mb:g} MB of memory")
        except Stopped as stop:
            self.end()
            trouble = Trouble.TIMEOUT if stop.outcome == "timeout" else Trouble.CRASH
            return Failure(trouble, f"It {stop}."), self.clock.used
        trouble = Trouble.UNKNOWN_NAME if reply.has_raised(NameError) else Trouble.ERROR
        failure = Failure(trouble, reply.error.split("\n")[0], reply.may_be_a_version)
        return failure if reply.error else None, self.clock.used

    def begin(self, puzzle: str, seconds: float) -> bool:
        statements, self._waiting = self._waiting, []
        self.start_clock(seconds)
        return self.ask("begin", puzzle, statements).value is True


class IsolatedStudent:
    """Calls each answer as its run in `runs` leaves it. That is its first run, until it is changed."""

    def __init__(
        self, parent: Connection, limits: Limits, submission: Submission, seconds: dict[str, float]
    ) -> None:
        self._parent, self._limits, self._submission, self._seconds = parent, limits, submission, seconds
        self.runs: dict[str, Run] = {name: first_run(submission, name) for name in submission.answers}
        self.loader = Loader(submission, self._start, limits.notebook_seconds)
        self.met_a_version: set[str] = set()  # Puzzles that asked a library for something that it lacks.
        self.met_the_seal: set[str] = set()  # Puzzles that had a sealed input, and so get no further try.
        self._stand_ins: tuple[str, list[str]] | None = None
        self._puzzle, self._needs_restart = "", False

    def _start(self) -> _LoadedProcess:
        process = _LoadedProcess(self._parent, self._limits)
        if self._stand_ins and process.request("stand_in", *self._stand_ins) != Reply():
            process.end()
            raise RuntimeError("The reference could not stand in for an earlier answer.")
        return process

    def _begin(self, puzzle: str, run: Run) -> bool:
        try:
            return self.loader.load(run).begin(puzzle, self._seconds[puzzle])
        except GaveUp as cause:
            raise Stopped("crashed", str(cause)) from None

    def begin(self, puzzle: str) -> bool:
        """Start the puzzle's clock, and say whether it has an answer."""
        self._puzzle = puzzle
        return self._begin(puzzle, self.runs[puzzle])

    def _runs_for(self, puzzle: str) -> Iterator[Run]:
        """Another puzzle's answer, such as a login, may not have had its further runs yet."""
        submission, loaded = self._submission, self.loader.loaded
        if puzzle == self._puzzle:
            yield self.runs[puzzle]
        elif is_self_contained(submission, puzzle) and submission.answers[puzzle].uses <= {*loaded.positions}:
            yield loaded
        else:
            is_blank = not submission.answers[puzzle].attempted
            for _, run in runs_to_try(submission, [puzzle], lambda _: is_blank, self.loader.failures):
                yield run

    def request(self, action: str, puzzle: str, *details: Any) -> Reply:
        """`puzzle` may be another than the one begun. If that takes another process, handles are lost."""
        for run in self._runs_for(puzzle):
            if self.loader.is_closed or self.loader.loaded != run:
                self._begin(puzzle, run)
            reply = self.loader.load(run).ask(action, puzzle, *details)
            self._needs_restart |= reply.needs_restart
            if puzzle == self._puzzle or not reply.parts(1)[0].error:
                break
        self.met_a_version.update([puzzle] if reply.may_be_a_version else [])
        return reply

    def finish(self, may_be_sealed: bool, was_sealed: bool) -> None:
        """The puzzle is over. Its grader `may_be_sealed`; if it `was_sealed`, sealed inputs were sent."""
        self.met_the_seal.update([self._puzzle] if was_sealed else [])
        if may_be_sealed or was_sealed or self._needs_restart:
            self.close()

    def close(self) -> None:
        self.loader.close()
        self._needs_restart = False

    @contextlib.contextmanager
    def with_stand_ins(self, source: str, names: list[str]) -> Iterator["IsolatedStudent"]:
        self.close()
        other = IsolatedStudent(self._parent, self._limits, self._submission, self._seconds)
        other.runs, other.met_the_seal, other._stand_ins = self.runs, self.met_the_seal, (source, names)
        other.loader.failures |= self.loader.failures  # Do not wait again for what hung or crashed.
        with contextlib.closing(other):
            yield other


class LocalStudent:
    """Answers in this process, such as a kernel. Values still cross the wire, so scores are the same."""

    def __init__(self, namespace: dict[str, Any], limits: Limits) -> None:
        self._host = Host(Session([], [], namespace), limits)
        self.met_the_seal: set[str] = set()
        self._puzzle = ""

    def begin(self, puzzle: str) -> bool:
        self._puzzle = puzzle
        return self.request("begin", puzzle, []).value is True

    def request(self, action: str, puzzle: str, *details: Any) -> Reply:
        self._host.session.note_answers([puzzle])
        return _without_fault(Reply.from_bytes(self._host.handle(pickle.dumps((action, puzzle, *details)))))

    def finish(self, may_be_sealed: bool, was_sealed: bool) -> None:
        self.met_the_seal.update([self._puzzle] if was_sealed else [])

    @contextlib.contextmanager
    def with_stand_ins(self, source: str, names: list[str]) -> Iterator["LocalStudent"]:
        namespace = self._host.session.namespace
        own = {name: namespace[name] for name in names if name in namespace}
        self._host.stand_in(source, names)
        try:
            yield self
        finally:
            self._host.stand_ins = {}
            for name in names:
                del namespace[name]
            namespace.update(own)


StudentCode = IsolatedStudent | LocalStudent
