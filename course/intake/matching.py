"""Which known student a roster row or an upload belongs to. In doubt, none: two students are never merged."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Collection, Mapping, Sequence
from functools import cached_property, partial

from course.errors import CourseError
from course.intake.roster import KINDS, ONE_LAB_KEYS, Person, Student
from course.tables import fold

ACCOUNTS = KINDS[:4]  # One student never has two.
CHANGEABLE = ("login", "email")


def _words(name: str) -> list[str]:
    plain = "".join(c for c in unicodedata.normalize("NFKD", fold(name)) if not unicodedata.combining(c))
    return re.findall(r"[^\W_]+", plain)


def spellings(name: str) -> set[str]:
    """'Doe, Jane', 'Jane Doe' and Canvas's 'doejane' share one of these."""
    words = _words(name)
    return {"".join(words[i:] + words[:i]) for i in range(len(words))}


def names_agree(written: str, name: str) -> bool:
    """Whether the name on a file could be this person's: it holds a word of theirs, or either is unknown."""
    joined, words = "".join(_words(written)), _words(name)
    if not (joined and words) or joined in spellings(name):
        return True
    return any(word in joined if len(word) > 2 else word in _words(written) for word in words)


def only_one(typed: str, found: Collection[str]) -> str | None:
    """The student whom staff mean by `typed`, if any. It is an error to have found several."""
    if len(found) > 1:
        raise CourseError(f"{typed!r} fits {' and '.join(sorted(found))}. Give one of these ids.")
    return next(iter(found), None)


def _alias(key: str) -> str:
    return fold(key).removeprefix("#")  # Brightspace puts one before its ids, and people copy it.


def _even(kind: str, key: str) -> tuple[str, str]:
    return kind, key if kind == "anonymous" else _alias(key)  # Canvas's anonymous ids differ by case alone.


def _keys(person: Person) -> list[tuple[str, str]]:
    """For comparing, the surest first."""
    return [_even(kind, person.keys[kind]) for kind in KINDS if kind in person.keys]


class Directory:
    def __init__(self, students: Mapping[str, Student]) -> None:
        self.students = students
        self._by_key: dict[tuple[str, str], list[str]] = defaultdict(list)
        self._by_alias: dict[str, set[str]] = defaultdict(set)
        for student, record in students.items():
            for kind, key in record.keys.items():
                self._by_key[_even(kind, key)].append(student)
            lasting = [key for kind, key in record.keys.items() if kind not in ("moodle", "brightspace")]
            for alias in filter(None, (student, *lasting, record.email.partition("@")[0])):
                self._by_alias[_alias(alias)].add(student)
        for student, record in students.items():
            for kind, key in record.former:  # Whoever has it now comes first.
                self._by_key.setdefault(_even(kind, key), [student])
                self._by_alias.setdefault(_alias(key), {student})
                self._by_alias.setdefault(_alias(key.partition("@")[0]), {student})

    @cached_property
    def _by_name(self) -> dict[str, set[str]]:
        found = defaultdict(set)
        for student, record in self.students.items():
            for spelling in spellings(record.name):
                found[spelling].add(student)
        return found

    def called(self, typed: str) -> set[str]:
        """The students whom staff could mean by an id, a login, an email address or a name."""
        return self.with_id(typed) or self.named(typed)

    def with_id(self, typed: str) -> set[str]:
        logins = self._by_key.get(_even("login", typed), [])
        exact = {student for student in logins if self.students[student].keys.get("login") == typed}
        if typed in self.students:
            return {typed}
        return exact or set(logins or self._by_alias.get(_alias(typed), set()))

    def with_login(self, login: str) -> set[str]:
        """Whose login this is, also if it was typed as an email address."""
        return self.called(login) or self.called(login.partition("@")[0])

    def named(self, name: str) -> set[str]:
        return {student for spelling in spellings(name) for student in self._by_name.get(spelling, ())}

    def sharing_a_key(self, person: Person) -> list[str]:
        return list(dict.fromkeys(student for key in _keys(person) for student in self._by_key.get(key, ())))

    def could_be(self, person: Person, student: str) -> bool:
        """The surest kind of key that both have decides, but a student number outlasts a login or email."""
        record = self.students[student]
        common = [kind for kind in KINDS if kind in record.keys and kind in person.keys]
        held = {_even(kind, key) for kind, key in (*record.keys.items(), *record.former)}
        same = {kind for kind, _ in held.intersection(_keys(person))}
        if "moodle" in same and not record.listed:  # Their folder may be a team's, with its own number.
            return names_agree(person.name, record.name)
        if not common or common[0] in ACCOUNTS:
            return not common or common[0] in same
        numbered = self._by_key.get(_even("number", person.keys.get("number", "")), [])
        if numbered and student not in numbered and self.named(person.name).intersection(numbered):
            return False  # Their login has passed to somebody else.
        renamed = ("renamed", fold(_possible_ids(person)[0])) in held
        return common[0] in same or renamed or ("number" in same and names_agree(person.name, record.name))

    def differs(self, person: Person, student: str) -> bool:
        """Whether an id that never changes shows them to be two people."""
        keys = self.students[student].keys
        common = (kind for kind in person.keys if kind in keys and kind not in CHANGEABLE)
        return any(_even(kind, keys[kind]) != _even(kind, person.keys[kind]) for kind in common)

    def namesakes(self, person: Person) -> list[str]:
        return sorted(student for student in self.named(person.name) if not self.differs(person, student))

    def match(self, people: Sequence[Person], by_name: Collection[str] = ()) -> list[str | None]:
        """A student for each person, none of them twice. Only students in `by_name` may be found by name."""
        found: list[str | None] = [None] * len(people)
        taken: set[str] = set()
        for way in (self._same_id, self._same_key, self._same_alias, partial(self._same_name, by_name)):
            claims = {
                i: [s for s in way(person) if s not in taken and self.could_be(person, s)]
                for i, person in enumerate(people)
                if found[i] is None
            }
            wanted = Counter(student for students in claims.values() for student in students)
            for i, students in claims.items():
                if len(students) == 1 and wanted[students[0]] == 1:
                    found[i] = students[0]
                    taken.add(students[0])
        return found

    def _same_id(self, person: Person) -> list[str]:
        kind = next(kind for kind in KINDS if kind in person.keys)
        sharing = self._by_key.get(_keys(person)[0], [])
        return [s for s in sharing if self.students[s].keys.get(kind) == person.keys[kind]][:1]

    def _same_key(self, person: Person) -> list[str]:
        return [student for student in self.sharing_a_key(person) if self.could_be(person, student)][:1]

    def _same_alias(self, person: Person) -> list[str]:
        """A key of another kind, as when a class list's "id" is Canvas's. The names must not object."""
        keys = [key for kind, key in person.keys.items() if kind not in ONE_LAB_KEYS]
        keys += [person.keys["email"].partition("@")[0]] if "email" in person.keys else []
        found = {student for key in keys for student in self._by_alias.get(_alias(key), ())}
        # One who has no keys is known only by a folder in submitted/.
        found |= {s for s in _possible_ids(person) if s in self.students and not self.students[s].keys}
        named = self.named(person.name)
        return [student for student in found if not named or student in named]

    def _same_name(self, allowed: Collection[str], person: Person) -> list[str]:
        named = self.named(person.name)
        return [student for student in named if student in allowed] if len(named) == 1 else []


def _possible_ids(person: Person) -> list[str]:
    """The folder names that could stand for this person, the best first."""
    keys = person.keys
    wanted = [keys.get("login"), keys.get("id"), keys.get("canvas"), keys.get("email", "").split("@")[0]]
    own = next((keys[kind] for kind in KINDS if kind in keys), "")
    wanted += [keys.get("number"), f"{person.name[:40] or 'anon'}-{own}"]
    names = (re.sub(r"[^\w.@-]+", "_", unicodedata.normalize("NFC", name)) for name in filter(None, wanted))
    return [name[:60].strip("._@-") or "student" for name in names]


def new_id(person: Person, used: set[str]) -> str:
    """A folder name that nbgrader accepts and nobody has. `used` holds folded ids, and gains this one."""
    wanted = _possible_ids(person)[0]
    student, number = wanted, 1
    while fold(student) in used:
        number += 1
        student = f"{wanted}-{number}"
    used.add(fold(student))
    return student
