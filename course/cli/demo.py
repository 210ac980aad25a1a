import contextlib
from pathlib import Path

import click

from course.terminal import say


@click.command()
@click.option("--out", default="demo", show_default=True, type=click.Path(file_okay=False, path_type=Path))
@click.option("--lab", default="lab4_tfidf", show_default=True)
@click.pass_context
def demo(context: click.Context, out: Path, lab: str) -> None:
    """Walk a TA's week on a synthetic class, in a folder of its own."""
    from course.demo import fresh_course, mark_written_answers, write_downloads

    course = fresh_course(out.resolve())
    lab = course.lab(lab)

    def run(command: str) -> None:
        click.secho(f"\n$ course {command}", bold=True)
        context.find_root().command.main(command.split(), "course", standalone_mode=False)

    with contextlib.chdir(course.root):
        write_downloads(course, lab, Path("submissions.zip"), Path("canvas.csv"))
        say(f"Made a course in {course.root}, and a Canvas download from a synthetic class.")
        run(f"collect {lab} submissions.zip --roster canvas.csv")
        run(f"grade {lab}")
        mark_written_answers(course, lab)
        say("\nEntered mock marks for the written answers, as a TA would in formgrader.")
        run(f"feedback {lab} --zip feedback.zip")
        run(f"report {lab}")
        run(f"export {lab} --template canvas.csv --out grades.csv")

    say(f"\nGradebook        {course.gradebook}")
    say(f"Feedback         {course.feedback('s02', lab)} and its neighbors")
    say(f"Class report     {course.root / 'reports' / f'{lab}.html'}")
    say(f"Back to the LMS  {course.root / 'grades.csv'}")
