"""How many workers a run has, and their early start. It must import little, since they wait for it."""

import os

from course.folder import Course
from course.grading import engine


def processors() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def start_early(course: Course, lab: str, jobs: int | None, force: bool) -> None:
    """A first or forced run surely needs workers. They load their libraries while we plan."""
    handed_in = {path.parent for path in course.root.glob(f"submitted/[!.]*/{lab}/*")}
    is_first = not any(course.root.glob(f"autograded/*/{lab}"))
    if (is_first or force) and not course.is_assignment(lab):
        engine.warm_up(min(jobs or processors(), len(handed_in)))
