"""`nbgrader generate_assignment`, free to change cells after collection; and `release_assignment`."""

import re
from pathlib import Path
from typing import Any

from nbconvert.exporters import NotebookExporter
from nbgrader.exchange.default import ExchangeReleaseAssignment

from course.errors import CourseError
from course.folder import Course
from course.generated import add_hidden_regions
from course.gradebook.book import Book
from course.hooks.converter import WholeRun
from course.reader.decode import STAMP, stamp_of
from course.reader.outline import replace_regions
from course.releases import release


class Release(WholeRun, NotebookExporter):
    def _preprocess(self, nb: Any, resources: Any) -> Any:
        lab = resources["nbgrader"]["assignment"]
        if Course(Path(self.parent.coursedir.root)).is_assignment(lab):
            return super()._preprocess(nb, resources)
        add_hidden_regions(lab, nb.cells)
        for cell in nb.cells:
            # A formatter puts blank lines before the hidden tests, and they would end every released check.
            cell.source = re.sub(r"\n+(?=\n### BEGIN HIDDEN TESTS)", "", cell.source)
            if "explore" in cell.metadata.get("tags", []):  # nbgrader refuses a workbench's solution region.
                cell.source = replace_regions(cell.source, "SOLUTION")
        nb, resources = super()._preprocess(nb, resources)
        for cell in nb.cells:
            cell.metadata[STAMP] = stamp_of(cell.source)
        return nb, resources

    def run(self, course: Course) -> None:
        """nbgrader refuses a changed set of cells once there are submissions, so we change it first."""
        with Book(course) as book:
            for lab in sorted({Path(folder).name for folder in self.parent.assignments} & set(course.labs)):
                book.sync(lab)
        self.own_loop()


class ReleaseAssignment(ExchangeReleaseAssignment):
    def start(self) -> None:
        super().start()
        try:
            release(Course(Path(self.coursedir.root)), [self.coursedir.assignment_id])
        except CourseError as error:
            self.fail(str(error))
