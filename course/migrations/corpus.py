"""Release 1.0 wrote no corpus.json. Its sealed results tell how large the sealed test set was."""

import json
import sqlite3
from collections.abc import Iterator
from contextlib import closing, suppress
from pathlib import Path


def sealed_size(root: Path) -> tuple[int, int] | None:
    """The reports and the sites behind the first stored sealed score."""
    for text in _stored_results(root):
        with suppress(ValueError, KeyError, TypeError, AttributeError):  # Its own reader reports damage.
            stored = json.loads(text)
            for puzzle in stored.get("result", stored)["puzzles"].values():
                if puzzle["sealed"]:
                    return int(puzzle["details"]["reports"]), int(puzzle["details"]["sites"])
    return None


def _stored_results(root: Path) -> Iterator[bytes | str]:
    """The seal records first, since those scores have gone out."""
    yield from (path.read_bytes() for path in sorted(root.glob("seals/*/[!.]*.json")))
    if (gradebook := root / "gradebook.db").is_file():
        query = """SELECT result FROM held_out_result WHERE instr(result, '"sites"')"""
        with suppress(sqlite3.Error), closing(sqlite3.connect(gradebook, timeout=30)) as database:
            yield from (result for (result,) in database.execute(query))
