"""Adds a download, a roster, the teams and staff's answers to what is known of a lab."""

from collections.abc import Iterator, Mapping
from contextlib import ExitStack
from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path

from course import clock
from course.errors import CourseError
from course.intake import attempts, submitted, teams, worksheet
from course.intake.archive import open_download
from course.intake.classlist import read_class_list
from course.intake.derive import Change
from course.intake.download import Download
from course.intake.enrolment import enrol
from course.intake.erased import Erased
from course.intake.layouts import sort_download
from course.intake.lms import MOODLE
from course.intake.owners import Owners, Ownership, record_answers
from course.intake.people import letters
from course.intake.roster import Attempt, Roster, Student

FEW = 2  # So many senders may all have joined the class since its roster was downloaded.


@dataclass(frozen=True)
class Given:
    path: Path | None = None  # Of the download.
    roster: Path | None = None
    groups: Path | None = None
    who: Mapping[str, str] = field(default_factory=dict)
    undo: bool = False  # The download is to be taken back.


def collect(change: Change, given: Given) -> Download:
    """Nothing changes until the roster, the groups and the whole download have been read."""
    course, lab, roster, path = change.course, change.lab, change.roster, given.path
    if path and course.root.resolve().is_relative_to(path.resolve()):
        raise CourseError(f"{path} holds the course itself. Give the download, or the folder it unzipped to.")
    erased = Erased.read(course)
    sheet = read_class_list(given.roster) if given.roster else None
    gone, rows = 0, {}
    if sheet:
        gone = erased.leave_out(sheet, change.known())
        rows = enrol(course, lab, roster.students, sheet)
    download = Download(course, lab, change.known())

    with ExitStack() as stack:
        if path:
            sort_download(download, open_download(path, download.left_out, stack))
            change.other_labs.check_download(path, download)
        if given.groups:  # It lists every team.
            found = teams.read_groups(given.groups, download.known, erased)
            _set_teams(roster, dict.fromkeys(roster.students, "") | found)
        elif sheet:
            labels = {attempt.label for attempt in (*roster.attempts, *download.attempts)}
            in_sheet = worksheet.teams_in(sheet, labels | teams.members_of(roster.students).keys())
            _set_teams(roster, {rows[row]: team for row, team in in_sheet.items()})
        arrived = _without_erased(download, roster, erased)
        gone += len(download.attempts) - len(arrived)
        if sheet and sheet.lms is MOODLE:
            worksheet.add_times(sheet, arrived, roster)
        if path and not given.undo:
            _record_time(roster, path, from_lms=download.lms != "plain")
        (attempts.undo if given.undo else attempts.add)(roster, arrived, download)
        record_answers(roster, given.who, change.known())
        claims = Owners(course, lab, roster).claims()
        if path and not given.undo:
            if arrived or not gone:
                _check_fits(path, download, arrived, claims)
            for attempt in arrived:
                submitted.keep(course, lab, download.read(attempt))
    change.finish(claims)
    download.notes += _advice(change, download, gone)
    return download


def _set_teams(roster: Roster, found: Mapping[str, str]) -> None:
    for student, team in found.items():
        roster.students.setdefault(student, Student()).team = team


def _without_erased(download: Download, roster: Roster, erased: Erased) -> list[Attempt]:
    """A team keeps the work that lies under its name."""
    names, arrived = set(map(letters, teams.members_of(roster.students))), []
    for attempt in download.attempts:
        if not erased.includes(attempt.sender, download.known, by_name=True):
            arrived.append(attempt)
        elif letters(attempt.label) in names:
            attempt.leave_to_team(attempt.label)
            arrived.append(attempt)
    return arrived


def _record_time(roster: Roster, path: Path, from_lms: bool) -> None:
    """An emailed file says nothing of what the LMS has. A folder of them shows what has come by now."""
    had_lms = any(attempt.lms != "plain" and not attempt.undone for attempt in roster.attempts)
    made = clock.now()
    if from_lms or not path.is_dir():
        made = min(made, datetime.fromtimestamp(path.stat().st_mtime, UTC))
    if from_lms == had_lms:  # It adds to downloads of its own kind.
        roster.collected = max(made, roster.collected or made)
    elif from_lms:
        roster.collected = made


def _check_fits(path: Path, download: Download, arrived: list[Attempt], claims: list[Ownership]) -> None:
    """Another class's download would add all its senders to this one."""
    sent = {(attempt.digest, attempt.sender.id) for attempt in arrived}
    claims = [claim for claim in claims if (claim.attempt.digest, claim.attempt.sender.id) in sent]
    strangers = [claim for claim in claims if claim.doubt and not (claim.suspects or claim.attempt.hidden)]
    few = FEW * (download.lms != "plain")
    if not arrived or (len(strangers) == len(claims) and len({c.attempt.sender.id for c in claims}) > few):
        whys = [*((claim.attempt.origin, claim.doubt) for claim in strangers), *download.left_out.items()]
        raise CourseError(
            f"{path} holds no work that belongs to a student."
            + "".join(f" {name}: {why}." for name, why in whys[:3])
            + " Is it the right download? If so, add --roster, --groups or --who FILE=STUDENT."
        )


def _advice(change: Change, download: Download, gone: int) -> Iterator[str]:
    records, lms = change.roster.students.values(), download.lms
    work = [record.work for record in records if record.work]
    if not any(record.listed for record in records):
        yield "With no --roster, nobody can be listed as missing."
        if lms in ("moodle", "brightspace"):
            yield f"{lms.title()}'s download has no lasting ids. Collect again with --roster."
    if lms in ("moodle", "brightspace") and (count := sum(not (w.time or w.stamp) for w in work)):
        source = "the worksheet, at the same time as the zip," if lms == "moodle" else "the work"
        yield f"No time could be read for {count} students. Download {source} in English."
    if change.zone is None and any(each.time and not each.stamp for each in work):
        yield "The LMS's times have no zone. Set timezone under [late] in course.toml."
    if gone:
        yield f"Left out {gone} rows or uploads of erased students. To take one back, add --admit ID."
