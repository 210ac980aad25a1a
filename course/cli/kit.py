from pathlib import Path

import click


@click.command()
@click.argument("labs", nargs=-1, metavar="[LAB]...")
@click.option(
    "--out", required=True, type=click.Path(path_type=Path), metavar="DIR", help="The folder to write."
)
def kit(labs: tuple[str, ...], out: Path) -> None:
    """Write the student kit: notebooks, a start guide and one wheel.

    To release labs one at a time, name all those released so far. The wheel holds the train and validation
    reports of the corpus in use.
    """
    from course.authoring.kit import write_kit
    from course.corpus.store import corpus_info
    from course.folder import Course
    from course.terminal import say, warn

    course = Course.find()
    written = write_kit(course, out, [course.lab(typed) for typed in labs])
    for path in written:
        say(f"wrote {path}")
    corpus = corpus_info(course)
    say(f"Corpus in the wheel: {corpus.name} ({'synthetic' if corpus.synthetic else 'real'} reports).")
    if others := sorted(path.name for path in out.iterdir() if path not in written):
        warn(f"{out} also holds files that are no part of this kit: {', '.join(others[:8])}")
