"""Each reason why a result is not final, in plain words and with the command that settles it."""

import shlex
from collections.abc import Sequence
from enum import Enum
from typing import NamedTuple

from course.gradebook.rubric import short_digest

ACCEPT = "course adjust {lab} {students} --accept"
COLLECT = "course collect {lab} DOWNLOAD"
GRADE = "course grade {lab}"
SCORE = "course adjust {lab} {student} --puzzle {detail} --points X --reason TEXT"


class Reason(Enum):
    """In the order in which staff should settle them. Capitals in a command are for staff to fill in."""

    NOT_DUE = "their deadline is still ahead", ""
    NOT_COLLECTED = "the lab was not collected since their deadline", COLLECT
    SEAL_EXTENSION = "the lab is sealed, and an extension is still running (see --despite-extensions)", ""
    NO_DUE_DATE = "the lab is sealed and has no due date", "course export {lab} --out FILE"
    UNCLAIMED_FILE = "a file that matched nobody may be theirs", f"{COLLECT} --who FILE={{student}}"
    QUESTION = "collecting left a question about their work", "course collect {lab}"
    CLOSED_FOLDER = "you may not read their folder in submitted/: fix its permissions", GRADE
    UNGRADED = "their present work is not graded with the present graders", GRADE
    GRADER_FAILED = "a grader failed", GRADE
    GRADEBOOK_LOST = (
        "the gradebook was lost or replaced, so the last things typed in formgrader may be gone",
        "course adjust {lab} --everyone --accept",
    )
    RUBRIC = "a rubric does not add up: fix it in source/", "course validate {lab}"
    UNMARKED = "a written answer is not marked", "course mark {lab} --out marking"
    FLAGGED = "a marker flagged an answer", "course mark {lab} --out marking --flagged"
    REVIEW = "a puzzle needs review", SCORE
    TEAM_SEAL = "their team has had its sealed score, so a puzzle needs review", f"{SCORE} --alone"
    OTHER_WORK = "an adjustment was made for other work: keep it, or use --undo", ACCEPT
    NEW_WORK = "new work came after their feedback went out", ACCEPT
    REOPENED = "their seal was reopened, and nothing new has come", ACCEPT
    LOGIN = "the login in their notebook is not their own", ACCEPT
    NO_TIME = (
        "their work is late, and its time is not known",
        "course adjust {lab} {students} --handed-in TIME",
    )
    UNREAD_EXTENSION = (
        "their extension in Moodle cannot be read",
        "course extend {lab} {student} --until TIME",
    )

    def __init__(self, words: str, pattern: str) -> None:
        self.words, self.pattern = words, pattern

    @property
    def can_be_accepted(self) -> bool:
        return self.pattern == ACCEPT or self is Reason.UNCLAIMED_FILE


class Wait(NamedTuple):
    reason: Reason
    detail: str = ""  # Such as the deadline, the puzzle or the login.
    own_command: str = ""  # Where it is more exact than the reason's.

    def command(self, lab: str, students: Sequence[str]) -> str:
        """Empty if only time settles it."""
        names = {"student": shlex.join(students[:1]), "students": shlex.join(students)}
        return self.own_command or self.reason.pattern.format(
            lab=shlex.quote(lab), detail=self.detail, **names
        )

    @property
    def key(self) -> str:
        """Staff accept one wait, and not every later one of its kind. The files alone fix the login."""
        return short_digest((self.reason.name, "" if self.reason is Reason.LOGIN else self.detail), 12)
