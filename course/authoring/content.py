"""A release as a course folder sees it: the files that it brings, and its wheel."""

import contextlib
import importlib.metadata
import os
import shutil
import sys
import tomllib
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path

import jinja2

from course import __version__
from course.authoring.wheel import pack_wheel
from course.errors import CourseError
from course.grading.digests import files_under

PACKAGE = Path(__file__).resolve().parents[1]
CONTENT = "course/content/"
TEMPLATES = {"README.md": "README.md", ".github/workflows/validate.yml": "validate.yml"}
PYTHON = "{}.{}".format(*sys.version_info)

Files = dict[str, bytes]  # By path from the course folder, with forward slashes.


@dataclass(frozen=True)
class Distribution:
    version: str
    package: Mapping[str, bytes]  # What its wheel installs.

    def files(self) -> Files:
        """What it writes into a course, vendor/ and .gitignore apart."""
        files = {n.removeprefix(CONTENT): data for n, data in self.package.items() if n.startswith(CONTENT)}
        files.pop(".gitignore", None)
        for name, source in TEMPLATES.items():
            if text := self.package.get(f"course/authoring/templates/{source}"):
                files[name] = text.replace(b"PYTHON_VERSION", PYTHON.encode())
        return files

    def wheel(self) -> tuple[str, bytes]:
        """Its name and content, so that TAs and CI can install it with no access to where it came from."""
        installed = importlib.metadata.distribution("held-out")
        about = {name: installed.read_text(name) or "" for name in ("METADATA", "entry_points.txt")}
        about["METADATA"] = about["METADATA"].replace(
            f"\nVersion: {installed.version}\n", f"\nVersion: {self.version}\n"
        )
        about["licenses/LICENSE"] = self.package[f"{CONTENT}LICENSE"].decode()
        return pack_wheel(f"held_out-{self.version}", self.package, about)


def this_release() -> Distribution:
    package = read_files(PACKAGE.parent, ["course"])
    if (packaged := PACKAGE / "content").is_dir():
        content = read_files(packaged, set(os.listdir(packaged)) - {"__pycache__"})  # pip compiles it.
    elif (PACKAGE.parent / "source").is_dir():
        project = tomllib.loads((PACKAGE.parent / "pyproject.toml").read_text(encoding="utf-8"))
        entries = project["tool"]["hatch"]["build"]["targets"]["wheel"]["hooks"]["custom"]["content"]
        content = read_files(PACKAGE.parent, entries)
    else:
        raise CourseError(f"{packaged} is missing from this installation. Install Held Out again.")
    return Distribution(__version__, package | {CONTENT + name: data for name, data in content.items()})


def template(name: str) -> str:
    return (PACKAGE / "authoring" / "templates" / name).read_text(encoding="utf-8")


def filled(text: str, **values: object) -> str:
    """A Jinja template of plain text or Markdown."""
    return jinja2.Template(text, trim_blocks=True, keep_trailing_newline=True).render(values)


def read_files(home: Path, entries: Iterable[str]) -> Files:
    """These files and folders of `home`, less caches and the hidden files inside them."""
    files = {}
    for entry in entries:
        if (home / entry).is_file():
            files[entry] = (home / entry).read_bytes()
        files |= {f"{entry}/{name}": content for name, content in files_under(home / entry).items()}
    return files


def remove(home: Path, path: Path) -> None:
    """A file, and the folders of `home` that this leaves empty."""
    path.unlink(missing_ok=True)
    shutil.rmtree(path.with_name("__pycache__"), ignore_errors=True)
    with contextlib.suppress(OSError):
        for folder in path.relative_to(home).parents[:-1]:
            (home / folder).rmdir()
