"""Times grading. Run it on an idle machine; docs/figures.md has the method and the latest figures."""

import json
import math
import os
import random
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from statistics import median

import click
import psutil

from course.authoring.init import init_course
from course.authoring.known import known_answers, notebook_with, reference_answers
from course.folder import Course
from course.gradebook.book import Book

BIN = Path(sys.executable).parent
MISTAKE_RATE = 0.15
INVESTIGATION = ("my_login", "my_prediction", "my_numbers")
ENVIRONMENT = os.environ | {
    "PATH": f"{BIN}{os.pathsep}{os.environ['PATH']}",
    "OMP_NUM_THREADS": "1",
    "OPENBLAS_NUM_THREADS": "1",
}


@dataclass
class Timed:
    seconds: float
    peak_mb: float  # Of the command's own process, without its workers.
    output: str


def timed(folder: Path, *command: object) -> Timed:
    peak, started = 0, time.perf_counter()
    with tempfile.TemporaryFile("w+") as out, tempfile.TemporaryFile("w+") as errors:
        run = psutil.Popen(
            [str(part) for part in command], cwd=folder, env=ENVIRONMENT, stdout=out, stderr=errors
        )
        while run.poll() is None:
            with suppress(psutil.Error, subprocess.TimeoutExpired):
                peak = max(peak, run.memory_info().rss)
            time.sleep(0.02)
        seconds = time.perf_counter() - started
        out.seek(0)
        errors.seek(0)
        if run.returncode:
            raise click.ClickException(f"{command} failed:\n{errors.read()[-3000:]}")
        return Timed(seconds, peak / 2**20, out.read())


def hand_in(course: Course, lab: str, size: int) -> None:
    """Distinct submissions of known answers. They lack the explore cells, which only nbgrader would run."""
    rng, known = random.Random(0), [one for one in known_answers(course, lab) if one.when != "needs_review"]
    references = {
        name: code for name, code in reference_answers(course, lab).items() if name not in INVESTIGATION
    }
    for student in (f"s{number:02}" for number in range(1, size + 1)):
        answers = {}
        for puzzle, reference in references.items():
            wrong = [one.code for one in known if one.puzzle == puzzle and one.misconception]
            right = [one.code for one in known if one.puzzle == puzzle and not one.misconception]
            code = rng.choice(wrong if wrong and rng.random() < MISTAKE_RATE else [reference, *right])
            answers[puzzle] = f"{code}\n\n# {student}"
        notebook = json.loads(notebook_with(course, lab, answers))
        notebook["cells"] = [c for c in notebook["cells"] if "explore" not in c["metadata"].get("tags", [])]
        course.submitted(student, lab).mkdir(parents=True)
        (course.submitted(student, lab) / f"{lab}.ipynb").write_text(json.dumps(notebook))


@contextmanager
def mock_class(lab: str, size: int, *import_options: object) -> Iterator[Course]:
    with tempfile.TemporaryDirectory() as folder:
        course = init_course(Path(folder))
        if import_options:
            timed(course.root, BIN / "course", "data", "import", *import_options)
        hand_in(course, lab, size)
        yield course


def course_grade(course: Course, lab: str, fresh: bool = True) -> Timed:
    if fresh:
        course.gradebook.unlink(missing_ok=True)
        shutil.rmtree(course.root / "autograded", ignore_errors=True)
    pinned = ",".join(map(str, sorted(os.sched_getaffinity(0))[:2]))
    return timed(course.root, "taskset", "-c", pinned, BIN / "course", "grade", lab, "--json")


def stock_nbgrader(lab: str, count: int) -> tuple[float, dict[str, float]]:
    """Seconds for each submission: the time for `count` + 1 of them, minus the time for one, over `count`."""
    from nbgrader.api import Gradebook

    command = [BIN / "nbgrader", "autograde", lab, "--force", "--Execute.timeout=900"]
    command.append("--Autograde.exporter_class=course.hooks.autograde.StockExecute")
    with mock_class(lab, count + 1) as course:
        many = timed(course.root, *command)
        one = timed(course.root, *command, "--student", "s01")
        with Gradebook(f"sqlite:///{course.gradebook}") as gradebook:
            scores = {s.student_id: round(s.score, 2) for s in gradebook.assignment_submissions(lab)}
    return (many.seconds - one.seconds) / count, scores


@click.group()
def main() -> None:
    """Each command prints its figures as Markdown."""


@main.command()
@click.argument("labs", nargs=-1)
@click.option("--students", default=120, show_default=True)
@click.option("--stock", default=3, show_default=True, help="Submissions for nbgrader's Execute. 0 skips it.")
@click.option("--runs", default=3, show_default=True, help="Runs of each, in turn; the median counts.")
def compare(labs: tuple[str, ...], students: int, stock: int, runs: int) -> None:
    """Seconds for each submission: nbgrader's own Execute, `course grade`, and the graders alone."""
    here, floor = Course.find(), Path(__file__).with_name("floor.py")
    print("| lab | nbgrader | `course grade` | times as fast | lowest and highest | floor, on one core |")
    print("|---|---|---|---|---|---|")
    for lab in map(here.lab, labs or here.labs[:6]):
        theirs, seconds = [], []
        with mock_class(lab, students) as course:
            for _ in range(runs):  # In turn, as a machine's speed drifts from minute to minute.
                each, their_scores = stock_nbgrader(lab, stock) if stock else (math.nan, {})
                theirs.append(each)
                seconds.append(course_grade(course, lab).seconds / students)
            with Book(course) as book:
                ours = {student: result.score for student, result in book.results(lab)}
            lowest = json.loads(timed(course.root, sys.executable, floor, lab, *ours).output)
        ratios = [slow / quick for slow, quick in zip(theirs, seconds, strict=True)]
        print(
            f"| {lab} | {median(theirs):.2f} | {median(seconds):.3f} | {median(ratios):.1f} "
            f"| {min(ratios):.1f}, {max(ratios):.1f} | {lowest['seconds']:.3f} |",
            flush=True,
        )
        for name, scores in {"nbgrader": their_scores, "the floor": lowest["scores"]}.items():
            if differing := {s: (ours[s], score) for s, score in scores.items() if ours[s] != score}:
                raise click.ClickException(f"{lab}: our scores and those of {name} differ: {differing}")


@main.command()
@click.argument("reports", type=click.Path(exists=True, resolve_path=True))
@click.argument("labels", type=click.Path(exists=True, resolve_path=True))
@click.option("--students", default=8, show_default=True)
def sealed(reports: str, labels: str, students: int) -> None:
    """Lab 7, which fits each student's model, on real reports."""
    lab = Course.find().lab("lab7")
    with mock_class(lab, students, reports, "--labels", labels) as course:
        print(f"{lab}: {course_grade(course, lab).seconds / students:.1f} s for each submission, on 2 cores")


@main.command()
@click.argument("lab", default="lab4_tfidf")
def scale(lab: str) -> None:
    """120 students against 1,200, a run with nothing to do, and --help."""
    print("| students | first run, s | coordinator's peak, MB | nothing to do, s |\n|---|---|---|---|")
    for size in (120, 1200):
        with mock_class(lab, size) as course:
            first, again = (course_grade(course, lab, fresh) for fresh in (True, False))
        print(f"| {size:,} | {first.seconds:.1f} | {first.peak_mb:.0f} | {again.seconds:.2f} |", flush=True)
    helps = [timed(Path.cwd(), BIN / "course", "--help").seconds for _ in range(5)]
    print(f"\ncourse --help: {median(helps):.2f} s")


if __name__ == "__main__":
    main()
