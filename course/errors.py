"""The one error that users see."""

import difflib
from collections.abc import Iterable


class CourseError(Exception):
    """Bad input or a state the user can fix. The text names the file, the cause and the next step."""


def did_you_mean(typed: str, known: Iterable[str], otherwise: str) -> str:
    close = difflib.get_close_matches(typed, known, n=1)
    return f"Did you mean {close[0]}?" if close else otherwise
