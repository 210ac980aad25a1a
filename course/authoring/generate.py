"""The text of the generated files that need no kernel. Nothing is written here."""

import ast
import json
import tempfile
from pathlib import Path

import nbformat

from course.assignments.release import generate, nbgrader_config
from course.authoring.content import template
from course.authoring.notebooks import Master, built_release
from course.errors import CourseError
from course.files import write_whole
from course.generated import GRADERS
from course.reader.decode import STAMP


def generated_files(master: Master) -> dict[Path, bytes]:
    """All but the two notebooks. A grader that exists is the author's, and stays."""
    course, lab = master.course, master.lab
    folders = (course.release(lab).parent, course.solution(lab).parent)
    graders = {master.grader(name): GRADERS[name] for name in GRADERS.keys() & master.answers}
    return {
        course.root / "solutions" / "conftest.py": template("conftest.txt").encode(),
        course.reference(lab): reference_text(master).encode(),
        **{folder / name: content for folder in folders for name, content in master.files.items()},
        **{path: text.encode() for path, text in graders.items() if not path.exists()},
    }


def is_written(path: Path, content: bytes) -> bool:
    return path.is_file() and path.read_bytes() == content


def reference_text(master: Master) -> str:
    trees = [master.parse(index) for index, _ in master.cells("setup", "answer")]
    used = {node.id for tree in trees for node in ast.walk(tree) if isinstance(node, ast.Name)}
    statements = [statement for index, _ in master.cells("setup") for statement in master.parse(index).body]
    setup = [line for statement in statements for line in _without_the_kit(statement, used)]
    header = f'"""The answers to {master.lab}. Written by `course build`: edit the notebook in source/."""'
    return "\n\n\n".join(["\n".join([header, "", *setup]).strip(), *master.answers.values()]) + "\n"


def _without_the_kit(statement: ast.stmt, used: set[str]) -> list[str]:
    """A setup statement, less the checks and plots that only a notebook needs."""

    def from_kit(node: ast.AST) -> bool:
        return isinstance(node, ast.ImportFrom) and (node.module or "").startswith("course.lab")

    if isinstance(statement, ast.Try) and any(map(from_kit, statement.body)):
        return [line for inner in statement.body for line in _without_the_kit(inner, used)]
    if isinstance(statement, ast.ImportFrom) and from_kit(statement):
        statement.names = [alias for alias in statement.names if (alias.asname or alias.name) in used]
        if not statement.names:
            return []
    return [ast.unparse(statement)]


def is_release_current(master: Master) -> bool:
    """Whether students would get the same cells from a new build. The cells' stamps are only a help."""
    built, wanted = built_release(master.course, master.lab), json.loads(release_text(master))
    for cell in (*built["cells"], *wanted["cells"]):
        cell["metadata"].pop(STAMP, None)
    return built == wanted


def release_text(master: Master) -> str:
    """Not for threads: nbgrader changes the working directory."""
    course, cells = master.course, master.placed(master.notebook)
    if master.notebook.get("nbformat_minor", 0) >= 5:
        ids = [cell.get("id") for _, cell in cells]
        for index, (where, _) in enumerate(cells):
            if not ids[index] or ids[index] in ids[:index]:  # nbformat would invent one on every build.
                raise CourseError(f"{where}: has no id of its own. Save the notebook in JupyterLab.")
    config, source = nbgrader_config(course), course.source(master.lab)
    try:
        return nbformat.writes(generate(course, config, source).released) + "\n"
    except CourseError as error:
        fault = error
    with tempfile.TemporaryDirectory() as folder:  # nbgrader names no cell, so try each alone.
        for where, cell in cells:
            write_whole(alone := Path(folder, source.name), json.dumps(master.notebook | {"cells": [cell]}))
            try:
                generate(course, config, alone)
            except CourseError as error:
                raise CourseError(str(error).replace(str(alone), where)) from None
    raise fault
