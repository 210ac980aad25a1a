"""Authors' jobs mostly wait for a kernel or a grader, so two run side by side."""

import gc
from collections.abc import Callable, Collection
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

from course.terminal import progress

Job = TypeVar("Job")
Returned = TypeVar("Returned")


def two_at_a_time(label: str, work: Callable[[Job], Returned], items: Collection[Job]) -> list[Returned]:
    if not items:
        return []
    # Python 3.11 can collect garbage in the middle of ast.parse, which lets another thread's parse in, and
    # the first then fails (CPython gh-106905). A lock would miss the parses that libraries make.
    gc.disable()
    try:
        outcomes = []
        with progress(label, len(items)) as advance, ThreadPoolExecutor(2) as pool:
            for outcome in pool.map(work, items):
                gc.collect(1)  # Only what is new: quick, and enough to keep memory flat.
                outcomes.append(outcome)
                advance()
        return outcomes
    finally:
        gc.enable()
