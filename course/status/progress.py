"""How far one lab has come, and the steps that are left."""

import os
from collections.abc import Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from datetime import datetime
from functools import partial
from typing import Any

from msgspec import Struct, field

from course import clock
from course.errors import CourseError
from course.folder import Course, labs_called
from course.gradebook.deadlines import Deadlines
from course.gradebook.decisions import Way, decisions_path
from course.gradebook.standings import Standing, by_reason, standings
from course.gradebook.waits import Reason
from course.intake.lms import SYSTEMS, Lms
from course.intake.roster import Roster, read_roster
from course.publish.export import change_of, is_withdrawn
from course.terminal import some

NAMED = 12  # Students in one line.
ONE_BY_ONE = (Reason.LOGIN, Reason.NO_TIME)  # Each student needs a decision of their own.
ADVICE = {
    Reason.UNCLAIMED_FILE: "If the file is no student's, write nobody after the = sign.\n"
    "To take back a whole download, run: course collect {lab} DOWNLOAD --undo",
    Reason.UNMARKED: "To share the marking, add --markers a,b,c to the next command.",
    Reason.REVIEW: "See what the grader found: course explain {lab} {student} {detail}\n"
    "To let its score stand, run: course adjust {lab} {student} --accept",
    Reason.NEW_WORK: "Choose for each student: accepting makes the new work count, with any late penalty.",
    Reason.LOGIN: "If {student} copied, run: course adjust {lab} {student} --puzzle {typed} --points 0 "
    "--reason TEXT\nIf the work is their own, accept it.",
    Reason.NO_TIME: "Look up the time in your LMS, and write it like this: '2026-01-31 15:00'",
}


class Step(Struct, frozen=True):
    command: str
    first: str = ""  # What to do by hand before it.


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
    settling = _settling(course, progress, everybody)
    places = filter(None, (deadlines.hand_in(s.student).place for s in everybody))
    sending = _sending(progress, everybody, {SYSTEMS[place.lms] for place in places})
    progress.steps = list(dict.fromkeys([*settling, *sending]))
    return progress


def _is_untimed(standing: Standing, deadlines: Deadlines) -> bool:
    """An LMS says whether work was late, even if it gives no time."""
    is_known = standing.lateness.submitted or standing.lateness.late
    return bool(standing.items) and not (is_known or deadlines.hand_in(standing.student).place)


def _counts(everybody: Sequence[Standing]) -> dict[str, int]:
    collected, final = [s for s in everybody if s.work], [s for s in everybody if s.final]
    graded = _past(collected, Reason.UNGRADED, Reason.GRADER_FAILED)
    return {
        "students": len(everybody),
        "collected": len(collected),
        "graded": len(graded),
        "marked": len(_past(graded, Reason.RUBRIC, Reason.UNMARKED, Reason.FLAGGED)),
        "final": len(final),
        "grades_sent": sum(_is_sent(s, Way.GRADE) for s in final),
        "feedback_sent": sum(_is_sent(s, Way.FEEDBACK) for s in final),
    }


def wait_lines(everybody: Sequence[Standing]) -> Iterator[str]:
    for reason, group in by_reason(everybody).items():
        details = {s.student: some([w.detail for w in s.waits if w.reason is reason]) for s in group}
        if len({*details.values()}) == 1:
            details = {some(list(details), NAMED): details[group[0].student]}
        who = [f"{students} ({detail})" if detail else students for students, detail in details.items()]
        yield f"{len(group)} waiting, as {reason.words}: {some(who, NAMED)}"


def _with_change(standing: Standing) -> str:
    """The new total is shown once it is whole."""
    is_known = Way.GRADE in standing.sent and all(wait.reason.can_be_accepted for wait in standing.waits)
    return f"{standing.student} ({change_of(standing)})" if is_known else standing.student


def _remarks(everybody: Sequence[Standing]) -> Iterator[str]:
    if changed := [s for s in everybody if s.changed_since(Way.GRADE)]:
        yield f"Changed since their grade went out: {some([*map(_with_change, changed)], NAMED)}"
    gaps = [s for s in everybody if s.final and Way.GRADE not in s.sent and s.total is None]
    if names := [s.student for s in gaps if not (s.excused or s.exempt or s.dropped)]:
        yield f"Missing or unreadable, so with no grade unless you export with --zeros: {some(names, NAMED)}"


def _past(everybody: Sequence[Standing], *reasons: Reason) -> list[Standing]:
    return [s for s in everybody if not any(wait.reason in reasons for wait in s.waits)]


def _is_sent(standing: Standing, way: Way) -> bool:
    return way in standing.sent and not standing.sent[way].provisional and not standing.changed_since(way)


def _settling(course: Course, progress: Progress, everybody: Sequence[Standing]) -> Iterator[Step]:
    lab, roster = progress.name, read_roster(course, progress.lab)
    # Work may change until its deadline, so nothing is asked of staff before it.
    groups = by_reason(_past(everybody, Reason.NOT_DUE))
    is_ahead = progress.due and clock.now() < progress.due
    if groups.pop(Reason.NOT_COLLECTED, None) or not (everybody or is_ahead):
        download = f"Download the work from your LMS as lms/{lab}.zip, and its gradebook as lms/{lab}.csv."
        download += " Your last download will do, if it was made after the deadline." * bool(roster.attempts)
        when = "" if progress.due else "This lab has no due date, so wait until it is over. "
        yield Step(f"course collect {lab} lms/{lab}.zip --roster lms/{lab}.csv", when + download)
    exchange = f"If work comes by nbgrader's exchange, first run: nbgrader collect {progress.lab}"
    advice = ADVICE if roster.collected else ADVICE | {Reason.UNGRADED: exchange}
    for reason, group in groups.items():
        wait = next(wait for wait in group[0].waits if wait.reason is reason)
        students = [s.student for s in (group[:1] if reason in ONE_BY_ONE else group)]
        puzzles = group[0].result.puzzles.items() if group[0].result else ()
        typed = max(((p.max_score, name) for name, p in puzzles if p.login), default=(0, ""))[1]
        words = {"lab": lab, "student": students[0], "detail": wait.detail, "typed": typed}
        choices = _setting_aside(lab, group, roster) if reason is Reason.NEW_WORK else ()
        merge = f"course mark {lab} --merge marking/marks-{progress.lab}-*.csv"
        is_marking = reason in (Reason.UNMARKED, Reason.FLAGGED)
        if is_marking and _has_new_marks(course, progress.lab):
            yield Step(merge)
        elif command := wait.command(lab, students):
            yield Step(command, "\n".join([advice.get(reason, "").format(**words), *choices]))
            if is_marking:
                yield Step(merge, "Open the page in marking/, mark, and save the marks file in that folder.")


def _has_new_marks(course: Course, lab: str) -> bool:
    """Every merge writes the lab's decisions, so a newer file is not merged yet."""
    written = path.stat().st_mtime if (path := decisions_path(course, lab)).exists() else 0
    return any(file.stat().st_mtime > written for file in course.root.glob(f"marking/marks-{lab}-*.csv"))


def _setting_aside(lab: str, group: Sequence[Standing], roster: Roster) -> Iterator[str]:
    """Only for those whose earlier work is kept: nbgrader's exchange writes over it."""
    for s in (s for s in group[:NAMED] if s.student in roster.students):
        if (work := roster.students[s.student].work) and work.count > 1:
            command = f"course collect {lab} --who {work.digest[:12]}=nobody"
            yield f"{_with_change(s)}: to keep the earlier work, run: {command}"


def _sending(progress: Progress, everybody: Sequence[Standing], came_from: set[Lms]) -> Iterator[Step]:
    lab, final = progress.name, [s for s in everybody if s.final and s.status != "missing"]
    graded = [s for s in final if s.status != "unreadable" and not (s.dropped or s.exempt)]
    unsent = [*filter(is_withdrawn, everybody), *(s for s in graded if not _is_sent(s, Way.GRADE))]
    ends = "" if progress.due else "This lab has no due date, so go on only if it is over. "
    upload = f"course export {lab} --template lms/{lab}.csv --out lms/{lab}-upload.csv"
    has_upload = any(Way.UPLOAD in s.sent for s in everybody)
    if (has_lms := came_from or has_upload) and not all(_is_sent(s, Way.LEFT_OUT) for s in unsent):
        yield Step(upload, f"{ends}Download the gradebook again, as lms/{lab}.csv.")
    elif unsent:
        no_row = (
            f"The LMS has no row for {some([s.student for s in unsent], NAMED)}, so pass on their grades."
        )
        yield Step(f"course export {lab} --out lms/{lab}-grades.csv", no_row if has_lms else ends.strip())
    elif graded and came_from and not has_upload:
        progress.remarks.append(f"The grades went out only in a plain table. For the LMS, run: {upload}")
    if not all(_is_sent(s, Way.FEEDBACK) for s in final):
        takes_zip = any(lms.takes_feedback_zip for lms in came_from)
        yield Step(f"course feedback {lab}" + f" --zip lms/{lab}-feedback.zip" * takes_zip)
