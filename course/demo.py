"""A synthetic class for `course demo`: known wrong answers and everyday accidents, from Canvas."""

import csv
import json
import random
import shutil
import zipfile
from collections.abc import Iterator
from pathlib import Path

from course.authoring.init import init_course
from course.authoring.known import known_answers, notebook_with, reference_answers
from course.errors import CourseError
from course.folder import Course

MARKER = ".made-by-course-demo"
STUDENTS = 24
WRITTEN = "A synthetic answer: compare both recipes on the same folds, after tuning each."


def fresh_course(folder: Path) -> Course:
    """An earlier demo is replaced. Any other folder with files in it is left alone."""
    if (folder / MARKER).is_file():
        shutil.rmtree(folder)
    elif folder.exists() and any(folder.iterdir()):
        raise CourseError(f"{folder} holds files that are not a demo's. Name a new folder with --out.")
    folder.mkdir(parents=True, exist_ok=True)
    (folder / MARKER).write_text("The next `course demo` replaces this folder.\n")
    return init_course(folder)


def mock_answers(course: Course, lab: str, mistake_rate: float) -> Iterator[dict[str, str]]:
    """An endless, repeatable run of students' answers. A puzzle's first known mistakes are the commonest."""
    rng, known = random.Random(0), known_answers(course, lab)
    references, questions = reference_answers(course, lab), course.outline(lab).written
    hardness = {puzzle: rng.uniform(0.2, 1.8) for puzzle in references}
    while True:
        answers, slips = dict.fromkeys(questions, WRITTEN), rng.uniform(0, 2 * mistake_rate)
        for puzzle, reference in references.items():
            wrong = [answer.code for answer in known if answer.puzzle == puzzle and answer.misconception]
            right = [answer.code for answer in known if answer.puzzle == puzzle and not answer.misconception]
            if rng.random() < slips * hardness[puzzle]:
                answers[puzzle] = rng.choices(wrong, [3.0**-i for i in range(len(wrong))])[0]
            else:
                answers[puzzle] = rng.choice([reference, *right])
        yield answers


def _hand_in(course: Course, lab: str, number: int, answers: dict[str, str]) -> tuple[str, bytes]:
    first, *_, last = course.outline(lab).puzzles
    if number == 3:
        answers[first] = f"from google.colab import drive\n{answers[first]}"
    elif number == 5:
        answers[last] = answers[last].replace("):", ")", 1)
    elif number == 8:
        answers = dict(list(answers.items())[:-4])
    content = notebook_with(course, lab, answers)
    notebook = json.loads(content)
    if number == 11:
        notebook["cells"] += [cell for cell in notebook["cells"] if cell["cell_type"] == "code"][1:3]
    elif number == 13:
        notebook["cells"] = [{**cell, "metadata": {}} for cell in notebook["cells"]]
    elif number == 17:
        return f"{lab}.ipynb", content[:4000]
    return f"{lab} (1).ipynb" if number == 19 else f"{lab}.ipynb", json.dumps(notebook).encode()


def write_downloads(course: Course, lab: str, archive: Path, gradebook: Path) -> None:
    """The last student hands in nothing, and the seventh is late."""
    outline = course.outline(lab)
    points = sum(outline.puzzles.values()) + sum(outline.written.values())
    with gradebook.open("w", newline="", encoding="utf-8") as file:
        sheet = csv.writer(file)
        sheet.writerow(["Student", "ID", "SIS User ID", "SIS Login ID", "Section", f"{lab} (4567)"])
        sheet.writerow(["Points Possible", "", "", "", "", f"{points:.2f}"])
        sheet.writerows([f"s{n:02}", 100 + n, f"{n:04}", f"s{n:02}", "A", ""] for n in range(1, STUDENTS + 1))
    with zipfile.ZipFile(archive, "w", zipfile.ZIP_DEFLATED) as download:
        for number, answers in zip(range(1, STUDENTS), mock_answers(course, lab, 0.2), strict=False):
            name, content = _hand_in(course, lab, number, answers)
            download.writestr(
                f"s{number:02}{'_LATE' * (number == 7)}_{100 + number}_{9000 + number}_{name}", content
            )


def mark_written_answers(course: Course, lab: str) -> None:
    """Mock marks, entered through the same gradebook that formgrader writes to."""
    from nbgrader.api import Gradebook

    from course.gradebook.cells import COURSE_ID

    rng, questions = random.Random(0), course.outline(lab).written
    with Gradebook(f"sqlite:///{course.gradebook}", COURSE_ID) as gradebook:
        for notebook in gradebook.notebook_submissions(lab, lab):
            comments = {comment.name: comment for comment in notebook.comments}
            for grade in notebook.grades:
                if grade.name in questions and grade.needs_manual_grade:
                    grade.manual_score, grade.needs_manual_grade = (
                        grade.max_score - rng.choice([0, 0, 1]),
                        False,
                    )
                    if grade.manual_score < grade.max_score:
                        comments[grade.name].manual_comment = "Right idea. Quote a number from your own run."
        gradebook.db.commit()
