from collections import Counter
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from course.folder import Course
from course.options import INPUT, json_option, lab_argument
from course.terminal import say, say_json, some, warn

if TYPE_CHECKING:
    from course.intake.derive import Change
    from course.intake.download import Download

MOST_FILES = 20
WHO = "Whose work has this id or path in the download. STUDENT may be nobody. May be repeated."


@click.command()
@lab_argument
@click.argument("path", type=click.Path(exists=True, path_type=Path), required=False)
@click.option("--roster", type=INPUT, help="The LMS's gradebook or worksheet, or a class list.")
@click.option("--groups", type=INPUT, help="Every team, as group,student rows.")
@click.option("--who", multiple=True, metavar="ID=STUDENT", help=WHO)
@click.option("--undo", is_flag=True, help="Take back a download that was collected by mistake.")
@click.option("--admit", multiple=True, metavar="ID", help="Let an erased student be collected again.")
@json_option
def collect(
    course: Course,
    lab: str,
    path: Path | None,
    roster: Path | None,
    groups: Path | None,
    who: tuple[str, ...],
    undo: bool,
    admit: tuple[str, ...],
    as_json: bool,
) -> None:
    """Unpack an LMS download, a folder or a zip into submitted/.

    Without PATH, apply the options to the work that is collected already.
    """
    from course.gradebook.late_policy import read_policy
    from course.gradebook.lock import exclusive
    from course.intake import collect as intake
    from course.intake.derive import Change
    from course.intake.erased import Erased
    from course.status import say_next
    from course.student_files import remember_inputs

    given = intake.Given(path, roster, groups, dict(answer.rpartition("=")[::2] for answer in who), undo)
    if not all([*given.who, *given.who.values()]) or len(given.who) < len(who):
        raise click.BadParameter("give each id once, with its student, as in 10001=s01.", param_hint="--who")
    if given.undo and not given.path:
        raise click.BadParameter("name the download to take back.", param_hint="--undo")
    with exclusive(course):
        for typed in admit:
            Erased.read(course).admit(course, typed)
        change = Change(course, lab, read_policy(course, lab).timezone)
        download = intake.collect(change, given)
        remember_inputs(course, given.path, given.roster, given.groups)
    document = _document(change, download)
    if as_json:
        say_json(document)
    else:
        _summarise(change, document, "took back" if given.undo else "read")
        say_next(course, lab)


def _summarise(change: "Change", document: dict[str, Any], verb: str) -> None:
    students, unmatched, records = document["students"], document["unmatched"], change.roster.students
    read = f"{verb} a {document['lms']} download. " if document["lms"] else ""
    say(f"{change.lab}: {read}Students with work: {len(students)} of {len(records)}.")
    say(f"New or changed: {some(sorted(change.placed & students.keys())) or 'none'}")
    sizes = Counter(record.team for record in records.values() if record.team)
    for largest, size in sizes.most_common(1):
        say(f"Teams: {len(sizes)}. The largest, {largest}, has {size} members.")
    several = [student for student, about in students.items() if about["attempts"] > 1]
    for heading, names in (
        ("Work taken away", sorted(change.placed - students.keys())),
        ("Several attempts, of which the latest counts", several),
        ("Missing", document["missing"]),
        ("No longer on the roster", document["absent"]),
    ):
        if names:
            say(f"{heading}: {some(names)}")
    if unmatched:
        more = " (--json lists all)" if len(unmatched) > MOST_FILES else ""
        say(f"Files to look at: {len(unmatched)}{more}")
    for name, why in list(unmatched.items())[:MOST_FILES]:
        say(f"  {name}: {why}")
    warn(*document["notes"])


def _document(change: "Change", download: "Download") -> dict[str, Any]:
    from course.intake.roster import with_work
    from course.intake.submitted import kept

    course, lab, records, attempts = change.course, change.lab, change.roster.students, change.roster.attempts
    absent = {student for student, record in records.items() if record.absent}
    return {
        "format": 1,
        "lab": lab,
        "lms": download.lms,
        "students": {
            student: {
                "name": record.name,
                "changed": student in change.placed,
                "attempts": record.work.count,
                "files": attempts[record.work.attempt].files,
                "submitted": record.work.stamp.strip() or record.work.time or None,
                "late": record.work.late,
                "team": record.team,
            }
            for student, record in records.items()
            if record.work
        },
        "missing": sorted(records.keys() - with_work(course, lab) - absent),
        "absent": sorted(absent),
        "unmatched": download.left_out | change.unsettled,
        "notes": download.notes,
        "attempts": [
            {
                "file": attempt.origin,
                "sender": attempt.owner or attempt.label,
                "time": attempt.time or None,
                "folder": str(kept(course, lab, attempt.digest).relative_to(course.root)),
            }
            for attempt in attempts
            if attempt.files
        ],
    }
