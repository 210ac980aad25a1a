"""Puts each cell of a student's copy in its place in the kit's copy of the lab."""

import json
import re
import uuid
from collections import defaultdict
from collections.abc import Collection
from typing import Any

from course.lab.handin.released import StudentCopy
from course.reader.answers import read_answers
from course.reader.decode import SavedCell
from course.reader.lab_code import lab_code_in
from course.reader.outline import EXPLORE, Cell, read_outline
from course.reader.statements import parse_cell
from course.reader.written import landmarks_in

NotebookCell = dict[str, Any]  # In Jupyter's own format.

BLANK = re.compile(r'^(\w+) = ""', re.MULTILINE)  # Where a prediction is typed.
TYPED = re.compile(r"""\d+(\.\d+)?|".*"|'.*'|\s""")


class UpdatedCopy:
    """The kit's copy, filled in one old cell at a time."""

    def __init__(self, copy: StudentCopy, released: bytes) -> None:
        self._submission, self._notebook = copy.submission, json.loads(released)
        self._outline = read_outline(copy.release.outline.lab, released)
        self._marks, self._lab_code = landmarks_in(self._outline), lab_code_in(self._outline)
        self._added: dict[int, list[NotebookCell]] = defaultdict(list)  # By the lab's cell that they follow.
        self._seen: set[int] = set()
        self._latest = -1
        if copy.document.kernel:  # The browser's has another name.
            self._notebook["metadata"]["kernelspec"] = copy.document.kernel
        for cell in copy.document.cells:
            self._take(cell)
        self.submission = read_answers(self._outline, self.content(), copy.path.name)
        for name, text in copy.submission.written.items():
            if text and not self.submission.written[name]:  # It was typed over its question.
                self._notebook["cells"][self._marks.by_label[name]]["source"] = text

    def content(self) -> bytes:
        cells = list(self._added[-1])
        for at, cell in enumerate(self._notebook["cells"]):
            cells += [cell, *self._added[at]]
        return json.dumps(self._notebook | {"cells": cells}, indent=1).encode() + b"\n"

    def _place_of(self, cell: SavedCell) -> int | None:
        for at in (self._marks.labelled(cell), self._marks.by_text.get(cell.text.strip())):
            if at is not None:
                return at
        # In a notebook that has lost its labels, a cell is most likely the one that comes next in the lab.
        following = self._latest + 1
        if following < len(self._outline.cells) and _could_be(self._outline.cells[following], cell):
            return following
        return None if cell.is_code else self._marks.resembled(cell.text)

    def _take(self, cell: SavedCell) -> None:
        at, text = self._place_of(cell), cell.text.strip()
        if at is None or at in self._seen:
            is_a_copy = at is not None and text == self._outline.cells[at].text.strip()
            if is_a_copy or cell.is_untouched or self._marks.was_dropped(cell):
                self._keep_needed_code(cell)
            elif text:
                self._added[self._latest].append(_fill(_own_cell(cell.text, cell.is_code, cell.tags), cell))
            return
        self._seen.add(at)
        self._latest, ours, place = at, self._outline.cells[at], self._notebook["cells"][at]
        if cell.is_untouched:
            self._keep_needed_code(cell)
        elif ours.kind in ("setup", "check", "explore") and not ours.is_workbench:
            place["source"] = BLANK.sub(lambda blank: _typed(blank, cell), ours.text)
            self._keep_needed_code(cell)
        elif self._holds_work(at, cell):
            _fill(place, cell)

    def _holds_work(self, at: int, cell: SavedCell) -> bool:
        ours = self._outline.cells[at]
        if ours.kind in ("prose", "question"):  # The student may have typed into it.
            return self._marks.whole_in(at, cell.text) and ours.text.strip() != cell.text.strip()
        return ours.kind != "answer" or not all(map(self._lab_code.is_stub, parse_cell(cell.text)))

    def _keep_needed_code(self, cell: SavedCell) -> None:
        """From a cell of the lab's that is replaced or dropped, keep what the answers use and would lose."""
        statements, answers = self._submission.statements, self._submission.answers.values()
        needed = {statements[at].key for answer in answers for at in answer.uses}
        needed -= self._lab_code.setup | self._lab_code.explore
        if kept := [one.text for one in cell.statements if one.key in needed]:
            self._added[self._latest].append(_own_cell("\n".join(kept), True, {EXPLORE} & {*cell.tags}))


def _could_be(ours: Cell, cell: SavedCell) -> bool:
    """An answer or a check is known by its function. Other cells must have no label of their own."""
    if not cell.is_code:
        return ours.kind == "written" and not any(cell.labels)
    if ours.kind == "explore" and not any(cell.labels):
        # It has all of our lines, whatever was added, and whatever values were typed in.
        given, held = ({TYPED.sub("", line) for line in one.text.split("\n")} for one in (ours, cell))
        return ours.is_workbench or given - {""} <= held
    names = (f"test_{one.subject}" if one.kind == "check" else one.subject for one in cell.statements)
    return bool(ours.name) and ours.name in names


def _own_cell(text: str, is_code: bool, tags: Collection[str]) -> NotebookCell:
    """A cell of the student's own, which nothing grades or locks."""
    made = {"id": uuid.uuid4().hex[:8], "metadata": {"tags": list(tags)} if tags else {}, "source": text}
    code: NotebookCell = {"cell_type": "code", "execution_count": None, "outputs": []}
    return made | (code if is_code else {"cell_type": "markdown"})


def _fill(place: NotebookCell, cell: SavedCell) -> NotebookCell:
    kept = "outputs" if place["cell_type"] == "code" else "attachments"
    place["source"] = cell.text
    if cell.stored.get(kept):
        place[kept] = cell.stored[kept]
    return place


def _typed(blank: re.Match[str], cell: SavedCell) -> str:
    typed = re.search(rf"""(?m)^{blank[1]} = ("(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*')(?!["'])""", cell.text)
    return typed[0] if typed else blank[0]
