"""The results in gradebook.db, with the decisions that are kept outside it. Reading changes nothing."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache, partial
from typing import Any

from course import clock
from course.files import staged
from course.folder import Course
from course.gradebook import seal
from course.gradebook.autograded import write_autograded
from course.gradebook.cells import sync_cells
from course.gradebook.database import Database
from course.gradebook.decisions import STORED, Decisions, decisions_path
from course.gradebook.formgrader import Formgrader
from course.gradebook.items import Decided
from course.gradebook.lock import exclusive
from course.gradebook.work import Fingerprint, Record, State, present_work, read_work, signature
from course.grading.digests import graders_digest
from course.intake.roster import everyone, teams
from course.migrations import gradebook as migrations
from course.results import Result

# The joins drop what `nbgrader db student remove` and `nbgrader db assignment remove` have taken away.
RECORDS = """SELECT s.id, work, rest, scored, CAST(answers AS BLOB), CAST(result AS BLOB)
    FROM held_out_result JOIN student s ON s.id = student_id JOIN assignment a ON a.id = assignment_id
    WHERE a.name = ?"""
UPDATE = "UPDATE held_out_result SET {} = ? WHERE assignment_id = ? AND student_id = ?"
# A name that staff typed into formgrader stays. The id stands in for a name until a roster gives one.
NAME = """UPDATE student SET last_name = ?, first_name = ?
    WHERE id = ? AND coalesce(first_name, '') = '' AND coalesce(last_name, id) = id"""


def _record(work: str, rest: str, scored: bool, state: bytes, result: bytes) -> Record:
    return Record(Fingerprint(work, rest), scored, state, result)


class Book(Database):
    def __init__(self, course: Course) -> None:
        super().__init__(course)
        self._graders, self._teams = cache(partial(graders_digest, course)), cache(partial(teams, course))
        self._formgrader = cache(lambda lab: Formgrader(self, lab, {}))
        self._synced: dict[str, list[int]] = {}  # By lab: SQLite's data_version, which others' writes change.
        self._storing: set[str] = set()  # The labs whose grading run has yet to be noted.

    def __exit__(self, kind: Any, *error: Any) -> bool | None:
        for lab in () if kind else self._storing:
            self.callback(self.note_graded, lab)
        return super().__exit__(kind, *error)

    def records(self, lab: str) -> dict[str, Record]:
        """By student, in order of id."""
        return {student: _record(*columns) for student, *columns in sorted(self.run(RECORDS, lab))}

    def record(self, lab: str, student: str) -> Record | None:
        rows = self.run(f"{RECORDS} AND s.id = ?", lab, student)
        return _record(*rows[0][1:]) if rows else None

    def result(self, lab: str, student: str) -> Result | None:
        record = self.record(lab, student)
        return record.result if record else None

    def results(self, lab: str) -> Iterator[tuple[str, Result]]:
        return ((student, record.result) for student, record in self.records(lab).items() if record.result)

    def is_current(self, lab: str, student: str) -> bool:
        """Whether there is a result from the present files and graders, which agrees with the seal."""
        record = self.record(lab, student)
        if not record or record.fingerprint.work != present_work(self.course, lab, student, record):
            return False
        return not self.is_stale(lab, record, seal.read(self.course, lab, student))

    def is_stale(self, lab: str, record: Record, its_seal: seal.Seal | None) -> bool:
        if not (result := record.result):
            return True
        other_graders = result.status != "missing" and record.state.graders not in ("", self._graders(lab))
        return other_graders or seal.needs_grading(its_seal, result)

    def decisions(self, lab: str) -> Decisions:
        """With what staff have typed in formgrader since the last command."""
        formgrader = Formgrader(self, lab, self.records(lab))
        path = decisions_path(self.course, lab)
        is_stored = path.exists()
        decisions = STORED.read(path, Decisions) if is_stored else migrations.decisions_in(formgrader)
        editions = self.run("SELECT edition FROM held_out_edition WHERE assignment_id = ?", formgrader.lab_id)
        is_pair = decisions.edition == (editions[0][0] if editions else 0)
        # With another edition of the file, these edits may have been taken in and corrected since.
        if is_pair or not is_stored:
            formgrader.take_edits(decisions, everything=not is_stored)
        is_blank = not (is_stored or formgrader.entries or formgrader.records)
        decisions.lost |= not is_pair or (is_blank and any(self.course.root.glob(f"autograded/*/{lab}")))
        return decisions

    @contextmanager
    def changing(self, lab: str) -> Iterator[Decisions]:
        """One transaction: formgrader cannot write meanwhile, and an error changes no decision."""
        self.enter_context(exclusive(self.course))
        with self.transaction():
            decisions = self.decisions(lab)
            yield decisions
            self.create_tables()
            sync_cells(self, lab)  # Only now: what was typed for a cell must be safe before it can go.
            self._show(lab, decisions)
            self._synced[lab] = self.run("PRAGMA data_version")
            self._formgrader.cache_clear()
            self._save(lab, decisions)

    def sync(self, lab: str) -> None:
        """Keep what was typed in formgrader, and make nbgrader's tables match source/ and the results."""
        with self.changing(lab):
            pass

    def note_graded(self, lab: str) -> None:
        """Call it at the end of a grading run."""
        with self.changing(lab) as decisions:
            decisions.graded = clock.now()
        self._storing.discard(lab)

    def store(self, lab: str, student: str, result: Result, fingerprint: Fingerprint | None = None) -> Result:
        """Store a result, subject to the seal, and return what now counts."""
        with self._in_step(lab):
            self._storing.add(lab)
            before = self.record(lab, student)
            was_scored = bool(before and before.scored)
            team, formgrader = self._teams(lab).get(student, ""), self._formgrader(lab)
            result = seal.enforce(self.course, lab, student, team, result, was_scored)
            if result.score is None and was_scored:
                self.course.feedback(student, lab).unlink(missing_ok=True)
            write_autograded(self.course, lab, student, result)
            if items := Decided(student, [], result, formgrader.questions).items:
                # The boxes stay as they are until the end of the run.
                formgrader.show(student, items, formgrader.entries.get(student, {}))
            work, rest = fingerprint or Fingerprint()
            work = work or read_work(self.course, lab, student)[1]
            rest = "" if result.status == "grader_error" else rest  # Never cached.
            state = State(self._graders(lab), team=team, shown=(before and before.state.shown) or {})
            row = work, rest, result.score is not None, state.text(), json.dumps(result.to_json())
            self.run("INSERT OR IGNORE INTO student (id) VALUES (?)", student)
            self.run(
                "REPLACE INTO held_out_result VALUES (?, ?, ?, ?, ?, ?, ?)", formgrader.lab_id, student, *row
            )
        return result

    @contextmanager
    def _in_step(self, lab: str) -> Iterator[None]:
        """A transaction that starts once all that staff typed in formgrader for earlier work is kept."""
        while True:
            with self.transaction():
                if self._synced.get(lab) == self.run("PRAGMA data_version"):
                    yield
                    return
            self.sync(lab)

    def expire(self, lab: str, student: str) -> None:
        """Have the next run store this student's result afresh."""
        self.run(UPDATE.format("rest"), "", self.lab_id(lab), student)

    def _show(self, lab: str, decisions: Decisions) -> None:
        formgrader, known = Formgrader(self, lab, self.records(lab)), everyone(self.course, lab)
        for decided in formgrader.decided(decisions, formgrader.records):
            student, record = decided.student, formgrader.records[decided.student]
            files = signature(str(self.course.submitted(student, lab)))
            is_same = present_work(self.course, lab, student, record) == record.fingerprint.work
            graders = record.state.graders or self._graders(lab)
            state = State(graders, files if is_same else "", record.state.team, formgrader.refresh(decided))
            self.run(UPDATE.format("answers"), state.text(), formgrader.lab_id, student)
            last, first = known[student].last_and_first if student in known else ("", "")
            self.run(NAME, last or student, first, student)

    def _save(self, lab: str, decisions: Decisions) -> None:
        """It ends the transaction. The file takes its place only once that has succeeded."""
        path = decisions_path(self.course, lab)
        if decisions != (STORED.read(path, Decisions) if path.exists() else Decisions()):
            decisions.edition += 1
        self.run("REPLACE INTO held_out_edition VALUES (?, ?)", self.lab_id(lab), decisions.edition)
        if path.exists():
            migrations.drop_tables_of(self, lab)
        with staged(path, json.dumps(STORED.document(decisions), indent=1), durable=True):
            self.connection.commit()
