"""The lab's column in an LMS's gradebook, and what its cells can say."""

import re

from course.errors import CourseError
from course.intake.lms import MOODLE
from course.intake.people import ClassList
from course.tables import Table, fold

COMPUTED = re.compile(r"(final|current) (score|points|grade)|\((percentage|letter|feedback)\)$")
# What an LMS adds to an assignment's name. Staff paste columns into lists of their own, so all are taken off.
DECORATIONS = (
    r" ?\(\d+\)$",  # Canvas
    r"^assignment: | ?\(real\)$",  # Moodle, in the export of its whole gradebook
    r" ?(\[[^\[\]]*\] ?)?\|\d+$",  # Blackboard
    r" points grade( ?<.*>)?$",  # Brightspace
)
IN_WORKSHEET = ("Grade", "Bewertung", "Note", "Calificación", "Nota", "Cijfer", "Valutazione")
EXCUSED = ("ex", "excused", "exempt")
NOT_ASSIGNED = "n/a"


def lab_column(sheet: ClassList, lab: str, title: str) -> int:
    table = sheet.table
    if sheet.lms is MOODLE and (column := table.column(*IN_WORKSHEET)) is not None:
        return column
    short = _words(re.sub(r"_(?!\d).*", "", fold(lab)))  # lab1 of lab1_splits, but all of ps_1.
    own = {*_words(fold(lab)), *_words(fold(title))}
    names = {i: _words(_bare(cell)) for i, cell in enumerate(table.header) if not COMPUTED.search(fold(cell))}
    near = [i for i, words in names.items() if words[: len(short)] == short or words == _words(fold(title))]
    # "Lab 1 quiz" is another assignment, even where "Lab 1" is absent.
    found = [i for i in near if own.issuperset(names[i])]
    if len(found) == 1:
        return found[0]
    choices = ", ".join(repr(table.header[i]) for i in found or near or names)
    raise CourseError(
        f"{table.path} has {'several columns' if found else 'no column'} named for {lab}. "
        f"Choose with --column, from: {choices}"
    )


def named_column(table: Table, wanted: str) -> int:
    exact = table.column(wanted)
    loose = [i for i, cell in enumerate(table.header) if _bare(cell) == fold(wanted)]
    found = loose if exact is None else [exact]
    if len(found) != 1:
        choices = ", ".join(repr(table.header[i]) for i in found or range(len(table.header)))
        raise CourseError(f"{table.path} has no single column {wanted!r}. Give --column one of: {choices}")
    return found[0]


def _words(text: str) -> list[str]:
    """'Lab 01: Splits' and 'lab1_splits' both give lab, 1, splits. 'Lab 1.5' keeps its 1.5."""
    return [
        re.sub(r"^0+(?=\d)", "", word) for word in re.findall(r"\d+(?:\.\d+)?[a-z]?\b|\d+|[^\W\d_]+", text)
    ]


def _bare(header: str) -> str:
    return re.sub("|".join(DECORATIONS), "", fold(header))
