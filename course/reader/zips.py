"""Reads every zip that a person made or downloaded, and writes ours. Nothing is unpacked to disk."""

import io
import stat
import zipfile
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path

SIGNATURE = b"PK\x03\x04"
ENCRYPTED, UTF8_NAME = 0x1, 0x800


class BadZip(Exception):
    """The text is the cause, worded to follow the name of the zip or of its member."""


class Member:
    def __init__(self, archive: zipfile.ZipFile, info: zipfile.ZipInfo, any_method: bool) -> None:
        self._archive, self._info, self._any_method = archive, info, any_method
        name = info.filename
        if not info.flag_bits & UTF8_NAME:  # Many tools write UTF-8 names without saying so.
            with suppress(UnicodeError):
                name = name.encode("cp437").decode()
        self.stored_name = name
        self.name = name.replace("\\", "/")
        self.size = info.file_size
        self.is_link = stat.S_ISLNK(info.external_attr >> 16)

    def read(self, most: int | None = None) -> bytes:
        """Never more than the stated size, which may be false."""
        if self._info.flag_bits & ENCRYPTED:
            raise BadZip("needs a password")
        if not (self._any_method or self._info.compress_type in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED)):
            raise BadZip("is packed in an unusual way")
        with _damage_named(), self._archive.open(self._info) as file:
            return file.read(self.size + 1 if most is None else most)  # Reaching the end checks the CRC.


@contextmanager
def _damage_named() -> Iterator[None]:
    try:
        yield
    except Exception:  # zipfile and the decompressors raise many kinds of error.
        raise BadZip("is damaged or cut short") from None


@contextmanager
def members(source: Path | bytes, *, any_method: bool = False) -> Iterator[list[Member]]:
    """`any_method` allows bzip2 and LZMA, which Python unpacks with no bound on memory: not for students."""
    with io.BytesIO(source) if isinstance(source, bytes) else source.open("rb") as file:
        with _damage_named():
            archive = zipfile.ZipFile(file)
        found = (Member(archive, info, any_method) for info in archive.infolist())
        yield [member for member in found if not member.name.endswith("/")]


def unpack_ours(packed: bytes) -> dict[str, bytes]:
    with members(packed) as found:
        return {member.name: member.read() for member in found}


def pack(files: Mapping[str, bytes], programs: Collection[str] = ()) -> bytes:
    """The same files give the same bytes."""
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        for name, content in files.items():
            entry = zipfile.ZipInfo(name)
            entry.external_attr = (0o100755 if name in programs else 0o100644) << 16
            archive.writestr(entry, content, zipfile.ZIP_DEFLATED)
    return packed.getvalue()
