import os
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING

import click

from course.terminal import say, say_json, say_table, warn

if TYPE_CHECKING:
    from course.folder import Course

FILE = click.Path(exists=True, dir_okay=False, path_type=Path)


@click.group()
def data() -> None:
    """Show or choose the corpus of reports."""


@data.command()
@click.option("--json", "as_json", is_flag=True, help="Print one JSON document.")
def status(as_json: bool) -> None:
    """Show the corpus in use and its piles."""
    from course.corpus.store import corpus_info

    if as_json:
        say_json(asdict(corpus_info(_course())))
    else:
        _show(_course())


@data.command()
def practice() -> None:
    """Use the synthetic practice corpus, which needs no download."""
    from course.corpus.store import use_practice

    course = _course()
    use_practice(course)
    _switched(course, [])


@data.command()
def fetch() -> None:
    """Download TCGA-Reports (11 MB) and use it."""
    course = _course()
    from course.corpus import tcga
    from course.corpus.importer import import_corpus

    files = [tcga.download(file, course.root / "data" / "downloads") for file in (tcga.REPORTS, tcga.LABELS)]
    _switched(course, import_corpus(course, *files))


@data.command("import")
@click.argument("file", type=FILE)
@click.option("--labels", type=FILE, help="A table of patient_id and cancer_type, if FILE has no labels.")
def import_(file: Path, labels: Path | None) -> None:
    """Use the reports in FILE.

    FILE is CSV or xlsx, zipped or not: the publisher's TCGA_Reports.csv, with --labels, or one table with
    the columns barcode, text and label.
    """
    course = _course()
    from course.corpus.importer import import_corpus

    _switched(course, import_corpus(course, file, labels))


def _course() -> "Course":
    from course.folder import Course

    if os.environ.get("HELD_OUT_CORPUS") == "practice":
        warn("HELD_OUT_CORPUS=practice is set, and overrides the course's choice until you unset it.")
    return Course.find()


def _switched(course: "Course", notes: list[str]) -> None:
    for note in notes:
        warn(note)
    _show(course)
    say("Students get these reports with the kit: course kit --out DIR")


def _show(course: "Course") -> None:
    from course.corpus.store import corpus_info

    info = corpus_info(course)
    say(f"Corpus in use: {info.name} ({'synthetic' if info.synthetic else 'real'} reports)")
    say(info.credit)
    rows = [(pile, f"{size['reports']:,}", size["sites"]) for pile, size in info.piles.items()]
    say_table(["pile", "reports", "sites"], rows)
