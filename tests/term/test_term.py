"""Seeded random terms. HELD_OUT_TERMS=50 runs that many for each LMS. A failure prints its steps."""

import os
import random
from contextlib import contextmanager

import pytest

from course import clock
from course.gradebook import seal
from course.gradebook.standings import Standing, standings
from course.gradebook.waits import Reason
from tests.term.model import STUDENTS
from tests.term.sites import SITES
from tests.term.term import Term
from tests.tiny import LAB

TERMS, STEPS = int(os.environ.get("HELD_OUT_TERMS", 2)), 30
pytestmark = pytest.mark.slow


@contextmanager
def opened(folder, lms, seed):
    rules = {"sealed": seed % 3 == 1, "due": seed % 5 != 2, "penalty": seed % 7 != 3}
    term = Term(folder, SITES[lms], **rules)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(clock, "now", lambda: term.model.now)
        try:
            yield term
        except Exception as error:
            error.add_note("\n".join([f"{lms}, seed {seed}, {rules}", *term.steps]))
            raise


def some_teams(term, rng):
    teams = {student: rng.choice("AAB-") for student in sorted(term.enrolled - term.erased)}
    return {student: f"Team {name}" for student, name in teams.items() if name != "-"} or {"s11": "Team A"}


def begin(term, rng):
    for student in ["s11", *rng.sample(STUDENTS[1:], rng.choice([2, 2, 3]))]:
        term.hand_in(student, rng.choice(term.unused_versions(student)))
        term.wait(rng.choice([0, 1, 20]))
    term.collect(term.download(), some_teams(term, rng) if rng.random() < 0.5 else None)


def to_mark(model):
    return [
        s for s in sorted(model.students - model.excused) if model.has_score(s) and model.work(s).answered
    ]


def catch_up(term, rng):
    """The usual round, without which few terms would get as far as a final result."""
    term.wait(40)
    term.collect(term.download())
    term.grade()
    if unmarked := [s for s in to_mark(term.model) if term.model.work(s) not in term.model.marks]:
        term.mark(unmarked, rng.randrange(201) / 100)


def settle(term, student):
    """What staff do about the rows of the table that need a decision."""
    waits = term.model.waits
    if "flag" in waits(student):
        term.mark([student], term.model.marks[term.model.work(student)] + 0.01)
    if "review" in waits(student):
        term.review(student)
    if "time" in waits(student):
        term.give_time(student)
    for rows in ({"new work", "other work"}, {"login"}):
        if waits(student) & rows:
            term.accept(student)


def take_a_step(term, rng):
    model, zeros = term.model, rng.random() < 0.5
    student = rng.choice(sorted(model.students))
    versions = term.unused_versions(student) if student in term.enrolled else []
    scored, may_go = model.has_score(student) and student not in model.excused, student != "s11"
    steps = [
        (5, versions, lambda: term.hand_in(student, rng.choice(versions))),
        (1, versions and term.enrolled == set(STUDENTS), lambda: term.take_email(student, versions[0])),
        (0.7, True, lambda: term.rename(student)),
        (2, True, lambda: term.wait(rng.choice([3, 30]))),
        (2, True, lambda: term.collect(term.download())),
        (3, True, lambda: term.collect(rng.choice(term.downloads))),
        (3, True, lambda: (term.collect(term.download(), some_teams(term, rng)), term.grade())),
        (1.5, model.due, lambda: term.extend(student, rng.choice([1, 2, 5]))),
        (3, True, term.grade),
        (5, True, lambda: catch_up(term, rng)),
        (
            2,
            student in to_mark(model),
            lambda: term.mark([student], rng.randrange(100) / 100, rng.random() < 0.3),
        ),
        (3, scored, lambda: term.adjust(student, rng.choice([0, 0.5, 1]), alone=rng.random() < 0.4)),
        (0.7, student not in model.excused, lambda: term.excuse(student)),
        (4, True, lambda: [settle(term, each) for each in sorted(model.students)]),
        (1, True, lambda: term.change_login(student)),
        (1, may_go and term.enrolled - {student} > {"s11"}, lambda: term.leave_or_return(student)),
        (0.5, may_go and not term.erased, lambda: term.erase(student)),
        (0.7, model.graded, term.lose_gradebook),
        (3, True, lambda: term.upload_grades(zeros)),
        (2, True, lambda: term.export_table(zeros)),
        (1, True, lambda: term.export_term(zeros)),
        (1, True, term.export_so_far),
        (4, True, term.send_feedback),
    ]
    weights, possible = zip(*((weight, step) for weight, allowed, step in steps if allowed), strict=True)
    rng.choices(possible, weights)[0]()


def finish(term, rng):
    """No result waits for ever."""
    term.wait(200)
    catch_up(term, rng)
    for student in sorted(term.model.students):
        settle(term, student)
    term.check_status()
    assert not any(map(term.model.waits, term.model.students))
    term.check_decisions()
    term.upload_grades(zeros=True)
    grades = term.export_table(zeros=True)
    term.send_feedback()
    assert term.status()["next"] == []
    return grades


def live_through(folder, lms, seed):
    rng = random.Random(f"{lms} {seed}")
    with opened(folder, lms, seed) as term:
        begin(term, rng)
        for _ in range(STEPS):
            take_a_step(term, rng)
            term.check_status()
        finish(term, rng)


@pytest.mark.parametrize("seed", range(TERMS))
@pytest.mark.parametrize("lms", SITES)
def test_a_term_agrees_with_the_model(tmp_path, lms, seed):
    live_through(tmp_path, lms, len(SITES) * seed + list(SITES).index(lms))


def test_an_unreadable_file_after_a_spent_seal_leaves_the_earlier_result(tmp_path):
    with opened(tmp_path, "Canvas", 7) as term:
        term.hand_in("s14", 2)
        catch_up(term, random.Random(0))
        first = term.export_table()
        term.hand_in("s14", 1)
        catch_up(term, random.Random(0))
        assert term.export_table() == first != {}


def mark_by_content(term):
    for student in to_mark(term.model):
        term.mark([student], term.model.work(student).version / 2)


def grades_after(folder, lms, seed, *, mistakes):
    rng = random.Random(f"{lms} {seed}")
    with opened(folder, lms, seed) as term:
        for student in [*STUDENTS, *rng.sample(STUDENTS, 2)]:
            term.hand_in(student, rng.choice(term.unused_versions(student)))
            term.download()
        term.wait(100)
        teams, right = some_teams(term, rng), term.download()
        term.leave_or_return("s13")
        without_s13, wrong_teams = term.download(), some_teams(term, rng)
        term.leave_or_return("s13")
        if mistakes:
            for download in rng.sample([term.downloads[3], without_s13], 2):
                term.collect(download, wrong_teams if download is without_s13 else None)
                term.grade()
                mark_by_content(term)
        term.collect(right, teams)
        term.grade()
        mark_by_content(term)
        return finish(term, rng)


@pytest.mark.parametrize("seed", range(TERMS // 2))
@pytest.mark.parametrize("lms", SITES)
def test_a_corrected_mistake_leaves_no_trace(tmp_path, lms, seed):
    """An old download, a roster that lacks a student, and wrong groups, each graded and marked."""
    seed = len(SITES) * seed + list(SITES).index(lms)
    corrected, clean = (grades_after(tmp_path / str(m), lms, seed, mistakes=m) for m in (True, False))
    assert corrected == clean and len(clean) == len(STUDENTS)


def ignoring(reason):
    return Standing, "final", property(lambda standing: all(w.reason is reason for w in standing.waits))


# Each with one of the terms above, which are sound without it.
FAULTS = {
    "unmarked work goes out": (ignoring(Reason.UNMARKED), "Canvas", 4),
    "no seal is spent": ((seal, "write", lambda *arguments: None), "Moodle", 1),
}


@pytest.mark.parametrize("fault", FAULTS)
def test_the_model_notices_a_broken_rule(tmp_path, monkeypatch, fault):
    patch, lms, seed = FAULTS[fault]
    monkeypatch.setattr(*patch)
    with pytest.raises(AssertionError, match="and not"):
        live_through(tmp_path, lms, seed)


def test_the_model_notices_a_private_reason_in_a_teams_page(tmp_path, monkeypatch):
    with opened(tmp_path, "Canvas", 0) as term:
        term.hand_in("s11", 1)
        term.collect(term.download(), {"s11": "Team A", "s12": "Team A"})
        catch_up(term, random.Random(0))
        term.adjust("s11", 0, alone=True)
        term.send_feedback()
        personal = standings(term.course, LAB)[0]
        monkeypatch.setattr(Standing, "as_team", property(lambda _: personal))
        with pytest.raises(AssertionError, match="s1.'s page"):
            term.send_feedback()
