"""Loads each answer by the grader's own runs, and runs its public check in place of the grader."""

import contextlib

from course.lab.handin.checker import CheckVerdict
from course.lab.handin.processes import FreshProcess, ThisProcess
from course.lab.handin.released import ReleasedLab
from course.reader.model import Submission
from course.runner.loader import GaveUp, Loader
from course.runner.runs import Run, runs_to_try

USUAL_SECONDS = 10.0


class Rehearsal:
    def __init__(self, release: ReleasedLab, submission: Submission) -> None:
        self._release, self._submission = release, submission
        self._checks = {cell.name: cell.text for cell in release.outline.of_kind("check")}
        self.loader = Loader(submission, self._start, release.notebook_seconds)

    def _start(self) -> FreshProcess | ThisProcess:
        try:
            return FreshProcess(self._release)
        except OSError:
            return ThisProcess(self._release)

    def _check(self, puzzle: str, run: Run) -> CheckVerdict:
        try:
            process = self.loader.load(run)
        except GaveUp as cause:
            return CheckVerdict("failed", f"Your notebook {cause}.")
        seconds = self._release.seconds.get(puzzle, USUAL_SECONDS)
        return process.check(puzzle, self._checks[f"test_{puzzle}"], seconds)

    def verdicts(self) -> dict[str, CheckVerdict]:
        verdicts: dict[str, CheckVerdict] = {}
        submission, failed = self._submission, self.loader.failures
        runs = runs_to_try(
            submission, submission.answers, lambda name: verdicts[name].state == "passed", failed
        )
        with contextlib.closing(self.loader):
            for name, run in runs:
                verdict = self._check(name, run)
                best = verdicts.setdefault(name, verdict)
                is_vague = best.state == "not attempted" or best.unknown_name
                if verdict.state == "passed" or (verdict.state == "failed" and is_vague):
                    verdicts[name] = verdict
        return verdicts
