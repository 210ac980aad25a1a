"""What staff decided about a lab, and what they sent out. None of it can be computed again.

It lies in rosters/decisions/<lab>.json, so it outlives gradebook.db. Each decision names the work that it was
made for. Whom it reaches today is worked out each time.
"""

import getpass
from collections import defaultdict
from collections.abc import Mapping
from contextlib import suppress
from datetime import datetime
from enum import Enum, StrEnum
from pathlib import Path
from typing import NamedTuple

from msgspec import Struct

from course import clock
from course.folder import Course
from course.gradebook.rubric import Tick, short_digest
from course.stored import Format

STORED = Format(1, "Restore it from a backup. Or delete it, and enter the lab's adjustments again.")


class Work(Struct, frozen=True):
    """Submitted files, and whose they are."""

    digest: str = ""
    students: tuple[str, ...] = ()
    team: str = ""


class Kind(StrEnum):
    MARK = "mark"
    SCORE = "score"  # Of one puzzle or question. The value is a share of its points.
    EXTRA = "extra credit"  # On one puzzle or question.
    BONUS = "bonus"
    TOTAL = "total"
    EXCUSE = "excuse"
    HANDED_IN = "handed in"
    ACCEPT = "accepted"


class Scope(Enum):
    TEAM = "team"  # Whoever has the work.
    FORMGRADER = "formgrader"  # One member, and the team-mates who have no decision of their own.
    ALONE = "alone"
    EVERYONE = "everyone"


class Decision(Struct, kw_only=True, omit_defaults=True):
    kind: Kind = Kind.MARK
    scope: Scope = Scope.TEAM
    work: Work = Work()
    name: str = ""  # A puzzle or a question.
    version: str = ""  # A digest of that answer, with all that it rests on.
    text: str = ""  # A digest of its written part.
    value: float | None = None


class Mark(Decision, kw_only=True):
    """The value is a share of the question's points. A puzzle's mark is only a comment."""

    ticks: list[Tick] = []
    comment: str = ""
    flag: str = ""  # A marker's note for the instructor.
    marker: str = ""  # Empty if the score came from formgrader.
    source: str = ""  # The marker, with the browser that the mark came from.
    markers_comment: str = ""  # As that source last gave it.
    merged: dict[str, tuple[int, str]] = {}  # By source: the time and digest of its latest line.


class Adjustment(Decision, kw_only=True):
    reason: str = ""
    made: str = ""  # When, and by whom.
    undone: str = ""  # The same.
    replaces: bool = False  # One for everyone is only a lowest score, unless staff said this.
    time: datetime | None = None
    accepted: list[str] = []  # The keys of waits.

    @property
    def who(self) -> str:
        return "everyone" if self.scope is Scope.EVERYONE else ", ".join(self.work.students) or self.work.team

    def what(self, points: Mapping[str, float]) -> str:
        """`points` is what each puzzle and question is worth."""
        if self.name and self.name not in points:
            return f"{self.name}, which has left the lab"
        if self.kind is Kind.SCORE:
            most = points[self.name]
            return f"{self.name}: {round((self.value or 0) * most, 2):g} of {most:g}"
        if self.time:
            return f"{self.kind.value} {self.time:%Y-%m-%d %H:%M %Z}"
        value = "" if self.value is None else f"{self.value:g}"
        return f"{self.name} {self.kind.value} {value}".strip()


class Way(Enum):
    GRADE = "grade"
    FEEDBACK = "feedback"
    UPLOAD = "upload"  # A grade that went out in the LMS's own file.
    LEFT_OUT = "left out"  # Of an upload, as the LMS's file had no row for them.


class Sent(Struct):
    at: datetime
    total: float | None = None
    digest: str = ""  # Of all that went out.
    provisional: bool = False
    explained: str = ""  # The work whose mistakes a final page showed.


class Decisions(Struct):
    marks: list[Mark] = []  # The oldest first.
    adjustments: list[Adjustment] = []  # The same, with those that were undone.
    dealt: dict[str, str] = {}  # By an answer's code: the marker whose page has it.
    sent: dict[str, dict[Way, Sent]] = {}  # By student.
    typed: dict[str, str] = {}  # By a digest of each merged line that was typed: the answer that it marked.
    graded: datetime | None = None  # The last grading run.
    edition: int = 0  # It rises with each change. gradebook.db has the same, unless either file was replaced.
    lost: bool = False  # Some decisions may be gone, and staff have yet to accept that.


class Claim(NamedTuple):
    """A decision that concerns a student."""

    decision: Decision
    same_files: bool


def decisions_path(course: Course, lab: str) -> Path:
    return course.root / "rosters" / "decisions" / f"{lab}.json"


def answer_code(lab: str, question: str, student: str) -> str:
    """Pages and marks files have this in place of an id. The letter keeps it text in a spreadsheet."""
    return "a" + short_digest((lab, question, student), 12)


def user() -> str:
    with suppress(KeyError, OSError):  # A container's user may have no name.
        return getpass.getuser()
    return "unknown"


def signed() -> str:
    return f"{clock.now():%Y-%m-%d %H:%M} UTC by {user()}"


def works_of(digests: Mapping[str, str], teams: Mapping[str, str]) -> dict[str, Work]:
    """By student. Team-mates with the same files have one work between them."""
    keys = {s: (digest, teams.get(s, ""), "" if s in teams else s) for s, digest in digests.items()}
    students = defaultdict(list)
    for student, key in sorted(keys.items()):
        students[key].append(student)
    return {student: Work(key[0], tuple(students[key]), key[1]) for student, key in keys.items()}


def claims(decisions: Decisions, works: Mapping[str, Work]) -> dict[str, list[Claim]]:
    """By student. A decision goes with its files. If nobody has them now, it concerns those who had them."""
    teams = defaultdict(list)
    for student, work in works.items():
        teams[work.team].append(student)
    found = defaultdict(list)
    for decision in (*decisions.marks, *(a for a in decisions.adjustments if not a.undone)):
        work, alone = decision.work, decision.scope is Scope.ALONE
        team = teams.get(work.team, []) if work.team and not alone else []
        authors = [student for student in work.students if student in works]
        holders = [student for student in team if works[student].digest == work.digest]
        for student in authors if not holders else ():
            if works[student].digest == work.digest:
                holders += [student] if alone else works[student].students
        if decision.scope is Scope.EVERYONE:
            holders = list(works)
        for student in dict.fromkeys(holders or team or authors):
            found[student].append(Claim(decision, bool(holders)))
    return found
