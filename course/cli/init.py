from pathlib import Path

import click


@click.command()
@click.argument("folder", metavar="DIR", type=click.Path(path_type=Path))
def init(folder: Path) -> None:
    """Write a course folder, ready to grade on the practice corpus.

    DIR may be new or hold other files. Nothing in it is overwritten.
    """
    import shlex

    from course.authoring.init import init_course
    from course.terminal import say

    course = init_course(folder)
    say(f"Wrote {len(course.labs)} labs to {course.root}. The folder holds the answers: keep it private.")
    say(f"Next: cd {shlex.quote(str(folder))}, and follow docs/instructors.md.")
