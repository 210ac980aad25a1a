"""A notebook that has run, as a lab's puzzles and written answers. The scores are nbgrader's."""

import base64
from collections.abc import Mapping
from typing import Any

from nbgrader import utils

from course.assignments.execute import printed
from course.assignments.restore import Placed
from course.grading.digests import digest_of
from course.reader.pictures import Album
from course.results import Loss, Outcome, Output, PuzzleResult, Result
from course.source import fenced, marks_of

MOST_SHOWN = 5_000  # Characters of output.
OUTCOMES: dict[str, Outcome] = {"AssertionError": "wrong", "NotImplementedError": "not_attempted"}


def puzzle_result(cells: list[Placed], at: int, public: str, run: Mapping[str, Any]) -> PuzzleResult:
    test, code, tested = cells[at].cell, list[str](), False
    for above in cells[:at]:  # The student's code since the tests of the answer before.
        if above.work and above.cell.cell_type == "code":
            code, tested = [*([] if tested else code), above.work.text], False
        elif utils.is_solution(above.cell) and tested:
            code = []
        tested |= utils.is_grade(above.cell)
    result = PuzzleResult(float(marks_of(test)["points"]), "wrong", code="\n\n".join(code))
    result.answer_digest = digest_of([one.work.text for one in cells[:at] if one.work and one.work.is_code])
    causes = [cause for position, cause in sorted(run["causes"].items()) if position <= at]
    error = next((output for output in test.outputs if output.output_type == "error"), None)
    try:
        score = 0 if at >= run.get("stopped_at", len(cells)) else utils.determine_grade(test)[0]
    except (ValueError, KeyError):
        score, causes = 0, [*causes, "made a test give a score that nbgrader refuses"]
    if score == result.max_score and (score or not utils.has_failed(test)):
        result.outcome, result.credit = "passed", 1
        return result

    result.credit, result.fault = score / (result.max_score or 1), printed(test)[-MOST_SHOWN:]
    message = f"The test gave {score:g} of {result.max_score:g} points."
    if error:  # Its text could quote a hidden test.
        message = f"The test stopped with {error.ename[:100]}."
        result.outcome = OUTCOMES.get(error.ename, "error")
    elif utils.has_failed(test) and not score:
        message = "A warning or other text went to stderr during the test, which counts as a failure."
    if causes and result.max_score:
        result.outcome = "needs_review"
        result.losses = [Loss(f"The notebook {cause}.") for cause in dict.fromkeys(causes)]
    elif public == test.source:
        result.losses = [Loss(message, example=public)]
    else:
        result.losses = [Loss(f"{message} It also has hidden checks, which your notebook does not show.")]
    return result


def _answer_cells(cells: list[Placed], at: int) -> list[Placed]:
    """The student's work in a cell and in those added below it. A task has no cell for its answer."""
    if utils.is_task(cells[at].cell):
        marked = (i for i in range(at + 1, len(cells)) if _is_marked(cells[i].cell))
        below = cells[at : next(marked, None)]
        return [one for one in below if one.work] or [one for one in cells if one.work]
    under: dict[int | None, list[Placed]] = {}
    origin = None
    for one in cells:
        origin = origin if one.origin is None else one.origin
        under.setdefault(origin, []).extend([one] if one.work else [])
    # An answer may have been typed in the question, or below it.
    asked = next((one for one in reversed(cells[:at]) if one.origin is not None), None)
    stray = under[asked.origin] if asked and not utils.is_solution(asked.cell) else []
    return under[cells[at].origin] or stray


def _is_marked(cell: Any) -> bool:
    return bool(utils.is_task(cell) or (utils.is_solution(cell) and utils.is_grade(cell)))


class WrittenAnswers:
    """Puts into a result what its markers read."""

    def __init__(self, result: Result, files: Mapping[str, bytes]) -> None:
        self.result, self.album = result, Album(result.pictures, result.notes)
        pictures = (name for name in files if name.lower().endswith((".png", ".jpg", ".jpeg")))
        self.beside = {name: base64.b64encode(files[name]).decode() for name in pictures}

    def add(self, name: str, cells: list[Placed], at: int) -> None:
        parts, text, plots = [], "", Album()
        for one in _answer_cells(cells, at):
            if one.work and one.cell.cell_type == "code":
                parts.append(fenced(one.work.text, "python"))
            elif one.work:
                parts.append(self.album.take(name, one.work.text, self.beside | one.work.attachments))
            text += printed(one.cell)
            for output in one.cell.get("outputs", []):
                plots.take(name, "![](plot)", {"plot": output.get("data", {}).get("image/png", "")})
        # A marker must look, or it would be a silent 0. A task may be done outside the notebook.
        if not parts and (cells[at].was_missing or utils.is_task(cells[at].cell)):
            parts.append("(No answer was found here. formgrader shows the whole notebook.)")
        self.result.written[name] = "\n\n".join(parts).strip()
        self.result.outputs[name] = Output(text[:MOST_SHOWN], plots.pictures.get(name, []))
