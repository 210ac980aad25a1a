"""What a run says when it ends."""

from collections import Counter, defaultdict
from statistics import fmean
from typing import Any

from course.batch.run import Run
from course.gradebook.standings import standings
from course.results import Result
from course.stored import Format
from course.terminal import say, say_table, some, warn

JSON = Format(1)
MOST_ROWS = 20  # --json and the class report list everyone.
MOST_FAULTS = 5


def _keys(value: object, names: str) -> dict[str, Any]:
    return {name: getattr(value, name) for name in names.split()}


def _to_review(result: Result) -> list[str]:
    return [name for name, puzzle in result.puzzles.items() if puzzle.outcome == "needs_review"]


def _result_as_json(result: Result) -> dict[str, Any]:
    of_puzzle = "score max_score message outcome misconceptions staff_notes login"
    puzzles = {name: _keys(puzzle, of_puzzle) for name, puzzle in result.puzzles.items()}
    own = _keys(result, "status notes score max_score guarded lacking staff_notes")
    return own | {"needs_review": _to_review(result), "puzzles": puzzles}


def as_json(run: Run) -> dict[str, Any]:
    everybody = standings(run.plan.course, run.plan.lab)
    return {
        "format": JSON.version,
        **_keys(run.plan, "lab warnings"),
        **_keys(run, "graded guards_off kept"),
        "students": {student: _result_as_json(result) for student, result in run.results()},
        "moves": [move._asdict() for move in run.moves],
        "concerns": [f"{s.student}: {wait.reason.words}" for s in everybody for wait in s.waits],
    }


def say_summary(run: Run) -> None:
    rows, scores, statuses = [], defaultdict(list), Counter[str]()
    for student, result in run.results():
        statuses[result.status] += 1
        total = "" if result.score is None else f"{result.score:g} / {result.max_score:g}"
        notes = [*(f"{name} needs review." for name in _to_review(result)), *result.notes]
        if lost := [name for name, one in result.puzzles.items() if one.score not in (None, one.max_score)]:
            notes.append(f"Lost points on {some(lost, 3)}.")
        if len(run.students) <= MOST_ROWS or result.status == "unreadable":
            rows.append((student, result.status, total, " ".join(notes[:3])))
        for name, puzzle in result.puzzles.items():
            if total and puzzle.score is not None:
                scores[name, puzzle.max_score].append(puzzle.score)
    if rows:
        title = f"{run.plan.lab}: automatic points"
        say_table(("student", "status", "score", "notes"), rows[:MOST_ROWS], title)
    if means := [
        (name, f"{fmean(got):.2f} / {points:g}", f"{got.count(points)} of {len(got)}")
        for (name, points), got in scores.items()
    ]:
        say_table(("puzzle", "mean", "full marks"), means)
    if run.moves:
        say(f"Changed by this run: {some(list(map(str, run.moves)), MOST_ROWS)}.")
    elif run.graded:
        say("No earlier score has changed.")
    counts = ", ".join(f"{count} {status}" for status, count in sorted(statuses.items()))
    done = len(run.graded) - len(run.kept)
    say(f"{counts or 'No work'}. {done} done now, {len(run.students) - done} already up to date.")


def warn_staff(run: Run) -> str | None:
    """Returns the error to end with, if a grader failed."""
    warn(*run.plan.warnings)
    if run.guards_off and run.graded:
        warn(f"As course.toml allows, these guards are off: {', '.join(run.guards_off)}.")
    for (name, fault), students in list(run.faults.items())[:MOST_FAULTS]:
        warn(f"\ngrader_error in {name}, for {some(sorted(students))}:\n{fault}")
    if not run.faults:
        return None
    unscored = sorted({student for group in run.faults.values() for student in group} - set(run.kept))
    outcomes = [f"no score for {some(unscored)}"] if unscored else []
    outcomes += [f"the stored score stays for {some(run.kept)}"] if run.kept else []
    again = f"course grade {run.plan.lab}{' --force' if run.kept else ''}"
    return f"grader_error: {'; '.join(outcomes)}. Fix the fault shown above, then run: {again}"
