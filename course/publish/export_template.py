"""Grades filled into the LMS's own file. No cell outside the lab's column changes."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from course.errors import CourseError
from course.folder import Course
from course.gradebook.decisions import Way
from course.intake.classlist import points_rows, read_class_list
from course.intake.enrolment import check_same_class
from course.intake.erased import Erased
from course.intake.grade_column import EXCUSED, NOT_ASSIGNED, lab_column, named_column
from course.intake.lms import ANONYMOUS, CANVAS, MOODLE
from course.intake.matching import Directory
from course.intake.people import ClassList, letters
from course.intake.roster import everyone
from course.publish.export import GradeFile, is_withdrawn, outgoing
from course.tables import fold

AMOUNT = re.compile(r"\d+(?:[.,]\d+)?")
# An LMS would misread points in a column of words, letters or percentages.
NOT_POINTS = re.compile(r"(in)?complete|pass(ed)?|fail(ed)?|[a-f][+-]?|[\d.,]+ ?%")
NOT_POINTS_HEADER = re.compile(r" (complete/incomplete|letter|percentage|text)\]|<(passfail|selectbox|text)")
POINTS_IN_HEADER = re.compile(r"(?:MaxPoints:|\[[^\[\]]*?: (?:up to )?)([\d.,]+)")  # Brightspace, Blackboard
CANVAS_IDENTITY = {"student", "id", "sisuserid", "sisloginid", "integrationid", "rootaccount", "section"}
WRONG_FILE = (
    "Give this course's file, and for Moodle this assignment's worksheet. Collect with it as --roster."
)


@dataclass(frozen=True)
class Template:
    path: Path
    column: str | None = None
    scale: bool = False
    keep_columns: bool = False


def fill_template(course: Course, lab: str, template: Template, zeros: bool, **choices: bool) -> GradeFile:
    sheet = read_class_list(template.path)
    table, column = sheet.table, _column(sheet, template.column, lab, course.outline(lab).title)
    known = everyone(course, lab)
    check_same_class(course, lab, sheet)
    owners = _owners(sheet, Directory(known), Erased.read(course))
    by_id = {s.student: s for s in outgoing(course, lab, *filter(None, owners.values()), **choices)}
    placed = {student: by_id[student] for student in owners.values() if student}
    absent = [s for s in by_id.values() if s.work and not s.excused and s.student not in placed]
    hidden = any("anonymous" in known[s.student].keys for s in absent if s.student in known)
    if absent and not any(s.work or not hidden for s in placed.values()):
        raise CourseError(
            f"{table.path} lists none of the students who handed in {lab}, such as {absent[0].student}. "
            + (f"{ANONYMOUS}." if hidden else WRONG_FILE)
        )
    export, point = GradeFile(zeros, column=table.header[column]), _decimal_point(sheet)
    theirs, ours = _points_possible(sheet, column), max((s.max_score for s in by_id.values()), default=0)
    if template.scale and not (theirs and ours):
        raise CourseError(
            f"{table.path} does not say what {export.column!r} is out of, so --scale cannot work. "
            "Set the assignment's points in the LMS, and download the file again."
        )
    factor = theirs / ours if template.scale and theirs else 1
    # One whom a roster has dropped is known to have no row. Any other work may be that of a row without.
    unplaced = any(not s.dropped for s in absent)

    cells: dict[int, str] = {}
    again = "download the work again, and collect it with this file as --roster"
    for row, student in owners.items():
        person, old = sheet.people[row], fold(table.rows[row][column])
        label, before = student or person.name or person.id, _amount(old) if AMOUNT.fullmatch(old) else None
        # The course cannot tell whether such a result is final.
        if not student or person.extension not in ("", known[student].extension):
            export.remarks[f"Left alone, as this file has a new student or extension ({again})"].append(label)
            continue
        # This file says who is in the class, and whom the LMS excuses.
        standing = replace(placed[student], dropped=False, exempt=False)
        sent = standing.sent.get(Way.GRADE)
        is_ours = sent and before in (None, round((sent.total or 0) * factor, 2))
        if old in (*EXCUSED, NOT_ASSIGNED):
            export.remarks["Left alone, as the LMS has them as excused or N/A"].append(label)
            if standing.final and (standing.status != "missing" or sent):  # So that status asks no more.
                export.sent[lab, Way.GRADE].append(replace(standing, has_seal_to_spend=False))
        elif standing.final and standing.excused:
            cells |= {row: sheet.lms.excused} if sheet.lms.excused else {}
            export.remarks["Excused" + "; excuse them in the LMS too" * (row not in cells)].append(label)
            export.send(lab, standing, label, None)
        elif is_withdrawn(standing):  # A grade that staff typed in the LMS since is not ours to clear.
            is_zero = zeros and is_ours and not (standing.status == "missing" and (person.time or unplaced))
            cells |= {row: "0" if is_zero else ""} if is_ours else {}
            export.send(lab, standing, label, 0 if is_zero else None)
        elif (grade := export.grade_of(standing, label)) is None:
            continue
        elif standing.total is None and before:
            export.remarks["No zero was written over the grade already in the file"].append(label)
        elif standing.status == "missing" and person.time:
            export.remarks[f"No zero was written, as this file shows work of theirs ({again})"].append(label)
        elif standing.status == "missing" and unplaced:
            export.remarks["No zero was written, as work that fits no row may be theirs"].append(label)
        elif standing.provisional and (before or 0) > grade * factor:
            export.remarks["Left alone, as the file's grade is above the provisional one"].append(label)
        else:
            score = round(grade * factor, 2)
            cells[row] = _number(score).replace(".", point)
            export.send(lab, standing, label, score)
            if before not in (None, score):
                export.remarks["Replaced a different grade"].append(f"{label} ({old} to {_number(score)})")
            for text in _remarks(sheet, row, bool(standing.penalty), theirs is not None and score > theirs):
                export.remarks[text].append(label)

    left_out = [s for s in by_id.values() if s.final and s.student not in placed]
    # First, since the record of a grade rests on these.
    first = {(lab, Way.UPLOAD): export.sent.get((lab, Way.GRADE), []), (lab, Way.LEFT_OUT): left_out}
    export.sent = {key: group for key, group in first.items() if group} | export.sent
    if absent:
        names = ", ".join(f"{s.student} ({s.name})" if s.name else s.student for s in absent)
        export.warnings.append(
            f"Handed in work, but fit no single row of {table.path.name}: {names}. "
            "To see their grades, export without --template."
        )
    if theirs is not None and theirs != ours and not template.scale:
        export.warnings.append(
            f"{export.column!r} is out of {_number(theirs)}, but {lab} is out of {_number(ours)}. "
            "Scores were not scaled: add --scale, or change the LMS's points before you upload."
        )
    export.warnings += filter(None, [sheet.lms.upload_advice])
    only = set()
    # Canvas posts every cell that differs from its own, so an old column undoes later marks.
    if sheet.lms is CANVAS and not template.keep_columns:
        identity = {i for i, cell in enumerate(table.header) if letters(cell) in CANVAS_IDENTITY}
        only = sheet.identity | identity | {column}
    export.content = table.with_column(column, cells, only)
    return export


def _remarks(sheet: ClassList, row: int, penalised: bool, over_maximum: bool) -> Iterator[str]:
    """What staff should know about one filled cell."""
    if sheet.lms is CANVAS and penalised:
        yield "Our late penalty is already taken, so turn Canvas's own late policy off for this lab"
    if sheet.lms is MOODLE:
        changeable = sheet.table.column("Grade can be changed")
        if changeable is not None and fold(sheet.table.rows[row][changeable]) == "no":
            yield "Moodle will skip these, as their grades are locked"
        if over_maximum:
            yield "Moodle will skip these, as they are over its maximum"


def _column(sheet: ClassList, wanted: str | None, lab: str, title: str) -> int:
    table = sheet.table
    column = named_column(table, wanted) if wanted else lab_column(sheet, lab, title)
    if column in sheet.identity:
        raise CourseError(
            f"{table.path}: {table.header[column]!r} says who a row is. Give --column the lab's column."
        )
    cells = [fold(table.rows[row][column]) for row in sheet.people]
    signs = [*filter(NOT_POINTS.fullmatch, cells), *NOT_POINTS_HEADER.findall(fold(table.header[column]))]
    if signs or (sheet.lms is MOODLE and table.column("Scale") is not None):
        raise CourseError(
            f"{table.path}: {table.header[column]!r} is graded in words, letters or percentages, and {lab} "
            "gives points. Set the assignment to points in the LMS, and download the file again."
        )
    return column


def _owners(sheet: ClassList, known: Directory, erased: Erased) -> dict[int, str | None]:
    """Without the rows of erased students, whose work is not missing."""
    erased.leave_out(sheet, known)
    # Never by name: a grade in a namesake's row would go unnoticed.
    found = dict(zip(map(id, sheet.persons), known.match(sheet.persons), strict=True))
    return {row: found[id(person)] for row, person in sheet.people.items()}


def _number(value: float) -> str:
    return f"{value:.2f}".rstrip("0").rstrip(".")


def _amount(text: str) -> float:
    return float(text.replace(",", "."))


def _points_possible(sheet: ClassList, column: int) -> float | None:
    table = sheet.table
    cells = POINTS_IN_HEADER.findall(table.header[column])
    if sheet.lms is CANVAS:
        cells = [row[column] for row in points_rows(table)]
    elif sheet.lms is MOODLE:
        maximum = table.column("Maximum Grade") or column + 1
        cells = [cell for row in table.rows for cell in row[maximum : maximum + 1]]
    return next((_amount(cell) for cell in map(fold, cells) if AMOUNT.fullmatch(cell)), None)


def _decimal_point(sheet: ClassList) -> str:
    """The one that the file's own numbers use; failing that, the one that goes with its separator."""
    cells = [cell.strip() for row in sheet.table.rows for cell in row]
    marks = [found[1] for cell in cells if (found := re.fullmatch(r"\d{1,3}([.,])(\d\d?|\d{5})", cell))]
    return max(".,", key=marks.count) if marks else "," if sheet.table.separator == ";" else "."
