"""Which pages go out, by our command and by nbgrader's."""

import io
import zipfile

import pytest
from bs4 import BeautifulSoup

from tests.hooks.test_nbgrader import keep_workers_warm, nbgrader  # noqa: F401
from tests.intake.conftest import course  # noqa: F401
from tests.intake.mocks import BLACKBOARD, MOODLE, NOTEBOOK, POLICY, collect, configure, rows_by, run
from tests.marking.helpers import set_rubric
from tests.publish.exporting import (
    FROM_BLACKBOARD,
    FROM_MOODLE,
    NO_DUE_DATE,
    adjust,
    export,
    graded,
    result,
    spent,
    store,
)
from tests.tiny import LAB, notebook

NOT_YET_DUE = POLICY.replace("2026-01-30", "2999-01-30")


def text_of(page):
    return " ".join(BeautifulSoup(page, "html.parser").main.text.split())


def feedback(course, *options):
    run(course, "feedback", LAB, "--zip", "pages.zip", *options)
    with zipfile.ZipFile(io.BytesIO((course.root / "pages.zip").read_bytes())) as archive:
        return {name: text_of(archive.read(name)) for name in archive.namelist()}


def test_before_the_deadline_a_page_is_provisional_or_absent(course):
    graded(course, FROM_MOODLE, MOODLE)
    configure(course, NOT_YET_DUE)
    page = feedback(course, "--provisional")[f"{FROM_MOODLE[0]}{LAB}.html"]
    assert "This is provisional" in page and "3 of 8 points so far" in page and "3 / 3" in page
    assert "2 / 2" not in page and "1 / 1" not in page and spent(course) == []
    assert feedback(course) == {} and not list(course.root.glob("feedback/*/*/*.html"))


def test_a_teams_page_holds_nothing_personal(course):
    configure(course, POLICY)
    collect(
        course, {FROM_MOODLE[0] + NOTEBOOK: notebook()}, MOODLE, groups="group,student\nA,s01\nA,s02\nA,s03"
    )
    store(course, s01=result(0.5), s02=result(0.5), s03=result(0.5))
    adjust(course, "s01", "--puzzle", "shout", "--points", "0", "--alone")
    adjust(course, "s03", "--excuse")
    run(course, "adjust", LAB, "--everyone", "--puzzle", "mean", "--points", "3", "--reason", "Our slip.")
    pages = feedback(course)
    shared = pages.pop(f"{FROM_MOODLE[0]}{LAB}.html")
    assert "the team A" in shared and "6 of 8" in shared and "Our slip." in shared and "s0" not in shared
    assert [name for name, page in pages.items() if f"About {name[:3]}." in page] == list(pages)
    assert list(pages) == [f"s01/{LAB}.html", f"s03/{LAB}.html"]


@pytest.mark.parametrize("excused", [["s01"], ["s01", "s02"]])
def test_a_team_whose_work_is_not_graded_gets_no_page_through_an_excuse(course, excused):
    configure(course, POLICY)
    collect(course, {FROM_MOODLE[0] + NOTEBOOK: notebook()}, MOODLE, groups="group,student\nA,s01\nA,s02")
    for student in excused:
        adjust(course, student, "--excuse")
    assert list(feedback(course)) == [f"{student}/{LAB}.html" for student in excused]


def test_a_page_explains_deductions_bonuses_and_a_total(course):
    set_rubric(course, "2 points: names outliers", "-0.5 points: too long", "-1 point: no example")
    graded(course, FROM_MOODLE, MOODLE, why="Outliers.")
    (course.root / "marks.csv").write_text("student,question,points,items\ns01,why,,yes yes no\n")
    run(course, "mark", LAB, "--merge", "marks.csv")
    adjust(course, "s01", "--bonus", "-2")
    adjust(course, "s03", "--total", "4")
    first, third = feedback(course).values()
    assert "5.5 of 8 points Staff took off 2. About s01." in first and "too long (0.5 taken off)" in first
    assert "no example" not in first and "did not meet" not in first
    assert "4 of 8 points Staff set your total to 4. About s03." in third
    assert export(course)[1]["s03"]["total"] == "4.0"


@pytest.mark.slow
def test_nbgrader_export_gives_only_final_totals(course):
    graded(course, FROM_BLACKBOARD, BLACKBOARD)
    for settings, words in ((NOT_YET_DUE, "deadline"), (NO_DUE_DATE, "no due date")):
        configure(course, settings)
        assert words in nbgrader(course.root, "export") and spent(course) == []
        assert {row["score"] for row in rows_by(course.root / "grades.csv", "student_id").values()} == {""}
    configure(course, POLICY)
    assert "spent the seal of 2 students" in nbgrader(course.root, "export")
    assert list(rows_by(course.root / "grades.csv", "student_id")["s02"].values()) == [
        *(LAB, "2026-01-31 04:59:00", "2026-01-31 14:00:00", "s02", "Test", "s02 é", ""),
        *("4.5", "0.8", "3.7", "8.0"),
    ]


@pytest.mark.slow
def test_nbgrader_releases_no_page_that_is_out_of_date(course, tmp_path):
    configure(course, NO_DUE_DATE)
    for student in ("s01", "s02"):
        (folder := course.submitted(student, LAB)).mkdir(parents=True)
        for name in (NOTEBOOK, "submission_secret.txt"):
            (folder / name).write_text(student)
        (folder / "timestamp.txt").write_text("2026-01-30 15:00:00.000000 UTC")
    store(course, s01=result(), s02=result(0.5))
    assert "spent the seal of 2 students" in nbgrader(course.root, "generate_feedback", LAB)
    adjust(course, "s02", "--bonus", "1")
    (exchange := tmp_path / "exchange").mkdir()
    said = nbgrader(course.root, "release_feedback", LAB, f"--Exchange.root={exchange}", "--course=c")
    assert "out of date: s02" in said and not course.feedback("s02", LAB).exists()
    assert [page.read_bytes() for page in exchange.rglob("*.html")] == [
        course.feedback("s01", LAB).read_bytes()
    ]
