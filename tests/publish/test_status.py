import json
import os
import re
import shlex
import shutil
import subprocess
import sys
import time

import pytest

from course.batch.plan import class_of
from course.results import Result
from tests.intake.conftest import course, second_lab  # noqa: F401
from tests.intake.mocks import BLACKBOARD, CANVAS, NOTEBOOK, POLICY, collect, configure, run, snapshot, zipped
from tests.publish.exporting import FROM_BLACKBOARD, FROM_CANVAS, adjust, export, graded, result, spent, store
from tests.tiny import LAB, notebook


def next_command(course):
    found = re.search("^Next: course (.*)", run(course, "status", LAB).stdout, re.MULTILINE)
    return found and shlex.split(found[1])


def test_following_status_finishes_the_week(course):
    configure(course, POLICY)
    (lms := course.root / "lms").mkdir()
    zipped(lms / "lab0.zip", {prefix + NOTEBOOK: notebook(why=prefix) for prefix in FROM_CANVAS})
    (lms / "lab0.csv").write_text(CANVAS)
    typed = []
    while (command := next_command(course)) and len(typed) < 10:
        typed.append(command[0])
        if command[0] == "grade":
            store(course, s01=result(why="Outliers."), s02=result(0.5))
            continue
        done = run(course, *["2026-01-31 09:00" if word == "TIME" else word for word in command])
        if command[0] == "mark":
            assert f"--merge marking/marks-{LAB}-*.csv" in run(course, "status", LAB).stdout
            marks = course.root / f"marking/marks-{LAB}-a.csv"
            marks.write_text("student,question,points\ns01,why,2\n")
            os.utime(marks, ns=(later := time.time_ns(), later))  # A file system's own clock is coarse.
            assert "--merge" in next_command(course)
            done = run(course, "mark", LAB, "--merge", marks)
        assert shlex.join(next_command(course) or ["Nothing"]) in done.stdout
    assert typed == ["collect", "grade", "mark", "adjust", "export", "feedback"]
    assert (
        (lms / "lab0-upload.csv")
        .read_text()
        .endswith('s01,A,8\n"Test, s02 é",102,0072,s02,A,3.7\n"Test, s03",103,0073,s03,A,\n')
    )
    assert "--zeros: s03" in run(course, "status", LAB).stdout and (lms / "lab0-feedback.zip").exists()


def test_status_names_who_changed_since_their_grade_went_out(course):
    graded(course)
    export(course, "--zeros")
    run(course, "feedback", LAB)
    adjust(course, "s01", "--bonus", "1")
    assert "went out: s01 (6 to 7)" in run(course, "status", LAB).stdout
    [lab] = json.loads(run(course, "status", "--json").stdout)["labs"]
    assert list(lab["counts"].values()) == [3, 2, 2, 2, 3, 2, 1]
    assert [step["command"].split()[1] for step in lab["next"]] == ["export", "feedback"]
    assert [student for student, about in lab["students"].items() if about["changed"]] == ["s01"]
    assert "last export: s01 (6 to 7)" in export(course)[0]


def test_a_review_comes_with_its_commands(course):
    graded(course)
    held = result()
    held.puzzles["mean"].outcome = "needs_review"
    store(course, s01=held)
    said = run(course, "status", LAB).stdout
    assert "course explain lab0 s01 mean\n" in said and "course adjust lab0 s01 --accept\n" in said
    assert next_command(course)[2:5] == ["s01", "--puzzle", "mean"]
    run(course, "adjust", "lab0", "s01", "--accept")
    run(course, "feedback", LAB)
    assert "Staff confirmed this score." in course.feedback("s01", LAB).read_text()


def test_an_excuse_in_the_lms_ends_the_need_to_export(course):
    graded(course)
    export(course, template=CANVAS.replace("1.50,,", "1.50,EX,"))
    assert next_command(course)[0] == "feedback" and spent(course) == ["s02"]


@pytest.mark.parametrize(
    ("in_lms", "options", "left"), [("6", (), ""), ("6", ["--zeros"], "0"), ("7", (), "7")]
)
@pytest.mark.parametrize("looks_first", [False, True])
def test_a_grade_for_another_teams_work_is_withdrawn(course, in_lms, options, left, looks_first):
    configure(course, POLICY)
    collect(course, {FROM_CANVAS[0] + NOTEBOOK: notebook()}, CANVAS, groups="group,student\nA,s01\nA,s03")
    unsealed = result()
    unsealed.puzzles["total"].sealed = False
    store(course, s01=unsealed, s03=unsealed)
    export(course, template=CANVAS)
    collect(course, None, groups="group,student\nA,s01")
    store(course, s01=unsealed, s03=Result("missing", 6))
    if looks_first:
        export(course)
    assert "s03 (6 to no grade)" in run(course, "status").stdout and next_command(course)[0] == "export"
    said, content = export(course, *options, template=CANVAS.replace("s03,A,,", f"s03,A,,{in_lms}"))
    assert content.decode().endswith(f"s03,A,{left}\r\n") and "last export: s03 (6 to" in said
    assert next_command(course)[0] == "feedback"


def test_nothing_is_asked_before_the_deadline(course):
    graded(course, why="Outliers.")
    configure(course, POLICY.replace("2026-01-30", "2999-01-30"))
    for said in (run(course, "status", *named).stdout for named in ([LAB], [])):
        assert "3 waiting" in said and "2999-01-30" in said and "Next:" not in said


def test_one_broken_lab_does_not_hide_the_others(course, second_lab):
    graded(course)
    (course.root / "rosters/decisions" / f"{second_lab}.json").write_text("{")
    shutil.copytree(course.source(LAB).parent, course.root / "source" / "ps1")  # Three labs share the cores.
    done = run(course, "status")
    assert f"{second_lab}.json is damaged" in done.stderr and "Next: course export lab0 " in done.stdout


def test_status_changes_nothing_and_loads_no_large_library(course):
    before = snapshot(course)
    run(course, "status")
    assert snapshot(course) == before
    graded(course)
    before = snapshot(course)
    command = [sys.executable, "-X", "importtime", "-m", "course", "status"]
    done = subprocess.run(command, cwd=course.root, capture_output=True, text=True, check=True)
    assert snapshot(course) == before and "Next: course export" in done.stdout
    assert not re.findall(r" (numpy|pandas|nbgrader|jinja2|openpyxl|pytest|IPython)$", done.stderr, re.M)


def test_a_student_with_no_row_is_sent_in_a_plain_export(course):
    graded(course)
    without_s02 = "".join(line for line in CANVAS.splitlines(keepends=True) if "s02" not in line)
    assert "fit no single row" in export(course, template=without_s02)[0]
    assert spent(course) == ["s01"]
    assert next_command(course) == ["export", "lab0", "--out", "lms/lab0-grades.csv"]


def test_a_plain_table_does_not_pass_for_an_upload(course):
    graded(course)
    export(course)
    assert "only in a plain table" in run(course, "status", LAB).stdout
    export(course, template=CANVAS)
    adjust(course, "s01", "--bonus", "1")
    assert export(course)[1]["s01"]["total"] == "7.0"
    said = run(course, "status", LAB).stdout
    assert "s01 (6 to 7)" in said and "plain table" not in said and "--template" in next_command(course)
    export(course, template=CANVAS)
    assert next_command(course)[0] == "feedback"


@pytest.mark.parametrize(("choice", "total"), [("--accept", "5.2"), ("=nobody", "6.0")])
def test_either_choice_about_late_work_after_feedback_gives_its_total(course, choice, total):
    graded(course, FROM_BLACKBOARD, BLACKBOARD)
    export(course)
    run(course, "feedback", LAB)
    collect(course, {"Lab 0_s01_attempt_2026-01-31-09-00-00_" + NOTEBOOK: notebook(why="again")})
    store(course, s01=result())
    said = run(course, "status", LAB).stdout
    assert "s01 (6 to 5.2): to keep" in said
    done = run(course, *shlex.split(re.search(f": course (.*{choice})", said)[1]))
    assert ("(6 to 5.2)" in done.stdout) == (choice == "--accept")
    store(course, s01=result())
    assert export(course)[1]["s01"]["total"] == total
    assert "--zip" not in run(course, "status", LAB).stdout  # Blackboard takes none.


def test_a_stranger_from_a_download_that_was_taken_back_leaves_the_class(course):
    graded(course, FROM_BLACKBOARD, BLACKBOARD)
    wrong = {"Lab 0_s07_attempt_2026-01-30-15-00-00_" + NOTEBOOK: notebook()}
    [stranger] = collect(course, wrong)["students"].keys() - {"s01", "s02"}
    assert "--undo" in run(course, "status", LAB).stdout
    store(course, **{stranger: result()})
    collect(course, wrong, more=["--undo"])
    store(course, **{stranger: Result("missing", 6)})
    assert class_of(course, LAB) == ["s01", "s02", "s03"]
