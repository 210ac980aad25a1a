"""One call set beside the reference's result, and the search for the known mistake behind many of them."""

import copy
import functools
import io
import math
import pickle
import types
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import cloudpickle

from course.grading.api import Function, Mistake
from course.lab.values import Mismatch, difference

UNSET: Any = object()


class Raised(Mismatch):
    """The student's code raised an exception. `kinds` names its class, then that class's bases."""

    def __init__(self, message: str, kinds: Sequence[str], example: str = "") -> None:
        super().__init__(message)
        self.kinds, self.example = kinds, example


class _JobPickler(cloudpickle.Pickler):
    def reducer_override(self, obj: Any) -> Any:
        module = obj.__name__ if isinstance(obj, types.ModuleType) else getattr(obj, "__module__", None)
        if module in ("reference", Mistake.__module__):
            raise TypeError(f"{obj!r} must not be sent to the student's process")
        return super().reducer_override(obj)


def run_job(function: Function, job: bytes) -> Any:
    helper, args = pickle.loads(job)
    return helper(function, *args) if helper else function(*args)


# A trusted function's result on its own copy of the arguments, worked out once for a class.
result_of = functools.lru_cache(maxsize=16384)(run_job)


@functools.lru_cache(maxsize=65536)
def _result_of_mistake(function: Function, job: bytes) -> Any:
    try:
        return run_job(function, job)
    except Exception as error:  # A wrong answer may well fail on this input.
        return Raised(str(error), [type(error).__name__])


def reading(read: Function, value: Any) -> Any:
    """`read(value)`, or the reason why there is none."""
    try:
        return value if isinstance(value, Mismatch) else read(value)
    except Mismatch as mismatch:
        return mismatch


def expected_of(reference: Function, job: bytes, read: Function) -> Any:
    """It is read afresh each time, since a grader's `read` may depend on a loop's variable."""
    expected = reading(read, copy.deepcopy(result_of(reference, job)))
    if isinstance(expected, Mismatch):
        raise TypeError(f"`read` rejects the reference's own result: {expected}")
    return expected


@dataclass(frozen=True, eq=False)
class Job:
    """One call, and the bytes that carry it across the boundary."""

    helper: Function | None
    args: tuple[Any, ...]
    packed: bytes

    @classmethod
    def of(cls, helper: Function | None, args: tuple[Any, ...]) -> "Job":
        _JobPickler(packed := io.BytesIO()).dump((helper, args))
        return cls(helper, args, packed.getvalue())

    @functools.cached_property
    def size(self) -> tuple[float, int]:
        """How much there is to read: the number of values, and then their length."""
        return _count_values(self.args), len(self.packed)


def _count_values(value: Any) -> float:
    if isinstance(value, (list, tuple, set, dict)):
        return sum(map(_count_values, value))
    return len(value.split()) if isinstance(value, str) else math.prod(getattr(value, "shape", ()))


@dataclass
class Comparison:
    job: Job
    read: Function
    expected: Any = UNSET  # Without it, `read` is a rule that the result must pass.
    tolerance: float = 0
    got: Any = None  # A Mismatch if the call failed, or its result could not be read.
    problem: str | None = None
    printed: str = ""

    def judge(self, value: Any, printed: str) -> None:
        self.got, self.printed = reading(self.read, value), printed
        if isinstance(self.got, Mismatch):
            self.problem = str(self.got)
        elif self.expected is not UNSET:
            self.problem = difference(self.got, self.expected, tolerance=self.tolerance)

    def is_matched_by(self, mistake: Mistake) -> bool:
        try:
            theirs = _result_of_mistake(mistake.function, self.job.packed)
            theirs = theirs if isinstance(theirs, Raised) else reading(self.read, copy.deepcopy(theirs))
            if isinstance(self.got, Raised) and isinstance(theirs, Raised):
                return self.got.kinds[:1] == theirs.kinds
            if isinstance(self.got, Mismatch) or isinstance(theirs, Mismatch):
                return type(self.got) is type(theirs) and str(self.got) == str(theirs)
            return difference(self.got, theirs, tolerance=self.tolerance) is None
        except Exception:
            return False  # The grader's `read` was not written for this result.


def mistake_behind(comparisons: Sequence[Comparison], suspects: Sequence[Mistake]) -> Mistake | None:
    """The first suspect that gives the student's result in every comparison, the passed ones too."""
    failed_first = sorted(comparisons, key=lambda comparison: comparison.problem is None)
    return next((one for one in suspects if all(c.is_matched_by(one) for c in failed_first)), None)
