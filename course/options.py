"""Arguments and options that several commands share, with the guard on every path that they write to."""

import functools
import os
from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from course.errors import CourseError
from course.folder import Course, is_own_name

INPUT = click.Path(exists=True, dir_okay=False, path_type=Path)


class OutputPath(click.Path):
    """The type of an --out option. It gives a Path that is none of a course's own files."""

    def __init__(self, *, folder: bool = False, may_be_course: bool = False) -> None:
        super().__init__(file_okay=not folder, dir_okay=folder, readable=False, path_type=Path)
        self.may_be_course = may_be_course

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        path = Path(os.fsdecode(super().convert(value, param, ctx)))
        if not self.may_be_course and (path / "course.toml").is_file():
            raise CourseError(f"{path} is a course folder. Nothing was written. Name a folder of its own.")
        check_output(path)
        return path


json_option = click.option("--json", "as_json", is_flag=True, help="Print one JSON document.")
labs_argument = click.argument("labs", nargs=-1, metavar="[LAB]...")
folder_option = click.option(
    "--out", required=True, type=OutputPath(folder=True), metavar="DIR", help="The folder to write."
)


def lab_argument(command: Callable[..., None]) -> Callable[..., None]:
    """The command gets the course of the working directory, and the full name of its LAB."""

    @functools.wraps(command)
    def in_course(lab: str, **options: Any) -> None:
        course = Course.find()
        command(course, course.lab(lab), **options)

    return click.argument("lab")(in_course)


def early_options(command: Callable[..., None]) -> Callable[..., None]:
    """The two ways to send out a result that is not final."""
    provisional = "Also send what there is so far: no sealed score, verdict on typed numbers or answer key."
    despite = "Send a sealed lab's results while somebody else's extension is still running."
    command = click.option("--despite-extensions", is_flag=True, help=despite)(command)
    return click.option("--provisional", is_flag=True, help=provisional)(command)


def check_output(path: Path) -> None:
    # A link may lead into a course, and a course's own folder may be a link that leads out of it.
    for full in (Path(os.path.abspath(path)), Path(os.path.realpath(path))):
        for root in full.parents:
            if (root / "course.toml").is_file() and _is_own(parts := full.relative_to(root).parts):
                raise CourseError(
                    f"{path}: the course keeps {root / parts[0]} for its own files. "
                    "Nothing was written. Give another name, such as one in reports/."
                )


def _is_own(parts: tuple[str, ...]) -> bool:
    is_feedback_zip = parts[0] == "feedback" and len(parts) == 2 and parts[1].lower().endswith(".zip")
    return is_own_name(parts[0]) and not is_feedback_zip
