from pathlib import Path

import click

from course.folder import Course
from course.options import folder_option, labs_argument
from course.terminal import say, some, warn


@click.command()
@labs_argument
@folder_option
def kit(labs: tuple[str, ...], out: Path) -> None:
    """Write the student kit: notebooks, a start guide and one wheel.

    Naming a lab releases it. The kit holds every lab released so far or, if there is none, every lab.
    Unpacking it replaces no student's work.
    """
    from course.authoring.kit import write_kit
    from course.authoring.kit_wheel import corpus_credit, needs_corpus
    from course.grading.bundle import site_table_warnings
    from course.releases import FILE, labs_for_kit, release

    course = Course.find()
    named = [course.lab(typed) for typed in labs]
    written = write_kit(course, out, named)
    release(course, named, in_kit=True)
    for path in written:
        say(f"wrote {path}")
    chosen = labs_for_kit(course)
    if needs_corpus(course, chosen):
        say(f"Corpus in the wheel: {corpus_credit(course)}")
    for lab in chosen:
        for warning in site_table_warnings(course, lab):
            warn(warning)
    ours = {place for path in written for place in (path, *path.parents)}
    if others := sorted(path.name for path in out.glob("[!.]*") if path not in ours):
        warn(f"{out} also holds files that were changed, or are no part of this kit: {some(others)}")
    say(f"Next: give students the files in {out}, and commit {FILE}.")
