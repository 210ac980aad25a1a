from dataclasses import asdict
from pathlib import Path

import click

from course.corpus import identity, store
from course.errors import CourseError
from course.folder import Course
from course.lab.data import is_practice_forced
from course.options import INPUT, json_option
from course.terminal import say, say_json, say_table, warn

NO_SITE_TABLE = (
    "This corpus has no site table, which only the lab on institutions needs. To add one: "
    "course data import --sites FILE"
)
switch_option = click.option(
    "--switch", is_flag=True, help="Make this the course's corpus, even if this copy lacks the recorded one."
)


@click.group()
def data() -> None:
    """Show or choose the corpus of reports."""


@data.command()
@json_option
def status(as_json: bool) -> None:
    """Show the corpus in use, and the size of its three sets."""
    course = _course()
    _is_own(course)
    if as_json:
        say_json(asdict(store.corpus_info(course)))
    else:
        _show(course)


@data.command()
@json_option
def sites(as_json: bool) -> None:
    """Show which sites count as one institution."""
    course = _course()
    _is_own(course)
    if (table := store.load_site_table(course)) is None:
        raise CourseError(NO_SITE_TABLE)
    if as_json:
        say_json(table.to_dict("records"))
        return
    rows = [
        (name, " ".join(its["site"]), "; ".join(sorted(set(its["name"]) - {name, ""})))
        for name, its in table.groupby("institution")
    ]
    say_table(["institution", "sites", "other spellings"], rows)


@data.command()
@switch_option
def practice(switch: bool) -> None:
    """Use the synthetic practice corpus, which needs no download."""
    course = _course()
    with identity.choosing(course, identity.PRACTICE, "", switch):
        store.use_practice(course)
    _switched(course, [])


@data.command()
@switch_option
def fetch(switch: bool) -> None:
    """Download TCGA-Reports (11 MB) and its site table, and use them."""
    course = _course()
    from course.corpus.importer import fetch_corpus

    _switched(course, fetch_corpus(course, switch=switch))


@data.command("import")
@click.argument("file", type=INPUT, required=False)
@click.option("--labels", type=INPUT, help="A table of patient_id and cancer_type, if FILE has no labels.")
@click.option(
    "--sites",
    type=INPUT,
    help="The Genomic Data Commons' table of sites, or one with the columns site and institution.",
)
@switch_option
def import_(file: Path | None, labels: Path | None, sites: Path | None, switch: bool) -> None:
    """Use the reports in FILE, or add --sites to the corpus in use.

    FILE is CSV or xlsx, zipped or not: the publisher's TCGA_Reports.csv, with --labels, or one table with
    the columns id, group, label and text. A barcode column can stand for id and group.
    """
    if not file and (labels or not sites):
        raise click.UsageError("Give FILE, the table of reports. Only --sites works without it.")
    course = _course()
    from course.corpus.importer import import_corpus, import_sites

    if file:
        _switched(course, import_corpus(course, file, labels, sites, switch=switch))
    elif sites:
        _switched(course, import_sites(course, sites, switch=switch))


def _course() -> Course:
    if is_practice_forced():
        warn("HELD_OUT_CORPUS=practice is set, and overrides the course's choice until you unset it.")
    return Course.find()


def _is_own(course: Course) -> bool:
    """Whether this copy has the course's own corpus and site table. It warns if not."""
    if problem := identity.difference(course, site_table=True):
        warn(problem)
    return not problem


def _switched(course: Course, notes: list[str]) -> None:
    for note in notes:
        warn(note)
    _show(course)
    if _is_own(course):
        say(f"{store.RECORD} records this choice: commit it, so that every copy of the course grades alike.")
        say("Students get these reports with the kit: course kit --out DIR")


def _show(course: Course) -> None:
    info = store.corpus_info(course)
    say(f"Corpus in use: {info.name} ({'synthetic' if info.synthetic else 'real'} reports)")
    say(info.credit)
    rows = [(pile, f"{size['reports']:,}", size["sites"]) for pile, size in info.piles.items()]
    say_table(["set", "reports", "sites"], rows)
    if (table := store.load_site_table(course)) is None:
        say(NO_SITE_TABLE)
    else:
        institutions = table["institution"].nunique()
        say(f"The {len(table):,} sites belong to {institutions:,} institutions. List them: course data sites")
