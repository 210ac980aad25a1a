from pathlib import Path

import click

from course.errors import CourseError
from course.folder import Course
from course.options import INPUT, OutputPath, early_options
from course.terminal import say, warn


@click.command()
@click.argument("lab", required=False)
@click.option("--all", "whole_term", is_flag=True, help="In place of LAB: one column for each lab.")
@click.option("--out", required=True, type=OutputPath(), help="The file to write.")
@click.option("--template", type=INPUT, help="The LMS's gradebook or worksheet, to be filled in.")
@click.option("--column", metavar="NAME", help="The template's column, if it is not named after the lab.")
@click.option("--scale", is_flag=True, help="Scale the grades to the template's points.")
@click.option("--keep-columns", is_flag=True, help="Keep the other assignments in Canvas's file.")
@click.option("--zeros", is_flag=True, help="Write 0 for missing and unreadable work.")
@click.option("--marked-only", is_flag=True, expose_value=False, help="The default: only final results.")
@early_options
def export(
    lab: str,
    whole_term: bool,
    out: Path,
    template: Path | None,
    column: str | None,
    scale: bool,
    keep_columns: bool,
    zeros: bool,
    provisional: bool,
    despite_extensions: bool,
) -> None:
    """Write the final grades as CSV, or fill them into the LMS's own file."""
    from course.gradebook.decisions import Way
    from course.gradebook.lock import exclusive
    from course.publish.export import collected_labs, outgoing, own_table, term_table
    from course.publish.export_template import Template, fill_template
    from course.status import say_next
    from course.status.progress import wait_lines
    from course.student_files import remember_inputs

    early = {"provisional": provisional, "despite_extensions": despite_extensions}
    if bool(lab) == whole_term:
        raise click.UsageError("Give either a LAB or --all.")
    if whole_term and template:
        raise click.UsageError("--template takes one lab at a time. Give a LAB in place of --all.")
    if (column or scale or keep_columns) and not template:
        raise click.UsageError("--column, --scale and --keep-columns are about the --template. Give it too.")
    course = Course.find()
    with exclusive(course):
        labs = collected_labs(course, [course.lab(lab)] if lab else course.labs)
        if whole_term:
            classes = {each: outgoing(course, each, whole_term=True, **early) for each in labs}
            made = term_table(classes, zeros)
        elif template:
            made = fill_template(
                course, labs[0], Template(template, column, scale, keep_columns), zeros, **early
            )
        else:
            made = own_table(course, labs[0], outgoing(course, labs[0], **early), zeros)
        _check_suffix(out, is_workbook=made.content.startswith(b"PK\x03\x04"))
        remember_inputs(course, template)
        made.hand_out(course, out, "course export")

    for text, labels in made.remarks.items():
        say(f"{text}: {', '.join(labels)}")
    warn(*made.warnings)
    if template and (labs[0], Way.GRADE) in made.sent:
        say(f"Upload {out} to the LMS, and read its preview before you confirm.")
    if whole_term:
        for each, everybody in classes.items():
            for line in wait_lines(everybody):
                say(f"{each}: {line}")
        say("Next: course status")
    else:
        say_next(course, labs[0])


def _check_suffix(out: Path, is_workbook: bool) -> None:
    text = (".csv", ".tsv", ".txt", ".xls", "")  # Blackboard's .xls is text.
    suffixes = (".xlsx",) if is_workbook else text
    if out.suffix.lower() not in suffixes:
        raise CourseError(f"{out} would hold {suffixes[0]} content. Give --out a name that ends in that.")
