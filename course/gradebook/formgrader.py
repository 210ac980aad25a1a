"""Between decisions and formgrader's boxes. Whatever differs from what we last showed, staff typed there."""

from collections.abc import Iterable, Iterator

from msgspec.structs import replace

from course import clock
from course.gradebook.database import Database
from course.gradebook.decisions import Adjustment, Decisions, Kind, Mark, Scope, Work, claims, works_of
from course.gradebook.items import Decided, Item
from course.gradebook.rows import Boxes, Rows
from course.gradebook.rubric import read_questions
from course.gradebook.work import Record
from course.intake.roster import teams


class Formgrader(Rows):
    """It shows the work that was last graded, which may no longer be the work in submitted/."""

    def __init__(self, database: Database, lab: str, records: dict[str, Record]) -> None:
        super().__init__(database, lab)
        self.records, self.questions = records, read_questions(database.course, lab)
        digests = {student: record.fingerprint.work for student, record in records.items()}
        self.works = works_of(digests, teams(database.course, lab))

    def decided(self, decisions: Decisions, students: Iterable[str]) -> Iterator[Decided]:
        found = claims(decisions, self.works)
        for student in students:
            if result := self.records[student].result:
                yield Decided(student, found[student], result, self.questions)

    def take_edits(self, decisions: Decisions, everything: bool) -> None:
        """Take `everything` if the file of decisions is lost, and only the boxes are left."""
        shown = {
            s: record.state.shown for s, record in self.records.items() if record.state.shown is not None
        }
        edited = [s for s, boxes in shown.items() if everything or self.entries.get(s, boxes) != boxes]
        for decided in self.decided(decisions, edited) if edited else ():
            before, now = shown[decided.student], self.entries.get(decided.student, {})
            if everything:  # Except that a score which we showed as outdated must not come to count.
                before = {name: replace(e, extra=None) for name, e in before.items() if e.outdated}
            for name in sorted((before | now).keys() & self.names):
                self._take(decisions, decided, name, before.get(name, Boxes()), now.get(name, Boxes()))

    def _take(self, decisions: Decisions, decided: Decided, name: str, shown: Boxes, now: Boxes) -> None:
        """A written answer gets a mark. Any other score that staff typed is an adjustment."""
        record, item = self.records[decided.student], decided.items.get(name, Item(0, None))
        share = self.share(name, now)
        is_scored = now.score != shown.score or (shown.outdated and not now.outdated)
        is_marked = is_scored and name not in decided.puzzles and not item.adjustment
        work = Work(record.fingerprint.work, (decided.student,), record.state.team)
        about = {"scope": Scope.FORMGRADER, "work": work, **decided.digests(name)}
        typed = Adjustment(made=f"in formgrader, by {clock.now():%Y-%m-%d}", **about)
        if now.extra != shown.extra:
            decisions.adjustments.append(replace(typed, kind=Kind.EXTRA, value=now.extra or 0))
        if is_scored and not is_marked and share is not None:
            decisions.adjustments.append(replace(typed, kind=Kind.SCORE, value=share))
        elif is_scored and item.adjustment and not item.for_everyone:
            item.adjustment.undone = typed.made
        if is_marked or now.comment != shown.comment:
            mark = Mark(flag=item.flag, merged=item.mark.merged) if item.outdated else item.mark
            mark = replace(mark, value=share, ticks=[], marker="", flag="") if is_marked else mark
            decisions.marks.append(replace(mark, comment=now.comment, **about))

    def refresh(self, decided: Decided) -> dict[str, Boxes]:
        """Write one student's rows, and give what their boxes now hold."""
        if not (items := decided.items):
            self.hide(decided.student)
            return {}
        entries = self.entries.get(decided.student, {}) | {name: _entry(item) for name, item in items.items()}
        self.show(decided.student, items, entries)
        return {name: entry for name, entry in entries.items() if entry != Boxes() and name in self.names}


def _entry(item: Item) -> Boxes:
    """An outdated mark is shown as one that still needs a look."""
    if item.outdated and item.mark.value is not None:
        return Boxes(round(item.mark.value * item.max_score, 4), item.extra_credit, item.mark.comment, True)
    return Boxes(item.manual_score, item.extra_credit, item.comment)
