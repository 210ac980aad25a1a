"""Progress for long cells."""

import html
import os
import time
from collections.abc import Iterable, Iterator
from typing import TypeVar

T = TypeVar("T")


def is_static() -> bool:
    """True while solutions/ is built or compared, where output must be the same on every run."""
    return bool(os.environ.get("HELD_OUT_STATIC"))


def progress(steps: Iterable[T], label: str) -> Iterator[T]:
    """Loop over `steps` with a bar and the time left. It needs no widgets, so it shows everywhere."""
    from IPython.core.getipython import get_ipython
    from IPython.display import HTML, display

    items = list(steps)
    if is_static() or get_ipython() is None:
        yield from items
        return
    bar = display(HTML(""), display_id=True)
    started, drawn = time.monotonic(), -1.0
    for done, item in enumerate(items):
        elapsed = time.monotonic() - started
        if bar and elapsed - drawn > 0.2:
            left = f", about {elapsed / done * (len(items) - done):.0f} s left" if done else ""
            meter = f'<progress value="{done}" max="{len(items)}"></progress>'
            bar.update(HTML(f"{meter} {html.escape(label)}: {done} of {len(items)}{left}"))
            drawn = elapsed
        yield item
    if bar:
        bar.update(HTML(f"<small>{html.escape(label)}: done in {time.monotonic() - started:.0f} s</small>"))
