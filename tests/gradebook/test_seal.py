import errno
import json
import os
from dataclasses import replace

import pytest

from course.errors import CourseError
from course.gradebook import seal
from course.gradebook.book import Book
from course.gradebook.decisions import Way
from course.gradebook.sending import may_go, record_sent
from course.gradebook.standings import standings
from course.intake.roster import Student, save_roster
from course.results import Result
from tests.gradebook.helpers import (
    ROUNDS_DOWN,
    editing_source,
    grade,
    nbgrader_scores,
    result,
    run,
    scores,
    seal_the_mean,
    set_points,
    store,
)
from tests.tiny import LAB, notebook, submit


def sealed(credit, digest, measured=True, grader="first", **others):
    made = result(mean=credit, **others)
    made.puzzles["mean"].sealed, made.puzzles["mean"].answer_digest = measured, digest
    made.puzzles["mean"].grader_digest = grader
    made.puzzles["mean"].details = {"accuracy": credit}
    return made


def hand_out(course):
    scored = [standing for standing in standings(course, LAB) if standing.items]
    return record_sent(course, LAB, scored, Way.GRADE, "course export")


def reasons(course, student="s01"):
    found = next(standing for standing in standings(course, LAB) if standing.student == student)
    return {wait.reason.name for wait in found.waits} - {"UNMARKED"}


def history(course):
    return [event.what for event in seal.read(course, LAB, "s01").history]


@pytest.fixture
def spent(course):
    store(course, "s01", sealed(0.5, "first"))
    hand_out(course)
    return course


def test_until_a_score_goes_out_a_new_answer_replaces_it(course):
    store(course, "s01", sealed(0.5, "first"))
    assert store(course, "s01", sealed(1, "second")).score == 6


def test_a_failed_model_or_grader_spends_nothing(course):
    store(course, "s01", sealed(0, "first", measured=False))
    broken = sealed(0.5, "first")
    broken.status = "grader_error"
    store(course, "s02", broken)
    hand_out(course)
    assert list(seal.records(course, LAB)) == []


def test_handing_in_the_same_answer_again_is_no_second_draw(spent):
    assert store(spent, "s01", sealed(0.75, "first")) == sealed(0.5, "first")


def test_a_changed_grader_moves_the_score_only_after_a_recorded_step(spent):
    fixed = sealed(0.75, "first", grader="fixed")
    kept = store(spent, "s01", fixed)
    assert kept.score == 4.5 and not kept.notes and "course seal regrade" in kept.staff_notes[0]

    assert run(spent, "seal", "regrade", "lab0", "--reason", "a wrong baseline").exit_code == 0
    assert store(spent, "s01", fixed) == fixed
    hand_out(spent)
    assert store(spent, "s01", sealed(1, "first", grader="third")).puzzles["mean"].credit == 0.75
    assert history(spent) == ["spent", "regrade allowed", "regraded"]
    assert seal.read(spent, LAB, "s01").history[-1].reason == "mean: 1.5 -> 2.25"


def test_a_regrade_lets_no_changed_answer_in(spent):
    seal.allow_regrade(spent, LAB, ["s01"], "a wrong baseline")
    assert store(spent, "s01", sealed(1, "second", grader="fixed")).score == 4.5


def with_estimate(model, estimate, credit=1):
    made = sealed(0.5, model, shout=credit)
    made.puzzles["shout"].sealed_with, made.puzzles["shout"].answer_digest = "mean", estimate
    return made


def test_an_estimate_is_sealed_with_its_model(course):
    store(course, "s01", with_estimate("model", "early"))
    store(course, "s01", with_estimate("model", "blank", 0))
    hand_out(course)
    kept = store(course, "s01", with_estimate("model", "in hindsight"))
    assert (kept.puzzles["shout"].answer_digest, kept.score, kept.held_back) == ("blank", 3.5, True)
    seal.reopen(course, LAB, ["s01"])
    assert store(course, "s01", with_estimate("model", "in hindsight")).score == 4.5


def test_the_same_file_is_recognised_under_another_digest(course):
    first, again = sealed(0.5, "old digest"), sealed(0.5, "new digest")
    first.puzzles["mean"].work_digest = again.puzzles["mean"].work_digest = "the file"
    store(course, "s01", first)
    hand_out(course)
    assert store(course, "s01", again).notes == []
    hand_out(course)
    assert store(course, "s01", sealed(0.5, "new digest")).notes == [] and history(course) == ["spent"]


def test_a_disk_that_fills_up_spends_no_seal(course, monkeypatch):
    for student in ("s01", "s02"):
        store(course, student, sealed(0.5, "first"))
    room = iter([None])

    def fsync(_):
        if next(room, "full"):
            raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(os, "fsync", fsync)
    with pytest.raises(OSError, match="No space"):
        hand_out(course)
    assert not list((course.root / "seals" / LAB).iterdir())


def test_last_terms_seal_gives_no_grade_to_a_student_who_handed_in_nothing(spent):
    spent.gradebook.unlink()
    found = store(spent, "s01", Result("missing", 6))
    assert found.status == "missing" and "spent seal" in found.staff_notes[0]


@pytest.mark.parametrize(
    "later",
    [sealed(1, "second"), sealed(0, "second", measured=False), sealed(0, "first", measured=False)],
    ids=["changed", "changed and failed", "failed"],
)
def test_a_later_answer_is_reported_but_does_not_count(spent, later):
    later.puzzles["shout"].credit = 0
    for _ in range(2):
        kept = store(spent, "s01", later)
    mean = kept.puzzles["mean"]
    assert (mean.credit, mean.details, len(mean.remarks), len(kept.notes)) == (0.5, {"accuracy": 0.5}, 1, 1)
    assert kept.held_back
    assert nbgrader_scores(spent) == {"s01": 2 + 1.5 + 0}
    assert "held back" in run(spent, "seal", "status", LAB).stdout


@pytest.mark.parametrize("status", ["missing", "unreadable"])
def test_losing_the_submission_keeps_the_result_at_todays_points(spent, status):
    set_points(spent, "test_mean", 10)
    with editing_source(spent) as cells:
        del cells["shout"], cells["test_shout"]
    kept = store(spent, "s01", Result(status, 12, ["The cause."]))
    assert (kept.score, kept.max_score, kept.notes[0]) == (2 + 5, 12, "The cause.")
    assert status in kept.notes[1] and status in kept.puzzles["mean"].message


def test_a_graders_fault_is_not_hidden_and_loses_no_seal(spent):
    assert store(spent, "s01", Result("grader_error", 6)).score is None
    elsewhere = sealed(1, "second")
    elsewhere.status = elsewhere.puzzles["shout"].outcome = "grader_error"
    kept = store(spent, "s01", elsewhere)
    assert (kept.score, kept.puzzles["mean"].credit) == (None, 0.5)
    assert store(spent, "s01", sealed(1, "second")).score == 4.5


def test_the_seal_outlives_the_gradebook(spent):
    spent.gradebook.unlink()
    assert store(spent, "s01", sealed(1, "second")).score == 4.5


def test_an_old_gradebook_cannot_hand_out_a_second_score(course):
    store(course, "s01", sealed(1, "second"))
    backup = course.gradebook.read_bytes()
    store(course, "s01", sealed(0.5, "first"))
    hand_out(course)
    course.gradebook.write_bytes(backup)
    with Book(course) as book:
        assert "UNGRADED" in reasons(course) and not book.is_current(LAB, "s01")


@pytest.mark.parametrize("new", [("other model", "early"), ("model", "later"), None])
def test_a_reopened_seal_waits_for_something_new_and_is_spent_again(course, new):
    store(course, "s01", with_estimate("model", "early"))
    assert (hand_out(course), hand_out(course)) == (1, 0)
    assert run(course, "seal", "reopen", "lab0", "s01", "--reason", "wrong file").exit_code == 0
    assert reasons(course) == {"REOPENED"}
    store(course, "s01", with_estimate(*new)) if new else run(course, "adjust", LAB, "s01", "--accept")
    assert (reasons(course), hand_out(course)) == (set(), 1)
    assert store(course, "s01", sealed(1, "third")).puzzles["mean"].credit == 0.5
    assert history(course) == ["spent", "reopened", "spent"]
    assert "wrong file" in run(course, "seal", "status", LAB).stdout


def test_a_new_member_brings_a_team_no_second_sealed_score(course):
    def grade_team(made, *members):
        save_roster(course, LAB, {student: Student(team="Red") for student in members})
        for student in members:
            store(course, student, made)
        return {s.student: s.puzzles["mean"].score for s in standings(course, LAB)}

    grade_team(sealed(0.5, "first"), "s01", "s02")
    assert record_sent(course, LAB, standings(course, LAB)[:1], Way.FEEDBACK, "course feedback") == 2
    assert grade_team(sealed(0.5, "first"), "s01", "s02", "s03") == {"s01": 1.5, "s02": 1.5, "s03": 1.5}
    assert grade_team(sealed(1, "second"), "s01", "s02", "s03") == {"s01": 1.5, "s02": 1.5, "s03": None}
    joined = standings(course, LAB)[2]
    assert joined.result.puzzles["mean"].details == {} and joined.waits[-1].command(LAB, ["s03"]).endswith(
        "--alone"
    )

    run(course, "seal", "reopen", LAB, "s03")
    assert grade_team(sealed(1, "second"), "s01", "s02", "s03") == {"s01": 3, "s02": 3, "s03": 3}


def test_who_leaves_a_team_keeps_the_sealed_score_but_not_the_teams_work(course):
    save_roster(course, LAB, {"s01": Student(team="Red")})
    store(course, "s01", sealed(0.5, "first"))
    hand_out(course)
    save_roster(course, LAB, {"s01": Student()})
    assert store(course, "s01", Result("missing", 6)).status == "missing"
    kept = store(course, "s01", sealed(1, "second")).puzzles["mean"]
    assert kept.credit == 0.5 and "def mean" not in kept.code


def test_a_provisional_score_or_a_look_at_the_term_spends_nothing(course):
    store(course, "s01", replace(with_estimate("model", "early"), written={"why": ""}))
    (standing,) = standings(course, LAB)
    so_far = may_go(standing, provisional=True)
    assert (so_far.total, so_far.withheld, list(so_far.result.puzzles)) == (2, ("mean", "shout"), ["total"])
    assert record_sent(course, LAB, [so_far], Way.FEEDBACK, "course feedback") == 0
    assert may_go(standing).final and not may_go(standing, whole_term=True).final


def test_only_a_spent_seal_reopens(spent):
    done = run(spent, "seal", "reopen", LAB, "s02")
    assert done.exit_code == 1 and "s02 has no spent seal" in done.stderr


@pytest.mark.parametrize(
    "damage",
    [
        lambda record: b"",
        lambda record: b"\xff\0{",
        lambda record: [record],
        lambda record: record | {"spent": ["mean"]},
        lambda record: record | {"spent": {"gone": "first"}},
        lambda record: record | {"result": record["result"] | {"puzzles": None}},
    ],
)
def test_a_damaged_record_is_no_open_seal_and_can_be_repaired(spent, damage):
    path = spent.root / "seals" / LAB / "s01.json"
    content = damage(json.loads(path.read_bytes()))
    path.write_bytes(content if isinstance(content, bytes) else json.dumps(content).encode())
    with pytest.raises(CourseError, match=f"damaged.*course seal repair {LAB} s01"):
        store(spent, "s01", sealed(1, "second"))
    assert run(spent, "seal", "repair", LAB, "s01").exit_code == 0
    assert store(spent, "s01", sealed(1, "second")).score == 4.5 and history(spent) == ["repaired"]


def test_a_whole_record_or_a_newer_one_is_not_repaired(spent):
    assert "is not damaged" in run(spent, "seal", "repair", LAB, "s01").stderr
    (spent.root / "seals" / LAB / "s01.json").write_text(json.dumps({"format": seal.STORED.version + 1}))
    assert "newer release" in run(spent, "seal", "repair", LAB, "s01").stderr


@pytest.mark.slow
def test_the_whole_story_with_the_engine(course):
    seal_the_mean(course)
    submit(course, "s01", notebook(mean=ROUNDS_DOWN))
    assert scores(grade(course)) == {"s01": 4.5}
    assert run(course, "export", LAB, "--out", "grades.csv").exit_code == 0
    assert grade(course)["graded"] == []

    submit(course, "s01", notebook())
    report = grade(course)
    assert scores(report) == {"s01": 4.5} and seal.KEPT in report["students"]["s01"]["notes"][0]
    submit(course, "s01", notebook(mean=ROUNDS_DOWN))
    assert grade(course)["students"]["s01"]["notes"] == []
    submit(course, "s01", notebook())
    grade(course)

    run(course, "seal", "reopen", LAB, "s01")
    report = grade(course)
    assert scores(report) == {"s01": 6} and report["students"]["s01"]["notes"] == []
