"""Grades one student's assignment by the steps of `nbgrader autograde`. Threads may call it side by side."""

import threading
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import nbformat
from nbconvert.preprocessors import ExecutePreprocessor
from nbgrader import preprocessors as steps
from nbgrader.converters import Autograde
from traitlets.utils.importstring import import_item

from course.assignments.choose import choose
from course.assignments.execute import GuardedExecute, PlainExecute
from course.assignments.files import scratch_folder, seen_from, unpacked
from course.assignments.release import QUIET, generate, nbgrader_config, own_files
from course.assignments.restore import Restored
from course.assignments.scores import WrittenAnswers, puzzle_result
from course.errors import CourseError
from course.folder import Course
from course.grading.engine import guards_lacking
from course.reader.decode import MOST_MB
from course.reader.model import Unreadable
from course.results import Loss, PuzzleResult, Result
from course.source import marks_of

# The gradebook is written later, and `restore` does the work of the others.
LEFT_OUT = (
    *(steps.SaveAutoGrades, steps.AssignLatePenalties, steps.OverwriteKernelspec),
    *(steps.OverwriteCells, steps.DeduplicateIds, steps.CheckCellMetadata, ExecutePreprocessor),
)


def _kept(listed: list[Any]) -> list[Any]:
    named = (import_item(step) if isinstance(step, str) else step for step in listed)
    return [step for step in named if not issubclass(step, LEFT_OUT)]


class Grader:
    def __init__(self, course: Course, lab: str, config: Any = None, *, trial: bool = False) -> None:
        """A `trial` runs only staff's own code, so it can do without the guards."""
        self.course, self.lab, self.source = course, lab, course.read(lab)
        self.config, self.stopping = nbgrader_config(course, config), threading.Event()
        unguarded = lab in course.settings.unguarded
        self.guarded = not (unguarded or guards_lacking(course.settings.require_isolation and not trial))
        self.notebooks = {path.name: generate(course, self.config, path) for path in course.notebooks(lab)}
        converter = Autograde(config=self.config)
        self.own_files = own_files(course, self.config, lab)
        self.editable = set(converter.exclude_overwriting.get(lab, []))
        execute = partial(PlainExecute if unguarded else GuardedExecute, enabled=True)
        self.steps = _kept(converter.sanitize_preprocessors) + [execute]
        self.steps += _kept(converter.autograde_preprocessors)
        self.names = {(f"{c.notebook}.ipynb", c.grade_id): name for name, c in self.source.graded.items()}
        if refusal := next(self._refusals(unguarded), None):
            raise CourseError(refusal)

    def _refusals(self, unguarded: bool) -> Iterator[str]:
        method = self.config.LateSubmissionPlugin.get("penalty_method", "none")
        if self.config.AssignLatePenalties or method != "none":
            yield "The late penalty in nbgrader_config.py would not count. Move it to [late] in course.toml."
        for file, generated in self.notebooks.items():
            language = generated.trusted.metadata.get("kernelspec", {}).get("language", "python")
            if language.lower() != "python" and not unguarded:
                yield (
                    f"source/{self.lab}/{file} is in {language}, and only Python can be guarded. To accept "
                    f"that students' code can read the answers and your files, list {self.lab} in "
                    "isolation.unguarded in course.toml."
                )
            for marks in map(marks_of, generated.trusted.cells):
                if marks.get("points") and (file, marks["grade_id"]) not in self.names:
                    yield f"The header or footer has points in {marks['grade_id']}. Move that cell to {file}."

    def grade(self, files: dict[str, bytes], folder: Path) -> Result:
        most = sum(self.source.outline.puzzles.values())
        if not files:
            return Result("missing", most, ["Nothing was handed in."])
        fixed = self.own_files.keys() - self.editable
        try:
            whole = unpacked(files, folder, fixed)
            chosen, notes = choose(self.notebooks, whole)
        except Unreadable as cause:
            return Result("unreadable", most, [str(cause)])
        filenames = [restored.filename for restored in chosen.values()]
        result = Result("graded", most, notes, filename=", ".join(filenames), guarded=self.guarded)
        theirs, too_large = seen_from(filenames[0], whole), sorted(files.keys() - fixed - whole.keys())
        ours = {name: path for name, path in self.own_files.items() if name not in self.editable & {*theirs}}
        answers = WrittenAnswers(result, theirs)
        with scratch_folder(ours, theirs) as scratch:
            for file in self.notebooks:
                if file in chosen:
                    self._run(file, chosen[file], scratch, answers, too_large)
                else:
                    self._leave_to_staff(file, result)
        # A student may have moved cells.
        result.puzzles = {name: result.puzzles[name] for name in self.source.outline.puzzles}
        result.status = "repaired" if result.notes else "graded"
        return result

    def _leave_to_staff(self, file: str, result: Result) -> None:
        """nbgrader would give a silent 0."""
        result.notes.append(absent := f"{file} was not found.")
        points = self.source.outline.puzzles
        for name in (name for (notebook, _), name in self.names.items() if notebook == file):
            if name in points:
                result.puzzles[name] = PuzzleResult(points[name], "needs_review", losses=[Loss(absent)])
            else:
                result.written[name] = f"({absent})"

    def _run(
        self, file: str, restored: Restored, scratch: Path, answers: WrittenAnswers, too_large: list[str]
    ) -> None:
        generated, cells, result = self.notebooks[file], restored.cells, answers.result
        notebook = nbformat.from_dict({**generated.trusted, "nbformat_minor": 5, "cells": []})
        notebook.cells = [placed.cell for placed in cells]
        run: Any = {"course": self.course, "stopping": self.stopping, "metadata": {"path": str(scratch)}}
        run["causes"] = {} if restored.is_familiar else {-1: "has few cells of this assignment"}
        if too_large:
            run["causes"][-2] = f"ran without {too_large[0]!r}, which is past the limit of {MOST_MB} MB"
        for at in (at for at, placed in enumerate(cells) if placed.lost_code):
            run["causes"][at] = "has code typed into a test or a locked cell, where it is not run"
        for step in self.steps:
            notebook, run = step(config=self.config, log=QUIET)(notebook, run)
        for at, (placed, cell) in enumerate(zip(cells, notebook.cells, strict=True)):
            placed.cell, cell.id = cell, f"cell-{at}"
        for at, placed in enumerate(cells):
            name = self.names.get((file, marks_of(placed.cell).get("grade_id", "")))
            if name in self.source.outline.written:
                answers.add(name, cells, at)
            elif name:
                public = generated.released.cells[placed.origin].source
                result.puzzles[name] = puzzle_result(cells, at, public, run)
        result.notebooks[file] = nbformat.writes(notebook)


def faults(course: Course, lab: str) -> list[str]:
    """For `course validate`: the tests in which the answers in source/ lose points."""
    files = {path.name: path.read_bytes() for path in course.notebooks(lab)}
    result = Grader(course, lab, trial=True).grade(files, course.source(lab).parent)
    lost = {name: puzzle for name, puzzle in result.puzzles.items() if puzzle.outcome != "passed"}
    return [f"{lab}: the answers in source/ fail the test {name}. {p.message}" for name, p in lost.items()]
