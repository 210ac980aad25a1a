"""A lab's master notebook, as plain JSON, and how messages name its cells."""

import ast
import json
import re
from collections.abc import Iterable
from functools import cached_property
from pathlib import Path
from typing import Any

from course.authoring.excerpt import KnownAnswer, known_in
from course.errors import CourseError
from course.folder import Course
from course.generated import add_hidden_regions
from course.grading.bundle import lab_files
from course.grading.settings import GraderSettings, settings_in
from course.migrations.labs import without_kit_widgets
from course.reader.outline import Cell

Notebook = dict[str, Any]
NamedCells = list[tuple[str, dict[str, Any]]]  # Cells, each after the words that name it in a message.
SOLUTION_MARK = re.compile(r"^.*(BEGIN|END) SOLUTION.*\n?", re.MULTILINE)


def text_of(cell: dict[str, Any]) -> str:
    return "".join(cell["source"])


def grade_id(cell: dict[str, Any]) -> str:
    return cell["metadata"].get("nbgrader", {}).get("grade_id", "")


def notebook_text(notebook: Notebook) -> str:
    """As Jupyter saves it."""
    return json.dumps(notebook, indent=1, sort_keys=True, ensure_ascii=False) + "\n"


class Master:
    """The notebook in source/, with its outline, its own files and its graders."""

    def __init__(self, course: Course, lab: str) -> None:
        self.course, self.lab, self.outline = course, lab, course.outline(lab)
        content = course.source(lab).read_bytes()
        if without_kit_widgets(content, lab) != content:
            raise CourseError(f"{lab} imports a module that the kit does not have. Run: course upgrade")
        self.notebook: Notebook = json.loads(content)
        add_hidden_regions(lab, self.notebook["cells"])
        self.files = lab_files(course, lab)
        # The reference answers, by puzzle.
        self.answers = {c.name: SOLUTION_MARK.sub("", self.text(i)).strip() for i, c in self.cells("answer")}

    def cells(self, *kinds: str) -> list[tuple[int, Cell]]:
        return [(index, cell) for index, cell in enumerate(self.outline.cells) if cell.kind in kinds]

    def text(self, index: int) -> str:
        """With its solution, hidden region or marking guide."""
        return text_of(self.notebook["cells"][index])

    def placed(self, notebook: Notebook) -> NamedCells:
        """Such as `lab4_tfidf, cell 7 (idf)`. Cells are counted from 1, as JupyterLab's status bar does."""
        return [
            (f"{self.lab}, cell {number} ({grade_id(cell) or cell.get('id', 'no id')})", cell)
            for number, cell in enumerate(notebook["cells"], start=1)
        ]

    def place(self, index: int) -> str:
        return self.placed(self.notebook)[index][0]

    def place_of(self, puzzle: str) -> str:
        return next(self.place(index) for index, cell in self.cells("answer") if cell.name == puzzle)

    def python(self, index: int) -> str:
        """A code cell without its magics."""
        try:
            ast.parse(self.text(index))
        except SyntaxError:
            return re.sub(r"^[%!].*", "", self.text(index), flags=re.MULTILINE)
        return self.text(index)

    def parse(self, index: int) -> ast.Module:
        try:
            return ast.parse(self.python(index))
        except SyntaxError as error:
            raise CourseError(f"{self.place(index)}: {error.msg}. Fix line {error.lineno}.") from None

    def states_a_value(self, puzzle: str) -> bool:
        """Whether the answer takes no arguments, as a login, a prediction or an estimate does."""
        plain = re.search(rf"^def {re.escape(puzzle)}\(\s*\)", self.answers[puzzle], re.MULTILINE)
        return bool(plain) and not self.settings(puzzle).sealed

    def grader(self, puzzle: str) -> Path:
        return self.course.graders(self.lab) / f"test_{puzzle}.py"

    def settings(self, puzzle: str) -> GraderSettings:
        return settings_in(path.read_bytes() if (path := self.grader(puzzle)).is_file() else b"")

    @cached_property
    def known(self) -> list[KnownAnswer]:
        return known_in({puzzle: self.grader(puzzle) for puzzle in self.answers}, self.answers)


def built_release(course: Course, lab: str) -> Notebook:
    try:
        return json.loads(course.release(lab).read_bytes())
    except (FileNotFoundError, ValueError):
        raise CourseError(f"{course.release(lab)} is absent or damaged. Run: course build {lab}") from None


def without_assignments(course: Course, labs: Iterable[str]) -> list[str]:
    """An ordinary nbgrader assignment has no master notebook, no graders and no part in the kit's wheel."""
    return [lab for lab in labs if not course.is_assignment(lab)]
