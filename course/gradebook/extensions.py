"""Extensions name students, so they lie in rosters/extensions/<lab>.json, which git does not see."""

from collections.abc import Mapping
from datetime import datetime
from pathlib import Path
from typing import Annotated

import msgspec

from course.errors import CourseError
from course.folder import Course
from course.gradebook.late_policy import read_policy
from course.intake.matching import Directory
from course.intake.roster import everyone
from course.migrations.gradebook import drop_from_settings, extensions_in_settings
from course.stored import Format

STORED = Format(1, "Restore it from a backup, or delete it and run `course extend` again for each student.")


class _Stored(msgspec.Struct):
    until: dict[str, Annotated[datetime, msgspec.Meta(tz=True)]] = {}


def _path(course: Course, lab: str) -> Path:
    return course.root / "rosters" / "extensions" / f"{lab}.json"


def by_name(course: Course, lab: str) -> dict[str, datetime]:
    """The latest last. Any that course.toml holds count too."""
    policy, path = read_policy(course, lab), _path(course, lab)
    stored = STORED.read(path, _Stored).until if path.exists() else {}
    pairs = [(name, time.astimezone(policy.timezone or time.tzinfo)) for name, time in stored.items()]
    return dict(sorted([*extensions_in_settings(course, lab).items(), *pairs], key=lambda pair: pair[1]))


def granted(course: Course, lab: str, known: Directory) -> dict[str, datetime]:
    """By student. A name that fits nobody yet stands for itself."""
    found = {}
    for name, until in by_name(course, lab).items():
        student, *others = sorted(known.called(name)) or [name]
        if others:
            raise CourseError(
                f"The extension of {lab} for {name!r} fits {student} and {others[0]}. "
                f"Write one of these ids in its place, in {_path(course, lab)} or course.toml."
            )
        found[student] = until
    return found


def put(course: Course, lab: str, student: str, new: Mapping[str, datetime]) -> None:
    """Drop whatever extension the student has, under any of their names, and add `new`."""
    known, until = Directory(everyone(course, lab)), by_name(course, lab)
    names = {name for name in until if name == student or known.called(name) == {student}}
    if names or new:
        others = {name: time for name, time in until.items() if name not in names}
        STORED.write(_path(course, lab), _Stored(others | dict(new)))
        drop_from_settings(course, lab, names)
