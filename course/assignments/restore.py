"""A student's notebook with the assignment's own tests and locked cells put back.

nbgrader's step for this trusts the student's metadata: it stops at a copied cell, and drops a deleted test.
"""

import copy
from dataclasses import dataclass
from difflib import SequenceMatcher
from typing import Any

from nbformat import v4
from nbgrader import utils

from course.assignments.release import Generated
from course.reader.decode import Document, SavedCell
from course.source import marks_of


@dataclass(eq=False)
class Placed:
    cell: Any  # As it is run.
    origin: int | None  # Its position in the release. None if the student added it.
    work: SavedCell | None = None  # What the student wrote in it, if anything.
    lost_code: bool = False  # It is locked, and the student typed code into it.
    was_missing: bool = False


class Restored:
    def __init__(self, filename: str, cells: list[Placed], notes: list[str], recognised: float) -> None:
        self.filename, self.cells, self.notes = filename, cells, notes
        self.recognised = recognised  # The share of the release's cells that it has.
        self.is_familiar = recognised > 0.5
        self.work = [placed.work.text for placed in cells if placed.work]
        self.has_answers = any(placed.work and utils.is_solution(placed.cell) for placed in cells)
        # Other cells may differ from the release only because source/ was corrected.
        has_added = any(one.lost_code or (one.work and one.origin is None) for one in cells)
        self.is_begun = self.has_answers or has_added


def _origins(released: list[Any], saved: list[SavedCell]) -> list[int | None]:
    """By grade_id, then by cell id, and then by text."""
    labelled = {cell.get("id"): i for i, cell in enumerate(released)}
    labelled |= {marks_of(cell).get("grade_id"): i for i, cell in enumerate(released)}
    origins = [next((labelled[label] for label in cell.labels if label in labelled), None) for cell in saved]
    theirs = [cell.text.strip() if i is None else i for cell, i in zip(saved, origins, strict=True)]
    ours = [i if i in origins else cell.source.strip() for i, cell in enumerate(released)]
    for start, at, size in SequenceMatcher(None, ours, theirs, autojunk=False).get_matching_blocks():
        origins[at : at + size] = range(start, start + size)
    return origins


def _code_lines(text: str) -> set[str]:
    return {line for line in map(str.strip, text.split("\n")) if line and not line.startswith("#")}


def _place(generated: Generated, saved: SavedCell, origin: int | None) -> Placed:
    is_work, lost_code = bool(saved.text.strip()) and not saved.is_untouched, False
    if origin is None:
        cell = (v4.new_code_cell if saved.is_code else v4.new_markdown_cell)(saved.text)
    else:
        cell, given = copy.deepcopy(generated.trusted.cells[origin]), generated.released.cells[origin].source
        is_work &= saved.text.strip() != given.strip()
        if not utils.is_locked(cell):
            cell.source = saved.text
            if utils.is_solution(cell):  # It may be the stub of an older release.
                is_work &= saved.marks.get("checksum") != utils.compute_checksum(cell)
        elif cell.cell_type == "code":
            typed = _code_lines(saved.text) - _code_lines(f"{given}\n{cell.source}")
            is_work, lost_code = False, is_work and bool(typed)
    if cell.cell_type == "markdown" and saved.attachments:
        cell.attachments = {name: {"image/png": picture} for name, picture in saved.attachments.items()}
    return Placed(cell, origin, saved if is_work else None, lost_code)


def _likeness(saved: SavedCell, released: Any) -> tuple[bool, bool]:
    has_its_id = "id" in released and released.id in saved.labels[1:]
    return has_its_id, saved.text.strip() == released.source.strip()


def restore(generated: Generated, document: Document, filename: str) -> Restored:
    origins, notes = _origins(generated.released.cells, document.cells), list(document.notes)
    cells = [_place(generated, *pair) for pair in zip(document.cells, origins, strict=True)]
    saved = dict(zip(cells, document.cells, strict=True))
    after = 0  # The position below the latest of the release's cells.
    for origin, trusted in enumerate(generated.trusted.cells):
        copies, name = [one for one in cells if one.origin == origin], marks_of(trusted).get("grade_id")
        if len(copies) > 1 and name:
            notes.append(f"The cell {name} is there {len(copies)} times.")
            if utils.is_solution(trusted):  # An untouched copy would undo the answer.
                copies = [one for one in copies if one.work] or copies[:1]
            elif utils.is_grade(trusted):
                given = generated.released.cells[origin]
                ranks = {one: (_likeness(saved[one], given), cells.index(one) >= after) for one in copies}
                copies = [max(ranks, key=ranks.__getitem__)]
                for scratch in (one for one in ranks if one.lost_code and one not in copies):
                    cells[cells.index(scratch)] = _place(generated, saved[scratch], None)
            cells = [one for one in cells if one.origin != origin or one in copies]
            for earlier in copies[:-1]:
                del earlier.cell.metadata["nbgrader"]
        elif not copies and name and (utils.is_locked(trusted) or utils.is_grade(trusted)):
            notes.append(f"The cell {name} was not found, so it was put back.")
            copies = [Placed(copy.deepcopy(trusted), origin, was_missing=True)]
            if utils.is_solution(trusted):
                copies[0].cell.source = ""
            elif utils.is_grade(trusted):  # Its answer may be in a cell that we do not recognise.
                after = next((i for i in range(after, len(cells)) if cells[i].origin is not None), len(cells))
            cells.insert(after, copies[0])
        if any(one.lost_code for one in copies):
            notes.append(f"The cell {name} is locked, so the code that was typed into it was not run.")
        if copies:
            after = cells.index(copies[-1]) + 1
    # Two assignments often use the same grade_ids, so only an answer cell counts by its id.
    texts, released = {cell.text.strip() for cell in document.cells}, generated.released.cells
    same = [
        i in origins if utils.is_solution(c) else c.source.strip() in texts for i, c in enumerate(released)
    ]
    return Restored(filename, cells, notes, sum(same) / max(1, len(same)))
