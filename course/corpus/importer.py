"""Tables of reports and labels -> the corpus in use. Whatever is left out or looks odd gets a note."""

import re
import unicodedata
from collections.abc import Iterable
from pathlib import Path

import pandas as pd

from course.corpus import store, tcga
from course.corpus.piles import split_piles
from course.errors import CourseError
from course.folder import Course
from course.lab.data import COLUMNS, OPEN_PILES
from course.tables import NoHeader, fold, read_table
from course.terminal import some

HEADINGS = {
    "barcode": ("barcode", "patient_filename", "patient filename", "patient_id", "patient id"),
    "text": ("text",),
    "label": ("label", "cancer_type", "cancer type"),
}
# What follows the patient names a file or a sample.
BARCODE = re.compile(r"([A-Z0-9]+-[A-Z0-9]+-[A-Z0-9]+)(?:[.-][\w.-]*)?")
# How spreadsheets, R and pandas write a cell that holds nothing, or a text that they took for a formula.
NOTHING = {"", "-", "na", "n/a", "nan", "null", "#n/a", "#name?", "#value!", "#ref!"}
SPREADSHEET_CELL = 32_767  # characters
FOLDS = 5


def import_corpus(course: Course, file: Path, labels: Path | None = None) -> list[str]:
    """Make the reports in `file` the corpus in use, and return the notes for staff."""
    reports, notes = read_reports(file, labels)
    if (sites := reports["site"].nunique()) < 3 or reports["label"].nunique() < 2:
        raise CourseError(
            " ".join([f"{file} has {len(reports)} usable reports, from {sites} sites.", *notes])
            + " Three piles need at least 3 sites and 2 labels. Add reports, or check the files."
        )
    piles = split_piles(reports)
    store.use_piles(course, piles, tcga.origin_of(reports))
    return notes + _too_small(pd.concat(piles[name] for name in OPEN_PILES))


def read_reports(file: Path, labels: Path | None) -> tuple[pd.DataFrame, list[str]]:
    rows = _read(file, "text", "the reports")
    notes = []
    if labels:
        if "label" in rows:
            notes.append(f"The labels come from {labels.name}; the label column of {file.name} is not used.")
        rows["label"] = _look_up(rows["barcode"], labels)
    elif "label" not in rows:
        raise CourseError(
            f"{file} has no column named label or cancer_type. Add one, or name the table of labels: "
            "--labels tcga_patient_to_cancer_type.csv"
        )

    def note(what: str, which: pd.Series) -> None:
        if which.any():
            places = [f"{barcode} (line {line})" for line, barcode in rows["barcode"][which].items()]
            notes.append(f"{what}: {_counted(places)}")

    empty, unlabelled = rows["text"] == "", rows["label"] == ""
    note("Left out, because the text is empty", empty)
    note("Left out, because there is no label", unlabelled)
    rows = rows[~empty & ~unlabelled]
    note(
        "Kept, though the patient is repeated (all of a patient's reports share a pile)",
        rows.duplicated("barcode"),
    )
    note(
        "Kept, though a spreadsheet seems to have cut the text short",
        rows["text"].map(len) == SPREADSHEET_CELL,
    )

    spelled = rows["label"].groupby(rows["label"].map(_label_key)).transform(lambda same: same.mode()[0])
    note("Kept, with the label changed to its usual case and spelling", spelled != rows["label"])
    rows = rows.assign(label=spelled, site=[barcode.split("-")[1] for barcode in rows["barcode"]])
    return rows[COLUMNS].reset_index(drop=True), notes


def _read(path: Path, needed: str, role: str) -> pd.DataFrame:
    """The columns that we know, tidied, with line numbers as the index."""
    wanted = [HEADINGS["barcode"], HEADINGS[needed]]
    try:
        table = read_table(path, lambda cells: all(set(names) & set(cells) for names in wanted))
    except NoHeader as error:
        columns = " and one named ".join(" or ".join(n for n in names if " " not in n) for names in wanted)
        raise CourseError(f"{error} The table of {role} needs a column named {columns}.") from None
    if not table.rows:
        raise CourseError(f"{path} has a header but no rows. Download or save it again.")
    found = {name: at for name, names in HEADINGS.items() if (at := table.column(*names)) is not None}
    cells = {name: [_tidy(row[at]) for row in table.rows] for name, at in found.items()}
    cells["barcode"] = [_patient(path, *place) for place in zip(table.lines, cells["barcode"], strict=True)]
    return pd.DataFrame(cells, index=table.lines)


def _tidy(cell: str) -> str:
    """The same text whichever system saved it."""
    text = unicodedata.normalize("NFC", re.sub(r"\r+\n?", "\n", cell)).strip()
    return "" if text.lower() in NOTHING else text


def _label_key(label: str) -> str:
    return fold(label).rstrip(".,;")


def _patient(path: Path, line: int, barcode: str) -> str:
    if match := BARCODE.fullmatch(barcode.upper()):
        return match[1]
    raise CourseError(
        f"{path}, line {line}: {barcode[:60]!r} is not a barcode such as TCGA-AB-1234, whose middle part "
        "names the site. Mend or delete that row."
    )


def _look_up(barcodes: pd.Series, path: Path) -> pd.Series:
    table = _read(path, "label", "labels")
    table = table[table["barcode"].isin(barcodes) & (table["label"] != "")]
    table = table[~table.assign(label=table["label"].map(_label_key)).duplicated(["barcode", "label"])]
    if table.empty:
        raise CourseError(
            f"{path} labels none of the reports, such as {barcodes.iloc[0]}. Is it the right file?"
        )
    for barcode in table["barcode"][table.duplicated("barcode")][:1]:
        both = table["label"][table["barcode"] == barcode]
        places = " and ".join(f"{label!r} on line {line}" for line, label in both.items())
        raise CourseError(f"{path}: {barcode} is labelled {places}. Keep only the right one.")
    return barcodes.map(table.set_index("barcode")["label"]).fillna("")


def _too_small(opened: pd.DataFrame) -> list[str]:
    notes = []
    if (sites := opened["site"].nunique()) < FOLDS:
        notes.append(f"Students get only {sites} sites, and the labs' cross-validation needs {FOLDS}.")
    if single := sorted(opened["label"].drop_duplicates(keep=False)):
        notes.append(f"Students get one report of a label, too few to stratify: {_counted(single)}")
    return notes


def _counted(items: Iterable[str]) -> str:
    items = list(items)
    return f"{len(items):,} in all: {some(items)}."
