"""`nbgrader generate_feedback`, without hidden regions or marking guides, and spending the seal."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import nbformat
from nbconvert.exporters import HTMLExporter

from course.folder import Course
from course.gradebook import seal
from course.gradebook.autograded import Autograded
from course.gradebook.book import Book
from course.gradebook.standings import standings
from course.hooks.converter import wrap_run
from course.terminal import printable


class Feedback(HTMLExporter):
    """Builds a lab's page from the stored result, never from the staff's copy in autograded/."""

    parent: Any

    def __init__(self, **settings: Any) -> None:
        super().__init__(**settings)
        self._penalties: dict[tuple[str, str], float] = {}  # By lab and student, for all who have a score.
        wrap_run(self.parent, self._run)

    def _run(self, course: Course, own_loop: Callable[[], None]) -> None:
        self._course, folders = course, self.parent.assignments
        labs = {Path(folder).name for folder in folders} & set(course.labs)
        for lab in labs:
            self._penalties |= {
                (lab, s.student): s.penalty for s in standings(course, lab) if s.total is not None
            }
        for folder in list(folders):
            student, lab = Path(folder).parts[-2:]
            if lab in labs and (lab, student) not in self._penalties:
                self.log.warning("%s has no current score. Run: course grade %s", printable(student), lab)
                del folders[folder]
        self.register_preprocessor(partial(self._take_penalty), enabled=True)  # It sets an attribute on it.
        own_loop()

    def _take_penalty(self, notebook: Any, resources: Any) -> tuple[Any, Any]:
        page = resources["nbgrader"]
        if penalty := self._penalties.get((page["assignment"], page["student"])):
            page["score"], page["late_penalty"] = page["score"] - penalty, penalty
        return notebook, resources

    def from_filename(self, filename: str, resources: Any = None, **options: Any) -> Any:
        lab, student = resources["nbgrader"]["assignment"], resources["nbgrader"]["student"]
        with Book(self._course) as book:
            result = book.result(lab, student)
        if not result:  # Not one of the labs.
            return super().from_filename(filename, resources, **options)
        notebook = nbformat.from_dict(Autograded(self._course, lab).notebook(result, guides=False))
        page = self.from_notebook_node(notebook, resources, **options)
        seal.spend(self._course, lab, [(student, result)], "nbgrader generate_feedback")
        return page
