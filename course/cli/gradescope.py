from pathlib import Path

import click

from course.errors import CourseError
from course.folder import Course
from course.options import OutputPath, lab_argument
from course.terminal import say


@click.command(context_settings={"show_default": True})
@lab_argument
@click.option("--out", type=OutputPath(), help="By default dist/LAB-autograder.zip.")
@click.option(
    "--visibility",
    type=click.Choice(["visible", "after_due_date", "after_published", "hidden"]),
    default="after_due_date",
    help="When students see each puzzle's result. Sealed scores, answer keys and verdicts on typed numbers "
    "always wait for publication.",
)
@click.option("--memory-mb", type=click.IntRange(512), default=768, help="The container's memory.")
@click.option("--minutes", type=click.IntRange(1, 40), default=10, help="The timeout, as set on Gradescope.")
def gradescope(
    course: Course, lab: str, out: Path | None, visibility: str, memory_mb: int, minutes: int
) -> None:
    """Write a lab's autograder zip for Gradescope."""
    from course.files import write_whole
    from course.gradescope.pack import autograder_zip

    if course.is_assignment(lab):
        raise CourseError(f"{lab} is an ordinary nbgrader assignment, and only labs can go to Gradescope.")
    out = out or course.root / "dist" / f"{lab}-autograder.zip"
    write_whole(out, autograder_zip(course, lab, visibility, memory_mb, minutes))
    say(f"Wrote {out}. It holds the answers and the sealed test set: keep it from students.")
    say(f"Set the autograder's points to {sum(course.outline(lab).puzzles.values()):g}.")
