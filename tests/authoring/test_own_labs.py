"""What docs/own-labs.md says, with the page's own cells, files and commands."""

import json
import os
import random
import re
import shlex
import shutil
import subprocess
import sys
import zipfile

import pandas as pd
import pytest

from course.authoring.course_toml import for_a_new_term
from course.folder import Course
from course.lab import table_case
from course.releases import FILE, Releases
from tests.authoring.editing import cells_of, files_in, run
from tests.gradebook.helpers import grade, scores
from tests.tiny import LAB, ROOT, notebook, submit

pytestmark = pytest.mark.slow

# The page leaves these to the reader.
SECOND_PUZZLE = (
    "## Strong wines\nCount the wines with at least `least` alcohol.\n"
    "<details><summary>Hint</summary>True counts as 1.</details>",
    """def count_strong(wines, least):
    "How many wines are that strong."
    ### BEGIN SOLUTION
    return (wines["alcohol"] >= least).sum()
    ### END SOLUTION""",
    """@check("count_strong")
def public_check(count_strong):
    expect(count_strong(pd.DataFrame({"alcohol": [9, 14]}), 12), 1)""",
    """import pandas as pd
from course.grading.api import as_number, right, wrong
def test_counts(answer):
    answer.compare(pd.DataFrame({"alcohol": [9, 12, 12, 13, 14]}), 12, read=as_number)
@wrong("leaves out the limit", "At least includes the limit.")
def above(wines, least):
    return (wines["alcohol"] > least).sum()
@wrong("gives a share", "Count the wines.")
def share(wines, least):
    return (wines["alcohol"] >= least).mean()
@wrong("counts every wine", "Select the strong ones first.")
def every(wines, least):
    return len(wines)
@right
def rows(wines, least):
    return len(wines[wines["alcohol"] >= least])""",
)
QUESTION = """### Which price is typical?
=== BEGIN MARK SCHEME ===
- 2 points: prefers the median, because of a few costly wines
=== END MARK SCHEME ==="""


def blocks(language):
    return re.findall(rf"```{language}\n(.*?)\n```", (ROOT / "docs/own-labs.md").read_text(), re.DOTALL)


def type_in(course, commands, home):
    for line in commands.splitlines():
        program, *words = (word.replace("~", str(home)) for word in shlex.split(line))
        if program == "course":
            done = run(course, *words)
            assert done.exit_code == 0, done.output
        else:
            subprocess.run([program, *words], cwd=course.root, check=True)


@pytest.fixture
def empty(tmp_path):
    (root := tmp_path / "course").mkdir()
    shutil.copy(ROOT / "nbgrader_config.py", root)
    (root / "course.toml").write_text(for_a_new_term((ROOT / "course.toml").read_text())[0])
    (root / FILE).write_text(Releases([]).text())
    return Course(root)


def follow_the_page(course, home):
    """Returns all that was typed."""
    start, finish, _ = blocks("sh")
    type_in(course, start, home)
    puzzles = {"mean_price": (*blocks("markdown"), *blocks("python")), "count_strong": SECOND_PUZZLE}
    texts = {
        "title": "# Wine",
        "explain_question": QUESTION,
        "explain": "### BEGIN SOLUTION\nThe median.\n### END SOLUTION",
        "workbench-lead": "### Your numbers\nMeasure the mean price in `case.table`, and type it below.",
    }
    for name, (task, answer, check, grader) in puzzles.items():
        texts |= {f"{name}-lead": task, name: answer, f"test_{name}": check}
        (course.graders("wine") / f"test_{name}.py").write_text(grader)
    with cells_of(course.source("wine")) as cells:
        for name, text in texts.items():
            cells[name]["source"] = text
        cells["my_numbers"]["source"] = cells["my_numbers"]["source"].replace('"value"', '"price"')
    numbers = course.graders("wine") / "test_my_numbers.py"
    numbers.write_text(numbers.read_text().replace('"value"', '"price"'))
    type_in(course, finish, home)
    changed = [
        line for line in (numbers.read_text() + cells["my_numbers"]["source"]).split("\n") if "price" in line
    ]
    return "\n".join([start, finish, *texts.values(), *(parts[3] for parts in puzzles.values()), *changed])


def test_a_lab_on_an_instructors_csv_from_the_page_to_the_grade(empty, tmp_path, monkeypatch):
    draw = random.Random(1)
    rows = [(draw.choice("abc"), draw.randint(9, 15), round(draw.uniform(4, 60), 2)) for _ in range(80)]
    wines = pd.DataFrame(rows, columns=["region", "alcohol", "price"])
    wines.to_csv(tmp_path / "wines.csv", index=False, encoding="utf-8-sig")
    assert sum(map(bool, follow_the_page(empty, tmp_path).splitlines())) < 100

    # A notebook on its own, as on Colab, with nothing but the wheel's content.
    with zipfile.ZipFile(next(empty.root.glob("kit/*.whl"))) as wheel:
        wheel.extractall(tmp_path / "installed")
    assert not (tmp_path / "installed/course/lab/reports").exists()

    def with_the_kit(*arguments):
        environment = os.environ | {"PYTHONPATH": str(tmp_path / "installed")}
        command = [sys.executable, *arguments]
        return subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, text=True)

    setup = "\n".join(empty.outline("wine").setup)
    measured = with_the_kit("-c", f"{setup}\nc = case_of('s03'); print(c.code, c.table['price'].mean())")
    code, mean = measured.stdout.split()
    monkeypatch.setenv("HELD_OUT_CASE_SEED", "last term")
    old = table_case("s04", "wine", wines, rows=10)
    monkeypatch.delenv("HELD_OUT_CASE_SEED")
    typed = {
        "s03": {"case": code, "mean": float(mean)},
        "s04": {"case": "", "mean": float(old.table["price"].mean())},
    }
    for student, numbers in typed.items():
        path = tmp_path / "download" / student / "wine.ipynb"
        path.parent.mkdir(parents=True)
        shutil.copy(empty.root / "kit" / path.name, path)
        with cells_of(path) as cells:
            cells["mean_price"]["source"] = blocks("python")[0]
            for name, value in {"my_login": student, "my_prediction": "20", "my_numbers": numbers}.items():
                cells[name]["source"] = f"def {name}():\n    return {value!r}"
    checked = with_the_kit("-m", "course.lab", shutil.copy(tmp_path / "download/s03/wine.ipynb", tmp_path))
    assert "4 of 5 puzzles pass" in checked.stdout and "Note:" not in checked.stdout, checked
    type_in(empty, blocks("sh")[2], tmp_path)
    graded = json.loads(run(empty, "grade", "wine", "--json", "--jobs", "1").stdout)
    assert scores(graded) == {"s03": 5, "s04": 2.5}


def test_a_new_lab_validates_as_it_is_and_takes_additions(empty):
    type_in(empty, "course new week5\ncourse new week5 --puzzle spread --investigation", "")
    type_in(empty, "course build\ncourse validate --no-run", "")
    assert list(empty.outline("week5").puzzles) == [
        "average",
        "spread",
        "my_login",
        "my_prediction",
        "my_numbers",
    ]
    assert b"HIDDEN" not in empty.source("week5").read_bytes()

    before = files_in(empty.root)
    refused = {
        "week5": "To add to it",
        "week5 --puzzle spread": "already has a cell",
        "week5 --investigation": "already has a cell",
        "other --puzzle twice --puzzle twice": "already has a cell",
        "week5_more": "same short name",
        "../out": "cannot be a name",
        "other --puzzle sum": "already uses sum",
    }
    for arguments, message in refused.items():
        assert message in run(empty, "new", *arguments.split()).stderr
    assert files_in(empty.root) == before

    with cells_of(empty.source("week5")) as cells:
        del cells["my_prediction"], cells["test_my_prediction"]
    assert "removed grader_tests/week5/test_my_prediction.py" in run(empty, "build", "--no-run").stdout


def drop(course, puzzle):
    with cells_of(course.source(LAB)) as cells:
        for name in (f"about-{puzzle}", puzzle, f"test_{puzzle}"):
            del cells[name]
    (course.graders(LAB) / f"test_{puzzle}.py").unlink()


def test_a_puzzle_dropped_after_grading(built):
    submit(built, "s01", notebook())
    submit(built, "s02", notebook(shout=None))
    assert scores(grade(built)) == {"s01": 6, "s02": 5}
    drop(built, "shout")
    assert run(built, "build", "--no-run").exit_code == 0
    report = grade(built)
    assert scores(report) == {"s01": 5, "s02": 5} and "shout" in str(report["moves"])
    assert [(entry["status"], entry["max_score"]) for entry in report["students"].values()] == [
        ("graded", 5)
    ] * 2


def test_dropping_a_puzzle_that_another_uses_names_that_one(built):
    drop(built, "total")
    done = run(built, "build")
    assert done.exit_code == 1 and "(test_mean)" in done.stderr and "total" in done.stderr
