"""The files of every attempt lie under attempts/, for good. submitted/ has copies of those that count."""

import hashlib
import os
import shutil
import stat
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from course.errors import CourseError
from course.files import PARTIAL, write_whole
from course.folder import Course
from course.intake import timestamps
from course.intake.archive import walk
from course.intake.roster import Attempt, CountedAttempt, Person, Roster, Student, attempt_code, with_folder

STAGING = ".collecting"


def digest_of(files: Mapping[str, bytes]) -> str:
    digests = sorted((name, hashlib.sha256(content).digest()) for name, content in files.items())
    return hashlib.sha256(ascii(digests).encode()).hexdigest()


def kept(course: Course, lab: str, digest: str) -> Path:
    return course.root / "attempts" / lab / attempt_code(digest)


def keep(course: Course, lab: str, files: Mapping[str, bytes]) -> None:
    folder = kept(course, lab, digest_of(files))
    for name, content in files.items():
        if not (folder / name).exists():
            write_whole(folder / name, content)


def read_stamp(folder: Path) -> str:
    try:
        return (folder / timestamps.NAME).read_bytes().decode("latin-1")
    except OSError:  # Grading names a folder that may not be read.
        return ""


def files_in(folder: Path) -> dict[str, bytes]:
    """The work in a folder. Hidden files, links and timestamp.txt are no part of it."""
    try:
        paths = [path for path, status in walk(folder) if stat.S_ISREG(status.st_mode)]
    except FileNotFoundError:
        return {}
    stamp = folder / timestamps.NAME
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in paths if path != stamp}


def version(work: CountedAttempt | None) -> str:
    return work.digest + work.stamp if work else ""


def adopt(course: Course, lab: str, roster: Roster) -> dict[str, str]:
    """Record what staff or nbgrader's exchange put in submitted/. Returns the version in each folder."""
    found, batch = {}, roster.next_batch
    for student in with_folder(course):
        record, folder = roster.students.get(student, Student()), course.submitted(student, lab)
        try:
            files, stamp = files_in(folder), read_stamp(folder)
        except PermissionError:
            found[student] = version(record.work)
            continue
        if not files:
            continue
        digest, work = digest_of(files), record.work
        found[student] = digest + stamp
        if found[student] in (version(work), record.replacing):
            continue
        if work and work.digest == digest:
            roster.attempts[work.attempt].stamp = stamp
            continue
        attempt = Attempt("plain", Person(), f"submitted/{student}/{lab}", digest=digest, by_hand=True)
        attempt.files, attempt.batch, attempt.answer = sorted(files), batch, student
        if work and work.time and work.stamp == stamp:
            attempt.time = work.time
        elif stamp:
            attempt.stamp = stamp
            with suppress(CourseError):  # It is named when a deadline needs it.
                attempt.time = timestamps.read_stamp(stamp.encode("latin-1"), student).isoformat()
        roster.attempts.append(attempt)
        roster.students[student] = record
    return found


def place(course: Course, lab: str, student: str, roster: Roster) -> None:
    """The folder changes in one step, so that nobody ever grades half an attempt."""
    folder, work = course.submitted(student, lab), roster.students[student].work
    staging, old = folder.parent / STAGING, files_in(folder)
    beside = kept(course, lab, digest_of(old))  # Hidden files and links stay with the work.
    for path in (path for path in folder.rglob("*") if path.is_symlink() or path.is_file()):
        name = path.relative_to(folder).as_posix()
        if name not in (*old, timestamps.NAME) and not os.path.lexists(target := beside / name):
            target.parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(path, target, follow_symlinks=False)
    staging.mkdir(parents=True)
    if work:
        for file in roster.attempts[work.attempt].files:
            write_whole(staging / "new" / file, (kept(course, lab, work.digest) / file).read_bytes())
        if work.stamp:
            write_whole(staging / "new" / timestamps.NAME, work.stamp.encode("latin-1"))
    if os.path.lexists(folder):
        folder.rename(staging / "old")
    if work:
        (staging / "new").rename(folder)
    _remove(staging)


def _remove(staging: Path) -> None:
    shutil.rmtree(staging)
    with suppress(OSError):  # An empty folder would pass for a student.
        staging.parent.rmdir()


def clear_leftovers(course: Course, lab: str) -> None:
    """Remove what a killed run was in the middle of writing."""
    for staging in list(course.root.glob(f"submitted/*/{STAGING}")):
        _remove(staging)
    for file in [*course.root.glob(f"rosters/{PARTIAL}"), *(course.root / "attempts" / lab).rglob(PARTIAL)]:
        file.unlink()
