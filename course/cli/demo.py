import contextlib
import re
import shlex
from datetime import datetime, timedelta
from pathlib import Path

import click

from course.errors import CourseError
from course.folder import Course
from course.options import OutputPath
from course.terminal import say


@click.command(context_settings={"show_default": True})
@click.option(
    "--out", default="demo", type=OutputPath(folder=True, may_be_course=True), help="Where to write."
)
@click.option("--lab", default="lab4_tfidf", metavar="LAB", help="The lab to grade.")
@click.pass_context
def demo(context: click.Context, out: Path, lab: str) -> None:
    """Show a TA who follows `course status` through a week, with a synthetic class in its own folder.

    An earlier demo in that folder is replaced.
    """
    from unittest import mock

    from course import clock
    from course.demo import SETTINGS, MockCanvas, fresh_course, write_mock_marks
    from course.releases import release
    from course.status.progress import progress_of

    root = fresh_course(out.resolve()).root
    lab, due = Course(root).lab(lab), clock.now().replace(hour=23, minute=59, second=0) - timedelta(days=7)
    (root / "course.toml").write_text(SETTINGS.format(lab=lab, due=due))
    course, extension = Course(root), due + timedelta(days=3)
    release(course, [lab])
    short = progress_of(course, lab).name

    def run(command: str) -> None:
        click.secho(f"\n$ {command}", bold=True)
        context.find_root().command.main(shlex.split(command)[1:], "course", standalone_mode=False)

    def follow_status(today: datetime) -> None:
        with mock.patch("course.clock.now", return_value=today):
            run(f"course status {short}")
            before = None
            while steps := progress_of(course, lab).steps:
                if steps == before:
                    raise CourseError(f"The demo stopped, as this settled nothing: {steps[0].command}")
                before, command = steps, steps[0].command
                if "--roster" in command:
                    canvas.download(Path(f"lms/{short}.zip"), Path(f"lms/{short}.csv"))
                elif " grade " in command and today < extension:
                    say("\nThe instructor has given s09 three more days.")
                    run(f"course extend {short} s09 --until '{extension:%Y-%m-%d %H:%M}'")
                elif "--out marking" in command:
                    run(f"{command} --markers ta1,ta2")
                    say("\nMarks drawn at random stand in for those that two TAs would save.")
                    write_mock_marks(course, lab, Path("marking/mock.csv"))
                    command = f"course mark {short} --merge marking/mock.csv --changed accept"
                elif copied := re.search("copied, run: (.*)TEXT", steps[0].first):
                    command = f"{copied[1]}'These numbers are not from your own case.'"
                run(command.replace("TIME", f"'{today - timedelta(hours=1):%Y-%m-%d %H:%M}'"))
            run(f"course status {short}")

    with contextlib.chdir(root):
        canvas = MockCanvas(course, lab)
        say(f"Made a course in {root}, with a synthetic class.")
        say("It is the morning after the due date. The TA types only what each command says is next.")
        follow_status(due + timedelta(hours=10))
        say("\nThree days pass. s09 hands in, and s15 hands in again after marking.")
        canvas.hand_in(9, late=False)
        canvas.hand_in(15, late=True)
        follow_status(extension + timedelta(hours=10))
        run(f"course report {short}")
        Path("marking/mock.csv").unlink(missing_ok=True)
        # These pages hold the merged marks, so whoever changes one on them has seen it.
        run(f"course mark {short} --out marking --markers ta1,ta2")

    say(f"\nMarking page     {root}/marking/{lab}-ta1.html (open it, and press ?)")
    say(f"Feedback         {course.feedback('s02', lab)} and its neighbors")
    say(f"Class report     {root}/reports/{lab}.html")
    say(f"Back to the LMS  {root}/lms/{short}-upload.csv")
