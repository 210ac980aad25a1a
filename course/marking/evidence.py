"""The investigation that an answer rests on, laid out for its marker."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from course.gradebook.items import Item
from course.marking.answers import WrittenAnswer
from course.results import PuzzleResult

Hide = Callable[[str], str]


@dataclass
class Evidence:
    name: str
    code: str
    item: Item | None = None  # A puzzle's score. A workbench has none.
    facts: dict[str, str] = field(default_factory=dict)
    table: list[list[str]] = field(default_factory=list)  # With its header first.
    verdict: list[str] = field(default_factory=list)


def _shown(value: Any) -> str:
    if isinstance(value, list):
        return ", ".join(map(_shown, value))
    if isinstance(value, dict):
        return "; ".join(f"{key}: {_shown(inner)}" for key, inner in value.items())
    return f"{round(value, 4):.10g}" if isinstance(value, float) else "" if value is None else str(value)


def _of_puzzle(name: str, puzzle: PuzzleResult, item: Item, hide: Hide) -> Evidence:
    """What the grader recorded: plain values as facts, and dictionaries side by side as one table."""
    columns = {key: value for key, value in puzzle.details.items() if isinstance(value, dict)}
    facts = {key: hide(_shown(value)) for key, value in puzzle.details.items() if key not in columns}
    labels = dict.fromkeys(label for column in columns.values() for label in column)
    rows = [[hide(label), *(hide(_shown(c.get(label))) for c in columns.values())] for label in labels]
    verdict = dict.fromkeys([*(loss.message for loss in puzzle.losses), *puzzle.staff_notes])
    table = [["", *columns], *rows] if rows else []
    return Evidence(name, hide(puzzle.code), item, facts, table, [hide(line) for line in verdict])


def exhibits(answer: WrittenAnswer, hide: Hide) -> list[Evidence]:
    """The puzzles first, since their numbers are short, and then the workbenches."""
    puzzles, workbenches = [], []
    for name in answer.question.rests_on:
        if (puzzle := answer.result.puzzles.get(name)) is None:
            workbenches.append(Evidence(name, hide(answer.result.workbenches.get(name, ""))))
        elif puzzle.max_score or not puzzle.login:  # The other kind holds nothing but the login.
            puzzles.append(_of_puzzle(name, puzzle, answer.authors[0].puzzles[name], hide))
    return puzzles + workbenches
