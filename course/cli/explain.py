import click

from course.folder import Course


@click.command()
@click.argument("lab")
@click.argument("student")
@click.argument("puzzle")
@click.option("--failed", is_flag=True, help="Leave out calls that agree, and those of passed tests.")
def explain(lab: str, student: str, puzzle: str, failed: bool) -> None:
    """Run one puzzle again, and show each call, its result and what was expected.

    It is for staff: it shows the hidden inputs. It stores nothing, and stops before a sealed test set.
    """
    from course.batch.explain import explain_puzzle

    course = Course.find()
    explain_puzzle(course, course.lab(lab), student, puzzle, failed)
