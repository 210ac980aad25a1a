"""Reads a marks file: one that a page saved (page/sheet.js), or a plain table that somebody typed."""

import re
from pathlib import Path

from course.gradebook.rubric import short_digest
from course.intake.people import HEADERS, letters
from course.tables import fold, read_table, without_escapes

STAMP_FORMAT = 1
COLUMNS = ("answer", "student", "question", "points", "items", "comment", "flag", "marker", "stamp")
MET = {"yes": 1.0, "half": 0.5, "no": 0.0}
NUMBER = r"\d+(?:\.\d+)?"
STAMP = re.compile(
    rf"v{STAMP_FORMAT}_(\w{{16}})_(\w{{6}})_(\w{{8}})_(\d{{1,16}})_({NUMBER})((?:_[0-9a-f]{{6}}:-?{NUMBER})*)"
)
# The page puts an apostrophe before whatever a spreadsheet could take for a formula.
DEFUSED = re.compile(r"(^|[;\n])'(?=\s*['\"=+\-@])")


class Line:
    """One row of a marks file. A ValueError says why it cannot be read."""

    # The stamp of a page's line says what the marker had in front of them. A typed line has none.
    version = ""  # Of the answer.
    base = ""  # A digest of the mark that the gradebook had.
    out_of: float
    rubric: list[tuple[str, float]]  # The items' keys and points.

    def __init__(self, path: Path, place: str, cells: dict[str, str]) -> None:
        self.path, self.place = path, place
        self.student, self.question, self.marker = cells["student"], cells["question"], cells["marker"]
        self.code = "" if self.student else fold(cells["answer"])  # A page has this in place of an id.
        self.source = self.marker  # Only a line from the same source may replace a mark unasked.
        self.time = path.stat().st_mtime_ns // 10**6  # In milliseconds. A typed line is as old as its file.
        self.comment = cells["comment"]
        self.flag = "" if fold(cells["flag"]) in ("no", "false", "0") else cells["flag"]
        if self.code:
            self._read_stamp(fold(cells["stamp"]))
            self.comment, self.flag = DEFUSED.sub(r"\1", self.comment), DEFUSED.sub(r"\1", self.flag)
        elif not self.student:
            raise ValueError("it names no student. Fill that in, or delete the line.")
        self.points, self.met = _points(fold(cells["points"])), _met(fold(cells["items"]))
        self.is_empty = self.points is None and not (self.met or self.comment or self.flag)
        self.digest = short_digest((self.points, self.met, self.comment, self.flag), 8)
        # By this a typed line is known when it is merged again.
        self.key = short_digest((fold(self.student), fold(self.question), self.marker, self.digest), 16)

    def _read_stamp(self, text: str) -> None:
        if (newer := re.match(r"v(\d{1,3})_", text)) and int(newer[1]) > STAMP_FORMAT:
            raise ValueError("this is from a newer release. Upgrade Held Out.")
        if not (found := STAMP.fullmatch(text)):
            raise ValueError("the stamp is damaged. Save the file again from the marking page.")
        self.version, self.base, browser, time, out_of, items = found.groups()
        self.source = f"{self.marker}/{browser}"  # Two people may have been sent one page.
        self.time, self.out_of = int(time), float(out_of)
        self.rubric = [(item[:6], float(item[7:])) for item in items.split("_")[1:]]


def _points(text: str) -> float | None:
    number = text.replace("\N{MINUS SIGN}", "-").replace(",", ".")
    if text and not re.fullmatch(r"[-+]?(\d+\.?\d*|\.\d+)(e[-+]?\d\d?)?", number):
        raise ValueError(f"the points are {text!r}. Give a number, such as 1.5.")
    return float(number) if text else None


def _met(text: str) -> list[float]:
    if any(word not in MET for word in text.split()):
        raise ValueError(f"the items are {text!r}. Give yes, half or no for each item, as in: yes no yes")
    return [MET[word] for word in text.split()]


def _is_header(cells: list[str]) -> bool:
    return {"question", "points"} <= {*cells} and ("student" in cells or "answer" in cells)


def _text(cell: str) -> str:
    return "\n".join(map(without_escapes, cell.splitlines())).strip()


def read_sheet(path: Path) -> tuple[list[Line], list[str]]:
    """The lines that can be read, and what is wrong with the others."""
    table = read_table(path, _is_header, "A marks file has the columns student,question,points,comment.")
    columns = {name: table.column(name, f"{name}s") for name in COLUMNS}
    columns["comment"] = table.column("comment", "comments", "feedback")
    lines, faults = [], []
    for at, title in enumerate(table.header):
        may_be_comments = columns["comment"] is None or fold(title) == "feedback"
        is_unread = at not in columns.values() and letters(title) not in HEADERS
        if may_be_comments and is_unread and any(re.search(r"[^\W\d]", row[at]) for row in table.rows):
            faults.append(f"{path}: the column {title!r} is not read. Move it to `comment`, or delete it.")
    for number, row in zip(table.lines, table.rows, strict=True):
        cells = {name: "" if at is None else _text(row[at]) for name, at in columns.items()}
        place, typed = f"{path}, line {number}", ",".join(row[columns["points"] :][:2]).strip()
        try:
            if table.separator == "," and re.fullmatch(r"\d+,\d+", typed) and "," not in cells["points"]:
                raise ValueError(f"{typed} is read as two cells. Write points with a dot: 2.5, or 2.0.")
            lines.append(Line(path, place, cells))
        except ValueError as fault:
            faults.append(f"{place}: {fault}")
    return lines, faults
