"""`course new`: writes a small working lab, or adds to one, from the parts in templates/new.toml."""

import builtins
import json
import keyword
import re
import tomllib
from collections.abc import Sequence
from pathlib import Path
from string import Template
from typing import Any

from nbformat.v4 import new_code_cell, new_markdown_cell

from course.authoring.content import template
from course.authoring.notebooks import grade_id, notebook_text
from course.errors import CourseError
from course.files import write_whole
from course.folder import Course, labs_called
from course.lab.files import prefix_of

NAME = re.compile(r"[A-Za-z][A-Za-z0-9_]{0,49}")
# A puzzle's name must not hide one that the notebook or its grader uses.
RESERVED = {*dir(builtins), *keyword.kwlist, *"check expect lab_file pd case_of public_check".split()}
MARKS = {"grade": False, "locked": False, "schema_version": 3, "solution": False, "task": False}


def write_lab(
    course: Course, typed: str, puzzles: Sequence[str], investigation: bool
) -> tuple[str, list[Path]]:
    """The lab's full name, and the files that were written. Only the notebook is ever replaced."""
    for name in (typed, *puzzles):
        if not NAME.fullmatch(name):
            raise CourseError(f"{name!r} cannot be a name. Use up to 50 letters, digits and underscores.")
    if reserved := [name for name in puzzles if name in RESERVED or name.startswith(("test_", "my_"))]:
        raise CourseError(f"Python or the lab already uses {reserved[0]}. Give the puzzle another name.")
    is_new = not labs_called(typed, course.labs)
    lab = typed if is_new else course.lab(typed)
    if is_new and (alike := [old for old in course.labs if prefix_of(old).lower() == prefix_of(lab).lower()]):
        raise CourseError(f"{lab} and {alike[0]} would have the same short name. Begin yours differently.")
    if not is_new and course.is_assignment(lab):
        raise CourseError(f"{lab} is an ordinary nbgrader assignment. Give the new lab another name.")
    if not (is_new or puzzles or investigation):
        raise CourseError(f"{lab} exists. To add to it, give --puzzle NAME or --investigation.")

    parts = [_part("puzzle", lab, name) for name in puzzles or ["average"] * (is_new and not investigation)]
    if is_new:
        parts = [_part("start", lab), *parts, _part("question", lab)]
    if investigation:
        parts.append(_part("investigation", lab))
    notebook = _part("notebook", lab) if is_new else _existing(course, lab)
    files = {course.root / name: text for part in parts for name, text in part.get("files", {}).items()}
    for cell in (_cell(**fields) for part in parts for fields in part["cells"]):
        if cell["id"] in {name for old in notebook["cells"] for name in (old.get("id"), grade_id(old))}:
            raise CourseError(f"{lab} already has a cell named {cell['id']}. Nothing was changed.")
        notebook["cells"].append(cell)
    files = {path: text for path, text in files.items() if not path.exists()}
    files[course.source(lab)] = notebook_text(notebook)
    for path, text in files.items():
        write_whole(path, text)
    return lab, list(files)


def _existing(course: Course, lab: str) -> dict[str, Any]:
    course.outline(lab)  # Names the fault of a notebook that cannot be read.
    return json.loads(course.source(lab).read_bytes())


def _part(part: str, lab: str, puzzle: str = "") -> dict[str, Any]:
    text = Template(template("new.toml"))
    return tomllib.loads(text.substitute(lab=lab, prefix=prefix_of(lab), puzzle=puzzle))[part]


def _cell(id: str, code: str = "", markdown: str = "", **metadata: Any) -> dict[str, Any]:
    if "nbgrader" in metadata:
        metadata["nbgrader"] = MARKS | metadata["nbgrader"] | {"grade_id": id}
    new_cell = new_code_cell if code else new_markdown_cell
    return new_cell((code or markdown).strip().splitlines(keepends=True), id=id, metadata=metadata)
