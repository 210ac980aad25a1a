import json

import pytest

from course.authoring.known import known_answers, notebook_with, reference_answers
from course.errors import CourseError
from tests.authoring.editing import edit_grader, run
from tests.tiny import LAB

MEAN = """import math, statistics as stats

import reference
from course.grading.api import right, wrong
from shared import halve
from reference import mean, total as add

SHIFT = 10
NAME = "shifts"
UNUSED = open("absent.txt")


def helper(value):
    return value + SHIFT


@wrong(NAME, advice=f"Take {SHIFT} off.", when="TypeError")
def shifted(values):
    wrong = helper(add(values) / len(values))
    return math.floor(wrong)


@wrong("halves", "Do not.")
def halved(values):
    return halve(shifted(values))


@right
def delegating(values):
    return (mean(values) + reference.mean(values)) / 2 + reference.total([])


@right
def recursive(values):
    n = len(values)
    return values[0] if n == 1 else (recursive(values[1:]) * (n - 1) + values[0]) / n
"""


@pytest.fixture
def course(tiny):
    (tiny.graders(LAB) / "test_mean.py").write_text(MEAN)
    (tiny.graders(LAB) / "shared.py").write_text("TWO = 2\n\n\ndef halve(x):\n    return x / TWO\n")
    edit_grader(
        tiny, "shout", "    return text.upper()\n", "    return helper(text)\n\n\nhelper = str.upper\n"
    )
    return tiny


def solved_with(course, *answers):
    namespace = {}
    code = reference_answers(course, LAB) | {answer.puzzle: answer.code for answer in answers}
    exec("\n".join(["import numpy as np", *code.values()]), namespace)
    return namespace


def test_each_answer_runs_alone_under_the_puzzles_name(course):
    means = [answer for answer in known_answers(course, LAB) if answer.puzzle == "mean"]
    results = {answer.function: solved_with(course, answer)["mean"]([1, 2, 6]) for answer in means}
    assert results == {"shifted": 13, "halved": 6.5, "delegating": 3, "recursive": 3}
    assert [(a.misconception, a.advice) for a in means[::2]] == [("shifts", "Take 10 off."), (None, "")]
    assert not any(word in a.code for a in means for word in ("course.", "reference", "@", "stats", "shared"))


def test_helpers_of_two_graders_do_not_collide_in_one_notebook(course):
    known = {answer.function: answer for answer in known_answers(course, LAB)}
    namespace = solved_with(course, known["shifted"], known["no_mark"])
    assert (namespace["mean"]([2]), namespace["shout"]("a")) == (12, "A")


def test_an_answer_that_no_student_could_write_is_refused(tiny):
    edit_grader(tiny, "total", "return sum(values)", "return as_number(sum(values))")
    with pytest.raises(CourseError, match="test_total.py, line 1: a known answer uses as_number"):
        known_answers(tiny, LAB)


def test_a_notebook_is_the_release_with_the_chosen_answers(tiny):
    with pytest.raises(CourseError, match="course build"):
        notebook_with(tiny, LAB, {})
    run(tiny, "build", "--no-run")
    notebook = json.loads(notebook_with(tiny, LAB, {"mean": "def mean(v):\n    return 1", "why": "Skew."}))
    cells = {cell["id"]: "".join(cell["source"]) for cell in notebook["cells"]}
    assert (cells["mean"], cells["why"]) == ("def mean(v):\n    return 1", "Skew.")
    assert "raise NotImplementedError" in cells["total"]
