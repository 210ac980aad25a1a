"""The files of a download, zipped or not, under names that are safe to write."""

import os
import re
import stat
import unicodedata
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from course.errors import CourseError
from course.reader import zips
from course.tables import ESCAPE

MAX_FILES = 50_000
MAX_TOTAL_MB = 2_000
MAX_FILE_MB = 250
MAX_DEPTH = 12
CLUTTER = {"__MACOSX", "__pycache__", "Thumbs.db", "desktop.ini"}


@dataclass(frozen=True)
class Entry:
    name: str  # As in the download, for messages.
    parts: tuple[str, ...]
    read: Callable[[], bytes]
    saved: float  # When the file, or its zip, was last written.


Found = tuple[str, int, bool, Callable[[], bytes], float]  # The third part is false for a link or a device.


def open_download(path: Path, left_out: dict[str, str], stack: ExitStack) -> list[Entry]:
    """List `path` without unpacking it. Files that are unsafe to take go into `left_out`, with the reason."""
    found = _in_folder(path) if path.is_dir() else _in_zip(path, stack)
    entries, total = [], 0
    for count, (name, size, ordinary, read, saved) in enumerate(found, 1):
        total += size
        _check_limits(path, name, count, size, total)
        parts = [part for part in re.split(r"[/\\]", name) if part not in ("", ".")]
        if ".." in parts or re.match(r"[/\\]|[A-Za-z]:[/\\]", name):
            left_out[name] = "its path leads out of the download"
        elif not parts or any(map(_is_clutter, parts)):
            continue
        elif not ordinary:
            left_out[name] = "it is a link or a device, not a file"
        elif len(parts) > MAX_DEPTH:
            left_out[name] = f"it lies over {MAX_DEPTH} folders deep"
        else:
            entries.append(Entry(name, tuple(map(_safe_name, parts)), read, saved))
    return sorted(entries, key=lambda entry: entry.parts)


def walk(folder: Path) -> Iterator[tuple[Path, os.stat_result]]:
    """All that lies in a folder, less hidden files and clutter. Links are not followed."""
    for path in (path for path in folder.iterdir() if not _is_clutter(path.name)):
        status = path.lstat()
        yield from walk(path) if stat.S_ISDIR(status.st_mode) else [(path, status)]


def _is_clutter(name: str) -> bool:
    return name in CLUTTER or name.startswith(".")


def _check_limits(path: Path, name: str, count: int, size: int, total: int) -> None:
    if size > MAX_FILE_MB * 10**6:
        raise CourseError(
            f"{path}: {name} unpacks to {size // 10**6:,} MB, past the limit of {MAX_FILE_MB} MB a file. "
            "Take it out and collect again."
        )
    if count > MAX_FILES or total > MAX_TOTAL_MB * 10**6:
        limit = f"{MAX_FILES:,} files" if count > MAX_FILES else f"{MAX_TOTAL_MB:,} MB unpacked"
        raise CourseError(f"{path} is past the limit of {limit}. Download and collect one section at a time.")


def _safe_name(part: str) -> str:
    part = re.sub(r"[\x00-\x1f\x7f\ud800-\udfff]", "_", unicodedata.normalize("NFC", ESCAPE.sub("", part)))
    part = part if part.strip(".") else "_"  # An escape code may have hidden ".."
    raw = part.encode()
    # File systems allow 255 bytes. The end is kept for the sake of the suffix.
    return part if len(raw) <= 240 else (raw[:210] + b"~" + raw[-25:]).decode(errors="ignore")


def _in_folder(root: Path) -> Iterator[Found]:
    for path, status in walk(root):
        name, ordinary = path.relative_to(root).as_posix(), stat.S_ISREG(status.st_mode)
        yield name, status.st_size, ordinary, path.read_bytes, status.st_mtime


def _in_zip(path: Path, stack: ExitStack) -> Iterator[Found]:
    def read(member: zips.Member) -> bytes:
        try:
            return member.read()
        except zips.BadZip as cause:
            raise CourseError(
                f"{path}: {member.name} {cause}. Download it again, or unzip it and collect the folder."
            ) from None

    try:
        members = stack.enter_context(zips.members(path, any_method=True))
    except zips.BadZip:
        raise CourseError(
            f"{path} is not a zip, or is cut short. Download it again, or give a folder that holds the work."
        ) from None
    saved = path.stat().st_mtime
    for member in members:
        yield member.stored_name, member.size, not member.is_link, partial(read, member), saved
