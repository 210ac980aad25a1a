"""Collecting when something has gone wrong: the wrong file, a kill, a damaged roster."""

import itertools
import json
import os
import shutil
import subprocess
import sys
from contextlib import suppress
from pathlib import Path
from types import SimpleNamespace

import pytest

from course.folder import Course
from course.intake.roster import enrolled, roster_path
from course.intake.submitted import digest_of, files_in
from tests.intake.mocks import (
    BLACKBOARD,
    CANVAS,
    MOODLE,
    NOTEBOOK,
    POLICY,
    Killed,
    collect,
    configure,
    killed_at,
    questions,
    work,
    zipped,
)
from tests.publish.exporting import graded
from tests.tiny import LAB, ROOT, notebook, source_notebook

GOOD = json.dumps(notebook())


def renamed(text):
    """Another lab, which shares the puzzle `total` with this one."""
    return text.replace("mean", "median").replace("shout", "whisper").replace("Lab 0: Tiny", "Lab 9: Next")


@pytest.fixture
def last_week(course, second_lab):
    course.source(second_lab).write_text(renamed(json.dumps(source_notebook())))
    return renamed(GOOD)


def test_last_weeks_notebook_displaces_nothing(course, last_week, tmp_path):
    collect(course, {f"tests0{n}_10{n}_900{n}_{NOTEBOOK}": GOOD for n in "12"}, CANVAS)
    extra = {"s01/lab9.ipynb": last_week, "s03.ipynb": GOOD}
    extra["s02/lab9.zip"] = zipped(
        tmp_path / "inner.zip", {"a.ipynb": last_week.encode("utf-16")}
    ).read_bytes()
    done = collect(course, extra)
    assert work(course) == dict.fromkeys(("s01", "s02", "s03"), GOOD)
    assert ["notebook of lab9_next" in why for why in done["unmatched"].values()] == [True, True]


@pytest.mark.parametrize("order", [(0, 1), (1, 0), (2,)])
def test_a_later_attempt_with_another_labs_notebook_does_not_count(course, last_week, order):
    downloads = [{"tests01_101_9001_a.ipynb": GOOD}, {"tests01_LATE_101_9002_a.ipynb": last_week}]
    downloads.append(downloads[0] | downloads[1])
    for index in order:
        done = collect(course, downloads[index], CANVAS)
    assert work(course) == {"s01": GOOD} and not done["students"]["s01"]["late"]


def test_work_that_was_displaced_comes_back_with_its_download(course, last_week, second_lab):
    download, source = {"tests01_101_9001_a.ipynb": GOOD}, course.source(second_lab)
    collect(course, download, CANVAS)
    source.rename(source.with_suffix(".away"))
    collect(course, {"s01.ipynb": last_week})
    assert work(course) == {"s01": last_week}
    source.with_suffix(".away").rename(source)
    collect(course, download)
    assert work(course) == {"s01": GOOD}


def tree(course):
    paths = (
        path for name in ("submitted", "attempts", "rosters") for path in (course.root / name).rglob("*")
    )
    return {path.relative_to(course.root): path.is_file() and path.read_bytes() for path in paths}


STEM = "Lab 0_{}_attempt_2026-01-{}-09-00-00_a.ipynb".format
EMPTY = SimpleNamespace(digest=digest_of({}))
KILLED = {
    "attempts and a team": (
        {STEM("s01", 11): "old"},
        {STEM("s01", 11): "old", STEM("s01", 12): "newer", STEM("s01", 10): "first", STEM("s02", 13): "last"},
        {"roster": BLACKBOARD, "groups": "group,student\nA,s01\nA,s02\nA,s03\n"},
    ),
    "no roster": (None, {f"x y_1{n}_assignsubmission_file/a.ipynb": n for n in "12"}, {}),
}


@pytest.mark.parametrize("case", KILLED)
def test_a_kill_at_any_step_then_a_second_run_equals_one_whole_run(course, tmp_path, case):
    earlier, download, options = KILLED[case]
    download = zipped(tmp_path / "later.zip", download)
    configure(course, POLICY)
    if earlier:
        collect(course, earlier, BLACKBOARD)
    whole = Course(Path(shutil.copytree(course.root, tmp_path / "whole")))
    collect(whole, download, **options)

    for step in itertools.count():
        killed = Course(Path(shutil.copytree(course.root, tmp_path / str(step))))
        with suppress(Killed), killed_at(step):
            collect(killed, download, **options)
            break
        # Meanwhile nobody is graded on files that are not those of their record.
        for student, record in enrolled(killed, LAB).items():
            lying = files_in(killed.submitted(student, LAB))
            assert student in questions(killed) or digest_of(lying) == (record.work or EMPTY).digest
        collect(killed, download, **options)
        assert tree(killed) == tree(whole), step
    assert step > 5


@pytest.mark.parametrize("damage", [b"", b"[", b"\xff", b'{"format": 1, "students": {"s01": {"name": 3}}}'])
def test_a_damaged_roster_is_cured_by_its_copy(course, damage):
    collect(course, {"s01.ipynb": "one"}, CANVAS)
    before, path = collect(course, None), roster_path(course, LAB)
    path.write_bytes(damage)
    assert f"Copy {LAB}.json.bak" in collect(course, None, fails=True)
    shutil.copy(f"{path}.bak", path)
    assert collect(course, None) == before


@pytest.mark.parametrize(
    ("prefix", "roster"),
    [("tests01_101_9001_", CANVAS), ("s01 Test_11_assignsubmission_file/", MOODLE)],
    ids="cm",
)
@pytest.mark.parametrize("roster_at_first", [True, False])
def test_a_lost_roster_is_made_again_without_doubling_the_class(course, prefix, roster, roster_at_first):
    files = {prefix + NOTEBOOK: "one"}
    collect(course, files, roster if roster_at_first else None)
    collect(course, files, roster)
    before = work(course), list(enrolled(course, LAB))
    for path in course.root.glob("rosters/*"):
        path.write_text("[")
    assert "with --roster" in collect(course, files, fails=True)
    roster_path(course, LAB).unlink()
    if roster_at_first:
        assert "collected twice" in collect(course, files, fails=True)
    collect(course, files, roster)
    assert (work(course), list(enrolled(course, LAB))) == before


def test_terminal_escapes_in_a_name_are_removed(course):
    loud = "\x1b[31ms01\x1b[0m \x1b]0;title\x07Te\u202est"
    collect(course, {f"{loud}_11_assignsubmission_file/a.ipynb": "", "\x1b[m../x": ""}, None)
    collect(course, {f"{loud}_11_assignsubmission_file/a.ipynb": ""}, MOODLE.replace("s01 Test", loud))
    (student,) = work(course)
    assert enrolled(course, LAB)[student].name == "s01 Test"
    roster_path(course, LAB).write_text(json.dumps({"format": 1, "students": {student: {"name": loud}}}))
    assert enrolled(course, LAB)[student].name == "s01 Test"


@pytest.mark.slow
def test_work_that_the_ta_may_not_read_is_neither_missing_nor_a_zero(course):
    graded(course)
    if os.geteuid() == 0 and not shutil.which("setpriv"):
        pytest.skip("root may read everything, and setpriv is not there to take that away")
    as_ta = ["setpriv", "--bounding-set=-dac_override,-dac_read_search"] * (os.geteuid() == 0)
    script = """
from course.folder import Course
from course.results import Result
from tests.publish.exporting import collect, export, store
course = Course.find()
assert collect(course, {"s03.ipynb": ""})["missing"] == []
store(course, s01=Result("unreadable", 6), s02=Result("unreadable", 6))
said, rows = export(course, "--zeros")
assert [(rows[s]["status"], rows[s]["total"]) for s in ("s01", "s02")] == [("unreadable", "")] * 2, rows
assert "s01, s02" in said
"""
    closed = [course.root / "submitted/s01", course.submitted("s02", LAB) / NOTEBOOK]
    for path in closed:
        path.chmod(0)
    try:
        environment = os.environ | {"PYTHONPATH": str(ROOT)}
        subprocess.run([*as_ta, sys.executable, "-c", script], cwd=course.root, env=environment, check=True)
    finally:
        for path in closed:
            path.chmod(0o700)


def test_next_terms_roster_is_refused_but_another_section_is_not(course):
    collect(course, {"s01.ipynb": "last term"}, "id\ns01\ns02\ns03\n")
    assert "init DIR --from" in collect(course, {"s04.ipynb": ""}, "id\ns01\ns04\ns05\n", fails=True)
    assert collect(course, {"s04.ipynb": ""}, "id\ns04\ns05\n")["missing"] == ["s02", "s03", "s05"]
