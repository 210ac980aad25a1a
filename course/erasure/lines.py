"""Marks files and our own tables of grades lose one student's lines and stay.

They may hold what cannot be written again: marks that are not merged yet, or a TA's edits.
"""

from collections.abc import Collection, Mapping
from pathlib import Path

from course.errors import CourseError
from course.tables import fold, read_table

LARGEST = 50 * 2**20
# Columns by which we know a marks file, `course export` and `nbgrader export`.
HEADERS = ({"question", "points"}, {"student", "name", "email"}, {"assignment", "duedate", "student_id"})
WHOSE = ("student", "student_id", "answer")


def without_student(
    path: Path, student: str, codes: Collection[str], mates: Mapping[str, str]
) -> bytes | None:
    """None if it is no such table, or has no line of theirs. A team's mark passes to a team-mate."""
    try:
        if path.suffix.lower() not in (".csv", ".tsv", ".txt") or path.stat().st_size > LARGEST:
            return None
        table = read_table(path, lambda cells: any(header <= set(cells) for header in HEADERS))
        columns = [column for name in WHOSE if (column := table.column(name)) is not None]
        question = table.column("question")
        theirs: dict[int, str | None] = {}  # The team-mate who takes over each row, or None to delete it.
        for index, row in enumerate(table.rows):
            cells = [row[column].strip().removeprefix("'") for column in columns]
            if student in cells[:1] and question is not None and (mate := mates.get(row[question].strip())):
                theirs[index] = mate
            elif student in cells or any(fold(cell) in codes for cell in cells):
                theirs[index] = None
        if table.encoding == "xlsx" or not theirs:
            return None
        rest = table.with_column(columns[0], theirs)
        return None if rest == table.content else rest
    except (CourseError, OSError, UnicodeError):
        return None  # The last search names it if need be.
