"""One feedback page, as the file by which an LMS finds the student."""

import json
import re
import textwrap
from pathlib import PurePosixPath

from bs4 import BeautifulSoup

from course.intake.roster import Attempt
from course.reader import zips


def feedback_file(place: Attempt, lab: str, page: bytes) -> dict[str, bytes]:
    """Its content, by its path in the zip. Empty if the LMS cannot deliver it."""
    if place.lms != "canvas":
        return {f"{place.prefix}{lab}.html": page}
    # Canvas shows the feedback under the name of the student's own file, so it must be of that type.
    wrap = WRAPPERS.get(PurePosixPath(place.attachment.lower()).suffix)
    return {place.prefix + place.attachment: wrap(lab, page)} if wrap else {}


def _in_notebook(lab: str, page: bytes) -> bytes:
    """As a cell's output. Jupyter would apply the page's styles to its whole window, so they are left out."""
    shown = {"text/html": str(BeautifulSoup(page.decode(), "html.parser").main), "text/plain": _text(page)}
    output = {"output_type": "display_data", "data": shown, "metadata": {}}
    cell: dict[str, object] = {"cell_type": "code", "metadata": {}, "execution_count": None}
    cell |= {"source": f"# Feedback on {lab}. Running this cell would clear it.", "outputs": [output]}
    metadata = {"kernelspec": {"display_name": "Python 3", "language": "python", "name": "python3"}}
    return json.dumps({"cells": [cell], "metadata": metadata, "nbformat": 4, "nbformat_minor": 4}).encode()


def _text(page: bytes) -> str:
    [main] = BeautifulSoup(page.decode(), "html.parser")("main")
    for cell in main(["td", "th"]):
        cell.append("  ")
    return re.sub(r"\n\s*\n", "\n\n", main.get_text()).strip() + "\n"


WRAPPERS = {
    ".ipynb": _in_notebook,
    ".zip": lambda lab, page: zips.pack({f"{lab}.html": page}),
    ".html": lambda lab, page: page,
    ".py": lambda lab, page: textwrap.indent(_text(page), "# ").encode(),
    **dict.fromkeys((".txt", ".md", ".json"), lambda lab, page: _text(page).encode()),
}
