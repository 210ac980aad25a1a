"""Grades one submission, inside a worker."""

import contextlib
import platform
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from itertools import takewhile
from multiprocessing.connection import Connection

from course.grading.bundle import Bundle
from course.grading.digests import digest_of
from course.grading.plugin import Graders
from course.grading.scoring import attempt_puzzle, second_chance
from course.lab.versions import versions_here
from course.reader.choose import choose_submission
from course.reader.model import Submission, Unreadable
from course.reader.outline import Outline
from course.results import Loss, PuzzleResult, Result
from course.runner.runs import Run, RunKind, runs_to_try
from course.sandbox.students import IsolatedStudent

NO_SCORE = ("grader_error", "needs_review")
LATER_CELLS = "Graded as it stood at its check. What later cells do to the names that it uses does not count."
OUT_OF_TIME = (
    "Part of your notebook was skipped because it ran out of time, and this answer may need that part. "
    "It is not marked wrong: staff will look at it."
)


def _still_good(
    previous: Result | None, bundle: Bundle, work: str, submission: Submission
) -> dict[str, PuzzleResult]:
    good: dict[str, PuzzleResult] = {}
    for name, old in previous.puzzles.items() if previous else ():
        unchanged = (old.grader_digest, old.work_digest) == (bundle.puzzle_digests.get(name), work)
        if unchanged and old.outcome != "grader_error" and good.keys() >= set(submission.answers[name].calls):
            good[name] = old
    return good


def _is_better(again: PuzzleResult, result: PuzzleResult) -> bool:
    # At equal credit, an answer that runs has more to teach than one that does not.
    runs_now = result.outcome in ("not_attempted", "error") and again.outcome == "wrong"
    is_final = again.outcome in NO_SCORE or again.sealed
    return again.credit > result.credit or is_final or (runs_now and again.credit == result.credit)


class _Grading:
    """One submission's puzzles, from their first run to their finished results."""

    def __init__(
        self, bundle: Bundle, graders: Graders, student: IsolatedStudent, submission: Submission
    ) -> None:
        self._bundle, self._graders, self._student, self._submission = bundle, graders, student, submission
        self._tried: dict[str, list[Run]] = defaultdict(list)

    def add_results(self, results: dict[str, PuzzleResult], puzzles: list[str]) -> None:
        """`results` holds those that are still good."""
        student = self._student

        def is_settled(name: str) -> bool:
            return (
                results[name].credit == 1 or results[name].outcome in NO_SCORE or name in student.met_the_seal
            )

        for name, run in runs_to_try(self._submission, puzzles, is_settled, student.loader.failures):
            self._tried[name].append(run)
            best, student.runs[name] = student.runs[name], run
            result = self._attempt(name)
            if name not in results or _is_better(result, results[name]):
                results[name] = result
            else:
                student.runs[name] = best
        flawed = {name for name, result in results.items() if result.credit < 1 or result.remarks}
        for name in puzzles:
            results[name] = self._with_stand_ins(name, results[name], flawed)
            self._finish(name, results[name])

    def _attempt(self, puzzle: str) -> PuzzleResult:
        is_fresh, points = self._student.loader.is_closed, self._bundle.outline.puzzles[puzzle]
        result = attempt_puzzle(self._graders, self._student, puzzle, points)
        if result.outcome == "crashed" and not (is_fresh or puzzle in self._student.met_the_seal):
            self._student.close()  # An earlier answer may have damaged the process, so try a fresh one.
            return attempt_puzzle(self._graders, self._student, puzzle, points)
        return result

    def _with_stand_ins(self, puzzle: str, result: PuzzleResult, flawed: set[str]) -> PuzzleResult:
        # Only earlier ones: a later puzzle's reference could be made to answer this one.
        earlier, runs = takewhile(puzzle.__ne__, self._bundle.outline.puzzles), self._student.runs
        calls = {
            name: name not in flawed for name in earlier if name in self._submission.answers[puzzle].calls
        }
        best, quick = (
            runs[puzzle],
            (run for run in self._tried[puzzle] if run.kind is not RunKind.NOTHING_LEFT_OUT),
        )
        for run in dict.fromkeys([best, *quick]):
            runs[puzzle] = run
            result = second_chance(self._graders, self._student, puzzle, result, calls)
        runs[puzzle] = best
        return result

    def _finish(self, puzzle: str, result: PuzzleResult) -> None:
        answer, kind = self._submission.answers[puzzle], self._student.runs[puzzle].kind
        if result.outcome not in ("passed", *NO_SCORE) and not result.sealed:
            self._put_causes_first(puzzle, result)
        result.remarks += [kind.value] if kind.value else []
        if result.sealed and kind is RunKind.AT_ITS_CHECK and answer.code != answer.code_at_end:
            result.remarks.append(LATER_CELLS)
        result.staff_notes += self._about_versions(puzzle) if result.outcome == "error" else []
        lost_points = result.credit < 1 and result.outcome not in ("not_attempted", *NO_SCORE)
        if lost_points and any(map(self._student.loader.was_cut_short, self._tried[puzzle])):
            result.staff_notes.append(
                "The notebook's statements passed limits.notebook_seconds, so some were skipped. Without "
                f"them this answer earns {result.score:g} of {result.max_score:g}. Accept that, set a score, "
                "or raise the limit and grade again."
            )
            result.outcome, result.remarks = "needs_review", [*result.remarks, OUT_OF_TIME]
        result.code = answer.code_at_end if kind is RunKind.WHOLE_NOTEBOOK else answer.code
        result.answer_digest, result.grader_digest = answer.digest, self._bundle.puzzle_digests[puzzle]

    def _put_causes_first(self, puzzle: str, result: PuzzleResult) -> None:
        """Those that lie outside the call."""
        answer, loader = self._submission.answers[puzzle], self._student.loader
        causes = [answer.problem] if answer.problem else []
        # A statement that was cut short may leave an earlier value, and so a wrong result.
        cut_short = any(failure.is_fatal or one.in_workbench for one, failure in loader.failures_of(puzzle))
        if result.outcome != "wrong" or cut_short:
            causes += loader.load_errors(puzzle)
        if result.outcome == "not_attempted" and answer.attempted:
            result.outcome = "error"
            causes = causes or [
                f"Your notebook does not leave a function named `{puzzle}`. Keep the `def` line as given."
            ]
        elif result.outcome == "not_attempted":
            causes = [f"Not attempted: `{puzzle}` is missing, or is still as we gave it."]
        result.losses[:0] = map(Loss, causes)

    def _about_versions(self, puzzle: str) -> list[str]:
        """A note for staff, if an error may come from a version and not from the student."""
        answer, python = self._submission.answers[puzzle], self._submission.python
        other_python = python.split(".")[:2] not in ([""], platform.python_version().split(".")[:2])
        failures = (failure for _, failure in self._student.loader.failures_of(puzzle))
        lacks_something = puzzle in self._student.met_a_version or any(
            one.may_be_a_version for one in failures
        )
        # A misspelled name gives the same errors, but then the public check fails at home too.
        is_likely = (
            other_python and lacks_something if answer.passed_at_home is None else answer.passed_at_home
        )
        if not (is_likely and (lacks_something or (answer.problem and other_python))):
            return []
        at_home = " Its saved public check had passed." if answer.passed_at_home else ""
        theirs = f" The notebook was run on Python {python}." if python else ""
        return [
            f"This error may come from a version, and not from the student.{at_home}{theirs} "
            f"The grader has {versions_here()}. If so, set the score with `course adjust`."
        ]


def _about_lacking(outline: Outline, lacking: list[str]) -> tuple[list[str], list[str]]:
    """The notes for the student, and those for staff."""
    if not lacking:
        return [], []
    names, points = ", ".join(lacking), sum((outline.puzzles | outline.written)[name] for name in lacking)
    student = (
        f"Your notebook has no cells for {names} ({points:g} points), so it may be an older copy of the lab. "
        "It was graded on what it has. To move your work into the newer copy, install the newest kit and "
        "run: from course.lab import update_notebook; update_notebook()"
    )
    staff = (
        f"The notebook has no cells for {names}: an older copy of the lab, or cells were deleted. "
        f"Their {points:g} points still count in the total."
    )
    return [student], [staff]


def grade_submission(
    bundle: Bundle,
    graders: Graders,
    parent: Connection,
    files: dict[str, bytes],
    previous: Result | None,
    only: Sequence[str] | None,
) -> Result:
    points = {name: most for name, most in bundle.outline.puzzles.items() if only is None or name in only}
    try:
        submission = choose_submission(bundle.outline, files)
    except Unreadable as cause:
        return Result("unreadable", sum(points.values()), [str(cause)])

    handed_in = digest_of(sorted(files), *(files[name] for name in sorted(files)))
    puzzles = _still_good(previous, bundle, handed_in, submission)
    fresh = [name for name in points if name not in puzzles]
    seconds = {name: bundle.seconds(name) for name in bundle.outline.puzzles}
    with contextlib.closing(IsolatedStudent(parent, bundle.limits, submission, seconds)) as student:
        _Grading(bundle, graders, student, submission).add_results(puzzles, fresh)

    lacking, staff_notes = _about_lacking(bundle.outline, submission.lacking)
    found = submission.notes + (previous.notes if previous and not fresh else student.loader.notes)
    repairs = [note for note in dict.fromkeys(found) if note not in lacking]
    faulty = any(result.outcome == "grader_error" for result in puzzles.values())
    return Result(
        "grader_error" if faulty else "repaired" if repairs else "graded",
        sum(points.values()),
        lacking + repairs,
        {
            name: replace(puzzles[name], max_score=most, work_digest=handed_in)
            for name, most in points.items()
        },
        submission.written,
        submission.filename,
        workbenches=submission.workbenches,
        pictures=submission.pictures,
        lacking=submission.lacking,
        unsure=submission.unsure,
        staff_notes=staff_notes,
    )
