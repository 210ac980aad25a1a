from pathlib import Path

import click

from course.folder import Course
from course.options import folder_option, labs_argument
from course.terminal import say


@click.command()
@labs_argument
@folder_option
def site(labs: tuple[str, ...], out: Path) -> None:
    """Write the students' website, with the labs in JupyterLite.

    It shows the labs released so far, and releases those that you name. Any static host can serve it.
    """
    from course.site.build import write_site

    course = Course.find()
    write_site(course, out, [course.lab(typed) for typed in labs])
    say(f"wrote {out}. To look at it, run: python -m http.server --bind 127.0.0.1 --directory {out}")
