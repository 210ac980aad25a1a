"""Carries out runs in a process, and starts another when a statement or an answer ends it."""

from collections.abc import Callable
from dataclasses import dataclass
from enum import Enum, auto
from typing import Generic, Protocol, TypeVar

from course.reader.model import Statement, Submission
from course.runner.runs import Run, RunKind

SECONDS_PAST_BUDGET = 1.0  # For each statement, so that the answers below an endless loop still get defined.
MOST_FATAL = 24  # A notebook of nothing but endless loops must still end soon.


class Trouble(Enum):
    ERROR = auto()
    UNKNOWN_NAME = auto()
    TIMEOUT = auto()
    CRASH = auto()


@dataclass(frozen=True)
class Failure:
    trouble: Trouble
    message: str  # One sentence, for the student.
    may_be_a_version: bool = False

    @property
    def is_fatal(self) -> bool:
        """It is never run again."""
        return self.trouble in (Trouble.TIMEOUT, Trouble.CRASH)


class GaveUp(Exception):
    """The text follows "Your notebook ..."."""


class Process(Protocol):
    """Where a Session lives."""

    alive: bool

    def run(self, statement: Statement, seconds: float) -> tuple[Failure | None, float]:
        """Also gives the seconds that it took."""

    def end(self) -> object: ...


P = TypeVar("P", bound=Process)


class Loader(Generic[P]):
    """A run that only adds statements to the last one carries on in the same process."""

    def __init__(self, submission: Submission, start: Callable[[], P], budget: float) -> None:
        self._submission, self._statements = submission, submission.statements
        self._start, self._budget = start, budget
        self._process: P | None = None
        self.loaded = Run()
        self.failures: dict[int, Failure] = {}
        self._seconds: dict[int, float] = {}  # A statement that runs again is charged once.

    @property
    def is_closed(self) -> bool:
        return not (self._process and self._process.alive)

    def close(self) -> None:
        if self._process:
            self._process.end()

    def load(self, run: Run) -> P:
        while self._process is None or self.is_closed or self.loaded != run:
            if self._has_given_up():
                raise GaveUp(f"has more than {MOST_FATAL} statements that hang or crash")
            done = self.loaded.positions
            stops_at_errors = RunKind.AS_JUPYTER_STOPS in (run.kind, self.loaded.kind)
            goes_on = run.positions[: len(done)] == done and not stops_at_errors
            if self._process is None or self.is_closed or not goes_on:
                self.close()
                self._process, done = self._start(), ()
            self.loaded = run
            try:
                self._advance(self._process, run, len(done))
            except BaseException:
                self.close()
                raise
        return self._process

    def _advance(self, process: P, run: Run, done: int) -> None:
        stopped_cell = None
        for at in run.positions[done:]:
            statement, failure = self._statements[at], self.failures.get(at)
            if not process.alive or statement.cell == stopped_cell:
                continue
            if not (failure and failure.is_fatal):
                failure = self._run(process, at)
                if failure and failure.trouble is Trouble.CRASH and done:
                    del self.failures[at]  # An earlier answer may have damaged the process.
            if failure and run.kind is RunKind.AS_JUPYTER_STOPS:
                stopped_cell = statement.cell

    def _run(self, process: P, at: int) -> Failure | None:
        self.failures.pop(at, None)
        self._seconds.pop(at, None)
        has_run_out = any(failure.trouble is Trouble.TIMEOUT for failure in self.failures.values())
        left = 0 if has_run_out else self._budget - sum(self._seconds.values())
        allowed = max(left, min(SECONDS_PAST_BUDGET, self._budget))
        failure, self._seconds[at] = process.run(self._statements[at], allowed)
        if failure and failure.trouble is Trouble.TIMEOUT:
            cause = f"It ran past the time limit of {self._budget:g} s, which all statements share."
            failure = Failure(Trouble.TIMEOUT, cause)
        if failure:
            self.failures[at] = failure
        return failure

    def _has_given_up(self) -> bool:
        return sum(failure.is_fatal for failure in self.failures.values()) > MOST_FATAL

    def was_cut_short(self, run: Run) -> bool:
        """Whether a statement of this run was stopped for time, and might have finished in a kernel."""
        late = {at for at, failure in self.failures.items() if failure.trouble is Trouble.TIMEOUT}
        return self._has_given_up() or not late.isdisjoint(run.positions)

    def failures_of(self, puzzle: str) -> list[tuple[Statement, Failure]]:
        used = sorted(self._submission.answers[puzzle].uses & self.failures.keys())
        return [(self._statements[at], self.failures[at]) for at in used]

    def load_errors(self, puzzle: str) -> list[str]:
        """Why statements that the puzzle uses did not run."""
        failed, errors = self.failures_of(puzzle), []
        if any(one.in_workbench for one, _ in failed):
            errors.append(
                "It uses a variable from the workbench, and the grader could not work it out again. "
                "Type the values themselves into the answer cell."
            )
        for one, failure in failed[:3]:
            errors.append(f"Your answer may need `{one.first_line}`, which did not run. {failure.message}")
        return errors

    @property
    def notes(self) -> list[str]:
        """Lacking an explore cell's variable is no repair, nor is a failure in one of our own cells."""
        skipped = ((self._statements[at], failure) for at, failure in sorted(self.failures.items()))
        return [
            f"Skipped `{one.first_line}`. {failure.message}"
            for one, failure in skipped
            if failure.is_fatal
            or not (failure.trouble is Trouble.UNKNOWN_NAME or one.explores or one.is_given)
        ][:10]
