import json
import os
import shutil
import subprocess
import sys

import pytest

from course.batch import run as batch
from course.gradebook.book import Book
from course.grading import engine
from course.intake.roster import Student, save_roster
from course.migrations.settings import in_present_format
from course.sandbox.guards import Guards
from tests.gradebook.helpers import (
    editing_source,
    grade,
    gradebook,
    mark,
    nbgrader_scores,
    result,
    run,
    scores,
    set_points,
    stored,
)
from tests.tiny import LAB, notebook, submit

pytestmark = pytest.mark.slow


def test_every_student_is_reported(small_class):
    course = small_class
    submit(course, "s04", notebook(), "lab (1).ipynb")
    submit(course, "s05", b"<html></html>")
    save_roster(course, LAB, {"s06": Student(listed=True)})
    report = grade(course)
    assert report["lab"] == LAB
    assert {student: (entry["status"], entry["score"]) for student, entry in report["students"].items()} == {
        "s01": ("graded", 6),
        "s02": ("graded", 3),
        "s03": ("graded", 0),
        "s04": ("repaired", 6),
        "s05": ("unreadable", None),
        "s06": ("missing", None),
    }
    assert {entry["max_score"] for entry in report["students"].values()} == {6}
    mean = report["students"]["s02"]["puzzles"]["mean"]
    assert (mean["score"], mean["max_score"]) == (0, 3) and "Use /, not //." in mean["message"]
    assert nbgrader_scores(course) == {"s01": 6, "s02": 3, "s03": 0, "s04": 6}

    table = run(course, "grade", "lab0").stdout
    assert all(text in table for text in ("3 / 6", "unreadable", "lab (1).ipynb", "6 already up to date"))
    assert table.count("Lost points on") == 2 and "Lost points on mean." in table


def test_nothing_to_do_starts_no_worker_and_stores_no_result(small_class, monkeypatch):
    first = grade(small_class)
    monkeypatch.setattr(Book, "store", None)
    monkeypatch.setattr(engine, "warm_up", None)
    monkeypatch.setattr(engine, "grade", None)
    again = grade(small_class)
    assert (again["graded"], again["students"]) == ([], first["students"])


def test_only_what_changed_is_graded_again(small_class):
    course = small_class
    grade(course)
    mark(course, "s01", "why", 2)
    submit(course, "s02", notebook())
    with Book(course) as book:
        assert (book.is_current(LAB, "s01"), book.is_current(LAB, "s02")) == (True, False)
    assert "s02: mean 0 -> 3" in run(course, "grade", LAB).stdout

    course.autograded("s03", LAB).unlink()
    submit(course, "s02", b"2026-01-30 15:00:00.000000 UTC", "timestamp.txt")
    report = grade(course)
    assert (report["graded"], report["moves"]) == (["s02", "s03"], [])
    assert grade(course, "--force", "--student", "s01")["graded"] == ["s01"]

    submit(course, "s01", notebook(why="Skew."))
    shutil.rmtree(course.submitted("s02", LAB))
    done = run(course, "grade", LAB)
    assert "s02: score 6 -> none" in done.stdout and "Next: course mark" in done.stdout
    assert nbgrader_scores(course) == {"s01": 8, "s03": 0}


def test_points_and_puzzles_can_change_after_collection(small_class):
    course, source = small_class, small_class.source(LAB).read_text()
    with editing_source(course) as cells:
        del cells["shout"], cells["test_shout"]
    assert scores(grade(course)) == {"s01": 5, "s02": 2, "s03": 0}
    course.source(LAB).write_text(source)
    set_points(course, "test_total", 4)
    report = grade(course)
    assert scores(report) == nbgrader_scores(course) == {"s01": 8, "s02": 5, "s03": 0}
    assert {"student": "s02", "puzzle": "shout", "before": None, "after": 1} in report["moves"]


def test_rows_that_left_nbgraders_tables_come_back(small_class):
    course, source = small_class, small_class.source(LAB).read_text()
    right = scores(grade(course))
    with editing_source(course) as cells:
        del cells["shout"], cells["test_shout"]
    with Book(course) as book:
        book.sync(LAB)
    course.source(LAB).write_text(source)
    assert scores(grade(course)) == nbgrader_scores(course) == right

    with gradebook(course) as theirs:
        theirs.remove_submission(LAB, "s02")
    assert scores(grade(course)) == nbgrader_scores(course) == right


def test_a_graders_fault_is_loud_never_cached_and_fixed_by_a_regrade(small_class):
    course, grader = small_class, small_class.graders(LAB) / "test_shout.py"
    grade(course)
    good = grader.read_text()
    grader.write_text(good.replace('case="Two words"', "case=no_such_name"))
    done = run(course, "grade", LAB, "--jobs", "1", "--student", "s01")
    assert done.exit_code == 1
    assert all(
        text in done.stderr for text in ("grader_error in shout, for s01", "NameError", "test_shout.py")
    )
    report = grade(course, "--student", "s01", exit_code=1)
    assert (report["graded"], scores(report)) == (["s01"], {"s01": None})
    assert "no_such_name" not in str(report) and "s01" not in nbgrader_scores(course)
    grader.write_text(good)
    assert scores(grade(course)) == {"s01": 6, "s02": 3, "s03": 0}


def test_a_fault_over_one_submission_does_not_stop_the_rest(small_class, monkeypatch):
    real = engine.grade
    monkeypatch.setattr(engine, "grade", lambda *job: 1 / 0 if "odd" in job[1] else real(*job))
    submit(small_class, "s02", b"", "odd")
    assert scores(grade(small_class, exit_code=1)) == {"s01": 6, "s02": None, "s03": 0}


def test_few_submissions_are_held_at_once(course, monkeypatch):
    ahead = []
    monkeypatch.setattr(batch, "AHEAD", 2)
    monkeypatch.setattr(engine, "warm_up", lambda *_: None)
    monkeypatch.setattr(
        engine, "grade", lambda *_: ahead.append(len(ahead) - len(stored(course))) or result()
    )
    for number in range(12):
        submit(course, f"s{number:02}", b"{}")
    assert len(grade(course)["graded"]) == 12
    assert max(ahead) <= 2


def test_a_solution_that_was_not_built_is_told(course):
    course.reference(LAB).write_text(course.reference(LAB).read_text().replace("upper", "lower"))
    report, done = grade(course), run(course, "grade", LAB)
    assert report["warnings"][-1].startswith("shout in source/ differs") and "shout in source/" in done.stderr


def test_no_code_runs_unguarded_unless_staff_chose_that(course, monkeypatch):
    submit(course, "s01", notebook())
    settings = course.root / "course.toml"
    with monkeypatch.context() as patch:
        patch.setattr(Guards, "off", ["files"])
        as_init_once_wrote = "format = 1\n[isolation]\nrequire = false  # true: refuse\n"
        for text in (settings.read_text(), "", as_init_once_wrote, in_present_format(as_init_once_wrote)):
            settings.write_text(text)
            for command in (("grade", LAB), ("explain", LAB, "s01", "mean")):
                done = run(course, *command)
                assert done.exit_code == 1 and "cannot guard files" in done.stderr
        assert stored(course) == {}

        settings.write_text("format = 2\n[isolation]\nrequire = false\n")
        assert "guards are off: files" in run(course, "grade", LAB).stderr
        assert not stored(course)["s01"].guarded and grade(course)["graded"] == []

    real, reused = engine.grade, []
    monkeypatch.setattr(engine, "grade", lambda *job: reused.append(job[2]) or real(*job))
    assert grade(course)["graded"] == ["s01"] and stored(course)["s01"].guarded and reused == [None]


def test_what_needs_staff_is_in_the_summary_and_the_json(course, monkeypatch):
    held = result()
    held.puzzles["mean"].outcome, held.puzzles["mean"].credit = "needs_review", 0
    held.puzzles["total"].login, held.puzzles["total"].staff_notes = "s01", ["Too good."]
    held.lacking, held.staff_notes = ["shout"], ["An older copy."]
    monkeypatch.setattr(engine, "warm_up", lambda *_: None)
    monkeypatch.setattr(engine, "grade", lambda *_: held)
    for student in ("s01", "s02"):
        submit(course, student, b"{}")
    report, done = grade(course), run(course, "grade", LAB)
    entry = report["students"]["s02"]
    assert (entry["needs_review"], entry["lacking"], entry["puzzles"]["mean"]["score"]) == (
        ["mean"],
        ["shout"],
        None,
    )
    assert entry["puzzles"]["total"]["staff_notes"] == ["Too good."]
    assert "mean needs review" in done.stdout and "0.00 / 3" not in done.stdout
    assert "belongs to s01" in done.stdout and any("review" in text for text in report["concerns"])


def test_a_folder_that_the_ta_may_not_read_is_not_missing(course):
    closed = [submit(course, "s01", notebook()).parent, submit(course, "s02", notebook()).parents[1]]
    for folder in closed:
        folder.chmod(0)
    # Without these two capabilities, root too is bound by permissions.
    as_a_user = ["setpriv", "--bounding-set=-dac_override,-dac_read_search"] if os.geteuid() == 0 else []
    command = [*as_a_user, sys.executable, "-m", "course", "grade", LAB, "--json"]
    done = subprocess.run(command, cwd=course.root, capture_output=True, text=True)
    for folder in closed:
        folder.chmod(0o700)
    assert done.returncode == 0, done.stderr
    entries = json.loads(done.stdout)["students"].values()
    assert [(entry["status"], "ermission" in entry["notes"][0]) for entry in entries] == [
        ("unreadable", True)
    ] * 2


def test_workers_are_started_before_any_large_library_is_imported():
    check = "import sys, course.batch.run; print(*{'pandas', 'nbgrader', 'sklearn'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", check], text=True).split() == []


def test_an_unknown_student_is_named(small_class):
    done = run(small_class, "grade", LAB, "--student", "s010")
    assert done.exit_code == 1 and "Did you mean s01?" in done.stderr
    assert not small_class.gradebook.exists()
