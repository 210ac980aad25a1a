import shlex
from pathlib import Path

import click

from course.folder import Course
from course.options import INPUT, OutputPath, lab_argument
from course.terminal import say, some, warn


@click.command()
@lab_argument
@click.argument("files", nargs=-1, metavar="[FILE]...", type=INPUT)
@click.option("--out", type=OutputPath(folder=True), metavar="DIR", help="Write the marking pages here.")
@click.option("--markers", metavar="A,B,C", help="Share the answers among these markers.")
@click.option("--flagged", is_flag=True, help="Write a page of the answers that markers flagged.")
@click.option("--merge", is_flag=True, help="Take in the marks of each FILE: all of them, or none.")
@click.option("--conflicts", type=click.Choice(["keep", "replace"]), help="If an answer has another mark.")
@click.option("--changed", type=click.Choice(["skip", "accept"]), help="If an answer changed after marking.")
@click.option("--out-of-range", type=click.Choice(["clamp", "skip"]), help="If the points are out of range.")
def mark(
    course: Course,
    lab: str,
    files: list[Path],
    out: Path | None,
    markers: str | None,
    flagged: bool,
    merge: bool,
    conflicts: str | None,
    changed: str | None,
    out_of_range: str | None,
) -> None:
    """Write pages for marking the written answers, or merge the marks that come back."""
    from course.gradebook.lock import exclusive
    from course.gradebook.rubric import rubric_faults
    from course.marking.merge import Problem, merge_marks
    from course.status import say_next
    from course.student_files import remember_inputs

    choices = {Problem.CONFLICTS: conflicts, Problem.CHANGED: changed, Problem.OUT_OF_RANGE: out_of_range}
    if merge == bool(out) or merge != bool(files):
        raise click.UsageError("Give either --out DIR to write pages, or --merge FILE... to take marks in.")
    if (merge and (markers or flagged)) or (out and any(choices.values())):
        raise click.UsageError("--markers and --flagged go with --out, and the other options with --merge.")
    with exclusive(course):
        warn(*rubric_faults(course, lab))
        if out:
            _write_pages(course, lab, out, markers, flagged)
        else:
            remember_inputs(course, *files)
            merge_marks(course, lab, files, choices)
            say_next(course, lab)


def _write_pages(course: Course, lab: str, out: Path, markers: str | None, flagged: bool) -> None:
    from course.batch.plan import graded_class
    from course.marking.pages import marking_pages, read_markers
    from course.student_files import write_output

    names = read_markers(markers) if markers is not None else ["instructor" if flagged else "marker"]
    everybody = graded_class(course, lab)
    for page in marking_pages(course, lab, everybody, names, flagged=flagged):
        path = out / f"{lab}-{page.marker}{'-flagged' * flagged}.html"
        write_output(course, path, page.html)
        say(f"{path}: {page.to_mark} to mark, {page.answers - page.to_mark} marked")
    if waiting := [s.student for s in everybody if s.status in ("ungraded", "grader_error")]:
        warn(f"Left out until `course grade {lab}` gives them a score: {some(waiting)}")
    say(f"Open a page in a browser. Put the marks files that it saves in {out}.")
    say(f"Next: course mark {lab} --merge {shlex.quote(str(out))}/marks-{lab}-*.csv")
