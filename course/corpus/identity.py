"""Which corpus is the course's own, and the check that refuses any other.

Git keeps corpus.json and not data/, so a clone knows what it lacks. A course without that file has its
corpus taken from data/ or, failing that, from the size of the sealed test set in a stored sealed result.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import msgspec

from course.corpus.store import RECORD, Size, site_table_id_in
from course.errors import CourseError
from course.folder import Course
from course.lab import data
from course.migrations.corpus import sealed_size
from course.stored import Format

STORED = Format(1, "Restore it from git, or choose the corpus again with `course data` and --switch.")
FETCH, PRACTICE = "course data fetch", "course data practice"
IMPORT = "course data import, with the files that it was first made from"
FULL_NAME, FULL_SEALED = "the whole of TCGA-Reports", Size(reports=2169, sites=138)
UNNAMED = "the imported corpus of its stored sealed scores"


class Identity(msgspec.Struct, kw_only=True):
    name: str
    id: str | None  # None while it is known only by the size of its sealed test set.
    sealed: Size
    command: str  # That makes this corpus.
    site_table: str | None = None  # Its id.
    site_table_command: str = ""

    def is_same_corpus(self, other: "Identity | None") -> bool:
        return other is not None and (self.id == other.id if self.id else self.sealed == other.sealed)

    def __str__(self) -> str:
        size = f"{self.sealed['reports']:,} sealed reports from {self.sealed['sites']} sites"
        return f"{self.name} ({f'id {self.id}, ' if self.id else ''}{size})"


def require_own_corpus(course: Course, *, site_table: bool = False) -> None:
    """Refuse unless the corpus in use is the course's own and, with `site_table`, has the course's table."""
    if problem := difference(course, site_table=site_table):
        raise CourseError(problem)


def difference(course: Course, *, site_table: bool = False) -> str | None:
    """How the corpus in use differs from the course's own, and how to get that one. None if it does not."""
    if not (own := recorded(course)):
        return None
    in_use = _describe(data.PACKAGED) if data.is_practice_forced() else _in_data_folder(course)
    if not in_use or not own.is_same_corpus(in_use):
        if data.is_practice_forced():
            return f"This course's corpus is {own}, but HELD_OUT_CORPUS=practice is set. Unset it."
        return (
            f"This course's corpus is {own}, as {course.root / RECORD} records, but this copy has "
            f"{in_use or 'a damaged data/ folder'}. Copy data/ from someone who has the right one, or run: "
            f"{own.command}\nTo move the whole course to another corpus, add --switch to `course data`'s "
            "fetch, import or practice."
        )
    if site_table and own.site_table not in (None, in_use.site_table):
        return (
            f"This course has a site table, as {course.root / RECORD} records, but this copy has "
            f"{'another' if in_use.site_table else 'none'}. Copy data/ from someone who has the right one, "
            f"or run: {own.site_table_command}\nTo give the whole course another table, add --switch."
        )
    return None


def recorded(course: Course) -> Identity | None:
    """The course's own corpus. None if nothing says that it has left the practice corpus."""
    path = course.root / RECORD
    if path.exists():
        return STORED.read(path, Identity)
    chosen = (course.root / "data" / "in_use.json").exists()
    if found := (chosen and _in_data_folder(course)) or _from_sealed_results(course):
        STORED.write(course.root / RECORD, found)
    return found


@contextmanager
def choosing(course: Course, command: str, table_command: str, switch: bool) -> Iterator[None]:
    """Around a change to data/. The record follows it only in a copy that had the course's own corpus.

    Elsewhere the user is most likely trying to get that corpus, and the wrong file must not replace it.
    """
    own, before = None if switch else recorded(course), _in_data_folder(course)
    yield
    if not (now := _in_data_folder(course)):
        return
    now.command, now.site_table_command = command or now.command, table_command or now.site_table_command
    if own is None or (own.is_same_corpus(before) and not own.is_same_corpus(now)):
        STORED.write(course.root / RECORD, now)
    elif own.is_same_corpus(now):
        had_table = own.site_table is None or (before is not None and before.site_table == own.site_table)
        if had_table and now.site_table != own.site_table:
            own.site_table, own.site_table_command = now.site_table, now.site_table_command
        if own.id is None:
            own.id, own.name, own.command = now.id, now.name, now.command
        STORED.write(course.root / RECORD, own)


def _in_data_folder(course: Course) -> Identity | None:
    """The corpus that data/ chooses. None if its files are damaged or gone."""
    try:
        chosen = data.stored_choice(course.root)
        return _describe(chosen / "open" if chosen else data.PACKAGED)
    except data.DataError:
        return None


def _describe(opened: Path) -> Identity:
    about, table = data.read_about(opened), site_table_id_in(opened)
    command = PRACTICE if opened == data.PACKAGED else FETCH if about["full"] else IMPORT
    return Identity(
        name=about["name"],
        id=about["id"],
        sealed=about["piles"]["sealed"],
        command=command,
        # The practice corpus's table comes with the release, so no copy can lack it.
        site_table=None if opened == data.PACKAGED else table,
        site_table_command="course data import --sites FILE" if table else "",
    )


def _from_sealed_results(course: Course) -> Identity | None:
    if not (found := sealed_size(course.root)):
        return None
    size = Size(reports=found[0], sites=found[1])
    if size == _describe(data.PACKAGED).sealed:
        return None
    name, command = (FULL_NAME, FETCH) if size == FULL_SEALED else (UNNAMED, IMPORT)
    return Identity(name=name, id=None, sealed=size, command=command)
