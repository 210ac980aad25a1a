"""An author's own answers, as a student would hand them in."""

from collections.abc import Mapping

from course.authoring.excerpt import KnownAnswer
from course.authoring.notebooks import Master, built_release, grade_id, notebook_text
from course.errors import CourseError
from course.folder import Course


def reference_answers(course: Course, lab: str) -> dict[str, str]:
    return Master(course, lab).answers


def known_answers(course: Course, lab: str) -> list[KnownAnswer]:
    return Master(course, lab).known


def notebook_with(course: Course, lab: str, answers: Mapping[str, str]) -> bytes:
    """The release, with `answers` typed into the cells of those puzzles or written questions."""
    notebook = built_release(course, lab)
    cells = {grade_id(cell): cell for cell in notebook["cells"]}
    for name, text in answers.items():
        if name not in cells:
            raise CourseError(f"{course.release(lab)} has no cell named {name}. Run: course build {lab}")
        cells[name]["source"] = text.splitlines(keepends=True)
    return notebook_text(notebook).encode()
