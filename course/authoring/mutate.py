"""Tests the graders: every small edit to a reference must lose points, or be explained."""

import ast
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial

from course.authoring.excerpt import Module
from course.authoring.generate import is_written, reference_text
from course.authoring.mutants import mutants_of
from course.authoring.notebooks import Master, without_assignments
from course.authoring.threads import two_at_a_time
from course.authoring.trial import Trial, is_full, what_it_says
from course.errors import CourseError
from course.folder import Course

EXPLANATIONS = "HARMLESS_MUTANTS"
SECONDS = 3  # Some mutants never end.
SEALED_SECONDS = 60
COLUMNS = ("lab", "puzzle", "mutants", "caught", "harmless", "unexplained")


class Mutation:
    """Grades the mutants of one puzzle."""

    def __init__(self, trial: Trial, master: Master, puzzle: str) -> None:
        self.lab, self.puzzle = master.lab, puzzle
        self.harmless = _explanations(Module(master.grader(puzzle)))
        mutants = mutants_of(master.answers[puzzle])
        graded = two_at_a_time(f"Mutants of {puzzle}", partial(trial.answer, puzzle), mutants.values())
        self.results = dict(zip(mutants, graded, strict=True))
        self.crashes = [edit for edit, result in self.results.items() if result.outcome == "grader_error"]
        self.survivors = [edit for edit, result in self.results.items() if is_full(result)]
        self.unexplained = [edit for edit in self.survivors if edit not in self.harmless]

    def row(self) -> tuple[str | int, ...]:
        made, survived, unexplained = len(self.results), len(self.survivors), len(self.unexplained)
        caught = made - survived - len(self.crashes)
        return self.lab, self.puzzle, made, caught, survived - unexplained, unexplained

    def faults(self) -> Iterator[str]:
        where = f"grader_tests/{self.lab}/test_{self.puzzle}.py"
        if to_paste := "".join(f'\n  {edit!r}: "",' for edit in self.unexplained):
            yield (
                f"{where}: these mutants earn full marks. Add an input that shows each, or say why it keeps "
                f"the contract in {EXPLANATIONS} = {{...}}:{to_paste}"
            )
        if stale := "".join(f"\n  {edit!r}" for edit in self.harmless if edit not in self.survivors):
            yield (
                f"{where}: these are caught or no longer made. If one is caught and harmless, the grader is "
                f"unfair; otherwise take it out of {EXPLANATIONS}:{stale}"
            )
        for edit in self.crashes:
            yield f"{where}: the grader fails on {edit!r}. Fix it.\n{what_it_says(self.results[edit])}"


def mutate_labs(course: Course, labs: Sequence[str], only: str | None) -> Iterator[Mutation]:
    masters = [Master(course, lab) for lab in without_assignments(course, labs)]
    everything = [name for master in masters for name in master.answers]
    if only and only not in everything:
        raise CourseError(f"No puzzle is named {only!r}. Try: {', '.join(everything)}")
    for master in masters:
        # Another login or prediction is as right as ours, so these are mutated only by name.
        usual = [name for name in master.answers if not master.states_a_value(name)]
        puzzles = [name for name in master.answers if name == only] if only else usual
        if puzzles:
            trial = _hurried_trial(master, puzzles)
            yield from (Mutation(trial, master, puzzle) for puzzle in puzzles)


def _hurried_trial(master: Master, puzzles: list[str]) -> Trial:
    course, lab = master.course, master.lab
    if not is_written(course.reference(lab), reference_text(master).encode()):
        raise CourseError(f"{course.reference(lab)} does not match source/. Run: course build {lab}")
    trial = Trial(course, lab)
    limits = replace(course.settings.limits, seconds=SECONDS, sealed_seconds=SEALED_SECONDS)
    trial.bundle = replace(trial.bundle, limits=limits)
    # If the reference itself lost points, every mutant would count as caught.
    for puzzle, result in trial.answers({name: master.answers[name] for name in puzzles}).items():
        if not is_full(result):
            raise CourseError(
                f"{master.place_of(puzzle)}: the reference does not earn full marks within a mutant's time. "
                f"Run `course validate {lab}`, or give the grader smaller inputs.\n{what_it_says(result)}"
            )
    return trial


def _explanations(grader: Module) -> dict[str, str]:
    lines = [statement.node.lineno for statement in grader.statements if EXPLANATIONS in statement.sets]
    harmless = grader.value(ast.Name(EXPLANATIONS, ast.Load(), lineno=lines[-1])) if lines else {}
    if isinstance(harmless, dict) and all(isinstance(why, str) and why.strip() for why in harmless.values()):
        return harmless
    raise CourseError(f"{grader.path}: {EXPLANATIONS} must be a dict that gives each edit a reason. Fix it.")
