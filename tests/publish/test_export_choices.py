"""What goes out for work that is provisional or excused, and for a whole term."""

import errno
import os
import shutil

import pytest

from tests.intake.conftest import course, second_lab  # noqa: F401
from tests.intake.mocks import CANVAS, MOODLE, POLICY, collect, configure, rows_by, run
from tests.publish.exporting import FROM_MOODLE, NO_DUE_DATE, export, graded, result, spent, store
from tests.tiny import LAB


def grades(course, *options, template=CANVAS):
    said, content = export(course, *options, template=template)
    return said, [line.rpartition(",")[2] for line in content.decode().splitlines()[3:]]


def test_what_waits_leaves_the_cell_as_the_lms_had_it(course):
    graded(course, why="Outliers.")
    template = CANVAS.replace("1.50,,", "1.50,8.00,")
    assert grades(course, "--zeros", "--marked-only", template=template)[1] == ["8.00", "", "0"]
    said, cells = grades(course, "--provisional", template=template)
    assert cells == ["8.00", "0.7", ""]
    assert "provisional one: s01" in said and "hidden or unmarked: s02" in said
    assert spent(course) == []


def test_practice_without_a_due_date_gives_nothing_away(course):
    graded(course)
    configure(course, NO_DUE_DATE)
    row = export(course, "--provisional")[1]["s01"]
    assert [row[name] for name in ("total", "total (points)", "mean", "shout")] == ["3.0", "", "3.0", ""]
    run(course, "export", "--all", "--out", "term.csv")
    assert rows_by(course.root / "term.csv", "student")["s01"][LAB] == "" and spent(course) == []
    assert export(course)[1]["s01"]["total"] == "6.0"


def test_only_a_flag_sends_a_sealed_score_during_an_extension(course):
    graded(course)
    run(course, "extend", LAB, "s03", "--until", "2999-01-01 12:00")
    assert grades(course, "--zeros")[1] == ["", "", ""]
    assert grades(course, "--zeros", "--despite-extensions")[1] == ["6", "3.7", ""]


def test_an_excused_student_is_never_a_zero(course):
    graded(course, FROM_MOODLE, MOODLE)
    for student in ("s02", "s03"):
        run(course, "adjust", LAB, student, "--excuse", "--reason", "Ill.")
    said, content = export(course, "--zeros", template=MOODLE)
    assert content.decode() == MOODLE.replace('grading",', 'grading",6') and "LMS too: s02, s03" in said
    assert grades(course, "--zeros")[1] == ["6", "EX", "EX"]
    rows = export(course, "--zeros")[1]
    assert [(row["status"], row["total"]) for row in rows.values()][1:] == [("excused", "")] * 2


def test_scaling_needs_the_lmss_points(course):
    graded(course)
    assert grades(course, "--scale", template=CANVAS.replace("8.00", "100.00"))[1] == ["75", "46.25", ""]
    for points in ("", "0.00"):
        assert (
            "out of, so" in export(course, "--scale", template=CANVAS.replace("8.00", points), fails=True)[0]
        )


@pytest.mark.parametrize(
    "arguments",
    [(), (LAB, "--all"), (LAB, "--scale"), (LAB, "--keep-columns"), ("--all", "--template", "course.toml")],
)
def test_options_that_do_not_go_together(course, arguments):
    assert run(course, "export", *arguments, "--out", "out.csv", fails=True).exit_code == 2


def test_the_term_has_one_row_a_student_and_one_column_a_lab(course, second_lab):
    assert (
        "No work has been collected" in run(course, "export", "--all", "--out", "term.csv", fails=True).stderr
    )
    graded(course)
    shutil.copytree(course.graders(LAB), course.graders(second_lab), dirs_exist_ok=True)
    shutil.copytree(course.reference(LAB).parent, course.reference(second_lab).parent)
    configure(course, f"{POLICY}[labs.{second_lab}]\ndue = 2026-02-06 23:59:00\n")
    collect(course, {"tests03_103_9100_a.ipynb": "3", "s04_104_9101_a.ipynb": "4"}, CANVAS, second_lab)
    store(course, second_lab, s03=result(0))
    run(course, "adjust", second_lab, "s02", "--excuse", "--reason", "Ill.")

    done = run(course, "export", "--all", "--zeros", "--out", "term.csv")
    rows = rows_by(course.root / "term.csv", "student")
    assert {student: (row[LAB], row[second_lab]) for student, row in rows.items()} == {
        "104": ("", ""),
        "s01": ("6.0", "0.0"),
        "s02": ("3.7", "EX"),
        "s03": ("0.0", "3.0"),
    }
    assert f"Wrote 0 for: s03 in {LAB}, s01 in {second_lab}" in done.stdout
    assert f"{second_lab}: 1 waiting" in done.stdout and "spent the seal of 3 students" in done.stdout
    assert (spent(course), spent(course, second_lab)) == (["s01", "s02"], ["s03"])


@pytest.mark.parametrize("room_for", range(3))
def test_a_full_disk_spends_no_seal(course, monkeypatch, room_for):
    """The export and the two seals each wait for the disk once."""
    graded(course)
    room = iter(range(room_for))

    def fsync(descriptor):
        if next(room, None) is None:
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    monkeypatch.setattr(os, "fsync", fsync)
    said, written = export(course, fails=True)
    assert "Free some space" in said and not written and spent(course) == []


def test_out_may_not_be_one_of_the_courses_files(course):
    graded(course)
    for name in ("gradebook.db", f"rosters/{LAB}.csv", "submitted/s01/grades.csv"):
        assert "its own files" in run(course, "export", LAB, "--out", name, fails=True).stderr
    assert spent(course) == []
