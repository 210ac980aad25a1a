"""Attempts as facts: their order, work put in place by hand, strays, and students who come and go."""

import json
import os
from datetime import UTC, datetime

import pytest

from course import clock
from course.intake.classlist import read_class_list
from course.intake.grade_column import lab_column
from course.intake.present import hand_ins, last_collected
from course.intake.roster import enrolled
from tests.assignments.mocks import HW, make_course
from tests.intake.lms import SYSTEMS, MockLms
from tests.intake.mocks import (
    BLACKBOARD,
    CANVAS,
    MOODLE,
    NOTEBOOK,
    POLICY,
    collect,
    configure,
    kept,
    placed,
    questions,
    sheet,
    work,
    zipped,
)
from tests.tiny import LAB

GROUPS = "group,student\nTeam A,s01\nTeam A,s02\n"
IN_BLACKBOARD = "Lab 0_{}_attempt_2026-01-{}-09-00-00_a.ipynb".format


def saved(course, name, files, day):
    path = zipped(course.root.parent / name, files)
    os.utime(path, (moment := datetime(2026, 1, day, tzinfo=UTC).timestamp(), moment))
    return path


def put(course, student, name, text):
    (path := course.submitted(student, LAB) / name).parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)


def test_a_version_that_is_sent_again_counts_but_an_old_zip_of_it_does_not(course):
    first = saved(course, "first.zip", {"s01.ipynb": "A"}, 1)
    for download, counts in (
        (first, "A"),
        ({"s01.ipynb": "B"}, "B"),
        (first, "B"),
        ({"s01.ipynb": "A"}, "A"),
    ):
        collect(course, download, CANVAS)
        assert work(course) == {"s01": counts}


def test_an_old_zip_does_not_displace_emailed_work_and_the_email_is_still_late(course):
    collect(course, {"tests01_LATE_101_9002_a.ipynb": "second"}, CANVAS)
    collect(course, {"s01.ipynb": "third"})
    collect(course, {"tests01_101_9001_a.ipynb": "first"})
    found = hand_ins(course, LAB)["s01"]
    assert (work(course), found.late, found.time) == ({"s01": "third"}, True, None)
    assert found.place.prefix == "tests01_LATE_101_9002_"


def test_an_email_says_what_it_replaces(course):
    collect(course, {IN_BLACKBOARD("s01", 31): "late"}, BLACKBOARD)
    collect(course, {"s01.ipynb": "again"})
    found = hand_ins(course, LAB)["s01"]
    assert (found.time, found.replaces) == (None, datetime(2026, 1, 31, 9))


def test_a_new_moodle_zip_does_not_get_the_time_in_an_old_worksheet(course):
    folder = "s01 Test_11_assignsubmission_file/a.ipynb"
    collect(course, {folder: "on time"}, MOODLE)
    collect(course, {folder: "later"}, MOODLE)
    found = hand_ins(course, LAB)["s01"]
    assert (work(course), found.time, found.late) == ({"s01": "later"}, None, True)
    collect(course, {folder: "later"}, MOODLE.replace("30 January", "31 January"))
    collect(course, {folder: "on time"}, MOODLE.replace("30 January", "31 January"))
    assert (work(course), hand_ins(course, LAB)["s01"].time) == ({"s01": "later"}, datetime(2026, 1, 31, 15))


def test_only_the_lmss_download_shows_when_the_lms_was_last_read(course, tmp_path):
    assert last_collected(course, LAB) is None
    (tmp_path / "inbox").mkdir()
    (tmp_path / "inbox/s02.ipynb").write_text("emailed")
    started = clock.now()
    collect(course, tmp_path / "inbox", CANVAS)
    assert last_collected(course, LAB) >= started
    for download in (saved(course, f"{day}.zip", {"tests01_101_9001_a.ipynb": "1"}, day) for day in (9, 5)):
        collect(course, download)
    collect(course, tmp_path / "inbox")
    assert last_collected(course, LAB) == datetime(2026, 1, 9, tzinfo=UTC)


@pytest.mark.parametrize("by_hand", [False, True])
def test_a_download_that_is_taken_back_no_longer_shows_that_the_lms_was_read(course, by_hand):
    if by_hand:
        put(course, "s02", NOTEBOOK, "exchange")
    wrong = saved(course, "wrong.zip", {"tests01_101_9001_a.ipynb": "1"}, 9)
    collect(course, wrong, CANVAS)
    collect(course, wrong, more=["--undo"])
    assert last_collected(course, LAB) == (None if by_hand else datetime.fromtimestamp(0, UTC))


def test_what_staff_put_in_place_stays_until_a_newer_attempt_comes_and_is_never_lost(course):
    configure(course, POLICY)
    download = {IN_BLACKBOARD("s01", 20): "broken"}
    collect(course, download, BLACKBOARD, groups=GROUPS)
    put(course, "s02", "a.ipynb", "repaired")
    put(course, "s02", ".notes/a.ipynb", "hidden")
    (course.submitted("s02", LAB) / "link.py").symlink_to(course.reference(LAB))
    collect(course, download | {IN_BLACKBOARD("s01", 19): "older"})
    assert (course.submitted("s01", LAB) / "a.ipynb").read_text() == "repaired"
    assert sorted(os.listdir(course.submitted("s01", LAB))) == ["a.ipynb", "timestamp.txt"]
    assert hand_ins(course, LAB)["s01"].time == datetime(2026, 1, 20, 9)
    collect(course, {IN_BLACKBOARD("s01", 21): "newer"})
    assert work(course) == {"s01": "newer", "s02": "newer"}
    assert kept(course) == ["broken", "hidden", "newer", "older", "repaired"]


def test_a_time_that_staff_wrote_is_the_teams_and_outlasts_collecting(course):
    download = {"teama_LATE_101_9001_a.ipynb": "A"}
    collect(course, download, CANVAS, groups=GROUPS)
    put(course, "s02", "timestamp.txt", "2026-01-31 15:00:00 UTC")
    for _ in range(2):
        times = [each.time for each in hand_ins(course, LAB).values()]
        assert (times, questions(course)) == ([datetime(2026, 1, 31, 15, tzinfo=UTC)] * 2 + [None], {})
        collect(course, download)


def test_a_team_waits_until_work_from_the_exchange_has_reached_every_member(course):
    collect(course, {IN_BLACKBOARD("s01", 20): "old"}, BLACKBOARD, groups=GROUPS)
    put(course, "s02", "a.ipynb", "new")
    put(course, "s02", "timestamp.txt", "2026-01-22 15:00:00 UTC")
    assert list(questions(course)) == ["s01", "s02"]
    collect(course, None)
    assert (work(course), questions(course)) == ({"s01": "new", "s02": "new"}, {})


def test_lost_files_are_asked_for_and_come_back_with_their_download(course):
    download = {IN_BLACKBOARD("s01", 20): "old", IN_BLACKBOARD("s01", 21): "new"}
    folders = [each["folder"] for each in collect(course, download, BLACKBOARD)["attempts"]]
    (course.root / folders[0] / "a.ipynb").unlink()
    collect(course, None, who=[f"{IN_BLACKBOARD('s01', 21)}=nobody"])
    assert "lost its files" in questions(course)["s01"]
    collect(course, download)
    assert (work(course), questions(course)) == ({"s01": "old"}, {})


@pytest.mark.parametrize("answer", ["s03", "nobody"])
@pytest.mark.parametrize("stray", ["final.ipynb", "s0l/a=b.ipynb"])
@pytest.mark.parametrize("first", ["tests01_101_9001_a.ipynb", "s01.ipynb"])
def test_a_stray_file_holds_those_without_work_until_staff_say_whose_it_is(course, first, stray, answer):
    files = {first: "one", first.replace("01", "02"): "two", stray: "?"}
    collect(course, files, CANVAS)
    assert list(questions(course)) == ["s03"] and stray in questions(course)["s03"]
    collect(course, None, who=[f"{stray}={answer}"])
    collect(course, files)
    assert (questions(course), work(course).get("s03")) == ({}, "?" if answer == "s03" else None)
    assert kept(course) == ["?", "one", "two"]


@pytest.mark.parametrize("name", SYSTEMS)
def test_another_classs_download_is_refused_and_changes_nothing(course, name):
    ours, theirs = MockLms(name, [1, 2, 3]), MockLms(name, [6, 7, 8])
    for lms in (ours, theirs):
        for n in lms.numbers:
            lms.hand_in(n, str(n))
    collect(course, ours.download(), ours.roster())
    before = placed(course)
    assert "right download" in collect(course, theirs.download(), fails=True)
    assert "nothing to undo" in collect(course, theirs.download(), more=["--undo"], fails=True)
    assert placed(course) == before


def test_one_who_left_the_roster_is_absent_and_not_missing(course):
    collect(course, {"s01.ipynb": "one"}, CANVAS)
    done = collect(course, None, CANVAS.rpartition('"Test, s03"')[0])
    assert (done["missing"], done["absent"], hand_ins(course, LAB)["s03"].absent) == (["s02"], ["s03"], True)
    assert collect(course, None, CANVAS)["missing"] == ["s02", "s03"]


@pytest.mark.parametrize("name", SYSTEMS)
def test_a_lasting_id_joins_a_new_login_to_the_old_one(course, second_lab, name):
    lms = MockLms(name, [1, 2])
    lms.hand_in(1, "first")
    collect(course, lms.download(), lms.roster())
    lms.logins[1] = "changed"
    lms.hand_in(1, "second")
    collect(course, lms.download(), lms.roster())
    lms.first_participant = 20
    collect(course, lms.download(), lms.roster(), second_lab)
    assert work(course) == work(course, second_lab) == {"s01": "second"}
    assert list(enrolled(course, second_lab)) == ["s01", "s02"] and questions(course, second_lab) == {}


@pytest.mark.parametrize(("lab", "other"), [("lab1_a", "lab10_b"), ("lab10_b", "lab1_a"), ("ps_1", "ps_10")])
def test_lab10_is_never_taken_for_lab1(course, lab, other):
    for name in (lab, other):
        course.source(name).parent.mkdir()
        course.source(name).write_bytes(course.source(LAB).read_bytes())
    short, wrong = (name.removesuffix("_a").removesuffix("_b") for name in (lab, other))
    files = {f"s01_{short}.ipynb": "1", f"{short}-s02.ipynb": "2", f"s03_{wrong}.ipynb": "3"}
    files[f"{wrong}-s03.ipynb"] = "3"
    collect(course, files, CANVAS, lab)
    assert work(course, lab) == {"s01": "1", "s02": "2"}
    table = read_class_list(sheet(course, f"id,{wrong} (7),{short} (8)\ns01,,\n"))
    assert lab_column(table, lab, "10 ways to split 1 pile") == 2


@pytest.mark.parametrize(
    "prefix",
    [
        "tests01_101_900{n}_",
        "s01 Test_11_assignsubmission_file/",
        "HW_s01_attempt_2026-01-30-15-00-00_",
        "1-7 - s01 Test - Jan 30, 2026 300 PM/",
        "s01/",
    ],
)
def test_an_ordinary_assignment_keeps_every_file(tmp_path, prefix):
    course = make_course(tmp_path / "course")
    names = [
        *(path.name for path in course.notebooks(HW)),
        "data/table.csv" if "/" in prefix else "table.csv",
    ]
    numbered = [name.replace(".ipynb", "-1.ipynb") if "{n}" in prefix else name for name in names]
    files = {prefix.format(n=n) + name: json.dumps(name) for n, name in enumerate(numbered)}
    done = collect(course, files, "id,name\ns01,s01 Test\n", HW)
    assert done["students"]["s01"]["files"] == sorted(names) and len(names) > 2
    assert all((course.submitted("s01", HW) / name).is_file() for name in names)


def test_flat_files_of_one_assignment_are_one_attempt(tmp_path):
    course = make_course(tmp_path / "course")
    files = {f"s01_{path.name}": path.name for path in course.notebooks(HW)}
    assert collect(course, files, lab=HW)["students"]["s01"]["files"] == sorted(files)


def test_the_exchanges_folder_becomes_the_rosters_student(course):
    put(course, "101", NOTEBOOK, "exchange")
    collect(course, None)
    collect(course, None, CANVAS)
    assert (work(course), list(enrolled(course, LAB))) == ({"101": "exchange"}, ["101", "s02", "s03"])


def test_work_that_is_taken_back_leaves_no_page_behind_and_no_feedback_goes_to_its_sender(course):
    collect(course, {"tests01_101_9001_a.ipynb": "sent for s02"}, CANVAS)
    for page in (pages := (course.autograded("s01", LAB), course.feedback("s01", LAB))):
        page.parent.mkdir(parents=True)
        page.write_text("sent for s02")
    collect(course, None, who=["tests01_101_9001_a.ipynb=s02"])
    assert (work(course), hand_ins(course, LAB)["s02"].place) == ({"s02": "sent for s02"}, None)
    assert not any(page.exists() for page in pages)


@pytest.mark.parametrize(
    "rows", ["1,s02,one\n2,s01,two\n", "2,s01,one\n1,s02,two\n"], ids=["login", "number"]
)
def test_when_two_students_swap_one_id_the_name_says_which_it_was(course, rows):
    collect(course, {"s01.ipynb": "1"}, "id,login,name\n1,s01,one\n2,s02,two\n")
    collect(course, None, f"id,login,name\n{rows}")
    assert {student: record.name for student, record in enrolled(course, LAB).items()} == {
        "s01": "one",
        "s02": "two",
    }
    assert work(course) == {"s01": "1"}


@pytest.mark.parametrize("name", SYSTEMS)
def test_taking_back_a_download_leaves_what_another_held_too(course, name):
    lms = MockLms(name, [1, 2, 3])
    lms.hand_in(1, "one")
    lms.hand_in(2, "two")
    first = lms.download()
    collect(course, first, lms.roster())
    before = work(course)
    lms.hand_in(2, "two again")
    lms.hand_in(3, "three")
    collect(course, lms.download(), lms.roster())
    after = work(course)
    collect(course, lms.download(), more=["--undo"])
    assert work(course) == before != after
    assert "nothing to undo" in collect(course, lms.download(), more=["--undo"], fails=True)
    collect(course, lms.download(), lms.roster())
    collect(course, first, more=["--undo"])
    assert work(course) == after


def test_an_earlier_attempt_that_is_put_back_by_hand_has_its_own_time(course):
    configure(course, POLICY)
    collect(course, {IN_BLACKBOARD("s01", 20): "on time", IN_BLACKBOARD("s01", 31): "late"}, BLACKBOARD)
    put(course, "s01", "a.ipynb", "on time")
    assert hand_ins(course, LAB)["s01"].question.command == f"course collect {LAB}"
    collect(course, None)
    found = hand_ins(course, LAB)["s01"]
    assert (work(course), found.time, found.question) == ({"s01": "on time"}, datetime(2026, 1, 20, 9), None)


def test_a_files_bare_name_is_answered_with_its_path(course):
    collect(course, {(path := "s01 Test_11_assignsubmission_file/a.ipynb"): "one"}, MOODLE)
    assert path in collect(course, None, who=["a.ipynb=nobody"], fails=True)
