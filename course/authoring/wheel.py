"""Packs files as a pure-Python wheel. It needs no build tools, and the same files give the same bytes."""

import base64
import hashlib
from collections.abc import Mapping

from course.reader import zips

TAG = "py3-none-any"
WHEEL = f"Wheel-Version: 1.0\nGenerator: held-out\nRoot-Is-Purelib: true\nTag: {TAG}\n"


def pack_wheel(stem: str, files: Mapping[str, bytes], about: Mapping[str, str]) -> tuple[str, bytes]:
    """The wheel's file name and content. `stem` is name-version; `about` holds METADATA and its like."""
    info = f"{stem}.dist-info"
    entries = dict(sorted(files.items()))
    entries |= {f"{info}/{name}": text.encode() for name, text in {**about, "WHEEL": WHEEL}.items()}
    record = [f'"{name}",sha256={_digest(content)},{len(content)}\n' for name, content in entries.items()]
    entries[f"{info}/RECORD"] = "".join([*record, f"{info}/RECORD,,\n"]).encode()
    return f"{stem}-{TAG}.whl", zips.pack(entries)


def _digest(content: bytes) -> str:
    return base64.urlsafe_b64encode(hashlib.sha256(content).digest()).rstrip(b"=").decode()
