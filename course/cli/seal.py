import click

from course.folder import Course
from course.terminal import say, say_table


@click.group()
def seal() -> None:
    """See who has had their sealed score, or reopen the test for one student."""


@seal.command()
@click.argument("lab")
def status(lab: str) -> None:
    """List each spending and reopening, and the changed answers that are held back."""
    from course.gradebook.book import Book
    from course.gradebook.seal import is_held_back, records

    course = Course.find()
    lab = course.lab(lab)
    rows = []
    with Book(course) as book:
        for student, record in records(course, lab):
            state = "spent" if record.spent else "open"
            if record.spent and (result := book.result(lab, student)) and is_held_back(result):
                state = "spent; a later submission is held back"
            for number, event in enumerate(record.history):
                first = ("", "") if number else (student, state)
                rows.append((*first, event.at, f"{event.what} by {event.by}", event.user, event.reason))
    if rows:
        say_table(("student", "seal", "when", "what", "user", "reason"), rows, title=lab)
    else:
        say(f"No sealed score of {lab} has gone out.")


@seal.command()
@click.argument("lab")
@click.argument("student")
@click.option("--reason", default="", help="Kept in the record.")
def reopen(lab: str, student: str, reason: str) -> None:
    """Let STUDENT's next answer replace the sealed result that went out."""
    from course.gradebook import seal as seals

    course = Course.find()
    lab = course.lab(lab)
    seals.reopen(course, lab, student, reason)
    say(f"Reopened {lab} for {student}. Their latest answer counts from the next: course grade {lab}")
