import click

from course.folder import Course
from course.options import labs_argument
from course.terminal import say, say_table


@click.command()
@labs_argument
@click.option("--puzzle", metavar="NAME", help="Mutate only this puzzle's reference.")
def mutate(labs: tuple[str, ...], puzzle: str | None) -> None:
    """Test the graders with small edits to each reference.

    Every edit must lose points. If one survives, give the grader an input that shows it. If it keeps
    the contract, say why in the grader file:

    \b
      HARMLESS_MUTANTS = {"<the edit, as printed>": "why no answer can differ"}
    """
    from course.authoring.mutate import COLUMNS, mutate_labs

    course = Course.find()
    chosen = list(dict.fromkeys(map(course.lab, labs))) or course.labs
    mutations = list(mutate_labs(course, chosen, puzzle))
    say_table(COLUMNS, [mutation.row() for mutation in mutations])
    if faults := [fault for mutation in mutations for fault in mutation.faults()]:
        say("\n\n".join(faults))
        raise SystemExit(1)
    say("Every mutant is caught or explained.")
