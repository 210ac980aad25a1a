"""One writer at a time. The system frees the lock when its holder dies, so none is ever left behind."""

from contextlib import AbstractContextManager

from course.errors import CourseError
from course.folder import Course


def exclusive(course: Course) -> AbstractContextManager[object]:
    """Hold the course's lock, or say that it is busy. The holder may take it again."""
    from filelock import FileLock, Timeout

    lock = FileLock(course.root.resolve() / ".gradebook.lock", is_singleton=True)
    try:
        return lock.acquire(timeout=0.5)
    except Timeout:
        raise CourseError(
            f"{course.gradebook} is busy: another command is grading or handing out scores. "
            "Run this one again when it has finished."
        ) from None
