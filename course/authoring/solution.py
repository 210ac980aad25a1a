"""The executed notebook in solutions/: the master with the outputs that it gives on the practice corpus."""

import json
import sys
from pathlib import Path
from typing import Any

import nbformat

import course.lab as kit
from course.authoring.kernel import PRACTICE, execute
from course.authoring.notebooks import Master, Notebook, text_of
from course.errors import CourseError
from course.grading.digests import digest_of, files_under
from course.stored import Damaged, Format

STORED = Format(1)


def stored_solution(master: Master) -> Notebook | None:
    """None if it is absent, damaged, or has other cells than the master."""
    path = master.course.solution(master.lab)
    try:
        stored = json.loads(path.read_bytes())
        STORED.parse(stored["metadata"]["held_out"], path)
        return stored if _inputs(stored) == _inputs(master.notebook) else None
    except (FileNotFoundError, ValueError, KeyError, TypeError, Damaged):
        return None


def _inputs(notebook: Notebook) -> list[Any]:
    return [(cell["cell_type"], text_of(cell), cell["metadata"]) for cell in notebook["cells"]]


def is_current(master: Master) -> bool:
    """True if a new run would only repeat the stored one."""
    stored = stored_solution(master)
    return stored is not None and stored["metadata"]["held_out"] == _stamp(master, stored)


def _stamp(master: Master, notebook: Notebook) -> dict[str, Any]:
    """A digest of what the outputs depend on, and of the outputs, so that an edit to them is undone too."""
    course, lab = master.course, master.lab
    folders = (Path(kit.__file__).parent, course.graders(lab), course.source(lab).parent)
    files = [part for folder in folders for file in files_under(folder).items() for part in file]
    return STORED.document({"digest": digest_of(*files, json.dumps(notebook["cells"], sort_keys=True))})


def solution_text(master: Master) -> str:
    cells = master.placed(master.notebook)
    notebook = nbformat.from_dict(master.notebook | {"cells": execute(master, cells, PRACTICE)})
    for (where, original), cell in zip(cells, notebook.cells, strict=True):
        cell.metadata = original["metadata"]
        if "nbval-ignore-output" in cell.metadata.get("tags", []) and "outputs" in cell:
            cell.outputs = []
        for output in cell.get("outputs", []):
            if problem := _varies(output, master.course.root):
                raise CourseError(
                    f"{where}: {problem}\n"
                    "That differs between machines. Remove the cause, or tag the cell nbval-ignore-output."
                )
    notebook.metadata.held_out = _stamp(master, json.loads(nbformat.writes(notebook)))
    return nbformat.writes(notebook) + "\n"


def printed(output: dict[str, Any]) -> str:
    return "".join(output.get("text") or output.get("data", {}).get("text/plain", ""))


def _varies(output: dict[str, Any], root: Path) -> str | None:
    text = printed(output)
    if output.get("name") == "stderr":
        return f"writes a warning: {text.strip()[:400]}"
    if " at 0x" in text:
        return f"shows a memory address (end a plot call with `;`): {text.strip()[:200]}"
    folders = (root, Path(sys.prefix, "lib"), Path(kit.__file__).parent)
    return next((f"shows the path {folder}" for folder in folders if str(folder) in text), None)
