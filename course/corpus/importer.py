"""Tables of reports and labels -> the corpus in use. Whatever is left out or looks odd gets a note."""

import shlex
from pathlib import Path

import pandas as pd

from course.corpus import identity, store, suitability, tcga
from course.corpus.cells import cells_of, count_and_list, one_for_each, spelling_key, table_with, values_of
from course.corpus.piles import split_piles
from course.corpus.sites import INSTITUTION, read_sites, site_table
from course.errors import CourseError
from course.folder import Course
from course.lab.data import COLUMNS, OPEN_PILES
from course.tables import Table

ID = ("id",)
GROUP = ("group", "site")
TEXT = ("text",)
LABEL = ("label", "cancer_type", "cancer type")
SPREADSHEET_CELL = 32_767  # characters
REPEATED_ID = "Kept, though the id is repeated (it is the group that stays whole)"
REPEATED_PATIENT = "Kept, though the patient is repeated (all of a patient's reports stay in one set)"


def fetch_corpus(course: Course, *, switch: bool = False) -> list[str]:
    """As `import_corpus`, for the publisher's own files."""
    cache = course.root / "data" / "downloads"
    try:
        reports, labels = (tcga.download(file, cache) for file in (tcga.REPORTS, tcga.LABELS))
    except CourseError as error:
        raise CourseError(
            f"{error} The corpus in use has not changed. Try again, or get the files another way and run: "
            "course data import FILE --labels FILE --sites FILE"
        ) from None
    try:
        sites, notes = tcga.download(tcga.SITES, cache), []
    except CourseError as error:  # It lies with another publisher, and only one lab needs it.
        sites = None
        notes = [f"{error} The reports are used without it. Run `course data fetch` again later."]
    return notes + import_corpus(course, reports, labels, sites, switch=switch, command=identity.FETCH)


def import_corpus(
    course: Course,
    file: Path,
    labels: Path | None = None,
    sites: Path | None = None,
    *,
    switch: bool = False,
    command: str = "",
) -> list[str]:
    """Make the reports in `file` the corpus in use, and return the notes for staff."""
    table = _table(file, TEXT, "reports")
    reports, notes = _reports_in(table, labels)
    if (count := reports["site"].nunique()) < 3 or reports["label"].nunique() < 2:
        raise CourseError(
            " ".join([f"{file} has {len(reports)} usable reports, from {count} sites or groups.", *notes])
            + " That is too small: training, validation and test sets need at least 3 sites and 2 labels."
            + " Add reports, or check the files."
        )
    institutions, site_notes = read_sites(sites, reports["site"]) if sites else _own_sites(table, reports)
    piles, origin = split_piles(reports), tcga.origin_of(reports)
    opened = pd.concat(piles[name] for name in OPEN_PILES)
    notes += site_notes + suitability.cannot_run(opened)
    if origin.credit != tcga.CREDIT:
        notes += suitability.too_small(opened)
        notes += [*suitability.too_easy_or_hard(piles["train"], piles["validation"]), suitability.PROSE]
    typed = command or _command(file, labels)
    with identity.choosing(course, typed, command or (_command(sites=sites) if sites else typed), switch):
        store.use_piles(course, piles, origin, institutions)
    return notes


def import_sites(course: Course, sites: Path, *, switch: bool = False) -> list[str]:
    """Give the corpus in use a site table, and return the notes for staff."""
    identity.require_own_corpus(course)
    opened = store.open_folder(course)
    if not opened.is_relative_to(course.root / "data"):
        raise CourseError(
            f"{sites} was not used: the practice corpus is in use, and it has its own site table. "
            "Import your reports with it: course data import FILE --sites FILE"
        )
    piles = store.load_piles(course)
    table, notes = read_sites(sites, pd.concat(piles.values())["site"])
    with identity.choosing(course, "", _command(sites=sites), switch):
        store.write_site_table(table, piles["sealed"], opened, opened.parent)
    return notes


def _command(file: Path | None = None, labels: Path | None = None, sites: Path | None = None) -> str:
    """With bare file names, since the course's record goes to other machines."""
    words = ["course", "data", "import", *([file.name] if file else [])]
    for flag, path in (("--labels", labels), ("--sites", sites)):
        words += [flag, path.name] if path else []
    return shlex.join(words)


def _own_sites(table: Table, reports: pd.DataFrame) -> tuple[pd.DataFrame | None, list[str]]:
    """The site table in a column of the reports' own file."""
    if table.column(*INSTITUTION) is None:
        return None, []
    try:
        return site_table(table, _sites(table), reports["site"])
    except CourseError as error:
        return None, [f"The institution column is not used. {error}"]


def _reports_in(table: Table, labels: Path | None) -> tuple[pd.DataFrame, list[str]]:
    has_groups, has_labels, notes = _has_groups(table), table.column(*LABEL) is not None, []
    rows = pd.DataFrame(
        {"barcode": _ids(table, has_groups), "site": _sites(table), "text": values_of(table, TEXT)}
    )
    if labels:
        if has_labels:
            notes.append(
                f"The labels come from {labels.name}; the label column of {table.path.name} is not used."
            )
        rows["label"] = _look_up(rows["barcode"], labels, has_groups)
    elif has_labels:
        rows["label"] = values_of(table, LABEL)
    else:
        raise CourseError(
            f"{table.path} has no column named label or cancer_type. Add one, or name the table of labels: "
            "--labels tcga_patient_to_cancer_type.csv"
        )
    if table.column("group") is not None and not has_groups:
        notes.append("The sites come from the barcodes. To use the group column, name the barcode column id.")

    def note(what: str, which: pd.Series) -> None:
        if which.any():
            places = [f"{barcode} (line {line})" for line, barcode in rows["barcode"][which].items()]
            notes.append(f"{what}: {count_and_list(places)}")

    empty, unlabelled, ungrouped = (rows[column] == "" for column in ("text", "label", "site"))
    note("Left out, because the text is empty", empty)
    note("Left out, because there is no label", unlabelled)
    note("Left out, because there is no group", ungrouped)
    rows = rows[~empty & ~unlabelled & ~ungrouped]
    for column, what in (("label", "label"), ("site", "group")):
        spelled = rows[column].groupby(rows[column].map(spelling_key)).transform(lambda same: same.mode()[0])
        note(f"Kept, with the {what} changed to its usual case and spelling", spelled != rows[column])
        rows = rows.assign(**{column: spelled})
    note(REPEATED_ID if has_groups else REPEATED_PATIENT, rows.duplicated("barcode"))
    is_cut = rows["text"].map(len) == SPREADSHEET_CELL
    note("Kept, though a spreadsheet seems to have cut the text short", is_cut)
    return rows[COLUMNS].reset_index(drop=True), notes


def _table(path: Path, needed: tuple[str, ...], role: str) -> Table:
    wanted = [tcga.BARCODE_HEADINGS + ID, needed]
    columns = " and one named ".join(" or ".join(n for n in names if " " not in n) for names in wanted)
    table = table_with(path, wanted, f"The table of {role} needs a column named {columns}.")
    if not table.rows:
        raise CourseError(f"{path} has a header but no rows. Download or save it again.")
    return table


def _has_groups(table: Table) -> bool:
    """Whether a column gives the groups. Beside barcodes, one named site may well mean a part of the body."""
    if table.column(*tcga.BARCODE_HEADINGS) is None:
        return table.column(*GROUP) is not None
    if table.column(*ID) is not None and table.column("group") is not None:
        return True
    barcodes = cells_of(table, tcga.BARCODE_HEADINGS)
    return not any(map(tcga.patient_in, barcodes)) and table.column(*GROUP) is not None


def _ids(table: Table, as_given: bool) -> pd.Series:
    cells = cells_of(table, ID + tcga.BARCODE_HEADINGS if as_given else tcga.BARCODE_HEADINGS + ID)
    ids = cells if as_given else cells.map(tcga.patient_in)
    for line, cell in cells[ids == ""].items():
        if as_given:
            raise CourseError(f"{table.path}, line {line}: the id is empty. Fix or delete that row.")
        raise CourseError(
            f"{table.path}, line {line}: {cell[:60]!r} is not a barcode such as TCGA-AB-1234, whose "
            "middle part names the site. Fix or delete that row. For texts without barcodes, give the "
            "columns id, group, label and text."
        )
    return ids


def _sites(table: Table) -> pd.Series:
    return cells_of(table, GROUP) if _has_groups(table) else _ids(table, as_given=False).map(tcga.site_in)


def _look_up(ids: pd.Series, path: Path, as_given: bool) -> pd.Series:
    table = _table(path, LABEL, "labels")
    listed = _ids(table, as_given)
    labels = one_for_each(listed[listed.isin(ids)], values_of(table, LABEL), path, "{} is labelled")
    if not labels:
        raise CourseError(f"{path} labels none of the reports, such as {ids.iloc[0]}. Is it the right file?")
    return ids.map(labels).fillna("")
