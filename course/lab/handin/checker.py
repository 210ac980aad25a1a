"""Runs a submission's statements and the public checks, wherever the rehearsal has put it."""

import contextlib
import time
import traceback
import warnings
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from course.lab import checks
from course.lab.case_seed import EXAMPLE_LOGIN
from course.lab.cases import as_login
from course.lab.handin.released import NEWER_KIT
from course.lab.time_limit import OutOfTime, TimeLimit
from course.lab.watch import describe_error, last_line_in
from course.reader.model import Statement
from course.reader.outline import Outline
from course.runner.loader import Failure, Trouble
from course.runner.session import Session

# The grader's limits count work done. A busy computer gets this many times as long on the clock.
PATIENCE = 3


class CannotRehearse(Exception):
    """The fault lies with the installation, not with the notebook."""


@dataclass(frozen=True)
class CheckVerdict:
    state: checks.CheckState
    message: str = ""
    unknown_name: str | None = None  # Set if it failed for a name that nothing defines.
    outdated: tuple[str, ...] = ()  # What a library warned that it will drop, with the student's line.


def too_slow(seconds: float) -> CheckVerdict:
    return CheckVerdict(
        "failed", f"It ran for more than the limit of {seconds:g} seconds. Is there an endless loop?"
    )


class Checker:
    def __init__(self, outline: Outline, namespace: dict[str, Any] | None = None) -> None:
        try:
            self._session = Session(outline.setup, list(outline.puzzles), namespace)
        except (Exception, SystemExit) as error:
            raise CannotRehearse(f"The lab's setup cell failed. {error!r}\nInstall the kit again.") from None

    def _limit(self, seconds: float) -> TimeLimit | contextlib.nullcontext[None]:
        """A process of its own has an alarm instead."""
        session = self._session
        return TimeLimit(session.namespace, seconds) if session.is_guest else contextlib.nullcontext()

    def _work_done(self) -> float:
        """In seconds. A browser cannot tell."""
        return 0 if self._session.is_guest else time.thread_time()

    def run(self, statement: Statement, seconds: float) -> tuple[Failure | None, float]:
        started = time.monotonic()
        with warnings.catch_warnings(action="ignore"), self._limit(seconds):
            error = self._session.run(statement)
        self._pass_on_interrupt(error)
        trouble = Trouble.UNKNOWN_NAME if isinstance(error, NameError) else Trouble.ERROR
        trouble = Trouble.TIMEOUT if isinstance(error, OutOfTime) else trouble
        failure = Failure(trouble, describe_error(error, None).split("\n")[0]) if error else None
        return failure, time.monotonic() - started

    def check(self, puzzle: str, source: str, seconds: float) -> CheckVerdict:
        """Like a grader, the check sees the student's answers, and none of their other names."""
        session, started = self._session, self._work_done()
        answers = {name: session.answer(name) for name in session.answers}
        if puzzle not in answers:
            return CheckVerdict("not attempted")
        checks.CHECKS.pop(puzzle, None)
        with contextlib.suppress(Exception):
            exec(session.compile(source), session.setup_names | answers)
        if puzzle not in checks.CHECKS:
            return CheckVerdict("failed", f"Its check cell is damaged. {NEWER_KIT}")
        session.reseed()
        state: checks.CheckState
        with self._outdated_uses() as outdated, self._limit(PATIENCE * seconds) as limit:
            try:
                state, message = self._outcome(puzzle, answers[puzzle])
            except BaseException as stop:  # exit(), for one.
                self._pass_on_interrupt(stop)
                state, message = "failed", describe_error(stop, last_line_in(stop, session.namespace))
        if (limit and limit.is_up) or self._work_done() - started > seconds:
            return too_slow(seconds)
        return CheckVerdict(state, message, session.unknown_name, tuple(dict.fromkeys(outdated)))

    def _outcome(self, puzzle: str, answer: Any) -> tuple[checks.CheckState, str]:
        try:
            state, message = checks.CHECKS[puzzle].run()
            if state == "passed" and puzzle == "my_login" and as_login(answer()) == EXAMPLE_LOGIN:
                return "failed", f"{EXAMPLE_LOGIN} is the example's login. Type your own."
            return state, message
        finally:
            self._session.patches.undo()

    def _pass_on_interrupt(self, error: BaseException | None) -> None:
        if isinstance(error, KeyboardInterrupt) and self._session.is_guest:
            raise error

    @contextlib.contextmanager
    def _outdated_uses(self) -> Iterator[list[str]]:
        found: list[str] = []

        def note(message: Warning | str, category: type[Warning], *_: Any, **__: Any) -> None:
            own = [f for f, _ in traceback.walk_stack(None) if f.f_globals is self._session.namespace]
            if issubclass(category, (DeprecationWarning, FutureWarning)) and len(found) < 100:
                line = f"\nThe line: {traceback.extract_stack(own[0], 1)[0].line}" if own else ""
                found.append(" ".join(str(message).split())[:200] + line)

        with warnings.catch_warnings(action="always"):
            warnings.showwarning = note
            yield found
