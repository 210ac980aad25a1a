"""Grades an author's own answers as real submissions."""

import os
from collections.abc import Mapping
from contextlib import AbstractContextManager
from unittest.mock import patch

from course.authoring.known import notebook_with, reference_answers
from course.folder import Course
from course.grading import engine
from course.grading.bundle import load_bundle
from course.results import PuzzleResult


def practice_corpus() -> AbstractContextManager[object]:
    """Enter it before starting threads: it changes the environment."""
    return patch.dict(os.environ, HELD_OUT_CORPUS="practice")


class Trial:
    """One lab's graders on the practice corpus, which is quick and gives the same verdict everywhere."""

    def __init__(self, course: Course, lab: str) -> None:
        self.course, self.lab = course, lab
        self.reference = reference_answers(course, lab)
        with practice_corpus():
            self.bundle = load_bundle(course, lab, trial=True)

    def whole(self, notebook: bytes, only: list[str] | None = None) -> dict[str, PuzzleResult]:
        result = engine.grade(self.bundle, {f"{self.lab}.ipynb": notebook}, only=only)
        fault = result.fault or " ".join(result.notes)
        ungraded = PuzzleResult(0, "grader_error", fault=fault)
        return {puzzle: result.puzzles.get(puzzle, ungraded) for puzzle in only or self.reference}

    def answers(self, answers: Mapping[str, str]) -> dict[str, PuzzleResult]:
        """The results of these answers, in a notebook that is otherwise solved."""
        return self.whole(notebook_with(self.course, self.lab, {**self.reference, **answers}), list(answers))

    def answer(self, puzzle: str, code: str) -> PuzzleResult:
        return self.answers({puzzle: code})[puzzle]


def is_full(result: PuzzleResult) -> bool:
    return result.credit == 1 and result.outcome != "grader_error"


def what_it_says(result: PuzzleResult) -> str:
    """The end of the grader's traceback, or else its message."""
    return "\n".join(result.fault.strip().splitlines()[-6:]) or result.message
