"""Makes a plan's changes. They are first written to one journal, from which a killed run is finished.

backups/upgrade-<time>/before/       each file that was changed or removed, as it was
backups/upgrade-<time>/added.txt     the files that were added
backups/upgrade-<time>/conflicts.md  each change of the release's that was left out
"""

from dataclasses import dataclass
from datetime import UTC, datetime
from itertools import count
from pathlib import Path

from course.authoring.content import remove
from course.authoring.upgrade.plan import Upgrade
from course.corpus.identity import recorded
from course.files import PARTIAL, write_whole
from course.folder import Course
from course.gitignore import keep_students_out_of_git
from course.gradebook.book import Book
from course.migrations.gradebook import move_out_of_settings
from course.stored import Format

STORED = Format(1, "Delete it, and undo the upgrade: see docs/upgrading.md.")


@dataclass(frozen=True)
class Journal:
    backup: str  # The folder's name.
    changes: dict[str, bytes | None]


def apply_plan(course: Course, plan: Upgrade) -> Path | None:
    """Returns the backup's folder, or None if there was nothing to change or to report."""
    keep_students_out_of_git(course)
    move_out_of_settings(course)
    recorded(course)  # Writes corpus.json, if an older course lacks it.
    if not plan.changes and not plan.conflicts:
        return None
    with Book(course) as book:
        for lab in plan.changed_labs:
            if lab in course.labs and book.records(lab):
                book.sync(lab)  # Notes which graders gave its results, before they change.
    backup = _unused(course.root / "backups" / f"upgrade-{datetime.now(UTC):%Y%m%d-%H%M%S}")
    added = [name for name in plan.changes if not (course.root / name).exists()]
    write_whole(backup / "added.txt", "".join(f"{name}\n" for name in added))
    if plan.conflicts:
        write_whole(backup / "conflicts.md", _conflicts_text(plan))
    STORED.write(course.upgrade_journal, Journal(backup.name, plan.changes))
    return finish(course)


def finish(course: Course) -> Path:
    """Make the changes that the journal lists. Doing so twice does no harm."""
    journal = STORED.read(course.upgrade_journal, Journal)
    backup = course.upgrade_journal.with_name(journal.backup)
    for name, content in journal.changes.items():
        path, copy = course.root / name, backup / "before" / name
        # An edit made between a kill and the next run is kept too, beside the first copy.
        if _content(path) not in (None, content, _content(copy)):
            write_whole(_unused(copy), path.read_bytes(), durable=True)
        for leftover in path.parent.glob(PARTIAL):
            leftover.unlink()
        if content is None:
            remove(course.root, path)
        else:
            write_whole(path, content, durable=True)
    course.upgrade_journal.unlink()
    return backup


def _content(path: Path) -> bytes | None:
    return path.read_bytes() if path.is_file() else None


def _unused(path: Path) -> Path:
    names = (path.with_name(f"{path.name}.{number}") for number in count(2))
    return next(name for name in names if not name.exists()) if path.exists() else path


def _conflicts_text(plan: Upgrade) -> str:
    parts = [
        f"# Changes of release {plan.versions[1]} that were left out",
        "Your version stayed in each place below. The release removes each - line and adds each + line.",
    ]
    for one in plan.conflicts:
        parts += [f"## {one.where}", f"{one.cause.capitalize()}.", f"````diff\n{one.left_out}\n````"]
    return "\n\n".join(parts) + "\n"
