import json
import uuid
from dataclasses import replace

import psutil
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from course.grading import engine
from tests.grading.accidents import FULL, HARMLESS, ONE_PUZZLE, UNREADABLE, scratch, total_does
from tests.intake.mocks import run
from tests.tiny import LAB, cell, make_tiny_course, notebook


@pytest.mark.parametrize("accident", HARMLESS)
def test_a_harmless_accident_costs_nothing(bundle, accident):
    result = engine.grade(bundle, HARMLESS[accident])
    assert result.score == 6, result
    assert len(str(result)) < 20_000


@pytest.mark.parametrize("accident", ONE_PUZZLE)
def test_a_broken_answer_costs_its_puzzle_alone(bundle, accident):
    files, words = ONE_PUZZLE[accident]
    result = engine.grade(bundle, files)
    assert {name: puzzle.score for name, puzzle in result.puzzles.items()} == FULL | {"total": 0}, result
    assert words in result.puzzles["total"].message


@pytest.mark.parametrize("accident", UNREADABLE)
def test_an_unreadable_file_has_no_score(bundle, accident):
    result = engine.grade(bundle, UNREADABLE[accident])
    assert (result.status, result.score) == ("unreadable", None)
    assert f"{LAB}.ipynb" in result.notes[0]


def test_one_huge_print_is_capped(bundle):
    patient = replace(bundle, limits=replace(bundle.limits, seconds=120))
    result = engine.grade(patient, total_does("print('x' * 200_000_000)", "return sum(values)"))
    assert result.score == 6 and len(str(result)) < 20_000


def test_a_skipped_statement_is_listed_as_a_repair(bundle):
    result = engine.grade(bundle, HARMLESS["scratch loops"])
    assert result.status == "repaired"
    assert result.notes == [
        "Skipped `while True:`. It ran past the time limit of 0.5 s, which all statements share."
    ]


def test_setting_the_encoding_of_what_is_printed_is_no_repair(bundle):
    result = engine.grade(bundle, scratch("import sys\nsys.stdout.reconfigure(encoding='utf-8')"))
    assert (result.status, result.score) == ("graded", 6)


def test_no_process_is_left_behind(bundle):
    name = uuid.uuid4().hex[:12]
    orphan = total_does(
        "import ctypes, os, time",
        "if not os.fork():",
        f"  ctypes.CDLL(None).prctl(15, b'{name}'); os.fork() and os._exit(0); time.sleep(60)",
        "time.sleep(0.05); return sum(values)",
    )
    assert engine.grade(bundle, orphan).score == 6
    assert name not in [process.info["name"] for process in psutil.process_iter(["name"])]


def test_one_submission_leaves_nothing_for_the_next(bundle):
    vandal = total_does(
        "import os; np.sum = None; open('note', 'w'); os.makedirs('a/b', 0o300, exist_ok=True)", "return 0"
    )
    engine.grade(bundle, vandal)
    assert (
        engine.grade(bundle, total_does("import os", "return np.sum(values) + len(os.listdir())")).score == 6
    )


NOISE = [
    "print('hi')",
    "1 / 0",
    "def unused(:",
    "import nowhere",
    "!ls",
    "%time 1",
    "values = 3",
    "shout('a')",
    "",
]


@settings(max_examples=40)
@given(
    st.lists(st.sampled_from(NOISE), max_size=4),
    st.booleans(),
    st.booleans(),
    st.randoms(use_true_random=False),
)
def test_harmless_edits_never_lower_a_score(grade, noise, strip, crlf, random):
    document = notebook()
    cells = document["cells"] + [cell(text) for text in noise]
    cells += [dict(made) for made in random.sample(cells, 3)]
    random.shuffle(cells)
    for made in cells:
        made["source"] += random.choice(["", "\n", "\n# a comment", "  "])
        made["source"] = made["source"].replace("\n", "\r\n" if crlf else "\n")
        made["metadata"] = {} if strip else made["metadata"]
    assert grade({**document, "cells": cells}).score == 6


@pytest.mark.slow
def test_accidents_of_each_kind_in_one_batch(tmp_path):
    course = make_tiny_course(tmp_path)
    limits = "seconds = 1\nnotebook_seconds = 0.5\nmemory_mb = 300\nprocesses = 6\nfile_mb = 1\nresult_mb = 1"
    (tmp_path / "course.toml").write_text(f"format = 1\n[limits]\n{limits}")
    cases = [(files, 6) for files in HARMLESS.values()] + [(files, 4) for files, _ in ONE_PUZZLE.values()]
    cases += [(files, None) for files in UNREADABLE.values()]
    cases = cases[::3]  # Each has a test of its own above.
    paths = {
        course.submitted(f"s{number:02}", LAB) / name: content
        for number, (files, _) in enumerate(cases)
        for name, content in files.items()
    }
    for path, content in paths.items():
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content)

    printed = run(course, "grade", LAB, "--json").stdout

    scores = {student: row["score"] for student, row in json.loads(printed)["students"].items()}
    assert scores == {f"s{number:02}": score for number, (_, score) in enumerate(cases)}
    assert all(path.read_bytes() == content for path, content in paths.items())


@pytest.mark.parametrize("tags", [[], ["explore", "workbench"]])
@pytest.mark.parametrize("one", ["Out[7]", "_7"])
def test_an_answer_may_use_what_a_cell_showed_by_its_number(grade, one, tags):
    document = notebook(total=f"ONE = {one}\ndef total(values): return sum(values) * ONE")
    shown = [cell(text, tags=tags) | {"execution_count": n} for n, text in [(7, "x = 3\nx - 2"), (8, "5")]]
    document["cells"][2:2] = shown
    assert grade(document).score == 6
