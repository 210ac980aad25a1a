"""Takes marks files into the gradebook: all of them, or nothing."""

import difflib
import math
from collections.abc import Mapping, Sequence
from enum import Enum
from pathlib import Path

from msgspec.structs import replace

from course.errors import CourseError
from course.folder import Course
from course.gradebook.book import Book
from course.gradebook.decisions import Decisions, Mark, Scope, answer_code
from course.gradebook.items import answer_digests, by_todays_rubric
from course.gradebook.rubric import Tick, earned, read_questions
from course.gradebook.standings import standings
from course.marking.answers import WrittenAnswer, answers_to, mark_digest
from course.marking.sheet import Line, read_sheet
from course.tables import fold
from course.terminal import listing, say, warn

MOST_LISTED = 40


class Problem(Enum):
    """Each kind, with the ways to settle it."""

    UNREADABLE = "Lines that cannot be used", "Fix or delete each line."
    OUT_OF_RANGE = (
        "Points out of range",
        "Fix each line, or add `--out-of-range clamp` (the nearest allowed mark) or `--out-of-range skip`.",
    )
    CHANGED = (
        "Answers that changed after they were marked",
        "Add `--changed skip` and write the pages again, to mark them afresh; "
        "or `--changed accept`, to let these marks stand.",
    )
    CONFLICTS = (
        "Conflicts",
        "Delete the line that should lose, or add `--conflicts keep` (the first mark stands) "
        "or `--conflicts replace` (the last file wins).",
    )


Choices = Mapping[Problem, str | None]  # How to settle each kind. None refuses the merge.


class Unusable(Exception):
    """A line that no option can settle."""


def _same(one: float | None, other: float | None) -> bool:
    return one is other if one is None or other is None else math.isclose(one, other, abs_tol=1e-4)


def _described(mark: Mark, answer: WrittenAnswer) -> str:
    met = " ".join(f"{n}{' (half)' * (t.met < 1)}" for n, t in enumerate(mark.ticks, 1) if t.met)
    parts = ["no points" if (points := answer.points(mark)) is None else f"{round(points, 2):g}"]
    parts += [f"for item {met}"] if met else []
    parts += [f"with {mark.comment[:50] + '...' * (len(mark.comment) > 50)!r}"] if mark.comment else []
    return " ".join(parts)


class _Merge:
    def __init__(self, course: Course, lab: str, decisions: Decisions, choices: Choices) -> None:
        self.choices, self.typed = choices, decisions.typed
        self.questions = read_questions(course, lab)
        self.standings = {standing.student: standing for standing in standings(course, lab)}
        self.names = {fold(cell.id): cell.name for cell in course.outline(lab).of_kind("written") if cell.id}
        self.names |= {fold(name): name for name in self.questions}
        self.codes = {answer_code(lab, name, s): (s, name) for name in self.questions for s in self.standings}
        answers = answers_to(self.questions, lab, list(self.standings.values()))
        self.answers = {(author.student, a.name): a for a in answers for author in a.authors}
        self.before = {answer: answer.marks for answer in answers}
        self.set_by: dict[WrittenAnswer, Line] = {}
        self.problems: dict[Problem, list[str]] = {problem: [] for problem in Problem}
        self.notes: list[str] = []  # Each problem that was settled, and how.

    def take(self, line: Line) -> None:
        answer = self._answer(line) if line.code or not line.is_empty else None
        if not answer or not (offer := self._offer(line, answer)) or self._has_had(line, answer):
            return
        has_changed = self._has_changed(line, answer, offer)
        if has_changed and not self._settled(Problem.CHANGED, line, f"{answer} changed after it was marked"):
            return
        if rival := next((mark for mark in answer.marks if self._conflicts(line, answer, mark, offer)), None):
            source = self.set_by[answer].place if answer in self.set_by else rival.marker or "formgrader"
            text = f"{answer}: {offer.marker} gives {_described(offer, answer)}; "
            text += f"{source} gave {_described(rival, answer)}"
            text += " later, so this file is an older one" * self._is_older(line, rival)
            if not self._settled(Problem.CONFLICTS, line, text):
                return
        answer.marks = [self._combined(line, answer, offer)] * len(answer.authors)
        if not line.is_empty:
            self.set_by[answer] = line
        if not line.code:
            self.typed[line.key] = answer.version

    def _settled(self, problem: Problem, line: Line, text: str, can_go_in: bool = True) -> bool:
        """Whether the line goes in."""
        if (choice := self.choices[problem]) is None:
            self.problems[problem].append(f"{line.place}: {text}.")
            return False
        goes_in = can_go_in and choice not in ("keep", "skip")
        self.notes.append(f"{line.place}: {text}. {'Merged' if goes_in else 'Left out'} ({choice}).")
        return goes_in

    def _answer(self, line: Line) -> WrittenAnswer | None:
        if not (name := self.names.get(fold(line.question))):
            raise Unusable(f"there is no question {line.question!r}. There are: {', '.join(self.questions)}.")
        if line.code:
            student, asked = self.codes.get(line.code, ("", name))
            if asked != name:
                raise Unusable(f"{line.code} is an answer to another question.")
        else:
            student = self._student(line)
        own = self.answers.get((student, name))
        if line.code and not (own and own.version == line.version):
            # The code is of a student who has since moved or left. Their team may still have the answer.
            alike = [a for a in self.before if (a.name, a.version) == (name, line.version)]
            if len(alike) == 1 and not alike[0].blank:
                return alike[0]
        if not own:
            text = f"nobody in this course has the answer {line.code}"
            if student:
                text = f"{student} has no answer to mark, with the status {self.standings[student].status}"
            self._settled(Problem.CHANGED, line, text, can_go_in=False)
        return own

    def _student(self, line: Line) -> str:
        if line.student in self.standings:
            return line.student
        alike = [student for student in self.standings if fold(student) == fold(line.student)]
        if len(alike) == 1:
            return alike[0]
        close = alike or difflib.get_close_matches(line.student, self.standings, n=1)
        advice = f"Did you mean {' or '.join(close)}?" if close else "Give the id that `course export` shows."
        raise Unusable(f"there is no student {line.student!r}. {advice}")

    def _offer(self, line: Line, answer: WrittenAnswer) -> Mark | None:
        """The line, in the terms of the question as it is today."""
        question, points = answer.question, line.points
        out_of = line.out_of if line.code else question.points
        rubric = line.rubric if line.code else [(item.key, item.points) for item in question.items]
        if line.met and len(line.met) != len(rubric):
            raise Unusable(f"it has {len(line.met)} items, and the rubric has {len(rubric)}.")
        ticks = [Tick(*item, met) for item, met in zip(rubric, line.met, strict=False)]
        if points is not None and not 0 <= points <= out_of:
            text = f"{answer} gets {points:g}, and is worth 0 to {out_of:g}"
            if not self._settled(Problem.OUT_OF_RANGE, line, text):
                return None
            points, ticks = min(max(points, 0), out_of), []
        total = earned(ticks, out_of) if ticks else points
        if total is not None and points is not None and abs(total - points) > 0.006:
            raise Unusable(f"the points are {points:g}, but the items add up to {total:g}. Empty one cell.")
        offer = Mark(ticks=ticks, comment=line.comment, marker=line.marker or line.path.stem)
        offer.value = None if total is None else total / (out_of or 1)
        offer.value, today = by_todays_rubric(offer, question)
        return replace(offer, ticks=today or ticks)

    def _has_had(self, line: Line, answer: WrittenAnswer) -> bool:
        """A page's file holds all of its marks, so a line may have been merged, and overruled since."""
        if not (line.code and (had := answer.mark.merged.get(line.source))):
            return False
        confirms = self.choices[Problem.CHANGED] == "accept" and any(item.outdated for item in answer.items)
        return line.time < had[0] or ((line.time, line.digest) == had and not confirms)

    def _has_changed(self, line: Line, answer: WrittenAnswer, offer: Mark) -> bool:
        """A typed line does not say which answer was read, unless it has been merged before."""
        if version := line.version or self.typed.get(line.key):
            return version != answer.version and not line.is_empty
        return any(item.outdated and _same(item.mark.value, offer.value) for item in answer.items)

    def _is_older(self, line: Line, mark: Mark) -> bool:
        """Whether a typed line comes before the one that its marker gave last."""
        time, digest = mark.merged.get(line.source, (0, line.digest))
        return bool(line.marker) and digest != line.digest and (line.key in self.typed or line.time < time)

    def _may_replace(self, line: Line, answer: WrittenAnswer, mark: Mark) -> tuple[bool, bool]:
        """The score, and the comment: each if it is this marker's own, or if their page showed it."""
        if answer in self.set_by:
            return False, False
        if line.base == mark_digest(mark):
            return True, True
        own = bool(line.marker) and line.source == mark.source and not self._is_older(line, mark)
        return own and bool(mark.marker), own and mark.comment == mark.markers_comment

    def _conflicts(self, line: Line, answer: WrittenAnswer, mark: Mark, offer: Mark) -> bool:
        score_is_free, comment_is_free = self._may_replace(line, answer, mark)
        differs = not _same(offer.value, mark.value) or (mark.ticks and offer.ticks not in ([], mark.ticks))
        if differs and not score_is_free and None not in (offer.value, mark.value):
            return True
        return bool(mark.comment and not comment_is_free and _has_new_comment(line, mark))

    def _combined(self, line: Line, answer: WrittenAnswer, offer: Mark) -> Mark:
        old = answer.mark
        score_is_free, comment_is_free = self._may_replace(line, answer, old)
        about = answer_digests(answer.result, answer.name, self.questions)
        mark = replace(old, scope=Scope.TEAM, work=answer.authors[0].whose_work, **about)
        if comment_is_free or not old.comment or _has_new_comment(line, old):
            mark.comment = line.comment
        only_agrees = old.marker and _same(offer.value, old.value) and offer.ticks in ([], old.ticks)
        # In a page, no points on a mark that it showed means that the marker took the mark back.
        gives = offer.value is not None or old.value is None or (line.code and score_is_free)
        if gives and (score_is_free or not only_agrees):
            mark.marker, mark.source = offer.marker, line.source
            mark.value, mark.ticks = offer.value, offer.ticks
        if mark.source == line.source:
            mark.markers_comment = line.comment
        mark.flag = line.flag or ("" if score_is_free else old.flag)
        mark.merged = old.merged | {line.source: (line.time, line.digest)}
        return mark


def _has_new_comment(line: Line, mark: Mark) -> bool:
    return line.comment not in ("", mark.comment, mark.markers_comment if mark.source == line.source else "")


def _latest(lines: list[Line]) -> list[Line]:
    """A marker may hand in several saves of one page. For each answer, the last one counts."""
    last = {(line.source, line.code): line.time for line in sorted(lines, key=lambda line: line.time)}
    return [line for line in lines if not line.code or line.time == last[line.source, line.code]]


def _listed(problem: Problem, texts: list[str]) -> str:
    heading, advice = problem.value
    return f"{listing(texts, MOST_LISTED, f'{heading}:')}\n{advice}"


def merge_marks(course: Course, lab: str, paths: Sequence[Path], choices: Choices) -> None:
    sheets = [read_sheet(path) for path in paths]
    with Book(course) as book, book.changing(lab) as decisions:
        merge = _Merge(course, lab, decisions, choices)
        merge.problems[Problem.UNREADABLE] += [fault for _, faults in sheets for fault in faults]
        for line in _latest([line for lines, _ in sheets for line in lines]):
            try:
                merge.take(line)
            except Unusable as cause:
                merge.problems[Problem.UNREADABLE].append(f"{line.place}: {cause}")
        if lists := [_listed(problem, texts) for problem, texts in merge.problems.items() if texts]:
            raise CourseError("\n\n".join(["Nothing was merged.", *lists]))
        decisions.marks += [answer.mark for answer, before in merge.before.items() if answer.marks != before]
    warn(*merge.notes)
    _say_changes(merge.before)


def _say_changes(before: Mapping[WrittenAnswer, list[Mark]]) -> None:
    new = changed = 0
    for answer, marks in before.items():
        for author, item, old, mark in zip(answer.authors, answer.items, marks, answer.marks, strict=True):
            whose = f"{answer.name} of {author.student}"
            was, now = _described(old, answer), _described(mark, answer)
            if (old.comment, old.flag, was) == (mark.comment, mark.flag, now):
                continue
            if old.value is None:
                new += 1
            else:
                changed += 1
                say(f"{whose}: {was} -> {now}")
            if item.adjustment and not item.for_everyone:
                warn(f"{whose} has an adjustment, which stands. The mark counts if that is undone.")
    teams = " A team's answer counts once for each member." * any(answer.authors[1:] for answer in before)
    said = f"Merged {new} new and {changed} changed marks.{teams}"
    say(said if new + changed else "Nothing new to merge.")
