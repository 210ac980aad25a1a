import json

import pytest

from course.errors import CourseError
from course.gradebook import seal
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
    stored,
)
from tests.tiny import LAB, notebook, submit


def sealed(credit, digest, measured=True, grader="first", **others):
    made = result(mean=credit, **others)
    made.puzzles["mean"].sealed, made.puzzles["mean"].answer_digest = measured, digest
    made.puzzles["mean"].grader_digest = grader
    made.puzzles["mean"].details = {"accuracy": credit}
    return made


def hand_out(course):
    seal.spend(course, LAB, stored(course).items(), "course feedback")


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


def test_the_same_answer_regrades_and_that_is_what_is_kept(spent):
    mended = sealed(0.75, "first", grader="mended")
    assert store(spent, "s01", mended) == mended
    assert store(spent, "s01", sealed(1, "second")).puzzles["mean"].credit == 0.75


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
    assert seal.is_held_back(kept)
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
    assert store(spent, "s01", Result("missing", 6)).score == 4.5
    assert store(spent, "s01", sealed(1, "second")).score == 4.5


def test_the_seal_outlives_the_gradebook(spent):
    spent.gradebook.unlink()
    assert store(spent, "s01", sealed(1, "second")).score == 4.5


def test_an_old_gradebook_cannot_hand_out_a_second_score(spent):
    with pytest.raises(CourseError, match="not the one given out"):
        seal.spend(spent, LAB, [("s01", sealed(1, "second"))], "course export")


def test_reopening_is_recorded_and_gives_one_more_score(spent):
    assert run(spent, "seal", "reopen", "lab0", "s01", "--reason", "wrong file").exit_code == 0
    hand_out(spent)  # The old score again, which must not close it.
    assert store(spent, "s01", sealed(0.25, "second")).score == 3.75
    hand_out(spent)
    hand_out(spent)
    assert store(spent, "s01", sealed(1, "third")).score == 3.75
    assert history(spent) == ["spent", "reopened", "spent"]
    assert "wrong file" in run(spent, "seal", "status", LAB).stdout


def test_only_a_spent_seal_reopens(spent):
    done = run(spent, "seal", "reopen", LAB, "s02")
    assert done.exit_code == 1 and "s02 has no spent seal" in done.stderr


@pytest.mark.parametrize(("text", "cause"), [("{", "damaged"), (json.dumps({"format": 2}), "newer release")])
def test_a_record_that_cannot_be_read_is_no_open_seal(spent, text, cause):
    (spent.root / "seals" / LAB / "s01.json").write_text(text)
    with pytest.raises(CourseError, match=cause):
        store(spent, "s01", sealed(1, "second"))
    assert stored(spent)["s01"].score == 4.5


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
