"""Mid-term courses as both releases stored them, with their own copies of the labs and their graders."""

import csv
import json

import pytest

from course.gradebook.book import Book
from course.gradebook.standings import standings
from tests.gradebook.helpers import run
from tests.released.frozen import LABS, frozen_course

SEALED = "lab7_sealed_test"


def waiting(format, lab):
    """Format 1 has an unmarked answer. Nothing shows that lab 1 was collected after s03's extension."""
    return {"s03"} if format == 1 or lab == "lab1_splits" else set()


@pytest.fixture(params=LABS, ids="format {}".format)
def format(request):
    return request.param


@pytest.fixture
def course(format, tmp_path):
    return frozen_course(format, tmp_path)


def succeed(course, *arguments):
    done = run(course, *arguments)
    assert done.exit_code == 0, done.output
    return done


def exported(path):
    return {row["student"]: row for row in csv.DictReader(path.read_text().splitlines())}


def assert_same_scores(course, format, lab):
    then, now = exported(course.root / f"expected/{lab}.csv"), standings(course, lab)
    assert [s.student for s in now] == list(then)
    assert {s.student for s in now if s.waits} == waiting(format, lab)
    for s in now:
        scores = {"total": s.total} | {name: item.score for name, item in s.items.items()}
        row = then[s.student]
        assert scores == {name: float(row[name]) if row[name] else None for name in scores}
        assert s.status == row["status"]


def files(course):
    return {path: path.read_bytes() for path in course.root.rglob("*") if path.is_file()}


def test_reading_changes_nothing_and_the_first_export_gives_the_same_rows(course, format):
    before = files(course)
    for lab in LABS[format]:
        assert_same_scores(course, format, lab)
    assert files(course) == before
    for lab in LABS[format]:
        succeed(course, "export", lab, "--out", "now.csv")
        assert_same_scores(course, format, lab)
        then, now = exported(course.root / f"expected/{lab}.csv"), exported(course.root / "now.csv")
        for student in then.keys() - waiting(format, lab):
            assert now[student].items() >= then[student].items()


@pytest.mark.slow
def test_a_regrade_after_losing_the_gradebook_moves_no_score_and_a_spent_seal_still_holds(course, format):
    for lab in LABS[format]:
        with Book(course) as book:
            book.sync(lab)
    course.gradebook.unlink()
    path = course.submitted("s01" if format == 1 else "s06", SEALED) / f"{SEALED}.ipynb"
    for lab in LABS[format]:
        succeed(course, "grade", lab)
        succeed(course, "adjust", lab, "--everyone", "--accept")
        assert_same_scores(course, format, lab)

    changed = path.read_text().replace("k=300", "k=3").replace("k=40", "k=3")
    assert changed != path.read_text()
    path.write_text(changed)
    report = json.loads(succeed(course, "grade", SEALED, "--json").stdout)
    assert "already gone out" in " ".join(report["students"][path.parts[-3]]["notes"])
    assert report["moves"] == []


def test_feedback_still_shows_the_stored_sealed_report(course):
    succeed(course, "feedback", SEALED)
    page = course.feedback("s01", SEALED).read_text()
    assert "Majority guess" in page and "Macro F1" in page


def test_adjustments_and_ticks_keep_their_story(tmp_path):
    course = frozen_course(2, tmp_path)
    listed = succeed(course, "adjust", "lab1", "--list").stdout
    assert all(
        words in listed for words in ("A slip of ours.", "everyone", "Away with leave.", "in formgrader")
    )
    first, second, third, fourth, *_ = standings(course, "lab4_tfidf")
    assert (first.total, first.as_team.total, second.shared) == (28.5, 30, None)
    assert [(item.marker, item.met[0][1]) for item in fourth.written.values()] == [("ta1", 0.5)] * 3
    succeed(course, "adjust", "lab4", "s04", "--undo")
    assert [s.total for s in standings(course, "lab4_tfidf")[2:4]] == [third.total + 2] * 2


def test_an_excuse_from_before_any_grading_follows_a_renamed_student(tmp_path):
    course = frozen_course(2, tmp_path)
    with Book(course) as book:
        book.run("DELETE FROM held_out_result WHERE student_id = 's05'")
    succeed(course, "rename", "s05", "s55")
    assert [s.student for s in standings(course, "lab1_splits") if s.excused] == ["s55"]


def test_work_that_came_by_other_means_waits_for_one_grading_run_even_in_a_fresh_copy(tmp_path):
    course, lab = frozen_course(2, tmp_path), "lab1_splits"
    for roster in course.root.glob(f"rosters/{lab}.*"):
        roster.unlink()
    for path in (course.gradebook, *course.root.glob(f"autograded/*/{lab}/*")):
        path.touch()
    assert not standings(course, lab)[0].final
    succeed(course, "grade", lab, "--student", "s01")
    assert standings(course, lab)[0].final
