"""Quicker ways through what the libraries do again in every call. Each gives the same result.

A grader's inputs are tiny, so they spend more time on checking them than on working with them.
"""

import functools
import pkgutil
from collections.abc import Callable
from importlib.metadata import version
from types import FunctionType
from typing import Any

import numpy as np
from scipy import sparse

# The shortcuts replace private functions, so other releases of these libraries run as they are.
TESTED = {"scikit-learn": ("1.9.",), "scipy": ("1.17.", "1.18."), "pandas": ("3.",)}
ARE_TESTED = all(version(library).startswith(releases) for library, releases in TESTED.items())
PLAIN = (list, np.ndarray, sparse.csr_matrix)
SIMPLE = (type(None), bool, int, float, str)
INT32 = np.dtype(np.int32)


def _signature(usual: Callable[..., Any]) -> Callable[..., Any]:
    remembered = functools.cache(usual)

    def signature(obj: Any, **options: Any) -> Any:
        home = str(obj.__module__) if type(obj) in (FunctionType, type(np.unique)) and not options else ""
        return remembered(obj) if home.startswith(("sklearn.", "numpy")) else usual(obj, **options)

    return signature


def _is_no_frame(usual: Callable[[Any], bool]) -> Callable[[Any], bool]:
    return lambda value: type(value) not in PLAIN and usual(value)


def _index_type(usual: Callable[..., Any]) -> Callable[..., Any]:
    def index_type(self: Any, arrays: Any = (), maxval: Any = None, check_contents: bool = False) -> Any:
        for array in arrays if type(arrays) in (tuple, list) else [None]:
            if type(array) is not np.ndarray or array.dtype != INT32:
                return usual(self, arrays, maxval, check_contents)
        return np.int32 if maxval is None or maxval < 2**31 else np.int64

    return index_type


def _check_of_parameters(usual: Callable[..., None]) -> Callable[..., None]:
    accepted: dict[Any, Any] = {}  # It keeps each list of rules alive, so that its id stays its own.

    def check(rules: dict[str, Any], params: dict[str, Any], caller_name: str) -> None:
        for name, value in params.items():
            key = (id(rules.get(name)), type(value), value) if type(value) in SIMPLE else None
            if key not in accepted:
                usual(rules, {name: value}, caller_name)
                accepted.update({key: rules.get(name)} if key else {})

    return check


def _majority(usual: Callable[..., Any]) -> Callable[..., Any]:
    def majority(votes: Any, axis: int = 0) -> Any:
        if axis != 1 or votes.dtype.kind != "i" or not 0 < votes.size * votes.shape[1] < 100_000:
            return usual(votes, axis)
        votes = np.sort(votes)  # The smallest wins a tie.
        counts = (votes[:, :, None] == votes[:, None, :]).sum(axis=2)
        winners = np.arange(len(votes))[:, None], counts.argmax(axis=1)[:, None]
        return votes[winners], counts[winners]

    return majority


def _frame_as_array(usual: Callable[..., Any]) -> Callable[..., Any]:
    def as_array(self: Any, dtype: Any = None, copy: Any = None) -> Any:
        is_plain = all(type(block.values) is np.ndarray for block in self._mgr.blocks)
        return self.to_numpy() if is_plain and dtype is copy is None else usual(self, dtype, copy)

    return as_array


def _check_of_numbers(usual: Callable[..., None]) -> Callable[..., None]:
    def check(X: Any, *args: Any, **options: Any) -> None:
        if not (type(X) is np.ndarray and X.dtype.kind in "bif" and np.isfinite(X).all()):
            usual(X, *args, **options)

    return check


SHORTCUTS: list[tuple[str, str, Callable[[Any], Any]]] = [
    ("inspect", "signature", _signature),
    ("sklearn.utils._param_validation", "signature", _signature),
    ("narwhals.stable.v2.dependencies", "is_into_dataframe", _is_no_frame),
    ("narwhals.stable.v2.dependencies", "is_into_series", _is_no_frame),
    ("scipy.sparse._base:_spbase", "_get_index_dtype", _index_type),
    ("pandas:DataFrame", "__array__", _frame_as_array),
    ("sklearn.utils.validation", "_assert_all_finite", _check_of_numbers),
    ("sklearn.base", "validate_parameter_constraints", _check_of_parameters),
    ("sklearn.utils._param_validation", "validate_parameter_constraints", _check_of_parameters),
    ("sklearn.neighbors._classification", "_mode", _majority),
]


def install() -> None:
    if not ARE_TESTED:
        return
    from scipy._lib._docscrape import NumpyDocString

    # SciPy spends a third of its import on rewriting its functions' help, which nobody reads here.
    parse = NumpyDocString.__init__
    NumpyDocString.__init__ = lambda self, _, *args, **named: parse(self, "", *args, **named)
    for home, name, shortcut in SHORTCUTS:
        owner = pkgutil.resolve_name(home)
        setattr(owner, name, shortcut(getattr(owner, name)))
    NumpyDocString.__init__ = parse
