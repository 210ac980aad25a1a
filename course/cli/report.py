from pathlib import Path

import click

from course.folder import Course
from course.options import OutputPath, lab_argument
from course.terminal import say


@click.command()
@lab_argument
@click.option("--out", type=OutputPath(), help="By default reports/LAB.html.")
def report(course: Course, lab: str, out: Path | None) -> None:
    """Write one page on the class: what to reteach, and who needs a person."""
    from course.gradebook.lock import exclusive
    from course.publish.class_report import class_report
    from course.student_files import write_output

    out = out or course.root / "reports" / f"{lab}.html"
    with exclusive(course):
        page = class_report(course, lab)
        write_output(course, out, page)
    say(f"Wrote the class report: {out}")
