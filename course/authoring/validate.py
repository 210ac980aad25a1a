"""Runs the release gates, cheapest first."""

from collections.abc import Callable, Iterable, Sequence
from functools import partial
from typing import Any

from course.assignments.grading import faults as assignment_faults
from course.assignments.release import release_files
from course.authoring.build import noting
from course.authoring.gates import running, scores, shape
from course.authoring.gates.kit import faults_in_wheel
from course.authoring.gates.secrets import sealed_reports, secrets
from course.authoring.kit_wheel import kit_wheel
from course.authoring.notebooks import Master, without_assignments
from course.authoring.threads import two_at_a_time
from course.authoring.trial import Trial, practice_corpus
from course.corpus.identity import difference
from course.corpus.store import corpus_id
from course.errors import CourseError
from course.folder import Course
from course.grading.bundle import site_table_warnings
from course.terminal import warn

Verdict = dict[str, list[str]]  # On one lab, or on the course as a whole: the faults of each gate that ran.


def _run(verdict: Verdict, gates: Sequence[Callable[..., Iterable[str]]], *args: Any) -> None:
    for gate in gates:
        faults = verdict.setdefault(gate.__name__, [])
        with noting(faults):
            faults += gate(*args)


def kit(course: Course) -> list[str]:
    labs = without_assignments(course, course.labs)
    return list(faults_in_wheel(course, labs, kit_wheel(course, labs)[1])) if labs else []


def answers(course: Course, assignment: str, run: bool) -> list[str]:
    """nbgrader can release the assignment, and the answers in source/ pass its tests."""
    release_files(course, assignment)
    return assignment_faults(course, assignment) if run else []


def validate_labs(course: Course, labs: Sequence[str], run: bool) -> tuple[Verdict, dict[str, Verdict]]:
    """Verdicts on the course and on each lab. No `labs` means all. Without `run`, no kernel starts."""
    if not course.labs:
        raise CourseError(f"{course.root / 'source'} holds no lab. Start one: course new LAB")
    with practice_corpus():
        practice, sealed = corpus_id(course), sealed_reports(course)
    lacking = difference(course)  # As in CI, where a clone has no data/.
    if own_corpus := not lacking and corpus_id(course) != practice:
        sealed |= sealed_reports(course)
    elif lacking and run:
        warn(f"corpus_in_use did not run. {lacking}")

    verdicts: dict[str, Verdict] = {lab: {} for lab in labs or course.labs}
    jobs = []
    for lab, verdict in verdicts.items():
        if course.is_assignment(lab):
            _run(verdict, [answers], course, lab, run)
            continue
        with noting(verdict.setdefault("source", [])):
            master = Master(course, lab)
            _run(verdict, [shape.source, shape.generated, shape.pairing], master)
            if any(verdict.values()):
                continue  # The other gates would only judge stale or missing files.
            _run(verdict, [secrets], master, sealed)
            if run:
                in_kernels = [running.public_checks, running.notebooks]
                if own_corpus and (warnings := site_table_warnings(course, lab)):
                    warn(f"corpus_in_use did not run: {' '.join(warnings)}")
                elif own_corpus:
                    in_kernels.append(running.corpus_in_use)
                jobs.append(partial(_run, verdict, in_kernels, master))
            grading = [scores.scores, scores.known, scores.junk]
            jobs.append(partial(_run, verdict, grading, Trial(course, lab), master))
    two_at_a_time("Validating", lambda job: job(), jobs)

    whole: Verdict = {}
    if not labs:
        built = all(verdicts[lab].get("generated") == [] for lab in without_assignments(course, verdicts))
        _run(whole, [shape.folders, kit] if built else [shape.folders], course)
    return whole, verdicts
