"""One writer at a time. The system frees the lock when its holder dies, so none is ever left behind."""

from collections.abc import Iterator
from contextlib import contextmanager

from course.errors import CourseError
from course.folder import Course


@contextmanager
def exclusive(course: Course) -> Iterator[None]:
    """Hold the course's lock, or say that it is busy. The holder may take it again."""
    from filelock import FileLock, Timeout

    lock = FileLock(course.root.resolve() / ".gradebook.lock", is_singleton=True)
    try:
        lock.acquire(timeout=0.5)
    except Timeout:
        raise CourseError(
            f"{course.gradebook} is busy: another command is grading or handing out scores. "
            "Run this one again when it has finished."
        ) from None
    try:
        yield
    finally:
        lock.release()
