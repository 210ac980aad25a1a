"""Spreadsheets as people really save them. Every cell stays text, and one column can be written back."""

import csv
import io
import re
import unicodedata
import warnings
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from itertools import pairwise
from pathlib import Path, PurePosixPath
from typing import Any

from course.errors import CourseError
from course.reader import zips
from course.terminal import CONTROL
from course.text import decode_text

MAX_MB = 500
HEADER_WITHIN = 50  # rows
RESAVE = "Save it as CSV UTF-8 or .xlsx."
ESCAPE = re.compile(r"(?:\x1b\[|\x9b)[0-?]*[ -/]*[@-~]|\x1b\][^\x07\x1b]*(?:\x07|\x1b\\)")
IsHeader = Callable[[list[str]], bool]
NumberedRow = tuple[int, list[str]]  # With the line that it starts on.


def fold(text: str) -> str:
    """`text` with case, spacing and Unicode spelling evened out, for comparing."""
    return " ".join(unicodedata.normalize("NFKC", text).replace("\ufeff", "").casefold().split())


def without_escapes(text: str) -> str:
    """`text` without the codes that would drive a terminal."""
    return CONTROL.sub("", ESCAPE.sub("", text))


@dataclass
class Table:
    path: Path
    header_line: int
    header: list[str]
    rows: list[list[str]]  # As wide as the header, without empty rows. Cells are not stripped.
    lines: list[int]  # Where each row starts in the file, from 1.
    encoding: str  # "xlsx" for a workbook.
    separator: str
    content: bytes = field(repr=False)
    sheet: str = ""

    def column(self, *names: str) -> int | None:
        """The position of the first of `names` that the header has, in any case and spacing."""
        for name in names:
            found = [i for i, cell in enumerate(self.header) if fold(cell) == fold(name)]
            if len(found) > 1:
                raise CourseError(f"{self.path} has {len(found)} columns named {name!r}. Keep only one.")
            if found:
                return found[0]
        return None

    def fault(self, row: int, cause: str) -> CourseError:
        return CourseError(f"{self.path}, line {self.lines[row]}: {cause}")

    def with_column(self, column: int, values: Mapping[int, str | None], only: Collection[int] = ()) -> bytes:
        """The file with `values` (by position in `rows`) in `column`. `only` leaves out all other columns.

        A text file loses each row whose value is None.
        """
        by_line = {self.lines[row]: value for row, value in values.items()}
        kept = [i for i in range(len(self.header)) if not only or i in only]
        write = self._as_workbook if self.encoding == "xlsx" else self._as_text
        return write(column, by_line, kept)

    def _as_workbook(self, column: int, values: Mapping[int, Any], kept: list[int]) -> bytes:
        with _workbook(self.path, self.content) as book:
            sheet, saved = book[self.sheet], io.BytesIO()
        for line, value in values.items():
            is_number = any(map(str.isdigit, value))
            sheet.cell(line, column + 1).value = float(value.replace(",", ".")) if is_number else value
        # Moving a column fills every cell down to the last styled one, so those outside the table go first.
        cells, last = sheet._cells, max([self.header_line, *self.lines])
        for row, outer in list(cells):
            if row > last or outer > len(self.header):
                del cells[row, outer]
        for dropped in sorted({*range(len(self.header))} - {*kept}, reverse=True):
            sheet.delete_cols(dropped + 1)
        book.save(saved)
        return saved.getvalue()

    def _as_text(self, column: int, values: Mapping[int, str | None], kept: list[int]) -> bytes:
        """Quotes, line ends, the encoding and any byte-order mark stay as they were."""
        text, separator = decode_text(self.content)[0], self.separator
        encoded = text.encode(self.encoding, "replace")
        if not self.content.endswith(encoded):
            raise CourseError(f"{self.path} holds bytes that are not {self.encoding} text. {RESAVE}")
        lines = _lines(text)
        starts = [line for line, _ in _records(self.path, lines, self.header_line, separator)]
        raw_cell = rf'(?: *"(?:[^"]|"")*"(?=[{separator}\r\n]|\Z)|[^{separator}\r\n]*)'
        written = lines[: self.header_line - 1]
        for start, end in pairwise([*starts, len(lines) + 1]):
            record = "".join(lines[start - 1 : end - 1])
            body = record.rstrip("\r\n")
            cells = re.findall(f"({raw_cell}){re.escape(separator)}", body + separator)
            if (value := values.get(start)) is not None:
                cells += [""] * (column + 1 - len(cells))
                cells[column] = f'"{value}"' if separator in value or cells[column][:1] == '"' else value
            if len(kept) < len(self.header):
                cells = [cells[i] for i in kept if i < len(cells)]
            if start not in values or value is not None:
                written.append(separator.join(cells) + record[len(body) :])
        return self.content.removesuffix(encoded) + "".join(written).encode(self.encoding)


def read_table(path: Path, is_header: IsHeader, wanted: str = "") -> Table:
    """CSV or xlsx, zipped or not. `is_header` sees folded rows, and `wanted` tells a user what it seeks."""
    _check_size(path, path.stat().st_size)
    content = path.read_bytes()
    try:
        for _ in range(2):  # A zip may hold a workbook, which is a zip too.
            if content.startswith(zips.SIGNATURE):
                with zips.members(content, any_method=True) as files:
                    _check_size(path, sum(file.size for file in files))
                    if any(file.name == "xl/workbook.xml" for file in files):
                        return _read_workbook(path, content, is_header, wanted)
                    content = _only_table(path, files).read()
    except zips.BadZip as cause:
        raise CourseError(f"{path} {cause}. Download or save it again.") from None
    return _read_text(path, content, is_header, wanted)


def _check_size(path: Path, size: int) -> None:
    if size > MAX_MB * 10**6:
        raise CourseError(f"{path} holds over {MAX_MB} MB, the limit for a table. Is it the file?")


def _only_table(path: Path, files: list[zips.Member]) -> zips.Member:
    files = [f for f in files if "__MACOSX" not in f.name and not PurePosixPath(f.name).name.startswith(".")]
    tables = [file for file in files if file.name.lower().endswith((".csv", ".tsv", ".xlsx"))]
    tables = tables or [file for file in files if file.name.lower().endswith(".txt")]
    if not tables:
        raise CourseError(f"{path} is a zip, .ods or .numbers file with no CSV or xlsx inside. {RESAVE}")
    if len(tables) > 1:
        both = f"{tables[0].name} and {tables[1].name}"
        raise CourseError(f"{path} holds {both}. Unzip it and give the one you mean.")
    return tables[0]


def _lines(text: str) -> list[str]:
    return io.StringIO(text.removesuffix("\x1a"), newline="").readlines()


def _read_text(path: Path, content: bytes, is_header: IsHeader, wanted: str) -> Table:
    text, encoding = decode_text(content)
    if "\0\0" in text[:4096] or text.startswith("%PDF"):
        raise CourseError(f"{path} is not a text table: an old .xls, a PDF or a locked file? {RESAVE}")
    text = text.lstrip("\ufeff")
    lines = _lines(text)
    separators = ",;\t|"
    if stated := re.match(r'"?sep=([,;\t|])', text, re.IGNORECASE):
        separators, lines[0] = stated[1], "\n"
    csv.field_size_limit(MAX_MB * 10**6)
    found = {}
    for separator in separators:
        # Line by line, so that a stray quote in a title cannot swallow the header.
        top = [
            (number, next(csv.reader([line], delimiter=separator, skipinitialspace=True), []))
            for number, line in enumerate(lines[:HEADER_WITHIN], 1)
        ]
        if header := _find_header(top, is_header):
            found[separator] = header
    if not found:
        raise _no_header(path, next((line.strip() for line in lines if line.strip()), ""), wanted)
    separator = max(found, key=lambda separator: len(found[separator][1]))
    rows = _records(path, lines, found[separator][0], separator)
    return Table(path, *_body(path, rows), encoding, separator, content)


def _records(path: Path, lines: list[str], first: int, separator: str) -> Iterator[NumberedRow]:
    spaced = separator != "\t" and separator + " " in lines[first - 1]
    reader = csv.reader(lines[first - 1 :], delimiter=separator, strict=True, skipinitialspace=spaced)
    line = first
    try:
        for cells in reader:
            yield line, cells
            line = first + reader.line_num
    except csv.Error:
        raise CourseError(
            f"{path}, line {line}: a quoted cell does not end properly, so the file is cut short or has a "
            "stray quote. Fix that line, or download the file again."
        ) from None


def _find_header(top: list[NumberedRow], is_header: IsHeader) -> NumberedRow | None:
    found = [row for row in top if any(map(fold, row[1])) and is_header([fold(cell) for cell in row[1]])]
    # A one-word title can pass for the header of a one-column list.
    return next((row for row in found if sum(map(bool, row[1])) > 1), found[0] if found else None)


def _no_header(path: Path, first: str, wanted: str) -> CourseError:
    if not first:
        return CourseError(f"{path} is empty. Download or save it again.")
    if first.lower().startswith(("<!doctype", "<html")):
        return CourseError(f"{path} is a web page, not a table. Download it again.")
    start = first[:120]
    return CourseError(f"{path} has no header row with the columns needed. It starts: {start!r}. {wanted}")


def _body(path: Path, records: Iterator[NumberedRow]) -> tuple[int, list[str], list[list[str]], list[int]]:
    header_line, header = next(records)
    header = [cell.strip() for cell in header]
    rows, lines = [], []
    for line, cells in records:
        if any(cell.strip() for cell in cells[len(header) :]):
            raise CourseError(
                f"{path}, line {line}: {len(cells)} cells, but the header has {len(header)}. "
                "Put quotes around a cell that holds the separator, or name the extra column."
            )
        cells = cells[: len(header)] + [""] * (len(header) - len(cells))
        # Files that were pasted together repeat their header.
        if any(cell.strip() for cell in cells) and [cell.strip("\ufeff ") for cell in cells] != header:
            rows.append(cells)
            lines.append(line)
    return header_line, header, rows, lines


@contextmanager
def _workbook(path: Path, content: bytes, **options: bool) -> Iterator[Any]:
    import openpyxl

    try:
        with warnings.catch_warnings(action="ignore"):  # About styles, which do not matter here.
            yield openpyxl.load_workbook(io.BytesIO(content), **options)
    except Exception as error:  # openpyxl passes on whatever its parsers raise, as it reads each row.
        raise CourseError(f"{path} is a damaged workbook ({error}). {RESAVE}") from None


def _read_workbook(path: Path, content: bytes, is_header: IsHeader, wanted: str) -> Table:
    tables, first = [], ""
    with _workbook(path, content, data_only=True, read_only=True) as book:
        sheets = [(sheet, _rows(sheet)) for sheet in book.worksheets]
    for sheet, rows in sheets:
        first = first or next((", ".join(cells) for _, cells in rows), "")
        if sheet.sheet_state == "visible" and (header := _find_header(rows[:HEADER_WITHIN], is_header)):
            body = _body(path, iter(rows[rows.index(header) :]))
            tables.append(Table(path, *body, "xlsx", "", content, sheet.title))
    if not tables:
        raise _no_header(path, first, wanted)
    if len(tables) > 1:
        names = " and ".join(repr(table.sheet) for table in tables)
        raise CourseError(f"{path}: the sheets {names} each hold such a table. Save the one you mean as CSV.")
    return tables[0]


def _rows(sheet: Any) -> list[NumberedRow]:
    """Only those that hold text: one coloured cell far below makes a sheet a million rows long."""
    sheet.reset_dimensions()
    texts = ((line, list(map(_cell_text, row))) for line, row in enumerate(sheet.iter_rows(), 1) if row)
    rows = [(line, cells) for line, cells in texts if any(cells)]
    width = max((i + 1 for _, cells in rows for i, cell in enumerate(cells) if cell), default=0)
    return [(line, cells[:width] + [""] * (width - len(cells))) for line, cells in rows]


def _cell_text(cell: Any) -> str:
    value = cell.value
    if isinstance(value, str):  # Workbooks spell control characters as _x000D_.
        return re.sub(r"_x(00[01][0-9A-F]|005F)_", lambda match: chr(int(match[1], 16)), value)
    if type(value) in (int, float) and value == int(value):
        # A format such as 00000 is how a spreadsheet shows leading zeros.
        return str(int(value)).zfill(len(cell.number_format) if set(cell.number_format) == {"0"} else 0)
    return "" if value is None else str(value)
