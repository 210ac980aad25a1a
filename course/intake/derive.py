"""From the facts in a lab's roster to each student's work, and to its copy in submitted/."""

import shlex
import shutil
from collections import Counter, defaultdict
from contextlib import suppress
from datetime import tzinfo

from course.folder import Course
from course.intake import attempts, submitted
from course.intake.matching import Directory
from course.intake.other_lab import OtherLabs
from course.intake.owners import Owners, Ownership
from course.intake.roster import Attempt, Doubt, attempt_code, everyone, read_roster, write_roster
from course.intake.teams import members_of
from course.migrations.roster import earlier_attempts


class Change:
    """One change to a lab's roster: edit `roster`, then call `finish`."""

    def __init__(self, course: Course, lab: str, zone: tzinfo | None) -> None:
        self.course, self.lab, self.zone = course, lab, zone
        self.roster, self.other_labs = read_roster(course, lab, to_change=True), OtherLabs(course, lab)
        self.unsettled: dict[str, str] = {}  # Why, by file.
        self.placed: set[str] = set()  # Those whose folder changed.
        submitted.clear_leftovers(course, lab)
        self._found = submitted.adopt(course, lab, self.roster)

    def known(self) -> Directory:
        return Directory(everyone(self.course, self.lab, self.roster.students))

    def finish(self, claims: list[Ownership] | None = None) -> None:
        """After a kill, the roster says who is still to be placed."""
        course, lab, roster, students = self.course, self.lab, self.roster, self.roster.students
        claims = claims or Owners(course, lab, roster).claims()
        self._keep_what_lies_elsewhere()
        before = {student: record.work.digest for student, record in students.items() if record.work}
        theirs = self._derive(claims)
        for student in (student for student, digest in before.items() if digest not in theirs[student]):
            for page in (course.autograded(student, lab), course.feedback(student, lab)):
                shutil.rmtree(page.parent, ignore_errors=True)  # It shows somebody else's work.
        for student, record in students.items():
            found = self._found.get(student, "")
            record.replacing = None if found == submitted.version(record.work) else found
        self.placed = {student for student, record in students.items() if record.replacing is not None}
        if self.placed:
            write_roster(course, lab, roster)
        for student in sorted(self.placed):
            submitted.place(course, lab, student, roster)
            students[student].replacing = None
        # One who is on no roster only stood in for the owner of some work.
        roster.students = {s: r for s, r in students.items() if r.listed or r.team or theirs[s]}
        write_roster(course, lab, roster)

    def _keep_what_lies_elsewhere(self) -> None:
        if lacking := {attempt.digest for attempt in self.roster.attempts if not self._is_kept(attempt)}:
            lying = [self.course.submitted(student, self.lab) for student in self._found]
            for folder in (*lying, *earlier_attempts(self.course.root, self.lab)):
                with suppress(PermissionError):
                    if submitted.digest_of(files := submitted.files_in(folder)) in lacking:
                        submitted.keep(self.course, self.lab, files)

    def _derive(self, claims: list[Ownership]) -> dict[str, set[str]]:
        """Returns the digests of the attempts that belong to each student or to their team."""
        students, digests = self.roster.students, defaultdict[str, set[str]](set)
        self._position = {attempt: position for position, attempt in enumerate(self.roster.attempts)}
        self._origins = Counter(attempt.origin for attempt in self.roster.attempts)
        teams, owned = members_of(students), defaultdict(list)
        for record in students.values():
            record.work = record.question = None
        for claim in sorted(claims, key=lambda claim: self._position[claim.attempt]):
            if claim.team or claim.student:
                team = claim.team or students[claim.student].team
                owned[tuple(teams.get(team, [claim.student]))].append(claim)
        for members, theirs in owned.items():
            self._choose(members, theirs)
            digests.update(dict.fromkeys(members, {claim.attempt.digest for claim in theirs}))
        missing = {student for student, record in students.items() if not record.work}
        for claim in (claim for claim in claims if claim.doubt):
            doubt = claim.doubt + f"; collected as {claim.student}" * bool(claim.student)
            key = claim.attempt.lms_id or self._key(claim.attempt)
            question = self._ask(claim.attempt, doubt, f"{key}=STUDENT")
            for suspect in {*claim.suspects, *missing.intersection(claim.if_missing)}:
                for student in teams.get(students[suspect].team, [suspect]):
                    students[student].question = students[student].question or question
        return digests

    def _choose(self, members: tuple[str, ...], claims: list[Ownership]) -> None:
        """The work of one team, or of one student who is in none."""
        candidates = self._for_this_lab([claim.attempt for claim in claims])
        usable = [attempt for attempt in candidates if not attempt.is_link and self._is_kept(attempt)]
        last, best = attempts.latest(candidates, self.zone), attempts.latest(usable, self.zone)
        question = None
        if differ := len({attempt.digest for attempt in best}) > 1:
            why = f"nothing says whether it is later than {' or '.join(map(self._key, best[1:]))}"
            why += "; name each that does not count"
            question = self._ask(best[0], why, "FILE=nobody", about_a_file=False)
        elif not any(attempt in usable for attempt in last):
            why = "it is a link or text, not a file" if last[0].is_link else "attempts/ has lost its files"
            why += f"; save the notebook as FOLDER/{members[0]}.ipynb, or give --who FILE=nobody"
            question = self._ask(last[0], why)
        outsiders = {claim.attempt for claim in claims if claim.by_outsider}
        places = attempts.latest([a for a in usable if a.prefix and a not in outsiders], self.zone)
        for student in members:
            own = [attempt for attempt in best if attempt.owner == student] if differ else best[-1:]
            record = self.roster.students[student]
            record.question = question
            if len(own) == 1:
                record.work = attempts.describe(own[0], self._position[own[0]], usable, self.zone)
                record.work.place = self._position[places[0]] if places else None

    def _for_this_lab(self, everything: list[Attempt]) -> list[Attempt]:
        """Another lab's notebook counts only where there is nothing else."""
        left, others = everything, dict[Attempt, str]()
        while len({attempt.digest for attempt in everything}) > 1 and left:
            wrong = {a: lab for a in attempts.latest(left, self.zone) if (lab := self._lab_of(a))}
            if not wrong:
                for attempt, lab in others.items():
                    self.unsettled[attempt.origin] = f"it is a notebook of {lab}, so it does not count"
                return left
            others |= wrong
            left = [attempt for attempt in left if attempt not in wrong]
        return everything

    def _lab_of(self, attempt: Attempt) -> str | None:
        files = submitted.files_in(submitted.kept(self.course, self.lab, attempt.digest))
        return self.other_labs.lab_of(files)

    def _is_kept(self, attempt: Attempt) -> bool:
        folder = submitted.kept(self.course, self.lab, attempt.digest)
        return all((folder / name).is_file() for name in attempt.files)

    def _key(self, attempt: Attempt) -> str:
        """What --who takes for one file."""
        return attempt.origin if self._origins[attempt.origin] == 1 else attempt_code(attempt.digest)

    def _ask(self, attempt: Attempt, why: str, who: str = "", about_a_file: bool = True) -> Doubt:
        arguments = f"--who {shlex.quote(who)}" if who else "FOLDER"
        self.unsettled[self._key(attempt)] = why + f" ({arguments})" * bool(who)
        return Doubt(f"{self._key(attempt)}: {why}", f"course collect {self.lab} {arguments}", about_a_file)
