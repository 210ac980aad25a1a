"""Where the engine runs: on this machine, or on a Dask cluster. Either way it is the same function."""

import logging
import pickle
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from importlib.metadata import version
from typing import Any

from course.errors import CourseError
from course.folder import Course
from course.grading import engine
from course.grading.bundle import Bundle
from course.results import Result

# A worker with other versions of these could give other scores.
MUST_MATCH = ("held-out", "numpy", "pandas", "scikit-learn", "scipy")


@dataclass(frozen=True)
class GradingPlace:
    # Takes the student, their files and a result to reuse. It waits for the result, and is thread-safe.
    grade: Callable[[str, dict[str, bytes], Result | None], Result]
    jobs: int  # How many calls to make at once.


@contextmanager
def on_this_machine(bundle: Bundle, jobs: int) -> Iterator[GradingPlace]:
    try:
        if jobs:
            engine.guards_lacking(bundle.require_isolation)
            engine.warm_up(jobs)
        yield GradingPlace(lambda _, *job: engine.grade(bundle, *job), max(jobs, 1))
    except BaseException:
        engine.close_workers()  # Otherwise they stay warm until the program ends.
        raise


@contextmanager
def in_kernels(course: Course, lab: str, jobs: int, config: Any = None) -> Iterator[GradingPlace]:
    """For an ordinary assignment."""
    from course.assignments.grading import Grader  # nbgrader takes seconds to import.

    grader = Grader(course, lab, config)
    try:
        yield GradingPlace(lambda s, files, _: grader.grade(files, course.submitted(s, lab)), max(jobs, 1))
    finally:
        grader.stopping.set()


def _grade_there(bundle: Bundle, packed: bytes, versions: dict[str, str]) -> Result:
    # Checked with every task, since workers may join at any time.
    for name, ours in versions.items():
        if version(name) != ours:
            raise CourseError(
                f"A cluster worker has {name} {version(name)}, and this machine has {ours}. "
                "Install the same requirements on both."
            )
    return engine.grade(bundle, *pickle.loads(packed))


def _connect(address: str) -> Any:
    try:
        from distributed import Client
    except ImportError:
        raise CourseError("--scheduler needs Dask. Install it: pip install 'held-out[cluster]'") from None
    logging.getLogger("distributed.client").setLevel(logging.CRITICAL)
    try:
        client = Client(address, set_as_default=False)
    except (OSError, ValueError, TypeError) as error:
        raise CourseError(
            f"No Dask scheduler answers at {address} ({error}). Check what `dask scheduler` printed."
        ) from None
    if not client.nthreads():
        client.close()
        raise CourseError(f"The scheduler at {address} has no workers. Start one: dask worker {address}")
    return client


@contextmanager
def on_cluster(bundle: Bundle, address: str, jobs: int | None) -> Iterator[GradingPlace]:
    versions = {name: version(name) for name in MUST_MATCH}
    with _connect(address) as client:
        with warnings.catch_warnings(action="ignore"):  # Dask warns of a large task.
            # Sent once. Unlike scattered data, a task's result is made again if every worker with it dies.
            sent = client.submit(pickle.loads, pickle.dumps(bundle), pure=False)

        def grade(_: str, files: dict[str, bytes], previous: Result | None) -> Result:
            from distributed import CancelledError

            try:
                # As bytes, so that Dask does not look inside for keys of its own.
                packed = pickle.dumps((files, previous))
                return client.submit(_grade_there, sent, packed, versions, pure=False).result()
            except Exception as error:
                if client.status == "running" and not isinstance(error, CancelledError):
                    raise
                raise CourseError(
                    f"Lost the scheduler at {address}. What was graded is kept; run the command again."
                ) from None

        yield GradingPlace(grade, jobs or 2 * sum(client.nthreads().values()))
