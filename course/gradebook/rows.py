"""nbgrader's rows for one lab. They show formgrader our scores, and bring back what staff typed there."""

from collections import defaultdict
from collections.abc import Mapping
from contextlib import suppress
from typing import NamedTuple

from msgspec import Struct

from course.errors import CourseError
from course.gradebook.autograded import receipts
from course.gradebook.database import Database
from course.gradebook.items import Item
from course.intake import timestamps

CELLS = """SELECT c.id, c.type, c.name, b.id, b.name, coalesce(g.max_score, t.max_score)
    FROM notebook b JOIN base_cell c ON c.notebook_id = b.id LEFT JOIN grade_cells g ON g.id = c.id
    LEFT JOIN task_cells t ON t.id = c.id WHERE b.assignment_id = ?"""
# CROSS JOIN fixes the order of the loops, so that other labs' rows are never read.
OF_LAB = """notebook b CROSS JOIN base_cell c ON c.notebook_id = b.id CROSS JOIN {} r ON r.cell_id = c.id
    CROSS JOIN submitted_notebook n ON n.id = r.notebook_id
    CROSS JOIN submitted_assignment s ON s.id = n.assignment_id WHERE b.assignment_id = ?"""
GRADES = f"""SELECT student_id, c.id, manual_score, extra_credit, needs_manual_grade
    FROM {OF_LAB.format("grade")} AND (manual_score IS NOT NULL OR extra_credit)"""
COMMENTS = f"""SELECT student_id, c.id, manual_comment
    FROM {OF_LAB.format("comment")} AND manual_comment != '' ORDER BY c.type"""
PUT_GRADE = """INSERT INTO grade
    (id, cell_id, notebook_id, auto_score, manual_score, extra_credit, needs_manual_grade)
    VALUES (lower(hex(randomblob(16))), ?1, ?2, ?3, ?4, ?5, ?6) ON CONFLICT (cell_id, notebook_id)
    DO UPDATE SET auto_score = ?3, manual_score = ?4, extra_credit = ?5, needs_manual_grade = ?6"""
PUT_COMMENT = """INSERT INTO comment (id, cell_id, notebook_id, manual_comment)
    VALUES (lower(hex(randomblob(16))), ?1, ?2, ?3)
    ON CONFLICT (cell_id, notebook_id) DO UPDATE SET manual_comment = ?3"""


class Boxes(Struct, array_like=True):
    """What formgrader's boxes hold for one puzzle or question."""

    score: float | None = None
    extra: float | None = None
    comment: str = ""
    outdated: bool = False


class StoredCell(NamedTuple):
    name: str  # Of the puzzle or question.
    type: str
    notebook: str
    points: float | None
    asks: bool  # formgrader offers boxes on a question's own cell too. They add to its answer.


class Rows:
    def __init__(self, database: Database, lab: str) -> None:
        self.database, self.lab, self.lab_id = database, lab, database.lab_id(lab)
        graded = database.course.read(lab).graded.items()
        names = {(c.notebook, cell): name for name, c in graded for cell in (c.grade_id, c.comment_id)}
        self.cells: dict[str, StoredCell] = {}
        for cell_id, kind, name, notebook_id, notebook, points in database.run(CELLS, self.lab_id):
            asks = (notebook, name) not in names and kind == "TaskCell"
            # A cell that has left source/ keeps its name, for the day that it comes back.
            name = names.get((notebook, name)) or name.removesuffix("_question").removeprefix("test_")
            self.cells[cell_id] = StoredCell(name, kind, notebook_id, points, asks)
        self.names = {cell.name for cell in self.cells.values() if not cell.asks}
        self.entries = self._entries()

    def share(self, name: str, entry: Boxes) -> float | None:
        """Of the points that the cell had when the score was typed."""
        points = (c.points for c in self.cells.values() if c.name == name and c.points and not c.asks)
        return None if entry.score is None else entry.score / next(points, 1)

    def _entries(self) -> dict[str, dict[str, Boxes]]:
        """By student and name, for all who have rows. Empty boxes are left out."""
        present = "SELECT student_id FROM submitted_assignment WHERE assignment_id = ?"
        found = {s: defaultdict[str, Boxes](Boxes) for (s,) in self.database.run(present, self.lab_id)}
        for student, cell_id, score, extra, waiting in self.database.run(GRADES, self.lab_id):
            cell = self.cells[cell_id]
            entry = found[student][cell.name]
            added = (extra, score) if cell.asks else (extra,)
            entry.extra = sum(points or 0 for points in (entry.extra, *added)) or None
            if not cell.asks:
                entry.score, entry.outdated = score, bool(waiting) and score is not None
        for student, cell_id, comment in self.database.run(COMMENTS, self.lab_id):
            entry = found[student][self.cells[cell_id].name]
            entry.comment = f"{entry.comment}\n\n{comment}".strip()
        return {student: dict(entries) for student, entries in found.items()}

    def show(self, student: str, items: Mapping[str, Item], entries: Mapping[str, Boxes]) -> None:
        """formgrader expects every submission to have a row for every cell."""
        put, execute = self.database.put, self.database.connection.execute
        time = None
        if stamp := receipts(self.database.course, student, self.lab).get(timestamps.NAME):
            with suppress(CourseError):  # The late policy reports a timestamp that it cannot read.
                time = f"{timestamps.read_stamp(stamp, student):%Y-%m-%d %H:%M:%S.%f}"
        keys = {"assignment_id": self.lab_id, "student_id": student}
        submission = put("submitted_assignment", keys, timestamp=time)
        notebooks = {}
        for notebook in {cell.notebook for cell in self.cells.values()}:
            keys = {"notebook_id": notebook, "assignment_id": submission}
            # Our late policy is applied when scores go out, so that changing it needs no regrade.
            notebooks[notebook] = put("submitted_notebook", keys, late_submission_penalty=None)
        for cell_id, cell in self.cells.items():
            entry = Boxes() if cell.asks else entries.get(cell.name, Boxes())
            score = items[cell.name].automatic if cell.name in items and not cell.asks else 0.0
            waiting = entry.outdated or (score is None and entry.score is None)
            place = cell_id, notebooks[cell.notebook]
            if cell.type != "SolutionCell":
                execute(PUT_GRADE, (*place, score, entry.score, entry.extra, waiting))
            if cell.type != "GradeCell":
                execute(PUT_COMMENT, (*place, entry.comment or None))

    def hide(self, student: str) -> None:
        """nbgrader shows a submission without scores as 0. One stays only to hold its extension."""
        submission = "submitted_assignment WHERE assignment_id = ? AND student_id = ?"
        notebooks = f"submitted_notebook WHERE assignment_id = (SELECT id FROM {submission})"
        inside = f"WHERE notebook_id IN (SELECT id FROM {notebooks})"
        for rows in (
            f"grade {inside}",
            f"comment {inside}",
            notebooks,
            f"{submission} AND extension IS NULL",
        ):
            self.database.run(f"DELETE FROM {rows}", self.lab_id, student)
