"""source/ -> release/ and solutions/."""

import contextlib
from collections.abc import Iterator, Sequence
from pathlib import Path

from course.assignments.release import release_files
from course.authoring.content import remove
from course.authoring.generate import generated_files, is_written, release_text
from course.authoring.notebooks import Master, without_assignments
from course.authoring.solution import is_current, solution_text
from course.authoring.threads import two_at_a_time
from course.errors import CourseError
from course.files import write_whole
from course.folder import Course
from course.generated import GRADERS
from course.lab.files import own_files


@contextlib.contextmanager
def noting(faults: list[str]) -> Iterator[None]:
    """An error ends only this block, and joins the `faults`."""
    try:
        yield
    except CourseError as error:
        faults.append(str(error))


def build_labs(course: Course, labs: Sequence[str], *, run: bool = True, force: bool = False) -> list[Path]:
    """Returns the files that changed. A faulty lab does not stop the others; its error comes last."""
    changed = orphans(course)
    for path in changed:
        remove(course.root, path)
    faults: list[str] = []
    stale = []

    def update(files: dict[Path, bytes]) -> None:
        for path, content in files.items():
            if not is_written(path, content):
                write_whole(path, content)
                changed.append(path)

    def run_lab(master: Master) -> None:
        with noting(faults):
            update({course.solution(master.lab): solution_text(master).encode()})

    for lab in labs:
        with noting(faults):
            if course.is_assignment(lab):
                update(release_files(course, lab))
                continue
            master = Master(course, lab)
            update({course.release(lab): release_text(master).encode()} | generated_files(master))
            if run and (force or not is_current(master)):
                stale.append(master)
    two_at_a_time("Running solutions", run_lab, stale)
    if faults:
        raise CourseError("\n\n".join(sorted(faults)))
    return sorted(changed)


def orphans(course: Course) -> list[Path]:
    """Generated files whose lab, or whose original, has left source/."""
    folders = (path for side in ("release", "solutions") for path in course.root.glob(f"{side}/*/"))
    built: list[Path] = []
    for lab in without_assignments(course, sorted({path.name for path in folders})):
        release, solution = course.release(lab), course.solution(lab)
        if lab not in course.labs:
            built += filter(Path.is_file, (release, solution, course.reference(lab)))
        # A file that we copied is the same on both sides. Any other is somebody's work.
        for name, _ in own_files(release.parent, lab).items() & own_files(solution.parent, lab).items():
            if not course.source(lab).with_name(name).is_file():
                built += [release.with_name(name), solution.with_name(name)]
    for name, text in GRADERS.items():
        for grader in course.root.glob(f"grader_tests/*/test_{name}.py"):
            source = course.source(grader.parent.name)
            is_dropped = not source.is_file() or f"def {name}(".encode() not in source.read_bytes()
            built += [grader] if is_dropped and is_written(grader, text.encode()) else []
    return sorted(built)
