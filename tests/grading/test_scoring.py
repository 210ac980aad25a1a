from dataclasses import replace

import pytest

from course.grading import engine
from tests.tiny import GRADERS, RIGHT, notebook

DROPS_SIGNS = "def total(values):\n    return sum(abs(value) for value in values)"


def scores(result):
    return {name: puzzle.score for name, puzzle in result.puzzles.items()}


def with_graders(bundle, **texts):
    changed = {f"test_{name}.py": text and text.encode() for name, text in texts.items()}
    return replace(bundle, graders={name: text for name, text in (bundle.graders | changed).items() if text})


def with_copies_of(bundle, puzzle, **graders):
    """Each grader gets a puzzle of its own in one lab, so that one worker serves them all."""
    cells = [cell for cell in bundle.outline.cells if cell.name in (puzzle, f"test_{puzzle}")]
    added = [
        replace(cell, name=cell.name.replace(puzzle, name), id="", text=cell.text.replace(puzzle, name))
        for name in graders
        for cell in cells
    ]
    return replace(
        with_graders(bundle, **graders),
        outline=replace(bundle.outline, cells=(*bundle.outline.cells, *added)),
        reference=bundle.reference + "".join(f"\n{name} = {puzzle}" for name in graders).encode(),
    )


def test_right_answers_get_full_marks(grade):
    result = grade(notebook(why="Outliers."))
    assert (result.status, result.score, result.max_score) == ("graded", 6, 6), result
    assert result.written == {"why": "Outliers."}
    assert result.puzzles["shout"].code.strip() == RIGHT["shout"]


def test_an_untouched_notebook_gets_nothing(grade):
    result = grade(notebook(total=None, mean=None, shout=None))
    assert (result.status, result.score) == ("graded", 0)
    assert {puzzle.outcome for puzzle in result.puzzles.values()} == {"not_attempted"}


def test_a_known_mistake_gets_partial_credit_and_its_name(grade):
    total = grade(notebook(total=DROPS_SIGNS)).puzzles["total"]
    assert (total.score, total.misconceptions) == (1, ["drops signs"])
    assert total.message == (
        "With a negative number. Expected the result to be 3, but got 7.\nA negative number lowers the total."
        "\nvalues = [5, -2]\ntotal(values)\n# expected: 3\n# yours:    7"
    )


def test_an_unknown_mistake_is_given_no_name(grade):
    total = grade(notebook(total="def total(values):\n    return 99")).puzzles["total"]
    assert (total.score, total.misconceptions) == (0, [])


@pytest.mark.parametrize(
    "total", ["def total(values):\n    return 99", "def total(values)\n    return 1", None]
)
def test_one_mistake_costs_one_puzzle(grade, total):
    result = grade(notebook(total=total))
    assert scores(result) == {"total": 0, "mean": 3, "shout": 1}
    assert "correct `total`" in result.puzzles["mean"].message


def test_the_stand_in_does_not_rescue_a_wrong_answer(grade):
    result = grade(notebook(total=None, mean="def mean(values):\n    return total(values) // len(values)"))
    assert result.puzzles["mean"].score == 0


@pytest.mark.parametrize(
    "total",
    [
        "def total(values):\n    global len\n    len = None",
        "def total(values):\n    import math\n    math.fabs = None",
        "def total(values):\n    import keyword\n    keyword.kwlist.clear()",
        "def total(values):\n    return 0\nimport math\nmath.seen = getattr(math, 'seen', 0) + 1",
    ],
)
def test_the_stand_in_meets_nothing_that_the_first_run_left(grade, total):
    one = "getattr(math, 'seen', 1) * bool(keyword.kwlist)"
    body = f"return total(values) / math.fabs(len(values) * {one})"
    result = grade(notebook(total=total, mean=f"def mean(values):\n    import keyword, math\n    {body}"))
    assert result.puzzles["mean"].score == 3


def test_a_later_puzzle_never_stands_in(grade):
    result = grade(notebook(total="def total(values):\n    return mean(values) * len(values)", mean=None))
    assert scores(result) == {"total": 0, "mean": 0, "shout": 1}


def test_the_stand_in_brings_no_later_solution_and_its_process_says_nothing(grade):
    borrowed = "def mean(values):\n    return total.__globals__['mean'](values) if total([1]) == 1 else 0"
    assert grade(notebook(total="def total(values):\n    return 0", mean=borrowed)).puzzles["mean"].score == 0
    telling = (
        "def mean(values):\n    print(total.__code__.co_names)\n    raise ValueError(total.__code__.co_names)"
    )
    mean = grade(notebook(total="def total(values):\n    return 0", mean=telling)).puzzles["mean"]
    assert "float" not in mean.message + mean.printed


@pytest.mark.parametrize(
    "code",
    [
        "from scipy.stats import tmean as t\ndef total(values):\n    return t(values) * len(values)",
        "def total(values):\n    return __import__('sklearn.utils').utils.check_array([values]).sum()",
        "from sklearn.utils import check_array as f\ndef total(v):\n    return next(map(f, [[v]])).sum()",
    ],
)
def test_by_hand_is_judged_by_what_is_called(grade, code):
    result = grade(notebook(total=code))
    assert scores(result) == {"total": 0, "mean": 3, "shout": 1}
    assert "off limits" in result.puzzles["total"].message


def test_importing_an_off_limits_module_is_no_call(grade):
    assert (
        grade(notebook(total="def total(values):\n    import sklearn.dummy\n    return sum(values)")).score
        == 6
    )


def test_changing_an_argument_costs_a_quarter(grade):
    total = grade(notebook(total="def total(values):\n    values.sort()\n    return sum(values)")).puzzles[
        "total"
    ]
    assert total.score == 1.5
    assert "changes `values`" in total.message


def test_an_exception_shows_the_students_line_and_can_name_a_mistake(grade):
    shout = grade(notebook(shout="def shout(text):\n    text[0] = 'W'\n    return text")).puzzles["shout"]
    assert (shout.outcome, shout.misconceptions) == ("error", ["upper-cases in place"])
    assert "TypeError" in shout.message and "text[0] = 'W'" in shout.message


FAULTY = {
    "asserts": "def test_it(answer):\n    assert False",
    "skips": "import pytest\n\ndef test_it(answer):\n    pytest.skip('later')",
    "is_marked_to_skip": "import pytest\n\n@pytest.mark.skip\ndef test_it(answer):\n    pass",
    "lacks_an_import": "import no_such_module",
    "sends_the_reference": "import reference\ndef test_it(answer): answer.run(lambda f: reference.shout)",
    "lacks_a_fixture": "def test_it(answer, no_such_fixture):\n    pass",
    "has_no_file": "",
}


def test_a_fault_in_a_grader_is_never_a_zero(grade, bundle):
    answers = "\n".join(RIGHT["shout"].replace("shout", name) for name in ("shout", *FAULTY))
    result = grade(notebook(shout=answers), with_copies_of(bundle, "shout", **FAULTY))
    assert (result.status, result.score) == ("grader_error", None)
    assert scores(result) == {"total": 2, "mean": 3, "shout": 1} | dict.fromkeys(FAULTY)
    for name in FAULTY:
        assert result.puzzles[name].fault and "Traceback" not in result.puzzles[name].message


def test_a_broken_reference_is_a_grader_error(grade, bundle):
    result = grade(notebook(), replace(bundle, reference=bundle.reference + b"\n1 / 0"))
    assert (result.status, result.score) == ("grader_error", None)
    assert "ZeroDivisionError" in result.fault


def test_a_generator_that_an_earlier_answer_left_by_an_error_is_no_call_of_the_next(grade, bundle):
    fails_in_a_fold = """def total(values):
    from sklearn.model_selection import KFold
    folds = KFold(2).split(range(4))
    for fold in folds:
        raise ValueError
"""
    by_hand = with_graders(bundle, mean=f"BY_HAND = True\n{GRADERS['mean']}")
    result = grade(notebook(total=fails_in_a_fold, mean="def mean(v): return sum(v) / len(v)"), by_hand)
    assert scores(result)["mean"] == 3


def test_a_lost_worker_is_replaced(grade, bundle):
    grade(notebook())
    for worker in engine._idle:
        if worker.digest == bundle.digest:
            worker._process.kill()
    assert grade(notebook()).score == 6


def test_only_puzzles_whose_inputs_changed_are_graded_again(grade, bundle):
    first = grade(notebook())
    for puzzle in first.puzzles.values():
        puzzle.credit = 0.5  # A mark that only reuse can carry over.
    again = grade(notebook(), with_graders(bundle, total=GRADERS["total"] + "# mended"), previous=first)
    assert scores(again) == {"total": 2, "mean": 3, "shout": 0.5}  # mean calls total.
    assert grade(notebook(why="More."), previous=first).score == 6


SEALED = """from course.grading.api import as_text

SEALED = True


def test_it(answer, piles):
    answer("open")
    answer.seal()
    as_text(answer(piles["sealed"].text[0]))
    answer.record(measured=True)
"""


def test_feedback_on_typed_answers_is_a_key_unless_the_grader_says_otherwise(grade, bundle):
    test = "def test_it(answer):\n    pass"
    graders = {"typed": test, "login": f"ANSWER_KEY = False\n{test}", "key": f"ANSWER_KEY = True\n{test}"}
    using = with_copies_of(bundle, "shout", **graders)
    using = replace(using, reference=using.reference + b"\ntyped = login = lambda: 1")
    puzzles = grade(notebook(), using).puzzles
    assert [name for name in puzzles if puzzles[name].answer_key] == ["typed", "key"]


def test_nothing_said_after_the_seal_comes_out(grade, bundle):
    piles = {"sealed": {"text": ["secret words"]}}
    sealed = replace(
        with_graders(bundle, total=SEALED), piles=piles, limits=replace(bundle.limits, sealed_seconds=1)
    )
    later = "def shout(text):\n    raise ValueError(kept, __import__('os').listdir('.'))"
    for ending in (
        "raise type(v, (Exception,), {})(v)",
        "return [v]",
        "__import__('os').abort()",
        "return v",
    ):
        total = "kept = []\ndef total(v):\n    if v != 'open':\n"
        total += f"        kept.append(v); print(v); open(v, 'w'); {ending}"
        result = grade(notebook(total=total, mean=None, shout=later), sealed)
        assert "secret" not in str(result)
        assert (
            result.puzzles["total"].sealed == (ending == "return v") == (result.puzzles["total"].score == 2)
        )
