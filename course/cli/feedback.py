from pathlib import Path

import click

from course.folder import Course
from course.options import OutputPath, early_options
from course.terminal import say, warn


@click.command()
@click.argument("lab")
@click.option("--zip", "archive", type=OutputPath(), help="Also zip the pages for the LMS.")
@early_options
def feedback(lab: str, archive: Path | None, provisional: bool, despite_extensions: bool) -> None:
    """Write a feedback page for each student whose result is final."""
    from course.gradebook.lock import exclusive
    from course.publish.export import collected_labs, outgoing
    from course.publish.export_feedback import pack_feedback
    from course.publish.feedback import Pages
    from course.status import say_next
    from course.student_files import write_output

    if archive and archive.suffix.lower() != ".zip":
        raise click.BadParameter(f"{archive} must end in .zip.", param_hint="--zip")
    course = Course.find()
    with exclusive(course):
        [lab] = collected_labs(course, [course.lab(lab)])
        everybody = outgoing(course, lab, provisional=provisional, despite_extensions=despite_extensions)
        pages = Pages(course, lab)
        pages.write(everybody, "course feedback")
        if archive:
            content, notes = pack_feedback(pages, everybody)
            write_output(course, archive, content)
            say(f"Zipped them for the LMS: {archive}")
            warn(*notes)
    say_next(course, lab)
