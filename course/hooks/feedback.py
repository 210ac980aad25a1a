"""`nbgrader generate_feedback` writes our own pages, and `release_feedback` delivers them."""

import fnmatch
import shutil
from pathlib import Path

from nbconvert.exporters import HTMLExporter
from nbgrader.converters import GenerateFeedback
from nbgrader.exchange.default import ExchangeReleaseFeedback
from nbgrader.utils import notebook_hash, temp_attrs

from course.errors import CourseError
from course.folder import Course
from course.hooks.converter import WholeRun, accept_any_file, as_our_command, say_waits
from course.publish.export import outgoing
from course.publish.feedback import Pages
from course.terminal import some, warn

SECRET = "submission_secret.txt"


class Feedback(WholeRun, HTMLExporter):
    """An assignment that is not in source/ gets nbgrader's own page."""

    def run(self, course: Course) -> None:
        count = 0
        for lab in self.take_labs(course):
            everybody = outgoing(course, lab, whole_term=lab != self.parent.coursedir.assignment_id)
            chosen = [standing for standing in everybody if self.is_chosen(standing.student)]
            count += Pages(course, lab).write(chosen, "nbgrader generate_feedback", self.is_chosen)
            say_waits(lab, chosen)
        if not (count or self.parent.assignments):
            raise CourseError("No page was written, as none of these students has a final result.")
        self.own_loop()


accept_any_file(GenerateFeedback, Feedback)


class ReleaseFeedback(ExchangeReleaseFeedback):
    def copy_files(self) -> None:
        with as_our_command(self, self.fail) as course:
            for lab in fnmatch.filter(course.labs, self.coursedir.assignment_id):
                if stale := Pages(course, lab).remove_stale():
                    warn(f"Removed the pages that are out of date: {some(stale)}. See: course status {lab}")
            self._release(course)

    def _release(self, course: Course) -> None:
        folders, excluded = self.coursedir, self.coursedir.student_id_exclude.split(",")
        pattern = f"{folders.student_id or '*'}/{folders.assignment_id}/*.html"
        pages = Path(folders.root, folders.feedback_directory).glob(pattern)
        students = {page: page.parts[-3] for page in pages if page.parts[-3] not in excluded}
        outside = sorted({students[page] for page in students if not page.with_name(SECRET).is_file()})
        with temp_attrs(folders, student_id_exclude=",".join([*excluded, *outside])):
            super().copy_files()
        released = [page for page in students if students[page] not in outside]
        for page in released:
            self._copy_for_other_names(course, page)
        unreached = (
            f"The exchange cannot reach students whose work did not come through it: {some(outside)}. "
            f"Pack their pages for the LMS with: course feedback {folders.assignment_id} --zip FILE"
        )
        if not released:
            raise CourseError(unreached if outside else "There is no feedback to release. Generate it first.")
        if outside:
            warn(unreached)

    def _copy_for_other_names(self, course: Course, page: Path) -> None:
        """The exchange files a page under the submission's secret and the name of the student's notebook."""
        student, lab = page.parts[-3:-1]
        for notebook in course.submitted(student, lab).glob("*.ipynb"):
            if lab in course.labs and notebook.stem != page.stem:
                name = notebook_hash(secret=page.with_name(SECRET).read_text(), notebook_id=notebook.stem)
                shutil.copy(page, copy := Path(self.dest_path, f"{name}-tmp.html"))
                copy.replace(copy.with_stem(name))
