"""The one rule: a result is final unless it waits for something here."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from datetime import timedelta
from typing import TYPE_CHECKING

from course import clock
from course.gradebook.deadlines import Deadlines
from course.gradebook.decisions import Adjustment, Decisions, Kind, Way
from course.gradebook.items import Decided
from course.gradebook.seal import Seal, awaits_new_answer, sealed_answers
from course.gradebook.waits import Reason, Wait
from course.gradebook.work import is_closed
from course.intake.present import last_collected
from course.lab.case_seed import EXAMPLE_LOGIN
from course.migrations.gradebook import FORMER_EXAMPLE_LOGIN
from course.results import Result
from course.tables import fold
from course.terminal import some

if TYPE_CHECKING:
    from course.gradebook.standings import Standing


def logins_in(result: Result) -> set[str]:
    return {puzzle.login for puzzle in result.puzzles.values() if puzzle.login}


def for_other_work(adjustment: Adjustment, points: Mapping[str, float]) -> Wait:
    return Wait(Reason.OTHER_WORK, f"{adjustment.what(points)}, made {adjustment.made}")


@dataclass
class Rule:
    deadlines: Deadlines
    decisions: Decisions
    results: dict[str, Result]
    seals: dict[str, Seal]
    stale: set[str]  # The students whose result must be made again.

    def __post_init__(self) -> None:
        deadlines, self.now = self.deadlines, clock.now()
        self.grace = timedelta(minutes=deadlines.policy.grace_minutes)
        is_sealed = bool(self.seals) or any(map(sealed_answers, self.results.values()))
        self.last_extension = deadlines.last_extension() if is_sealed else None
        self.points = deadlines.course.outline(deadlines.lab).points
        self.collected = last_collected(deadlines.course, deadlines.lab)
        self.login_users = defaultdict(set)
        for student, result in self.results.items():
            for login in logins_in(result):
                self.login_users[fold(login)].add(student)

    def waits(self, standing: "Standing", decided: Decided) -> list[Wait]:
        waits, has_total = list(self._for_the_lab(standing)), standing.status == "adjusted"
        if not (standing.excused or has_total):
            waits += self._for_the_work(standing)
            waits += self._for_staff(standing, decided) if standing.items else []
        if standing.status not in ("excused", "ungraded", "grader_error"):
            counted = [a for a in decided.for_other_work if a.kind is Kind.TOTAL or not has_total]
            waits += [for_other_work(adjustment, self.points) for adjustment in counted]
        if accepted := {key for a, fits in decided.adjustments(Kind.ACCEPT) if fits for key in a.accepted}:
            waits = [wait for wait in waits if wait.key not in accepted]
        return sorted(waits, key=lambda wait: list(Reason).index(wait.reason))

    def _for_the_lab(self, standing: "Standing") -> Iterator[Wait]:
        if due := standing.lateness.due:
            if self.now <= due + self.grace:
                yield Wait(Reason.NOT_DUE, f"{due:%Y-%m-%d %H:%M %Z}")
            elif (last := self.collected or self.decisions.graded) is None or last <= due + self.grace:
                reason = Reason.NOT_COLLECTED if self.collected else Reason.UNGRADED
                yield Wait(reason, f"due {due:%Y-%m-%d %H:%M %Z}")
        if self.last_extension and self.now <= self.last_extension + self.grace:
            yield Wait(Reason.SEAL_EXTENSION, f"{self.last_extension:%Y-%m-%d %H:%M %Z}")
        if self.decisions.lost:
            yield Wait(Reason.GRADEBOOK_LOST)

    def _for_the_work(self, standing: "Standing") -> Iterator[Wait]:
        student, lateness, deadlines = standing.student, standing.lateness, self.deadlines
        if question := deadlines.hand_in(student).question:
            reason = Reason.UNCLAIMED_FILE if question.is_about_a_file else Reason.QUESTION
            yield Wait(reason, question.cause, question.command)
        if standing.status == "ungraded" or student in self.stale:
            yield Wait(Reason.UNGRADED)
        elif standing.status == "grader_error":
            yield Wait(Reason.GRADER_FAILED)
        elif standing.status == "unreadable" and is_closed(deadlines.course, deadlines.lab, student):
            yield Wait(Reason.CLOSED_FOLDER)
        pages = [self.decisions.sent.get(mate, {}).get(Way.FEEDBACK) for mate in standing.mates]
        if standing.work and any(page and page.explained not in ("", standing.work) for page in pages):
            yield Wait(Reason.NEW_WORK)
        if standing.items and lateness.late and lateness.by is None and deadlines.has_penalty:
            yield Wait(Reason.NO_TIME)
        if (unread := deadlines.unread_extension(student)) and (lateness.percent or not standing.work):
            yield Wait(Reason.UNREAD_EXTENSION, unread)

    def _for_staff(self, standing: "Standing", decided: Decided) -> Iterator[Wait]:
        result, seal = standing.result, self.seals.get(standing.student)
        assert result
        for name, item in standing.written.items():
            if faults := decided.questions[name].faults:
                yield Wait(Reason.RUBRIC, f"{name}: {faults[0]}")
            if item.score is None:
                yield Wait(Reason.UNMARKED, name)
            if item.flag:
                yield Wait(Reason.FLAGGED, name)
        for name in (name for name, item in standing.puzzles.items() if item.score is None):
            is_teams = result.puzzles[name] != self.results[standing.student].puzzles[name]
            yield Wait(Reason.TEAM_SEAL if is_teams else Reason.REVIEW, name)
        if seal and awaits_new_answer(seal, result):
            yield Wait(Reason.REOPENED, f"try {sum(event.what == 'reopened' for event in seal.history) + 1}")
        own_case = [standing.puzzles[name] for name, puzzle in result.puzzles.items() if puzzle.login]
        if not any(item.adjustment and not item.for_everyone for item in own_case):
            for login in sorted(logins_in(result)):
                yield from self._for_login(login, set(standing.mates))

    def _for_login(self, login: str, team: set[str]) -> Iterator[Wait]:
        """A login that the roster lacks is fine, as long as only one team uses it."""
        owners = {login} & team or self.deadlines.known.with_login(login)
        if owners & team:
            return
        if owners or fold(login) in (EXAMPLE_LOGIN, FORMER_EXAMPLE_LOGIN):
            yield Wait(Reason.LOGIN, f"{login!r} belongs to {some(sorted(owners)) or 'the example'}")
        elif others := sorted(self.login_users[fold(login)] - team):
            yield Wait(Reason.LOGIN, f"{login!r} is also used by {some(others, 5)}")
