"""`nbgrader export` with the stock columns, but quoted, with our totals, and only those that are final."""

from collections.abc import Iterator
from datetime import UTC, datetime
from pathlib import Path

from nbgrader.api import Assignment, Gradebook, Student
from nbgrader.plugins import ExportPlugin

from course.files import as_bytes
from course.folder import Course
from course.gradebook.book import Book
from course.gradebook.standings import Standing
from course.hooks.converter import as_our_command, say_waits
from course.options import check_output
from course.publish.export import CsvValue, GradeFile, csv_text, outgoing
from course.terminal import warn

COLUMNS = (
    *("assignment", "duedate", "timestamp", "student_id", "last_name", "first_name", "email"),
    *("raw_score", "late_submission_penalty", "score", "max_score"),
)
NO_SCORES: tuple[CsvValue, ...] = (None, None, None)


def _stock_time(time: datetime | None) -> str:
    return str(time.astimezone(UTC).replace(tzinfo=None)) if time else ""


class Export(ExportPlugin):
    def export(self, gradebook: Gradebook) -> None:
        with as_our_command(self.parent, self.parent.fail) as course, Book(course) as book:
            check_output(out := Path(self.to or "grades.csv"))
            self.people = {person.id: person for person in gradebook.students if self._wants(person.id)}
            assignments = {assignment.name: assignment for assignment in gradebook.assignments}
            names = [name if name in assignments else course.lab(name) for name in map(str, self.assignment)]
            grades, rows = GradeFile(), list[list[CsvValue]]()
            for name in names or assignments:
                if name in course.labs:
                    rows += self._lab_rows(course, name, grades)
                elif book.records(name):  # Whether its results are final cannot be worked out.
                    warn(f"{name} is left out: it is a lab that is not in source/.")
                else:
                    rows += self._stock_rows(assignments[name], grades)
            grades.content = as_bytes(csv_text([COLUMNS, *rows]))
            grades.hand_out(course, out, "nbgrader export")

    def _wants(self, student: str) -> bool:
        return not self.student or student in map(str, self.student)

    def _who(self, student: str, standing: Standing | None = None) -> list[CsvValue]:
        person = self.people.get(student) or Student(id=student)
        names = person.last_name, person.first_name
        if not any(names) or person.last_name == student:  # The id stands in for a name that nobody gave.
            names = (standing.name if standing else "").partition(", ")[::2]
        return [student, *names, person.email or (standing.email if standing else "")]

    def _lab_rows(self, course: Course, lab: str, grades: GradeFile) -> Iterator[list[CsvValue]]:
        found = {s.student: s for s in outgoing(course, lab, whole_term=True) if self._wants(s.student)}
        most = float(sum(course.outline(lab).points.values()))
        say_waits(lab, list(found.values()))
        for student in sorted({*found, *self.people}):
            standing = found.get(student)
            scores = NO_SCORES
            if standing and grades.own_cell(lab, standing, student) is not None:
                scores = (standing.raw_score, standing.penalty, standing.total)
            times = (standing.lateness.due, standing.lateness.submitted) if standing else (None, None)
            yield [lab, *map(_stock_time, times), *self._who(student, standing), *scores, most]

    def _stock_rows(self, assignment: Assignment, grades: GradeFile) -> Iterator[list[CsvValue]]:
        """An assignment that only nbgrader has graded and that has left source/, with nbgrader's scores."""
        submissions = {work.student_id: work for work in assignment.submissions}
        for student in sorted(self.people):
            scores = NO_SCORES
            if work := submissions.get(student):
                penalty = work.late_submission_penalty
                scores = (work.score, penalty, max(0.0, work.score - penalty))
                grades.count += 1
            times = [str(time or "") for time in (assignment.duedate, work and work.timestamp)]
            yield [assignment.name, *times, *self._who(student), *scores, assignment.max_score]
