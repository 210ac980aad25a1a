"""`course adjust`: what staff decide about a result, with its reason. An undone one stays on record."""

from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from course.errors import CourseError, did_you_mean
from course.folder import Course
from course.gradebook.decisions import Adjustment, Decisions, Kind, Scope, Work, claims, signed
from course.gradebook.final import for_other_work
from course.gradebook.items import answer_digests
from course.gradebook.rubric import read_questions
from course.gradebook.standings import Standing, by_reason
from course.gradebook.waits import Reason
from course.intake.matching import Directory, only_one
from course.intake.roster import everyone
from course.reader.outline import Outline

ANY = Kind.MARK  # No adjustment has this kind, so an undo takes it for "whichever is the latest".


def find_students(course: Course, lab: str, everybody: list[Standing], ids: Sequence[str]) -> list[Standing]:
    """By id, login, email address or name."""
    standings, known, chosen = {s.student: s for s in everybody}, Directory(everyone(course, lab)), []
    for typed in ids:
        fitting = {typed} & standings.keys() or known.called(typed) & standings.keys()
        if not (found := only_one(typed, fitting)):
            advice = did_you_mean(typed, standings, "Collect the lab with its roster first.")
            raise CourseError(f"{lab} has no student {typed!r}. {advice}")
        chosen.append(standings[found])
    return chosen


def find_puzzle(outline: Outline, typed: str) -> str:
    points = outline.points
    names = {cell.id: cell.name for cell in outline.cells if cell.name in points} | {n: n for n in points}
    if typed not in names:
        raise CourseError(f"{outline.lab} has no puzzle or question {typed!r}. It has: {', '.join(points)}")
    return names[typed]


class Adjuster:
    """It changes the decisions that it is given. `everybody` is the class as it stood before."""

    def __init__(self, course: Course, lab: str, decisions: Decisions, everybody: Sequence[Standing]) -> None:
        self.lab, self.decisions = lab, decisions
        self.everybody = {standing.student: standing for standing in everybody}
        self.points, self.questions = course.outline(lab).points, read_questions(course, lab)
        self.undone: list[Adjustment] = []

    def make(self, chosen: Sequence[Standing], wanted: Adjustment) -> None:
        """The same command twice makes one adjustment, so that one undo takes it back."""
        made = []
        is_for_everyone = wanted.scope is Scope.EVERYONE
        if is_for_everyone and wanted.kind is Kind.HANDED_IN:
            chosen = by_reason(self.everybody.values()).get(Reason.NO_TIME, [])
            wanted = replace(wanted, scope=Scope.TEAM)
        elif is_for_everyone and wanted.kind is Kind.ACCEPT:
            self.decisions.lost = False  # What holds one student's result is never accepted for the class.
        elif is_for_everyone:
            made = [wanted]
        for standing in chosen:
            if wanted.kind in (Kind.SCORE, Kind.BONUS) and not standing.items:
                raise CourseError(
                    f"{standing.student} has no score to adjust, with the status {standing.status}. "
                    f"Collect their work and run `course grade {self.lab}`, or use --total or --excuse."
                )
            if wanted.kind is Kind.ACCEPT:
                made += self._accept(standing, wanted)
            else:
                made.append(self._tied(wanted, standing))
        for new in made:
            others = [earlier for earlier in self.decisions.adjustments if replace(earlier, made="") != new]
            self.decisions.adjustments = [*others, replace(new, made=signed())]

    def undo(self, chosen: Sequence[Standing], wanted: Adjustment) -> None:
        """Take back the latest adjustment like `wanted`, or one that holds the result."""
        concerning = self._concerning()
        for standing in chosen or list(self.everybody.values())[:1]:
            if not (made := [a for a in concerning[standing.student] if _is_like(a, wanted)]):
                whose, lab = standing.student if chosen else "everyone", self.lab
                raise CourseError(f"No such adjustment was made for {whose}. See: course adjust {lab} --list")
            latest = max(reversed(made), key=lambda a: for_other_work(a, self.points) in standing.waits)
            latest.undone = signed()
            self.undone.append(latest)

    def _concerning(self) -> dict[str, list[Adjustment]]:
        found = claims(self.decisions, {name: s.whose_work for name, s in self.everybody.items()})
        return {s: [a for a, _ in found[s] if isinstance(a, Adjustment)] for s in self.everybody}

    def _tied(self, adjustment: Adjustment, standing: Standing, alone: bool = False) -> Adjustment:
        """To the student's present work and answer. With no work or team to go with, it is personal."""
        made = replace(adjustment, **answer_digests(standing.result, adjustment.name, self.questions))
        if alone or made.scope is Scope.ALONE or not (standing.work or standing.team):
            return replace(made, scope=Scope.ALONE, work=Work(standing.work, (standing.student,)))
        return replace(made, work=standing.whose_work)

    def _accept(self, standing: Standing, wanted: Adjustment) -> Iterator[Adjustment]:
        if held := [wait for wait in standing.waits if wait.reason.can_be_accepted]:
            # A borrowed login is never accepted along with something else.
            meant = [wait for wait in held if wait.reason is not Reason.LOGIN] or held
            if any(wait.reason is Reason.OTHER_WORK for wait in meant):
                self._keep_for_present_work(standing, wanted.reason)
            if keys := [wait.key for wait in meant if wait.reason is not Reason.OTHER_WORK]:
                yield self._tied(replace(wanted, accepted=keys), standing)
        elif standing.result:  # Only when nothing else is held, so that accepting a login never sets a score.
            mates = [self.everybody[mate] for mate in standing.mates if not self.everybody[mate].excused]
            for name in (wait.detail for wait in standing.waits if wait.reason is Reason.REVIEW):
                credit = standing.result.puzzles[name].credit
                score = replace(wanted, kind=Kind.SCORE, name=name, value=credit)
                # A score that a team-mate has already must stay.
                yield self._tied(score, standing, alone=any(name not in mate.unmarked for mate in mates))

    def _keep_for_present_work(self, standing: Standing, reason: str) -> None:
        """An adjustment of other work moves to this work. One from another team becomes the student's own."""
        for old in self._concerning()[standing.student]:
            if for_other_work(old, self.points) in standing.waits:
                new = self._tied(old, standing, alone=old.work.team != standing.team)
                new.made += f"; kept {signed()}: {reason}" if reason else f"; kept {signed()}"
                others = tuple(student for student in old.work.students if student != standing.student)
                is_split = others and new.scope is Scope.ALONE
                left = [replace(old, work=replace(old.work, students=others))] if is_split else []
                at = self.decisions.adjustments.index(old)
                self.decisions.adjustments[at : at + 1] = [*left, new]


def _is_like(made: Adjustment, wanted: Adjustment) -> bool:
    in_scope = made.scope is wanted.scope or (wanted.scope is Scope.TEAM and made.scope is not Scope.EVERYONE)
    return in_scope and (made.name == wanted.name if wanted.name else wanted.kind in (ANY, made.kind))
