"""Answers "will this be graded as I expect?" from the saved file alone."""

import os
import sys
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from course.lab.checks import under_nbgrader
from course.lab.handin import live
from course.lab.handin.checker import CannotRehearse, CheckVerdict
from course.lab.handin.live import say
from course.lab.handin.rehearsal import Rehearsal
from course.lab.handin.released import NEWER_KIT, StudentCopy
from course.lab.handin.update import advice_on
from course.lab.versions import LIBRARIES, faults_in, imported_names
from course.reader.lab_code import lab_code_in
from course.reader.model import SavedAnswer, Statement, Submission, Unreadable
from course.reader.statements import parse_cell
from course.runner.stand_ins import PROVIDED

STALE = "The saved file does not define that name. It may come from a cell that you deleted or changed."


def check_notebook(path: str | os.PathLike[str] | None = None) -> None:
    """Read your saved notebook as the grader will, and run the public checks from a fresh start.

    Save first. Without `path`, it checks the notebook that you are in.
    """
    if not under_nbgrader():
        check_and_report(None if path is None else Path(path))


def check_and_report(path: Path | None, seconds: float | None = None) -> bool:
    """Print the report, and say whether every puzzle passed."""
    try:
        copy = StudentCopy(path)
        release, submission = copy.release, copy.submission
        say(f"Checking {copy.description} as {release.outline.lab}, from a fresh start...\n")
        if seconds:
            limits = dict.fromkeys(submission.answers, seconds)
            release = replace(release, seconds=limits, notebook_seconds=seconds)
        rehearsal = Rehearsal(release, submission)
        verdicts = rehearsal.verdicts() | _version_faults(copy)
    except (Unreadable, CannotRehearse) as cause:
        say(f"✗ {cause}")
        return False
    passed = {name for name, verdict in verdicts.items() if verdict.state == "passed"}
    for name, answer in submission.answers.items():
        verdict = verdicts[name]
        if name in passed:
            say(f"✓ {name}: {verdict.message or 'passed'}")
        elif verdict.state == "not attempted" and not answer.attempted:
            say(f"○ {name}: not attempted")
        else:
            causes = _causes(answer, verdict, rehearsal.loader.load_errors(name), passed)
            say(_indented(f"✗ {name}: failed", *causes))
    for name, text in submission.written.items():
        question = f"question {release.outline.headings[name]}"
        say(f"✓ {question}: answered" if text else f"○ {question}: no answer")
    if notes := [*_cautions(copy, verdicts), *submission.notes, *rehearsal.loader.notes]:
        say("".join(f"\nNote: {_indented(note)}" for note in notes))
    say(f"\n{len(passed)} of {len(submission.answers)} puzzles pass the public checks.")
    say("The grader also tries other inputs, so read each puzzle's contract once more.")
    return len(passed) == len(submission.answers)


def _indented(*lines: str) -> str:
    """All but the first line."""
    return "\n".join(lines).replace("\n", "\n    ")


def _version_faults(copy: StudentCopy) -> dict[str, CheckVerdict]:
    """A verdict for each answer that works here, and cannot on the grader's versions."""
    release, submission = copy.release, copy.submission
    if release.grader is None:
        return {}
    setup = [one.source for cell in release.outline.setup for one in parse_cell(cell)]
    imported = imported_names([*setup, *(one.source for one in submission.statements)])
    return {
        puzzle: CheckVerdict("failed", f"{fault}\nIt works on your computer, but write it another way.")
        for puzzle in submission.answers
        for statement in reversed(_used_by(submission, puzzle))
        for fault in faults_in(statement.source, imported, release.grader)
    }


def _used_by(submission: Submission, puzzle: str) -> list[Statement]:
    return [submission.statements[at] for at in sorted(submission.answers[puzzle].uses)]


def _causes(
    answer: SavedAnswer, verdict: CheckVerdict, load_errors: list[str], passed: set[str]
) -> list[str]:
    if answer.problem:
        return [answer.problem]
    waiting, causes = [name for name in answer.calls if name not in passed], load_errors
    if verdict.state == "not attempted":
        causes = causes or ["It still raises NotImplementedError, or the saved file does not define it."]
    elif verdict.unknown_name not in waiting:
        causes = [*causes, verdict.message]
        if verdict.unknown_name and not load_errors:
            causes.append(STALE)
    return [*causes, f"It uses {' and '.join(waiting)}, so finish that first."] if waiting else causes


def _cautions(copy: StudentCopy, verdicts: dict[str, CheckVerdict]) -> Iterator[str]:
    release, submission, grader = copy.release, copy.submission, copy.release.grader
    if release.caution:
        yield release.caution
    if copy.unknown_puzzles:
        yield f"Your kit does not know {copy.unknown_puzzles}, so that was not checked. {NEWER_KIT}"
    elif advice := advice_on(copy):
        yield advice
    if differing := live.unsaved(submission):
        yield f"What you last ran differs from the saved file: {', '.join(differing)}. Save, and check again."
    used = {puzzle: _used_by(submission, puzzle) for puzzle in submission.answers}
    imports = {name for statements in used.values() for one in statements for name in one.names.imports}
    if lacking := imports - lab_code_in(release.outline).setup_modules - LIBRARIES - sys.stdlib_module_names:
        yield f"Your answers import {', '.join(sorted(lacking))}, which the grader may not have."
    if users := [puzzle for puzzle in used if any(one.in_workbench for one in used[puzzle])]:
        yield (
            f"Code in the workbench is needed by: {', '.join(users)}. The grader has to run it again, within "
            "its time limit. It is safer to type the numbers, or the code, into the answer cell."
        )
    for name, verdict in verdicts.items():
        for warning in verdict.outdated if grader else ():
            if not any(word in warning for word in PROVIDED):
                yield f"{name} uses something that is being removed, and the grader has {grader}.\n{warning}"
