"""Who was erased, so that an old download does not bring them back. Only salted digests are kept."""

import hashlib
import secrets
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from course.errors import CourseError
from course.folder import Course
from course.intake.matching import Directory, spellings
from course.intake.people import ClassList
from course.intake.roster import ONE_LAB_KEYS, Person
from course.stored import Format
from course.tables import fold

STORED = Format(1, "Restore it from a backup, or delete it: old downloads then bring erased students back.")


def _path(course: Course) -> Path:
    return course.root / "rosters" / "erased" / "students.json"


def _keys(person: Person) -> list[str]:
    """A number that holds for one lab may be another's in the next, so it counts only with the name."""
    name = min(spellings(person.name), default="")
    return [f"{kind} {key} {name * (kind in ONE_LAB_KEYS)}" for kind, key in person.keys.items()]


@dataclass
class Erased:
    salt: str = field(default_factory=secrets.token_hex)
    students: list[list[str]] = field(default_factory=list)

    @classmethod
    def read(cls, course: Course) -> "Erased":
        return STORED.read(_path(course), cls) if _path(course).exists() else cls()

    def add(self, course: Course, student: str, people: Iterable[Person]) -> None:
        words = {f"called {student}"}
        for person in people:
            words |= {*_keys(person), *(f"name {spelling}" for spelling in spellings(person.name))}
            words |= {f"called {key}" for kind, key in person.keys.items() if kind not in ONE_LAB_KEYS}
        digests = set(map(self._digest, words))
        if not any(digests.issubset(known) for known in self.students):
            STORED.write(_path(course), Erased(self.salt, [*self.students, sorted(digests)]))

    def admit(self, course: Course, typed: str) -> None:
        if not self._has([f"called {typed}"]):
            raise CourseError(f"--admit {typed}: no erased student had that id, login or email address.")
        self.students = [known for known in self.students if self._digest(f"called {typed}") not in known]
        STORED.write(_path(course), self)

    def is_called(self, typed: str) -> bool:
        return self._has([f"called {typed}"]) or self.has_name(typed)

    def has_name(self, name: str) -> bool:
        return bool(self.students) and self._has(f"name {spelling}" for spelling in spellings(name))

    def includes(self, person: Person, known: Directory, *, by_name: bool) -> bool:
        """Never somebody whose key a present student has."""
        if not self.students or known.sharing_a_key(person):
            return False
        unknown = by_name and not (known.called(person.id) or known.named(person.name))
        return self._has(_keys(person)) or (unknown and self.is_called(person.name or person.id))

    def leave_out(self, sheet: ClassList, known: Directory) -> int:
        """Take their rows from the class list, and count them."""
        theirs = [row for row, person in sheet.people.items() if self.includes(person, known, by_name=False)]
        for row in theirs:
            del sheet.people[row]
        return len(theirs)

    def _digest(self, word: str) -> str:
        return hashlib.sha256(ascii((self.salt, fold(word))).encode()).hexdigest()[:24]

    @cached_property
    def _digests(self) -> set[str]:
        return {digest for known in self.students for digest in known}

    def _has(self, words: Iterable[str]) -> bool:
        return not self._digests.isdisjoint(map(self._digest, words))
