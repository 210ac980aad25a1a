import click

from course import __version__
from course.folder import Course
from course.options import json_option
from course.terminal import say_json, warn


@click.command()
@click.argument("lab", required=False)
@json_option
def status(lab: str | None, as_json: bool) -> None:
    """Show where each lab stands, and the next command. It changes nothing."""
    import msgspec

    from course.releases import released_labs
    from course.status.progress import progress_of_all
    from course.status.screen import say_status

    course = Course.find()
    course.check_whole()
    term = progress_of_all(course, [course.lab(lab)] if lab else course.labs)
    released = released_labs(course)
    for progress in term:
        progress.released = progress.lab in released
    if as_json:
        say_json({"format": 1, "labs": msgspec.to_builtins(term)})
    else:
        vendored = {path.name.split("-")[1] for path in course.root.glob("vendor/held_out-*.whl")}
        if vendored and __version__ not in vendored:
            warn(
                f"This course is from release {max(vendored)}, but {__version__} is installed. "
                "If yours is newer, run: course upgrade\nIf it is older, install the wheel in vendor/."
            )
        say_status(term, is_named=bool(lab))
