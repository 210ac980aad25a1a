"""Whose each attempt is, by the class as it stands now. Where that is in doubt, staff are asked."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace

from course.errors import CourseError
from course.folder import Course
from course.intake.enrolment import newcomer
from course.intake.erased import Erased
from course.intake.lms import ANONYMOUS, BRIGHTSPACE, PLAIN, SYSTEMS
from course.intake.matching import Directory, names_agree, new_id, only_one, spellings
from course.intake.people import letters
from course.intake.roster import NOBODY, Attempt, Roster, Student, attempt_code, everyone
from course.intake.teams import members_of
from course.tables import fold
from course.terminal import some

TEAMS = "it may be a team's: give --groups a file of group,student rows, with the LMS's names for the teams"


@dataclass
class Ownership:
    attempt: Attempt
    student: str = ""
    team: str = ""
    doubt: str = ""  # Why it may be somebody else's.
    suspects: Collection[str] = ()  # They wait, whatever else they handed in.
    if_missing: Collection[str] = ()  # They wait if they handed in nothing else.
    by_outsider: bool = False  # The LMS files it under somebody else, who would get its feedback.


def record_answers(roster: Roster, who: Mapping[str, str], known: Directory) -> None:
    """`who` has a student, or "nobody", for an LMS's id or for a file."""
    senders = set()
    for key, typed in who.items():
        student = only_one(typed, known.called(typed)) or NOBODY
        if not student and fold(typed) != "nobody":
            raise CourseError(f"--who {key}={typed}: {typed!r} fits no student. Give an id, or nobody.")
        named = [a for a in roster.attempts if key in (a.origin, attempt_code(a.digest)) and not a.undone]
        files = [a for a in named if (a.digest, a.sender) == (named[-1].digest, named[-1].sender)]
        sent = [] if files else [attempt for attempt in roster.attempts if attempt.sender.id == key]
        if not (files or sent):
            paths = [attempt.origin for attempt in roster.attempts if not attempt.undone]
            fitting = [path for path in dict.fromkeys(paths) if key in path] or paths
            raise CourseError(
                f"--who {key}={typed}: no file of this lab has the name or the id {key}. "
                f"Give its whole path in the download, such as: {some(fitting, 3) or 's01/work.ipynb'}"
            )
        for attempt in files + sent:
            attempt.answer = student if files or attempt.lms == "plain" else None
        if sent and sent[-1].lms_id:
            for owner in known.sharing_a_key(sent[-1].sender) if sent[-1].lms == "canvas" else ():
                record = roster.students.get(owner, Student())
                if student not in (owner, NOBODY) and record.listed and "canvas" in record.keys:
                    raise CourseError(f"--who {key}={typed}: the roster has {owner} as {key}.")
            if student in senders:
                raise CourseError(f"--who gives {student} two ids. A student has one in a download.")
            senders |= {student} - {NOBODY}
            roster.answers[key] = student


class Owners:
    """Adds to the class any sender whom an LMS vouches for, even if the roster is out of date."""

    def __init__(self, course: Course, lab: str, roster: Roster) -> None:
        self.roster, self.students, self.erased = roster, roster.students, Erased.read(course)
        for record in self.students.values():
            record.learned = {}
        self.known = everyone(course, lab, self.students)
        self.listed = {student for student, record in self.students.items() if record.listed}
        self.members, self.used = members_of(self.students), set(map(fold, self.known))
        self.by_hand = {attempt.digest: attempt.answer for attempt in roster.attempts if attempt.by_hand}
        self.teams = defaultdict(list)
        for team in self.members:
            self.teams[letters(team)].append(team)

    def claims(self) -> list[Ownership]:
        """One for each attempt that counts for somebody, or may."""
        claims, rest = [], []
        for attempt in self.roster.attempts:
            answer = self.roster.answers.get(attempt.lms_id) if attempt.answer is None else attempt.answer
            if attempt.undone or answer == NOBODY:
                continue
            if answer is None:
                rest.append(attempt)
            else:
                claims.append(self._give(attempt, answer, learn=attempt.answer is None))
        self.everybody = Directory(self.known)
        for claim in claims:
            claim.by_outsider = bool({*self.everybody.sharing_a_key(claim.attempt.sender)} - {claim.student})
        self.on_roster = Directory({student: self.known[student] for student in sorted(self.listed)})
        self.others = Directory({s: record for s, record in self.known.items() if s not in self.listed})
        by_sender: dict[str, dict[str, list[Attempt]]] = defaultdict(lambda: defaultdict(list))
        for attempt in rest:
            if of_team := self._of_team(attempt):
                claims.append(of_team)
            else:
                by_sender[attempt.lms][str(attempt.sender.keys)].append(attempt)
        for senders in by_sender.values():
            claims += self._of_senders(list(senders.values()))
        for claim in claims:
            claim.attempt.owner = claim.student
        return claims

    def _give(self, attempt: Attempt, student: str, learn: bool = True) -> Ownership:
        record = self.students.setdefault(student, Student())
        known = self.known.setdefault(student, Student())
        if learn and attempt.lms_id:
            record.learned |= {k: key for k, key in attempt.sender.keys.items() if k not in known.keys}
            known.keys = record.learned | known.keys
        return Ownership(attempt, student)

    def _of_team(self, attempt: Attempt) -> Ownership | None:
        """None if it is one person's. Only Canvas gives a member's id beside the team's name."""
        alike = self.teams.get(letters(attempt.label), [])
        found = [team for team in alike if fold(team) == fold(attempt.label)] or alike
        if not found:
            if attempt.sender.keys and not attempt.by_team:
                return None
            doubt = TEAMS if attempt.label else "its name does not say whose it is"
            return Ownership(attempt, doubt=doubt, if_missing=self.students.keys())
        members = {student for team in found for student in self.members[team]}
        namesakes = self.on_roster.called(attempt.label) - members
        senders = set(self.everybody.sharing_a_key(attempt.sender)) if attempt.lms == "canvas" else set()
        if any(spellings(attempt.label) & spellings(self.known[student].name) for student in senders):
            return None
        if found[1:] or (namesakes and attempt.lms != "canvas"):
            doubt = f"it could be the work of {' or '.join([*found, *sorted(namesakes)])}"
            return Ownership(attempt, doubt=doubt, suspects=members | namesakes)
        return Ownership(
            attempt, team=found[0], by_outsider=attempt.lms == "canvas" and not senders & members
        )

    def _of_senders(self, senders: list[list[Attempt]]) -> list[Ownership]:
        """Each list has one sender's attempts, all from one LMS."""
        matches, claims = self._match([sent[-1] for sent in senders]), []
        taken = set(matches)
        for sent, student in zip(senders, matches, strict=True):
            sender, lms = sent[-1].sender, SYSTEMS[sent[-1].lms]
            if student in self.listed:
                claims += [self._of_listed(attempt, student) for attempt in sent]
                continue
            plain = lms is PLAIN
            named = sorted(self.on_roster.called(sender.id)) if plain else self.on_roster.namesakes(sender)
            doubt = f"it could be from {' or '.join(named)}" if named else "it fits nobody on the roster"
            if not student and not (self.listed and (plain or (named and lms is BRIGHTSPACE))):
                student = new_id(sender, self.used)
                self._check_not_collected(sent)
                self.students[student] = newcomer(sender, self.everybody, taken | self.listed)
                self.known[student] = replace(self.students[student])
            anyone = [s for s in self.listed if self.known[s].team or not self.on_roster.differs(sender, s)]
            for attempt in sent:
                claim = self._give(attempt, student) if student else Ownership(attempt)
                if self.listed:
                    doubt = ANONYMOUS if attempt.hidden else doubt
                    claim = replace(claim, doubt=doubt, suspects=named, if_missing=() if named else anyone)
                claims.append(claim)
        return claims

    def _check_not_collected(self, sent: list[Attempt]) -> None:
        """With the stored roster lost, the same work would come in again under a second id."""
        if not self.listed and sent[-1].lms_id and (student := self.by_hand.get(sent[-1].digest)):
            raise CourseError(
                f"{sent[-1].origin} lies in submitted/{student} already, but nothing says that it is theirs. "
                "Give --roster, so that nobody is collected twice."
            )

    def _match(self, attempts: Sequence[Attempt]) -> list[str | None]:
        """Those on the roster come first. Only they can be found by name."""
        senders = [attempt.sender for attempt in attempts]
        if attempts[0].lms == "plain":
            found = [self.on_roster.called(s.id) or self.others.with_id(s.id) for s in senders]
            return [next(iter(each)) if len(each) == 1 else None for each in found]
        by_name = {student for student in self.listed if not self.erased.has_name(self.known[student].name)}
        first, second = self.on_roster.match(senders, by_name), self.others.match(senders)
        sharing = map(self.everybody.sharing_a_key, senders)  # One student may send under two logins.
        return [
            one or next((s for s in keyed if s in self.listed), other or next(iter(keyed), None))
            for one, other, keyed in zip(first, second, sharing, strict=True)
        ]

    def _of_listed(self, attempt: Attempt, student: str) -> Ownership:
        """Under a name that is not theirs, it may be the work of a team that we do not know."""
        record, lms = self.known[student], SYSTEMS[attempt.lms]
        if not lms.names_teams or names_agree(attempt.label, record.name):
            return self._give(attempt, student)
        doubt = f"it has {student}'s id, but not their name, so {TEAMS}"
        if attempt.lms == "canvas" and not record.team:  # There the id is the uploader's.
            return replace(self._give(attempt, student), doubt=doubt, if_missing=self.students.keys())
        return Ownership(attempt, doubt=doubt, suspects=[student], if_missing=self.students.keys())
