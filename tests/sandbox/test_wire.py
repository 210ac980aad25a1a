import contextlib
import json
from collections import Counter
from fractions import Fraction

import numpy as np
import pandas as pd
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from scipy import sparse

from course.grading import api, engine
from course.sandbox.wire import Garbled, Handle, Reply, decode, encode
from tests.grading.accidents import FULL, total_does

READERS = [getattr(api, name) for name in dir(api) if name.startswith("as_") and name != "as_parts"]
READERS += [lambda value: api.as_parts(value, ("a", "b")), api.show]
WANTS = [
    1,
    0.5,
    "a",
    True,
    [1, 2],
    ["a"],
    [[1.0]],
    {"a": 1},
    {"a"},
    np.eye(2),
    np.ones(2),
    sparse.csr_matrix([[1]]),
]


def across(value):
    return decode(json.loads(json.dumps(encode(value))), None)


@pytest.mark.parametrize(
    ("sent", "received"),
    [
        ((np.int8(3), np.float32(0.5), np.str_("a"), np.True_, np.array(2)), (3, 0.5, "a", True, 2)),
        (Counter("aab"), {"a": 2, "b": 1}),
        ({("a", "b"): {1, 2}}, {("a", "b"): {1, 2}}),
        ([range(2), {"a": 1}.keys(), Fraction(1, 4)], [[0, 1], ["a"], 0.25]),
    ],
)
def test_values_arrive_as_plain_data(sent, received):
    assert repr(across(sent)) == repr(received)


def test_arrays_matrices_and_tables_arrive_whole():
    table = np.array([[1.5, 0], [np.inf, -2]])
    for sent in (table, table.T, table > 0, np.array([["a", "b"]]), np.zeros((0, 3))):
        np.testing.assert_array_equal(across(sent), sent)
    for form in (sparse.csr_matrix, sparse.lil_matrix, sparse.coo_array, sparse.dok_matrix):
        np.testing.assert_array_equal(across(form(table)).toarray(), table)
    frame = pd.DataFrame({"n": [1, 2], "word": ["a", "b"]}, index=["x", "y"])
    assert across(frame).equals(frame) and across(frame.n).equals(frame.n)


def test_other_objects_stay_behind_as_handles():
    loop = []
    loop.append(loop)
    assert isinstance(across(object()), Handle)
    assert "<list>" in repr(across(loop))


SCALARS = (
    st.none() | st.booleans() | st.integers() | st.floats() | st.sampled_from(["f", "i", "AAAAAAAAAAA=", "a"])
)
TAGS = st.sampled_from(["tuple", "set", "dict", "array", "objects", "sparse", "series", "frame", "handle"])
FORGED = st.recursive(
    SCALARS, lambda inner: st.lists(inner, max_size=4) | st.dictionaries(TAGS, inner, max_size=1)
)


def _object_array(items):
    return np.fromiter(items, dtype=object)


RETURNED = st.recursive(
    SCALARS | st.sampled_from([object(), np.eye(2), np.zeros(0), sparse.eye(2), pd.DataFrame({"a": ["x"]})]),
    lambda inner: (
        st.tuples(st.sampled_from([list, tuple, _object_array]), st.lists(inner, max_size=3)).map(
            lambda pair: pair[0](pair[1])
        )
        | st.dictionaries(SCALARS, inner, max_size=2)
    ),
    max_leaves=8,
)


@settings(max_examples=400)
@given(FORGED | RETURNED.map(encode))
def test_whatever_comes_back_is_read_or_refused(value):
    try:
        got = decode(Reply.from_bytes(json.dumps({"value": value}).encode()).value, None)
    except Garbled:
        return
    for read in READERS:
        with contextlib.suppress(api.Mismatch):
            read(got)
    assert all(isinstance(api.difference(got, want), str | None) for want in WANTS)


@pytest.mark.parametrize(
    "value", [{"array": [[10**6, 10**6, 0], "f", ""]}, {"array": [[1], "O", "AAAAAAAAAAA="]}, {"pickle": ""}]
)
def test_a_few_bytes_cannot_describe_something_vast_or_live(value):
    with pytest.raises(Garbled):
        decode(value, None)


@pytest.mark.parametrize(
    ("columns", "starts"),
    [
        ([2], [0, 1, 1]),
        ([-1], [0, 1, 1]),
        ([0], [0, 9, 1]),
        ([0], [0, 9, 0]),
        ([0], [0, 1, 9]),
        ([0], [0, 1]),
    ],
)
def test_a_matrix_cannot_point_outside_itself(columns, starts):
    with pytest.raises(Garbled):
        decode({"sparse": [[2, 2], *(encode(np.array(part)) for part in ([1.0], columns, starts))]}, None)


FRAMED = (st.binary(max_size=30) | FORGED.map(lambda value: json.dumps({"value": value}).encode())).map(
    lambda body: len(body).to_bytes(4, "big") + body
)


@settings(max_examples=40)
@given(content=st.binary(min_size=1, max_size=30) | FRAMED)
@example(content=b"\0\0\0\x02{}")  # A well-formed reply, from a process that is about to die.
def test_no_bytes_from_a_students_process_harm_the_grader(bundle, content):
    files = total_does(
        "import contextlib, os",
        "for descriptor in range(3, 64):",
        f"  with contextlib.suppress(OSError): os.write(descriptor, {content!r})",
        "os._exit(0)",
    )
    result = engine.grade(bundle, files)
    assert result.status in ("graded", "repaired"), result.fault
    assert result.puzzles["shout"].score == FULL["shout"], result.puzzles["shout"]


def test_sets_inside_sets_and_keys_stay_frozen():
    pair = frozenset("ab")
    assert across([{pair}, {(pair, 1): 2}]) == [{pair}, {(pair, 1): 2}]
