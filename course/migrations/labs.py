"""What earlier releases wrote into a course's labs, its vendor/ folder and its kits."""

import contextlib
import re
import zipfile
from pathlib import Path, PurePosixPath

from course.lab.files import prefix_of
from course.stored import Fields

Files = dict[str, bytes]

UNRECORDED_WHEEL = "held_out-1.0.0-py3-none-any.whl"  # That release wrote no vendor/release.json.
WIDGETS = "source/lab3_neighbors/lab3_widgets.py"
KIT_WIDGETS = re.compile(rb"(from course\.lab import [\w, ]*), widgets\b")
PLOT = "Estimates against the sealed test"
# Lab 7's graders recorded these, and the engine knew how to show them.
SHOWN = {
    b"    answer.record(estimate=estimate)\n": f"""\
    from course.grading.api import Coordinate

    answer.show(Coordinate("{PLOT}", "x", "estimated accuracy", estimate))
""".encode(),
    b"    answer.record(**report)\n": f"""\
    from course.grading.api import Coordinate, Table

    scores = [["Your model", accuracy], *map(list, report["baselines"].items())]
    note = f"Macro F1: {{report['macro_f1']:.3f}}."
    answer.show(Table("On the sealed test set", ["model", "accuracy"], scores, note))
    if confusions := list(map(list, report["confusions"])):
        answer.show(Table("Most common mistakes", ["true type", "your model said", "reports"], confusions))
    answer.show(Coordinate("{PLOT}", "y", "sealed accuracy", accuracy))
""".encode(),
}
EXTENSIONS_EXAMPLE = """
# [labs.lab1_splits.extensions]  # written by: course extend lab1 s01 --until "2026-02-03 23:59"
# s01 = 2026-02-03 23:59:00
"""


def files_of_unlisted_kit(folder: Path) -> Files:
    """A kit had no list of its files, but its wheel holds each notebook as it was given."""
    files: Files = {}
    for wheel in folder.glob("held_out_kit-*.whl"):
        files |= {path.name: path.read_bytes() for path in (wheel, *folder.glob("START_HERE.md"))}
        with contextlib.suppress(zipfile.BadZipFile), zipfile.ZipFile(wheel) as archive:
            given = {Path(name).name: archive.read(name) for name in archive.namelist()}
            for path in (*folder.glob("*.ipynb"), *folder.glob("earlier_labs_with_*/*.ipynb")):
                files[path.relative_to(folder).as_posix()] = given.get(path.name, b"")
    return files


def in_present_form(files: Files, widgets: bytes) -> Files:
    """A lab's files, by their paths in the course. `widgets` is this release's WIDGETS."""
    present = dict(files)
    for name, content in files.items():
        path = PurePosixPath(name)
        if path.suffix == ".ipynb" and (notebook := without_kit_widgets(content, path.stem)) != content:
            present[name] = notebook
            present[str(path.with_name(f"{prefix_of(path.stem)}widgets.py"))] = widgets
        elif path.parent.name == "lab7_sealed_test" and b"answer.show(" not in content:
            for recording, showing in SHOWN.items():
                present[name] = present[name].replace(recording, recording + showing)
    return present


def without_kit_widgets(notebook: bytes, lab: str) -> bytes:
    """Release 1.0.0 had course.lab.widgets. Each cell that shows a widget now imports the lab's own file."""
    if not KIT_WIDGETS.search(notebook):
        return notebook
    importing = f"import {prefix_of(lab)}widgets as widgets\\n\\n".encode()
    return re.sub(
        rb'(?:(?<=")|(?<=\\n))(?=widgets\.)', lambda _: importing, KIT_WIDGETS.sub(rb"\1", notebook)
    )


def with_exhibits(puzzle: Fields) -> Fields:
    """A stored puzzle's result. Release 1.0.0 kept what lab 7 shows as plain details."""
    details = puzzle.get("details", {})
    if any(puzzle.get("exhibits", {}).values()):
        return puzzle
    if "estimate" in details and not puzzle.get("sealed"):
        point = {"plot": PLOT, "axis": "x", "label": "estimated accuracy", "value": details["estimate"]}
        return puzzle | {"exhibits": {"coordinates": [point]}}
    if "accuracy" not in details or not puzzle.get("sealed"):
        return puzzle
    scores = [["Your model", details["accuracy"]], *map(list, details.get("baselines", {}).items())]
    note = f"Macro F1: {details['macro_f1']:.3f}." if "macro_f1" in details else ""
    tables = [
        {"title": "On the sealed test set", "columns": ["model", "accuracy"], "rows": scores, "note": note}
    ]
    if confusions := details.get("confusions"):
        columns = ["true type", "your model said", "reports"]
        tables.append({"title": "Most common mistakes", "columns": columns, "rows": confusions})
    point = {"plot": PLOT, "axis": "y", "label": "sealed accuracy", "value": details["accuracy"]}
    return puzzle | {"exhibits": {"tables": tables, "coordinates": [point]}}


def result_with_exhibits(result: Fields, version: int) -> Fields:
    return result | {"puzzles": {name: with_exhibits(one) for name, one in result.get("puzzles", {}).items()}}


def without_extensions_example(settings: str) -> str:
    """Release 1.0.0 wrote this comment, which invites extensions into a file that git keeps."""
    return settings.replace(EXTENSIONS_EXAMPLE, "")
