"""Public checks: quick, calm, and run in the student's own notebook."""

import contextlib
import dis
import functools
import io
import os
import sys
import traceback
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from types import CodeType, FrameType
from typing import Any, Literal

from course.lab import watch
from course.lab.rounding import DO_NOT_ROUND, decimal_places, is_rounded
from course.lab.slips import holds_merge_markers
from course.lab.values import RESULT, Mismatch, difference
from course.lab.waiting import is_static
from course.reader.statements import MERGE

CheckState = Literal["passed", "failed", "not attempted"]
FORM_ONLY = "has the right form. This check cannot tell whether the answer is right."
NOT_YET = "not attempted yet."
NOT_DEFINED = (
    "not defined yet. Run the cell that defines it. "
    "It must start with `def {}(`, so rename it if you pasted another function there."
)


class CheckFailed(Exception):
    """Raised only under nbgrader's Validate, which counts a cell as passed unless it raises."""

    def _render_traceback_(self) -> list[str]:
        return [str(self)]


@dataclass(frozen=True)
class PublicCheck:
    puzzle: str
    body: Callable[..., None]
    off_limits: tuple[str, ...]
    form_only: bool = False  # Only the grader can tell whether the answer is right.

    def run(self) -> tuple[CheckState, str]:
        puzzle, namespace = self.puzzle, self.body.__globals__
        if holds_merge_markers(puzzle, namespace.get("In")):
            return "failed", MERGE
        if puzzle not in namespace:
            return "not attempted", NOT_DEFINED.format(puzzle)
        if not callable(namespace[puzzle]):
            return "failed", f"the name `{puzzle}` now holds a value. Run the cell that defines it again."
        found = watch.Breaches()
        try:
            # nbgrader fails a cell that writes to stderr, and warnings cost nothing here.
            with contextlib.redirect_stderr(sys.stdout):
                self.body(self._watched(namespace[puzzle], found))
        except NotImplementedError as error:
            stub = traceback.extract_tb(error.__traceback__)[-1].name
            is_another = stub != puzzle and stub in CHECKS
            return "not attempted", f"it uses {stub}, so finish that first." if is_another else NOT_YET
        except Mismatch as mismatch:
            return "failed", f"{str(mismatch).splitlines()[0]}\n{found.slip}" if found.slip else str(mismatch)
        except Exception as error:
            line = watch.last_line_in(error, namespace, self.body.__code__)
            return "failed", f"{watch.describe_error(error, line)}\n{found.slip}".strip()
        return "passed", FORM_ONLY if self.form_only else ""

    def _watched(self, function: Callable[..., Any], found: watch.Breaches) -> Callable[..., Any]:
        @functools.wraps(function)
        def call(*args: Any, **kwargs: Any) -> Any:
            result = watch.watched(function, self.off_limits, found)(*args, **kwargs)
            require(not found.called, watch.off_limits_message(found.called))
            require(not found.changed, watch.changed_input_message(found.changed))
            return result

        return call


CHECKS: dict[str, PublicCheck] = {}
MARKS = {"passed": "✓", "failed": "✗", "not attempted": "○"}
# Exact colours, which show on white and on black. Jupyter's own bold green is too dark for its dark theme.
INKS = {"passed": "\x1b[1;38;2;20;148;80m", "failed": "\x1b[1;38;2;224;72;66m", "not attempted": "\x1b[1m"}


def under_nbgrader() -> bool:
    """True while a notebook is graded or validated."""
    return bool(os.environ.get("NBGRADER_EXECUTION") or os.environ.get("NBGRADER_VALIDATING"))


def check(
    puzzle: str, *, by_hand: bool = False, off_limits: tuple[str, ...] = (), form_only: bool = False
) -> Callable[[Callable[..., None]], None]:
    """Run the function below on your answer to `puzzle`, and say how it went."""

    def run(body: Callable[..., None]) -> None:
        forbidden = off_limits + (watch.NOT_BY_HAND if by_hand else ())
        CHECKS[puzzle] = PublicCheck(puzzle, body, forbidden, form_only)
        if os.environ.get("NBGRADER_EXECUTION") == "autograde":
            return
        state, message = CHECKS[puzzle].run()
        verdict, detail = f"{MARKS[state]} {puzzle}:", message.replace("\n", "\n  ")
        if state != "passed" and os.environ.get("NBGRADER_VALIDATING"):
            raise CheckFailed(f"{verdict} {detail}")
        # In plain black, the verdict is lost between the check's code and the next paragraph.
        if type(sys.stdout).__module__.startswith(("ipykernel", "pyodide_kernel")) and not is_static():
            verdict = f"{INKS[state]}{verdict}\x1b[0m"
        print(verdict, "passed the public check." if state == "passed" and not detail else detail)

    return run


def ready(*puzzles: str) -> bool:
    """True once these answers pass their public checks, and the cells that this one builds on have run.

    Until then it says what to do. Use it as `if ready("idf"):`, with the rest of the cell inside.
    """
    if under_nbgrader():
        return False
    with contextlib.redirect_stdout(io.StringIO()):
        waiting = [name for name in puzzles if name not in CHECKS or CHECKS[name].run()[0] != "passed"]
    if waiting:
        print(f"○ Finish {' and '.join(waiting)} first: this cell runs once the public check passes.")
    elif lacking := _undefined_names(sys._getframe(1)):
        print(f"○ This cell uses `{lacking[0]}`, which an earlier cell makes. Run the cells above it first.")
    return not (waiting or lacking)


def _undefined_names(frame: FrameType) -> list[str]:
    """Global names that the running statement reads, and that neither it nor anything before it sets."""
    read, stored, codes = [], set(), [frame.f_code]
    for code in codes:
        codes += [constant for constant in code.co_consts if isinstance(constant, CodeType)]
        for step in dis.get_instructions(code):
            if step.opname in ("LOAD_NAME", "LOAD_GLOBAL"):
                read.append(step.argval)
            elif step.opname in ("STORE_NAME", "STORE_GLOBAL"):
                stored.add(step.argval)
    return [
        name for name in read if not (name in stored or name in frame.f_globals or name in frame.f_builtins)
    ]


def expect(got: Any, want: Any, advice: str = "", *, what: str = RESULT, tolerance: float = 1e-3) -> None:
    """`got` must equal `want`, to about three decimals. Lists, tuples, arrays and Series all count.

    Give `want` six decimals, so that a rounded result is noticed: `expect(log_of(2), 0.693147)`.
    """
    if difference(got, want) and is_rounded(got, want, max(decimal_places(got), 2)):
        raise Mismatch(f"{difference(got, want, what)}\n{DO_NOT_ROUND}")
    if problem := difference(got, want, what, tolerance):
        raise Mismatch(f"{problem}\n{advice}".strip())


def require(condition: Any, message: str) -> None:
    if not condition:
        raise Mismatch(message)


@contextlib.contextmanager
def raises(kind: type[Exception], message: str) -> Iterator[None]:
    """The code in the `with` block must raise `kind`."""
    try:
        yield
    except kind:
        return
    raise Mismatch(message)
