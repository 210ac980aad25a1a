"""TCGA-Reports: its credit, how to recognise it, and its download."""

import hashlib
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import pandas as pd
import pooch
import requests

from course.corpus.store import Origin
from course.errors import CourseError
from course.terminal import progress

CREDIT = (
    "TCGA-Reports, by J. Kefeli and N. Tatonetti, Patterns 5(3):100933 (2024), "
    "from the reports of The Cancer Genome Atlas."
)
PUBLISHER = (
    "https://raw.githubusercontent.com/tatonetti-lab/tcga-path-reports/"
    "4e22e8a68dbcefca211a5c15905082da94bb66a5/"
)
# Of a "barcode,label" line for each of the 9,523 reports, in the publisher's order.
FULL_DIGEST = "dbe99d9d0f1e01d073b3b37e1762281149eb3042f5ab995174e484e98f40da8c"


@dataclass(frozen=True)
class Download:
    path: str
    size: int
    sha256: str


REPORTS = Download(
    "TCGA_Reports.csv.zip", 10_913_820, "bbbc0ee0c75d8feb0bb246b4fa40e8e29bba9775d4a9e4f41e0b73a7955e1c12"
)
LABELS = Download(
    "data/tcga_metadata/tcga_patient_to_cancer_type.csv",
    209_548,
    "acb7ac3aba8b2daa69aab493e94f06c289b1f3365a0bd07e09222b9c4af791b3",
)


def origin_of(reports: pd.DataFrame) -> Origin:
    lines = "".join(reports["barcode"] + "," + reports["label"] + "\n")
    if hashlib.sha256(lines.encode()).hexdigest() == FULL_DIGEST:
        return Origin("the whole of TCGA-Reports", synthetic=False, full=True, credit=CREDIT)
    if reports["barcode"].str.startswith("TCGA-").any():
        return Origin("imported TCGA reports", synthetic=False, full=False, credit=CREDIT)
    return Origin("imported reports", synthetic=False, full=False, credit="Supplied by the course's staff.")


def download(file: Download, cache: Path) -> Path:
    """The cached copy of `file`, downloaded first if it is absent or fails its checksum."""
    url, name = PUBLISHER + file.path, Path(file.path).name

    def with_progress(url: str, target: str, owner: object) -> None:
        with progress(f"Downloading {name}", file.size) as advance:
            pooch.HTTPDownloader(progressbar=_Bar(advance, file.size), chunk_size=2**16)(url, target, owner)

    pooch.get_logger().setLevel("WARNING")
    try:
        return Path(pooch.retrieve(url, f"sha256:{file.sha256}", name, cache, downloader=with_progress))
    except requests.HTTPError as error:
        cause = f"the server refused ({str(error).partition(' for url')[0]})"
    except requests.RequestException as error:
        cause = f"the connection failed or broke off ({type(error).__name__})"
    except ValueError:
        cause = "what arrived has the wrong checksum, so it is damaged or is another file"
    raise CourseError(
        f"Could not download {url}: {cause}. The corpus in use has not changed. Try again, or get the files "
        "another way and run: course data import FILE --labels FILE"
    )


@dataclass
class _Bar:
    """The part of tqdm's interface that pooch drives."""

    advance: Callable[[int], None]
    left: int

    def update(self, size: int) -> None:
        step = min(size, self.left)
        self.left -= step
        self.advance(step)

    def reset(self) -> None: ...

    def close(self) -> None: ...
