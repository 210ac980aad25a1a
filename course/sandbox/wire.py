"""What comes back from a student's process: JSON that can describe plain data and nothing else."""

import base64
import decimal
import functools
import json
import math
import numbers
from collections import deque
from collections.abc import Callable, Mapping, MappingView, Set
from dataclasses import dataclass, field
from typing import Any

import msgspec
import numpy as np
import pandas as pd
from scipy import sparse

DEEPEST = 20
LARGEST = 10**300
LONGEST_SIDE = 2_000_000
AS_IT_IS = {type(None), bool, str, float}
DTYPES = {"b": "bool", "i": "int64", "u": "uint64", "f": "float64"}

# In the student's process: the objects that handles stand for.
KEPT: list[Any] = []


class Garbled(Exception):
    """The bytes are no reply of ours."""


def kept(number: int) -> Any:
    return KEPT[number]


@dataclass(frozen=True, eq=False)
class Handle:
    """An object that stays in the student's process."""

    number: int
    type_name: str
    run: Callable[..., Any] = field(repr=False)

    def call(self, method: str, *args: Any) -> Any:
        return self.run(_call_method, self, method, *args)

    def get(self, attribute: str) -> Any:
        return self.run(_get_attribute, self, attribute)

    def __reduce__(self) -> tuple[Any, ...]:
        return kept, (self.number,)

    def __repr__(self) -> str:
        return f"<{self.type_name}>"


def _call_method(_: Any, target: Any, method: str, *args: Any) -> Any:
    return getattr(target, method)(*args)


def _get_attribute(_: Any, target: Any, attribute: str) -> Any:
    return getattr(target, attribute)


ON_HANDLES = (_call_method, _get_attribute)


def encode(value: Any, depth: int = 0) -> Any:
    """Subclasses are reduced to their data, so an object that claims to equal everything gains nothing."""
    if (kind := type(value)) in AS_IT_IS or (kind is int and abs(value) < LARGEST):
        return value
    if kind is list and depth < DEEPEST:  # The usual cases, before the slower questions.
        return _encode_each(value, depth + 1)
    if kind is np.int64:
        return int(value)
    if kind is np.ndarray and depth < DEEPEST:
        return _encode_array(value, depth + 1)
    if isinstance(value, str):
        return str.__str__(value)
    if isinstance(value, np.bool_):
        return bool(value)
    if isinstance(value, (np.integer, numbers.Integral)):
        return int(value) if abs(int(value)) < LARGEST else math.inf
    if isinstance(value, (numbers.Real, decimal.Decimal)):
        return float(value)
    if depth < DEEPEST and (container := _encode_container(value, depth + 1)) is not None:
        return container
    KEPT.append(value)
    return {"handle": [len(KEPT) - 1, type(value).__name__]}


def _encode_each(items: Any, depth: int) -> list[Any]:
    kinds = set(map(type, items := list(items)))
    if kinds <= AS_IT_IS or (kinds == {int} and min(items) > -LARGEST and max(items) < LARGEST):
        return items
    return [encode(item, depth) for item in items]


def _encode_array(array: np.ndarray, depth: int) -> Any:
    if array.ndim == 0:
        return encode(array.item(), depth)
    if (kind := array.dtype.kind) not in DTYPES:
        return {"objects": [list(array.shape), _encode_each(array.ravel().tolist(), depth)]}
    data = array.astype(DTYPES[kind], copy=False).tobytes()
    return {"array": [list(array.shape), kind, base64.b64encode(data).decode()]}


def _encode_container(value: Any, depth: int) -> Any:
    each = functools.partial(_encode_each, depth=depth)
    if isinstance(value, (list, range, deque, MappingView)):
        return each(value)
    if isinstance(value, (tuple, Set)):
        return {"tuple" if isinstance(value, tuple) else "set": each(value)}
    if sparse.issparse(value) and value.ndim == 2:
        matrix = value.tocsr()
        return {"sparse": [list(map(int, matrix.shape)), *each([matrix.data, matrix.indices, matrix.indptr])]}
    if sparse.issparse(value):
        return encode(value.toarray(), depth)
    if isinstance(value, Mapping):
        return {"dict": [each(value.keys()), each(value.values())]}
    if isinstance(value, pd.Series):
        return {"series": [each(value.index.tolist()), encode(value.to_numpy(), depth), encode(value.name)]}
    if isinstance(value, pd.DataFrame):
        columns = [column.to_numpy() for _, column in value.items()]
        return {"frame": [each(value.index.tolist()), each(value.columns.tolist()), each(columns)]}
    if isinstance(value, (np.ndarray, pd.Index, pd.api.extensions.ExtensionArray)):
        return _encode_array(np.asarray(value), depth)
    return None


def _shape(sides: Any) -> tuple[int, ...]:
    # A few bytes could otherwise describe an empty table with a billion rows.
    if not 0 < len(sides) <= 4 or not all(type(side) is int and 0 <= side <= LONGEST_SIDE for side in sides):
        raise ValueError("not a shape")
    if 0 in sides and math.prod(max(side, 1) for side in sides) > LONGEST_SIDE:
        raise ValueError("not a shape")
    return tuple(sides)


def _matrix(shape: tuple[int, ...], data: Any, columns: Any, starts: Any) -> sparse.csr_matrix:
    """SciPy's compiled code trusts the positions, so each is checked here."""
    if data.dtype.kind not in DTYPES or (columns.dtype.kind, starts.dtype.kind, len(shape)) != ("i", "i", 2):
        raise ValueError("not a table of numbers")
    if (starts[1:] < starts[:-1]).any() or ((columns < 0) | (columns >= shape[1])).any():
        raise ValueError("a position is outside the table")
    matrix = sparse.csr_matrix((data, columns, starts), shape=shape)
    matrix.sum_duplicates()
    return matrix


def _frozen(key: Any) -> Any:
    """A set inside a set, or as a key, was a frozenset."""
    if type(key) is tuple:
        return tuple(map(_frozen, key))
    return frozenset(key) if type(key) is set else key


def _decode(value: Any, run: Callable[..., Any], depth: int) -> Any:
    def each(items: Any) -> list[Any]:
        if type(items) is not list or depth > 2 * DEEPEST:
            raise ValueError("not a list, or nested too deeply")
        if {list, dict}.isdisjoint(map(type, items)):
            return items.copy()
        return [_decode(item, run, depth + 1) if type(item) in (list, dict) else item for item in items]

    match value:
        case list():
            return each(value)
        case {"tuple": items}:
            return tuple(each(items))
        case {"set": items}:
            return set(map(_frozen, each(items)))
        case {"dict": [keys, values]}:
            return dict(zip(map(_frozen, each(keys)), each(values), strict=True))
        case {"array": [shape, kind, data]}:
            return np.frombuffer(base64.b64decode(data), DTYPES[kind]).reshape(_shape(shape)).copy()
        case {"objects": [shape, items]}:
            return np.fromiter(each(items), dtype=object).reshape(_shape(shape))
        case {"sparse": [shape, *parts]}:
            return _matrix(_shape(shape), *each(parts))
        case {"series": [index, values, name]}:
            values, name = each([values, name])
            return pd.Series(values, index=each(index), name=name)
        case {"frame": [index, names, columns]}:
            frame = pd.DataFrame(dict(enumerate(each(columns))), index=each(index))
            return frame.set_axis(each(names), axis="columns")
        case {"handle": [int(number), str(type_name)]}:
            return Handle(number, type_name[:60], run)
        case dict():
            raise ValueError("no such kind of value")
    return value


def decode(value: Any, run: Callable[..., Any]) -> Any:
    """The data that `encode` described. `run` is how handles reach their objects."""
    try:
        return _decode(value, run, 0)
    except Exception as error:
        raise Garbled from error


class Reply(msgspec.Struct, omit_defaults=True):
    """A student's process may say anything here, so each field has a fixed type and a bounded size."""

    value: Any = None
    error: str = ""  # Worded for the student.
    error_kinds: str = ""  # The exception's class and its bases, by name, with spaces between.
    called: str = ""  # Something off limits.
    changed: str = ""  # An argument that it changed.
    slip: str = ""  # A beginner's slip in the code, worded as advice.
    printed: str = ""
    needs_restart: bool = False  # It ran out of memory, or left threads or processes running.
    may_be_a_version: bool = False  # A library lacks what was asked of it.
    fault: str = ""  # The traceback of a failure in our own code. For staff only.

    def has_raised(self, kind: type[BaseException]) -> bool:
        return kind.__name__ in self.error_kinds.split()

    def to_bytes(self) -> bytes:
        # msgspec's own JSON has no NaN, and refuses some text that Python allows.
        return json.dumps(msgspec.to_builtins(self), check_circular=False).encode()

    def parts(self, count: int) -> list["Reply"]:
        """The reply to each call of a batch. If the whole batch failed, each call has that error."""
        if self.error:
            return [self] * count
        if type(self.value) is not list or len(self.value) != count:
            raise Garbled
        return [self._checked(fields) for fields in self.value]

    @classmethod
    def from_bytes(cls, content: bytes) -> "Reply":
        try:
            return cls._checked(json.loads(content))
        except (ValueError, RecursionError) as error:
            raise Garbled from error

    @classmethod
    def _checked(cls, fields: Any) -> "Reply":
        try:
            reply = msgspec.convert(fields, cls)
        except msgspec.ValidationError as error:
            raise Garbled from error
        for name in fields.keys() & {"error", "error_kinds", "called", "changed", "slip"}:
            setattr(reply, name, getattr(reply, name)[:800])
        reply.fault = reply.fault[-4000:]
        return reply
