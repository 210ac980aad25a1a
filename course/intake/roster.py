"""rosters/<lab>.json: who is in the class, what was handed in, and what staff said about it.

Those are facts. The fields marked as derived are worked out from them afresh at every change.
"""

import os
from dataclasses import dataclass, field, replace
from datetime import datetime
from functools import lru_cache, partial
from pathlib import Path
from typing import Literal

from course.folder import Course
from course.migrations.roster import migrate
from course.stored import Format
from course.tables import without_escapes
from course.text import by_number

STORED = Format(3)
NOBODY = ""  # Staff's answer for work that is not to count.

LmsName = Literal["canvas", "moodle", "blackboard", "brightspace", "plain"]
# "id" is a class list's own, and "number" is the institution's. Keys of two kinds may coincide.
KeyKind = Literal["canvas", "moodle", "anonymous", "brightspace", "login", "id", "email", "number", "renamed"]
# The surest first.
KINDS: tuple[KeyKind, ...] = (
    "canvas",
    "moodle",
    "anonymous",
    "brightspace",
    "login",
    "id",
    "email",
    "number",
)
ONE_LAB_KEYS: tuple[KeyKind, ...] = ("moodle", "anonymous", "brightspace")  # They name nobody in another lab.


@dataclass
class Person:
    """As an LMS or a class list names them."""

    keys: dict[KeyKind, str] = field(default_factory=dict)
    name: str = ""

    @property
    def id(self) -> str:
        return next(iter(self.keys.values()), "")


@dataclass(eq=False)
class Attempt:
    lms: LmsName
    sender: Person
    origin: str  # Its first file in the download.
    label: str = ""  # The part of that name where a team's name would stand.
    by_team: bool = False  # The LMS says that it is a team's.
    is_link: bool = False  # A link or text, in place of files.
    prefix: str = ""  # What the LMS put before the file's own name.
    attachment: str = ""  # The LMS's name for the file that `prefix` belongs to.
    time: str = ""  # ISO 8601, without an offset where the LMS gave none.
    serial: int = 0  # Canvas's attachment id, which rises with time.
    late: bool = False  # The LMS's own flag.
    digest: str = ""  # Of the files' names and contents.
    files: list[str] = field(default_factory=list)
    saved: float = 0  # When its download was saved.
    batch: int = 0  # Rises with each download collected.
    downloads: list[str] = field(default_factory=list)  # A digest of each that held it, where that is known.
    by_hand: bool = False  # It was found in submitted/.
    stamp: str = ""  # A timestamp.txt that we did not write. It outranks `time`.
    answer: str | None = None  # Whose it is, if staff said so.
    undone: bool = False
    owner: str = ""  # Derived. Empty for work under a team's name.

    @property
    def lms_id(self) -> str:
        """A name that staff gave a file does not last as an LMS's id does."""
        return "" if self.lms == "plain" else self.sender.id

    @property
    def hidden(self) -> bool:
        return "anonymous" in self.sender.keys

    def leave_to_team(self, label: str) -> None:
        """Keep nothing that names its sender."""
        self.sender, self.label, self.origin, self.by_team = Person(), label, label, True
        self.prefix, self.answer, self.owner = "", None, ""


@dataclass(frozen=True)
class Doubt:
    cause: str
    command: str  # That settles it.
    is_about_a_file: bool = False  # That may be theirs. Staff may accept the result without it.


@dataclass
class CountedAttempt:
    """The attempt that counts for a student, of which submitted/ has a copy."""

    attempt: int  # Its position in Roster.attempts.
    digest: str
    stamp: str  # The bytes of its timestamp.txt, as Latin-1.
    time: str  # Empty where `stamp` is staff's.
    late: bool
    replaces: str  # The time of the latest other attempt.
    count: int  # Of the attempts that it was chosen from.
    place: int | None = None  # The position of the attempt at whose place in the LMS the feedback goes.


@dataclass
class Student:
    name: str = ""
    keys: dict[KeyKind, str] = field(default_factory=dict)
    listed: bool = False  # On a roster, and not only in a download.
    team: str = ""
    extension: str = ""  # The date in Moodle's worksheet, as written there.
    exempt: bool = False  # The LMS's gradebook says excused or not assigned.
    absent: bool = False  # From the newest roster.
    former: list[tuple[KeyKind, str]] = field(default_factory=list)  # Keys that they had before.
    may_be: str = ""  # A student of the same name, who left as this one came.
    learned: dict[KeyKind, str] = field(default_factory=dict)  # Derived: keys that only their uploads show.
    work: CountedAttempt | None = None  # Derived.
    question: Doubt | None = None  # Derived.
    replacing: str | None = None  # What their folder held, until `work` has been put there.

    @property
    def is_present(self) -> bool:
        return self.listed and not self.absent

    @property
    def email(self) -> str:
        return self.keys.get("email", "")

    @property
    def last_and_first(self) -> tuple[str, str]:
        """Only a name with a comma says where it divides, so any other counts as a last name."""
        last, _, first = self.name.partition(", ")
        return last, first

    def also(self, other: "Student") -> None:
        """Take in what another record of the same student adds."""
        self.name, self.may_be = self.name or other.name, self.may_be or other.may_be
        for kind, key in (other.learned | other.keys).items():
            if kind not in ONE_LAB_KEYS and self.keys.setdefault(kind, key) != key:
                self.former = sorted({*self.former, (kind, key)})
        self.former = sorted({*self.former, *other.former}) if other.former else self.former


@dataclass
class Roster:
    students: dict[str, Student] = field(default_factory=dict)
    attempts: list[Attempt] = field(default_factory=list)  # In the order of collecting.
    answers: dict[str, str] = field(default_factory=dict)  # By an LMS's id: whose its uploads are.
    collected: datetime | None = None  # When the newest download was made.

    @property
    def next_batch(self) -> int:
        return 1 + max((attempt.batch for attempt in self.attempts), default=0)


def roster_path(course: Course, lab: str) -> Path:
    return course.root / "rosters" / f"{lab}.json"


def labs_with_roster(course: Course) -> list[str]:
    """Also those that have since left source/."""
    return sorted((path.stem for path in course.root.glob("rosters/[!.]*.json")), key=by_number)


@lru_cache(maxsize=32)
def _decode(content: bytes, path: Path) -> Roster:
    advice = (
        f"Copy {path.name}.bak, which lies beside it, over it, or restore it from a backup. "
        "Failing that, delete it, and collect each download again, oldest first, with --roster."
    )
    upgrade = partial(migrate, lab=path.stem, without_escapes=without_escapes)
    return Format(STORED.version, advice, upgrade).decode(content, Roster, path)


def attempt_code(digest: str) -> str:
    """It names the attempt's folder, and `--who` takes it."""
    return digest[:12]


def read_roster(course: Course, lab: str, *, to_change: bool = False) -> Roster:
    """Unless it is `to_change`, every caller gets the same object."""
    path = roster_path(course, lab)
    decode = _decode.__wrapped__ if to_change else _decode
    return decode(path.read_bytes(), path) if path.exists() else Roster()


def write_roster(course: Course, lab: str, roster: Roster) -> None:
    """The spare copy goes first, so that it never holds a student whom the roster has lost."""
    roster.students = dict(sorted(roster.students.items()))
    path = roster_path(course, lab)
    for each in (path.with_suffix(".json.bak"), path):
        STORED.write(each, roster)


def save_roster(course: Course, lab: str, students: dict[str, Student]) -> None:
    write_roster(course, lab, replace(read_roster(course, lab), students=students))


def enrolled(course: Course, lab: str) -> dict[str, Student]:
    """Everyone whom `course collect` met for this lab, by student id."""
    return read_roster(course, lab).students


def everyone(course: Course, lab: str, students: dict[str, Student] | None = None) -> dict[str, Student]:
    """This lab's students first, then those known only from other labs or from a folder in submitted/."""
    own = enrolled(course, lab) if students is None else students
    known = {student: replace(record, keys=record.learned | record.keys) for student, record in own.items()}
    for other in reversed(labs_with_roster(course)):
        for student, met in enrolled(course, other).items() if other != lab else ():
            (known.get(student) or known.setdefault(student, Student())).also(met)
    return known | {student: Student() for student in with_folder(course) if student not in known}


def with_folder(course: Course) -> list[str]:
    try:
        with os.scandir(course.root / "submitted") as found:
            return sorted(entry.name for entry in found if entry.is_dir() and not entry.name.startswith("."))
    except FileNotFoundError:
        return []


def teams(course: Course, lab: str) -> dict[str, str]:
    """Each team member's team."""
    return {student: record.team for student, record in enrolled(course, lab).items() if record.team}


def with_work(course: Course, lab: str) -> set[str]:
    """The students whose folder holds anything. One that may not be listed is not missing."""

    def has_work(student: str) -> bool:
        try:
            return bool(os.listdir(course.submitted(student, lab)))
        except OSError as error:
            return isinstance(error, PermissionError)

    return set(filter(has_work, with_folder(course)))
