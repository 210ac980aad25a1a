"""Each shortcut is set beside the library's own function."""

import functools
import inspect
import pickle
import pkgutil
import warnings

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays
from scipy import sparse
from sklearn.feature_extraction.text import CountVectorizer, TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.neighbors import KNeighborsClassifier

from course.sandbox.shortcuts import ARE_TESTED, SHORTCUTS

pytestmark = pytest.mark.skipif(not ARE_TESTED, reason="these releases of the libraries get no shortcuts")


@functools.cache
def usual_and_quick(name):
    home, _, shortcut = next(one for one in SHORTCUTS if one[1] == name)
    usual = getattr(pkgutil.resolve_name(home), name)
    return usual, shortcut(usual)


def outcome(function, *args, **named):
    with warnings.catch_warnings(action="error"):
        try:
            return function(*args, **named)
        except Exception as error:
            return repr(error)


def assert_same(name, *args, **named):
    """Twice, since a shortcut may remember."""
    usual, quick = usual_and_quick(name)
    for _ in range(2):
        np.testing.assert_equal(outcome(quick, *args, **named), outcome(usual, *args, **named))


@pytest.mark.parametrize("function", [np.unique, LogisticRegression.__init__, CountVectorizer().fit, dict, 3])
def test_signatures(function):
    assert_same("signature", function)
    assert_same("signature", function, follow_wrapped=False)


def test_a_students_function_may_change_its_signature():
    def own(k=1): ...

    _, quick = usual_and_quick("signature")
    quick(own)
    own.__defaults__ = (2,)
    assert quick(own) == inspect.signature(own)


@pytest.mark.parametrize("value", [[1], np.eye(2), sparse.csr_matrix([[1]]), pd.Series([1]), pd.DataFrame()])
def test_what_is_a_frame(value):
    assert_same("is_into_dataframe", value)
    assert_same("is_into_series", value)


POSITIONS = st.sampled_from([np.int32([1]), np.int64([1]), np.int64([2**31]), np.float64([1]), [1], [2**40]])


@given(
    kind=st.sampled_from([sparse.csr_matrix, sparse.csr_array]),
    positions=POSITIONS | st.lists(POSITIONS, max_size=2) | st.tuples(POSITIONS, POSITIONS),
    largest=st.sampled_from([None, 0, 2**31 - 1, 2**31]),
    check_contents=st.booleans(),
)
def test_index_types(kind, positions, largest, check_contents):
    positions = pickle.loads(pickle.dumps(positions))
    assert_same("_get_index_dtype", kind((1, 1)), positions, largest, check_contents)


@given(
    model=st.sampled_from([LogisticRegression, KNeighborsClassifier, TfidfVectorizer]),
    params=st.dictionaries(
        st.sampled_from(["C", "n_neighbors", "weights", "min_df", "binary", "ngram_range", "other"]),
        st.sampled_from([0, 1, 1.0, True, 2.5, -1, None, "distance", "Distance", (1, 2), [1], np.int64(1)]),
    ),
)
def test_parameters(model, params):
    assert_same("validate_parameter_constraints", model._parameter_constraints, params, caller_name="model")


@given(arrays(np.intp, array_shapes(min_dims=2, max_dims=2, max_side=8), elements=st.integers(0, 3)))
def test_votes(votes):
    usual, quick = usual_and_quick("_mode")
    np.testing.assert_array_equal(quick(votes, axis=1), usual(votes, axis=1), strict=True)


@given(arrays(st.sampled_from([bool, int, float, np.float32]), array_shapes(min_side=0)), st.booleans())
def test_numbers(numbers, allow_nan):
    with np.errstate(all="ignore"):
        assert_same("_assert_all_finite", numbers, allow_nan=allow_nan, input_name="X")


@given(
    st.lists(st.sampled_from(["int64", "float64", "bool", "object", "str", "Int64", "category"]), max_size=3),
    st.sampled_from([{}, {"dtype": float}, {"copy": True}]),
)
def test_frames_as_arrays(kinds, options):
    frame = pd.DataFrame({at: pd.Series([0, 1]).astype(kind) for at, kind in enumerate(kinds)})
    usual, quick = (function(frame, **options) for function in usual_and_quick("__array__"))
    np.testing.assert_array_equal(quick, usual, strict=True)
    assert (quick.flags.writeable, quick.strides) == (usual.flags.writeable, usual.strides)
