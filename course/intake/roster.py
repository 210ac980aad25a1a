"""rosters/<lab>.json: who is in the class, what each handed in, and how the LMS knows them."""

import json
from dataclasses import asdict, dataclass, field
from pathlib import Path

from course.errors import CourseError
from course.files import write_whole
from course.folder import Course

FORMAT = 1
ONE_LAB_KEYS = ("moodle", "anonymous")  # The LMS gives these out afresh for every assignment.


@dataclass
class Attempt:
    digest: str  # Of the files' names and contents.
    files: list[str]
    lms: str  # canvas, moodle, blackboard or plain
    prefix: str = (
        ""  # What the LMS put before the file's own name. It finds the student by it on the way back.
    )
    time: str = ""  # ISO 8601, without an offset where the LMS gave none.
    serial: int = 0  # Canvas's attachment id, which rises with time.
    late: bool = False  # The LMS's own flag.
    stamp: str = ""  # What was written to timestamp.txt.


@dataclass
class Student:
    name: str = ""
    # By kind: canvas, moodle, anonymous, login, id (a class list's), email, number. Two kinds may coincide.
    keys: dict[str, str] = field(default_factory=dict)
    listed: bool = False  # On a roster, and not only in a download.
    attempts: list[Attempt] = field(default_factory=list)  # The last is the one in submitted/.

    @property
    def email(self) -> str:
        return self.keys.get("email", "")


def _path(course: Course, lab: str) -> Path:
    return course.root / "rosters" / f"{lab}.json"


def enrolled(course: Course, lab: str) -> dict[str, Student]:
    """Everyone whom `course collect` met for this lab, by student id."""
    path = _path(course, lab)
    if not path.exists():
        return {}
    try:
        stored = json.loads(path.read_bytes())
        if stored["format"] > FORMAT:
            raise CourseError(f"{path} is from a newer release. Upgrade Held Out.")
        return {
            student: Student(**{**fields, "attempts": [Attempt(**each) for each in fields["attempts"]]})
            for student, fields in stored["students"].items()
        }
    except (ValueError, KeyError, TypeError, AttributeError):
        raise CourseError(f"{path} is damaged. Delete it and run `course collect {lab}` again.") from None


def save_roster(course: Course, lab: str, students: dict[str, Student]) -> None:
    if students != enrolled(course, lab):
        stored = {"format": FORMAT, "students": {key: asdict(students[key]) for key in sorted(students)}}
        write_whole(_path(course, lab), json.dumps(stored, indent=1), durable=True)


def everyone(course: Course, lab: str) -> dict[str, Student]:
    """This lab's students first, then those known only from other labs or from a folder in submitted/."""
    known = enrolled(course, lab)
    for other in sorted(course.labs):
        for student, met in enrolled(course, other).items() if other != lab else ():
            here = known.setdefault(student, Student())
            here.name = here.name or met.name
            here.keys = {kind: key for kind, key in met.keys.items() if kind not in ONE_LAB_KEYS} | here.keys
    for folder in sorted(course.root.glob("submitted/[!.]*/")):
        known.setdefault(folder.name, Student(keys={"login": folder.name}))
    return known


def feedback_paths(course: Course, lab: str) -> dict[str, str]:
    """Where each collected student's page goes in a zip for the LMS that their work came from."""
    return {
        student: f"{record.attempts[-1].prefix or student + '/'}{lab}.html"
        for student, record in enrolled(course, lab).items()
        if record.attempts
    }
