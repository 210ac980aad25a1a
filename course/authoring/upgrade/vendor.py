"""vendor/: the release that a course came from, which is the base of the next merge.

held_out-<version>-py3-none-any.whl   the base of the docs, the pins, and each lab without its own
release.json                          that wheel's digest
bases/<lab>.zip                       the base of a lab that an upgrade left alone; empty if it has none
"""

import hashlib
import json
import re
from pathlib import Path

from course.authoring.content import Distribution, Files
from course.errors import CourseError
from course.folder import Course
from course.migrations.labs import UNRECORDED_WHEEL
from course.reader import zips
from course.stored import Format

DIGEST = "vendor/release.json"
OURS = re.compile(r"vendor/(held_out-.*\.whl|bases/.*\.zip)")  # Each upgrade writes these anew.
STORED = Format(1, "Nothing was changed. Restore vendor/ from git or a backup.")


def vendored(release: Distribution) -> Files:
    name, wheel = release.wheel()
    return {f"vendor/{name}": wheel, DIGEST: f"{json.dumps(STORED.document(_digest(wheel)))}\n".encode()}


def _digest(wheel: bytes) -> dict[str, str]:
    return {"sha256": hashlib.sha256(wheel).hexdigest()}


def base_release(course: Course) -> Distribution:
    """A newer wheel may have been put beside the right one, or in its place."""
    digest = STORED.read(stored, dict[str, str]) if (stored := course.root / DIGEST).exists() else None
    for path in course.root.glob("vendor/held_out-*.whl"):
        if digest == _digest(path.read_bytes()) if digest else path.name == UNRECORDED_WHEEL:
            return Distribution(path.name.split("-")[1], _unpack(path))
    raise CourseError(
        f"{course.root / 'vendor'} lacks the wheel that this course came from, and without it your edits "
        f"cannot be told from ours. {STORED.if_damaged}"
    )


def base_name(lab: str) -> str:
    return f"vendor/bases/{lab}.zip"


def own_bases(course: Course) -> dict[str, Files]:
    return {path.stem: _unpack(path) for path in sorted(course.root.glob(base_name("[!.]*")))}


def _unpack(path: Path) -> Files:
    try:
        return zips.unpack_ours(path.read_bytes())
    except zips.BadZip as cause:
        raise STORED.damaged(path, f"it {cause}") from None
