import click

from course.errors import CourseError
from course.folder import Course
from course.options import json_option, lab_argument
from course.terminal import say_json


@click.command()
@lab_argument
@click.option("--jobs", type=click.IntRange(1), metavar="N", help="Grade N at once. [default: one a core]")
@click.option("--student", "students", multiple=True, metavar="ID", help="Only this one. May be repeated.")
@click.option("--force", is_flag=True, help="Grade again even where nothing has changed.")
@json_option
@click.option("--scheduler", metavar="ADDRESS", help="Grade on this Dask cluster.")
def grade(
    course: Course,
    lab: str,
    jobs: int | None,
    students: tuple[str, ...],
    force: bool,
    as_json: bool,
    scheduler: str | None,
) -> None:
    """Grade whatever lies in submitted/ and has changed."""
    from course.batch.workers import start_early

    if not (students or scheduler):
        start_early(course, lab, jobs, force)

    from course.batch import summary
    from course.batch.run import grade_class
    from course.status import say_next

    try:
        run = grade_class(course, lab, students=students, jobs=jobs, force=force, scheduler=scheduler)
    except KeyboardInterrupt:
        raise CourseError("Stopped. What was graded is kept; run the command again for the rest.") from None
    if as_json:
        say_json(summary.as_json(run))
    else:
        summary.say_summary(run)
    if failure := summary.warn_staff(run):
        raise CourseError(failure)
    if not as_json:
        say_next(course, lab)
