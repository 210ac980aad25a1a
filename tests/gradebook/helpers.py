import contextlib
import json
import sqlite3

from click.testing import CliRunner
from nbgrader.api import Gradebook

from course.cli import main
from course.gradebook.book import Book
from course.results import PuzzleResult, Result
from tests.tiny import LAB

POINTS = {"total": 2, "mean": 3, "shout": 1}
ROUNDS_DOWN = "def mean(values):\n    return total(values) // len(values)"


def run(course, *arguments):
    with contextlib.chdir(course.root):
        return CliRunner().invoke(main, arguments, catch_exceptions=False)


def grade(course, *options, exit_code=0):
    done = run(course, "grade", LAB, "--json", "--jobs", "1", *options)
    assert done.exit_code == exit_code, done.output
    return json.loads(done.stdout)


def scores(report):
    return {student: entry["score"] for student, entry in report["students"].items()}


def stored(course):
    with Book(course) as book:
        return dict(book.results(LAB))


def store(course, student, result):
    with Book(course) as book:
        return book.store(LAB, student, result)


def result(why="Outliers.", **credits):
    puzzles = {
        name: PuzzleResult(points, "passed", credits.get(name, 1), code=f"def {name}(): ...")
        for name, points in POINTS.items()
    }
    return Result("graded", 6, puzzles=puzzles, written={"why": why})


def gradebook(course):
    return Gradebook(f"sqlite:///{course.gradebook}", "held_out")


def nbgrader_scores(course):
    with gradebook(course) as book:
        return {work.student.id: work.score for work in book.assignment_submissions(LAB)}


def mark(course, student, cell, score=None, extra=None, comment=None):
    """Enter a mark as formgrader does."""
    with gradebook(course) as book:
        if comment:
            book.find_comment(cell, LAB, LAB, student).manual_comment = comment
        if score is not None or extra is not None:
            row = book.find_grade(cell, LAB, LAB, student)
            row.manual_score, row.extra_credit, row.needs_manual_grade = score, extra, False
        book.db.commit()


@contextlib.contextmanager
def editing_source(course):
    """Yields the source notebook's cells by id."""
    document = json.loads(course.source(LAB).read_text())
    cells = {cell["id"]: cell for cell in document["cells"]}
    yield cells
    course.source(LAB).write_text(json.dumps({**document, "cells": list(cells.values())}))


def set_points(course, cell, points):
    with editing_source(course) as cells:
        cells[cell]["metadata"]["nbgrader"]["points"] = points


def is_whole(course):
    with contextlib.closing(sqlite3.connect(course.gradebook)) as database:
        return database.execute("PRAGMA integrity_check").fetchall() == [("ok",)]


SEALED_GRADER = """from course.grading.api import as_number, aspect


@aspect(1)
def test_sealed(answer):
    answer.seal()
    got = as_number(answer([1, 2]))
    answer.record(accuracy=got)
    answer.credit(1 if got == 1.5 else 0.5, "Not quite.")
"""


def seal_the_mean(course):
    """Makes `mean` a sealed test, on which ROUNDS_DOWN earns half."""
    (course.graders(LAB) / "test_mean.py").write_text(SEALED_GRADER)
