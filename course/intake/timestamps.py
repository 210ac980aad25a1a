"""When work came in: in timestamp.txt, as nbgrader keeps it, and as an LMS writes it."""

import re
from contextlib import suppress
from datetime import UTC, datetime, tzinfo
from itertools import product

from course.errors import CourseError
from course.tables import fold
from course.text import decode_text

NAME = "timestamp.txt"
EXAMPLE = "2026-01-30 15:00:00.000000 UTC"
DATES = ("%Y-%m-%d", "%d %B %Y", "%b %d %Y", "%B %d %Y", "%d %b %Y")
CLOCKS = ("-%H-%M-%S", " %I:%M %p", " %H:%M", " %H:%M:%S")


def read_stamp(content: bytes, where: object) -> datetime:
    """The time in a timestamp.txt. Without a zone it is local, like any time that staff type."""
    text = decode_text(content)[0].strip()
    iso = re.sub(r" (?=[+-]\d\d:?\d\d$)", "", re.sub("UTC$|GMT$", "+00:00", text))
    with suppress(ValueError, OverflowError):
        if ":" in text:
            time = datetime.fromisoformat(iso)
            return time.astimezone(UTC) if time.tzinfo else time
    raise CourseError(f"{where} holds {text[:60]!r}, not a time. Write it like {EXAMPLE}")


def from_lms(written: str) -> str:
    """In ISO 8601, or empty. Only English can be read, and no LMS gives the zone."""
    text = re.sub(r"^[a-z]+day |\.|(?<=sep)t\b", "", fold(written.replace(",", " ")))
    # Brightspace does not pad the hour, so strptime would read "102 AM" as two minutes past ten.
    text = re.sub(r"(?<=\d{4}) (\d{1,2})[:_]?(\d\d) ?([ap]m)?$", r" \1:\2 \3", text).strip()
    for date, clock in product(DATES, CLOCKS) if text else ():
        with suppress(ValueError):
            return datetime.strptime(text, date + clock).isoformat()
    return ""


def in_utc(time: datetime, zone: tzinfo | None) -> datetime | None:
    """None if neither `time` nor `zone` says where the clock stood."""
    return time.replace(tzinfo=time.tzinfo or zone).astimezone(UTC) if time.tzinfo or zone else None


def stamp_text(time: datetime) -> str:
    return f"{time.astimezone(UTC):%Y-%m-%d %H:%M:%S.%f} UTC"
