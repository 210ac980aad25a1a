"""Which statements run before an answer is called: first down to its check, then again if it lost points."""

import builtins
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass
from enum import Enum
from itertools import pairwise, product

from course.reader.model import OUTPUTS, Statement, Submission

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
    retries = {puzzle: _Retries(submission, puzzle, failed) for puzzle in in_order}
    for kind, puzzle in product(RunKind, in_order):
        if kind is RunKind.AT_ITS_CHECK:
            yield puzzle, first_run(submission, puzzle)
        elif not is_settled(puzzle) and (positions := retries[puzzle].positions(kind)) is not None:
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


class _Retries:
    """The further runs of one answer. Each is None where it could not change the result."""

    def __init__(self, submission: Submission, puzzle: str, failed: Collection[int]) -> None:
        self._submission, self._puzzle, self._failed = submission, puzzle, failed
        self._statements, self._answer = submission.statements, submission.answers[puzzle]
        self._above = set(range(self._answer.graded_at))
        self._tried = set(first_run(submission, puzzle).positions)  # It grows by what was left out.

    def positions(self, kind: RunKind) -> set[int] | None:
        if kind is RunKind.AS_JUPYTER_STOPS:
            return self._stopping_at_errors()
        if is_self_contained(self._submission, self._puzzle):
            return None
        if kind is RunKind.WHOLE_NOTEBOOK:
            own = self._where(lambda one: not one.is_left_out)
            later = filter(self._may_matter, own - self._above)
            return None if all(map(self._repeats_an_import, later)) else own
        added = self._used() if kind is RunKind.WITH_WORKBENCH else self._all_left_out()
        self._tried |= added
        return self._tried if added else None

    def _where(self, test: Callable[[Statement], bool]) -> set[int]:
        return {at for at, one in enumerate(self._statements) if one.source and test(one)}

    def _used(self) -> set[int]:
        """The workbench above it, and what it uses of the code that was left out."""
        left_out, added = self._where(lambda one: one.is_left_out), set(self._answer.uses)
        if added & left_out <= self._above:
            added &= self._above
        if self._where(lambda one: one.in_workbench) & self._above:
            added |= self._submission.for_workbench & self._above
        added |= self._where(lambda one: one.is_star_import) & left_out
        return added - self._tried

    def _all_left_out(self) -> set[int]:
        unrun = (self._where(lambda one: one.is_left_out) & self._above) - self._tried
        uses_workbench = any(self._statements[at].in_workbench for at in self._answer.uses)
        others = unrun & self._where(lambda one: one.kind != "import")
        return unrun if any(uses_workbench or self._sets_a_name(at) for at in others) else set()

    def _stopping_at_errors(self) -> set[int] | None:
        """Jupyter runs nothing of a cell with a syntax error, and stops a cell at any other error."""
        cells = [one.cell for one in self._statements]
        broken = {one.cell for one in self._statements if one.kind == "broken"}
        dropped = {at for at in self._tried & self._above if cells[at] in broken}
        kept = (self._tried & self._above) - dropped
        goes_on = any(at in self._failed and cells[at] == cells[to] for at, to in pairwise(sorted(kept)))
        return kept if goes_on or any(map(self._may_matter, dropped)) else None

    def _sets_a_name(self, at: int) -> bool:
        statement = self._statements[at]
        names = statement.names.sets.union(OUTPUTS if statement.is_shown else ())
        return not names.isdisjoint(self._answer.names)

    def _may_matter(self, at: int) -> bool:
        return not self._statements[at].only_binds or self._sets_a_name(at)

    def _repeats_an_import(self, at: int) -> bool:
        """Whether it is an import that ran already, and nothing else may have taken its name."""
        statement, names = self._statements[at], self._statements[at].names.sets
        ran = [*self._submission.setup, *(self._statements[above] for above in self._tried)]
        rivals = (one for one in ran if one.is_star_import or names & (one.names.sets | one.names.attributes))
        is_import = statement.kind == "import" and statement.only_binds
        return is_import and not self._failed and {one.key for one in rivals} == {statement.key}
