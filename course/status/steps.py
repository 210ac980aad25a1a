"""The commands that are left for one lab, each with what staff should know before they run it."""

import time
from collections.abc import Iterator, Sequence

from msgspec import Struct

from course import clock
from course.folder import Course
from course.gradebook.deadlines import Deadlines
from course.gradebook.decisions import Way, decisions_path
from course.gradebook.standings import Standing, by_reason
from course.gradebook.waits import Reason
from course.intake.lms import SYSTEMS, Lms
from course.intake.roster import Roster, attempt_code, read_roster
from course.publish.export import change_of, is_withdrawn
from course.terminal import some

NAMED = 12  # Students in one line.
ONE_BY_ONE = (Reason.LOGIN, Reason.NO_TIME)  # Each student needs a decision of their own.
MARKS_FILES = "marking/marks-{lab}-*.csv"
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


def with_change(standing: Standing) -> str:
    """The new total is shown once it is whole."""
    is_known = Way.GRADE in standing.sent and all(wait.reason.can_be_accepted for wait in standing.waits)
    return f"{standing.student} ({change_of(standing)})" if is_known else standing.student


def past(everybody: Sequence[Standing], *reasons: Reason) -> list[Standing]:
    return [s for s in everybody if not any(wait.reason in reasons for wait in s.waits)]


def is_sent(standing: Standing, way: Way) -> bool:
    return way in standing.sent and not standing.sent[way].provisional and not standing.changed_since(way)


def settling(deadlines: Deadlines, lab: str, everybody: Sequence[Standing]) -> Iterator[Step]:
    """`lab` is the name to type."""
    course, full_name, due = deadlines.course, deadlines.lab, deadlines.policy.due
    roster = read_roster(course, full_name)
    # Work may change until its deadline, so nothing is asked of staff before it.
    groups = by_reason(past(everybody, Reason.NOT_DUE))
    is_ahead = due and clock.now() < due
    if groups.pop(Reason.NOT_COLLECTED, None) or not (everybody or is_ahead):
        grades = _grade_file(systems_used(deadlines, everybody))
        download = f"Download the work from your LMS as lms/{lab}.zip, and its {grades} as lms/{lab}.csv."
        download += " Your last download will do, if it was made after the deadline." * bool(roster.attempts)
        when = "" if due else "This lab has no due date, so wait until it is over. "
        yield Step(f"course collect {lab} lms/{lab}.zip --roster lms/{lab}.csv", when + download)
    exchange = f"If work comes by nbgrader's exchange, first run: nbgrader collect {full_name}"
    advice = ADVICE if roster.collected else ADVICE | {Reason.UNGRADED: exchange}
    merge = f"course mark {lab} --merge {MARKS_FILES.format(lab=full_name)}"
    for reason, group in groups.items():
        wait = next(wait for wait in group[0].waits if wait.reason is reason)
        students = [s.student for s in (group[:1] if reason in ONE_BY_ONE else group)]
        puzzles = group[0].result.puzzles.items() if group[0].result else ()
        typed = max(((p.max_score, name) for name, p in puzzles if p.login), default=(0, ""))[1]
        words = {"lab": lab, "student": students[0], "detail": wait.detail, "typed": typed}
        choices = _setting_aside(lab, group, roster) if reason is Reason.NEW_WORK else ()
        is_marking = reason in (Reason.UNMARKED, Reason.FLAGGED)
        if is_marking and _has_new_marks(course, full_name):
            yield Step(merge)
        elif command := wait.command(lab, students):
            yield Step(command, "\n".join([advice.get(reason, "").format(**words), *choices]))
            if is_marking:
                yield Step(merge, "Open the page in marking/, mark, and save the marks file in that folder.")


def _has_new_marks(course: Course, lab: str) -> bool:
    """Every merge writes the lab's decisions, so a newer file is not merged yet, unless its date is wrong."""
    written = path.stat().st_mtime if (path := decisions_path(course, lab)).exists() else 0
    files = course.root.glob(MARKS_FILES.format(lab=lab))
    return any(written < file.stat().st_mtime <= time.time() for file in files)


def _setting_aside(lab: str, group: Sequence[Standing], roster: Roster) -> Iterator[str]:
    """Only for those whose earlier work is kept: nbgrader's exchange writes over it."""
    for s in (s for s in group[:NAMED] if s.student in roster.students):
        if (work := roster.students[s.student].work) and work.count > 1:
            command = f"course collect {lab} --who {attempt_code(work.digest)}=nobody"
            yield f"{with_change(s)}: to keep the earlier work, run: {command}"


def systems_used(deadlines: Deadlines, everybody: Sequence[Standing]) -> set[Lms]:
    return {SYSTEMS[place.lms] for s in everybody if (place := deadlines.hand_in(s.student).place)}


def _grade_file(systems: set[Lms]) -> str:
    return " or ".join(sorted({lms.grade_file for lms in systems or SYSTEMS.values()}))


def upload_command(lab: str) -> str:
    return f"course export {lab} --template lms/{lab}.csv --out lms/{lab}-upload.csv"


def sending(deadlines: Deadlines, lab: str, everybody: Sequence[Standing]) -> Iterator[Step]:
    due, came_from = deadlines.policy.due, systems_used(deadlines, everybody)
    final = [s for s in everybody if s.final and s.status != "missing"]
    graded = [s for s in final if s.status != "unreadable" and not (s.dropped or s.exempt)]
    unsent = [*filter(is_withdrawn, everybody), *(s for s in graded if not is_sent(s, Way.GRADE))]
    ends = "" if due else "This lab has no due date, so go on only if it is over. "
    has_upload = any(Way.UPLOAD in s.sent for s in everybody)
    if (has_lms := came_from or has_upload) and not all(is_sent(s, Way.LEFT_OUT) for s in unsent):
        yield Step(
            upload_command(lab), f"{ends}Download the {_grade_file(came_from)} again, as lms/{lab}.csv."
        )
    elif unsent:
        no_row = (
            f"The LMS has no row for {some([s.student for s in unsent], NAMED)}, so pass on their grades."
        )
        yield Step(f"course export {lab} --out lms/{lab}-grades.csv", no_row if has_lms else ends.strip())
    if not all(is_sent(s, Way.FEEDBACK) for s in final):
        takes_zip = any(lms.takes_feedback_zip for lms in came_from)
        yield Step(f"course feedback {lab}" + f" --zip lms/{lab}-feedback.zip" * takes_zip)
