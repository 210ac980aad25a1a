"""An LMS's gradebook or worksheet, or a simple class list, read as one person a row."""

import re
from contextlib import suppress
from pathlib import Path

from course.errors import CourseError
from course.intake import people, worksheet
from course.intake.lms import BLACKBOARD, BRIGHTSPACE, CANVAS, MOODLE, PLAIN, TEST_STUDENT, Lms
from course.intake.people import (
    HEADERS,
    ClassList,
    ListedPerson,
    find_column,
    identifier,
    is_filler,
    letters,
    tidy,
)
from course.intake.roster import KINDS, KeyKind
from course.tables import Table, fold, read_table


def read_class_list(path: Path) -> ClassList:
    table = _read(path)
    lms = _written_by(table)
    key_columns, name_columns = _columns(table, lms)
    rows = {}
    for index, cells in enumerate(table.rows):
        if not is_filler(cells):
            name = ", ".join(filter(None, (tidy(cells[column]) for column in name_columns)))
            keys = {kind: identifier(table, index, column) for kind, column in key_columns.items()}
            keys = keys or {"id": name}  # A list of names alone.
            rows[index] = ListedPerson({kind: key for kind, key in keys.items() if key}, name)
    if lms is MOODLE:
        worksheet.complete(table, rows)
    elif lms is CANVAS:
        _keep_canvas_students(table, rows)
    if not rows:
        raise CourseError(f"{path} has a header but no students. Download it again.")
    _join_repeats(table, rows, named_only=not key_columns)
    return ClassList(table, lms, rows, {*key_columns.values(), *name_columns})


def _read(path: Path) -> Table:
    wanted = "Give the LMS's gradebook or worksheet, or a list whose first line is: id,name,email"
    try:
        return read_table(path, lambda cells: any(letters(cell) in HEADERS for cell in cells), wanted)
    except CourseError:
        with suppress(CourseError):
            table = read_table(path, lambda cells: sum(map(bool, cells)) >= 5)
            if worksheet.participants(table):  # With every header translated.
                return table
        raise


def _written_by(table: Table) -> Lms:
    headers = set(map(letters, table.header))
    if worksheet.participants(table):
        return MOODLE
    if headers & {"endoflineindicator", "orgdefinedid"}:
        return BRIGHTSPACE
    if any(re.search(r"\|\d+$", cell) for cell in table.header):
        return BLACKBOARD
    if "id" in headers and (headers & {"sisloginid", "sisuserid"} or points_rows(table)):
        return CANVAS
    return PLAIN


def points_rows(table: Table) -> list[list[str]]:
    """Canvas's."""
    return [row for row in table.rows if "points possible" in map(fold, row)]


def _columns(table: Table, lms: Lms) -> tuple[dict[KeyKind, int], list[int]]:
    """Those of the keys, and those of the name: one, or the last name's and the first name's."""
    name = [find_column(table, *people.LAST), find_column(table, *people.FIRST)]
    if None in name:
        name = [find_column(table, *people.NAME)]
    wanted: dict[KeyKind, tuple[str, ...]] = {
        "login": people.LOGIN,
        "email": people.EMAIL,
        "number": people.NUMBER,
    }
    if lms is CANVAS:
        wanted["canvas"] = ("id",)
    elif lms in (BLACKBOARD, PLAIN):
        wanted["number"] += ("id",)
        if find_column(table, *people.LOGIN) is None:  # Then the number is the list's own id.
            wanted["id"] = wanted.pop("number")
            if name != [find_column(table, "student")]:
                wanted["id"] += ("student",)
    keys = {kind: find_column(table, *headers) for kind, headers in wanted.items()}
    if lms is MOODLE:  # Its headers are translated, so go by place and content.
        keys["email"] = next((i for row in table.rows for i, cell in enumerate(row) if "@" in cell), None)
        keys["moodle"] = find_column(table, "identifier") or 0
        if name == [None] and find_column(table, "identifier") is None and keys["email"] == 2:
            name = [1]
    return {kind: i for kind, i in keys.items() if i is not None}, [i for i in name if i is not None]


def _keep_canvas_students(table: Table, rows: dict[int, ListedPerson]) -> None:
    """Not Points Possible and the other rows above them, and not the Test Student."""
    first = min((index for index, person in rows.items() if person.keys), default=len(table.rows))
    for index, person in list(rows.items()):
        keys = person.keys
        # The Test Student's name is translated, but its login is always a digest.
        is_test = letters(person.name) == TEST_STUDENT or re.fullmatch("[0-9a-f]{40}", keys.get("login", ""))
        if index < first or not (keys or person.name) or (is_test and "number" not in keys):
            del rows[index]
        elif "canvas" not in keys:
            raise table.fault(index, f"{person.name!r} has no ID. Download the gradebook again.")
        elif not keys["canvas"].isdecimal():
            raise table.fault(index, f"the ID {keys['canvas']!r} is not a number. Download it again.")


def _join_repeats(table: Table, rows: dict[int, ListedPerson], named_only: bool) -> None:
    first_row: dict[tuple[str, str], int] = {}
    for index, person in rows.items():
        where = f"{table.path}, line {table.lines[index]}"
        if not person.keys:
            raise CourseError(f"{where} has no id or email. Fill one in, or delete the row.")
        # Two students may share an email address, but not a number.
        kind = min(person.keys, key=lambda kind: (kind == "email", KINDS.index(kind)))
        earlier = first_row.setdefault((kind, fold(person.keys[kind])), index)
        if earlier != index and (named_only or rows[earlier] != person):
            raise CourseError(
                f"{table.path}, lines {table.lines[earlier]} and {table.lines[index]}: two students are both "
                f"{person.keys[kind]!r}. Give each an id of their own."
            )
        rows[index] = rows[earlier]
