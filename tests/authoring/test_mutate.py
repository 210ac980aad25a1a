import ast

import pytest

from course.authoring import mutate
from course.authoring.mutants import mutants_of
from tests.authoring.editing import edit_cell, edit_grader, run

ANSWER = '''def f(X_train, X_new, k):
    """Keep 2 of them."""
    if k < 2:
        raise ValueError("k is under 2" + "!")
    sums = X_train.sum(axis=0)
    sums = sums.copy()
    return np.divide(X_new, sums) - k - k
'''


def test_each_kind_of_edit_is_made_and_named():
    mutants = mutants_of(ANSWER)
    assert {
        "k < 2 -> k <= 2",
        "k < 2 -> k < 3",
        "axis=0 -> axis=1",
        "X_train.sum(axis=0) -> X_train.sum()",
        "X_train.sum -> X_new.sum",
        "sums.copy() -> sums",
        "np.divide(X_new, sums) -> np.divide(sums, X_new)",
        "np.divide(X_new, sums) - k -> np.divide(X_new, sums) + k",
        "drop if k < 2:",
    } <= mutants.keys()
    assert "X_train.sum(axis=1)" in mutants["axis=0 -> axis=1"]


def test_mutants_are_distinct_and_leave_the_words_alone():
    mutants = mutants_of(ANSWER).values()
    assert len({ast.dump(ast.parse(code)) for code in [ANSWER, *mutants]}) == len(mutants) + 1
    assert all("Keep 2 of them." in code for code in mutants)
    assert all("'k is under 2' + '!'" in code for code in mutants if "raise" in code)


def test_an_edit_made_twice_gets_two_names_that_other_lines_do_not_change():
    twice = "def f(x):\n    return g(-x, -x)"
    assert {"-x -> x", "-x -> x #2"} <= mutants_of(twice).keys()
    assert mutants_of(twice).keys() <= mutants_of(twice.replace("    return", "    h(1)\n    return")).keys()


@pytest.mark.slow
def test_explanations_may_be_built_in_several_statements(tiny):
    given = 'HARMLESS_MUTANTS = {}\nfor edit in ["a -> b"]:\n    HARMLESS_MUTANTS |= {edit: "Gone."}\n'
    edit_grader(tiny, "mean", "@aspect", f"{given}@aspect")
    run(tiny, "build", "--no-run")
    assert "'a -> b'" in run(tiny, "mutate", "--puzzle", "mean").stdout.partition("no longer")[2]


@pytest.mark.slow
def test_survivors_stale_explanations_and_grader_errors_fail_and_endless_mutants_end(tiny, monkeypatch):
    monkeypatch.setattr(mutate, "SECONDS", 0.5)
    edit_cell(tiny, "total", "return", "while not values:\n        pass\n    return")
    edit_cell(tiny, "shout", "text.upper()", "text.strip().upper()")
    edit_grader(tiny, "mean", "@aspect", 'HARMLESS_MUTANTS = {"a -> b": "Gone."}\n\n\n@aspect')
    edit_grader(tiny, "shout", "    answer.compare(", '    assert answer("a").isupper()\n    answer.compare(')
    assert "Run: course build" in run(tiny, "mutate").stderr
    run(tiny, "build", "--no-run")
    result = run(tiny, "mutate")
    survivors, stale, crash = (
        result.stdout.partition(word)[2] for word in ("earn full", "no longer", "fails on")
    )
    assert result.exit_code == 1
    assert "'text.strip() -> text': \"\"," in survivors and "'a -> b'" in stale
    assert "'text.strip().upper() -> text.strip()'" in crash
    assert "test_total.py" not in result.stdout

    edit_grader(tiny, "shout", '    assert answer("a").isupper()\n', "")
    edit_grader(
        tiny, "shout", "@aspect", 'HARMLESS_MUTANTS = {"text.strip() -> text": "No spaces."}\n@aspect'
    )
    assert "Every mutant is caught or explained" in run(tiny, "mutate", "--puzzle", "shout").stdout


@pytest.mark.slow
def test_a_grader_that_fails_the_reference_does_not_pass_for_catching_every_mutant(tiny):
    edit_grader(tiny, "mean", "read=as_number", "read=as_number, want=4")
    run(tiny, "build", "--no-run")
    result = run(tiny, "mutate", "--puzzle", "mean")
    assert result.exit_code == 1 and "(mean): the reference does not earn full marks" in result.stderr
