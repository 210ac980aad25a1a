from pathlib import Path

import click

from course.errors import CourseError
from course.folder import Course
from course.options import folder_option, labs_argument
from course.terminal import say


@click.command()
@labs_argument
@folder_option
def solved(labs: tuple[str, ...], out: Path) -> None:
    """Write the solved labs as pages, with the outputs of the corpus in use.

    They are for staff: they hold the answers and the marking guides.
    """
    from course.authoring.notebooks import without_assignments
    from course.files import write_whole
    from course.site.solved import solved_page

    course = Course.find()
    for lab in [course.lab(typed) for typed in labs] or without_assignments(course, course.labs):
        if course.is_assignment(lab):
            raise CourseError(f"{lab} is an ordinary nbgrader assignment. Its solved copy is in source/.")
        write_whole(out / f"{lab}.html", solved_page(course, lab))
        say(f"wrote {out / lab}.html")
