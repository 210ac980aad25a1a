"""A lab's own data, module and libraries, its stated values and its workbench."""

import io
import zipfile

import pytest

from course.authoring.gates import shape
from course.authoring.gates.secrets import secrets
from course.authoring.kit_wheel import kit_wheel
from course.authoring.notebooks import Master
from course.errors import CourseError
from course.gradescope.pack import autograder_zip
from course.grading.bundle import load_bundle
from tests.authoring.editing import cells_of, edit_cell, run
from tests.tiny import LAB, RIGHT, cell

HELPER = """from course.lab.files import lab_file


def mark():
    return lab_file("lab0_mark.txt").read_text()
"""
LOGIN_GRADER = """from course.grading.api import as_text, require, wrong


def test_login(answer):
    login = as_text(answer())
    require(login, "The login is empty.", empty)
    if login == "nobody":
        answer.hold("Whose work is this?")


@wrong(advice="Type your login.", name="no login")
def empty():
    return ""


@wrong("another's login", "Type your own.", when="needs_review")
def unknown():
    return "nobody"
"""
ANALYSIS = "spread = max([2, 4, 9]) - min([2, 4, 9])\nprint(spread / mean([2, 4, 9]))"


def add_file(course, name, text):
    course.source(LAB).with_name(name).write_text(text)


@pytest.fixture
def lab(tiny):
    add_file(tiny, "lab0_helper.py", HELPER)
    add_file(tiny, "lab0_mark.txt", "!")
    add_file(tiny, "lab0_requirements.txt", "tomlkit>=0.10  # A library that the kit lacks.\n")
    edit_cell(tiny, "setup", "import numpy", "import lab0_helper\nimport numpy")
    edit_cell(tiny, "shout", '"!"', "lab0_helper.mark()")
    answer = (
        'def my_login():\n    """Yours."""\n    ### BEGIN SOLUTION\n    return "s01"\n    ### END SOLUTION'
    )
    with cells_of(tiny.source(LAB)) as cells:
        check = cells["test_shout"]["source"].replace('shout("hi"), "HI!"', "bool(shout()), True")
        cells["my_login"] = cell(answer, "my_login", solution=True)
        cells["test_my_login"] = cell(
            check.replace("shout", "my_login"), "test_my_login", points=0, grade=True, locked=True
        )
        model = f"# Your analysis.\n### BEGIN SOLUTION\n{ANALYSIS}\n### END SOLUTION"
        cells["workbench"] = cell(model, "workbench", tags=["explore", "workbench"])
    (tiny.graders(LAB) / "test_my_login.py").write_text(LOGIN_GRADER)
    return tiny


@pytest.mark.slow
def test_such_a_lab_builds_validates_and_is_packed(lab):
    (lab.graders(LAB) / "hidden.csv").write_text("answer\n42\n")
    assert run(lab, "build").exit_code == 0
    assert "spread" not in lab.release(LAB).read_text() and "spread" in lab.solution(LAB).read_text()
    validated = run(lab, "validate", "--no-run")
    assert validated.exit_code == 0, validated.output

    kit = zipfile.ZipFile(io.BytesIO(kit_wheel(lab, [LAB])[1]))
    assert {"lab0_helper.py", "lab0_mark.txt"} <= set(kit.namelist())
    assert not any("hidden" in name for name in kit.namelist())
    metadata = next(name for name in kit.namelist() if name.endswith("METADATA"))
    assert b"Requires-Dist: tomlkit>=0.10" in kit.read(metadata)
    autograder = zipfile.ZipFile(io.BytesIO(autograder_zip(lab, LAB, "visible", 768, 10)))
    assert b"tomlkit==" in autograder.read("requirements.txt")
    assert f"source/{LAB}/lab0_mark.txt" in autograder.namelist()


def test_a_changed_file_changes_the_digest_and_a_removed_one_loses_its_copies(lab):
    run(lab, "build", "--no-run")
    before = load_bundle(lab, LAB).puzzle_digests["shout"]
    add_file(lab, "lab0_mark.txt", "?")
    assert load_bundle(lab, LAB).puzzle_digests["shout"] != before
    lab.source(LAB).with_name("lab0_mark.txt").unlink()
    lab.release(LAB).with_name("lab0_mine.txt").write_text("Not from the build.")
    run(lab, "build", "--no-run")
    assert [path.name for path in lab.root.glob("*/*/lab0_m*")] == ["lab0_mine.txt"]


@pytest.mark.parametrize(
    ("text", "shown"),
    [(RIGHT["mean"], "the solution to mean"), (ANALYSIS, "model analysis"), ("a,b\n1,2\n", "hidden.csv")],
)
def test_a_file_that_holds_a_secret_is_a_fault(lab, text, shown):
    (lab.graders(LAB) / "hidden.csv").write_text("a,b\n1,2\n")
    add_file(lab, "lab0_notes.txt", text)
    run(lab, "build", "--no-run")
    (fault,) = secrets(Master(lab, LAB), {})
    assert "lab0_notes.txt" in fault and shown in fault


@pytest.mark.parametrize("name", ["data.csv", f"{LAB}.py", f"{LAB}-Copy1.ipynb"])
def test_other_files_beside_the_notebook_do_not_go_out(tiny, name):
    add_file(tiny, name, "x")
    master = Master(tiny, LAB)
    assert not master.files and name in next(shape.source(master))


@pytest.mark.parametrize(("line", "told"), [("numpy<1", "not installed here"), ("-e .", "cannot read")])
def test_grading_refuses_a_library_that_is_not_here(tiny, line, told):
    add_file(tiny, "lab0_requirements.txt", line)
    with pytest.raises(CourseError, match=told):
        load_bundle(tiny, LAB)
