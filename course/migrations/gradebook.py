"""Releases 1.0 and 1.1 kept marks and adjustments in gradebook.db, and extensions in course.toml.

A score lay in nbgrader's row. Two tables of ours said where it came from, for as long as it was unchanged.
"""

import math
from collections.abc import Iterable
from contextlib import suppress
from datetime import UTC, datetime
from typing import Any

import msgspec

from course.files import write_whole
from course.folder import Course
from course.gradebook.database import Database
from course.gradebook.decisions import Adjustment, Decisions, Kind, Mark, Scope, Sent, Way, Work, answer_code
from course.gradebook.formgrader import Formgrader
from course.gradebook.items import Decided
from course.gradebook.late_policy import read_policy, read_time, sections
from course.gradebook.rows import Boxes
from course.gradebook.rubric import Tick
from course.settings import mistake, section
from course.text import decode_text

FORMER_EXAMPLE_LOGIN = "s02"  # In lab 5.
MARKS = "SELECT student_id, name, CAST(record AS BLOB) FROM held_out_mark WHERE assignment_id = ?"
ADJUSTMENTS = """SELECT student_id, name, share, reason, made, undone FROM held_out_adjustment
    WHERE assignment_id = ? ORDER BY rowid"""


class _Applied(msgspec.Struct):
    """An adjustment that was written over a mark."""

    share: float
    share_before: float | None
    outdated_before: bool


class _Account(msgspec.Struct):
    dealt_to: str = ""
    marker: str = ""
    source: str = ""
    share: float | None = None
    ticks: list[Tick] = []
    comment: str = ""
    flag: str = ""
    flagged_share: float | None = None
    merged: dict[str, tuple[int, str]] = {}
    applied: _Applied | None = None


def _same(one: float | None, other: float | None) -> bool:
    return one is other if one is None or other is None else math.isclose(one, other, abs_tol=1e-6)


def _about(decided: Decided | None, name: str, is_outdated: bool) -> dict[str, Any]:
    if is_outdated:
        return {"name": name, "version": "an earlier answer", "text": "an earlier answer"}
    return decided.digests(name) if decided else {"name": name}


def drop_tables_of(database: Database, lab: str) -> None:
    """Once a lab's decisions are in their file."""
    for table in ("held_out_mark", "held_out_adjustment"):
        database.run(f"DELETE FROM {table} WHERE assignment_id = ?", database.lab_id(lab))


def decisions_in(formgrader: Formgrader) -> Decisions:
    """What an earlier gradebook holds about a lab. When it was graded is unknown: file times can lie."""
    course, lab, records = formgrader.database.course, formgrader.lab, formgrader.records
    old = [student for student, record in records.items() if record.state.shown is None]
    decided = {each.student: each for each in formgrader.decided(Decisions(), old)}
    decisions = Decisions(adjustments=_adjustments(formgrader, decided))
    accounts = {}
    for student, name, content in formgrader.database.run(MARKS, formgrader.lab_id):
        with suppress(msgspec.MsgspecError, UnicodeDecodeError):  # The score is safe in nbgrader's row.
            accounts[student, name] = msgspec.json.decode(content, type=_Account)
    for student, each in decided.items():
        for name in sorted(formgrader.names):
            _add_row(decisions, formgrader, each, name, accounts.get((student, name), _Account()))
        if (page := course.feedback(student, lab)).is_file() and records[student].scored:
            written = datetime.fromtimestamp(page.stat().st_mtime, UTC)
            sent = Sent(written, explained=records[student].fingerprint.work)
            decisions.sent[student] = {Way.FEEDBACK: sent}
    return decisions


def _adjustments(formgrader: Formgrader, decided: dict[str, Decided]) -> list[Adjustment]:
    """A team's adjustment was one row for each member. One for everyone replaced every score."""
    rows = formgrader.database.run(ADJUSTMENTS, formgrader.lab_id)
    stored = set(rows)
    found, seen = [], set()
    for student, *what in rows:
        name, share, reason, made, undone = what
        work = formgrader.works.get(student, Work(students=(student,)))
        scope = Scope.TEAM if name and all((mate, *what) in stored for mate in work.students) else Scope.ALONE
        if not student:
            scope, work = Scope.EVERYONE, Work()
        elif scope is Scope.ALONE:
            work = Work(work.digest, (student,))
        elif work.team and (work, *what) in seen:
            continue
        seen.add((work, *what))
        is_outdated = formgrader.entries.get(student, {}).get(name, Boxes()).outdated
        about = _about(decided.get(student), name, is_outdated)
        new = Adjustment(scope=scope, work=work, reason=reason, made=made, undone=undone, **about)
        new.kind, new.value = (Kind.SCORE, share) if name else (Kind.EXCUSE, None)
        new.replaces = not student
        found.append(new)
    return found


def _add_row(into: Decisions, formgrader: Formgrader, decided: Decided, name: str, account: _Account) -> None:
    """Every member had a row of their own, which counted for team-mates without one."""
    student = decided.student
    entry = formgrader.entries.get(student, {}).get(name, Boxes())
    if entry == Boxes() and account == _Account():
        return
    share = formgrader.share(name, entry)
    applied = account.applied if account.applied and _same(account.applied.share, share) else None
    flag = account.flag if _same(account.flagged_share, share) and not applied else ""
    given = applied.share_before if applied else share
    outdated = applied.outdated_before if applied else entry.outdated
    work = msgspec.structs.replace(formgrader.works[student], students=(student,))
    about: dict[str, Any] = {"scope": Scope.FORMGRADER, "work": work, **_about(decided, name, outdated)}
    is_written = name in decided.questions
    if given is not None and not (is_written and (applied or not account.applied)):
        typed = Adjustment(kind=Kind.SCORE, value=given, made="in formgrader", **about)
        into.adjustments.insert(0 if applied else len(into.adjustments), typed)
    if entry.extra:
        into.adjustments.append(Adjustment(kind=Kind.EXTRA, value=entry.extra, made="in formgrader", **about))
    mark = Mark(value=given if is_written else None, comment=entry.comment, flag=flag, **about)
    mark.source, mark.markers_comment, mark.merged = account.source, account.comment, account.merged
    if account.marker and _same(account.share, given):
        mark.marker, mark.ticks = account.marker, account.ticks
    if mark.value is not None or mark.comment or mark.flag or mark.merged:
        into.marks.append(mark)
    if account.dealt_to:
        into.dealt[answer_code(formgrader.lab, name, student)] = account.dealt_to


def extensions_in_settings(course: Course, lab: str) -> dict[str, datetime]:
    """By the name that is written there."""
    name, found = sections(course).get(lab), {}
    key, table = f"labs.{name}.extensions", course.settings.labs[name] if name else {}
    for student, until in section(table.get("extensions", {}), key).items():
        if isinstance(until, dict):
            raise mistake(f"{key}.{student}", 'is not a time. Quote an id with a dot: "s.01" =')
        found[student] = read_time(until, f"course.toml: {key}.{student}", read_policy(course, lab).timezone)
    return found


def move_out_of_settings(course: Course) -> None:
    """Move course.toml's extensions to where git does not see them."""
    from course.gradebook import extensions

    for lab in sections(course):
        if in_settings := extensions_in_settings(course, lab):
            extensions.put(course, lab, "", extensions.by_name(course, lab))
            drop_from_settings(course, lab, in_settings)


def without_extensions(settings: str, only: str | None = None) -> str:
    """Those of every lab, or `only` those of one section."""
    import tomlkit

    document = tomlkit.parse(settings)
    for name, table in document.get("labs", {}).items():
        if only in (None, name):
            table.pop("extensions", None)
    return tomlkit.dumps(document)


def drop_from_settings(course: Course, lab: str, names: Iterable[str]) -> None:
    """Call it once the lab's file has all its extensions. If one must leave course.toml, they all do."""
    if extensions_in_settings(course, lab).keys() & names:
        path = course.root / "course.toml"
        text = decode_text(path.read_bytes())[0]
        write_whole(path, without_extensions(text, sections(course)[lab]), durable=True)
