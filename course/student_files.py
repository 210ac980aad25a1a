"""student_files.jsonl: each file about students that a command wrote or was given, for `course erase`."""

import contextlib
import hashlib
import json
import os
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from course.files import as_bytes, write_whole
from course.folder import Course
from course.gitignore import keep_students_out_of_git
from course.stored import Damaged, Format

STORED = Format()  # Of each line.


@dataclass(frozen=True)
class StudentFile:
    path: str  # From the course folder if it lies inside, so that the course can move.
    digest: str = ""  # Of what we wrote. Empty for a file that we only read.


def digest_of_file(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def remember_output(course: Course, path: Path, content: bytes | str) -> None:
    """Call it before writing `content`, so that a kill leaves no file unlisted."""
    _add(course, path, digest_of_file(as_bytes(content)))


def write_output(course: Course, path: Path, content: bytes | str) -> None:
    remember_output(course, path, content)
    write_whole(path, content)


def remember_inputs(course: Course, *paths: Path | None) -> None:
    """Downloads, rosters and the like, which are the user's to delete."""
    for path in filter(None, paths):
        _add(course, path, "")


def remembered(course: Course) -> list[StudentFile]:
    files = []
    for line in _list(course).read_bytes().splitlines() if _list(course).exists() else []:
        with contextlib.suppress(Damaged):  # A full disk cut the line short.
            files.append(STORED.decode(line, StudentFile, _list(course)))
    return files


def keep_only(course: Course, files: Iterable[StudentFile]) -> None:
    write_whole(_list(course), "".join(map(_line, files)), durable=True)


def _list(course: Course) -> Path:
    return course.root / "student_files.jsonl"


def _line(file: StudentFile) -> str:
    return "\n" + json.dumps(STORED.document(file))  # The line before it may have no end.


def _add(course: Course, path: Path, digest: str) -> None:
    keep_students_out_of_git(course)
    full, root = Path(os.path.realpath(path.parent), path.name), course.root.resolve()
    file = StudentFile(str(full.relative_to(root) if full.is_relative_to(root) else full), digest)
    if file not in remembered(course):
        with _list(course).open("a") as listed:
            listed.write(_line(file))
