"""From a handed-in file to a Submission."""

import hashlib
import re
import threading
import warnings
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace

from course.reader.decode import HAND_IN, MOST_CODE, SHRINK, Document, SavedCell, decode
from course.reader.lab_code import LabCode, lab_code_in
from course.reader.model import SavedAnswer, Statement, Submission, Unreadable
from course.reader.names import NameIndex
from course.reader.outline import EXPLORE, WORKBENCH, Outline
from course.reader.repairs import repair_notes
from course.reader.statements import MOST_STATEMENTS, parse_cell
from course.reader.written import add_written, read_workbenches

# Neither the warning filters nor, before Python 3.12, the parser can be shared between threads.
_ONE_AT_A_TIME = threading.Lock()
RECALLED = re.compile(r"\b(?:Out\[|_)(\d+)")  # IPython's names for what a cell showed: Out[7] and _7.


class NotThisLab(Unreadable):
    """The file is whole, but it is something else."""


def read_answers(outline: Outline, content: bytes, filename: str) -> Submission:
    """Raises Unreadable, and nothing else, whatever `content` holds."""
    filename = filename.encode("utf-8", "replace").decode()
    try:
        with _ONE_AT_A_TIME, warnings.catch_warnings(action="ignore"):
            return _read(outline, decode(content, filename), filename)
    except (RecursionError, MemoryError):
        raise Unreadable(f"{filename!r} is too large or too deeply nested to read. {SHRINK}") from None


def _read(outline: Outline, document: Document, filename: str) -> Submission:
    lab_code = lab_code_in(outline)
    recalled = {number for cell in document.cells if cell.is_code for number in RECALLED.findall(cell.text)}
    found: list[Statement] = []
    for at, cell in enumerate(document.cells):
        found += _placed(lab_code, cell, at)
        if cell.number in recalled and cell.statements and found[-1].is_shown:
            names = replace(found[-1].names, sets=found[-1].names.sets | {"Out", f"_{cell.number}"})
            found[-1] = replace(found[-1], names=names, output_number=int(cell.number))
        if len(found) > MOST_STATEMENTS:
            limit = f"{MOST_STATEMENTS:,} statements"
            raise Unreadable(f"{filename!r} holds more than the limit of {limit}. {SHRINK}")
    # In a script, text cannot be told from code that was commented out on purpose.
    if not document.is_script:
        found = sorted([*found, *_in_text_cells(lab_code, document, found)], key=lambda one: one.cell)
    _require_this_lab(outline, document, found, filename)
    code = _StudentCode(lab_code, document, found)
    if document.is_script and not code.cells and any(map(code.nested, lab_code.puzzles)):
        raise Unreadable(f"{filename!r} keeps its answers inside another function or class. {HAND_IN}")
    answers = {puzzle: code.answer(puzzle) for puzzle in lab_code.puzzles}
    held = {one.subject for one in found}.union(*(cell.labels for cell in document.cells))
    submission = Submission(
        code.statements,
        answers,
        lab_code.setup_statements,
        notes=[*document.notes, *repair_notes(lab_code, document, found, code.cells)],
        filename=filename,
        workbenches=read_workbenches(outline, document),
        for_workbench=code.for_workbench(),
        lacking=[name for name, answer in answers.items() if not (answer.attempted or name in held)],
        python=document.python,
        is_begun=any(answer.attempted for answer in answers.values()),
    )
    add_written(outline, document, submission)
    submission.work = [*(answer.digest for answer in answers.values()), *submission.written.values()]
    return submission


def _placed(lab_code: LabCode, cell: SavedCell, at: int) -> Iterator[Statement]:
    """A line that equals one of ours is ours only in our own cell: students import the same things."""
    in_workbench = WORKBENCH in (*cell.tags, *cell.labels)
    is_explore_cell = EXPLORE in cell.tags or [one.key for one in cell.statements] in lab_code.explore_cells
    for one in cell.statements:
        is_ours = is_explore_cell and (cell.is_untouched or one.key in lab_code.explore)
        explores = (is_ours or one.explores) and not in_workbench
        is_given = (cell.is_untouched or one.key in lab_code.setup) and not (explores or in_workbench)
        yield replace(one, cell=at, in_workbench=in_workbench, explores=explores, is_given=is_given)


def _in_text_cells(lab_code: LabCode, document: Document, found: list[Statement]) -> Iterator[Statement]:
    """The code of each text cell that holds an answer which no code cell has. It notes that as a repair."""
    begun = {one.subject for one in found if one.kind == "broken"}
    begun.update(*(one.names.functions for one in found if not lab_code.is_stub(one)))
    for at, cell in enumerate(document.cells):
        if cell.is_code or "def " not in cell.text or cell.text.strip() in lab_code.prose:
            continue
        wanted = [name for name in lab_code.puzzles if name not in begun and f"def {name}" in cell.text]
        # Jupyter's heading keys put a # before the first line.
        source = re.sub(r"\A#+ (?=def |import |from )|(?m:^```.*)", "", cell.text[:MOST_CODE])
        inside = parse_cell(source) if wanted else ()
        names = {one.subject for one in inside if one.kind == "definition" and not lab_code.is_stub(one)}
        if revived := [name for name in wanted if name in names]:
            for one in inside:
                if one.subject not in begun - {""}:
                    yield replace(one, cell=at, is_given=one.key in lab_code.setup)
            begun.update(revived)
            note = f"A text cell was read as code, because it holds the answer to: {', '.join(revived)}."
            document.notes.append(note)


def _require_this_lab(outline: Outline, document: Document, found: list[Statement], filename: str) -> None:
    puzzles = set(outline.puzzles)
    present = puzzles & {name for one in found for name in (one.subject, *one.names.functions)}
    checked = {one.subject for one in found if one.kind == "check"}
    titled = not document.is_script and any(f"# {outline.title}" in cell.text for cell in document.cells)
    # Two labs may share a function's name, so a few matches among other checks prove nothing.
    foreign = len(checked - puzzles) > len(checked & puzzles) and 2 * len(present) <= len(puzzles)
    if not titled and (foreign or not present):
        what = "is another lab's notebook, not" if checked - puzzles else "holds none of the puzzles of"
        raise NotThisLab(f"{filename!r} {what} {outline.lab}. Hand in {outline.lab}.ipynb.")


class _StudentCode:
    """The statements that may run, and where each answer stands among them."""

    def __init__(self, lab_code: LabCode, document: Document, found: list[Statement]) -> None:
        self._puzzles, self._document = lab_code.puzzles, document
        self.statements: list[Statement] = []
        self._checks: dict[str, list[int]] = defaultdict(list)  # How many statements lie above each copy.
        for one in found:
            if one.kind == "check":
                self._checks[one.subject].append(len(self.statements))
            # Our setup has run already. It runs again only below code that may have taken its names.
            elif not lab_code.is_stub(one) and (self.statements or one.key not in lab_code.setup):
                self.statements.append(one)
        self._index = NameIndex(self.statements, lab_code.puzzles, lab_code.setup_names)
        self._broken = {one.subject: one for one in found if one.kind == "broken"}
        printed = "".join(cell.output for cell in document.cells)
        self._marks = {puzzle: mark for mark, puzzle in reversed(re.findall(r"([✓✗]) (\w+):", printed))}
        last = {puzzle: self._last_definition(puzzle) for puzzle in lab_code.puzzles}
        self.cells = {puzzle: self.statements[at].cell for puzzle, at in last.items() if at >= 0}

    def _last_definition(self, puzzle: str) -> int:
        """A plain assignment below the check may be scratch work, so an answer above the check goes first."""
        setters, check = self._index.setters[puzzle], max(self._checks[puzzle], default=0)
        likely = [at for at in setters if at < check or puzzle in self.statements[at].names.functions]
        return max(likely or setters, default=-1)

    def _graded_at(self, puzzle: str) -> int:
        """At its check, or at the end of the cell with its last definition if that is lower."""
        last = self._last_definition(puzzle)
        if below := [moment for moment in self._checks[puzzle] if moment > last]:
            return below[0]
        cell = self.cells.get(puzzle, len(self._document.cells))
        return sum(one.cell <= cell for one in self.statements)

    def answer(self, puzzle: str) -> SavedAnswer:
        index, others = self._index, {*self._puzzles} - {puzzle}
        moments = self._graded_at(puzzle), len(self.statements)
        own = [index.uses([puzzle], moment, but_not=others) for moment in moments]
        uses = index.uses([puzzle], moments[0]) | index.uses([puzzle], moments[1])
        names = self._read_by(uses) | {puzzle}
        unset = {name for name in self._read_by(own[1]) - {*self._puzzles} if not index.setters[name]}
        faults = [self._broken[name] for name in sorted(unset) if name in self._broken]
        if not any(puzzle in self.statements[at].names.functions for at in index.setters[puzzle]):
            cause = self._broken.get(puzzle) or self.nested(puzzle) or self._misnamed(puzzle)
            faults[:0] = [cause] if cause else []
        code, code_at_end = (
            "\n\n".join(dict.fromkeys(one.text for one in self._at(used) + faults)) for used in own
        )
        return SavedAnswer(
            graded_at=moments[0],
            uses=frozenset(uses),
            names=frozenset(names),
            code=code,
            code_at_end=code_at_end,
            attempted=bool(uses or faults),
            problem=faults[0].error if faults else "",
            calls=tuple(other for other in self._puzzles if other in names and other != puzzle),
            digest=_digest(self._at(uses), faults),
            passed_at_home=self._marks[puzzle] == "✓" if puzzle in self._marks else None,
        )

    def for_workbench(self) -> frozenset[int]:
        """The workbench's statements, and those of the explore cells that they use."""
        bench = [at for at, one in enumerate(self.statements) if one.in_workbench]
        used = self._index.uses(self._read_by(bench), max(bench, default=0))
        return frozenset([*bench, *(at for at in used if self.statements[at].explores)])

    def _read_by(self, positions: Iterable[int]) -> set[str]:
        return {name for at in positions for name in self.statements[at].names.reads}

    def _at(self, positions: set[int]) -> list[Statement]:
        return [self.statements[at] for at in sorted(positions)]

    def nested(self, puzzle: str) -> Statement | None:
        """Work that stands where it cannot be called is an error, and not a puzzle left untried."""
        for one in self.statements:
            line = one.kind == "definition" and re.search(rf"(?m)^[ \t]+(def {puzzle}\(.*)", one.source)
            if line and "NotImplementedError" not in one.source:
                error = f"It is defined inside `{one.subject}`, where it cannot be called. Remove its indent."
                return replace(one, error=f"{error}\nThe line: {line[1][:200]}")
        return None

    def _misnamed(self, puzzle: str) -> Statement | None:
        """The last function in an answer cell that no longer has the puzzle's own."""
        for one in reversed(self.statements):
            cell = self._document.cells[one.cell]
            is_other = one.kind == "definition" and one.subject not in self._puzzles
            if is_other and puzzle in cell.labels and not re.search(rf"\b{puzzle}\b", cell.text):
                error = f"Its cell defines `{one.subject}`, but the check calls `{puzzle}`. Rename it."
                return replace(one, error=error)
        return None


def _digest(used: list[Statement], faults: list[Statement]) -> str:
    """Moving a definition or an import changes nothing, unless its name is set twice. Seals store this."""
    first_copies = {one.key: one for one in used if one.kind != "other"}
    times_set = Counter(name for one in first_copies.values() for name in one.names.sets)
    times_set.update(name for one in used if one.kind == "other" for name in one.names.sets)
    movable = {
        key for key, one in first_copies.items() if {times_set[name] for name in one.names.sets} == {1}
    }
    parts = sorted(movable) + [one.key for one in used if one.key not in movable]
    parts += [one.text for one in faults]
    return hashlib.sha256("\n".join(parts).encode()).hexdigest() if parts else ""
