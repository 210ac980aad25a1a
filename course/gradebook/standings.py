"""The one place where a student's total is worked out, for status, exports, feedback and the class report."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from functools import cached_property

import msgspec

from course.folder import Course
from course.gradebook import seal
from course.gradebook.book import Book
from course.gradebook.deadlines import Deadlines
from course.gradebook.decisions import Adjustment, Claim, Kind, Scope, Sent, Way, Work, claims, works_of
from course.gradebook.final import Rule
from course.gradebook.items import SCORED, Decided, Item
from course.gradebook.late_policy import Lateness
from course.gradebook.rubric import read_questions, short_digest
from course.gradebook.waits import Reason, Wait
from course.gradebook.work import present_work
from course.intake.roster import Student, enrolled, teams, with_work
from course.results import Result

NOBODY = Student()


@dataclass(frozen=True)
class Standing:
    student: str
    name: str
    email: str
    # The result's; "ungraded" if `course grade` has yet to see the work; "excused"; or "adjusted" by --total.
    status: str
    result: Result | None  # None if ungraded, or missing and never graded.
    max_score: float  # Automatic and written points.
    lateness: Lateness
    puzzles: dict[str, Item] = field(default_factory=dict)  # Both empty unless the work has a score.
    written: dict[str, Item] = field(default_factory=dict)
    adjustments: tuple[Adjustment, ...] = ()  # The bonuses and the total that count.
    excuse: str = ""  # The reason.
    team: str = ""
    mates: tuple[str, ...] = ()  # All who have this work, this student included.
    work: str = ""  # The digest of its files, if there are any.
    exempt: bool = False  # The LMS has them as excused or not assigned.
    dropped: bool = False  # The newest roster no longer lists them.
    has_seal_to_spend: bool = False
    waits: list[Wait] = field(default_factory=list)
    ahead_of_team: bool = False  # Final through an excuse or a total, while a team-mate's result waits.
    sent: dict[Way, Sent] = field(default_factory=dict)
    provisional: bool = False  # A copy to send before the result is final,
    withheld: tuple[str, ...] = ()  # without these puzzles and questions.
    shared: "Standing | None" = None  # The same without all that is personal, if anything is.

    @cached_property
    def items(self) -> dict[str, Item]:
        return self.puzzles | self.written

    @property
    def excused(self) -> bool:
        return self.status == "excused"

    @property
    def unmarked(self) -> list[str]:
        """Written answers without a mark, and puzzles that need review. They count 0 meanwhile."""
        return [] if self.excused else [name for name, item in self.items.items() if item.score is None]

    @property
    def final(self) -> bool:
        return not self.waits

    @property
    def whose_work(self) -> Work:
        return Work(self.work, self.mates, self.team)

    @property
    def as_team(self) -> "Standing":
        return self.shared or self

    @cached_property
    def raw_score(self) -> float | None:
        by_staff = sum(adjustment.value or 0 for adjustment in self.adjustments)
        if self.status == "adjusted":
            return by_staff
        if self.status not in SCORED:
            return None
        return round(sum(item.score or 0.0 for item in self.items.values()) + by_staff, 2)

    @property
    def penalty(self) -> float:
        return max(0.0, min(round(self.max_score * self.lateness.percent / 100, 2), self.raw_score or 0.0))

    @property
    def total(self) -> float | None:
        return None if (raw := self.raw_score) is None else max(0.0, round(raw - self.penalty, 2))

    def digest(self, way: Way) -> str:
        """Of all that goes out in this way."""
        items = self.items.values() if way is Way.FEEDBACK and not self.ahead_of_team else ()
        page = [self.work, *((item.score, item.comment, item.reason) for item in items)] if items else ()
        return short_digest((self.total or 0.0, self.excused, page), 12)

    def changed_since(self, way: Way) -> bool:
        return way in self.sent and self.sent[way].digest not in ("", self.digest(way))


class _Class:
    """All that is read once for a lab."""

    def __init__(self, course: Course, lab: str, also: Iterable[str], deadlines: Deadlines) -> None:
        puzzles, present = course.outline(lab).puzzles, with_work(course, lab)
        self.deadlines, self.seals = deadlines, seal.records(course, lab)
        self.questions = read_questions(course, lab)
        self.max_score = round(sum(puzzles.values()) + sum(q.points for q in self.questions.values()), 2)
        with Book(course) as book:
            records, self.decisions = book.records(lab), book.decisions(lab)
        met = {*records, *(student for a in self.decisions.adjustments for student in a.work.students)}
        self.handed_in = present | {student for student, record in records.items() if record.scored}
        students = {*enrolled(course, lab), *self.handed_in, *also, *met & deadlines.students.keys()}
        digests = {student: present_work(course, lab, student, records.get(student)) for student in students}
        current = {s: r.result for s, r in records.items() if r.fingerprint.work == digests.get(s)}
        self.results = {s: r for s, r in current.items() if r and _fits(r, puzzles, self.questions)}
        stale = {s for s in self.results if book.is_stale(lab, records[s], self.seals.get(s))}
        if course.settings.require_isolation and lab not in course.settings.unguarded:
            stale |= {student for student, result in self.results.items() if not result.guarded}
        self.works = works_of({s: digests[s] if s in present else "" for s in students}, teams(course, lab))
        self.claims = claims(self.decisions, self.works)
        self.rule = Rule(deadlines, self.decisions, self.results, self.seals, stale)

    def standing(self, student: str) -> Standing:
        concerns, own_seal, team = self.claims[student], self.seals.get(student), self.works[student].team
        made = self._view(student, [_without_private_reason(claim, student) for claim in concerns], own_seal)
        shared = [_without_private_reason(c) for c in concerns if team and not _is_personal(c, team)]
        from_elsewhere = own_seal and own_seal.team not in (None, team)
        if team and (shared != concerns or from_elsewhere):
            return replace(made, shared=self._view(student, shared, None if from_elsewhere else own_seal))
        return made

    def _view(self, student: str, concerns: list[Claim], own_seal: seal.Seal | None) -> Standing:
        work, result = self.works[student], self.results.get(student)
        known = self.deadlines.students.get(student, NOBODY)
        status = result.status if result else "ungraded" if student in self.handed_in else "missing"
        if result and (seals := [self.seals[mate] for mate in work.students if mate in self.seals]):
            result = seal.within_team(result, own_seal, seals)
        decided = Decided(student, concerns, result, self.questions)
        excuses = [excuse.reason for excuse, _ in decided.adjustments(Kind.EXCUSE)]
        times = {fits: adjustment.time for adjustment, fits in decided.adjustments(Kind.HANDED_IN)}
        lateness = self.deadlines.lateness(student, times.get(True), times.get(False))
        total = decided.counted(decided.latest(decided.claims[Kind.TOTAL, ""]))
        made = Standing(
            student,
            known.name,
            known.email,
            "excused" if excuses else "adjusted" if total else status,
            result,
            self.max_score,
            Lateness(lateness.submitted, lateness.due) if total else lateness,
            decided.puzzles,
            decided.written,
            (total,) if total else tuple(filter(None, map(decided.counted, decided.claims[Kind.BONUS, ""]))),
            excuse=excuses[-1] if excuses else "",
            team=work.team,
            mates=work.students,
            work=work.digest,
            exempt=known.exempt,
            dropped=self.deadlines.hand_in(student).absent,
            has_seal_to_spend=bool(seal.sealed_answers(result).keys() - (own_seal.spent if own_seal else ())),
            sent=self.decisions.sent.get(student, {}),
        )
        made.waits.extend(self.rule.waits(made, decided))
        return made


def standings(
    course: Course, lab: str, also: Iterable[str] = (), deadlines: Deadlines | None = None
) -> list[Standing]:
    """Everyone on the roster, in submitted/ or with a decision, and those in `also`, in order of id."""
    whole = _Class(course, lab, also, deadlines or Deadlines(course, lab))
    everybody = [whole.standing(student) for student in sorted(whole.works)]
    held = {mate for standing in everybody if standing.waits for mate in standing.mates}
    ahead = {s.student for s in everybody if s.final and s.status in ("excused", "adjusted")} & held
    return [replace(s, ahead_of_team=True) if s.student in ahead else s for s in everybody]


def by_reason(everybody: Iterable[Standing]) -> dict[Reason, list[Standing]]:
    groups: dict[Reason, list[Standing]] = {reason: [] for reason in Reason}
    for standing in everybody:
        for reason in {wait.reason for wait in standing.waits}:
            groups[reason].append(standing)
    return {reason: group for reason, group in groups.items() if group}


def _is_personal(claim: Claim, team: str) -> bool:
    return claim.decision.scope is Scope.ALONE or not (claim.same_files or claim.decision.work.team == team)


def _without_private_reason(claim: Claim, reader: str = "") -> Claim:
    """An adjustment of one student's work counts for a team that comes to share it. Its reason is private."""
    decision, work = claim.decision, claim.decision.work
    if isinstance(decision, Adjustment) and work.students and not work.team and reader not in work.students:
        return claim._replace(decision=msgspec.structs.replace(decision, reason=""))
    return claim


def _fits(result: Result, puzzles: dict[str, float], written: Iterable[str]) -> bool:
    points = {name: puzzle.max_score for name, puzzle in result.puzzles.items()}
    return (points == puzzles and result.written.keys() == {*written}) or result.score is None
