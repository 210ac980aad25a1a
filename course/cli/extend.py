import click

from course.folder import Course
from course.gitignore import keep_students_out_of_git
from course.gradebook.deadlines import Deadlines
from course.gradebook.lock import exclusive
from course.options import lab_argument
from course.status import say_next
from course.terminal import say


@click.command()
@lab_argument
@click.argument("student")
@click.option("--until", required=True, metavar="TIME", help='Such as "2026-02-03 23:59".')
def extend(course: Course, lab: str, student: str, until: str) -> None:
    """Give one student a later due date, before or after they submit."""
    with exclusive(course):
        keep_students_out_of_git(course)
        found, time = Deadlines(course, lab).grant(student, until)
    say(f"{lab} is due for {found or student} at {time:%Y-%m-%d %H:%M %Z}. No regrade is needed.")
    if not found:
        say(f"No roster has {student!r} yet. The extension counts once a student of that id is collected.")
    say_next(course, lab)
