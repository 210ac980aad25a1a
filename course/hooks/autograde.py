"""`nbgrader autograde`, with our engine in place of Execute."""

from pathlib import Path

from nbconvert.exporters import NotebookExporter
from nbgrader.converters import Autograde

from course.batch.plan import class_of
from course.batch.run import grade_class
from course.batch.summary import warn_staff
from course.errors import CourseError
from course.folder import Course
from course.gradebook import seal
from course.gradebook.book import Book
from course.grading.engine import close_workers
from course.hooks.converter import WholeRun, accept_any_file
from course.terminal import say


class Engine(WholeRun, NotebookExporter):
    """`course grade` in place of nbgrader's loop, which stops at a copied cell and gives a renamed file 0."""

    def run(self, course: Course) -> None:
        if self.config.Execute.get("enabled") is False:
            raise CourseError("--no-execute would trust the outputs that students saved. Leave it out.")
        failures, causes, scored = [], [], False
        for lab in self.take_labs(course) or [course.lab(self.parent.coursedir.assignment_id)]:
            if not (chosen := list(filter(self.is_chosen, class_of(course, lab)))):
                continue
            run = grade_class(course, lab, students=chosen, force=self.parent.force, config=self.config)
            for student, result in run.results():
                score = "no score" if result.score is None else f"{result.score:g} / {result.max_score:g}"
                causes.append(" ".join([f"{student}: {result.status}, {score}.", *result.notes]))
                say(causes[-1])
                scored |= result.score is not None
            for move in run.moves:
                say(move)
            failures.append(warn_staff(run))
        close_workers()  # formgrader's autograde button runs this inside a long-lived server.
        if any(failures):
            raise CourseError("\n".join(filter(None, failures)))
        if not scored:  # formgrader would call this a success.
            raise CourseError(" ".join(["Nothing could be graded.", *causes[:3]]))


accept_any_file(Autograde, Engine)


class StockExecute(WholeRun, NotebookExporter):
    """nbgrader's own steps, for comparison: the graders run in the student's kernel, with no isolation."""

    def run(self, course: Course) -> None:
        folders = [Path(folder) for folder in self.parent.assignments if Path(folder).name in course.labs]
        with Book(course) as book:
            for lab in {folder.name for folder in folders}:
                book.sync(lab)
            for folder in folders:
                student, lab = folder.parent.name, folder.name
                if (record := seal.read(course, lab, student)) and record.spent:
                    raise CourseError(
                        f"{student}'s seal is spent, which Execute cannot honour. Run: course grade {lab}"
                    )
                book.expire(lab, student)
        self.own_loop()
