"""What the commands that show or send out scores need first."""

from course.errors import CourseError
from course.folder import Course
from course.gradebook.standings import Standing, standings


def graded_class(course: Course, lab: str) -> list[Standing]:
    everybody = standings(course, lab)
    if not any(standing.result for standing in everybody):
        raise CourseError(f"Nothing of {lab} is graded as it now stands. Run: course grade {lab}")
    return everybody
