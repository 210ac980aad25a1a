"""A mistake followed by its correction gives what no mistake would have, in each LMS."""

import copy
import os
import random
from contextlib import suppress
from dataclasses import replace

import pytest

from course.errors import CourseError
from course.intake.collect import Given, collect
from course.intake.derive import Change
from course.intake.present import hand_ins
from course.intake.roster import enrolled
from tests.intake.lms import DUE, SYSTEMS, MockLms
from tests.intake.mocks import kept, sheet, work, zipped
from tests.tiny import LAB

SEEDS = range(int(os.environ.get("HELD_OUT_SEEDS", 6)))
CLASS = [1, 2, 3, 4, 5]


def some_teams(dice):
    return {n: team for n in CLASS if (team := dice.choice(["Team A", "Team A", "Team B", "Team B", ""]))}


def give(course, lms, download=True, groups=True, **more):
    """Staff give a groups file unless the worksheet has the teams."""
    roster = sheet(course, lms.roster())
    path = zipped(course.root.parent / "download.zip", lms.download()) if download else None
    in_worksheet = lms.name == "moodle" and lms.knows_teams
    listed = sheet(course, lms.groups(), "groups.csv") if groups and not in_worksheet else None
    collect(change := Change(course, LAB, None), Given(path, roster, listed, **more))
    return change


def make_a_mistake(course, lms, earlier, dice):
    """Returns what was collected. Staff notice a wrong download or answer, and take it back."""
    kind = dice.choice(
        ["old", "old", "groups", "groups", "no groups", "part", "class", "id", "download", "who"]
    )
    wrong = copy.deepcopy(dice.choice(earlier))
    if kind == "groups":
        wrong.teams = some_teams(dice)
    elif kind == "part":
        wrong.numbers = dice.sample(CLASS, 3)
        wrong.teams = {n: team for n, team in wrong.teams.items() if n in wrong.numbers}
    elif kind == "class":
        wrong.numbers, wrong.teams = [6, 7, 8], {}
    elif kind == "id":
        wrong.logins = {dice.choice(CLASS): "earlier"}
    elif kind == "download":
        wrong = copy.deepcopy(lms)
        wrong.sent = [
            replace(s, content=f"an essay {s.content}", time=s.time.replace(2027)) for s in lms.sent
        ]
    done = give(course, wrong, groups=kind != "no groups")
    if kind == "download":
        give(course, wrong, undo=True)
    if kind == "who" and (own := [a for a in done.roster.attempts if a.owner and not a.undone]):
        attempt = dice.choice(own)
        for answer in (dice.choice(["nobody", *done.roster.students]), attempt.owner):
            give(course, wrong, download=False, who={attempt.digest[:12]: answer})
    return set(wrong.download().values())


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("name", SYSTEMS)
def test_after_any_mistakes_the_right_files_give_each_student_their_teams_latest_work(course, name, seed):
    dice = random.Random(f"{name} {seed}")
    lms, earlier = MockLms(name, CLASS, some_teams(dice), knows_teams=seed % 2 == 1), []
    for version in range(8):
        lms.hand_in(dice.choice(CLASS), f"version {version}")
        earlier.append(copy.deepcopy(lms))

    collected = set(lms.download().values())
    for _ in range(dice.randint(1, 4)):
        with suppress(CourseError):  # A refusal is a right answer to a mistake.
            collected |= make_a_mistake(course, lms, earlier, dice)
    give(course, lms)

    students = {int(r.keys["number"]) - 7000: s for s, r in enrolled(course, LAB).items() if r.is_present}
    found, lying = hand_ins(course, LAB), work(course)
    assert sorted(students) == CLASS and lying.keys() <= {*students.values()}
    for n, student in students.items():
        theirs = [s for s in lms.sent if lms.teams.get(s.number, s.number) == lms.teams.get(n, n)]
        assert lying.get(student) == (theirs[-1].content if theirs else None)
        assert found[student].question is None
        if theirs and name == "canvas":
            assert found[student].late == (theirs[-1].time > DUE)
        elif theirs:
            assert found[student].time == theirs[-1].time
    assert collected <= set(kept(course))
