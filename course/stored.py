"""Reads and writes our versioned files. Each is a JSON object whose "format" key holds its version."""

import json
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

from course.errors import CourseError
from course.files import write_whole

Fields = dict[str, Any]
Shape = TypeVar("Shape")


@dataclass(frozen=True)
class Format:
    """One kind of stored file."""

    version: int = 1
    if_damaged: str = "Restore it from a backup."
    # From course.migrations: takes a document and its older version, and returns today's document.
    # A format that has only gained fields with defaults needs none.
    migrate: Callable[[Fields, int], Fields] | None = None

    def check(self, version: object, where: object) -> int:
        """For a version that is kept somewhere else than in JSON, too."""
        if type(version) is not int or version < 1:
            raise self.damaged(where, f"its format is {version!r}")
        if version > self.version:
            raise NewerFormat(f"{where} was written by a newer release (format {version}). Upgrade Held Out.")
        return version

    def damaged(self, where: object, cause: object) -> CourseError:
        return Damaged(f"{where} is damaged: {cause}. {self.if_damaged}")

    def parse(self, content: bytes | str | Mapping[str, Any], where: object) -> Fields:
        """Today's form of a stored document, without its version."""
        try:
            document = content if isinstance(content, Mapping) else json.loads(content)
        except (ValueError, RecursionError) as error:
            raise self.damaged(where, error) from None
        if not isinstance(document, Mapping):
            raise self.damaged(where, "it is not a JSON object")
        fields = dict(document)
        version = self.check(fields.pop("format", None), where)
        if version == self.version or self.migrate is None:
            return fields
        try:
            return self.migrate(fields, version)
        except (AttributeError, KeyError, TypeError, ValueError) as error:
            raise self.damaged(where, f"it does not follow format {version} ({error!r})") from None

    def decode(self, content: bytes | str | Mapping[str, Any], shape: type[Shape], where: object) -> Shape:
        import msgspec  # Students use `parse` alone, and do not have this library.

        try:
            return msgspec.convert(self.parse(content, where), shape)
        except msgspec.ValidationError as error:
            raise self.damaged(where, error) from None

    def read(self, path: Path, shape: type[Shape]) -> Shape:
        return self.decode(path.read_bytes(), shape, path)

    def document(self, value: object) -> Fields:
        """A dataclass or a dict as plain JSON values, with the version first."""
        import msgspec

        return {"format": self.version, **msgspec.to_builtins(value)}

    def write(self, path: Path, value: object, *, durable: bool = True) -> None:
        write_whole(path, json.dumps(self.document(value), indent=1) + "\n", durable=durable)


class Damaged(CourseError):
    """A stored file that cannot be read."""


class NewerFormat(CourseError):
    """A stored file that only a later release can read."""
