from collections.abc import Sequence
from pathlib import Path

import click

from course.errors import CourseError
from course.folder import Course
from course.terminal import listing, say, warn

MOST_LISTED = 40
WOULD = ("This would erase", "It would delete", "It would remove")


@click.command()
@click.argument("student")
@click.option("--yes", is_flag=True, help="Do it. Without this, only say what would be deleted.")
def erase(student: str, yes: bool) -> None:
    """Remove a student from every file that the course wrote. It cannot be undone.

    STUDENT is an id, a login, an email address or a name.
    """
    from course.erasure.erase import Erasure
    from course.gradebook.lock import exclusive

    course = Course.find()

    def files(heading: str, paths: Sequence[Path]) -> str:
        shown = [p.relative_to(course.root) if p.is_relative_to(course.root) else p for p in paths]
        return listing(list(map(str, shown)), MOST_LISTED, heading)

    with exclusive(course):
        erasure = Erasure(course, student)
        left = erasure.carry_out() if yes else {}

    name = next((person.name for person in erasure.people if person.name), "")
    who = erasure.student + (f" ({name})" if name not in ("", erasure.student) else "")
    erased, deleted, removed = ("Erased", "Deleted", "Removed") if yes else WOULD
    say(f"{erased} {who} from the gradebook, its backups, the rosters, the extensions and attempts/.")
    if erasure.deleted:
        again = "a zip, page or upload can be written again by its command"
        say(files(f"{deleted} ({again}):", erasure.deleted))
    if erasure.shortened:
        say(files(f"{removed} their lines from:", [*erasure.shortened]))
    if not yes:
        raise CourseError("Nothing was changed. An erasure cannot be undone: to go on, add --yes.")
    for why, paths in left.items():
        warn(files(why.value, paths))
    say("Not searched: git's history, your own backups, the LMS, and copies that you sent to anyone.")
