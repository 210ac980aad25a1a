"""How the hooks reach nbgrader's commands. tests/hooks/test_nbgrader.py pins what this relies on."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any

from nbconvert.exporters import Exporter
from nbgrader.converters import NbGraderException

from course.errors import CourseError
from course.folder import Course
from course.gradebook.lock import exclusive
from course.gradebook.standings import Standing
from course.status.progress import wait_lines
from course.terminal import LOG, printable, warn

LAYOUT = ("directory_structure", "source_directory", "submitted_directory", "autograded_directory")


@contextmanager
def as_our_command(theirs: Any, fail: Callable[[str], object]) -> Iterator[Course]:
    """Holds the course's lock, and speaks through the log of an nbgrader app, converter or exchange."""
    token = LOG.set(theirs.log)
    try:
        course = Course.find(Path(theirs.coursedir.root))
        with exclusive(course):
            yield course
    except (CourseError, OSError) as error:
        fail(printable(error))
    finally:
        LOG.reset(token)


def say_waits(lab: str, everybody: Sequence[Standing]) -> None:
    warn(*(f"{lab}: {line}. See: course status {lab}" for line in wait_lines(everybody)))


def _check_layout(course: Course, folders: Any) -> None:
    moved = [name for name in LAYOUT if getattr(folders, name) != folders.trait_defaults(name)]
    if Path(folders.db_url.removeprefix("sqlite:///")).resolve() != course.gradebook.resolve():
        moved.append("db_url")
    if moved:
        raise CourseError(f"Remove the setting CourseDirectory.{moved[0]}: Held Out needs its default.")


class WholeRun(Exporter):
    """A converter builds its `exporter_class` with itself as the parent, then calls its `convert_notebooks`.

    That is the only hook that sees a whole run and whose errors nbgrader does not swallow.
    """

    parent: Any

    def __init__(self, **settings: Any) -> None:
        super().__init__(**settings)
        # With --no-db, as in `course build`, the gradebook is left alone.
        if not getattr(self.parent, "no_database", False):
            self.own_loop = self.parent.convert_notebooks
            self.parent.convert_notebooks = self._convert

    def run(self, course: Course) -> None:
        """In place of nbgrader's `own_loop`."""
        raise NotImplementedError

    def _convert(self) -> None:
        del self.parent.convert_notebooks
        with as_our_command(self.parent, self._fail) as course:
            _check_layout(course, self.parent.coursedir)
            self.run(course)

    def _fail(self, message: str) -> None:
        self.parent.log.error(message)
        raise NbGraderException(message) from None

    def take_labs(self, course: Course) -> list[str]:
        """The labs that the command names. nbgrader's own loop is left with its other assignments."""
        labs = [lab for lab in course.labs if fnmatchcase(lab, self.parent.coursedir.assignment_id)]
        found = self.parent.assignments
        self.parent.assignments = {folder: found[folder] for folder in found if Path(folder).name not in labs}
        return labs

    def is_chosen(self, student: str) -> bool:
        folders = self.parent.coursedir
        named = student == folders.student_id or fnmatchcase(student, folders.student_id)
        return named and student not in folders.student_id_exclude.split(",")


def accept_any_file(converter_class: Any, exporter_class: type) -> None:
    """Let a lab's run reach our hook when nobody chosen has a .ipynb, as with a zip or an unreadable file.

    nbgrader looks for notebooks before it builds the exporter, but after it imports the exporter's class.
    """
    own_search = converter_class.init_notebooks

    def init_notebooks(converter: Any) -> None:
        folders = converter.coursedir
        ours = issubclass(converter.exporter_class, exporter_class)
        if ours and folders.assignment_id in Course(Path(folders.root)).labs:
            converter.assignments, converter.notebooks = {}, []
        else:
            own_search(converter)

    converter_class.init_notebooks = init_notebooks
