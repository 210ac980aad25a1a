"""What a lab's own cells hold, to tell them from the student's work. Statements are known by their keys."""

from functools import lru_cache

from course.reader.model import Statement
from course.reader.outline import CellKind, Outline
from course.reader.statements import parse_cell


class LabCode:
    def __init__(self, outline: Outline) -> None:
        def statements(kind: CellKind) -> list[Statement]:
            return [one for cell in outline.of_kind(kind) for one in parse_cell(cell.text) if one.key]

        self.puzzles = tuple(outline.puzzles)
        self.setup_statements = statements("setup")
        self.setup = {one.key for one in self.setup_statements}
        self.setup_names = {name for one in self.setup_statements for name in one.names.sets}
        self.setup_modules = {name for one in self.setup_statements for name in one.names.imports}
        self.stubs = {one.key for one in statements("answer")}
        self.checks = {one.subject: one.key for one in statements("check") if one.kind == "check"}
        self.explore = {one.key for one in statements("explore")}
        self.explore_cells = [[one.key for one in parse_cell(c.text)] for c in outline.of_kind("explore")]
        self.prose = {cell.text.strip() for cell in outline.cells if cell.kind in ("prose", "question")}

    def is_stub(self, statement: Statement) -> bool:
        return statement.subject in self.puzzles and (statement.kind == "stub" or statement.key in self.stubs)


lab_code_in = lru_cache(maxsize=16)(LabCode)
