"""The record of a grader's calls that `course explain` shows."""

from typing import Any

from course.grading.comparison import UNSET, Comparison
from course.lab.values import Mismatch, show
from course.results import Aspect, Call

LONGEST = 2000


class ReachedSeal(BaseException):
    """An explanation ends before the first sealed call. A grader's `except Exception` must not catch it."""


def _shown(value: Any) -> str:
    if isinstance(value, Mismatch):
        return str(value)
    # Messages shorten a value, but staff need all of it to judge a dispute.
    whole = repr(value.tolist() if hasattr(value, "tolist") else value)
    return whole if len(whole) <= LONGEST and not hasattr(value, "toarray") else show(value)


class Transcript:
    def __init__(self) -> None:
        self.aspects: list[Aspect] = []
        self._calls: list[Call] = []

    def call(self, code: str, result: Any, printed: str) -> None:
        self._calls.append(Call(code, _shown(result), "", "", printed))

    def compared(self, code: str, comparison: Comparison, as_returned: Any) -> None:
        expected = "" if comparison.expected is UNSET else _shown(comparison.expected)
        result = comparison.got if expected and not isinstance(comparison.got, Mismatch) else as_returned
        self._calls.append(Call(code, _shown(result), expected, comparison.problem or "", comparison.printed))

    def end_aspect(self, name: str, share: float | None, message: str) -> None:
        self.aspects.append(Aspect(name, share, message, self._calls))
        self._calls = []
