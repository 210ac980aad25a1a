"""The notebook that formgrader shows. Only text and pictures are the student's; the rest is the source's."""

import html
import json
import shutil
from contextlib import suppress
from typing import Any

from course.files import write_whole
from course.folder import Course
from course.reader.outline import replace_regions
from course.results import PuzzleResult, Result

# nbgrader copies these from submitted/ to autograded/ to feedback/, where release_feedback needs them.
RECEIPTS = ("timestamp.txt", "submission_secret.txt")
PICTURES = (".png", ".jpg", ".jpeg", ".gif", ".svg")


def receipts(course: Course, student: str, lab: str) -> dict[str, bytes]:
    found, folder = {}, course.submitted(student, lab)
    for name in RECEIPTS:
        path = folder / name
        with suppress(PermissionError):  # Reading the submission reports this.
            if path.is_file() and not path.is_symlink():
                with path.open("rb") as file:
                    found[name] = file.read(1000)
    return found


def _as_text(text: str) -> str:
    """Markdown that shows `text` as it is: one line of escaped HTML, which MathJax also leaves alone."""
    escaped = "&#10;".join(html.escape(line) for line in text.splitlines())
    return f'<pre style="white-space: pre-wrap; font-family: inherit; margin: 0">{escaped}</pre>'


def _outputs(puzzle: PuzzleResult) -> list[dict[str, Any]]:
    """nbgrader's convention for a score: nothing on stderr, and a plain float as the cell's result."""
    message = puzzle.message or "Passed."
    score = {"text/plain": repr(float(puzzle.score or 0))}
    return [
        {"output_type": "stream", "name": "stdout", "text": f"{message}\n"},
        {"output_type": "execute_result", "execution_count": None, "metadata": {}, "data": score},
    ]


def _with_guide(source: str) -> str:
    lines = replace_regions(source, "SOLUTION").splitlines()
    marks = {"BEGIN MARK SCHEME": "\n---\n\n**Marking guide** (staff only)\n", "END MARK SCHEME": ""}
    return "\n".join(next((marks[mark] for mark in marks if mark in line), line) for line in lines)


def graded_notebook(course: Course, lab: str, result: Result) -> dict[str, Any]:
    source, cells = json.loads(course.source(lab).read_bytes()), []
    if result.notes:
        text = "**Notes on this submission**\n\n" + _as_text("\n".join(result.notes))
        cells.append({"cell_type": "markdown", "id": "grading-notes", "metadata": {}, "source": text})
    for position, (cell, raw) in enumerate(zip(course.outline(lab).cells, source["cells"], strict=True)):
        built = {**raw, "id": cell.id or f"cell-{position}", "source": cell.text}
        if raw["cell_type"] == "code":
            built |= {"outputs": [], "execution_count": None}
        if cell.kind == "answer" and cell.name in result.puzzles:
            built["source"] = result.puzzles[cell.name].code or "# No answer was found."
        elif cell.kind == "check" and (puzzle := result.puzzles.get(cell.name.removeprefix("test_"))):
            built["outputs"] = _outputs(puzzle)
        elif cell.kind == "written":
            pictures = [f'<img src="{html.escape(url)}">' for url in result.pictures.get(cell.name, ())]
            built["source"] = _as_text(result.written.get(cell.name) or "(no answer)") + "".join(pictures)
        elif cell.is_workbench:
            built["source"] = result.workbenches.get(cell.id) or "# The workbench is empty."
        elif cell.kind == "question":
            built["source"] = _with_guide("".join(raw["source"]))
        cells.append(built)
    return {"cells": cells, "metadata": source["metadata"], "nbformat": 4, "nbformat_minor": 5}


def write_autograded(course: Course, lab: str, student: str, result: Result) -> None:
    """Work without a score gets no notebook, so formgrader lists it as not graded."""
    if (folder := course.autograded(student, lab).parent).exists():
        shutil.rmtree(folder)
    if result.score is None:
        return
    if course.is_assignment(lab):  # Its notebooks were run as they are, and may show the source's pictures.
        source = course.source(lab).parent
        for picture in (file for file in source.rglob("*") if file.suffix.lower() in PICTURES):
            write_whole(folder / picture.relative_to(source), picture.read_bytes())
        notebooks = result.notebooks
    else:
        notebooks = {f"{lab}.ipynb": json.dumps(graded_notebook(course, lab, result), ensure_ascii=False)}
    for name, content in (receipts(course, student, lab) | notebooks).items():
        write_whole(folder / name, content)
