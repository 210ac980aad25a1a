from pathlib import Path

import click

from course.outputs import OutputPath


@click.command()
@click.argument("labs", nargs=-1, metavar="[LAB]...")
@click.option(
    "--out", required=True, type=OutputPath(folder=True), metavar="DIR", help="The folder to write."
)
def solved(labs: tuple[str, ...], out: Path) -> None:
    """Write the solved labs as pages, with the outputs of the corpus in use.

    They are for staff: they hold the answers and the marking guides.
    """
    from course.authoring.notebooks import without_assignments
    from course.errors import CourseError
    from course.files import write_whole
    from course.folder import Course
    from course.site.solved import solved_page
    from course.terminal import say

    course = Course.find()
    for lab in [course.lab(typed) for typed in labs] or without_assignments(course, course.labs):
        if course.is_assignment(lab):
            raise CourseError(f"{lab} is an ordinary nbgrader assignment. Its solved copy is in source/.")
        write_whole(out / f"{lab}.html", solved_page(course, lab))
        say(f"wrote {out / lab}.html")
