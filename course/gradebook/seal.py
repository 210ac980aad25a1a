"""The seal record: who has had their sealed score, and for which answer.

It lies in seals/<lab>/<student>.json, outside gradebook.db, so that deleting the gradebook reopens nothing.
"""

import copy
import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Literal

import msgspec

from course import clock
from course.errors import CourseError
from course.files import staged
from course.folder import Course
from course.gradebook.decisions import user
from course.reader.outline import Outline
from course.results import Loss, PuzzleResult, Result
from course.stored import Damaged, Format

STORED = Format(3)  # Each format has only added fields.

KEPT = "The sealed score has already gone out, so it stands until staff reopen the seal."
CHANGED = "This answer has changed since; the code and result shown are the earlier ones."
FAILED = "This answer failed when it was run again."
UNREAD = "The latest submission is {status}, so the earlier one is shown."
TEAM = "A member of the team has had their sealed score, so this answer gets no new one."

EventKind = Literal["spent", "reopened", "regrade allowed", "regraded", "repaired"]


@dataclass(frozen=True)
class Event:
    what: EventKind
    by: str  # The command.
    user: str
    at: str
    reason: str = ""


@dataclass
class Seal:
    result: Result  # The latest one that holds the spent answers.
    spent: dict[str, str]  # Answer digests by puzzle; empty once reopened.
    reopened: dict[str, str]  # What `spent` held then.
    history: list[Event] = field(default_factory=list)
    regrading: bool = False  # The next run of the same answers replaces their score.
    team: str | None = None  # When it was spent. None if that is not known.

    def after(self, what: EventKind, by: str, reason: str = "") -> "Seal":
        event = Event(what, by, user(), f"{clock.now():%Y-%m-%d %H:%M:%S} UTC", reason)
        return replace(self, history=[*self.history, event])


def seal_path(course: Course, lab: str, student: str) -> Path:
    return course.root / "seals" / lab / f"{student}.json"


def read(course: Course, lab: str, student: str) -> Seal | None:
    """A damaged record never counts as an open seal."""
    if "/" in student or not (path := seal_path(course, lab, student)).exists():
        return None
    advice = f"Restore it, or make it again from the gradebook: course seal repair {lab} {student}"
    stored = replace(STORED, if_damaged=advice)
    fields = stored.parse(path.read_bytes(), path)
    with suppress(Damaged, KeyError, TypeError, msgspec.ValidationError):
        seal = msgspec.convert(fields | {"result": Result.from_json(fields["result"])}, Seal)
        if seal.spent.keys() <= sealed_answers(seal.result).keys():
            return seal
    raise stored.damaged(path, "it does not hold the result that went out")


def records(course: Course, lab: str) -> dict[str, Seal]:
    paths = sorted((course.root / "seals" / lab).glob("[!.]*.json"))
    return {path.stem: seal for path in paths if (seal := read(course, lab, path.stem))}


def write(course: Course, lab: str, seals: Mapping[str, Seal]) -> None:
    """All are on the disk before any takes its place, so a disk that fills up changes none."""
    with ExitStack() as writes:
        for student, seal in seals.items():
            text = json.dumps(STORED.document(seal) | {"result": seal.result.to_json()}, indent=1)
            writes.enter_context(staged(seal_path(course, lab, student), text, durable=True))


def sealed_answers(result: Result | None) -> dict[str, str]:
    answers = {name: p.answer_digest for name, p in result.puzzles.items() if p.sealed} if result else {}
    return answers if result and answers and result.score is not None else {}


def spent_on(
    course: Course, lab: str, students: Iterable[str], team: str, result: Result, by: str
) -> Iterator[tuple[str, Seal]]:
    """The new record of each student whose seal this result would spend."""
    for student in students:
        seal = read(course, lab, student) or Seal(result, {}, {})
        if (spent := sealed_answers(result) | seal.spent) != seal.spent:
            puzzles = result.puzzles | {name: seal.result.puzzles[name] for name in seal.spent}
            record = Seal(replace(result, puzzles=puzzles), spent, {}, seal.history, team=team)
            yield student, record.after("spent", by)


def _spent(course: Course, lab: str, students: Sequence[str]) -> dict[str, Seal]:
    """The spent seals among these students. There must be one."""
    seals = {student: seal for student in students if (seal := read(course, lab, student)) and seal.spent}
    if not seals:
        raise CourseError(f"{', '.join(students)} has no spent seal in {lab}. See: course seal status {lab}")
    return seals


def reopen(course: Course, lab: str, team: Sequence[str], reason: str = "") -> list[str]:
    opened = {
        s: Seal(seal.result, {}, seal.spent, seal.history).after("reopened", "course seal reopen", reason)
        for s, seal in _spent(course, lab, team).items()
    }
    write(course, lab, opened)
    return list(opened)


def allow_regrade(course: Course, lab: str, students: Iterable[str], reason: str) -> list[str]:
    """Let the same answers be scored again, once. No `students` means all whose seal is spent."""
    chosen = {student: _spent(course, lab, [student])[student] for student in students}
    allowed = {
        student: replace(seal, regrading=True).after("regrade allowed", "course seal regrade", reason)
        for student, seal in (chosen or records(course, lab)).items()
        if seal.spent
    }
    write(course, lab, allowed)
    return list(allowed)


def repair(course: Course, lab: str, student: str, stored: Result | None) -> bool:
    """Replace a damaged record by one made from the gradebook's result. Says whether that seal is spent."""
    try:
        state = "is not damaged" if read(course, lab, student) else "does not exist"
    except Damaged:
        seal = Seal(stored or Result("missing", 0), sealed_answers(stored), {})
        write(course, lab, {student: seal.after("repaired", "course seal repair")})
        return bool(seal.spent)
    raise CourseError(f"{seal_path(course, lab, student)} {state}. Nothing was changed.")


def _is_same(old: PuzzleResult, new: PuzzleResult) -> bool:
    """The same file is the same answer, even if another release digests answers in another way."""
    return old.answer_digest == new.answer_digest or "" != old.work_digest == new.work_digest


def _held(seal: Seal, result: Result, names: Iterable[str]) -> list[str]:
    """These sealed puzzles, and those that are sealed with them."""
    puzzles = (item for item in result.puzzles.items() if item[0] in seal.result.puzzles)
    return [name for name, puzzle in puzzles if {name, puzzle.sealed_with} & {*names}]


def needs_grading(seal: Seal | None, result: Result) -> bool:
    """Whether staff have stepped in since, or the result is not the one that was given out."""
    if not seal or result.score is None:
        return False
    pairs = [(seal.result.puzzles[name], new) for name, new in result.puzzles.items() if name in seal.spent]
    differs = any(seal.regrading or old.credit != new.credit or not _is_same(old, new) for old, new in pairs)
    return differs or (result.held_back and not seal.spent)


def awaits_new_answer(seal: Seal, result: Result) -> bool:
    names = _held(seal, result, seal.reopened)
    return bool(names) and all(_is_same(seal.result.puzzles[name], result.puzzles[name]) for name in names)


def within_team(result: Result, own: Seal | None, mates: Sequence[Seal]) -> Result:
    """A team with one spent seal gets no new sealed score. For the other members the puzzle needs review."""
    puzzles = dict(result.puzzles)
    for seal in () if own and own.spent else mates:
        for name in _held(seal, result, seal.spent):
            old, new = seal.result.puzzles[name], result.puzzles[name]
            if _is_same(old, new):
                puzzles[name] = replace(old, max_score=new.max_score)
            elif new.sealed or new.sealed_with:
                puzzles[name] = PuzzleResult(new.max_score, "needs_review", remarks=[TEAM], code=new.code)
    return replace(result, puzzles=puzzles)


def enforce(course: Course, lab: str, student: str, team: str, result: Result, was_scored: bool) -> Result:
    """The result that counts: this one, but with the spent answers' results in place of later ones."""
    seal = read(course, lab, student)
    if not seal or not (spent := [name for name in course.outline(lab).puzzles if name in seal.spent]):
        return result
    has_moved, has_no_work = seal.team not in (None, team), result.status in ("missing", "unreadable")
    if has_no_work and (has_moved or (result.status == "missing" and not was_scored)):
        note = f"seals/{lab}/ has a spent seal, of another team or term. See: course seal status {lab}"
        return replace(result, staff_notes=[*result.staff_notes, note])

    result, kept, moved = copy.deepcopy(result), _rescaled(seal.result, course.outline(lab)), list[str]()
    if has_no_work:
        causes = dict.fromkeys(spent, UNREAD.format(status=result.status))
        result = replace(kept, status="repaired", notes=result.notes, staff_notes=result.staff_notes)
    else:
        causes, moved = _put_back(result, kept, spent, seal.regrading)
    if result.score is not None:
        # A puzzle that has left the lab may come back, and its seal with it.
        latest = replace(result, puzzles=seal.result.puzzles | result.puzzles)
        digests = {name: latest.puzzles[name].answer_digest for name in seal.spent}
        now = replace(seal, result=latest, spent=digests, regrading=False)
        if seal.regrading:
            now = now.after("regraded", "course grade", "; ".join(moved) or "no score changed")
        if now != seal:
            write(course, lab, {student: now})
    if moved and not seal.regrading:
        result.staff_notes.append(
            "The sealed score that went out stands, though the grader or corpus has changed and would "
            f"give another. To replace it: course seal regrade {lab} --reason TEXT"
        )
    for name, cause in causes.items():
        result.puzzles[name].remarks.append(f"{KEPT} {cause}")
        result.notes.append(f"{name}: {KEPT} {cause}")
        if has_moved and seal.team:
            result.puzzles[name].code = "# The answer of an earlier team."
    return replace(result, held_back=bool(causes))


def _put_back(
    result: Result, kept: Result, spent: list[str], regrading: bool
) -> tuple[dict[str, str], list[str]]:
    """Restore what the seal holds. Gives why a later answer does not count, and which scores would move."""
    causes, moved = {}, []
    for name, new in result.puzzles.items():
        old = kept.puzzles[name]
        if new.outcome == "grader_error" or (name not in spent and new.sealed_with not in spent):
            continue
        if not _is_same(old, new):
            causes[name], result.puzzles[name] = CHANGED, old
        elif name in spent and not new.sealed:
            causes[name], result.puzzles[name] = FAILED, old
        elif name in spent:
            if new.credit != old.credit and (regrading or new.grader_digest != old.grader_digest):
                moved.append(f"{name}: {old.score:g} -> {new.score:g}")
            if not (regrading and result.score is not None):  # A second run could only be a second draw.
                result.puzzles[name] = replace(old, answer_digest=new.answer_digest)
    return causes, moved


def _rescaled(result: Result, outline: Outline) -> Result:
    """A copy that fits the lab's puzzles and points as they are now."""
    added = PuzzleResult(0, "not_attempted", losses=[Loss("Not in the submission that was kept.")])
    puzzles = {}
    for name, points in outline.puzzles.items():
        puzzle = result.puzzles.get(name, added)
        remarks = [remark for remark in puzzle.remarks if KEPT not in remark]
        puzzles[name] = replace(puzzle, max_score=points, remarks=remarks)
    written = {name: result.written.get(name, "") for name in outline.written}
    return replace(result, max_score=sum(outline.puzzles.values()), puzzles=puzzles, written=written)
