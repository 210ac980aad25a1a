"""Changes to the tiny course, and the commands that an author would run after them."""

import contextlib
import json

from click.testing import CliRunner

from course.cli import main
from tests.tiny import LAB


def run(course, *arguments):
    with contextlib.chdir(course.root):
        return CliRunner().invoke(main, arguments, catch_exceptions=False)


@contextlib.contextmanager
def cells_of(path):
    """The notebook's cells by id. New entries go to the end."""
    notebook = json.loads(path.read_text())
    cells = {cell["id"]: cell | {"source": "".join(cell["source"])} for cell in notebook["cells"]}
    yield cells
    path.write_text(json.dumps(notebook | {"cells": list(cells.values())}))


def edit_cell(course, name, old, new, path=None):
    with cells_of(path or course.source(LAB)) as cells:
        assert old in cells[name]["source"]
        cells[name]["source"] = cells[name]["source"].replace(old, new)


def edit_grader(course, puzzle, old, new):
    path = course.graders(LAB) / f"test_{puzzle}.py"
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new, 1))


def files_in(folder):
    paths = (path for path in folder.rglob("*") if path.is_file() and "__pycache__" not in path.parts)
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in paths}
