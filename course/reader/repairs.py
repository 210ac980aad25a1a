"""Words the ways in which a notebook's code differs from an ordinary one."""

from collections import defaultdict
from collections.abc import Iterator

from course.reader.decode import Document
from course.reader.lab_code import LabCode
from course.reader.model import Statement

OTHER_CHECK = "The check cell was changed, copied or deleted, so the lab's own was used"


def repair_notes(
    lab_code: LabCode, document: Document, statements: list[Statement], graded: dict[str, int]
) -> Iterator[str]:
    """`graded` gives the cell of each attempted answer."""
    cells, puzzles_with = document.cells, defaultdict(list)
    labelled = any(cell.labels[0] for cell in cells)
    if not labelled and not document.is_script:
        yield "The cells have lost their labels; answers were recognized by the functions they define."
    # A puzzle that has no cells may be newer than this copy of the lab.
    held = {one.subject for one in statements} | graded.keys()
    for puzzle in (name for name in lab_code.puzzles if name in held):
        about = [one for one in statements if one.subject == puzzle]
        if puzzle in graded:
            if sum(one.kind == "definition" and not lab_code.is_stub(one) for one in about) > 1:
                puzzles_with["Defined more than once, so the last definition was graded"].append(puzzle)
            elif labelled and puzzle not in cells[graded[puzzle]].labels:
                puzzles_with["Found outside its own answer cell"].append(puzzle)
            elif any(map(lab_code.is_stub, about)):
                puzzles_with["An untouched copy of the stub was ignored"].append(puzzle)
            if any(one.kind == "broken" and one.text.startswith("def") for one in about):
                puzzles_with["A copy with a syntax error was ignored"].append(puzzle)
        # An untouched check of another release is as good as today's.
        ours, checks = lab_code.checks.get(puzzle), [one for one in about if one.kind == "check"]
        is_as_given = len(checks) == 1 and (checks[0].key == ours or cells[checks[0].cell].is_untouched)
        if ours and not is_as_given:
            puzzles_with[OTHER_CHECK].append(puzzle)
    yield from (f"{repair}: {', '.join(puzzles)}." for repair, puzzles in puzzles_with.items())
    is_released = any(cells[one.cell].is_untouched for one in statements if one.key in lab_code.setup)
    is_whole = lab_code.setup <= {one.key for one in statements}
    if held.issuperset(lab_code.puzzles) and not (is_released or is_whole):
        yield "The setup cell was changed or deleted; the lab's own was used."
