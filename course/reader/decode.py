"""Bytes to cells: encodings, notebook formats, and the limits on what is read."""

import codecs
import hashlib
import json
import re
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from course.reader.model import Statement, Unreadable
from course.reader.script import split_export
from course.reader.statements import parse_cell
from course.text import decode_text

STAMP = "held_out_stamp"  # The key of `stamp_of` in a cell's metadata.
MOST_MB = 50
MOST_BYTES = MOST_MB * 2**20
MOST_VALUES = 3_000_000
MOST_CELLS = 5_000
MOST_LINES = 20_000
MOST_CODE = 250_000
MOST_TEXT = 1_000_000
PICTURE = re.compile(r"(?<=;base64,)[\w+/=]+")  # Colab keeps a pasted picture in the cell's text.

HAND_IN = "Save the notebook in Jupyter (on Colab: File > Download > .ipynb) and hand in that file."
SHRINK = "Clear its outputs, remove any pasted data, and hand it in again."
TOO_LARGE = f"is larger than the limit of {MOST_MB} MB. {SHRINK}"
SIGNATURES = {
    b"%PDF": "a PDF",
    b"PK\x03\x04": "a zip archive or an Office document",
    b"\x1f\x8b": "a gzip archive",
    b"Rar!": "a RAR archive",
    b"7z\xbc\xaf": "a 7-Zip archive",
    b"\x89PNG": "a picture",
    b"\xff\xd8\xff": "a picture",
    b"{\\rtf": "a rich-text document",
}


class SavedCell:
    def __init__(self, stored: dict[str, Any]) -> None:
        metadata = _field(stored, "metadata", dict)
        self.stored = stored  # As in the file, and not checked.
        self.marks = _field(metadata, "nbgrader", dict)
        self.is_code = stored.get("cell_type") not in ("markdown", "raw", "heading")
        # The oldest formats have `input`, and store its lines without their ends.
        old_lines = (line.removesuffix("\n") for line in _strings(stored.get("input")))
        self.text = _clean(_text_of(stored.get("source")) or "\n".join(old_lines))
        # These never decide which code is an answer. Colab keeps a cell's id in its metadata.
        self.labels = tuple(map(_text_of, (self.marks.get("grade_id"), stored.get("id"), metadata.get("id"))))
        self.tags = _strings(metadata.get("tags"))
        self.stamp = _text_of(metadata.get(STAMP))  # Of the text that it had when it was released.
        # It is a cell of some release of a lab, as it was given out.
        self.is_untouched = not self.marks.get("solution") and self._is_as_stamped()
        self.number = f"{_field(stored, 'execution_count', float):.0f}"  # The n of its Out[n].
        bundles = _field(stored, "attachments", dict)
        self.attachments = {  # Pasted pictures by name, in base64.
            name: _text_of(picture) for name in bundles for picture in _field(bundles, name, dict).values()
        }
        printed = (_text_of(_field(output, "text")) for output in _field(stored, "outputs", list)[-9:])
        self.output = "".join(text[:200] for text in printed)  # It never decides a score.

    @cached_property
    def statements(self) -> tuple[Statement, ...]:
        return parse_cell(self.text) if self.is_code else ()

    def _is_as_stamped(self) -> bool:
        """By our stamp, or by nbgrader's for a locked cell, as in nbgrader.utils.compute_checksum."""
        if self.stamp == stamp_of(self.text):
            return True
        graded = bool(self.marks.get("grade"))
        parts = [self.text, self.stored.get("cell_type"), graded, False, True, self.marks.get("grade_id")]
        summed = _clean("".join(map(str, [*parts, self.marks.get("points")] if graded else parts)))
        return hashlib.md5(summed.encode(), usedforsecurity=False).hexdigest() == self.marks.get("checksum")


@dataclass(frozen=True)
class Document:
    cells: list[SavedCell]
    notes: list[str]
    is_script: bool = False
    python: str = ""  # The version that last ran it, if the file says.
    kernel: Any = None  # As in the file, and not checked.


def stamp_of(text: str) -> str:
    """What a build writes into each released cell's metadata, so that later edits and fixes can be told."""
    return hashlib.sha256(text.strip().encode()).hexdigest()[:12]


def decode(content: bytes, filename: str) -> Document:
    try:
        return _document(content)
    except Unreadable as cause:
        raise Unreadable(f"{filename!r} {cause}") from None
    except RecursionError:
        raise Unreadable(f"{filename!r} is too deeply nested to read. {SHRINK}") from None


def _document(content: bytes) -> Document:
    if len(content) > MOST_BYTES:
        raise Unreadable(TOO_LARGE)
    for signature, kind in SIGNATURES.items():
        if content.startswith(signature):
            raise Unreadable(f"is {kind}, not a notebook. {HAND_IN}")
    text, encoding = decode_text(content)
    notes = [] if encoding.startswith("utf-8") else [f"The file was read as {encoding} text."]
    if content.startswith(codecs.BOM_UTF8):
        notes.append("A byte-order mark was skipped.")
    text = text.lstrip("\ufeff").rstrip("\0\x1a \t\r\n")
    if not text.strip():
        raise Unreadable(f"is empty. {HAND_IN}")
    document = _notebook(_json(text), notes) if re.match(r"\s*[{[]", text) else _export(text, notes)
    _require_short("\n".join(cell.text for cell in document.cells))
    code = sum(len(cell.text) for cell in document.cells if cell.is_code)
    _require_within(code, MOST_CODE, "characters of code")
    return document


def _export(text: str, notes: list[str]) -> Document:
    if re.match(r"\s*<(?!!-- #)", text):  # jupytext marks text cells with a comment.
        raise Unreadable(f"is a web page (HTML), not a notebook. {HAND_IN}")
    if re.search(r'^ *"cell_type": "', text[:MOST_CODE], re.MULTILINE):
        raise Unreadable(f"is damaged at its start (not valid JSON). {HAND_IN}")
    if "\0" in text:
        raise Unreadable(f"is binary data, not a notebook. {HAND_IN}")
    _require_short(text := _clean(text))
    kind, parts = split_export(text)
    cells = [SavedCell({"cell_type": cell_type, "source": source}) for cell_type, source in parts if source]
    return Document(cells, [*notes, f"The file is {kind}; it was read as a notebook."], is_script=True)


def _json(text: str) -> Any:
    if len(text) > MOST_VALUES:
        _require_within(sum(map(text.count, "[{,")), MOST_VALUES, "values")
    try:
        # Python refuses very long integers, and no number in the file matters here.
        return json.loads(text, strict=False, parse_int=float)
    except json.JSONDecodeError as error:
        if "\n<<<<<<< " in text:
            raise Unreadable("holds an unfinished git merge. Resolve it and hand it in again.") from None
        cut = error.msg.startswith("Unterminated") or "}" not in text[error.pos :]
        cause = "is cut short (truncated)" if cut else f"is damaged at line {error.lineno} (not valid JSON)"
        raise Unreadable(f"{cause}. {HAND_IN}") from None


def _notebook(stored: Any, notes: list[str]) -> Document:
    sheets = [stored] if _field(stored, "cells") else _field(stored, "worksheets", list)
    listed = [cell for sheet in sheets for cell in _field(sheet, "cells", list)]
    if _field(stored, "cells") == []:
        raise Unreadable(f"is an empty notebook. {HAND_IN}")
    if not listed:
        raise Unreadable(f"is JSON, but not a notebook: it has no list of cells. {HAND_IN}")
    _require_within(len(listed), MOST_CELLS, "cells")
    if stored.get("nbformat") != 4:
        notes.append("The notebook is not in Jupyter's format 4; its cells were read all the same.")
    cells = [SavedCell(cell) for cell in listed if isinstance(cell, dict)]
    if len(cells) < len(listed):
        notes.append(f"Damaged cells that hold no text were skipped: {len(listed) - len(cells)}.")
    metadata = _field(stored, "metadata", dict)
    python = _text_of(_field(metadata.get("language_info"), "version"))[:20]
    return Document(cells, notes, python=python, kernel=metadata.get("kernelspec"))


def _require_short(text: str) -> None:
    _require_within(text.count("\n"), MOST_LINES, "lines")
    if len(text) > MOST_TEXT:
        _require_within(len(PICTURE.sub("", text)), MOST_TEXT, "characters of text")


def _require_within(count: int, limit: int, what: str) -> None:
    if count > limit:
        raise Unreadable(f"holds more than the limit of {limit:,} {what}. {SHRINK}")


def _field(table: Any, key: str, kind: type | None = None) -> Any:
    """A file may hold anything anywhere. What is not of the `kind` that belongs there counts as empty."""
    value = table.get(key) if isinstance(table, dict) else None
    return value if kind is None or isinstance(value, kind) else kind()


def _strings(value: Any) -> list[str]:
    """Notebooks store text whole, or as a list of lines."""
    return [line for line in (value if isinstance(value, list) else [value]) if isinstance(line, str)]


def _text_of(value: Any) -> str:
    return "".join(_strings(value))


def _clean(text: str) -> str:
    """Unix line ends, and none of the lone surrogates that no file or database can store."""
    text = text.replace("\r\n", "\n").replace("\r", "\n")
    return text if text.isascii() else text.encode("utf-8", "replace").decode()
