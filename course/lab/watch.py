"""Watches one call of an answer: what it calls, whether it changes its inputs, and where it fails."""

import functools
import gc
import inspect
import linecache
import sys
import threading
import traceback
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from types import FrameType
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from course.lab.slips import likely_cause, list_compared
from course.lab.time_limit import TimeLimit

NOT_BY_HAND = ("sklearn", "scipy.stats", "scipy.spatial")


def _is_implicit(frame: FrameType) -> bool:
    """An import is no call. Nor are most special methods, which serve a lazy import or an isinstance."""
    if frame.f_code.co_name.startswith("__") and frame.f_code.co_name not in ("__init__", "__call__"):
        return True
    return any(
        one.f_code.co_filename.startswith("<frozen importlib") for one, _ in traceback.walk_stack(frame)
    )


@contextmanager
def calls_into(off_limits: tuple[str, ...]) -> Iterator[list[str]]:
    """Collects the first call into any of these modules, classes or functions."""
    found: list[str] = []
    if not off_limits:
        yield found
        return
    prefixes = tuple(f"{name}." for name in off_limits)
    # The module of a class or function is one of the names that lead up to it.
    homes = {name[:at] for name in off_limits for at, letter in enumerate(name) if letter == "."}
    before, collecting = sys.gettrace(), False
    time_limit = before if isinstance(before, TimeLimit) else None

    def on_call(frame: FrameType, event: str, arg: Any) -> Any:
        # This runs for every call that the answer makes, so the usual path is kept short.
        module = frame.f_globals.get("__name__")
        if type(module) is str and (module in homes or module.startswith(off_limits)):
            name = frame.f_code.co_qualname
            path = f"{module}.{name}."
            if path.startswith(prefixes) and not (found or collecting or _is_implicit(frame)):
                # A decorator's inner function has no name that the student would know.
                known = "" if "<locals>" in name else f" ({name.removesuffix('.__init__')})"
                found.append(next(filter(path.startswith, prefixes))[:-1] + known)
        return time_limit and time_limit(frame, event, arg)

    def on_collection(phase: str, _: object) -> None:
        """The collector may close a generator that other code left open, such as KFold's. That is no call."""
        nonlocal collecting
        collecting = phase == "start"

    gc.callbacks.append(on_collection)
    threading.settrace(on_call)
    sys.settrace(on_call)
    try:
        yield found
    finally:
        sys.settrace(before)
        threading.settrace(before)
        gc.callbacks.remove(on_collection)


@dataclass
class Breaches:
    """The first breach of each rule, in words."""

    called: str = ""
    changed: str = ""
    slip: str = ""  # It costs nothing by itself, but explains a failure.


def watched(function: Callable[..., Any], off_limits: tuple[str, ...], found: Breaches) -> Callable[..., Any]:
    """`function`, which now notes in `found` a call that is off limits and an argument that it changes."""
    as_written = inspect.unwrap(function)

    @functools.wraps(function)
    def call(*args: Any, **kwargs: Any) -> Any:
        inputs = [*args, *kwargs.values()]
        before = [snapshot(value) for value in inputs]
        found.slip = found.slip or list_compared(as_written, args)
        with calls_into(off_limits) as called:
            try:
                result = function(*args, **kwargs)
            finally:
                found.called = found.called or "".join(called)
        found.changed = found.changed or first_change(as_written, inputs, before)
        return result

    return call


def off_limits_message(called: str) -> str:
    return f"Your answer calls {called}, which is off limits in this puzzle. Do that step yourself."


def changed_input_message(argument: str) -> str:
    return f"Your answer changes {argument}, which the caller still needs as it was. Work on a copy."


def first_change(function: Any, inputs: Sequence[Any], before: list[Any]) -> str:
    """The argument that no longer matches its snapshot, in words; or nothing."""
    for position, value in enumerate(inputs):
        if snapshot(value) != before[position]:
            code = getattr(function, "__code__", None)
            named = code and position < code.co_argcount
            return f"`{code.co_varnames[position]}`" if code and named else f"argument number {position + 1}"
    return ""


def snapshot(value: Any) -> Any:
    """A copy of the data in `value` that == can compare. How a sparse matrix is stored does not count."""
    if isinstance(value, (list, tuple)):
        return [item if type(item) in (str, int) else snapshot(item) for item in value]
    if isinstance(value, (str, int, float)):
        return repr(value)
    if sparse.issparse(value):
        matrix = value
        if not (value.format == "csr" and value.has_canonical_format and value.data.all()):
            matrix = value.tocsr(copy=True)
            matrix.sum_duplicates()
            matrix.eliminate_zeros()
        places = matrix.indptr.astype(np.int64).tobytes(), matrix.indices.astype(np.int64).tobytes()
        return value.shape, places, matrix.data.astype(float).tobytes()
    if isinstance(value, np.ndarray):
        return value.shape, repr(value.tolist()) if value.dtype == object else value.tobytes()
    if isinstance(value, (pd.Series, pd.DataFrame)):
        return [axis.tolist() for axis in value.axes], snapshot(value.to_numpy())
    if isinstance(value, dict):
        return {key: snapshot(item) for key, item in value.items()}
    return frozenset(value) if isinstance(value, set) else None


def describe_error(error: BaseException, own_line: str | None) -> str:
    try:
        text = str(error).strip()
    except Exception:
        text = ""
    if len(text) > 400:  # scikit-learn quotes whole tracebacks, with the cause at the end.
        text = f"{text[:150].splitlines()[0]} ... {text[-250:].splitlines()[-1]}"
    where = f"\nThe line: {own_line.strip()[:200]}" if own_line else ""
    cause = f"\n{advice}" if (advice := likely_cause(error)) else ""
    return f"Your code raised {type(error).__name__}{': ' if text else '.'}{text}{where}{cause}"


def last_line_in(error: BaseException, namespace: dict[str, Any], but_not: Any = None) -> str | None:
    """The innermost line of the notebook's own code that `error` passed through."""
    # The hand-in check gives a check a namespace of its own, under the notebook's name.
    own = [
        linecache.getline(frame.f_code.co_filename, line or 0)
        for frame, line in traceback.walk_tb(error.__traceback__)
        if frame.f_globals.get("__name__") == namespace.get("__name__") and frame.f_code is not but_not
    ]
    return own[-1].strip() if own else None
