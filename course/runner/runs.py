"""Which statements run before an answer is called: first down to its check, then again if it lost points."""

import builtins
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass
from enum import Enum
from itertools import pairwise, product

from course.reader.model import OUTPUTS, SavedAnswer, Statement, Submission

PURE_BUILTINS = vars(builtins).keys() - {"open", "eval", "exec", "globals"}


class RunKind(Enum):
    """In the order of trying. Each value is what the student is told if that run did best."""

    AT_ITS_CHECK = ""
    WHOLE_NOTEBOOK = (
        "Graded as the whole notebook leaves it, since it does less well when the cells are run from the top "
        "down to its check."
    )
    # Most explore cells take minutes on real reports, so the ones that it names get a try by themselves.
    WITH_WORKBENCH = "Graded with the workbench and the explore cells that it uses, since it needs them."
    NOTHING_LEFT_OUT = "Graded with the workbench and all explore cells, since it needs some of them."
    AS_JUPYTER_STOPS = "Graded without the lines that follow an error in the same cell, as Jupyter would."


@dataclass(frozen=True)
class Run:
    positions: tuple[int, ...] = ()  # In `Submission.statements`. They run after the lab's own setup.
    kind: RunKind = RunKind.AT_ITS_CHECK


def runs_to_try(
    submission: Submission,
    puzzles: Collection[str],
    is_settled: Callable[[str], bool],
    failed: Collection[int],
) -> Iterator[tuple[str, Run]]:
    """Each run with its puzzle, in an order that lets them share processes.

    The caller tries each before it takes the next, and keeps `failed`, the statements that did, up to date.
    """
    in_order = sorted(puzzles, key=lambda name: submission.answers[name].graded_at)
    yield from ((puzzle, first_run(submission, puzzle)) for puzzle in in_order)
    further = {puzzle: _further_runs(submission, puzzle, failed) for puzzle in in_order}
    for kind, puzzle in product(list(RunKind)[1:], in_order):
        if not is_settled(puzzle) and (positions := next(further[puzzle])) is not None:
            yield puzzle, Run(tuple(sorted(positions)), kind)


def is_self_contained(submission: Submission, puzzle: str) -> bool:
    """A single function that reads no name from the notebook gives the same wherever it is called."""
    answer = submission.answers[puzzle]
    used = [submission.statements[at] for at in answer.uses]
    is_plain = len(used) == 1 and used[0].is_inert and not (used[0].is_left_out or used[0].names.imports)
    return is_plain and answer.names - {puzzle} <= PURE_BUILTINS


def first_run(submission: Submission, puzzle: str) -> Run:
    above = submission.statements[: submission.answers[puzzle].graded_at]
    return Run(tuple(at for at, one in enumerate(above) if one.source and not one.is_left_out))


def _further_runs(submission: Submission, puzzle: str, failed: Collection[int]) -> Iterator[set[int] | None]:
    """The statements for each further kind of run in turn, or None where it could not change the result."""
    statements, answer = submission.statements, submission.answers[puzzle]
    can_change = not is_self_contained(submission, puzzle)

    def where(test: Callable[[Statement], object]) -> set[int]:
        return {at for at, one in enumerate(statements) if one.source and test(one)}

    above, left_out = set(range(answer.graded_at)), where(lambda one: one.is_left_out)
    own, bench = where(lambda one: not one.is_left_out), where(lambda one: one.in_workbench)
    relevant = where(lambda one: _may_matter(one, answer))
    ran = [*submission.setup, *(statements[at] for at in own & above)]
    later = (statements[at] for at in (own - above) & relevant)
    yield own if can_change and any(failed or not _repeats_an_import(one, ran) for one in later) else None

    # What it uses below its check counts only if some of that was left out.
    added = set(answer.uses if (answer.uses & left_out) - above else answer.uses & left_out)
    added |= submission.for_workbench & above if bench & above else set()
    added |= left_out & where(lambda one: one.is_star_import)
    tried = (own & above) | (added if can_change else set())
    yield tried if tried != own & above else None

    unrun = (statements[at] for at in (left_out & above) - tried if statements[at].kind != "import")
    lacks_more = can_change and any(bench & answer.uses or _sets_a_name_of(one, answer) for one in unrun)
    tried |= left_out & above if lacks_more else set()
    yield tried if lacks_more else None

    # Jupyter runs nothing in a cell with a syntax error, and nothing below any other error in its cell.
    broken = {one.cell for one in statements if one.kind == "broken"}
    dropped = tried & above & where(lambda one: one.cell in broken)
    kept = sorted((tried & above) - dropped)
    goes_on = any(at in failed and statements[at].cell == statements[to].cell for at, to in pairwise(kept))
    yield set(kept) if goes_on or dropped & relevant else None


def _sets_a_name_of(statement: Statement, answer: SavedAnswer) -> bool:
    return not answer.names.isdisjoint([*statement.names.sets, *(OUTPUTS if statement.is_shown else ())])


def _may_matter(statement: Statement, answer: SavedAnswer) -> bool:
    return not statement.only_binds or _sets_a_name_of(statement, answer)


def _repeats_an_import(statement: Statement, ran: list[Statement]) -> bool:
    """Whether it is an import that `ran` already, and nothing else there may have taken its name."""
    names = statement.names.sets
    rivals = (one for one in ran if one.is_star_import or names & (one.names.sets | one.names.attributes))
    return statement.kind == "import" and bool(names) and {one.key for one in rivals} == {statement.key}
