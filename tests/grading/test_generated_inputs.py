"""Generated inputs, the feedback that they give, and the rule on rounding."""

import math
import pickle
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse
from scipy.stats import binom

from course.grading.api import Code, Draw, fair_counts, inputs
from course.grading.examples import call_as_code
from course.lab.watch import snapshot
from tests.tiny import notebook

GRADER = """
from course.grading.api import as_number, aspect, inputs, require, wrong


@inputs
def lists(draw):
    return ([draw.randint(-9, 9) for _ in range(draw.integer(1, 12))],)


@aspect(1)
def test_short(answer):
    answer.compare_on(lists.where(lambda values: len(values) <= 3), read=as_number)


@aspect(1)
def test_long(answer):
    answer.compare_on(lists.where(lambda values: len(values) > 3), read=as_number)


@wrong("takes the first", "Use every value.")
def first(values):
    return values[0]
"""


@pytest.fixture(scope="module")
def mean_of(grade, bundle):
    using = replace(bundle, graders=bundle.graders | {"test_mean.py": GRADER.encode()})
    return lambda body: grade(notebook(mean=f"def mean(values):\n    {body}"), using).puzzles["mean"]


def test_a_right_answer_passes(mean_of):
    assert mean_of("return np.mean(values)").credit == 1


def test_a_reader_that_depends_on_a_loop_reads_the_reference_each_time(grade, bundle):
    grader = b"""
def test_scaled(answer):
    def read(result):
        return result * factor

    for factor in (1, 2):
        answer.compare([2, 4], read=read)
"""
    using = replace(bundle, graders=bundle.graders | {"test_mean.py": grader})
    assert grade(notebook(), using).puzzles["mean"].credit == 1


def test_the_smallest_failing_input_is_shown_as_code_that_gives_the_same_result(mean_of):
    body = "print(len(values)); return np.mean(values) + (len(values) > 3)"
    result = mean_of(body)
    (loss,) = result.losses
    namespace = {"mean": np.mean}
    exec(loss.example, namespace)
    exec(GRADER.partition("@aspect")[0], namespace)
    fewest = min(len(values) for (values,) in namespace["lists"] if len(values) > 3)
    assert (result.credit, len(namespace["values"]), result.printed) == (0.5, fewest, f"{fewest}\n")
    shown = [float(line.split(":")[1]) for line in loss.example.splitlines()[-2:]]
    assert shown == pytest.approx([np.mean(namespace["values"]), np.mean(namespace["values"]) + 1], abs=1e-5)


def test_a_misconception_is_named_only_if_it_fits_every_input(mean_of):
    assert mean_of("return values[0]").misconceptions == ["takes the first"]
    nearly = mean_of("return values[0] if len(values) < 8 else np.mean(values)")
    assert (nearly.credit, nearly.misconceptions) == (0, [])


def test_an_exception_shows_its_input(mean_of):
    result = mean_of("return np.mean(values) + 0 * values[1]")
    assert result.outcome == "error" and "IndexError" in result.message
    assert "," not in result.losses[0].example.splitlines()[0]


@pytest.mark.parametrize("places", [2, 3, 4, 5])
def test_a_rounded_result_is_named_and_keeps_most_of_its_credit(mean_of, places):
    result = mean_of(f"return round(np.mean(values), {places})")
    assert (result.credit, result.misconceptions) == (0.75, ["rounds the result"])


@pytest.mark.parametrize("body", ["np.mean(values) + 0.001", "round(np.mean(values))"])
def test_a_wrong_number_that_is_close_is_not_taken_for_a_rounded_one(mean_of, body):
    result = mean_of(f"return {body}")
    assert (result.credit, result.misconceptions) == (0, [])


def test_inputs_are_the_same_each_time_and_grow():
    def lengths(draw):
        return None if draw.flag() else (draw.integer(1, 100),)

    drawn = list(inputs(lengths))
    assert drawn == list(inputs(lengths)) and len(drawn) == 20
    assert drawn[0][0] < 10 and max(drawn)[0] > 70


def test_a_test_with_no_inputs_is_a_fault():
    with pytest.raises(ValueError, match="could not fail"):
        list(inputs(lambda draw: (1,)).where(lambda number: number > 1))


@given(st.integers(), st.integers(1, 6), st.integers(1, 6))
def test_draws_keep_their_promises(seed, rows, columns):
    draw = Draw(seed)
    counts = draw.counts(rows, columns, empty=False)
    assert counts.shape == (rows, columns) and counts.getnnz(axis=0).all() and counts.getnnz(axis=1).all()
    labels = draw.labels(2 * rows + columns, rows, each=2)
    assert len(set(labels)) == rows and min(map(labels.count, labels)) >= 2
    first, second = draw.rows(rows + columns + 1, rows, columns)
    assert len({*first, *second}) == rows + columns


PLAIN = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(),
    lambda inner: st.lists(inner) | st.tuples(inner) | st.dictionaries(st.text(), inner),
    max_leaves=5,
)
TABLES = [
    np.eye(2),
    sparse.csr_matrix([[0, 3]]),
    pd.DataFrame({"a": ["x", "y"]}, index=[4, 2]),
    {"b", "a"},
    -math.inf,
]


@given(PLAIN | st.sampled_from(TABLES))
def test_pasted_code_rebuilds_the_input(value):
    seen = []
    exec(call_as_code("keep", lambda value: None, [value]), {"keep": seen.append})
    assert snapshot(seen) == snapshot([value])


def test_code_arrives_as_what_it_makes():
    code = Code("lambda x: floor(x) + 1", "from math import floor")
    assert pickle.loads(pickle.dumps(code))(2.5) == 3
    assert call_as_code("f", lambda rule: None, [code]).startswith("from math import floor\nrule = lambda")


@given(st.integers(1, 2000), st.floats(0.01, 0.5), st.floats(0, 0.4), st.integers(1, 500))
def test_a_fair_method_fails_less_than_once_in_a_million(trials, least, more, tests):
    fair = fair_counts(trials, least, least + more, tests=tests)
    outside = binom.cdf(fair.start - 1, trials, least) + binom.sf(fair.stop - 1, trials, least + more)
    assert tests * outside <= 1e-6


def test_a_gross_bias_is_outside_the_fair_counts():
    assert 100 in fair_counts(200, 0.45, 0.55, tests=50) and 170 not in fair_counts(200, 0.45, 0.55, tests=50)
