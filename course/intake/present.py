"""What the gradebook and the exports need to know of each student's hand-in. Nothing here writes a file."""

from dataclasses import dataclass
from datetime import datetime

from course.errors import CourseError
from course.folder import Course
from course.intake import submitted, timestamps
from course.intake.roster import Attempt, Doubt, Student, everyone, read_roster
from course.intake.teams import members_of


@dataclass
class HandIn:
    """A time without a zone is as the LMS showed it."""

    members: tuple[str, ...]  # The student's present team, or the student alone.
    time: datetime | None = None
    time_fault: str = ""  # Why timestamp.txt cannot be read.
    late: bool = False  # By the LMS's word, on this work or on work that it replaces.
    replaces: datetime | None = None  # When the latest work that it replaces came in.
    extension: datetime | None = None  # Moodle's.
    question: Doubt | None = None  # While staff have not answered it, the result is not final.
    absent: bool = False  # The newest roster no longer lists them.
    place: Attempt | None = None  # Where in the LMS the feedback goes.


def hand_ins(course: Course, lab: str) -> dict[str, HandIn]:
    roster, known = read_roster(course, lab), everyone(course, lab)
    teams, found = members_of(known), {}
    stamps = {student: submitted.read_stamp(course.submitted(student, lab)) for student in known}
    by_hand = {s for s, record in known.items() if stamps[s] != (record.work.stamp if record.work else "")}
    newcomers = [(record.may_be, student) for student, record in known.items() if record.may_be in known]
    # In a lab that has both, neither result is final.
    pairs = {s: pair for pair in newcomers if pair[1] in roster.students for s in pair}
    collected = {attempt.digest for attempt in roster.attempts}
    for student, record in known.items():
        members = tuple(teams.get(record.team, [student]))
        found[student] = each = HandIn(members, question=record.question, absent=record.absent)
        each.extension = _moment(timestamps.from_lms(record.extension))
        source = next((member for member in (student, *members) if member in by_hand), student)
        if work := record.work:
            each.late = work.late
            each.place = None if work.place is None else roster.attempts[work.place]
            each.replaces = _moment(work.time if source in by_hand and work.time else work.replaces)
        if work and work.time and source not in by_hand:
            each.time = _moment(work.time)
        elif stamps[source].strip():
            path = course.submitted(source, lab) / timestamps.NAME
            try:
                each.time = timestamps.read_stamp(stamps[source].encode("latin-1"), path)
            except CourseError as error:
                each.time_fault = str(error)
        again = f"course collect {lab}"
        if record.replacing is not None:
            each.question = Doubt("collecting was stopped before it finished", again)
        elif student in pairs:
            old, new = pairs[student]
            cause = f"{new} is new and has the name of {old}; add --different if they are two people"
            each.question = Doubt(cause, f"course rename {old} {new}")
        elif record.team and any(_other_work(course, lab, m, known[m]) for m in by_hand & {*members}):
            each.question = Doubt(f"only some of {record.team} have its newest work", again)
        elif work and work.count > 1 and _other_work(course, lab, student, record) in collected:
            each.question = Doubt("another attempt was put in submitted/, and has a time of its own", again)
    return found


def _moment(time: str) -> datetime | None:
    return datetime.fromisoformat(time) if time else None


def _other_work(course: Course, lab: str, student: str, record: Student) -> str | None:
    """The digest of what lies in their folder, unless that is the attempt that counts."""
    try:
        digest = submitted.digest_of(submitted.files_in(course.submitted(student, lab)))
    except PermissionError:  # Grading names the folder.
        return None
    return None if digest == (record.work.digest if record.work else submitted.digest_of({})) else digest


def last_collected(course: Course, lab: str) -> datetime | None:
    """When the newest download was made. None if `course collect` has recorded none."""
    return read_roster(course, lab).collected
