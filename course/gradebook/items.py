"""The score of each puzzle and written question, from a result and the decisions that reach its student."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from itertools import takewhile
from typing import Any

from msgspec import Struct, field

from course.gradebook.decisions import Adjustment, Claim, Kind, Mark, Scope
from course.gradebook.rubric import Question, RubricItem, Tick, earned, short_digest
from course.results import Result

SCORED = ("graded", "repaired")  # The statuses of a result with a score.


class Item(Struct):
    """One puzzle or written question."""

    max_score: float
    automatic: float | None
    rests_on: tuple[str, ...] = ()
    manual_score: float | None = None  # From a mark or an adjustment.
    extra_credit: float | None = None
    adjustment: Adjustment | None = None
    comment: str = ""
    flag: str = ""
    marker: str = ""
    met: list[tuple[RubricItem, float]] = []  # Each item of the rubric, with 0, 0.5 or 1.
    mark: Mark = field(default_factory=Mark)  # As stored, even if outdated or under an adjustment.
    outdated: bool = False  # The answer changed, or the rubric gained an item, after it was marked.

    @property
    def score(self) -> float | None:
        """None while it waits for a marker or a review."""
        score = self.automatic if self.manual_score is None else self.manual_score
        return round(score + self.extra_credit, 4) if self.extra_credit and score is not None else score

    @property
    def by_hand(self) -> bool:
        return self.manual_score is not None or bool(self.extra_credit)

    @property
    def reason(self) -> str:
        return self.adjustment.reason if self.adjustment else ""

    @property
    def for_everyone(self) -> bool:
        return bool(self.adjustment and self.adjustment.scope is Scope.EVERYONE)


def answer_digests(result: Result | None, name: str, questions: Mapping[str, Question]) -> dict[str, Any]:
    """The fields by which a decision knows its answer again."""
    if not (result and name):
        return {"name": name}
    if puzzle := result.puzzles.get(name):
        return {"name": name, "version": short_digest(puzzle.answer_digest or puzzle.code, 16), "text": ""}
    version = questions.get(name, Question(name, "", 0)).version(result)
    return {"name": name, "version": version, "text": _text_digest(result, name)}


def _text_digest(result: Result, name: str) -> str:
    return "" if name in result.puzzles else short_digest(result.written.get(name, "").split(), 8)


def by_todays_rubric(mark: Mark, question: Question | None) -> tuple[float | None, list[Tick]]:
    """A mark's share and ticks. Without ticks that carry over, it keeps the share that it was given."""
    if question and question.points and mark.ticks and (ticks := question.carry_over(mark.ticks)):
        return earned(ticks, question.points) / question.points, ticks
    return mark.value, []


class Decided:
    """The decisions that concern one student, set against their result."""

    def __init__(
        self, student: str, claims: Iterable[Claim], result: Result | None, questions: Mapping[str, Question]
    ) -> None:
        self.student, self.result, self.questions = student, result, questions
        self.for_other_work: list[Adjustment] = []  # Among those that count.
        self.claims: dict[tuple[Kind, str], list[Claim]] = defaultdict(list)
        for claim in claims:
            self.claims[claim.decision.kind, claim.decision.name].append(claim)
        self.puzzles, self.written = dict[str, Item](), dict[str, Item]()  # Empty unless there is a score.
        if result and result.status in SCORED:
            self.puzzles = {name: Item(p.max_score, p.score) for name, p in result.puzzles.items()}
            self.written = {n: Item(q.points, q.automatic(result), q.rests_on) for n, q in questions.items()}
        self.items = self.puzzles | self.written
        for name in sorted({name for _, name in self.claims if name}):
            # Work without a score must still tell of adjustments that were made for other work.
            if item := (self.items.get(name) if self.items else Item(0, None)):
                self._add_mark(item, name)
                self._add_adjustments(item, name)

    def digests(self, name: str) -> dict[str, Any]:
        return answer_digests(self.result, name, self.questions)

    def fits(self, claim: Claim) -> bool:
        """The same files are the same answer, even if another release digests answers in another way."""
        decision = claim.decision
        if not (decision.name and self.result) or decision.scope is Scope.EVERYONE:
            return claim.same_files
        if claim.same_files and decision.text == _text_digest(self.result, decision.name):
            return True
        return decision.version == self.digests(decision.name)["version"]

    def latest(self, claims: list[Claim]) -> Claim | None:
        """What formgrader has for a team-mate counts only where this student has no score."""
        if len(claims) < 2:
            return claims[0] if claims else None
        mates = [c for c in claims if c.decision.scope is Scope.FORMGRADER]
        mates = [c for c in mates if self.student not in c.decision.work.students]
        choices = [*mates, *[claim for claim in claims if claim not in mates][-1:]]
        return max(reversed(choices), key=lambda claim: claim.decision.value is not None, default=None)

    def adjustments(self, kind: Kind) -> list[tuple[Adjustment, bool]]:
        """Those for the whole lab, and whether each was made for the present files."""
        return [(a, same_files) for a, same_files in self.claims[kind, ""] if isinstance(a, Adjustment)]

    def counted(self, claim: Claim | None) -> Adjustment | None:
        if not claim or not isinstance(claim.decision, Adjustment):
            return None
        if not self.fits(claim):
            self.for_other_work.append(claim.decision)
        return claim.decision

    def _add_mark(self, item: Item, name: str) -> None:
        marks, question = self.claims[Kind.MARK, name], self.questions.get(name)
        fitting = [claim for claim in marks if self.fits(claim)]
        if not (claim := self.latest(fitting or marks)) or not isinstance(mark := claim.decision, Mark):
            return
        share, ticks = by_todays_rubric(mark, question)
        new_item = bool(question and question.items and mark.ticks and not ticks)
        item.mark, item.flag, item.outdated = mark, mark.flag, bool(question) and (new_item or not fitting)
        item.comment = mark.comment if fitting else ""
        if question and share is not None and not item.outdated:
            item.manual_score = round(share * (item.max_score or 1), 4)
            item.marker = mark.marker
            item.met = [(each, tick.met) for each, tick in zip(question.items, ticks, strict=False)]

    def _add_adjustments(self, item: Item, name: str) -> None:
        if extra := self.counted(self.latest(self.claims[Kind.EXTRA, name])):
            item.extra_credit = extra.value or None
        if not (made := self.claims[Kind.SCORE, name]):
            return
        newest_first = [claim for claim in reversed(made) if claim.decision.scope is Scope.EVERYONE]
        floors = sorted(takewhile(_is_floor, newest_first), key=lambda claim: claim.decision.value or 0)
        adjustment = self.counted(self.latest([claim for claim in made if not _is_floor(claim)]))
        if adjustment:
            item.flag = ""
            _adjust(item, adjustment)
        if floors and (item.for_everyone or not adjustment) and (floor := self.counted(floors[-1])):
            share = floor.value or 0.0
            # An answer that has no score yet may deserve more.
            if share >= 1 if item.score is None else share * item.max_score > item.score:
                _adjust(item, floor)


def _is_floor(claim: Claim) -> bool:
    decision = claim.decision
    return isinstance(decision, Adjustment) and decision.scope is Scope.EVERYONE and not decision.replaces


def _adjust(item: Item, adjustment: Adjustment) -> None:
    item.manual_score = round((adjustment.value or 0) * (item.max_score or 1), 4)
    item.adjustment, item.marker, item.met, item.outdated = adjustment, "", [], False
