"""The steps of an erasure. The rosters go last, so a run that was killed can be repeated by name."""

import os
import shutil
import zipfile
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from enum import Enum
from pathlib import Path

from course.erasure import database, rosters
from course.erasure.lines import without_student
from course.erasure.traces import Traces
from course.errors import CourseError, did_you_mean
from course.files import PARTIAL, write_whole
from course.folder import TRACKED, Course
from course.gradebook import extensions, students
from course.gradebook.decisions import answer_code
from course.intake.erased import Erased
from course.intake.matching import Directory, only_one
from course.intake.roster import Person, Student, enrolled, labs_with_roster, teams
from course.migrations.roster import is_unlisted_page
from course.student_files import digest_of_file, keep_only, remembered

FOLDERS = ("submitted", "attempts", "autograded", "feedback")  # Each holds a folder for each student.
NOT_SEARCHED = {*TRACKED, ".git", ".venv", "backups", "data"} - {"course.toml"}


class Left(Enum):
    """Why a file may still name the student. Changing another's work could change their grade."""

    NOT_OURS = "Not cleaned, since they are not as we wrote them. Delete or edit these yourself:"
    OTHERS_WORK = "Not cleaned: other students' work, or a comment on it, names this student in:"
    UNREADABLE = "Not searched, since they cannot be read:"


class Erasure:
    """A plan, until it is carried out."""

    def __init__(self, course: Course, typed: str) -> None:
        self.course = course
        self.listed = remembered(course)
        self.student, self.people = _find_student(course, typed)
        codes, mates = _answers_of(course, self.student)
        self.traces = Traces.of(self.student, self.people, codes)
        # What commands wrote or read, inside the course folder or not. Markers save files beside their pages.
        self.given = {course.root / file.path for file in self.listed}
        beside = {path.parent for path in self.given if path.suffix == ".html"}
        self.given |= {path for folder in beside for path in folder.glob("marks-*")}
        self.digests = defaultdict(set)  # Of each version that we wrote.
        for file in self.listed:
            if file.digest:
                self.digests[course.root / file.path].add(file.digest)

        self.deleted = [p for top in FOLDERS for p in course.root.glob(f"{top}/*") if p.name == self.student]
        self.shortened: dict[Path, bytes] = {}  # Tables, without the student's lines.
        for path in sorted({*_searched(course, but=FOLDERS), *filter(Path.is_file, self.given)}):
            rest = without_student(path, self.student, codes, mates)
            if (not rest or self.traces.are_in(rest)) and self._must_be_written_again(path):
                self.deleted.append(path)
            elif rest:
                self.shortened[path] = rest

    def _must_be_written_again(self, path: Path) -> bool:
        """An export, zip or page that is still as we wrote it. A page may show an answer with no name."""
        digests = self.digests.get(path)
        with suppress(OSError, zipfile.BadZipFile, RuntimeError):  # The last search names it.
            is_ours = (digest_of_file(path.read_bytes()) in digests) if digests else is_unlisted_page(path)
            if is_ours:
                return (path.suffix == ".html" and path in self.given) or self.traces.are_in_file(path)
        return False

    def carry_out(self) -> dict[Left, list[Path]]:
        course, student, traces = self.course, self.student, self.traces
        Erased.read(course).add(course, student, self.people)
        students.forget(course, student)
        for path in (*self.deleted, *self._half_written()):
            if path.is_dir() and not path.is_symlink():
                shutil.rmtree(path)
            else:
                path.unlink(missing_ok=True)
        for path, rest in self.shortened.items():
            write_whole(path, rest, durable=True)
        if (log := course.root / ".nbgrader.log").is_file():
            lines = log.read_bytes().splitlines(keepends=True)
            write_whole(log, b"".join(line for line in lines if not traces.are_in(line)))
        for path in database.gradebooks(course):
            database.delete_student(path, student)
        if self.listed:
            present = (file for file in self.listed if (course.root / file.path).exists())
            keep_only(course, (file for file in present if not traces.are_in_name(file.path)))
        rosters.forget(course, student, traces)
        return self._search()

    def _half_written(self) -> list[Path]:
        """What killed commands left. Its name does not say whom it is about."""
        files = (*self.digests, *_searched(self.course, but=("submitted", "attempts")))
        return [path for folder in {file.parent for file in files} for path in folder.glob(PARTIAL)]

    def _search(self) -> dict[Left, list[Path]]:
        course, left = self.course, defaultdict(list)
        # Every notebook holds the lab's own text, which may have a word such as the example login s01.
        labs = b"\n".join(path.read_bytes() for lab in course.labs for path in course.notebooks(lab))
        in_work = self.traces.without_those_in(labs)
        stores = [course.root / top for top in (*FOLDERS, "rosters", "seals")] + database.gradebooks(course)
        given = (file for each in self.given for file in _files_under(each))
        for path in sorted({*_searched(course), *given}):
            stored = any(map(path.is_relative_to, stores))
            sought = in_work if stored else self.traces
            try:
                if sought.are_in_name(os.path.relpath(path, course.root)) or sought.are_in_file(path):
                    left[Left.OTHERS_WORK if stored else Left.NOT_OURS].append(path)
            except OSError:
                left[Left.UNREADABLE].append(path)
        return left


def _find_student(course: Course, typed: str) -> tuple[str, list[Person]]:
    """Their id, and each way in which they were known, in every lab that the course has or once had."""
    labs = labs_with_roster(course)
    bare = {path.name for top in FOLDERS for path in course.root.glob(f"{top}/[!.]*/")}
    bare -= set(labs)  # As in attempts/.
    bare |= {path.stem for path in course.root.glob("seals/*/[!.]*.json")}
    lists = [enrolled(course, lab) for lab in labs]
    lists += [*map(database.students_in, database.gradebooks(course)), dict.fromkeys(bare, Student())]
    ids = {student for each in lists for student in each}
    found = {typed} & ids or {student for each in lists for student in Directory(each).called(typed)}
    extended = (student for lab in course.labs for student in extensions.granted(course, lab, Directory({})))
    if not (found or typed in extended or Erased.read(course).is_called(typed)):
        advice = did_you_mean(typed, ids, "Give their id, login or email.")
        raise CourseError(f"{course.root} has no student {typed!r}. Nothing was changed. {advice}")
    student = only_one(typed, found) or typed
    records = [each[student] for each in lists if student in each]
    people = [Person(record.learned | record.keys, record.name) for record in records]
    return student, people + [Person({kind: key}) for record in records for kind, key in record.former]


def _answers_of(course: Course, student: str) -> tuple[set[str], dict[str, str]]:
    """The codes of their own answers in marks files. And by question: a team-mate, whose answer it is too."""
    codes, mates = set(), dict[str, str]()
    for lab in course.labs:
        team_of = teams(course, lab)
        mate = next((s for s, team in team_of.items() if s != student and team == team_of.get(student)), "")
        with suppress(CourseError):  # A lab that cannot be read has no marks files.
            for question in course.outline(lab).written:
                if not mate:
                    codes.add(answer_code(lab, question, student))
                # A marks file does not name its lab. Where two labs disagree, the line is left and named.
                mates[question] = mate if mates.get(question, mate) == mate else student
    return codes, mates


def _files_under(path: Path) -> Iterator[Path]:
    if path.is_file():
        yield path
    for folder, inner, names in os.walk(path):
        inner[:] = [] if "pyvenv.cfg" in names else inner  # A Python environment is large, and not ours.
        yield from filter(Path.is_file, (Path(folder, name) for name in names))


def _searched(course: Course, but: tuple[str, ...] = ()) -> Iterator[Path]:
    for top in course.root.iterdir():
        if top.name not in (*NOT_SEARCHED, *but):
            yield from _files_under(top)
