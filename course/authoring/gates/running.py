"""Gates that run notebooks in a kernel."""

import json
import re
from collections.abc import Iterator

from nbformat.v4 import new_code_cell

from course.authoring.kernel import PRACTICE, STEADY, both_ends, execute, nbval
from course.authoring.notebooks import Master, Notebook, built_release
from course.authoring.solution import printed
from course.lab.checks import MARKS


def notebooks(master: Master) -> Iterator[str]:
    if report := nbval(master):
        code = [where for where, cell in master.placed(master.notebook) if cell["cell_type"] == "code"]
        failed = re.search(r"::Cell (\d+)", report)
        where = code[int(failed[1])] if failed else master.lab
        yield (
            f"{where}: `pytest --nbval solutions/{master.lab}` fails. Run `course build {master.lab} "
            "--force`; if it fails again, seed the cell or print fewer decimals.\n"
            + both_ends(report.split("Traceback:", 1)[-1].strip())
        )
    yield from stored_are_solved(master, "in solutions/")


def stored_are_solved(master: Master, run: str) -> Iterator[str]:
    return all_solved(master, json.loads(master.course.solution(master.lab).read_bytes())["cells"], run)


def _shown(cell: Notebook) -> str:
    return "".join(printed(output) for output in cell.get("outputs", [])).strip()


def all_solved(master: Master, executed: list[Notebook], run: str) -> Iterator[str]:
    """A notebook can run to its end while its checks fail and its explore cells skip their work."""
    for index, (cell, ran) in enumerate(zip(master.outline.cells, executed, strict=True)):
        shown, where = _shown(ran), master.place(index)
        if cell.kind == "check" and f"{MARKS['passed']} " not in shown:
            yield f"{where}: the reference fails the public check {run}. Fix either, and build.\n{shown}"
        elif cell.kind == "check" and not shown.endswith(f"\n{cell.points}"):
            yield f"{where}: the reference misses points {run}. Fix it or its grader, and build.\n{shown}"
        elif cell.kind == "explore" and f"{MARKS['not attempted']} Finish" in shown:
            yield f"{where}: does not run {run}. Give ready() the names of puzzles above it.\n{shown}"


def public_checks(master: Master) -> Iterator[str]:
    """The untouched release runs. Each check says "not attempted" of its stub, and passes @right answers."""
    checks = {cell.name: (master.place(index), cell.text) for index, cell in master.cells("check")}
    # A student may skip the explore cells, so no check may need a name that the release has made.
    steps = [(master.lab, new_code_cell("%reset -f"), "", "")]
    for index, setup in master.cells("setup"):
        steps.append((master.place(index), new_code_cell(setup.text), "", ""))
    for _, stub in master.cells("answer"):
        where, check = checks[f"test_{stub.name}"]
        steps.append((where, new_code_cell(f"{stub.text}\n{check}"), "the untouched stub", "not attempted"))
        for answer in master.known:
            if answer.puzzle == stub.name and answer.misconception is None:
                who = f"@right answer {answer.function}"
                steps.append((where, new_code_cell(f"{answer.code}\n{check}"), who, "passed"))
        steps.append((where, new_code_cell(master.answers[stub.name]), "", ""))
    release = master.placed(built_release(master.course, master.lab))
    cells = release + [(where, cell) for where, cell, _, _ in steps]
    executed = execute(master, cells, PRACTICE, as_released=True)
    for (where, _, who, state), cell in zip(steps, executed[len(release) :], strict=True):
        if who and f"{MARKS[state]} " not in _shown(cell):
            yield (
                f"{where}: the public check should say {state!r} of {who}. "
                f"Make it call the answer, and ask only what the contract states.\n{_shown(cell)}"
            )


def corpus_in_use(master: Master) -> Iterator[str]:
    """The solutions run on the class's own corpus. Their outputs are neither compared nor kept."""
    executed = execute(master, master.placed(master.notebook), STEADY | {"HELD_OUT_CORPUS": ""})
    yield from all_solved(master, executed, "on the corpus in use")
