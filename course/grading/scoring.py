"""From a puzzle's tests to its result. A score starts at zero, and only a passed test raises it."""

import ast
import contextlib
import functools
import traceback
from dataclasses import replace

from course.grading.answer import Answer, SealedMismatch
from course.grading.api import Lost, Mistake, NeedsReview
from course.grading.comparison import Raised
from course.grading.plugin import Graders
from course.grading.secrecy import Secrecy
from course.grading.transcript import ReachedSeal
from course.lab.rounding import DO_NOT_ROUND
from course.lab.values import Mismatch
from course.lab.watch import changed_input_message, off_limits_message
from course.results import Loss, Outcome, PuzzleResult
from course.sandbox.process import Stopped
from course.sandbox.students import StudentCode
from course.sandbox.wire import Garbled

KEPT_AFTER_CHANGING_INPUT = KEPT_AFTER_ROUNDING = 0.75


def _loss(message: str, mistake: Mistake | None = None, example: str = "") -> Loss:
    return Loss(message, mistake.name, mistake.advice, example) if mistake else Loss(message, example=example)


def _read_failure(error: BaseException, answer: Answer) -> tuple[Outcome, Loss]:
    if isinstance(error, Stopped):
        advice = " Look for a loop that never ends, or work that is repeated." * (error.outcome == "timeout")
        return error.outcome, Loss(f"Your code {error}.{advice}")
    if isinstance(error, (Raised, Lost)):
        loss = _loss(str(error), answer.cause_of(error), error.example)
        if answer.slip:
            loss.misconception, loss.advice = "compares a list with one value", answer.slip
        return "error" if isinstance(error, Raised) else "wrong", loss
    return "wrong", Loss(str(error))


def _read_sealed_failure(error: BaseException, secrecy: Secrecy, measured: bool) -> tuple[Outcome, Loss]:
    """Only its kind, or the author's own words."""
    match error:
        case Stopped():
            # How a process ends is the student's choice, and so could spell out sealed text.
            cause = error if error.outcome == "timeout" else "crashed"
            return error.outcome, Loss(f"Your code {cause} on the sealed test set.")
        case Raised():
            return "error", Loss(str(error))  # Answer worded it.
        case SealedMismatch():
            return "wrong", Loss("Your code gave a wrong result on the sealed test set.")
        case Lost():
            return "wrong", _loss(secrecy.authors_message(str(error), measured=measured), error.mistake)
    return "wrong", Loss("What your code returned on the sealed test set has the wrong type or shape.")


def _is_measurement(error: BaseException | None, graders: Graders, puzzle: str) -> bool:
    """Whether a sealed aspect's ending says how good the answer is, and not only that it does not run."""
    if isinstance(error, Lost):
        # A grader that keeps measurements fails an answer before that only for its form.
        return not any(graders.secrecy.uses(puzzle, method) for method in ("record", "show"))
    return error is None or isinstance(error, SealedMismatch)


def _run_aspects(graders: Graders, puzzle: str, answer: Answer, result: PuzzleResult) -> None:
    weights = graders.weights(puzzle)
    shares = [0.0] * len(weights)
    failures: list[tuple[BaseException, bool]] = []  # Each with whether the seal was on.
    with contextlib.closing(graders.run(puzzle, answer)) as errors:
        for aspect, error in enumerate(errors):
            if isinstance(error, Garbled):
                error = Stopped("error", "returned a value too large or too odd to read")
            (share, partial), answer.share = answer.share, (1.0, None)
            shares[aspect] = share if error is None else 0.0
            if answer.transcript:
                earned = None if isinstance(error, ReachedSeal) else shares[aspect]
                answer.transcript.end_aspect(
                    graders.names(puzzle)[aspect], earned, str(error or partial or "")
                )
            answer.measured_sealed |= answer.is_sealed and _is_measurement(error, graders, puzzle)
            if shares[aspect] == 1:
                continue
            if error is not None and not isinstance(error, (Mismatch, Stopped)):
                raise error
            result.printed = result.printed if failures else answer.printed
            failures.append((error or partial or Lost(""), answer.is_sealed))
            if isinstance(error, Stopped) and error.outcome == "timeout":
                break
    if answer.settings.sealed and not answer.is_sealed and not failures:
        answer.is_sealed = answer.measured_sealed = True  # Full marks in a sealed test are a sealed score.
    for failure, sealed in failures:
        if sealed:
            outcome, loss = _read_sealed_failure(failure, graders.secrecy, answer.measured_sealed)
        else:
            outcome, loss = _read_failure(failure, answer)
        result.losses.append(loss)
        if result.outcome in ("passed", "wrong"):
            result.outcome = outcome
    total = sum(share * weight for share, weight in zip(shares, weights, strict=True))
    result.credit = total / sum(weights) if result.losses else 1.0


def _apply_rules(answer: Answer, result: PuzzleResult) -> None:
    """The rules that hold across aspects."""
    if answer.called:
        result.outcome, result.credit = "wrong", 0.0
        result.losses = [_loss(off_limits_message(answer.called), answer.mistake_for("off_limits"))]
        return
    if result.outcome == "passed" and (answer.rounded or answer.changed):
        result.outcome = "wrong"
    if answer.rounded:
        result.credit *= KEPT_AFTER_ROUNDING
        example = getattr(answer.rounded, "example", "")
        result.losses.append(Loss(str(answer.rounded), "rounds the result", DO_NOT_ROUND, example))
    if answer.changed:
        result.credit *= KEPT_AFTER_CHANGING_INPUT
        message = changed_input_message(answer.changed)
        result.losses.append(_loss(message, answer.mistake_for("changed_input")))


def _judge(
    graders: Graders, student: StudentCode, puzzle: str, points: float, answer: Answer
) -> PuzzleResult:
    result = PuzzleResult(points, "passed")
    try:
        if not student.begin(puzzle):
            return PuzzleResult(points, "not_attempted")
        _run_aspects(graders, puzzle, answer, result)
        _apply_rules(answer, result)
        result.remarks, result.exhibits = answer.remarks, answer.exhibits
        result.sealed = answer.measured_sealed
    except ReachedSeal:
        result = PuzzleResult(points, "needs_review")
    except NeedsReview as reason:
        result = PuzzleResult(points, "needs_review", remarks=[str(reason)])
        answer.tell_staff(str(reason))
    except Stopped as stop:
        return PuzzleResult(points, stop.outcome, losses=[Loss(f"Your notebook {stop}.")])
    result.details, result.staff_notes, result.login = answer.details, answer.staff_notes, answer.login
    if answer.is_sealed or answer.settings.sealed:
        graders.secrecy.screen(result, sealed=answer.is_sealed)
    return result


def attempt_puzzle(graders: Graders, student: StudentCode, puzzle: str, points: float) -> PuzzleResult:
    answer = None
    try:
        answer = graders.answer_for(student, puzzle)
        result = _judge(graders, student, puzzle, points, answer)
        transcript = answer.transcript.aspects if answer.transcript else []
        result.answer_key = graders.gives_answer_away(puzzle, answer.settings)
        return replace(result, sealed_with=answer.settings.sealed_with, transcript=transcript)
    except KeyboardInterrupt:
        raise
    except BaseException:  # pytest's skip and fail are no Exceptions, and must not pass for a result.
        message = "The grader for this puzzle failed. That is not your fault; staff will fix it and regrade."
        return PuzzleResult(points, "grader_error", remarks=[message], fault=traceback.format_exc())
    finally:
        student.finish(bool(answer and answer.settings.sealed), bool(answer and answer.is_sealed))


@functools.cache
def _reference_up_to(source: str, names: tuple[str, ...]) -> str:
    """Only as far as these answers, so that the stand-ins do not bring the puzzle's own solution."""
    body = ast.parse(source).body
    last = max(node.end_lineno or 0 for node in body if getattr(node, "name", None) in names)
    return "\n".join(source.split("\n")[:last])


def second_chance(
    graders: Graders, student: StudentCode, puzzle: str, result: PuzzleResult, calls: dict[str, bool]
) -> PuzzleResult:
    """One mistake costs one puzzle. `calls` says whether each earlier answer that it uses passed."""
    if result.outcome in ("passed", "not_attempted", "grader_error", "needs_review"):
        return result
    # Our login or our model in place of the student's would make it our answer.
    calls = {name: passed for name, passed in calls.items() if graders.takes_arguments(name)}
    # The failed ones alone first: an answer may count on the type that the student's own right one returns.
    for names in dict.fromkeys([tuple(name for name in calls if not calls[name]), tuple(calls)]):
        if not names or result.credit == 1 or puzzle in student.met_the_seal:
            continue
        with student.with_stand_ins(_reference_up_to(graders.reference_source, names), list(names)) as helped:
            again = attempt_puzzle(graders, helped, puzzle, result.max_score)
        if again.outcome == "grader_error":
            return again
        if again.credit > result.credit or again.sealed:
            _take_score(result, again, names, all(calls.values()))
        elif len(again.losses) == len(result.losses) and not result.misconceptions:
            # Even the rounding in an earlier answer can hide which known mistake this one makes.
            for loss, clearer in zip(result.losses, again.losses, strict=True):
                loss.misconception, loss.advice = clearer.misconception, clearer.advice
    return result


def _take_score(
    result: PuzzleResult, again: PuzzleResult, names: tuple[str, ...], earlier_passed: bool
) -> None:
    """That process held the reference, so none of its words are taken."""
    earlier = " and ".join(f"`{name}`" for name in names)
    result.credit = again.credit
    result.outcome = "passed" if result.credit == 1 else "wrong"
    result.remarks = [
        f"Graded with a correct {earlier} of ours in place of yours, so that no slip costs twice."
    ]
    if earlier_passed:
        result.remarks.append(
            "Yours passed too, but this answer trips over the type or shape that it returns."
        )
    # The first run's messages would blame this answer for the earlier one's fault.
    result.losses = [
        Loss(f"Even with a correct {earlier}, it fails a hidden case.", loss.misconception, loss.advice)
        for loss in again.losses
    ]
    if again.sealed:
        result.sealed, result.details, result.exhibits = True, again.details, again.exhibits
