"""A synthetic class for `course demo`: known wrong answers and everyday accidents, from Canvas."""

import contextlib
import json
import random
import re
import shutil
import sys
import textwrap
from collections.abc import Iterator
from itertools import count
from pathlib import Path
from typing import Any
from unittest import mock

from course.authoring.init import init_course
from course.authoring.known import known_answers, notebook_with, reference_answers
from course.errors import CourseError
from course.files import write_whole
from course.folder import Course
from course.gradebook.rubric import Question, read_questions
from course.gradebook.standings import standings
from course.publish.export import csv_text
from course.reader import zips

MARKER = ".made-by-course-demo"
NUMBERS = "my_numbers"
STUDENTS = 24
SETTINGS = """format = 2
isolation.require = false  # Only because all of the demo's code is our own. Never do this for a real class.
late = {{ timezone = "UTC", percent_per_day = 10 }}
labs.{lab}.due = {due:%Y-%m-%d %H:%M:%S}
"""
LOGIN = "my_login"  # The answer cell that picks a student's own case.
SHARED = (
    "This is a synthetic answer that two students share word for word. It is long enough, and far enough "
    "from what the rest of the class wrote, for the class report to put the two side by side."
)
COMMENTS = ("Right idea. Quote a number from your own run.", "Say **why** this happens.")


def fresh_course(folder: Path) -> Course:
    """An earlier demo is replaced. Any other folder with files in it is left alone."""
    if (folder / MARKER).is_file():
        shutil.rmtree(folder)
    elif folder.exists() and any(folder.iterdir()):
        raise CourseError(f"{folder} holds files that are not a demo's. Name a new folder with --out.")
    folder.mkdir(parents=True, exist_ok=True)
    (folder / MARKER).write_text("The next `course demo` replaces this folder.\n")
    return init_course(folder)


def _some_of(model_answer: str, rng: random.Random) -> str:
    sentences = [text for text in re.split(r"(?<=[.?])\s+(?=[A-Z(])", model_answer) if text[:1] != "("]
    return " ".join([text for text in sentences if rng.random() < 0.7] or sentences[:1])


def mock_answers(course: Course, lab: str, mistake_rate: float) -> Iterator[dict[str, str]]:
    """An endless, repeatable run of answers, by s01, s02 and so on. A puzzle's first mistakes come most."""
    rng = random.Random(0)
    known = [answer for answer in known_answers(course, lab) if answer.when != "needs_review"]
    references, questions = reference_answers(course, lab), read_questions(course, lab)
    hardness = {puzzle: rng.uniform(0.2, 1.8) for puzzle in references}
    for number in count(1):
        answers = {name: _some_of(question.model_answer, rng) for name, question in questions.items()}
        slips = rng.uniform(0, 2 * mistake_rate)
        for puzzle, reference in references.items():
            wrong = [answer.code for answer in known if answer.puzzle == puzzle and answer.misconception]
            right = [answer.code for answer in known if answer.puzzle == puzzle and not answer.misconception]
            if puzzle == LOGIN:
                answers[puzzle] = f'def {LOGIN}():\n    return "s{number:02}"'
            elif wrong and rng.random() < slips * hardness[puzzle]:
                answers[puzzle] = rng.choices(wrong, [3.0**-i for i in range(len(wrong))])[0]
            else:
                answers[puzzle] = rng.choice([reference, *right])
        if NUMBERS in answers:
            answers[NUMBERS] = _typed_in(course, lab, references | {n: answers[n] for n in (LOGIN, NUMBERS)})
        yield answers


def _typed_in(course: Course, lab: str, answers: dict[str, str]) -> str:
    """Students hand in the numbers themselves, and not the code that made them."""
    namespace: dict[str, Any] = {}
    with contextlib.chdir(course.root), mock.patch("sys.path", [*sys.path, str(course.solution(lab).parent)]):
        exec("\n".join([*course.outline(lab).setup, *answers.values()]), namespace)
        return f"def {NUMBERS}():\n    return {json.dumps(namespace[NUMBERS](), default=float)}"


def _hand_in(course: Course, lab: str, number: int, answers: dict[str, str]) -> tuple[str, bytes]:
    outline = course.outline(lab)
    first, *_, last = outline.puzzles
    # The body of the last answer, as it might have stood in the workbench first.
    body = textwrap.dedent(reference_answers(course, lab)[last].split('"""', 2)[-1])
    if number in (20, 21):
        answers |= dict.fromkeys(list(outline.written)[:1], SHARED)
    elif number == 3:
        answers[first] = f"from google.colab import drive\n{answers[first]}"
    elif number == 5:
        answers[first] = answers[first].replace("):", ")", 1)
    elif number == 8:
        answers = {name: answers[name] for name in list(outline.puzzles)[:-4]}
    content = notebook_with(course, lab, answers)
    notebook = json.loads(content)
    for cell, ours in zip(notebook["cells"], outline.cells, strict=True):
        if ours.is_workbench and last in answers:
            cell["source"] = re.sub(r"(?m)^return ", "", body).strip()
    if number == 11:
        notebook["cells"] += [cell for cell in notebook["cells"] if cell["cell_type"] == "code"][1:3]
    elif number == 13:
        notebook["cells"] = [{**cell, "metadata": {}} for cell in notebook["cells"]]
    elif number == 17:
        return f"{lab}.ipynb", content[:4000]
    return f"{lab} (1).ipynb" if number == 19 else f"{lab}.ipynb", json.dumps(notebook).encode()


class MockCanvas:
    """At first s07 is late, s12 has borrowed s02's login, and s09 and s24 have handed in nothing."""

    def __init__(self, course: Course, lab: str) -> None:
        self.course, self.lab, self._serial = course, lab, count(9001)
        self._answers = dict(zip(range(1, STUDENTS), mock_answers(course, lab, 0.2), strict=False))
        self._files: dict[int, tuple[str, bytes]] = {}
        borrowed = self._answers[2].keys() & {LOGIN, NUMBERS}
        self._answers[12] |= {name: self._answers[2][name] for name in borrowed}
        for number in sorted(self._answers.keys() - {9}):
            self.hand_in(number, late=number == 7)

    def hand_in(self, number: int, *, late: bool) -> None:
        answers = self._answers[number]
        for name in list(self.course.outline(self.lab).written)[: number in self._files]:
            answers[name] += " I added this sentence after my answer had been marked."
        name, content = _hand_in(self.course, self.lab, number, answers)
        prefix = f"s{number:02}{'_LATE' * late}_{100 + number}_{next(self._serial)}_"
        self._files[number] = prefix + name, content

    def download(self, archive: Path, gradebook: Path) -> None:
        points = sum(self.course.outline(self.lab).points.values())
        header = ["Student", "ID", "SIS User ID", "SIS Login ID", "Section", f"{self.lab} (4567)"]
        rows = [[f"s{n:02}", f"{100 + n}", f"{n:04}", f"s{n:02}", "A", ""] for n in range(1, STUDENTS + 1)]
        possible = ["Points Possible", "", "", "", "", f"{points:.2f}"]
        write_whole(gradebook, csv_text([header, possible, *rows]))
        write_whole(archive, zips.pack(dict(self._files.values())))


def _mock_mark(question: Question, rng: random.Random) -> tuple[float | str, str, str]:
    """The points, the items and the comment. Later items are missed more often."""
    met = ["yes" if rng.random() < 0.9 - 0.15 * place else "no" for place in range(len(question.items))]
    points = "" if met else question.points * rng.choice([1, 1, 0.5])
    return points, " ".join(met), rng.choice(COMMENTS) if "no" in met else ""


def write_mock_marks(course: Course, lab: str, path: Path) -> None:
    """A marks file, with a mark drawn at random for each answer that needs one."""
    rng, questions = random.Random(0), read_questions(course, lab)
    rows = [
        [standing.student, name, *_mock_mark(questions[name], rng), f"ta{number % 2 + 1}"]
        for number, standing in enumerate(standings(course, lab))
        for name in standing.unmarked
        if name in questions
    ]
    write_whole(path, csv_text([["student", "question", "points", "items", "comment", "marker"], *rows]))
