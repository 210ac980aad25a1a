"""Gates that grade: the reference, the blank release, the known answers and junk."""

import ast
from collections.abc import Iterator

from course.authoring.gates.secrets import code_lines, squeezed, telling
from course.authoring.notebooks import Master
from course.authoring.trial import Trial, is_full, what_it_says
from course.results import PuzzleResult

ALWAYS_EQUAL = "an always-equal object"
JUNK = {
    "None": "None",
    "0": "0",
    '"x"': '"x"',
    "[]": "[]",
    "{}": "{}",
    "a pair of Nones": "None, None",
    "a pair of empty lists": "[], []",
    "a 3-D array": "numpy.ones((2, 3, 5))",
    "a long array": "numpy.arange(997) / 7",
    "NaN": "numpy.nan",
    "an array of NaN": "numpy.full((2, 2), numpy.nan)",
    ALWAYS_EQUAL: 'type("Any", (), {"__eq__": lambda *_: True, "__hash__": id})()',
}
NO_VALUE = ("None", "[]", "{}", "NaN", ALWAYS_EQUAL)  # Any other junk may be somebody's prediction.


def _grader_faults(master: Master, puzzle: str, who: str, code: str, result: PuzzleResult) -> Iterator[str]:
    """A crash, or a message that shows code that the student has not seen."""
    where, message = master.place_of(puzzle), result.message
    if result.outcome == "grader_error":
        fix = f"Fix test_{puzzle}.py, passing each result through an as_ reader"
        yield f"{where}: the grader fails on {who}. {fix}.\n{what_it_says(result)}"
        return
    for loss in result.losses:  # The grader's inputs are meant to be shown.
        message = message.replace(loss.example, "")
    hidden = code_lines(master.grader(puzzle).read_text("utf-8-sig")) + code_lines(master.answers[puzzle])
    seen = "\n".join([code, *(cell.text for cell in master.outline.cells)])
    for line in telling(hidden):
        if squeezed(line) in squeezed(message) and squeezed(line) not in squeezed(seen):
            yield (
                f"{where}: the message for {who} shows `{line}`, a line of the grader or solution. "
                "Say it in words."
            )


def scores(trial: Trial, master: Master) -> Iterator[str]:
    for puzzle, result in trial.whole(master.course.solution(master.lab).read_bytes()).items():
        if not is_full(result):
            yield (
                f"{master.place_of(puzzle)}: the reference does not earn full marks. Fix it, or "
                f"test_{puzzle}.py.\n{what_it_says(result)}"
            )
    for puzzle, result in trial.whole(master.course.release(master.lab).read_bytes()).items():
        if result.credit != 0 or result.outcome != "not_attempted":
            yield (
                f"{master.place_of(puzzle)}: the untouched release is graded as {result.outcome}, with "
                f"{result.credit:.0%} of the points. Put the whole body in the solution region."
            )


def known(trial: Trial, master: Master) -> Iterator[str]:
    for answer in master.known:
        puzzle, result = answer.puzzle, trial.answer(answer.puzzle, answer.code)
        who = f"{'@wrong' if answer.misconception else '@right'} answer {answer.function}"
        where = f"{master.place_of(puzzle)}: {who}"
        if faults := list(_grader_faults(master, puzzle, who, answer.code, result)):
            yield from faults
        elif answer.when == "needs_review":
            if result.outcome != "needs_review":
                yield f"{where} is graded as {result.outcome}. Make test_{puzzle}.py call answer.hold()."
        elif answer.misconception is None:
            if result.credit != 1:
                yield f"{where} loses points. Make test_{puzzle}.py accept it, or fix it.\n{result.message}"
        elif result.credit == 1:
            yield f"{where} earns full marks. Give test_{puzzle}.py an input on which it differs."
        elif answer.misconception not in result.misconceptions or answer.advice not in result.message:
            named = ", ".join(map(repr, result.misconceptions)) or "no misconception"
            yield (
                f"{where} is named as {named}, not {answer.misconception!r}. Give test_{puzzle}.py an input "
                f"that tells it apart, or pass it to fail() or require().\n{result.message}"
            )


def junk(trial: Trial, master: Master) -> Iterator[str]:
    headings = {name: _heading(code) for name, code in master.answers.items()}
    for name, value in JUNK.items():
        answers = {
            puzzle: f"{line}\n    import numpy\n    return {value}" for puzzle, line in headings.items()
        }
        for puzzle, result in trial.answers(answers).items():
            who = f"an answer that returns {name}"
            yield from _grader_faults(master, puzzle, who, answers[puzzle], result)
            may_be_right = name not in NO_VALUE and master.states_a_value(puzzle)
            too_much = result.credit > 0 if name in ("None", ALWAYS_EQUAL) else result.credit == 1
            if too_much and not may_be_right:
                yield (
                    f"{master.place_of(puzzle)}: {who} earns {result.credit:.0%} of the points. "
                    f"Make each test in test_{puzzle}.py check the result."
                )


def _heading(code: str) -> str:
    function = next(node for node in ast.parse(code).body if isinstance(node, ast.FunctionDef))
    return f"def {function.name}({ast.unparse(function.args)}):"
