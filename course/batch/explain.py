"""One puzzle of one student, run again for staff to read. Nothing is stored."""

from dataclasses import replace
from textwrap import indent

from course.batch.places import in_kernels
from course.batch.plan import class_of
from course.errors import CourseError
from course.folder import Course
from course.gradebook.book import Book
from course.gradebook.work import read_work
from course.grading import engine
from course.grading.bundle import load_bundle
from course.reader.model import Unreadable
from course.results import Aspect, PuzzleResult
from course.terminal import say


def explain_puzzle(course: Course, lab: str, student: str, puzzle: str, only_failed: bool) -> None:
    if puzzle not in (puzzles := course.outline(lab).puzzles):
        raise CourseError(f"{lab} has no puzzle {puzzle!r}. Try: {', '.join(puzzles)}")
    class_of(course, lab, [student])  # It refuses an unknown student.
    now = _run_again(course, lab, student, puzzle)
    _block("The answer", now.code)
    for aspect in now.transcript:
        _show_aspect(aspect, only_failed)
    say("")
    _block("Notes for staff", "\n".join([*now.staff_notes, now.fault]))
    if now.transcript and now.transcript[-1].share is None:
        say("This run stopped at the seal, so it has no score.")
    else:
        _show_score("This run", now)
    with Book(course) as book:
        result = book.result(lab, student)
    if not (result and (stored := result.puzzles.get(puzzle))):
        say("The gradebook has no result for this puzzle.")
    elif (stored.score, stored.message) != (now.score, now.message):
        _show_score("The gradebook's automatic result", stored)
    else:
        say("The gradebook's automatic result is the same.")


def _run_again(course: Course, lab: str, student: str, puzzle: str) -> PuzzleResult:
    folder, files = course.submitted(student, lab), read_work(course, lab, student)[0]
    if isinstance(files, Unreadable):
        raise CourseError(f"{folder}: {files}")
    if course.is_assignment(lab):
        with in_kernels(course, lab, 1) as place:
            result = place.grade(student, files, None)
    else:
        result = engine.grade(replace(load_bundle(course, lab), explaining=True), files, only=[puzzle])
    if puzzle not in result.puzzles:
        raise CourseError("\n".join([f"{folder}:", *result.notes, result.fault]).strip())
    return result.puzzles[puzzle]


def _block(title: str, text: str, margin: str = "") -> None:
    if text.strip():
        say(indent(f"{title}:\n{indent(text.strip(), '    ')}", margin))


def _show_score(title: str, result: PuzzleResult) -> None:
    score = "no score" if result.score is None else f"{result.score:g} of {result.max_score:g}"
    _block(f"{title}: {score} ({result.outcome.replace('_', ' ')})", result.message or "Passed.")


def _show_aspect(aspect: Aspect, only_failed: bool) -> None:
    verdicts: dict[float | None, str] = {None: "stopped at the seal", 0: "failed", 1: "passed"}
    say(f"\n{aspect.name}: {verdicts.get(aspect.share) or f'{aspect.share:.0%} of its points'}")
    some_differ = any(call.problem for call in aspect.calls)
    for number, call in enumerate(aspect.calls, 1):
        if only_failed and (aspect.share == 1 or (some_differ and not call.problem)):
            continue
        parts = {"result": call.result, "expected": call.expected, "✗": call.problem, "printed": call.printed}
        lines = (f"{name + ':':<10}{text.strip()}" for name, text in parts.items() if text)
        _block(f"call {number} of {len(aspect.calls)}", "\n".join([call.code, *lines]), "  ")
    _block("the grader's verdict", aspect.message, "  ")
