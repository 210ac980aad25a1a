"""Each student's own due date and time of submission, from every place that can set one."""

from dataclasses import replace
from datetime import UTC, datetime
from functools import cached_property

from course.errors import CourseError
from course.folder import Course
from course.gradebook import extensions
from course.gradebook.database import Database
from course.gradebook.late_policy import Lateness, read_policy, read_time
from course.intake import timestamps
from course.intake.matching import Directory, only_one
from course.intake.present import HandIn, hand_ins
from course.intake.roster import enrolled, everyone
from course.settings import mistake
from course.terminal import some

# nbgrader keeps a due date in UTC, and an extension as a date counted from 1970.
IN_NBGRADER = """SELECT duedate, student_id, extension FROM assignment a LEFT JOIN submitted_assignment s
    ON a.id = s.assignment_id AND extension IS NOT NULL WHERE a.name = ?"""


class Deadlines:
    def __init__(self, course: Course, lab: str) -> None:
        self.course, self.lab = course, lab
        self.students, self._hand_ins = everyone(course, lab), hand_ins(course, lab)
        with Database(course) as database:
            policy, rows = read_policy(course, lab), database.run(IN_NBGRADER, lab)
        self._formgraders_due = datetime.fromisoformat(f"{rows[0][0]}Z") if rows and rows[0][0] else None
        due = self._formgraders_due and self._formgraders_due.astimezone(policy.timezone or UTC)
        self.policy = replace(policy, due=policy.due or due)
        self.has_penalty = bool(self.policy.due and policy.percent_per_day)
        # A due date in formgrader, with no penalty, is no reason to stop at a time that cannot be read.
        self._times_matter = bool(policy.due) or self.has_penalty
        self._granted = extensions.granted(course, lab, self.known) if extensions.by_name(course, lab) else {}
        self._until: dict[str, datetime] = {}
        if start := self.policy.due and self.policy.due.astimezone(UTC):
            spans = {s: datetime.fromisoformat(text) - datetime(1970, 1, 1) for _, s, text in rows if text}
            self._until = {student: start + span for student, span in spans.items() if span} | self._granted
            for student, hand_in in self._hand_ins.items():
                if hand_in.extension and policy.timezone:
                    in_moodle = hand_in.extension.replace(tzinfo=policy.timezone)
                    self._until[student] = max(in_moodle, self._until.get(student, in_moodle))

    @cached_property
    def known(self) -> Directory:
        return Directory(self.students)

    def hand_in(self, student: str) -> HandIn:
        return self._hand_ins.get(student) or HandIn((student,))

    def last_extension(self) -> datetime | None:
        return max((time for time in self._until.values() if time > (self.policy.due or time)), default=None)

    def unread_extension(self, student: str) -> str:
        """As Moodle's worksheet has it."""
        record = self.students.get(student)
        return record.extension if record and self.policy.due and student not in self._until else ""

    def lateness(
        self, student: str, given: datetime | None = None, replaced: datetime | None = None
    ) -> Lateness:
        """A team has its longest extension. Staff may have `given` a time, or one for `replaced` work."""
        hand_in = self.hand_in(student)
        if hand_in.time_fault and self._times_matter and not given:
            raise CourseError(hand_in.time_fault)
        until = max(filter(None, map(self._until.get, hand_in.members)), default=None)
        time = given or self._in_utc(hand_in.time)
        earlier = [] if time else [self._in_utc(hand_in.replaces), replaced]
        replaces_late = any(self.policy.judge(then, False, until).late for then in earlier if then)
        return self.policy.judge(time, hand_in.late or replaces_late, until)

    def warnings(self) -> list[str]:
        warnings = []
        strangers = sorted(self._granted.keys() - self.students.keys())
        if strangers and enrolled(self.course, self.lab):
            warnings.append(f"An extension is for an id that no roster has. Check it: {some(strangers)}")
        if self._formgraders_due and self._formgraders_due != self.policy.due:
            warnings.append(
                f"formgrader has {self.lab} due at {self._formgraders_due:%Y-%m-%d %H:%M} UTC, but "
                f"course.toml's due date counts: {self.policy.due:%Y-%m-%d %H:%M %Z}."
            )
        return warnings

    def grant(self, typed: str, until: str) -> tuple[str | None, datetime]:
        """Give an extension. The id is None for a student not yet met."""
        time, due = read_time(until, "--until", self.policy.timezone), self.policy.due
        if due is None:
            raise mistake(f"labs.{self.lab}.due", "is not set, so there is nothing to extend. Set it first.")
        if time < due:
            raise CourseError(f"--until is before the due date, {due:%Y-%m-%d %H:%M %Z}. Give a later time.")
        student = only_one(typed, self.known.called(typed)) or typed
        extensions.put(self.course, self.lab, student, {student: time})
        return (student if student in self.students else None), time

    def _in_utc(self, written: datetime | None) -> datetime | None:
        time = written and timestamps.in_utc(written, self.policy.timezone)
        if written and time is None and self._times_matter:
            raise mistake("late.timezone", "is needed: the work's times have no zone. Give theirs.")
        return time
