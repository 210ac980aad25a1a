"""Grades as a CSV of our own, and the one step by which any file of grades goes out."""

import csv
import io
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from course.errors import CourseError
from course.files import staged
from course.folder import Course
from course.gradebook.decisions import Way
from course.gradebook.sending import may_go, record_sent
from course.gradebook.standings import Standing, standings
from course.intake.roster import enrolled, with_work
from course.student_files import remember_output
from course.tables import without_escapes
from course.terminal import counted, say

CsvValue = str | float | None


def csv_text(rows: Iterable[Sequence[CsvValue]]) -> str:
    """Quoted CSV in which no text can act as a formula."""
    text = io.StringIO()
    csv.writer(text).writerows(
        [_defused(cell) if isinstance(cell, str) else cell for cell in row] for row in rows
    )
    return text.getvalue()


def _defused(text: str) -> str:
    # Where the list separator is a semicolon, a spreadsheet starts a new cell after each one.
    pieces = " ".join(without_escapes(text).split()).split(";")
    return ";".join(f"'{p}" if p.lstrip(' "').startswith(tuple("=+-@＝＋－＠")) else p for p in pieces)


def collected_labs(course: Course, labs: Sequence[str]) -> list[str]:
    if found := [lab for lab in labs if enrolled(course, lab) or with_work(course, lab)]:
        return found
    raise CourseError("No work has been collected yet. To see how, run: course status")


def say_spent(seals: int) -> None:
    if seals:
        say(f"This spent the seal of {counted(seals, 'student')}.")


def outgoing(course: Course, lab: str, *also: str, **choices: bool) -> list[Standing]:
    """The class as every way out must see it: only what is `final` or `provisional` here may go."""
    return [may_go(standing, **choices) for standing in standings(course, lab, also)]


def is_withdrawn(standing: Standing) -> bool:
    """Whether a grade went out for work that has turned out not to be theirs."""
    return (
        standing.final
        and standing.total is None
        and not standing.excused
        and standing.changed_since(Way.GRADE)
    )


def change_of(standing: Standing) -> str:
    """From the grade that went out to the present one."""
    totals = standing.sent[Way.GRADE].total, standing.total
    return " to ".join("no grade" if total is None else f"{total:g}" for total in totals)


class GradeFile:
    """A file of grades, and who is in it. It is given only standings from `outgoing`."""

    def __init__(self, zeros: bool = False, column: str = "") -> None:
        self.zeros = zeros
        self.column = column  # The template's.
        self.content = b""
        self.count = 0  # Of grades.
        self.sent: dict[tuple[str, Way], list[Standing]] = defaultdict(list)  # By lab.
        self.remarks: dict[str, list[str]] = defaultdict(list)  # Whom each is about.
        self.warnings: list[str] = []

    def grade_of(self, standing: Standing, label: str) -> float | None:
        if not standing.final:
            return standing.total if standing.provisional else None
        if standing.total is not None:
            return standing.total
        if standing.excused:
            self.remarks["Excused"].append(label)
        elif standing.exempt:
            self.remarks["No work, but excused or not assigned in the LMS"].append(label)
        elif standing.dropped:
            self.remarks["No work and no grade, as the newer roster lacks them"].append(label)
        elif self.zeros:
            return 0.0
        else:
            self.remarks["No grade, as the work is missing or unreadable (--zeros writes 0)"].append(label)
        return None

    def send(self, lab: str, standing: Standing, label: str, grade: float | None) -> None:
        """With no grade, it is an excuse that goes out, or the withdrawal of an earlier grade."""
        self.sent[lab, Way.GRADE].append(standing)
        self.count += grade is not None
        if standing.changed_since(Way.GRADE):
            self.remarks["Changed since the last export"].append(f"{label} ({change_of(standing)})")
        if standing.provisional:
            self.remarks["Provisional, so without the points that are still hidden or unmarked"].append(label)
        elif standing.total is None and grade is not None:
            self.remarks["Wrote 0 for"].append(label)
        elif is_withdrawn(standing):
            self.remarks["The earlier grade is withdrawn; see that the LMS clears it"].append(label)

    def own_cell(self, lab: str, standing: Standing, label: str) -> float | None:
        """The grade for a table of our own."""
        grade = self.grade_of(standing, label)
        if grade is not None or (standing.final and standing.excused) or is_withdrawn(standing):
            self.send(lab, standing, label, grade)
        return grade

    def hand_out(self, course: Course, out: Path, by: str) -> None:
        """Seals are spent once the whole file is on the disk, before it has its name."""
        remember_output(course, out, self.content)
        with staged(out, self.content, durable=True):
            spent = sum(record_sent(course, lab, sent, way, by) for (lab, way), sent in self.sent.items())
        where = f" in {self.column!r}" if self.column else ""
        say(f"Wrote {counted(self.count, 'grade')}{where} to {out}.")
        say_spent(spent)


def own_table(course: Course, lab: str, everybody: Iterable[Standing], zeros: bool) -> GradeFile:
    names, export = course.outline(lab).points, GradeFile(zeros)
    header = ["student", "name", "email", "status", "total", "max_score", "raw_score", "late_penalty"]
    ending = ["submitted", "lateness", "unmarked", "waits_for"]
    titles = [f"{name} (points)" if name in header + ending else name for name in names]
    rows: list[Sequence[CsvValue]] = [[*header, *titles, *ending]]
    for s in everybody:
        total = export.own_cell(lab, s, s.student)
        # Without its total no part goes out either: it could be a sealed score, and the seal is not spent.
        shown = total is not None and s.total is not None
        scores = [s.items[name].score if shown and name in s.items else None for name in names]
        totals = [total, s.max_score, *([s.raw_score, s.penalty] if shown else [None, None])]
        submitted = f"{s.lateness.submitted:%Y-%m-%d %H:%M:%S} UTC" if s.lateness.submitted else ""
        waits = " ".join(dict.fromkeys(wait.reason.name.lower() for wait in s.waits))
        remarks = [submitted, s.lateness.text, " ".join(s.unmarked), waits]
        rows.append([s.student, s.name, s.email, s.status, *totals, *scores, *remarks])
    export.content = _for_spreadsheets(rows)
    return export


def term_table(classes: Mapping[str, Sequence[Standing]], zeros: bool) -> GradeFile:
    """One row for each student, and one column for each lab in `classes`."""
    export, people = GradeFile(zeros), {}
    cells: dict[tuple[str, str], CsvValue] = {}
    for lab, everybody in classes.items():
        for s in everybody:
            total = export.own_cell(lab, s, f"{s.student} in {lab}")
            cells[s.student, lab] = "EX" if s.final and s.excused else total
            people[s.student] = s.name, s.email
    rows = [[s, *people[s], *(cells.get((s, lab)) for lab in classes)] for s in sorted(people)]
    export.content = _for_spreadsheets([["student", "name", "email", *classes], *rows])
    return export


def _for_spreadsheets(rows: Iterable[Sequence[CsvValue]]) -> bytes:
    text = csv_text(rows)
    # Excel needs the mark to read accents, and scripts are happier without it.
    return text.encode("utf-8" if text.isascii() else "utf-8-sig", "replace")
