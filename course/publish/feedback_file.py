"""One feedback page, as the file by which an LMS finds the student."""

import io
import json
import re
import textwrap
import zipfile
from pathlib import PurePosixPath
from typing import Any

from course.intake.roster import Attempt


def feedback_file(place: Attempt, lab: str, page: bytes) -> tuple[str, bytes] | None:
    """Its path in the zip, and its content. None if the LMS cannot deliver it."""
    if place.lms != "canvas":
        return f"{place.prefix}{lab}.html", page
    # Canvas shows the feedback under the name of the student's own file, so it must be of that type.
    wrap = WRAPPERS.get(PurePosixPath(place.attachment.lower()).suffix)
    return (place.prefix + place.attachment, wrap(lab, page)) if wrap else None


def _in_notebook(lab: str, page: bytes) -> bytes:
    """As a cell's output. Jupyter would apply the page's styles to its whole window, so they are left out."""
    body = _body(page)
    shown = {"text/html": body.decode_contents(), "text/plain": _text(page)}
    output = {"output_type": "display_data", "data": shown, "metadata": {}}
    cell = {
        "cell_type": "code",
        "source": f"# Feedback on {lab}. Running this cell would clear it.",
        "outputs": [output],
    }
    cells: list[object] = [{**cell, "metadata": {}, "execution_count": None}]
    metadata = {"kernelspec": {"display_name": "Python 3", "language": "python", "name": "python3"}}
    return json.dumps({"cells": cells, "metadata": metadata, "nbformat": 4, "nbformat_minor": 4}).encode()


def _in_zip(lab: str, page: bytes) -> bytes:
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr(f"{lab}.html", page)
    return packed.getvalue()


def _body(page: bytes) -> Any:
    from bs4 import BeautifulSoup  # Slow to import.

    soup = BeautifulSoup(page.decode(), "html.parser")
    for tag in soup(["head", "style", "title", "meta"]):
        tag.extract()
    return soup


def _text(page: bytes) -> str:
    body = _body(page)
    for cell in body(["td", "th"]):
        cell.append("  ")
    return re.sub(r"\n\s*\n", "\n\n", body.get_text()).strip() + "\n"


WRAPPERS = {
    ".ipynb": _in_notebook,
    ".zip": _in_zip,
    ".html": lambda lab, page: page,
    ".py": lambda lab, page: textwrap.indent(_text(page), "# ").encode(),
    **dict.fromkeys((".txt", ".md", ".json"), lambda lab, page: _text(page).encode()),
}
