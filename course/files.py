"""Writes that leave the old file or the new one, never half of each."""

import os
import uuid
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

PARTIAL = f".{'[0-9a-f]' * 32}.partial"  # A pattern for what a killed write leaves.


def as_bytes(content: bytes | str) -> bytes:
    return content.encode("utf-8", "replace") if isinstance(content, str) else content


def write_whole(path: Path, content: bytes | str, *, durable: bool = False) -> None:
    """Replace `path` in one step. `durable` also waits for the disk, for what cannot be made again."""
    with staged(path, content, durable=durable):
        pass


def write_files(home: Path, files: Mapping[str, bytes | str]) -> None:
    for name, content in files.items():
        write_whole(home / name, content)


@contextmanager
def staged(path: Path, content: bytes | str, *, durable: bool = False) -> Iterator[None]:
    """The block runs once `content` is on the disk, and `path` is replaced only if the block succeeds."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{uuid.uuid4().hex}.partial")
    try:
        with _blaming(path), partial.open("wb") as file:
            file.write(as_bytes(content))
            if durable:
                file.flush()
                os.fsync(file.fileno())
        yield
        with _blaming(path):
            partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


@contextmanager
def _blaming(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from error
