import click

from course.folder import Course
from course.options import labs_argument
from course.terminal import say


@click.command()
@labs_argument
@click.option("--force", is_flag=True, help="Run the solutions even if nothing has changed.")
@click.option("--no-run", is_flag=True, help="Write only the release and reference.py, which is quick.")
def build(labs: tuple[str, ...], force: bool, no_run: bool) -> None:
    """Regenerate release/ and solutions/ from source/.

    The solutions always run on the practice corpus. The gradebook is not touched.
    """
    from course.authoring.build import build_labs

    course = Course.find()
    chosen = list(dict.fromkeys(map(course.lab, labs))) or course.labs
    changed = build_labs(course, chosen, run=not no_run, force=force)
    for path in changed:
        say(f"{'wrote' if path.exists() else 'removed'} {path.relative_to(course.root)}")
    if not changed:
        say("Nothing changed.")
