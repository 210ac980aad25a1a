import click

from course.folder import Course
from course.gradebook import seal as seals
from course.gradebook.book import Book
from course.gradebook.decisions import Way
from course.gradebook.lock import exclusive
from course.intake.roster import teams
from course.options import lab_argument
from course.status import say_next
from course.terminal import say, say_table


@click.group()
def seal() -> None:
    """See who has had their sealed score, or change one that has gone out."""


@seal.command()
@lab_argument
def status(course: Course, lab: str) -> None:
    """List each spending and reopening, and the changed answers that are held back."""
    rows = []
    with Book(course) as book:
        for student, record in seals.records(course, lab).items():
            state = "spent" if record.spent else "open"
            if record.spent and (result := book.result(lab, student)) and result.held_back:
                state = "spent; a later submission is held back"
            for number, event in enumerate(record.history):
                first = ("", "") if number else (student, state)
                rows.append((*first, event.at, f"{event.what} by {event.by}", event.user, event.reason))
    if not rows:
        return say(f"No sealed score of {lab} has gone out.")
    say_table(("student", "seal", "when", "what", "user", "reason"), rows, title=lab)


@seal.command()
@lab_argument
@click.argument("student")
@click.option("--reason", default="", help="Kept in the record.")
def reopen(course: Course, lab: str, student: str, reason: str) -> None:
    """Let the next answer of STUDENT and their team replace the sealed result that went out."""
    with Book(course) as book, book.changing(lab) as decisions:
        team_of = teams(course, lab)
        team = [mate for mate in team_of if team_of[mate] == team_of.get(student)] or [student]
        reopened = seals.reopen(course, lab, team, reason)
        for mate in team:  # New work is now expected of them, so it is not held.
            if page := decisions.sent.get(mate, {}).get(Way.FEEDBACK):
                page.explained = ""
    say(f"Reopened {lab} for {', '.join(reopened)}. Their latest answer counts once it is graded.")
    say_next(course, lab)


@seal.command()
@lab_argument
@click.argument("students", nargs=-1, metavar="[STUDENT]...")
@click.option("--reason", required=True, help="Kept in the record.")
def regrade(course: Course, lab: str, students: tuple[str, ...], reason: str) -> None:
    """Score the same sealed answers again, after a fix to the grader. By default everyone's."""
    with exclusive(course):
        allowed = seals.allow_regrade(course, lab, students, reason)
    say(f"Sealed scores that may change: {len(allowed)}. A changed answer still does not count.")
    say_next(course, lab)


@seal.command()
@lab_argument
@click.argument("student")
def repair(course: Course, lab: str, student: str) -> None:
    """Replace STUDENT's damaged record by one made from the gradebook."""
    with exclusive(course), Book(course) as book:
        if seals.repair(course, lab, student, book.result(lab, student)):
            say(f"Repaired. The sealed score that the gradebook holds for {student} counts as given out.")
        else:
            say(f"Repaired. The gradebook holds no sealed score for {student}, so their seal is open.")
