"""Each stored result with what it was made from, and how to tell whether that is still the student's work."""

import hashlib
import os
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import msgspec

from course.folder import Course
from course.gradebook.rows import Boxes
from course.reader.choose import read_folder
from course.reader.model import Unreadable
from course.results import Result
from course.stored import Damaged


class Fingerprint(NamedTuple):
    """What a result was made from. An empty part is unknown."""

    work: str = ""  # The submitted files.
    rest: str = ""  # All else: the lab, its graders, the corpus, the timestamp and the seal.


class State(msgspec.Struct, array_like=True, tag=1):
    """Kept beside each result. The tag is its format. An empty part is unknown."""

    graders: str = ""  # Their digest.
    files: str = ""  # The signature of the work in submitted/.
    team: str = ""  # When it was graded.
    shown: dict[str, Boxes] | None = None  # What we last put in formgrader's boxes.

    def text(self) -> str:
        return msgspec.json.encode(self).decode()


@dataclass
class Record:
    """One row of held_out_result."""

    fingerprint: Fingerprint
    scored: bool
    stored_state: bytes
    stored_result: bytes

    @cached_property
    def state(self) -> State:
        with suppress(msgspec.MsgspecError, UnicodeDecodeError):
            return msgspec.json.decode(self.stored_state, type=State)
        return State()

    @cached_property
    def result(self) -> Result | None:
        """A damaged result counts as none, so the next run grades it again."""
        with suppress(ValueError, TypeError, msgspec.MsgspecError, Damaged):
            return Result.from_json(msgspec.json.decode(self.stored_result))
        return None


def present_work(course: Course, lab: str, student: str, record: Record | None) -> str:
    """The digest of what lies in submitted/ now."""
    files = record and record.state.files
    if record and files and files == signature(str(course.submitted(student, lab))):
        return record.fingerprint.work
    return read_work(course, lab, student)[1]


def read_work(course: Course, lab: str, student: str) -> tuple[dict[str, bytes] | Unreadable, str]:
    """The files, or why they cannot be read; and their digest. No files means that the work is missing."""
    folder = course.submitted(student, lab)
    try:
        files = read_folder(folder)
    except Unreadable as cause:
        return cause, hashlib.sha256(ascii(cause).encode()).hexdigest()
    digests = {name: hashlib.sha256(content).digest() for name, content in files.items()}
    if course.is_assignment(lab):  # It may read all of a large data file, of which `files` has the start.
        for name in files:
            with suppress(OSError), (folder / name).open("rb") as file:
                digests[name] = hashlib.file_digest(file, "sha256").digest()
    return files, hashlib.sha256(ascii(sorted(digests.items())).encode()).hexdigest()


def is_closed(course: Course, lab: str, student: str) -> bool:
    """Whether permissions, which are not the student's doing, keep part of the work from us."""
    files = read_work(course, lab, student)[0]
    return isinstance(files, Unreadable) and isinstance(files.__context__, PermissionError)


def signature(folder: str) -> str:
    """Like git, we trust unchanged sizes and times, to spare reading every file. Empty if there is doubt."""
    try:
        with os.scandir(folder) as entries:
            found = [
                (e.name, e.is_dir(follow_symlinks=False), e.stat(follow_symlinks=False)) for e in entries
            ]
    except OSError:
        return ""
    parts = [(name, stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns) for name, _, stat in found]
    inner = [signature(os.path.join(folder, name)) for name, is_folder, _ in found if is_folder]
    return hashlib.sha256(ascii((sorted(parts), sorted(inner))).encode()).hexdigest()[:16]
