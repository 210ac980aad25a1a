"""A table of sites -> each site's name and institution."""

import re
from collections import Counter
from collections.abc import Iterable
from pathlib import Path

import pandas as pd

from course.corpus.cells import cells_of, count_and_list, one_for_each, spelling_key, table_with, values_of
from course.corpus.spellings import merge_spellings
from course.errors import CourseError
from course.lab.data import SITE_COLUMNS
from course.tables import Table

CODE = ("tss code", "tss_code", "tss.code", "site", "group")
NAME = ("source site", "source_site", "source.site", "name")  # Its spellings are merged.
INSTITUTION = ("institution",)  # It is used as given.
UNKNOWN = {"unknown", "not available", "[not available]", "not reported", "none", "?"}
LONGEST_NAME = 200  # characters


def read_sites(path: Path, sites: Iterable[str]) -> tuple[pd.DataFrame, list[str]]:
    """The site table for a corpus that has these sites, and the notes for staff."""
    advice = "The table of sites needs the columns site and institution, or TSS Code and Source Site."
    table = table_with(path, [CODE, NAME + INSTITUTION], advice)
    return site_table(table, cells_of(table, CODE), sites)


def site_table(table: Table, codes: pd.Series, sites: Iterable[str]) -> tuple[pd.DataFrame, list[str]]:
    """`codes` has the site of each line of the table."""
    sites, listed = sorted(set(sites)), _names(table)
    names = one_for_each(_sites_meant(codes, sites), listed, table.path, "the site {} is")
    if not names:
        raise CourseError(
            f"{table.path} names the institution of none of the corpus's sites, such as {sites[0]!r}. "
            "Is it the right file?"
        )
    is_given = table.column(*INSTITUTION) is not None
    merged = {} if is_given else merge_spellings(list(listed[listed != ""]))
    rows = []
    for site in sites:
        name = names.get(site, "")
        # Sites without a name must not become one large institution.
        rows.append((site, name, merged.get(name, name) or f"site {site}"))
    missing = [site for site in sites if site not in names]
    note = f"Counted as an institution of its own, because {table.path.name} gives the site no name: "
    return pd.DataFrame(rows, columns=SITE_COLUMNS), [note + count_and_list(missing)] if missing else []


def _names(table: Table) -> pd.Series:
    names = values_of(table, INSTITUTION + NAME).map(lambda name: " ".join(name.split()))
    for line, name in names.items():
        if len(name) > LONGEST_NAME:
            raise CourseError(
                f"{table.path}, line {line}: a name may have {LONGEST_NAME} characters, and this one has "
                f"{len(name):,}. Shorten it, or look for a stray quote."
            )
    return names.mask(names.map(str.lower).isin(UNKNOWN), "")


def _sites_meant(codes: pd.Series, sites: list[str]) -> pd.Series:
    """The corpus's site for each line that names one."""
    exact = codes.map(spelling_key).map({spelling_key(site): site for site in sites})
    # A spreadsheet saves site 06 as 6. That is read only where it can mean no other site.
    uses = Counter(map(_unpadded, sites))
    unlisted = {_unpadded(site): site for site in set(sites) - set(exact) if uses[_unpadded(site)] == 1}
    return pd.concat([exact, codes[exact.isna()].map(_unpadded).map(unlisted)]).dropna().sort_index()


def _unpadded(code: str) -> str:
    number = re.fullmatch(r"0*(\d+)(?:\.0)?", code)
    return number[1] if number else code
