"""Three-way merges. In a conflict the course's own version stays whole, so no file ever holds a marker.

`base` is the release that the course came from, `yours` the course's copy, and `new` the new release.
None stands for a file or a cell that is absent.
"""

import difflib
import json
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from nbdime.diffing.notebooks import compare_cell_approximate
from nbdime.merging.decisions import apply_decisions
from nbdime.merging.generic import decide_merge
from nbdime.prettyprint import merge_render

from course.authoring.content import Files
from course.authoring.notebooks import Notebook, grade_id, notebook_text, text_of
from course.grading.digests import digest_of

Cell = dict[str, Any]
OUR_METADATA = ("nbgrader", "tags", "held_out")
IMPORT = re.compile(r"\s*((import|from)\s.*)?")


@dataclass(frozen=True)
class Conflict:
    where: str  # A file, or a cell.
    cause: str
    left_out: str  # The release's change, as a diff.


def merge_files(base: Files, yours: Files, new: Files) -> tuple[Files, list[Conflict]]:
    merged, conflicts = dict(yours), []
    for name in sorted(base | new):
        old, mine, theirs = (_text(side.get(name)) for side in (base, yours, new))
        if theirs in (old, mine):
            continue
        if mine == old and theirs is None:
            del merged[name]
        elif mine == old:
            merged[name] = new[name]
        elif old and mine and theirs and name.endswith(".ipynb"):
            merged[name], found = merge_notebook(base[name], yours[name], new[name])
            conflicts += found
        elif old is not None and mine and theirs and (text := merge_text(old, mine, theirs)) is not None:
            merged[name] = text.encode()
        else:
            conflicts.append(_conflict(name, old, mine, theirs))
    return merged, conflicts


def _text(content: bytes | None) -> str | None:
    """Git on Windows may have changed every line's end, which is no edit."""
    try:
        return None if content is None else content.decode().replace("\r\n", "\n")
    except UnicodeDecodeError:  # As one line, it is merged whole or not at all.
        return f"A file that is not UTF-8 text, with the digest {digest_of(content)}"


def _conflict(where: str, base: str | None, yours: str | None, new: str | None) -> Conflict:
    if yours is None:
        cause = "you removed it, and this release changes it"
    elif new is None:
        cause = "you changed it, and this release removes it"
    else:
        cause = f"you and this release both {'added' if base is None else 'changed'} it"
    lines = difflib.unified_diff((base or "").splitlines(), (new or "").splitlines(), lineterm="")
    return Conflict(where, cause, "\n".join(list(lines)[2:]))


def merge_text(base: str, yours: str, new: str) -> str | None:
    """None in a conflict."""
    if new in (base, yours) or yours == base:
        return new if yours == base else yours
    # A cell's last line has no end, so adding a line below it would count as changing it.
    text, conflicts = merge_render(*(f"{side}\n" for side in (base, yours, new)))
    if conflicts and _changes_only_imports(base, yours):
        text, conflicts = merge_render(*(f"{side}\n" for side in (base, yours, new)), "union")
    return None if conflicts else text.removesuffix("\n")


def _changes_only_imports(base: str, yours: str) -> bool:
    """Imports that both sides added in one place can all stay."""
    old, mine = set(base.splitlines()), set(yours.splitlines())
    return any(map(str.strip, mine - old)) and all(map(IMPORT.fullmatch, mine ^ old))


def _merge_metadata(base: dict[str, Any], yours: dict[str, Any], new: dict[str, Any]) -> Any:
    """None in a conflict."""
    decisions = decide_merge(base, yours, new)
    return None if any(decision.conflict for decision in decisions) else apply_decisions(base, decisions)


def merge_notebook(base: bytes, yours: bytes, new: bytes) -> tuple[bytes, list[Conflict]]:
    """Cell by cell, so that a moved cell keeps its edits and is never doubled. Outputs are dropped."""
    notebooks: list[Notebook] = [json.loads(side) for side in (base, yours, new)]
    sure = [_same(lambda cell: cell.get("id")), _same(grade_id)]
    old = _by_key(notebooks[0]["cells"], {}, [])
    mine = _by_key(notebooks[1]["cells"], old, [*sure, _same(_shown), _similar_text])
    theirs = _by_key(notebooks[2]["cells"], old, sure)

    cells: list[Cell] = []
    conflicts = []
    for key in _order(list(old), list(mine), list(theirs)):
        three = [side.get(key) for side in (old, mine, theirs)]
        cell, clashes = _merge_cell(*three)
        if cell:
            taken = not cell.get("id") or any(other["id"] == cell["id"] for other in cells)
            cells.append(_tidy(cell, f"cell-{len(cells) + 1}-{len(mine)}" if taken else cell["id"]))
        if clashes:
            where = f"cell {grade_id(cell or old[key]) or key}"
            conflicts.append(_conflict(where, *map(_shown, three)))
    metadata = _merge_metadata(*(notebook["metadata"] for notebook in notebooks))
    merged = notebooks[2] | {"cells": cells, "metadata": metadata or notebooks[1]["metadata"]}
    return notebook_text(merged).encode(), conflicts


def _merge_cell(base: Cell | None, yours: Cell | None, new: Cell | None) -> tuple[Cell | None, bool]:
    """The merged cell, and whether it has a conflict."""
    if base and yours and new and base["cell_type"] == yours["cell_type"] == new["cell_type"]:
        text = merge_text(*map(text_of, (base, yours, new)))
        metadata = _merge_metadata(base["metadata"], yours["metadata"], new["metadata"])
        merged = yours | {
            "id": yours.get("id", new["id"]),
            "source": text_of(yours) if text is None else text,
            "metadata": yours["metadata"] if metadata is None else metadata,
        }
        if "attachments" in new:
            merged["attachments"] = new["attachments"] | yours.get("attachments", {})
        return merged, text is None or metadata is None
    old, mine, theirs = map(_shown, (base, yours, new))
    return (new, False) if mine == old else (yours, theirs not in (old, mine))


def _shown(cell: Cell | None) -> str | None:
    """What counts as an edit: not outputs, nor what Jupyter notes about a cell when it saves."""
    if not cell:
        return None
    marks = {name: cell["metadata"][name] for name in OUR_METADATA if cell["metadata"].get(name)}
    return f"{text_of(cell)}\n\n[{cell['cell_type']} cell] {json.dumps(marks, sort_keys=True)}"


def _tidy(cell: Cell, cell_id: str) -> Cell:
    cell = cell | {"id": cell_id, "source": text_of(cell).splitlines(keepends=True)}
    return cell | {"outputs": [], "execution_count": None} if cell["cell_type"] == "code" else cell


def _same(trait: Callable[[Cell], object]) -> Callable[[Cell, Cell], bool]:
    return lambda one, other: bool(trait(one)) and trait(one) == trait(other)


def _similar_text(one: Cell, other: Cell) -> bool:
    # Two puzzles with different names are different puzzles, however alike they read.
    pair = (cell | {"source": text_of(cell)} for cell in (one, other))
    return grade_id(one) == grade_id(other) and compare_cell_approximate(*pair)


def _by_key(
    cells: list[Cell], base: dict[str, Cell], tests: Sequence[Callable[[Cell, Cell], bool]]
) -> dict[str, Cell]:
    """The cells in order, each under the key of the base cell that it came from, or else a key of its own.

    Cutting and pasting, and some editors, give a cell a new id, so weaker `tests` follow the first.
    """
    keys: dict[int, str] = {}
    for fits in tests:
        for position, cell in enumerate(cells):
            free = (key for key in base if key not in keys.values() and fits(cell, base[key]))
            if position not in keys and (key := next(free, None)):
                keys[position] = key
    for position, cell in enumerate(cells):
        if position not in keys:
            key = grade_id(cell) or cell.get("id", "")
            keys[position] = f"{key} {position}" if not key or key in (*base, *keys.values()) else key
    return {keys[position]: cell for position, cell in enumerate(cells)}


def _order(base: list[str], yours: list[str], new: list[str]) -> list[str]:
    """The release's order, unless the course moved cells. Other cells follow the one that they followed."""
    moved = [key for key in yours if key in base] != [key for key in base if key in yours]
    order, others = (list(yours), new) if moved else (list(new), yours)
    for position, key in enumerate(others):
        if key not in order:
            order.insert(order.index(others[position - 1]) + 1 if position else 0, key)
    return order
