"""Terminal output. Results go to stdout, progress and warnings to stderr, and users' text stays text."""

import json
import logging
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

import click

CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
# Under an nbgrader command, what we say goes to its log, which formgrader's buttons show.
LOG: ContextVar[logging.Logger | None] = ContextVar("log", default=None)


def printable(text: object) -> str:
    """Spell out escape codes, so that a file name or a message cannot drive the terminal."""
    return CONTROL.sub(lambda match: ascii(match[0])[1:-1], str(text))


def some(names: Sequence[str], most: int = 20) -> str:
    return ", ".join(names[:most]) + (f" and {len(names) - most:,} more" if len(names) > most else "")


def listing(lines: Sequence[str], most: int, heading: str = "") -> str:
    """One below the other, indented under the heading if there is one."""
    shown = [*lines[:most], f"and {len(lines) - most:,} more"] if len(lines) > most else lines
    return "\n  ".join([heading, *shown]) if heading else "\n".join(shown)


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def say(text: object = "") -> None:
    if log := LOG.get():
        log.info(printable(text))
    else:
        click.echo(printable(text))


def warn(*texts: object) -> None:
    for text in map(printable, texts):
        if log := LOG.get():
            log.warning(text)
        else:
            click.secho(text, err=True, fg="yellow")


def say_json(document: Any) -> None:
    click.echo(json.dumps(document, indent=2))


def say_table(header: Sequence[str], rows: Iterable[Sequence[object]], title: str | None = None) -> None:
    from rich import box
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    table = Table(title=title and Text(printable(title)), title_justify="left", box=box.SIMPLE_HEAD)
    for name in header:
        table.add_column(Text(printable(name)), overflow="fold")
    for row in rows:
        table.add_row(*(Text(printable(value)) for value in row))
    console = Console()
    if not console.is_terminal:
        console.width = 160  # A log has no window to fit.
    console.print(table)


@contextmanager
def progress(label: str, total: float | None) -> Iterator[Callable[..., None]]:
    """A progress bar. Call what it yields after each step, or with the size of the step."""
    from rich.console import Console
    from rich.markup import escape
    from rich.progress import MofNCompleteColumn, Progress

    columns = (*Progress.get_default_columns(), MofNCompleteColumn())
    with Progress(*columns, console=Console(stderr=True), refresh_per_second=4, redirect_stdout=False) as bar:
        task = bar.add_task(escape(printable(label)), total=total)
        yield lambda step=1: bar.advance(task, step)
