"""Builds a merged lab in a scratch folder, so that one which fails never reaches the course."""

import tempfile
from pathlib import Path

from course.authoring.build import build_labs
from course.authoring.content import Files, read_files
from course.authoring.gates.running import stored_are_solved
from course.authoring.notebooks import Master
from course.errors import CourseError
from course.files import write_files
from course.folder import Course, is_own_name


def built(course: Course, lab: str, files: Files, *, run: bool) -> Files:
    """The lab's release/ and solutions/, built from `files`. With `run`, the solutions must all pass."""
    with tempfile.TemporaryDirectory(prefix="held-out-upgrade-") as folder:
        scratch = Course(Path(folder).resolve())
        write_files(scratch.root, files)
        for entry in course.root.iterdir():  # nbgrader_config.py may use a file of the instructor's own.
            if not is_own_name(entry.name):
                (scratch.root / entry.name).symlink_to(entry)
        try:
            build_labs(scratch, [lab], run=run)
            if run and (fault := next(stored_are_solved(Master(scratch, lab), "once merged"), None)):
                raise CourseError(fault)
        except CourseError as error:
            raise CourseError(str(error).replace(f"{scratch.root}/", "")) from None
        return read_files(scratch.root, [f"release/{lab}", f"solutions/{lab}"])
