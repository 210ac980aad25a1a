"""What a lab's notebook in source/ asks for. An ordinary assignment is given the same shape.

Each of its test cells is a puzzle, and each cell that staff mark is a written question.
"""

import json
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any

from course.errors import CourseError
from course.generated import add_hidden_regions
from course.migrations.labs import without_kit_widgets
from course.reader.outline import Cell, CellKind, Outline, OutlineError, read_outline, replace_regions

RawCell = dict[str, Any]
OTTER = re.compile(r"^(# ASSIGNMENT CONFIG|(# )?BEGIN (ASSIGNMENT|QUESTION))\s*$", re.MULTILINE)


@dataclass(frozen=True)
class GradedCell:
    """Where nbgrader keeps the score of a puzzle or written question, and the comment on it."""

    notebook: str
    grade_id: str
    comment_id: str | None  # nbgrader has no comments on tests, so an answer cell serves the next test.


@dataclass(frozen=True)
class Source:
    outline: Outline
    cells: list[RawCell]  # One for each cell of the outline, with its solution and marking guide.
    graded: dict[str, GradedCell]  # By puzzle or written question.


def marks_of(cell: RawCell) -> dict[str, Any]:
    return cell["metadata"].get("nbgrader", {})


def fenced(text: str, language: str = "") -> str:
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
    return f"{fence}{language}\n{text}\n{fence}"


def _as_lab(path: Path, listed: list[RawCell], graded: dict[str, GradedCell]) -> Iterator[tuple[Cell, str]]:
    """The cells that a lab would have, each with its full text. The scored ones are added to `graded`."""

    def shown(kind: CellKind, text: str) -> tuple[Cell, str]:
        return Cell(kind, "", "", replace_regions(text, "MARK SCHEME")), text

    yield shown("prose", f"## {path.stem}")
    asked, answer = "", None
    for cell in listed:
        marks, text, is_code = marks_of(cell), "".join(cell["source"]), cell["cell_type"] == "code"
        if not is_code and OTTER.search(text):
            raise CourseError(
                f"{path} is an Otter master notebook, and Held Out reads nbgrader's format. Set its answers "
                "and tests in nbgrader's Create Assignment panel, or move it out of source/."
            )
        is_task = marks.get("task") and marks.get("points")
        if not (is_task or marks.get("grade")):
            if marks.get("solution"):
                answer = marks["grade_id"]
            elif cell["cell_type"] == "markdown":
                yield shown("prose", asked)
                asked = text
            continue
        own_id, points = marks["grade_id"], float(marks.get("points", 0))
        # Two notebooks may use one grade_id, and no grade_id has a dot.
        name = own_id if path.stem == path.parent.name else f"{path.stem}.{own_id}"
        if name in graded:
            raise CourseError(f"{path}: two cells have the grade_id {own_id}. Change one.")
        graded[name] = GradedCell(path.stem, own_id, own_id if is_task or marks.get("solution") else answer)
        if is_task:
            yield from (shown("prose", asked), shown("question", text))
            yield Cell("written", name, "", "", points), ""
        elif marks.get("solution"):
            yield shown("question", asked)
            yield Cell("written", name, "", "", points), fenced(text, "python") if is_code else text
        else:
            yield shown("prose", asked)
            yield Cell("answer", name, "", "", points), ""
            yield Cell("check", f"test_{name}", "", "", points), ""
            answer = None
        asked = ""


def _read_assignment(name: str, notebooks: Iterable[tuple[Path, bytes]]) -> Source:
    cells, graded = list[tuple[Cell, str]](), dict[str, GradedCell]()
    for path, content in notebooks:
        try:
            cells += _as_lab(path, json.loads(content)["cells"], graded)
        except (ValueError, KeyError, TypeError, AttributeError) as error:
            raise CourseError(
                f"{path}: not a whole notebook ({error}). Restore it, or save it again in Jupyter."
            ) from None
    raw = [{"cell_type": "markdown", "metadata": {}, "source": text} for _, text in cells]
    return Source(Outline(name, tuple(cell for cell, _ in cells)), raw, graded)


@lru_cache(maxsize=64)
def read_source(lab: str, notebooks: tuple[tuple[Path, bytes], ...], is_assignment: bool) -> Source:
    if is_assignment:
        return _read_assignment(lab, notebooks)
    [(path, content)] = notebooks
    content = without_kit_widgets(content, lab)
    try:
        outline = read_outline(lab, content)
    except OutlineError as error:
        raise CourseError(f"{path}: {error}") from None
    graded = {name: GradedCell(lab, f"test_{name}", name) for name in outline.puzzles}
    graded |= {name: GradedCell(lab, name, name) for name in outline.written}
    add_hidden_regions(lab, cells := json.loads(content)["cells"])
    return Source(outline, cells, graded)
