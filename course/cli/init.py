from pathlib import Path

import click


@click.command()
@click.argument("folder", metavar="DIR", type=click.Path(path_type=Path))
@click.option(
    "--from",
    "earlier",
    metavar="OLD",
    type=click.Path(exists=True, file_okay=False, path_type=Path),
    help="Start next term: take OLD's labs, settings and corpus, and nothing about its students.",
)
def init(folder: Path, earlier: Path | None) -> None:
    """Write a course folder, ready to grade on the practice corpus.

    DIR may be new or hold other files. Nothing in it is overwritten.
    """
    import shlex

    from course.authoring.init import init_course, init_next_term
    from course.terminal import say

    course = init_next_term(folder, earlier) if earlier else init_course(folder)
    say(f"Wrote {len(course.labs)} labs to {course.root}. The folder holds the answers: keep it private.")
    step = "run `course upgrade` for this release's labs" if earlier else "follow docs/instructors.md"
    say(f"Next: cd {shlex.quote(str(folder))}, and {step}.")
