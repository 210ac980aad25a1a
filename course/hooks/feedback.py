"""`nbgrader generate_feedback` writes our own pages, and `release_feedback` delivers them."""

import fnmatch
import shutil
from pathlib import Path

from nbconvert.exporters import HTMLExporter
from nbgrader.converters import GenerateFeedback
from nbgrader.exchange.default import ExchangeReleaseFeedback
from nbgrader.utils import notebook_hash

from course.errors import CourseError
from course.folder import Course
from course.hooks.converter import WholeRun, accept_any_file, as_our_command, say_waits
from course.publish.export import outgoing
from course.publish.feedback import Pages
from course.terminal import say, some, warn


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
        folders, excluded = self.coursedir, self.coursedir.student_id_exclude.split(",")
        with as_our_command(self, self.fail) as course:
            for lab in fnmatch.filter(course.labs, folders.assignment_id):
                if stale := Pages(course, lab).remove_stale():
                    warn(f"Removed the pages that are out of date: {some(stale)}. See: course status {lab}")
            pattern = f"{folders.student_id or '*'}/{folders.assignment_id}/*.html"
            pages = sorted(Path(folders.root, folders.feedback_directory).glob(pattern))
            if not (pages := [page for page in pages if page.parts[-3] not in excluded]):
                raise CourseError("There is no feedback to release. Generate it first.")
            outside = [page.parts[-3] for page in pages if not self._deliver(course, page)]
            names = some(sorted(set(outside)))
            unreached = (
                f"The exchange cannot reach students whose work did not come through it: {names}. "
                f"Pack their pages for the LMS with: course feedback {folders.assignment_id} --zip FILE"
            )
            if len(outside) == len(pages):
                raise CourseError(unreached)
            if outside:
                warn(unreached)

    def _deliver(self, course: Course, page: Path) -> bool:
        """The exchange files a page under the submission's secret and the name of the student's notebook."""
        secret, (student, lab) = page.with_name("submission_secret.txt"), page.parts[-3:-1]
        if not secret.is_file():
            return False
        notebooks = course.submitted(student, lab).glob("*.ipynb") if lab in course.labs else ()
        for notebook in (page, *notebooks):
            name = notebook_hash(secret=secret.read_text(), notebook_id=notebook.stem)
            shutil.copy(page, copy := Path(self.dest_path, f"{name}-tmp.html"))
            copy.replace(copy.with_stem(name))
        say(f"Released {page}")
        return True
