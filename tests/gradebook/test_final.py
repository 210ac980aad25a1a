"""The rule of what is final, row by row. The rows on marks, adjustments and seals are tested with those."""

import os
import shlex
import shutil
from dataclasses import replace
from datetime import datetime

import pytest

from course import __version__, clock
from course.gradebook.book import Book
from course.gradebook.decisions import Way
from course.gradebook.sending import may_go, record_sent
from course.gradebook.standings import by_reason, standings
from course.gradebook.waits import Reason, Wait
from course.intake.roster import Student, save_roster
from course.results import Result
from tests.intake.mocks import CANVAS, POLICY, collect, configure
from tests.marking.conftest import course, graded_once  # noqa: F401
from tests.marking.helpers import result, run, standing, store, waits
from tests.tiny import LAB

BLANK = result("", "")


@pytest.fixture
def done(course):
    """Four students whose results are final."""
    store(course, s01=BLANK, s02=BLANK, s03=BLANK)
    assert waits(course) == {}
    return course


@pytest.fixture
def set_clock(monkeypatch):
    return lambda time: monkeypatch.setattr(
        clock, "now", lambda: datetime.fromisoformat(f"2026-{time}-05:00")
    )


def note_graded(folder):
    with Book(folder) as book:
        book.note_graded(LAB)


def paste(folder, reason, **capitals):
    command = Wait(reason).command(LAB, [s.student for s in by_reason(standings(folder, LAB))[reason]])
    return run(folder, *(capitals.get(word, word) for word in shlex.split(command)[1:]))


def with_puzzle(**fields):
    return replace(BLANK, puzzles=BLANK.puzzles | {"mean": replace(BLANK.puzzles["mean"], **fields)})


def test_each_student_waits_for_their_own_deadline_and_for_grading_after_it(done, set_clock):
    done = configure(done, POLICY)
    save_roster(done, LAB, {"s05": Student()})
    run(done, "extend", LAB, "s05", "--until", "2026-02-03 23:59")
    set_clock("01-31 00:10")  # Within the grace period.
    note_graded(done)
    assert list(waits(done).values()) == [{"NOT_DUE"}] * 5
    set_clock("01-31 00:20")
    assert waits(done)["s01"] == {"UNGRADED"}
    note_graded(done)
    assert waits(done) == {"s05": {"NOT_DUE"}}

    store(done, s01=with_puzzle(sealed=True))
    assert waits(done)["s02"] == {"SEAL_EXTENSION"}
    assert may_go(standing(done, "s01"), despite_extensions=True).final
    set_clock("02-04 00:20")
    assert waits(done) == {"s05": {"UNGRADED"}}


def test_changed_files_or_graders_a_fault_and_a_run_without_guards_wait_for_grading(done):
    store(done, s01=Result("grader_error", 6), s02=replace(BLANK, guarded=False))
    path = done.submitted("s03", LAB) / "answers.txt"
    before = path.stat()
    path.write_bytes(path.read_bytes().swapcase())
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert waits(done) == {"s01": {"GRADER_FAILED"}, "s02": {"UNGRADED"}, "s03": {"UNGRADED"}}
    with (done.graders(LAB) / "test_mean.py").open("a") as grader:
        grader.write("LIMIT = 2\n")
    with Book(done) as book:
        assert waits(done)["s04"] == {"UNGRADED"} and not book.is_current(LAB, "s04")


def test_new_work_after_final_feedback_is_held_each_time(done):
    record_sent(done, LAB, [may_go(standing(done, "s02"), provisional=True)], Way.FEEDBACK, "a test")
    for attempt in ("second", "third"):
        record_sent(done, LAB, [standing(done, "s01")], Way.FEEDBACK, "a test")
        assert not standing(done, "s01").changed_since(Way.FEEDBACK)
        store(done, s01=with_puzzle(code=attempt), s02=with_puzzle(code=attempt))
        assert waits(done) == {"s01": {"NEW_WORK"}} and standing(done, "s01").changed_since(Way.FEEDBACK)
        paste(done, Reason.NEW_WORK)
        assert waits(done) == {}


def test_a_login_that_is_not_their_own_is_held_but_its_owner_is_not(done):
    logins = {
        "a": "a",
        "b": "A@example.org",
        "c": "shared",
        "d": "Shared",
        "e": "unlisted",
        "f": "a",
        "g": "s01",
    }
    save_roster(done, LAB, {s: Student(team="Red" if s in "af" else "") for s in logins})
    store(done, s01=Result("missing", 6))
    shutil.rmtree(done.root / "submitted" / "s01")
    store(done, **{student: with_puzzle(login=login) for student, login in logins.items()})
    held = {s.student: s.waits[0].detail for s in by_reason(standings(done, LAB))[Reason.LOGIN]}
    assert held == {
        "b": "'A@example.org' belongs to a",
        "c": "'shared' is also used by d",
        "d": "'Shared' is also used by c",
        "g": "'s01' belongs to the example",
    }
    run(done, "adjust", LAB, "--everyone", "--accept")
    run(done, "adjust", LAB, "b", "--puzzle", "mean", "--points", 0, "--reason", "Not your case.")
    assert "c d g --accept" in Wait(Reason.LOGIN).command(LAB, list(waits(done)))
    paste(done, Reason.LOGIN)
    assert waits(done) == {}


def test_late_work_without_a_time_waits_for_one_also_when_it_is_sent_again(done):
    done = configure(done, POLICY)
    collect(done, {"s01_LATE_101_9001_a.ipynb": "one", "s02_102_9002_a.ipynb": "two"}, CANVAS)
    store(done, s01=BLANK, s02=BLANK)
    assert waits(done) == {"s01": {"NO_TIME"}}
    assert "20% of the lab's points off, now final" in paste(done, Reason.NO_TIME, TIME="2026-02-01 09:00")
    assert (waits(done), standing(done, "s01").total) == ({}, 6 - 2.2)
    store(done, s01=with_puzzle(code="sent again"))
    assert waits(done) == {"s01": {"NO_TIME"}}
    run(done, "adjust", LAB, "--everyone", "--handed-in", "2026-01-31 09:00")
    assert [standing(done, student).total for student in ("s01", "s02")] == [6 - 1.1, 6]
    assert waits(configure(done, POLICY.replace("percent_per_day = 10", ""))) == {}


def test_work_that_escapes_a_penalty_for_want_of_a_time_is_named(done):
    assert "no penalty" not in run(done, "status", LAB)
    done = configure(done, POLICY)
    run(done, "adjust", LAB, "s02", "--handed-in", "2026-01-29 09:00")
    assert "no penalty is taken: s01, s03, s04." in run(done, "status", LAB)
    collect(done, {"s01_101_9001_a.ipynb": "one"}, CANVAS)
    store(done, s01=BLANK)
    assert "no penalty is taken: s03, s04." in run(done, "status", LAB)


def test_status_says_when_the_course_is_from_another_release(done):
    (done.root / "vendor").mkdir(exist_ok=True)
    (done.root / "vendor/held_out-1.0.0-py3-none-any.whl").touch()
    assert "This course is from release 1.0.0" in run(done, "status")
    (done.root / f"vendor/held_out-{__version__}-py3-none-any.whl").touch()
    assert "course upgrade" not in run(done, "status")
