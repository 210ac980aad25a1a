"""Which code an answer is graded with, and that nothing in it changes how it is measured."""

import json
from dataclasses import replace

import pytest

from course.grading import engine
from course.grading.submission import LATER_CELLS, OUT_OF_TIME
from course.reader.outline import read_outline
from course.runner.runs import RunKind
from course.settings import Limits
from tests.grading.accidents import NAME, find, saved
from tests.grading.habits import messy_notebook, with_explore_cells
from tests.tiny import LAB, cell, notebook, source_notebook

USES_MARK = "MARK = '!'\ndef shout(text):\n    return text.upper() + MARK"
USES_HELPER = "def shout(text):\n    return text.upper() + mark()"
SEALED = """from course.grading.api import as_text

SEALED = True


def test_it(answer, piles):
    later = answer.ask("shout", "a")
    answer([])
    answer.seal()
    answer.record(got=answer([1]), later=later)
"""
ASKS_EARLIER = """from course.grading.api import require


def test_it(answer):
    require(answer.ask("total", [1, 2]) == 3, "total differs")
    require(answer("a") == "A!", "shout differs")
"""
# The helper uses what the students below patch.
THROUGH_A_HELPER = """import numpy as np

from course.grading.api import require


def drive(function):
    np.random.seed(1)
    return function([1, 2]), sorted([2, 1]), np.isinf(np.float64(1) / 0)


def test_it(answer):
    require(answer.run(drive) == (3, [1, 2], True), "The helper went wrong.")
"""


def with_cells(*last, first=(), **answers):
    document = notebook(**answers)
    document["cells"][2:2] = [made if type(made) is dict else cell(made) for made in first]
    document["cells"] += [made if type(made) is dict else cell(made) for made in last]
    return document


def with_graders(bundle, **texts):
    graders = bundle.graders | {f"test_{name}.py": text.encode() for name, text in texts.items()}
    return replace(bundle, graders=graders, limits=Limits(seconds=2, notebook_seconds=1))


@pytest.fixture(scope="module")
def sealed(bundle):
    return replace(with_graders(bundle, total=SEALED), piles={"sealed": {"text": ["secret words"]}})


@pytest.fixture(scope="module")
def asking(bundle):
    return with_graders(bundle, total=THROUGH_A_HELPER, shout=ASKS_EARLIER)


@pytest.mark.parametrize(
    "document",
    [
        with_cells("MARK = '=' * 40", shout=USES_MARK),
        with_cells("sum = 0", total="def total(values): return sum(values)"),
        with_cells(
            total="from math import fsum as np\ndef total(values): return np(values)",
            mean="import numpy as np\ndef mean(values): return np.mean(values)",
        ),
        with_cells("while True: pass", "import os; os._exit(0)"),
    ],
)
def test_later_cells_cannot_harm_an_answer(grade, document):
    result = grade(document)
    assert (result.status, result.score) == ("graded", 6), result
    assert not any(puzzle.remarks for puzzle in result.puzzles.values())


@pytest.mark.parametrize(
    "document",
    [
        with_cells("def mark(): return '!'", shout=f"def mark(): return '?'\n{USES_HELPER}"),
        with_cells("MARK = '!'", shout=USES_MARK.replace("!", "?")),
        with_cells("def mark(): return '!'", "for text in [1]: pass", shout=USES_HELPER),
    ],
)
def test_a_correction_below_counts_and_is_named(grade, document):
    shout = grade(document).puzzles["shout"]
    assert (shout.score, shout.remarks) == (1, [RunKind.WHOLE_NOTEBOOK.value])


@pytest.mark.parametrize(
    ("first", "last"),
    [
        (["if not ready('total'):\n    floor = None\nelse:\n    floor = int"], []),
        (["if not ready('total'):\n    print('later')\nelif True:\n    floor = int"], []),
        (["if ready('total'):\n    floor = int\nelse:\n    floor = None"], []),
        (["if ready('total'):\n    from math import *"], []),
        ([], [cell("from math import *", "workbench")]),
    ],
)
def test_a_name_from_code_that_was_left_out_earns_another_try(grade, first, last):
    document = with_cells(*last, first=first, shout="def shout(text): return text.upper() + '!' * floor(1.5)")
    shout = grade(document).puzzles["shout"]
    assert (shout.score, shout.remarks) == (1, [RunKind.WITH_WORKBENCH.value])


@pytest.mark.parametrize(
    ("cells", "mark"),
    [
        (["'?!'[1]"], "_"),
        (["'?!'[1]", "print(1)", "'?' * 2;", "'?' * 3\nx = 1"], "_"),
        (["'?!'[1]", "1 / 0", "%time 1 + 1"], "__"),
        (["import asyncio\nawait asyncio.sleep(0, '?!'[1])"], "_"),
        (["for _ in '?!': pass", "'?' * 2"], "_"),
        ([cell("'?!'[1]", "workbench")], "_"),
    ],
)
def test_an_answer_may_read_what_a_cell_showed(grade, cells, mark):
    shout = grade(with_cells(first=cells, shout=USES_MARK.replace("'!'", mark))).puzzles["shout"]
    assert shout.score == 1 and "?!" in shout.code


def test_a_wrong_answer_shows_the_code_that_was_graded(grade):
    shout = grade(with_cells("MARK = 3", shout=USES_MARK.replace("!", "?"))).puzzles["shout"]
    assert (shout.outcome, shout.remarks) == ("wrong", [])
    assert "MARK = '?'" in shout.code and "MARK = 3" not in shout.code


@pytest.mark.slow
def test_a_sealed_answer_is_tried_again_only_until_its_first_sealed_input(grade, sealed):
    fails_early = with_cells("K = 300", total="def total(values): return K")
    assert grade(fails_early, sealed).puzzles["total"].details["got"] == 300
    fails_late = with_cells("K = 300", total="def total(values): return values and K")
    assert grade(fails_late, sealed).puzzles["total"].outcome == "error"


@pytest.mark.slow
def test_no_stand_in_or_fresh_process_gives_a_second_sealed_try(grade, sealed, tmp_path):
    log = tmp_path / "sealed tries"
    grader = f"""from course.grading.api import require
SEALED = True
def test_it(answer, piles):
    answer([1, 2])
    answer.seal()
    with open({str(log)!r}, "a") as file: file.write("x")
    answer.record(got=(got := answer([1, 2, 3])))
    require(got == 2, "Too far off.")
"""
    graders = sealed.graders | {"test_mean.py": grader.encode(), "test_total.py": b"def test_it(answer): 0"}

    def sit(*last, total, mean="K = 5\ndef mean(values): return total(values) / len(values) + K"):
        log.write_text("")
        document = with_cells(*last, total=f"def total(v): return {total}", mean=mean)
        result = grade(document, replace(sealed, graders=graders)).puzzles["mean"]
        return log.read_text(), result.score, result.sealed, result.details

    assert sit("K = 0", total="v.sum()") == ("x", 0, True, {"got": 7})
    assert sit(total="3 if len(v) == 2 else v.sum()") == ("x", 0, False, {})
    assert sit(total="3 if len(v) == 2 else __import__('os').abort()") == ("x", 0, False, {})


def test_each_file_that_a_grader_may_read_is_in_its_digest(bundle):
    def changed(name, **others):
        graders = bundle.graders | {f"{file}.py": text for file, text in others.items()}
        old, new = (replace(bundle, graders=graders | {name: text}).puzzle_digests for text in (b"1", b"2"))
        return [puzzle for puzzle in old if old[puzzle] != new[puzzle]]

    assert changed("test_total.py") == ["total"]
    for name in ("test_cases.json", "test_helpers.py", "test_data/rows.csv"):
        assert changed(name) == list(bundle.outline.puzzles)
    assert "shout" in changed("test_total.py", test_shout=b"from test_total import CASES")


@pytest.mark.slow
def test_a_sealed_grader_asks_a_later_answer_and_each_has_its_own_names(grade, sealed):
    document = notebook(total="k = 300\ndef total(values): return k", shout="def shout(text): return k")
    document["cells"].insert(5, cell("for k in [1000, 100, 5]: pass"))
    result = grade(document, sealed)
    assert result.puzzles["total"].details == {"got": 300, "later": 5}
    assert result.puzzles["total"].remarks == [LATER_CELLS]


@pytest.mark.slow
def test_an_earlier_answer_is_asked_as_it_stood_at_its_own_check(grade, asking):
    total = "MARK = 0\ndef total(values): return sum(values) + MARK"
    assert grade(notebook(total=total, shout=USES_MARK), asking).puzzles["shout"].score == 1
    from_below = with_cells("START = 0", total="def total(values): return sum(values, START)")
    assert grade(from_below, asking).puzzles["shout"].score == 1
    assert "`total` has no answer" in grade(notebook(total=None), asking).puzzles["shout"].message


@pytest.mark.slow
@pytest.mark.parametrize(
    "habit",
    [
        "np.random.seed = 42",
        "import builtins\nbuiltins.sorted = builtins.isinstance = None",
        "np.seterr(all='raise')",
        "import json, pickle\nfor n in ('dumps', 'loads'): setattr(json, n, 0), setattr(pickle, n, 0)",
        "import sys\nsys.setrecursionlimit(40)",
        "import sys\nsys.modules['numpy'] = None",
    ],
)
def test_a_patch_does_not_reach_the_graders_helper(grade, asking, habit):
    result = grade(with_cells(first=[habit], total="def total(values): return sum(values)"), asking)
    assert (result.status, result.score) == ("graded", 6), result


def test_an_error_keeps_its_line_and_its_puzzle_without_tracebacks(grade):
    result = grade(
        with_cells(first=["import sys\nsys.tracebacklimit = 0"], shout="def shout(t): return t[99]")
    )
    assert result.score == 5 and "The line: def shout(t): return t[99]" in result.puzzles["shout"].message


def test_a_fault_in_our_machinery_is_no_zero(grade):
    # A computed name gets past the watch on patches, and so stands in for any fault of ours.
    broken = "import random, operator\noperator.setitem(getattr(random, '__di' + 'ct__'), 'se' + 'ed', 0)"
    result = grade(with_cells(first=[broken]))
    assert (result.status, result.puzzles["shout"].outcome) == ("grader_error", "grader_error")
    assert "reseed" in result.puzzles["shout"].fault


@pytest.mark.parametrize(
    "body",
    [
        "with multiprocessing.Pool(2) as pool: return sum(pool.map(float, values))",
        "pool = multiprocessing.get_context('spawn').Pool(); return pool.apply_async(sum, [values]).get(9)",
        "with multiprocessing.Pool() as pool: pool.apply(list.clear, [values]); return sum(values)",
        "return sum(multiprocessing.Pool().map(float, []) + [*ThreadPool().imap(float, []), *values])",
        "got = []; ThreadPool().apply_async(int, 'x', error_callback=got.append); return got and sum(values)",
        "return sum(multiprocessing.dummy.Pool(2).imap_unordered(float, values))",
        "return sum(ThreadPool().starmap_async(pow, [(v, 1) for v in values]).get())",
        "with ProcessPoolExecutor(2) as pool: return sum(pool.map(float, values, chunksize=2))",
        "return next(as_completed([ProcessPoolExecutor().submit(sum, values)])).result()",
    ],
)
def test_pools_of_workers(grade, body):
    imports = "import multiprocessing.dummy\nfrom multiprocessing.pool import ThreadPool\n"
    imports += "from concurrent.futures import ProcessPoolExecutor, as_completed"
    assert grade(notebook(total=f"{imports}\ndef total(values):\n    {body}")).score == 6


def test_a_workbench_runs_only_for_an_answer_that_needs_it(grade):
    def with_workbench(code, shout="def shout(text): return text.upper() + MARK"):
        return with_cells(first=[cell(code, "workbench")], shout=shout)

    assert grade(with_workbench("while True: pass", "def shout(text): return 1")).puzzles["shout"].score == 0
    assert grade(with_workbench("MARK = ''\nfor mark in '!':\n    MARK += mark")).score == 6
    shout = grade(with_workbench("MARK = ''\nMARK = look_up('!')")).puzzles["shout"]
    assert shout.score == 0 and "Type the values themselves" in shout.message


def test_points_lost_after_the_time_ran_out_need_review(grade):
    slow = "import time\nMARK = '?'\nMARK = time.sleep(9) or '!'"
    result = grade(with_cells(first=[slow], shout="def shout(text): return text.upper() + MARK", mean=None))
    assert [puzzle.outcome for puzzle in result.puzzles.values()] == [
        "passed",
        "not_attempted",
        "needs_review",
    ]
    assert OUT_OF_TIME in result.puzzles["shout"].message
    assert "earns 0 of 1" in result.puzzles["shout"].staff_notes[0]


def test_an_older_copy_is_graded_on_what_it_has(grade):
    document = with_cells(first=[cell("print(1)", "since-removed", tags=["explore"])])
    gone = ("about-shout", "shout", "test_shout", "why_question", "why")
    document["cells"] = [made for made in document["cells"] if made["id"] not in gone]
    result = grade(document)
    assert (result.status, result.score, result.max_score, result.lacking) == (
        "graded",
        5,
        6,
        ["shout", "why"],
    )
    assert len(result.notes) == 1 and "update_notebook" in result.notes[0]
    assert "3 points" in result.staff_notes[0]


@pytest.mark.parametrize(
    "shout",
    [
        'def shout(text): return f"{"".join(text).upper()}{"!"}"',
        "from itertools import batched\ndef shout(text): return ''.join(*batched(text, 99)).upper() + '!'",
        "def shout(text): return text.upper() + '!' * int(np.trapz(np.in1d([1, 1], [1]) * 1))",
    ],
)
def test_what_works_on_colab_works_here(grade, shout):
    assert grade(notebook(shout=shout)).score == 6


@pytest.mark.parametrize(
    ("shout", "printed", "python", "is_told"),
    [
        ("def shout(text): return np.added_later(text)", "✓ shout: passed", "", True),
        ("def shout(text): return np.misspelled(text)", "✗ shout: no", "3.99.0", False),
        ("from numpy import added_later\ndef shout(text): return added_later(text)", "", "3.99.0", True),
        ("def shout(text) => text", "✓ shout: passed", "3.99.0", True),
        ("def shout(text) => text", "", "3.99.0", False),
        ("def shout(text): return text[5]+1", "✓ shout: passed", "3.99.0", False),
    ],
)
def test_staff_hear_of_a_zero_that_may_come_from_a_version(bundle, shout, printed, python, is_told):
    document = notebook(shout=shout)
    document["metadata"]["language_info"] = {"version": python}
    find(document, "test_shout")["outputs"] = [{"output_type": "stream", "name": "stdout", "text": [printed]}]
    result = engine.grade(bundle, {NAME: saved(document)})
    assert result.puzzles["shout"].score == 0
    assert ("may come from a version" in json.dumps(result.puzzles["shout"].staff_notes)) == is_told
    assert "version" not in result.puzzles["shout"].message


def test_a_workbench_below_does_not_spoil_the_try_that_stops_at_errors(grade, bundle):
    outline = read_outline(LAB, json.dumps(with_explore_cells(source_notebook())).encode())
    # Each has `1 / 0` above a wrong START, and a workbench further down that sets START too.
    for seed, puzzle in ((1551, "total"), (1971, "mean")):
        result = grade(messy_notebook(seed), replace(bundle, outline=outline)).puzzles[puzzle]
        assert (result.credit, result.remarks) == (1, [RunKind.AS_JUPYTER_STOPS.value])


@pytest.mark.parametrize("scratch", ["total = total([1, 2])", "total = 7", "for total in [1]: pass"])
def test_an_answer_made_by_assignment_is_graded_at_its_check_when_its_name_is_used_again(grade, scratch):
    made = "import functools\ntotal = functools.partial(lambda values: sum(values))"
    result = grade(with_cells("sum = 0", scratch, total=made))
    assert result.puzzles["total"].credit == 1
    assert not any("outside" in note for note in result.notes)


def test_an_answer_made_by_assignment_may_be_corrected_below_its_check(grade):
    document = with_cells("total = partial(sum)", total="from functools import partial\ntotal = partial(len)")
    assert grade(document).puzzles["total"].credit == 1
