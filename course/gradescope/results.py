"""A result as Gradescope's results.json. Each part is hidden for as long as it gives something away."""

from collections.abc import Iterator
from typing import Any

from course.gradebook.sending import stays_hidden
from course.grading.bundle import Bundle
from course.grading.exhibits import as_text
from course.results import PuzzleResult, Result

STAND_IN = "the 0 only stands in for a score."  # Gradescope has no way to say "no score".
Test = dict[str, Any]


def _test(name: str, passed: bool, output: str, visibility: str, score: float = 0, most: float = 0) -> Test:
    # Without a status, Gradescope shows a test as passed whenever it has all its points, even 0 of 0.
    shown = {"status": "passed" if passed else "failed", "output": output, "output_format": "text"}
    return {"name": name, "score": score, "max_score": most, "visibility": visibility, **shown}


def _puzzle(name: str, puzzle: PuzzleResult, held: bool, visibility: str) -> Test:
    if held or puzzle.score is None:
        output = f"NOT GRADED. Staff must review this answer; {STAND_IN}\n{'' if held else puzzle.message}"
        return _test(name, False, output, visibility, 0, puzzle.max_score)
    output = "\n\n".join(filter(None, [puzzle.message or "Passed.", as_text(puzzle.exhibits)]))
    return _test(name, puzzle.credit == 1, output, visibility, puzzle.score, puzzle.max_score)


def _tests(bundle: Bundle, result: Result, visibility: str, emails: list[str]) -> Iterator[Test]:
    yield _test("Was the file read?", True, f"Yes: {result.filename}", "visible")
    # The autograder has no roster, so a login is known to be the student's only if it fits their address.
    own = {email.partition("@")[0].casefold() for email in emails}
    logins = {puzzle.login for puzzle in result.puzzles.values() if puzzle.login}
    foreign = {login for login in logins if own and login.partition("@")[0].casefold() not in own}
    for login in foreign:
        advice = f"Your notebook has the login {login!r}. Use {min(own)!r}, measure again, and hand it in."
        yield _test("Is the login yours?", False, advice, "visible")
    for name, puzzle in result.puzzles.items():
        if sealed := bundle.is_sealed(name) or puzzle.sealed:
            ran = "Your model ran. Its score comes with the grades." if puzzle.sealed else puzzle.message
            yield _test(f"{name}: does it run?", puzzle.sealed, ran, "visible")
        waits = (sealed or stays_hidden(puzzle)) and visibility != "hidden"
        yield _puzzle(name, puzzle, puzzle.login in foreign, "after_published" if waits else visibility)


def results_json(bundle: Bundle, result: Result, visibility: str, emails: list[str]) -> dict[str, Any]:
    """`emails` are those of the students who handed it in. A test run by staff has none."""
    shown = {"output_format": "text", "stdout_visibility": "hidden", "extra_data": {"status": result.status}}
    if result.score is None:
        notice = f"NOT GRADED. Fix this and submit again; {STAND_IN}"
        return {"score": 0, "output": "\n".join([notice, *result.notes]), "tests": [], **shown}
    tests = list(_tests(bundle, result, visibility, emails))
    return {"output": "\n".join(result.notes), "tests": tests, **shown}
