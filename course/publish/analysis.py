"""What a class's results say: how hard each puzzle was, which mistakes recur, and who needs a person."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from course.gradebook.standings import Standing
from course.gradebook.waits import Reason
from course.results import Loss, PuzzleResult, Result

STRUGGLING_BELOW = 0.5
# Most of the class waits for these at some time. A flag is shown with its note.
ROUTINE = (Reason.NOT_DUE, Reason.NOT_COLLECTED, Reason.SEAL_EXTENSION, Reason.UNMARKED, Reason.FLAGGED)


class Group(NamedTuple):
    """Students who lost points on one puzzle in one way."""

    puzzle: str
    example: Loss
    code: str
    students: list[str]


def one_for_each_team(everybody: Sequence[Standing]) -> list[tuple[Standing, Result]]:
    """Of those with a score. Whoever works alone is a team of one."""
    teams = {}
    for standing in reversed(everybody):
        if standing.result and standing.items:
            teams[standing.team, "" if standing.team else standing.student] = standing, standing.result
    return list(teams.values())


def _puzzles(everybody: Sequence[Standing]) -> Iterator[tuple[str, str, PuzzleResult, float | None]]:
    """With the share of its points that each answer has, after any mark by hand."""
    for standing in everybody:
        if standing.total is None or not standing.result:
            continue
        for name, item in standing.puzzles.items():
            puzzle = standing.result.puzzles[name]
            share = None if puzzle.score is None else puzzle.credit
            if item.manual_score is not None and item.max_score:
                share = min(1.0, item.manual_score / item.max_score)
            yield standing.student, name, puzzle, share


def _level(puzzle: PuzzleResult, share: float | None) -> str:
    if share is None:
        return "review"
    if share:
        return "full" if share == 1 else "partial"
    return "not attempted" if puzzle.outcome == "not_attempted" else "none"


def difficulties(everybody: Sequence[Standing]) -> dict[str, tuple[Counter[str], list[float]]]:
    """By puzzle: how many answers are at each level, and the shares of those that need no review."""
    rows: dict[str, tuple[Counter[str], list[float]]] = {}
    for _, name, puzzle, share in _puzzles(everybody):
        counts, shares = rows.setdefault(name, (Counter(), []))
        counts[_level(puzzle, share)] += 1
        shares += [] if share is None else [share]
    return rows


def _kinds_of_mistake(puzzle: PuzzleResult) -> dict[str, Loss]:
    """Its named misconceptions; or else its first message, without the numbers."""
    named = {loss.misconception: loss for loss in reversed(puzzle.losses) if loss.misconception}
    # A modest sealed score is a measurement, not a failure.
    if named or not puzzle.losses or puzzle.sealed or puzzle.outcome == "not_attempted":
        return named
    return {re.sub(r"-?\d[\d.e-]*", "#", puzzle.losses[0].message.split("\n")[0]): puzzle.losses[0]}


def mistakes(everybody: Sequence[Standing]) -> list[Group]:
    """The most common first."""
    groups: dict[tuple[str, str], Group] = {}
    for student, name, puzzle, share in _puzzles(everybody):
        if share == 1:
            continue
        for kind, loss in _kinds_of_mistake(puzzle).items():
            groups.setdefault((name, kind), Group(name, loss, puzzle.code, [])).students.append(student)
    return sorted(groups.values(), key=lambda group: -len(group.students))


def _concerns(standing: Standing) -> list[str]:
    result, waits = standing.result, [wait for wait in standing.waits if wait.reason not in ROUTINE]
    held = [f"Waits, as {wait.reason.words}{f': {wait.detail}' * bool(wait.detail)}" for wait in waits]
    if standing.excused:
        return held
    if not (result and standing.items):
        missing = standing.status == "missing"
        return [*held, *(["Nothing was handed in."] if missing else result.notes if result else [])]
    scored = [item for item in standing.puzzles.values() if item.score is not None]
    automatic, most = sum(item.score or 0 for item in scored), sum(item.max_score for item in scored)
    as_graded = {name: p for name, p in result.puzzles.items() if not standing.puzzles[name].by_hand}
    stopped = [name for name, puzzle in as_graded.items() if puzzle.outcome in ("timeout", "crashed")]
    concerns = {
        "Under half of the automatic points.": automatic < STRUGGLING_BELOW * most,
        f"Timed out or crashed: {', '.join(stopped)}.": bool(stopped),
        "Changed a sealed answer after the seal was spent.": result.held_back,
    }
    flags = [f"A marker flagged {name}: {i.flag}" for name, i in standing.written.items() if i.flag]
    notes = [f"{name}: {note}" for name, puzzle in result.puzzles.items() for note in puzzle.staff_notes]
    found = [text for text, applies in concerns.items() if applies]
    return [*held, *found, *flags, *result.staff_notes, *notes]


def attention(everybody: Sequence[Standing]) -> list[tuple[Standing, list[str]]]:
    return [(standing, concerns) for standing in everybody if (concerns := _concerns(standing))]
