"""The trusted shape of a lab, read from its source or release notebook, never from a submission."""

import json
import re
from collections import Counter
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal

CellKind = Literal["prose", "setup", "answer", "check", "explore", "question", "written"]

EXPLORE, WORKBENCH = "explore", "workbench"  # Cells' tags.
STUBS = {"answer": ("# YOUR CODE HERE", "raise NotImplementedError()"), "written": ("YOUR ANSWER HERE",)}


class OutlineError(ValueError):
    """The notebook is not a lab. The text names the cell and the fix."""


@dataclass(frozen=True)
class Cell:
    kind: CellKind
    name: str  # nbgrader's grade_id, if it has one.
    id: str
    text: str  # As students get it: no solution, hidden region or marking guide.
    points: float = 0
    is_workbench: bool = False  # An explore cell that the student fills, and the marker reads.


@dataclass(frozen=True)
class Outline:
    lab: str
    cells: tuple[Cell, ...]

    def of_kind(self, kind: CellKind) -> list[Cell]:
        return [cell for cell in self.cells if cell.kind == kind]

    @cached_property
    def title(self) -> str:
        heading = re.search(r"^# (.+)", "\n".join(cell.text for cell in self.of_kind("prose")), re.MULTILINE)
        return heading[1].strip() if heading else self.lab

    @cached_property
    def puzzles(self) -> dict[str, float]:
        """Points by function name, in the notebook's order."""
        points = {cell.name: cell.points for cell in self.of_kind("check")}
        return {cell.name: points[f"test_{cell.name}"] for cell in self.of_kind("answer")}

    @property
    def written(self) -> dict[str, float]:
        return {cell.name: cell.points for cell in self.of_kind("written")}

    @property
    def points(self) -> dict[str, float]:
        return self.puzzles | self.written

    @property
    def headings(self) -> dict[str, str]:
        """The heading above each puzzle and written answer, by name."""
        found, latest = {}, ""
        for cell in self.cells:
            if cell.kind in ("prose", "question"):
                latest = [latest, *re.findall(r"^##+ (.+)", cell.text, re.MULTILINE)][-1]
            elif cell.kind in ("answer", "written"):
                found[cell.name] = latest or cell.name
        uses = Counter(found.values())
        shared = {
            name: f"{text.partition(' (')[0]}: `{name.rpartition('.')[2]}`"
            for name, text in found.items()
            if uses[text] > 1
        }
        return found | shared

    @property
    def setup(self) -> list[str]:
        return [cell.text for cell in self.of_kind("setup")]


def replace_regions(text: str, region: str, stub: tuple[str, ...] = ()) -> str:
    """Put `stub`, at the same indent, in place of each BEGIN/END region of that name."""
    pattern = rf"^([ \t]*).*BEGIN {region}.*\n(?:.*\n)*?.*END {region}.*\n"
    replaced = re.sub(
        pattern, lambda m: "".join(f"{m[1]}{s}\n" for s in stub), text + "\n", flags=re.MULTILINE
    )
    return replaced.removesuffix("\n")


def _kind(cell: dict[str, Any], marks: dict[str, Any]) -> CellKind:
    if cell["cell_type"] != "code":
        return "question" if marks.get("task") else "written" if marks.get("solution") else "prose"
    if marks.get("solution") or marks.get("grade"):
        return "answer" if marks.get("solution") else "check"
    return "setup" if marks.get("locked") and EXPLORE not in cell["metadata"].get("tags", []) else "explore"


def _cell(cell: dict[str, Any]) -> Cell:
    marks = cell["metadata"].get("nbgrader", {})
    kind = _kind(cell, marks)
    text = replace_regions("".join(cell["source"]), "SOLUTION", STUBS.get(kind, ()))
    text = replace_regions(replace_regions(text, "HIDDEN TESTS"), "MARK SCHEME")
    name, cell_id = marks.get("grade_id", ""), cell.get("id", "")
    is_workbench = kind == "explore" and WORKBENCH in (cell_id, *cell["metadata"].get("tags", []))
    return Cell(kind, name, cell_id, text, float(marks.get("points", 0)), is_workbench)


def read_outline(lab: str, content: bytes) -> Outline:
    try:
        outline = Outline(lab, tuple(_cell(cell) for cell in json.loads(content)["cells"]))
    except (ValueError, KeyError, TypeError, AttributeError) as error:
        raise OutlineError(
            f"not a whole notebook ({error}). Restore it, or save it again in Jupyter."
        ) from None
    names = [cell.name for cell in outline.cells if cell.name]
    if twice := sorted({name for name in names if names.count(name) > 1}):
        raise OutlineError(f"two cells have the grade_id {twice[0]}. Give each its own.")
    wanted = {f"test_{cell.name}" for cell in outline.of_kind("answer")}
    checks = {cell.name for cell in outline.of_kind("check")}
    if lacking := sorted(wanted - checks):
        raise OutlineError(f"answer cell {lacking[0][5:]} has no check. Add a test cell named {lacking[0]}.")
    if stray := sorted(checks - wanted):
        raise OutlineError(
            f"check cell {stray[0]} has no answer cell. Name it test_<function>, or remove it."
        )
    return outline
