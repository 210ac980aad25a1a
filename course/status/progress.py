"""How far one lab has come, and who waits for what."""

import os
from collections.abc import Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from datetime import datetime
from functools import partial
from typing import Any

from msgspec import Struct, field

from course.errors import CourseError
from course.folder import Course, labs_called
from course.gradebook.deadlines import Deadlines
from course.gradebook.decisions import Way
from course.gradebook.standings import Standing, by_reason, standings
from course.gradebook.waits import Reason
from course.status.steps import (
    NAMED,
    Step,
    is_sent,
    past,
    sending,
    settling,
    systems_used,
    upload_command,
    with_change,
)
from course.terminal import some


class Progress(Struct):
    """As --json gives it. It is small, so that another process can work it out."""

    lab: str
    name: str  # The shortest that commands take.
    counts: dict[str, int]
    due: datetime | None = None
    warnings: list[str] = []
    students: dict[str, dict[str, Any]] = {}
    waits: list[str] = []  # One line for each reason.
    remarks: list[str] = []
    steps: list[Step] = field(default_factory=list, name="next")  # All that can be done now, in order.
    released: bool = False


def progress_of_all(course: Course, labs: Sequence[str]) -> list[Progress]:
    if len(labs) < 3:
        return [progress_of(course, lab) for lab in labs]
    with ProcessPoolExecutor(min(os.cpu_count() or 1, 4)) as pool:
        return list(pool.map(partial(progress_of, course), labs))


def progress_of(course: Course, lab: str) -> Progress:
    """A lab that cannot be read has its error as a warning, so that the other labs still show."""
    short = lab.partition("_")[0]
    name = short if labs_called(short, course.labs) == [lab] else lab
    try:
        deadlines = Deadlines(course, lab)
        everybody = standings(course, lab, deadlines=deadlines)
    except CourseError as error:
        return Progress(lab, name, _counts([]), warnings=[str(error)])
    progress = Progress(lab, name, _counts(everybody), deadlines.policy.due, deadlines.warnings())
    if deadlines.has_penalty and (untimed := [s.student for s in everybody if _is_untimed(s, deadlines)]):
        progress.warnings.append(
            f"No time of submission is known, so no penalty is taken: {some(untimed, NAMED)}. "
            f"To give one, run: course adjust {name} STUDENT --handed-in TIME"
        )
    for s in everybody:
        waits = [{"reason": wait.reason.name.lower(), "detail": wait.detail} for wait in s.waits]
        changed = s.changed_since(Way.GRADE)
        progress.students[s.student] = {"status": s.status, "waits_for": waits, "changed": changed}
    progress.waits, progress.remarks = list(wait_lines(everybody)), list(_remarks(everybody))
    ways = {way for s in everybody for way in s.sent}
    if Way.GRADE in ways and Way.UPLOAD not in ways and systems_used(deadlines, everybody):
        upload = upload_command(name)
        progress.remarks.append(f"The grades went out only in a plain table. For the LMS, run: {upload}")
    steps = [*settling(deadlines, name, everybody), *sending(deadlines, name, everybody)]
    progress.steps = list(dict.fromkeys(steps))
    return progress


def _is_untimed(standing: Standing, deadlines: Deadlines) -> bool:
    """An LMS says whether work was late, even if it gives no time."""
    is_known = standing.lateness.submitted or standing.lateness.late
    return bool(standing.items) and not (is_known or deadlines.hand_in(standing.student).place)


def _counts(everybody: Sequence[Standing]) -> dict[str, int]:
    collected, final = [s for s in everybody if s.work], [s for s in everybody if s.final]
    graded = past(collected, Reason.UNGRADED, Reason.GRADER_FAILED)
    return {
        "students": len(everybody),
        "collected": len(collected),
        "graded": len(graded),
        "marked": len(past(graded, Reason.RUBRIC, Reason.UNMARKED, Reason.FLAGGED)),
        "final": len(final),
        "grades_sent": sum(is_sent(s, Way.GRADE) for s in final),
        "feedback_sent": sum(is_sent(s, Way.FEEDBACK) for s in final),
    }


def wait_lines(everybody: Sequence[Standing]) -> Iterator[str]:
    for reason, group in by_reason(everybody).items():
        details = {s.student: some([w.detail for w in s.waits if w.reason is reason]) for s in group}
        if len({*details.values()}) == 1:
            details = {some(list(details), NAMED): details[group[0].student]}
        who = [f"{students} ({detail})" if detail else students for students, detail in details.items()]
        yield f"{len(group)} waiting, as {reason.words}: {some(who, NAMED)}"


def _remarks(everybody: Sequence[Standing]) -> Iterator[str]:
    if changed := [s for s in everybody if s.changed_since(Way.GRADE)]:
        yield f"Changed since their grade went out: {some([*map(with_change, changed)], NAMED)}"
    gaps = [s for s in everybody if s.final and Way.GRADE not in s.sent and s.total is None]
    if names := [s.student for s in gaps if not (s.excused or s.exempt or s.dropped)]:
        yield f"Missing or unreadable, so with no grade unless you export with --zeros: {some(names, NAMED)}"
