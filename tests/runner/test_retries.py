"""The runs that each answer gets, and the time that they share."""

import pytest

from course.runner.loader import SECONDS_PAST_BUDGET, Failure, GaveUp, Loader, Trouble
from course.runner.runs import RunKind, first_run, runs_to_try
from tests.reader.sample import DOUBLE, QUADRUPLE, after, cells, code, read

USES_K = "K = 2\ndef double(x): return K * x"


def retries(lab, puzzle="double"):
    """Those after the first, for an answer that keeps losing points."""
    return [run.kind for _, run in runs_to_try(read(lab), [puzzle], lambda _: False, ())][1:]


class Recorder:
    """A process in which `wait(n)` takes n seconds."""

    alive = True

    def __init__(self, log):
        self.ran = []
        log.append(self.ran)

    def run(self, statement, seconds):
        self.ran.append((statement.source, seconds))
        wanted = float(statement.source[5:-1]) if statement.source.startswith("wait(") else 0
        self.alive = wanted <= seconds
        return None if self.alive else Failure(Trouble.TIMEOUT, ""), min(wanted, seconds)

    def end(self):
        self.alive = False


def loaded(lab, log):
    submission = read(lab)
    loader = Loader(submission, lambda: Recorder(log), 60)
    for _, run in runs_to_try(submission, ["quadruple", "double"], lambda _: True, ()):
        loader.load(run)
    return loader


def test_an_ordinary_notebook_takes_one_process_and_no_second_try():
    loaded([*cells(), code("print(double(2))")], log := [])
    assert log == [[(DOUBLE, 60), (QUADRUPLE, 60)]]
    assert retries(cells()) == retries(cells(), "quadruple") == []


def test_statements_share_the_budget_and_answers_below_a_hang_are_still_defined():
    loader = loaded(after(cells(), "setup", code("wait(40)\nwait(0.5)\nwait(30)")), log := [])
    assert log[0] == [("wait(40)", 60), ("wait(0.5)", 20), ("wait(30)", 19.5)]
    assert log[-1] == [(source, SECONDS_PAST_BUDGET) for source in ("wait(0.5)", DOUBLE, QUADRUPLE)]
    assert loader.was_cut_short(loader.loaded)


def test_a_statement_that_runs_again_is_charged_once():
    loader = loaded(after(cells(), "setup", code("wait(40)")), log := [])
    loader.close()
    loader.load(loader.loaded)
    assert log[0] == log[1] and not loader.failures


def test_a_notebook_of_endless_loops_ends():
    with pytest.raises(GaveUp):
        loaded(after(cells(), "setup", code("wait(99)\n" * 100)), log := [])
    assert len(log) == 25


@pytest.mark.parametrize(
    "later", ["K = 3", "del K", "from math import *", "set_config(a=1)", "def K(): pass"]
)
def test_the_whole_notebook_is_tried_where_later_code_may_matter(later):
    assert retries([*cells(double=USES_K), code(later)]) == [RunKind.WHOLE_NOTEBOOK]


@pytest.mark.parametrize(
    ("above", "later", "is_tried"),
    [
        ("", "import math", False),
        ("import operator as op", "import operator as op", False),
        ("", "def other(x, kinds=(int, math.inf)) -> int: pass", False),
        ("", "import operator as op", True),
        ("math = 3", "import math", True),
        ("globals()['math'] = 3", "import math", True),
        ("from os import *", "import math", True),
        ("import operator as op\ndel op", "import operator as op", True),
        ("", "def other(x=spoil()): pass", True),
    ],
)
def test_a_later_line_that_changes_nothing_earns_no_try(above, later, is_tried):
    lab = [*cells(double=f"{above}\ndef double(x): return op.mul(x, math.e)"), code(later)]
    assert retries(lab) == [RunKind.WHOLE_NOTEBOOK] * is_tried


def test_typed_numbers_never_run_the_workbench_and_a_case_code_never_runs_every_cell():
    def below_a_workbench(answer):
        bench = code("n = 4") | {"id": "workbench"}
        return retries(after(cells(quadruple=answer), "explore", bench), "quadruple")

    assert below_a_workbench("def quadruple(x): return round(4.0) * x") == []
    assert below_a_workbench("def quadruple(x): return FACTOR * x") == [RunKind.WITH_WORKBENCH]
    assert below_a_workbench("def quadruple(x): return n * x") == [
        RunKind.WITH_WORKBENCH,
        RunKind.NOTHING_LEFT_OUT,
    ]


def test_a_line_that_equals_one_of_the_labs_counts_where_the_student_typed_it():
    submission = read(cells(double="FACTOR = 2\ndef double(x): return FACTOR * x"))
    assert submission.statements[first_run(submission, "double").positions[0]].source == "FACTOR = 2"
