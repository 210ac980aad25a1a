"""The reports that notebooks work on: the training and validation sets of the corpus in use."""

import gzip
import os
import re
import zlib
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

from course.errors import CourseError
from course.lab.waiting import use_one_blas_thread
from course.stored import Format

if TYPE_CHECKING:
    import pandas as pd

COLUMNS = ["barcode", "site", "label", "text"]
OPEN_PILES = ("train", "validation")
SITE_TABLE = "sites.json"
SITE_COLUMNS = ["site", "name", "institution"]
PACKAGED = Path(__file__).parent / "reports"
LOOK_ALIKES = PACKAGED / "look_alikes.json"  # Pairs of labels that are hard to tell apart.
FIX = (
    "Students: install the kit again. Staff: choose the corpus again with "
    "`course data fetch`, `course data import` or `course data practice`."
)
STORED = Format(1, FIX)
ADD_SITES = (
    "Staff add one with `course data fetch` (TCGA-Reports) or `course data import --sites FILE`, "
    "and then give out a new kit."
)


class DataError(CourseError):
    """A stored file of the corpus cannot be used."""


def load(*piles: str) -> "pd.DataFrame":
    """The reports of "train", "validation" or both, in the order given: barcode, site, label and text."""
    import pandas as pd

    if not piles or any(not isinstance(pile, str) or pile not in OPEN_PILES for pile in piles):
        raise ValueError(
            'Use load("train"), load("validation") or load("train", "validation"). '
            "The test set is sealed: only the grader opens it."
        )
    use_one_blas_thread()
    folder = _folder()
    return pd.concat([read_pile(folder, pile) for pile in piles], ignore_index=True)


def load_sites() -> "pd.DataFrame":
    """A row for each training and validation site: its `name` in the site table, and its `institution`.

    The name is "" where the table lacks the site. The institution is the name with its spellings merged.
    """
    import pandas as pd

    return pd.DataFrame(read_stored(_site_table(), SITE_COLUMNS))


def familiar_sealed_share() -> float:
    """The share of the sealed reports whose institution also has a training or validation site."""
    return read_stored(_site_table(), ["familiar_sealed_share"])["familiar_sealed_share"]


def has_site_table() -> bool:
    return (_folder() / SITE_TABLE).is_file()


def _site_table() -> Path:
    if not has_site_table():
        raise DataError(f"This corpus has no table of sites and their institutions. {ADD_SITES}")
    return _folder() / SITE_TABLE


def describe() -> None:
    """Print which corpus this is, whom to credit, and the size of each set."""
    about = read_about(_folder())
    print(f"Corpus: {about['name']} ({'synthetic' if about['synthetic'] else 'real'} reports)")
    print(about["credit"])
    for pile, size in about["piles"].items():
        kept = "" if pile in OPEN_PILES else " (kept by the grader)"
        print(f"  {pile:<10} {size['reports']:>6,} reports from {size['sites']:>3} sites{kept}")


def _folder() -> Path:
    if given := os.environ.get("HELD_OUT_DATA"):
        return Path(given)
    chosen = chosen_corpus(root) if (root := course_root()) else None
    return chosen / "open" if chosen else PACKAGED


def course_root(start: Path = Path()) -> Path | None:
    here = start.absolute()
    return next((folder for folder in (here, *here.parents) if os.path.isfile(folder / "course.toml")), None)


def chosen_corpus(root: Path) -> Path | None:
    """The folder of the corpus that the course at `root` uses, or None for the packaged one."""
    return None if is_practice_forced() else stored_choice(root)


def is_practice_forced() -> bool:
    return os.environ.get("HELD_OUT_CORPUS") == "practice"


def stored_choice(root: Path) -> Path | None:
    choice = root / "data" / "in_use.json"
    if not choice.exists():
        return None
    name = read_stored(choice, ["corpus"])["corpus"]
    if not isinstance(name, str) or not re.fullmatch("practice|[0-9a-f]+", name):
        raise DataError(f"{choice} is damaged. {FIX}")
    return None if name == "practice" else choice.parent / name


def read_about(folder: Path) -> dict[str, Any]:
    return read_stored(folder / "about.json", ["id", "name", "synthetic", "full", "credit", "piles"])


def read_pile(folder: Path, pile: str) -> "pd.DataFrame":
    path = (folder / f"{pile}.json.gz").absolute()
    if not path.is_file():
        raise DataError(f"{path} is absent. {FIX}")
    status = path.stat()
    return _cached_pile(path, status.st_mtime_ns, status.st_size).copy()


@lru_cache(maxsize=3)
def _cached_pile(path: Path, *_version: int) -> "pd.DataFrame":
    import pandas as pd

    return pd.DataFrame(read_stored(path, COLUMNS))


def read_stored(path: Path, keys: list[str]) -> dict[str, Any]:
    # JSON, because a CSV reader takes site NA for a missing value and site 06 for the number 6.
    try:
        content = path.read_bytes()
        stored = STORED.parse(gzip.decompress(content) if path.suffix == ".gz" else content, path)
        return {key: stored[key] for key in keys}
    except CourseError as error:
        raise DataError(str(error)) from None
    except (gzip.BadGzipFile, zlib.error, EOFError, KeyError):
        raise DataError(f"{path} is damaged. {FIX}") from None
    except OSError as error:
        raise DataError(f"{path}: {error.strerror}. {FIX}") from None
