"""Writes the students' website: pages to read, the kit to download, and the labs in JupyterLite."""

import importlib.util
import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path

from course.authoring.content import Files
from course.authoring.gates.kit import secrets_in_files
from course.authoring.kit import GUIDE, kit_files
from course.authoring.notebooks import without_assignments
from course.errors import CourseError
from course.files import write_files
from course.folder import Course
from course.reader import zips
from course.releases import labs_for_kit, release
from course.site.lite import SETTINGS, lite_sources
from course.site.pages import THEME, page_sources
from course.stored import Format

# What the last build wrote. Other files, such as CNAME or .git, are left alone.
RECORD = "held-out-site.json"
STORED = Format(1, "Give --out a new folder.")
EXTRA = ("jupyterlite_core", "jupyterlite_pyodide_kernel", "sphinx", "furo", "myst_parser")


def write_site(course: Course, out: Path, labs: Sequence[str]) -> None:
    if lacking := [name for name in EXTRA if importlib.util.find_spec(name) is None]:
        raise CourseError(
            f"The website needs the extra `site`, and {lacking[0]} is not installed. "
            "In the course folder, run: python -m pip install -r requirements.txt"
        )
    earlier, chosen = _written_earlier(out), without_assignments(course, labs_for_kit(course, labs))
    if not chosen:
        raise CourseError("The website shows labs only. Give out ordinary assignments with `course kit`.")
    kit = kit_files(course, labs)
    pages = page_sources(course, chosen, kit[GUIDE].decode())
    if faults := list(secrets_in_files(course, pages)):
        raise CourseError("\n".join(["No website was written.", *faults]))
    with tempfile.TemporaryDirectory(prefix="held-out-site-") as folder:
        site = Path(folder, "site")  # The temporary folder's own mode would keep a web server out.
        _run(THEME, pages, "sphinx", "--quiet", "--doctree-dir", "_doctrees", ".", str(site))
        lite = lite_sources(course, chosen, kit)
        _run(SETTINGS, lite, "jupyterlite_core", "build", "--output-dir", f"{site}/lite")
        # Without .nojekyll, GitHub Pages would leave out the folders that start with _.
        write_files(site, {"held-out-kit.zip": zips.pack(kit), ".nojekyll": b""})
        _publish(site, out, earlier)
    release(course, labs, in_kit=True)


def _run(settings: Path, sources: Files, module: str, *arguments: str) -> None:
    """Runs a builder in a folder that holds its settings and sources."""
    with tempfile.TemporaryDirectory() as work:
        shutil.copytree(settings, work, ignore=shutil.ignore_patterns("*.md"), dirs_exist_ok=True)
        write_files(Path(work), sources)
        command = [sys.executable, "-m", module, *arguments]
        done = subprocess.run(command, cwd=work, capture_output=True, errors="replace")
    if done.returncode:
        said = "\n".join((done.stdout + done.stderr).strip().splitlines()[-12:])
        raise CourseError(f"No website was written, because {module} failed. It said:\n{said}")


def _written_earlier(out: Path) -> list[str]:
    if not (out / RECORD).is_file():
        if any(not path.name.startswith(".") and path.name != "CNAME" for path in out.glob("*")):
            raise CourseError(f"{out} holds other files, and is no earlier website. Give --out a new folder.")
        return []
    entries = STORED.read(out / RECORD, dict[str, list[str]]).get("entries", [])
    return [path.name for path in out.iterdir() if path.name in entries]


def _publish(site: Path, out: Path, earlier: list[str]) -> None:
    """Remove what the last build wrote, so that a lab that is taken back leaves the website."""
    STORED.write(out / RECORD, {"entries": sorted({*os.listdir(site), *earlier})})
    for path in (out / name for name in earlier):
        shutil.rmtree(path) if path.is_dir() else path.unlink()
    shutil.copytree(site, out, dirs_exist_ok=True)
