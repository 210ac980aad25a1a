"""What a term should give, worked out from the facts alone. It shares no code with the product."""

import math
from dataclasses import dataclass, field
from datetime import datetime, timedelta

STUDENTS = ("s11", "s12", "s13", "s14")  # The labs' examples use lower numbers as logins.
VERSIONS = (1, 2, 3)
FULL_POINTS = 8
PERCENT_PER_DAY, MAX_PERCENT = 10, 50


@dataclass(frozen=True)
class Work:
    """One notebook. No two have an answer or a sealed score in common."""

    author: str
    version: int

    def __str__(self):
        return f"{self.author}v{self.version}"

    @property
    def credit(self):
        return (len(VERSIONS) * STUDENTS.index(self.author) + self.version) / 20

    @property
    def login(self):
        return "s11" if str(self) == "s13v2" else self.author

    @property
    def readable(self):
        return str(self) != "s14v1"

    @property
    def answered(self):
        return str(self) != "s12v3"


@dataclass(frozen=True)
class Upload:
    work: Work
    time: datetime
    serial: int
    emailed: bool = False  # So it has no time that the course could know.


@dataclass
class Adjustment:
    work: Work
    made_for: set[str]
    points: float
    alone: bool
    reason: str
    team: str | None = None


@dataclass
class Model:
    now: datetime
    due: datetime | None
    sealed: bool
    penalty: bool
    has_times: bool  # Canvas says only whether work is late.

    students: set[str] = field(default_factory=set)
    listed: set[str] = field(default_factory=set)
    teams: dict[str, str] = field(default_factory=dict)
    uploads: dict[Upload, set[str]] = field(default_factory=dict)  # Those collected, and whose each is.
    downloaded_at: datetime | None = None
    extensions: dict[str, datetime] = field(default_factory=dict)
    graded: dict[str, Work | None] = field(default_factory=dict)
    marks: dict[Work, float] = field(default_factory=dict)
    flagged: dict[Work, set[str]] = field(default_factory=dict)  # With the students whose work it was.
    adjustments: list[Adjustment] = field(default_factory=list)
    reviewed: dict[tuple[str, Work], float] = field(default_factory=dict)
    excused: set[str] = field(default_factory=set)
    accepted: set[tuple[str, Work | None]] = field(default_factory=set)
    times_given: dict[Work, datetime] = field(default_factory=dict)
    pages_sent: dict[str, Work] = field(default_factory=dict)
    spent: dict[str, Work] = field(default_factory=dict)
    spent_in: dict[str, str | None] = field(default_factory=dict)  # The team, at that time.
    last_scored: dict[str, Work] = field(default_factory=dict)  # Since the seal was spent.
    kept: dict[str, Work] = field(default_factory=dict)  # It counts in place of an unreadable file.

    def team(self, student):
        name = self.teams.get(student)
        return {student} | {other for other in self.students if name and self.teams.get(other) == name}

    def attempts(self, student):
        theirs = {*self.team(student), self.teams.get(student)}
        return [upload for upload, owners in self.uploads.items() if owners & theirs]

    def upload(self, student):
        return max(self.attempts(student), key=lambda upload: upload.serial, default=None)

    def file(self, student):
        upload = self.upload(student)
        return upload and upload.work

    def work(self, student):
        """The one whose answers count."""
        return self.kept[student] if student in self.kept and self.is_graded(student) else self.file(student)

    def grade_all(self):
        """After a spent seal, an unreadable file leaves the earlier result, except in another team."""
        for student in (s for s in self.students if not self.is_graded(s)):
            file = self.graded[student] = self.file(student)
            self.kept.pop(student, None)
            if file and student in self.spent:
                if file.readable:
                    self.last_scored[student] = file
                elif self.spent_in[student] == self.teams.get(student):
                    self.kept[student] = self.last_scored[student]

    def deadline(self, student):
        return self.due and max([self.due, *(self.extensions.get(s, self.due) for s in self.team(student))])

    def is_graded(self, student):
        return self.graded.get(student) == self.file(student)

    def has_score(self, student):
        work = self.work(student)
        return bool(work and work.readable and self.is_graded(student))

    def adjustment(self, student):
        """The latest that is for this student's work, or was for work of theirs that is now nobody's."""
        present = set(map(self.work, self.students))
        for made in reversed(self.adjustments):
            if made.work == self.work(student) and (student in made.made_for or not made.alone):
                return made
            if (made.alone or made.work not in present) and student in self.owners(made):
                return made
        return None

    def left_behind(self, student):
        return [made for made in [self.adjustment(student)] if made and made.work != self.work(student)]

    def owners(self, made):
        """The team that an adjustment was made for, as it is now; or else the students."""
        return {student for student, team in self.teams.items() if team == made.team} or made.made_for

    def waits(self, student):
        """The rows of the design's table that hold this student's result."""
        work, file = self.work(student), self.file(student)
        deadline, team = self.deadline(student), self.team(student)
        rows = {
            "deadline": deadline and self.now < deadline,
            "collect": deadline and self.downloaded_at < deadline,
            "extension": self.shows_a_seal() and any(self.now < until for until in self.extensions.values()),
        }
        if student not in self.excused:
            rows["grade"] = not self.is_graded(student)
        if student not in self.excused and self.is_graded(student):
            rows["other work"] = self.left_behind(student)
            rows["new work"] = file and any(self.pages_sent.get(s, file) != file for s in team)
        if student not in self.excused and self.has_score(student):
            rows |= {
                "mark": work.answered and work not in self.marks,
                "flag": work in self.flagged or (work not in self.marks and self.flags_left_open(student)),
                "review": self.needs_review(student),
                "login": work.login not in team | {work.author},
                "time": self.penalty
                and self.due
                and not self.handed_in(student)
                and self.seems_late(student),
            }
        return {row for row, holds in rows.items() if holds and (row, file) not in self.accepted}

    def shows_a_seal(self):
        """Until a sealed score is there, nothing could be given away."""
        return self.sealed and (self.spent or any(map(self.has_score, self.students)))

    def flags_left_open(self, student):
        """Handing in again closes no flag, and neither does the first mark for the new answer."""
        present = set(map(self.work, self.students))
        return [work for work, theirs in self.flagged.items() if student in theirs and work not in present]

    def needs_review(self, student):
        is_settled = student in self.spent or (student, self.work(student)) in self.reviewed
        return self.saw_another_score(student) and not is_settled

    def handed_in(self, student):
        upload = self.upload(student)
        return self.times_given.get(
            upload.work, upload.time if self.has_times and not upload.emailed else None
        )

    def seems_late(self, student):
        """Whether the LMS has late work of theirs: this work, or one that it replaces."""
        deadline = self.deadline(student) if self.has_times else self.due
        given = [self.times_given.get(upload.work) for upload in self.attempts(student)]
        return any(upload.time > deadline for upload in self.attempts(student) if not upload.emailed) or any(
            time > self.deadline(student) for time in given if time
        )

    def sealed_points(self, student):
        work = self.work(student)
        return self.reviewed.get((student, work), 3 * self.spent.get(student, work).credit)

    def total(self, student, *, provisional=False):
        """A provisional total lacks the sealed puzzle, and the one that rests on the login."""
        made = self.adjustment(student)
        points = (made.points if made else 2) + self.marks.get(self.work(student), 0)
        points += 0 if provisional and self.sealed else self.sealed_points(student)
        points += 0 if provisional else 1
        if self.penalty and self.due and (time := self.handed_in(student)):
            days = max(0, math.ceil((time - self.deadline(student)) / timedelta(days=1)))
            points -= FULL_POINTS * min(days * PERCENT_PER_DAY, MAX_PERCENT) / 100
        return round(max(points, 0), 2)

    def grade(self, student, zeros, listed):
        """What an export gives: a number, "EX" or nothing."""
        if student not in self.students or self.waits(student):
            return None
        if student in self.excused:
            return "EX"
        if self.has_score(student):
            return self.total(student)
        return 0 if zeros and student in listed else None

    def gets_page(self, student):
        return not self.waits(student) and bool(self.work(student) or student in self.excused)

    def spend(self, students):
        """A seal is spent for all who could see the score."""
        fresh = [s for s in students if self.sealed and self.has_score(s) and self.can_spend(s)]
        for student in fresh:
            for mate in self.team(student) - self.spent.keys():
                self.spent[mate] = self.last_scored[mate] = self.work(student)
                self.spent_in[mate] = self.teams.get(student)

    def can_spend(self, student):
        return student not in self.spent and not self.saw_another_score(student)

    def saw_another_score(self, student):
        """The score of the very work that the team has now is no new one."""
        work = self.work(student)
        return any(self.spent.get(mate, work) != work for mate in self.team(student))

    def erase(self, student):
        """Their team keeps the work that it has."""
        if student in self.teams and student in self.uploads.get(upload := self.upload(student), ()):
            self.uploads[upload].add(self.teams[student])
        for owners in self.uploads.values():
            owners.discard(student)
        self.students.discard(student)
        for record in (self.teams, self.extensions, self.spent, self.kept, self.pages_sent):
            record.pop(student, None)
