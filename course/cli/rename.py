import click

from course.errors import CourseError
from course.folder import Course
from course.terminal import say


@click.command()
@click.argument("old")
@click.argument("new")
@click.option("--different", is_flag=True, help="Say that they are two students after all, and join nothing.")
def rename(old: str, new: str, different: bool) -> None:
    """Make one student of two ids, or give a student a new id.

    The work, marks, adjustments, extensions and seals of OLD become those of NEW.
    """
    from course.erasure.rename import rename_student, tell_apart
    from course.gradebook.lock import exclusive
    from course.intake.matching import Directory, only_one
    from course.intake.roster import everyone

    course = Course.find()
    with exclusive(course):
        known = Directory(everyone(course, ""))
        one, other = (only_one(typed, known.with_id(typed)) for typed in (old, new))
        if not one or (different and not other):
            raise CourseError(f"{new if one else old!r} fits no student. Give one student's id.")
        # NEW may be the student's new login, which their old id answers to already.
        old, new = one, other if other and other != one else new
        if different:
            tell_apart(course, old, new)
        elif old != new:
            rename_student(course, old, new)
    say(f"{old} and {new} stay two students." if different else f"Their id is now {new}.")
    say("Next: course status")
