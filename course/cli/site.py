from pathlib import Path

import click

from course.outputs import OutputPath


@click.command()
@click.argument("labs", nargs=-1, metavar="[LAB]...")
@click.option(
    "--out", required=True, type=OutputPath(folder=True), metavar="DIR", help="The folder to write."
)
def site(labs: tuple[str, ...], out: Path) -> None:
    """Write the students' website, with the labs in JupyterLite.

    It shows the labs released so far, and releases those that you name. Any static host can serve it.
    """
    from course.folder import Course
    from course.site.build import write_site
    from course.terminal import say

    course = Course.find()
    write_site(course, out, [course.lab(typed) for typed in labs])
    say(f"wrote {out}. To look at it, run: python -m http.server --bind 127.0.0.1 --directory {out}")
