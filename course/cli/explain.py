import click

from course.folder import Course
from course.options import lab_argument


@click.command()
@lab_argument
@click.argument("student")
@click.argument("puzzle")
@click.option("--failed", is_flag=True, help="Leave out calls that agree, and those of passed tests.")
def explain(course: Course, lab: str, student: str, puzzle: str, failed: bool) -> None:
    """Run one puzzle again, and show each call, its result and what was expected.

    It is for staff: it shows the hidden inputs. It stores nothing, and stops before a sealed test set.
    """
    from course.batch.explain import explain_puzzle

    explain_puzzle(course, lab, student, puzzle, failed)
