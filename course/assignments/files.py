"""The folder that a student's notebooks run in."""

import contextlib
import re
import shutil
import tempfile
from collections.abc import Collection, Iterator, Mapping
from pathlib import Path, PurePosixPath

import matplotlib

from course.reader.choose import unpack
from course.reader.decode import MOST_BYTES
from course.reader.model import Unreadable
from course.sandbox.parent import empty

IN_A_ZIP = re.compile(r"^.*\.zip/", re.IGNORECASE)


def unpacked(files: Mapping[str, bytes], folder: Path, ours: Collection[str]) -> dict[str, bytes]:
    """The student's own files up to MOST_BYTES, with zips opened. `files` may have only their starts."""
    found = {}
    for name in sorted(files.keys() - ours):
        if not (path := folder / name).is_file():
            found[name] = files[name]
        elif path.stat().st_size <= MOST_BYTES:
            found[name] = path.read_bytes()
    for name, content in unpack(found, whole=True).items():
        if isinstance(content, Unreadable):
            raise content  # The answers may need it.
        found[name] = content
    return found


def seen_from(notebook: str, files: Mapping[str, bytes]) -> dict[str, bytes]:
    """By the names that `notebook` opens them by. What lies beside it hides other files of that name."""
    top = f"{PurePosixPath(notebook).parent}/"
    found = {}
    for name in sorted(files, key=lambda name: (name.startswith(top), not IN_A_ZIP.match(name))):
        found[IN_A_ZIP.sub("", name.removeprefix(top))] = files[name]
    return found


@contextlib.contextmanager
def scratch_folder(ours: Mapping[str, Path], theirs: Mapping[str, bytes]) -> Iterator[Path]:
    """Where both have a file of one name, ours stays."""
    # Without Matplotlib's list of fonts, each kernel would take seconds to make it again.
    fonts = {
        f".cache/matplotlib/{path.name}": path for path in Path(matplotlib.get_cachedir()).glob("*.json")
    }
    with tempfile.TemporaryDirectory(prefix="held-out-") as home:
        (scratch := Path(home, "scratch").resolve()).mkdir()
        for name, path in {**fonts, **ours}.items():
            (scratch / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(path, scratch / name)
        for name, content in theirs.items():
            with contextlib.suppress(FileExistsError, NotADirectoryError):
                (scratch / name).parent.mkdir(parents=True, exist_ok=True)
                with (scratch / name).open("xb") as file:
                    file.write(content)
        try:
            yield scratch
        finally:
            empty(scratch)
