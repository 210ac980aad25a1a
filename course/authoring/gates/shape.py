"""Gates that only read files: the master's cells, their pairing with graders, and the generated copies."""

import ast
import re
from collections.abc import Iterator
from pathlib import Path

from course.authoring.build import orphans
from course.authoring.generate import generated_files, is_release_current, is_written
from course.authoring.notebooks import Master
from course.authoring.solution import stored_solution
from course.folder import Course
from course.gradebook.rubric import rubric_faults
from course.lab.files import prefix_of

FEWEST_WRONG = 3
HARMLESS = ("__pycache__", ".ipynb_checkpoints", ".DS_Store")
HINT = re.compile(
    r"<details>\s*<summary>[^<]*hint[^<]*</summary>\s*(?!\s|</details>).+?</details>", re.I | re.S
)


def _others(folder: Path, *expected: Path) -> list[Path]:
    return [path for path in sorted(folder.glob("*")) if path not in expected and path.name not in HARMLESS]


def folders(course: Course) -> Iterator[str]:
    """What belongs to no lab."""
    for path in orphans(course):
        yield f"{path.relative_to(course.root)} belongs to nothing in source/. Run: course build"
    for folder in sorted(course.root.glob("source/*/")):
        if folder.name not in (*course.labs, *HARMLESS):
            yield f"source/{folder.name} has no {folder.name}.ipynb. Name its notebook after the folder."
    for folder in sorted(course.root.glob("grader_tests/*/")):
        if folder.name not in course.labs and any(folder.glob("test_*.py")):
            yield f"grader_tests/{folder.name} belongs to no lab in source/. Rename it, or remove it."


def generated(master: Master) -> Iterator[str]:
    course, lab, wanted = master.course, master.lab, generated_files(master)
    stale = [path for path, content in wanted.items() if not is_written(path, content)]
    if not is_release_current(master):
        stale.append(course.release(lab))
    if not stored_solution(master):
        stale.append(course.solution(lab))
    for path in stale:
        yield f"{lab}: {path.relative_to(course.root)} does not match source/. Run: course build {lab}"
    for folder in (course.release(lab).parent, course.solution(lab).parent):
        for path in _others(folder, *wanted, course.release(lab), course.solution(lab)):
            yield f"{lab}: {path.relative_to(course.root)} does not come from source/. Remove it."


def source(master: Master) -> Iterator[str]:
    notebook = master.course.source(master.lab)
    for path in _others(notebook.parent, notebook, *map(notebook.with_name, master.files)):
        yield (
            f"{master.lab}: nbgrader would copy source/{master.lab}/{path.name} to students. Move it away. "
            f"A data file or module for students needs a name such as {prefix_of(master.lab)}data.csv."
        )
    for index, cell in enumerate(master.notebook["cells"]):
        if cell.get("outputs") or cell.get("execution_count") is not None:
            yield f"{master.place(index)}: holds stored output. Choose Edit > Clear Outputs of All Cells."
            break
    for index, _ in master.cells("explore"):
        if "explore" not in master.notebook["cells"][index]["metadata"].get("tags", []):
            yield f"{master.place(index)}: is not setup, an answer or a check. Give it the tag explore."
    for index, cell in master.cells("answer"):
        if not _is_bare_stub(cell.text, cell.name) or "BEGIN SOLUTION" not in master.text(index):
            yield (
                f"{master.place(index)}: must hold only `def {cell.name}(...)`, a docstring and one solution "
                "region. Move imports to the setup cell, and other lines into the region."
            )


def _is_bare_stub(text: str, name: str) -> bool:
    try:
        statements = ast.parse(text).body
    except SyntaxError:
        return False
    match statements:
        case [ast.FunctionDef(body=[_, stub], decorator_list=[]) as function] if function.name == name:
            return bool(ast.get_docstring(function)) and ast.unparse(stub) == "raise NotImplementedError()"
    return False


def pairing(master: Master) -> Iterator[str]:
    """Each puzzle has a hint, a check that calls its own grader, and that grader; no grader is left over."""
    course, lab, puzzles = master.course, master.lab, master.outline.puzzles
    if not puzzles:
        yield f"{lab}: has no puzzle. Add an answer cell and its check."
    yield from rubric_faults(course, lab)
    lead_in = ""
    for index, cell in enumerate(master.outline.cells):
        if cell.kind == "prose":
            lead_in += cell.text
        elif cell.kind == "answer":
            if not HINT.search(lead_in) and not master.states_a_value(cell.name):
                yield f"{master.place(index)}: has no hint above it. Add <details><summary>Hint</summary>."
            lead_in = ""
        elif cell.kind == "check":
            yield from _check_cell(master, index, cell.name.removeprefix("test_"))
    files = {path.stem.removeprefix("test_") for path in course.graders(lab).glob("test_*.py")}
    for name in sorted(puzzles.keys() - files):
        yield f"{master.place_of(name)}: has no grader. Write grader_tests/{lab}/test_{name}.py."
    for name in sorted(files - puzzles.keys()):
        yield f"{lab}: grader_tests/{lab}/test_{name}.py has no puzzle. Add its cells, or remove it."
    if puzzles.keys() <= files:
        for name in puzzles:
            wrong = [answer.misconception is not None for answer in master.known if answer.puzzle == name]
            if (sum(wrong) < FEWEST_WRONG or all(wrong)) and not master.states_a_value(name):
                yield (
                    f"{master.place_of(name)}: has {sum(wrong)} @wrong and {wrong.count(False)} @right "
                    f"answers. Give test_{name}.py at least {FEWEST_WRONG} and 1."
                )


def _check_cell(master: Master, index: int, puzzle: str) -> Iterator[str]:
    cell, statements = master.outline.cells[index], master.parse(index).body
    call = f'grade("{master.lab}", "{puzzle}")'
    if not statements or ast.unparse(statements[-1]) != ast.unparse(ast.parse(call)):
        yield f"{master.place(index)}: does not call its own grader. End its hidden region with {call}."
    if not re.search(rf"@check\(\s*[\"']{re.escape(puzzle)}[\"']", cell.text):
        yield f'{master.place(index)}: has no public check. Open it with @check("{puzzle}").'
    settings = master.settings(puzzle)
    if settings.by_hand != bool(re.search(r"\bby_hand\s*=\s*True", cell.text)):
        yield (
            f"{master.place(index)}: the public check and the grader disagree on what is by hand. Write both "
            f"by_hand=True in @check and BY_HAND = True in test_{puzzle}.py, or neither."
        )
    if settings.sealed_with and not master.settings(settings.sealed_with).sealed:
        yield f"{master.place(index)}: SEALED_WITH in test_{puzzle}.py must name a sealed puzzle of this lab."
    if cell.points < 0 or (cell.points == 0 and not master.states_a_value(puzzle)):
        yield f"{master.place(index)}: is worth nothing. Give it points in the Create Assignment panel."
