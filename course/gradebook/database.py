"""gradebook.db through sqlite3 alone, since nbgrader takes seconds to import."""

import re
import sqlite3
import uuid
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from functools import cached_property
from pathlib import Path
from typing import Any

from course.errors import CourseError
from course.folder import Course

DAMAGED = "is damaged ({}). Move it away and grade again. Marks and adjustments are kept in rosters/."
ADVICE = {
    "SQLITE_BUSY": "is busy ({}). Run the command again in a moment.",
    "SQLITE_FULL": "cannot grow ({}). Nothing stored is lost. Free some space and run the command again.",
    "SQLITE_IOERR": "cannot be written ({}). Nothing stored is lost. Free some space and try again.",
    "SQLITE_CORRUPT": DAMAGED,
    "SQLITE_NOTADB": DAMAGED,
    "SQLITE_ERROR": "has tables of another nbgrader ({}). Back it up, then run: nbgrader db upgrade",
}


class Database(ExitStack):
    """Use it in a `with` block. Any fault of the file leaves that block as a CourseError."""

    def __init__(self, course: Course) -> None:
        super().__init__()
        self.course = course
        self.push(self._explain)

    def _explain(self, kind: object, error: BaseException | None, trace: object) -> None:
        if kind in (sqlite3.OperationalError, sqlite3.DatabaseError):
            code = "_".join(getattr(error, "sqlite_errorname", "").split("_")[:2])
            advice = ADVICE.get(code, "cannot be used ({}). Check its permissions and the free space.")
            raise CourseError(f"{self.course.gradebook} {advice.format(error)}") from None

    @cached_property
    def connection(self) -> sqlite3.Connection:
        opened = sqlite3.connect(self.course.gradebook, timeout=30, isolation_level=None)
        return self.enter_context(closing(opened))

    def run(self, query: str, *values: object) -> list[Any]:
        """It gives nothing and creates nothing, until there is a gradebook with the table that it needs."""
        table = [*re.findall(r"held_out_\w+", query), "assignment"][0]
        has_table = "SELECT 1 FROM sqlite_master WHERE name = ?"
        if self.course.gradebook.exists() and self.connection.execute(has_table, (table,)).fetchone():
            return self.connection.execute(query, values).fetchall()
        return []

    def put(self, table: str, keys: dict[str, Any], **values: Any) -> str:
        """Add or change one of nbgrader's rows, and give its id."""
        where = " AND ".join(f"{name} = :{name}" for name in keys)
        found = self.connection.execute(f"SELECT id FROM {table} WHERE {where}", keys).fetchone()
        row = {"id": found[0] if found else uuid.uuid4().hex} | keys | values
        columns, given = ", ".join(row), ", ".join(f":{name}" for name in row)
        update = f"ON CONFLICT (id) DO UPDATE SET ({columns}) = ({given})"
        self.connection.execute(f"INSERT INTO {table} ({columns}) VALUES ({given}) {update}", row)
        return row["id"]

    @contextmanager
    def transaction(self) -> Iterator[None]:
        with self.connection:
            self.connection.execute("BEGIN IMMEDIATE")
            yield

    def create_tables(self) -> None:
        for statement in Path(__file__).with_name("schema.sql").read_text().split(";"):
            self.connection.execute(statement)

    def lab_id(self, lab: str) -> str:
        """Differs between courses, and between the terms of one course. Empty before the first write."""
        return "".join(found for (found,) in self.run("SELECT id FROM assignment WHERE name = ?", lab))
