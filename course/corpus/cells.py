"""What the readers of reports, labels and sites share."""

import re
import unicodedata
from collections.abc import Iterable
from pathlib import Path

import pandas as pd

from course.errors import CourseError
from course.tables import Table, fold, read_table
from course.terminal import some

Headings = tuple[str, ...]  # The names that one column may have.

# How spreadsheets, R and pandas write a cell that holds nothing, or a text that they took for a formula.
NOTHING = {"", "-", "na", "n/a", "nan", "null", "#n/a", "#name?", "#value!", "#ref!"}


def table_with(path: Path, columns: list[Headings], advice: str) -> Table:
    return read_table(path, lambda cells: all({*headings} & {*cells} for headings in columns), advice)


def cells_of(table: Table, headings: Headings) -> pd.Series:
    """A column by line number, with the same text whichever system saved it."""
    at = table.column(*headings)
    assert at is not None
    cells = [unicodedata.normalize("NFC", re.sub(r"\r+\n?", "\n", row[at])).strip() for row in table.rows]
    return pd.Series(cells, table.lines, object)


def values_of(table: Table, headings: Headings) -> pd.Series:
    """As `cells_of`, and "" for a missing value. Not for codes, since `NA` is a site."""
    cells = cells_of(table, headings)
    return cells.mask(cells.map(str.lower).isin(NOTHING), "")


def one_for_each(keys: pd.Series, values: pd.Series, path: Path, wording: str) -> dict[str, str]:
    """Each key's value, from two columns. `wording` starts the refusal of a key that has two."""
    found: dict[str, tuple[str, object]] = {}
    for line, key in keys.items():
        if value := values[line]:
            first, first_line = found.setdefault(key, (value, line))
            if spelling_key(first) != spelling_key(value):
                places = f"{first!r} on line {first_line} and {value!r} on line {line}"
                raise CourseError(f"{path}: {wording.format(key)} {places}. Keep only the right one.")
    return {key: value for key, (value, _) in found.items()}


def spelling_key(name: str) -> str:
    return fold(name).rstrip(".,;")


def count_and_list(items: Iterable[str]) -> str:
    items = list(items)
    return f"{len(items):,} in all: {some(items)}."
