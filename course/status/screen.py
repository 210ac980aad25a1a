"""What `course status` prints, and the closing lines of the other commands."""

from collections.abc import Iterator, Sequence

from course.folder import Course
from course.status.progress import Progress, progress_of
from course.terminal import say, some, warn

HEADER = ("lab", "released", "due", "collected", "graded", "marked", "final", "sent", "pages")
COUNTS = "{collected}/{students} {graded} {marked} {final}/{students} {grades_sent} {feedback_sent}"


def say_next(course: Course, lab: str) -> None:
    """The closing lines of a command."""
    progress = progress_of(course, lab)
    warn(*progress.warnings)
    say("\n".join([*progress.waits, *_step_lines(progress, 1)]))


def _step_lines(progress: Progress, most: int | None = None) -> Iterator[str]:
    for number, step in enumerate(progress.steps[:most]):
        yield from filter(None, [step.first, f"{'Then' if number else 'Next'}: {step.command}"])
    if not progress.steps and (progress.students or progress.due):
        is_done = progress.students and not progress.waits
        yield f"Nothing is left to do for {progress.name}" + ("." if is_done else " until a deadline passes.")


def _row(progress: Progress) -> list[str]:
    due = f"{progress.due:%b %d %H:%M}" if progress.due else "-"
    row = [progress.name, "yes" if progress.released else "no", due]
    return row + [count if progress.students else "" for count in COUNTS.format(**progress.counts).split()]


def say_status(term: Sequence[Progress], is_named: bool) -> None:
    """The table, which has no rules so that it fits 80 columns; then the first lab that needs staff."""
    rows = [HEADER, *map(_row, term)]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    say("\n".join("  ".join(map(str.ljust, row, widths)).rstrip() for row in rows) + "\n")
    warn(*(f"{progress.name}: {warning}" for progress in term for warning in progress.warnings))
    begun = [p for p in term if p.students] + [p for p in term if p.released and not p.students]
    busy = term if is_named else [p for p in begun if p.steps]
    for progress in busy[:1] or begun:
        for line in (*progress.waits, *progress.remarks):
            say(f"{progress.name}: {line}")
    if busy:
        say("\n".join(_step_lines(busy[0])))
        if also := [p.name for p in busy[1:] if p.students]:
            say(f"There is also work to do in {some(also)}. See: course status {also[0]}")
    elif unreleased := [p.name for p in term if p not in begun]:
        say(f"There is nothing to grade now. To release a lab: course kit {unreleased[0]} --out kit")
    else:
        say("There is nothing to do now.")
