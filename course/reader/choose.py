"""Picks the notebook to grade, by content, from all that a student handed in."""

import os
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial
from pathlib import Path, PurePosixPath
from typing import Protocol, TypeVar

from course.reader import zips
from course.reader.answers import NotThisLab, read_answers
from course.reader.decode import MOST_BYTES, TOO_LARGE
from course.reader.lab_code import lab_code_in
from course.reader.model import Submission, Unreadable
from course.reader.outline import Outline

MOST_FILES = 2_000
MOST_NOTEBOOKS = 100
MOST_TOTAL_MB = 150
MOST_ZIP_DEPTH = 3

ALONE = "Hand in the lab's notebook alone."
CLUTTER = ("__MACOSX", "__pycache__", "site-packages", "node_modules")
OLDER_COPIES = "older-copies"  # Where update_notebook keeps them.
EXPORT_SUFFIXES = (".py", ".md", ".qmd", ".rmd")
LIKELY_SUFFIXES = ("", ".json", ".txt", ".zip", *EXPORT_SUFFIXES)
Unpacked = Mapping[str, bytes | Unreadable]


class Copy(Protocol):
    """A handed-in notebook, once it is read."""

    filename: str
    notes: list[str]
    is_begun: bool
    work: list[str]  # Equal for copies that hold the same answers.


C = TypeVar("C", bound=Copy)


class Ambiguous(Unreadable):
    """Two copies hold different answers, and nothing says which was meant."""


@dataclass
class _Allowance:
    files: int = MOST_FILES
    size: int = MOST_TOTAL_MB * 2**20

    def spend(self, name: str, size: int) -> None:
        self.files, self.size = self.files - 1, self.size - size
        if self.files < 0 or self.size < 0:
            limit = f"{MOST_FILES:,} files" if self.files < 0 else f"{MOST_TOTAL_MB} MB"
            raise Unreadable(f"The submission passes the limit of {limit} at {name!r}. {ALONE}")


def _may_be_work(name: str) -> bool:
    path = PurePosixPath(name.lower())
    return ".ipynb" in path.name or path.suffix in LIKELY_SUFFIXES


def _is_clutter(name: str) -> bool:
    return name.startswith(".") or name in CLUTTER


def read_folder(folder: Path) -> dict[str, bytes]:
    """A student's files by relative name; none means that the work is missing. Links are not followed."""

    def refuse(error: OSError) -> None:
        if not isinstance(error, (FileNotFoundError, NotADirectoryError)):
            raise Unreadable(
                f"The folder {error.filename} cannot be opened: {error.strerror}. "
                "Staff must fix its permissions, and grade again."
            )

    files, allowance = {}, _Allowance()
    for parent, folders, names in os.walk(folder, onerror=refuse):
        folders[:] = sorted(name for name in folders if not _is_clutter(name))
        for path in (Path(parent, name) for name in sorted(names) if not name.startswith(".")):
            name = path.relative_to(folder).as_posix().encode("utf-8", "replace").decode()
            try:
                if name == "timestamp.txt" or path.is_symlink() or not path.is_file():
                    continue
                size = path.stat().st_size
                if size > MOST_BYTES and name.lower().endswith((".ipynb", ".zip")):
                    raise Unreadable(f"{name!r} {TOO_LARGE}")
                # The start of a video or a data file is enough to say what it is.
                wanted = size if size <= (MOST_BYTES if _may_be_work(name) else 2**20) else 64
                allowance.spend(name, wanted)
                with path.open("rb") as file:
                    files[name] = file.read(wanted)
            except OSError as error:
                raise Unreadable(f"{name!r} cannot be opened: {error.strerror}. Collect it again.") from None
    return files


def _is_zip(name: str, content: bytes | Unreadable) -> bool:
    return isinstance(content, bytes) and content.startswith(zips.SIGNATURE) and _may_be_work(name)


def unpack(files: Mapping[str, bytes], whole: bool = False) -> Unpacked:
    """The files, and as "work.zip/lab1.ipynb" all that their zips hold.

    With `whole`, data is not cut short, and a zip in a zip counts as data: the notebook may open it.
    """
    found: dict[str, bytes | Unreadable] = {}
    allowance = _Allowance()

    def add(name: str, content: bytes, depth: int) -> None:
        found[name] = content
        if not _is_zip(name, content) or (whole and depth):
            return
        if depth == MOST_ZIP_DEPTH:
            raise Unreadable(f"{name!r} is packed more than {MOST_ZIP_DEPTH} zips deep. {ALONE}")
        try:
            with zips.members(content) as members:
                for member in members:
                    add_member(name, member, depth + 1)
        except zips.BadZip as cause:
            found[name] = Unreadable(f"{name!r} is a zip that {cause}. {ALONE}")

    def add_member(archive: str, member: zips.Member, depth: int) -> None:
        path = PurePosixPath(member.name.lstrip("/"))  # No name may lead out of the student's folder.
        if any(_is_clutter(part) for part in path.parts if part != ".ipynb_checkpoints"):
            return
        name, wanted = f"{archive}/{path}", whole or _may_be_work(path.name)
        if name in found:  # Adding to a zip may repeat a name, and either copy may be the one meant.
            found[f"{archive}/earlier copy {len(found)}/{path}"] = found.pop(name)
        if wanted and member.size > MOST_BYTES:
            found[name] = Unreadable(f"{name!r} {TOO_LARGE}")
            return
        allowance.spend(name, member.size if wanted else 0)
        try:
            add(name, member.read(None if wanted else 64), depth)
        except zips.BadZip as cause:
            found[name] = Unreadable(f"{name!r} {cause}. {ALONE}")

    for name in sorted(files):
        add(name, files[name], 0)
    return found


def _is_backup(name: str) -> bool:
    return ".ipynb_checkpoints/" in name or f"{OLDER_COPIES}/" in name or name.endswith("-checkpoint.ipynb")


def _read_each(files: Unpacked, exact: str, read: Callable[[bytes, str], C]) -> tuple[list[C], list[str]]:
    """The copies of the notebook, and what is wrong with each damaged file that may be one."""
    files = {name: content for name, content in files.items() if not _is_zip(name, content)}
    if sum(map(_may_be_work, files)) > MOST_NOTEBOOKS:
        files = {name: content for name, content in files.items() if ".ipynb" in name.lower()}
        if not 0 < len(files) <= MOST_NOTEBOOKS:
            limit = f"{MOST_NOTEBOOKS} notebooks and scripts"
            raise Unreadable(f"The submission passes the limit of {limit}. {ALONE}")
    copies, damaged, causes = [], [], []
    for name, content in sorted(files.items(), key=lambda file: not _may_be_work(file[0])):
        try:
            if isinstance(content, Unreadable):
                raise content
            if not (_may_be_work(name) or len(files) == 1 or content.lstrip().startswith(b"{")):
                raise NotThisLab(f"{name!r} is not a notebook. Hand in {exact}.")
            copies.append(read(content, name))
        except Unreadable as fault:
            causes.append(str(fault))
            may_be_it = name.lower().endswith((".ipynb", ".zip")) and not isinstance(fault, NotThisLab)
            if may_be_it and not _is_backup(name):
                damaged.append(str(fault))
    # A blank copy beside a damaged file is no reason for a zero.
    if not copies or (damaged and not any(copy.is_begun for copy in copies)):
        cause = " ".join((damaged or causes)[:3])
        raise Unreadable(cause or f"The submission holds no notebook. Hand in {exact}.")
    return copies, damaged


def choose_copy(
    files: Unpacked, exact: str, read: Callable[[bytes, str], C], rank: Callable[[C], tuple[bool, ...]]
) -> tuple[C, list[str]]:
    """The copy of the notebook `exact` that has the highest `rank`, and notes on that choice."""
    copies, damaged = _read_each(files, exact, read)
    highest = max(map(rank, copies))
    best = [copy for copy in copies if rank(copy) == highest]
    if any(copy.work != best[0].work for copy in best):
        names = " and ".join(repr(copy.filename) for copy in best[:5])
        cause = f"It is ambiguous which to grade: {names} hold different answers."
        raise Ambiguous(f"{cause} Keep one, as {exact}.")
    chosen = min(best, key=lambda copy: (PurePosixPath(copy.filename).name != exact, len(copy.notes)))
    notes = [] if chosen.filename == exact else [f"Read {chosen.filename!r} as {exact}."]
    notes += [f"A file was left out: {cause}" for cause in damaged[:3]]
    for other in copies:
        if set(other.work) - {"", *chosen.work} and not _is_backup(other.filename):
            notes.append(f"{other.filename!r} holds different answers and was not graded.")
    return chosen, notes


def choose_submission(outline: Outline, files: dict[str, bytes]) -> Submission:
    exact = f"{outline.lab}.ipynb"

    def rank(copy: Submission) -> tuple[bool, ...]:
        name = copy.filename
        is_named, is_export = PurePosixPath(name).name == exact, name.lower().endswith(EXPORT_SUFFIXES)
        return copy.is_begun, any(copy.work), not _is_backup(name), name == exact, is_named, not is_export

    # nbgrader hands in the lab's own modules too.
    ours = {f"{module}.py" for module in lab_code_in(outline).setup_modules}
    theirs = {name: file for name, file in unpack(files).items() if PurePosixPath(name).name not in ours}
    chosen, notes = choose_copy(theirs, exact, partial(read_answers, outline), rank)
    chosen.notes[:0] = notes
    return chosen
