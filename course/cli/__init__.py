"""The `course` command. Each module here is one command, and imports its work late so --help is quick."""

import atexit
import errno
import gc
import pkgutil
import sys
from importlib import import_module
from typing import Any

import click

from course import __version__
from course.errors import CourseError
from course.terminal import printable


class Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return sorted(module.name for module in pkgutil.iter_modules(__path__))

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in self.list_commands(ctx):
            return None
        return getattr(import_module(f"{__name__}.{cmd_name}"), cmd_name)

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except CourseError as error:
            raise click.ClickException(printable(error)) from None
        except OSError as error:
            if error.errno == errno.EPIPE:
                raise
            advice = "Free some space" if error.errno in (errno.ENOSPC, errno.EDQUOT) else "Fix that"
            cause = f"{error.filename}: {error.strerror}" if error.filename else error
            raise click.ClickException(printable(f"{cause}. {advice} and run the command again.")) from None


@click.group(cls=Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__)
def main() -> None:
    """Run the Held Out lab course. A grading week is: collect, grade, mark, export, feedback."""
    gc.set_threshold(50_000)  # Importing nbgrader makes many objects and little garbage.
    atexit.register(gc.freeze)  # And Python need not search them for garbage as it ends.
    # jsonschema would spend two seconds building this optional grammar of IRIs, which notebooks do not use.
    sys.modules.setdefault("rfc3987_syntax", None)  # type: ignore[arg-type]
