"""Authors' jobs mostly wait for a kernel or a grader, so two run side by side."""

import gc
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

Item = TypeVar("Item")
Outcome = TypeVar("Outcome")


def two_at_a_time(work: Callable[[Item], Outcome], items: Iterable[Item]) -> Iterator[Outcome]:
    # Python 3.11 can collect garbage in the middle of ast.parse, which lets another thread's parse in, and
    # the first then fails (CPython gh-106905). A lock would miss the parses that libraries make.
    was_collecting = gc.isenabled()
    gc.disable()
    pool = ThreadPoolExecutor(2)
    try:
        for outcome in pool.map(work, items):
            gc.collect(1)  # Only what is new: quick, and enough to keep memory flat.
            yield outcome
    finally:
        pool.shutdown(cancel_futures=True)
        if was_collecting:
            gc.enable()
