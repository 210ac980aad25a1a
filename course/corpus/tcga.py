"""TCGA-Reports: its credit, its barcodes, how to recognise it, and its download."""

import hashlib
import re
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import urljoin

import pandas as pd
import requests

from course.corpus.identity import FULL_NAME
from course.corpus.store import Origin
from course.errors import CourseError
from course.files import write_whole
from course.terminal import progress

CREDIT = (
    "TCGA-Reports, by J. Kefeli and N. Tatonetti, Patterns 5(3):100933 (2024), "
    "from the reports of The Cancer Genome Atlas."
)
PUBLISHER = (
    "https://raw.githubusercontent.com/tatonetti-lab/tcga-path-reports/"
    "4e22e8a68dbcefca211a5c15905082da94bb66a5/"
)
BARCODE_HEADINGS = ("barcode", "patient_filename", "patient filename", "patient_id", "patient id")
# What follows the patient names a file or a sample.
BARCODE = re.compile(r"([A-Z0-9]+-[A-Z0-9]+-[A-Z0-9]+)(?:[.-][\w.-]*)?")
# Of a "barcode,label" line for each of the 9,523 reports, in the publisher's order.
FULL_DIGEST = "dbe99d9d0f1e01d073b3b37e1762281149eb3042f5ab995174e484e98f40da8c"


@dataclass(frozen=True)
class PublishedFile:
    path: str  # Under PUBLISHER, or a whole address.
    size: int
    sha256: str

    def is_intact(self, content: bytes) -> bool:
        return hashlib.sha256(content).hexdigest() == self.sha256


REPORTS = PublishedFile(
    "TCGA_Reports.csv.zip", 10_913_820, "bbbc0ee0c75d8feb0bb246b4fa40e8e29bba9775d4a9e4f41e0b73a7955e1c12"
)
LABELS = PublishedFile(
    "data/tcga_metadata/tcga_patient_to_cancer_type.csv",
    209_548,
    "acb7ac3aba8b2daa69aab493e94f06c289b1f3365a0bd07e09222b9c4af791b3",
)
# A pinned copy of the Genomic Data Commons' table of tissue source sites.
SITES = PublishedFile(
    "https://raw.githubusercontent.com/IARCbioinfo/TCGA_platypus-nf/"
    "765a53ff6ea5d8479bd759668bac81385b8abe9c/data/tissueSourceSite.tsv",
    46_805,
    "12644c799c4ebce12d474186c5711f3c6d4f45cc64134c7ab24add53c70b7fe6",
)


def patient_in(barcode: str) -> str:
    """The barcode's first three parts, or "" if it is no barcode."""
    match = BARCODE.fullmatch(barcode.upper())
    return match[1] if match else ""


def site_in(barcode: str) -> str:
    return barcode.split("-")[1]


def origin_of(reports: pd.DataFrame) -> Origin:
    lines = "".join(reports["barcode"] + "," + reports["label"] + "\n")
    if hashlib.sha256(lines.encode()).hexdigest() == FULL_DIGEST:
        return Origin(FULL_NAME, synthetic=False, full=True, credit=CREDIT)
    if reports["barcode"].str.startswith("TCGA-").any():
        return Origin("imported TCGA reports", synthetic=False, full=False, credit=CREDIT)
    return Origin("imported reports", synthetic=False, full=False, credit="Supplied by the course's staff.")


def download(file: PublishedFile, cache: Path) -> Path:
    """The cached copy of `file`, downloaded first if it is absent or fails its checksum."""
    url, path = urljoin(PUBLISHER, file.path), cache / Path(file.path).name
    if path.is_file() and file.is_intact(path.read_bytes()):
        return path
    content = b""
    try:
        response = requests.get(url, stream=True, timeout=30)
        with response, progress(f"Downloading {path.name}", file.size) as advance:
            response.raise_for_status()
            for chunk in response.iter_content(2**16):
                content += chunk
                if len(content) > file.size:  # It is another file, and may have no end.
                    break
                advance(len(chunk))
    except requests.HTTPError:
        cause = f"the server refused ({response.status_code} {response.reason})"
    except requests.RequestException as error:
        cause = f"the connection failed or broke off ({type(error).__name__})"
    else:
        if file.is_intact(content):
            write_whole(path, content)
            return path
        cause = "what arrived has the wrong checksum, so it is damaged or is another file"
    raise CourseError(f"Could not download {url}: {cause}.")
