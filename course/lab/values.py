"""Reads what an answer returned: presence, type, shape, then value. Public checks and graders share it."""

import contextlib
import math
import numbers
import reprlib
from collections.abc import ItemsView, KeysView, Mapping, Set, ValuesView
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

RESULT = "the result"
MOST_CELLS = 5_000_000
DictView = KeysView | ValuesView | ItemsView

_brief = reprlib.Repr()
_brief.maxlist = _brief.maxtuple = _brief.maxset = _brief.maxdict = 12
_brief.maxstring = _brief.maxother = 160


class Mismatch(AssertionError):
    """The answer is wrong, and the text tells the student how."""


def _to_six_digits(number: float) -> float:
    """Six after the point, so that two numbers that differ do not look the same. Small ones keep six too."""
    return round(float(number), 6) if abs(number) >= 1 else float(f"{number:.6g}")


def _rounded(value: Any, depth: int = 3) -> Any:
    if sparse.issparse(value) and value.ndim == 2:
        value = value.tocsr()[:13, :13].toarray()
    if isinstance(value, (np.ndarray, np.generic, pd.Series, pd.Index)):
        value = np.asarray(value)
        value = value[(slice(13),) * value.ndim].tolist() if value.ndim else value.item()
    if isinstance(value, (list, tuple)) and depth:
        items = [_rounded(item, depth - 1) for item in value[:13]]
        return tuple(items) if isinstance(value, tuple) else items
    if isinstance(value, dict) and depth:
        return {_rounded(key, 0): _rounded(item, depth - 1) for key, item in value.items()}
    if isinstance(value, float):
        return int(value) if value.is_integer() and abs(value) < 1e15 else _to_six_digits(value)
    return value


def show(value: Any) -> str:
    """A value, short enough for a message and long enough to read."""
    if isinstance(value, pd.DataFrame):
        return f"a table with {len(value)} rows and the columns {show(list(value.columns))}"
    try:
        return _brief.repr(_rounded(value))[:600]
    except ValueError:  # An integer too long to print.
        return "a huge number"


def _wrong_type(value: Any, what: str, wanted: str) -> Mismatch:
    if value is None:
        reminder = " Is a `return` missing?" if what == RESULT else ""
        return Mismatch(f"Expected {what} to be {wanted}, but it is None.{reminder}")
    kind = getattr(value, "type_name", type(value).__name__)
    shape = f" of shape {value.shape}" if getattr(value, "shape", ()) else ""
    return Mismatch(f"Expected {what} to be {wanted}, but its type is {kind}{shape}: {show(value)}.")


def _scalar(value: Any) -> Any:
    return value.item() if isinstance(value, (np.ndarray, np.generic)) and value.ndim == 0 else value


def as_number(value: Any, what: str = RESULT) -> float:
    number = _scalar(value)
    if isinstance(number, bool) or not isinstance(number, numbers.Real):
        raise _wrong_type(value, what, "one number")
    try:
        return float(number)
    except OverflowError:
        raise _wrong_type(value, what, "a number of ordinary size") from None


def as_integer(value: Any, what: str = RESULT) -> int:
    number = as_number(value, what)
    if not number.is_integer() or abs(number) > 2**53:
        raise _wrong_type(value, what, "a whole number")
    return int(number)


def as_flag(value: Any, what: str = RESULT) -> bool:
    if not isinstance(_scalar(value), bool):
        raise _wrong_type(value, what, "True or False")
    return bool(value)


def as_text(value: Any, what: str = RESULT) -> str:
    if not isinstance(_scalar(value), str):
        raise _wrong_type(value, what, "text (a str)")
    return str(value)


def as_list(value: Any, what: str = RESULT) -> list[Any]:
    """Any ordered sequence: a list, tuple, range, array or Series."""
    if isinstance(value, (np.ndarray, pd.Series, pd.Index, pd.api.extensions.ExtensionArray)) and value.ndim:
        return np.asarray(value).tolist()
    if not isinstance(value, (list, tuple, range, DictView)):
        raise _wrong_type(value, what, "a list, tuple, array or Series")
    return list(value)


def as_unordered(value: Any, what: str = RESULT) -> list[Any]:
    """A sequence or a set, for contracts that say "in any order"."""
    return list(value) if isinstance(value, Set) else as_list(value, what)


def as_parts(value: Any, names: tuple[str, ...], what: str = RESULT) -> list[Any]:
    """The parts of a result such as `(train_rows, test_rows)`."""
    wanted = f"{len(names)} things, ({', '.join(names)})"
    if not isinstance(value, (list, tuple, np.ndarray, pd.Series)) or getattr(value, "ndim", 1) == 0:
        raise _wrong_type(value, what, wanted)
    if len(value) != len(names):
        raise Mismatch(f"Expected {what} to be {wanted}, but it has {len(value)}: {show(value)}.")
    return list(value)


def as_texts(value: Any, what: str = RESULT) -> list[str]:
    return [as_text(item, f"each item of {what}") for item in as_list(value, what)]


def as_rows(value: Any, what: str = RESULT) -> list[int]:
    """Row positions, from a sequence or a set."""
    items = as_unordered(value, what)
    if set(map(type, items)) <= {int}:
        return items
    if any(isinstance(_scalar(item), bool) for item in items):
        raise Mismatch(f"Expected {what} to hold row positions such as [0, 3], not a True/False mask.")
    return [as_integer(item, f"each item of {what}") for item in items]


def _floats(value: Any, what: str, wanted: str) -> np.ndarray:
    try:
        if sparse.issparse(value):
            if np.prod(value.shape, dtype=float) > MOST_CELLS:
                raise ValueError
            array = value.toarray()
        else:
            array = np.asarray(value.to_numpy() if isinstance(value, pd.DataFrame) else value)
        if array.dtype == object:
            array = np.asarray(array.tolist())
    except (ValueError, TypeError, OverflowError):
        raise _wrong_type(value, what, wanted) from None
    if array.dtype.kind not in "biuf" or array.ndim == 0:
        raise _wrong_type(value, what, wanted)
    return array.astype(float)


def as_numbers(value: Any, what: str = RESULT) -> np.ndarray:
    """One row of numbers. The 1-by-n matrix that a sparse sum gives counts as one."""
    array = _floats(list(value) if isinstance(value, DictView) else value, what, "a sequence of numbers")
    if array.ndim > 2 or (array.ndim == 2 and 1 not in array.shape):
        raise _wrong_type(value, what, "a flat sequence of numbers")
    return array.ravel()


def as_matrix(value: Any, what: str = RESULT) -> np.ndarray:
    """A 2-D table of numbers, dense or sparse."""
    array = _floats(value, what, "a 2-D table of numbers")
    if array.ndim != 2:
        raise _wrong_type(value, what, "a 2-D table of numbers")
    return array


def as_dense(value: Any, what: str = RESULT) -> np.ndarray:
    if sparse.issparse(value):
        raise Mismatch(f"Expected {what} to be a dense array, but it is sparse. Call .toarray() on it.")
    return as_matrix(value, what)


def as_sparse(value: Any, what: str = RESULT) -> np.ndarray:
    """The numbers of a matrix that had to be sparse."""
    if not sparse.issparse(value):
        raise _wrong_type(value, what, "a SciPy sparse matrix")
    return as_matrix(value, what)


def as_mapping(value: Any, what: str = RESULT) -> dict[Any, Any]:
    """A dict, or a Series keyed by its index."""
    if not isinstance(value, (Mapping, pd.Series)):
        raise _wrong_type(value, what, "a dict")
    try:
        return dict(value.items())
    except TypeError:
        raise _wrong_type(value, what, "a dict") from None


def difference(got: Any, want: Any, what: str = RESULT, tolerance: float = 1e-6) -> str | None:
    """How `got` differs from `want`, or None. The type of `want` says how `got` is read."""
    try:
        _compare(got, _scalar(want), what, tolerance)
    except Mismatch as mismatch:
        return str(mismatch)
    return None


def _compare(got: Any, want: Any, what: str, tolerance: float) -> None:
    if type(got) is type(want) and type(want) in (str, int, float) and got == want:
        return  # The usual case, before the slower questions.
    if sparse.issparse(want):
        got, want = as_sparse(got, what), want.toarray()
    if isinstance(want, np.ndarray) and want.dtype.kind in "biuf":
        got = as_numbers(got, what) if want.ndim == 1 else as_matrix(got, what)
        if got.shape != want.shape:
            raise Mismatch(f"Expected {what} to have shape {want.shape}, but it has {got.shape}.")
        if (got == want).all():
            return
        wrong = np.argwhere(~np.isclose(got, want, rtol=tolerance, atol=tolerance, equal_nan=True))
        if len(wrong):
            at = tuple(wrong[0])
            place = f"position {at[0]}" if want.ndim == 1 else f"row {at[0]}, column {at[1]}"
            raise Mismatch(f"Expected {show(want[at])} at {place} of {what}, but got {show(got[at])}.")
    elif isinstance(want, Mapping):
        got = as_mapping(got, what)
        if set(got) != set(want):
            raise Mismatch(f"Expected {what} to have the keys {show(list(want))}, but got {show(list(got))}.")
        for key in want:
            _compare(got[key], _scalar(want[key]), f"{what}[{show(key)}]", tolerance)
    elif isinstance(want, Set):
        got = as_unordered(got, what)
        if sorted(map(repr, map(_rounded, got))) != sorted(map(repr, map(_rounded, want))):
            raise Mismatch(f"Expected {what} to be {show(sorted(want))} in any order, but got {show(got)}.")
    elif isinstance(want, (list, tuple, np.ndarray, pd.Series)):
        _compare_items(got, want, what, tolerance)
    elif not _same_scalar(got, want, what, tolerance):
        raise Mismatch(f"Expected {what} to be {show(want)}, but got {show(got)}.")


def _compare_items(got: Any, want: Any, what: str, tolerance: float) -> None:
    if len(want) and all(type(item) in (int, float) for item in want):
        with contextlib.suppress(Mismatch):
            got = as_numbers(got, what).tolist()
    got = list(as_matrix(got, what)) if isinstance(got, pd.DataFrame) or sparse.issparse(got) else got
    got = as_list(got, what)
    if len(got) != len(want):
        raise Mismatch(
            f"Expected {len(want)} items in {what}, {show(want)}, but got {len(got)}: {show(got)}."
        )
    for position, (mine, theirs) in enumerate(zip(got, want, strict=True)):
        _compare(mine, _scalar(theirs), f"{what}[{position}]", tolerance)


def _same_scalar(got: Any, want: Any, what: str, tolerance: float) -> bool:
    if want is None:
        return got is None
    if isinstance(want, bool):
        return as_flag(got, what) == want
    if isinstance(want, str):
        return as_text(got, what) == want
    slack, number = tolerance if isinstance(want, float) else 1e-12, as_number(got, what)
    if not math.isfinite(want):
        return number == want or (math.isnan(number) and math.isnan(want))
    return abs(number - want) <= slack * (1 + abs(want))
