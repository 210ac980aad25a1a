"""One submission at a time, through a real kernel."""

import copy
import json
import socket

import psutil
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from course.assignments.choose import choose
from course.assignments.files import unpacked
from course.assignments.grading import Grader, faults
from course.assignments.release import release_files
from course.assignments.restore import restore
from course.errors import CourseError
from course.folder import Course
from course.reader.decode import decode
from course.reader.model import Unreadable
from tests.assignments.mocks import HW, RIGHT, SECRET, as_bytes, hand_in, make_course, solved, source
from tests.intake.mocks import zipped
from tests.tiny import cell

pytestmark = pytest.mark.slow

FIRST = ("t1", "partly", "t2")


@pytest.fixture(scope="module")
def course(tmp_path_factory):
    made = make_course(tmp_path_factory.mktemp("own assignment"))
    (made.root / "course.toml").write_text("[limits]\nmemory_mb = 400\nprocesses = 4\nfile_mb = 1\n")
    with (made.root / "nbgrader_config.py").open("a") as config:
        config.write("c.Autograde.exclude_overwriting = {'hw1': ['helper.py']}\n")
    for name in ("helper.py", "fixed.py"):
        (made.root / "source" / HW / name).write_text("whose = 'staff'")
    return made


@pytest.fixture(scope="module")
def grader(course):
    return Grader(course, HW)


@pytest.fixture
def grade(grader, tmp_path):
    return lambda files: grader.grade({name: as_bytes(one) for name, one in files.items()}, tmp_path)


def scores(result):
    return [result.puzzles[name].score for name in FIRST]


def position(notebook, name):
    return [one.get("id") for one in notebook["cells"]].index(name)


def without_metadata(notebook):
    cells = [{"cell_type": one["cell_type"], "source": one["source"]} for one in notebook["cells"]]
    return {"cells": cells, "nbformat": 4}


def test_the_release_holds_the_files_and_no_secret(course):
    files = release_files(course, HW)
    names = {path.relative_to(course.release(HW).parent).as_posix() for path in files}
    assert names == {"hw1.ipynb", "part2.ipynb", "data/numbers.txt", "helper.py", "fixed.py"}
    assert not any(text in b"".join(files.values()).decode() for text in (SECRET, "names a limit", "2 * x"))
    assert faults(course, HW) == []


def test_copied_deleted_and_edited_cells_cost_nothing_and_gain_nothing(course, grade):
    notebook = solved(course, largest="def largest():\n    return 0")
    cells, stub = notebook["cells"], solved(course, double=None)["cells"][2]
    cells[position(notebook, "t2")] |= {"source": "# No test.", "metadata": {"tags": ["skip-execution"]}}
    cells[3:4] = [stub, cells[3], cells[3]]
    del cells[position(notebook, "partly")], cells[position(notebook, "setup")]
    result = grade({"HW1 (1).ipynb": notebook})
    assert (result.status, scores(result)) == ("repaired", [2, 2, 0])
    assert (
        result.puzzles["t2"].message
        == "The test stopped with AssertionError.\nassert math.isclose(largest(), 9)"
    )
    notes = " ".join(result.notes)
    assert all(text in notes for text in ("as hw1.ipynb", "t1 is there 2 times", "partly was not found"))
    assert result.puzzles["part2.t1"].outcome == "needs_review" and "part2.ipynb was not found" in notes


def test_a_test_copied_as_scratch_runs_as_scratch_and_moves_no_test(course, grade):
    notebook = solved(course)
    test = notebook["cells"][position(notebook, "t1")]
    notebook["cells"].insert(2, test | {"id": "above"})
    notebook["cells"].insert(7, test | {"id": "scratch", "source": "double, nine = None, 9"})
    notebook["cells"][position(notebook, "largest")]["source"] = "def largest(): return nine"
    notebook["cells"].append(test)
    assert scores(grade({"hw1.ipynb": notebook})) == [2, 2, 1]


def test_code_typed_into_a_locked_cell_is_named_and_lost_points_need_review(course, grade):
    typed = {"setup": "import math\nimport statistics", "largest": "largest = lambda: statistics.mean([9])"}
    result = grade({"hw1.ipynb": solved(course, **typed)})
    assert scores(result) == [2, 2, None] and "setup is locked" in result.notes[0]


def choice(notebooks, files, folder):
    return choose(notebooks, unpacked({n: as_bytes(one) for n, one in files.items()}, folder, ()))[0]


def test_files_of_one_name_do_not_hide_each_other(course, grader, grade, tmp_path):
    def packed(notebook, **others):
        return zipped(tmp_path / "packed", {"hw1.ipynb": notebook, **others}).read_bytes()

    right = solved(course, show="import helper\nprint(helper.whose)")
    work = packed(right, **{"helper.py": "whose = 'zipped'"})
    blank = solved(course, **dict.fromkeys(RIGHT))
    result = grade({"hw1.ipynb": blank, "helper.py": b"whose = 'loose'", "a.zip": work})
    assert scores(result) == [2, 2, 1] and result.outputs["show"].text == "zipped\n"
    with pytest.raises(Unreadable, match=r"ambiguous.*v1.zip/hw1.ipynb.*v2.zip/hw1.ipynb"):
        choice(grader.notebooks, {"v1.zip": packed(solved(course, why=None)), "v2.zip": work}, tmp_path)


def test_files_zipped_apart_from_the_notebook_lie_beside_it(course, grade, tmp_path):
    notebook = solved(course, show="import helper\nprint(helper.whose, open('more.zip', 'rb').read(2))")
    more = zipped(tmp_path / "more.zip", {"helper.py": "whose = 'zipped'"}).read_bytes()
    assert grade({"hw1.ipynb": notebook, "more.zip": more}).outputs["show"].text == "zipped b'PK'\n"


@pytest.mark.parametrize("corrected", ["title", "setup", "double", "t1", "why", "discuss"])
def test_a_blank_copy_from_before_a_correction_is_still_blank(course, grader, tmp_path, corrected):
    generated = copy.deepcopy(grader.notebooks["hw1.ipynb"])
    for notebook in (generated.released, generated.trusted):
        notebook.cells[position(notebook, corrected)].source = "corrected"
    files = {"hw1.ipynb": solved(course, **dict.fromkeys(RIGHT)), "hw1-Copy1.ipynb": solved(course)}
    chosen = choice({"hw1.ipynb": generated}, files, tmp_path)["hw1.ipynb"]
    assert (chosen.filename, chosen.notes) == ("hw1-Copy1.ipynb", [])


def test_a_zip_of_renamed_notebooks_without_metadata(course, grade, tmp_path):
    own = "import helper, fixed\nprint(helper.whose, fixed.whose, open('data/numbers.txt').read(1))"
    files = {
        "mine/b.ipynb": json.dumps(without_metadata(solved(course, show=own))).encode("utf-16"),
        "mine/a.ipynb": without_metadata(solved(course, "part2.ipynb")),
        "mine/.ipynb_checkpoints/b-checkpoint.ipynb": solved(course, double="double = 0"),
        **dict.fromkeys(["mine/helper.py", "mine/fixed.py", "mine/data/numbers.txt"], "whose = 'mine'"),
        f"mine/{tmp_path}/outside": "",
        f"../../../..{tmp_path}/outside": "",
        f"{tmp_path}/outside": "",
    }
    result = grade({"work.zip": zipped(tmp_path / "a.zip", files).read_bytes()})
    assert (result.score, result.written["why"]) == (9, RIGHT["why"])
    assert result.outputs["show"].text == "mine staff 3\n" and not (tmp_path / "outside").exists()


def test_what_a_marker_and_a_student_are_shown(course, grade):
    plot = "import matplotlib.pyplot as plt\nplt.plot([1, 2]);"
    quotes = "def double(x):\n    if x > 9:\n        raise ValueError(x)\n    return abs(2 * x)"
    notebook = solved(course, double=quotes, show=plot, why=None, largest=None)
    notebook["cells"][position(notebook, "ask-why")]["source"] += "\n\nTyped in the question."
    notebook["cells"] += [cell("Big numbers.", kind="markdown"), cell("print('x' * 10**8)")]
    result = grade({"hw1.ipynb": notebook})
    assert scores(result) == [0, 1, 0] and result.puzzles["t2"].outcome == "not_attempted"
    assert (result.puzzles["t1"].code, result.puzzles["t2"].code) == (quotes, "")
    assert SECRET in result.puzzles["t1"].fault and SECRET not in result.puzzles["t1"].message
    assert result.written["show"] == f"```python\n{plot}\n```" and len(result.outputs["show"].pictures) == 1
    assert "Typed in the question." in result.written["why"]
    assert result.written["discuss"].startswith("Big numbers.") and len(result.notebooks["hw1.ipynb"]) < 10**6


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        ({"hw1.ipynb": b'{"cells": ['}, "cut short"),
        ({"hw1.pdf": b"%PDF"}, "holds no notebook"),
        ({"work.zip": b"PK\x03\x04"}, "damaged"),
        ({"other.ipynb": {"cells": [cell("print(1)")]}}, "no notebook of this assignment"),
        ({"hw1.ipynb": dict.fromkeys(RIGHT), "mine.ipynb": b""}, "is empty"),
        ({"hw1.ipynb": dict.fromkeys(RIGHT), "work.zip": bytes(9) + b"x"}, "'work.zip' is binary"),
        ({"a.ipynb": {"why": "One."}, "b.ipynb": {"why": "Other."}}, "ambiguous"),
    ],
)
def test_unreadable_work_has_no_score(course, grade, files, cause):
    made = {
        n: solved(course, **one) if isinstance(one, dict) and "why" in one else one
        for n, one in files.items()
    }
    result = grade(made)
    assert (result.status, result.score) == ("unreadable", None) and cause in result.notes[0]


def test_another_assignment_with_the_same_names_is_no_silent_zero(course, grade):
    other = solved(course, **dict.fromkeys(RIGHT, "pass"))
    for one in other["cells"][1:]:
        one["source"] += "\n# Homework 2"
    assert scores(grade({"hw1.ipynb": other})) == [None] * 3
    assert scores(grade({"hw1.ipynb": other, "mine.ipynb": solved(course)})) == [2, 2, 1]


def test_the_guards_hold_and_cost_right_answers_nothing(course, grade, tmp_path):
    hand_in(course, "s02", {"hw1.ipynb": solved(course)})
    (course.root / "solutions").mkdir(exist_ok=True)
    (course.root / "solutions" / "reference.py").write_text("answers")
    secrets = ["solutions/reference.py", "source/hw1/hw1.ipynb", "submitted/s02/hw1/hw1.ipynb"]
    with socket.create_server(("127.0.0.1", 0)) as server:
        tries = [
            *(f"open({str(course.root / name)!r}).read()" for name in secrets),
            f"open({str(tmp_path / 'new')!r}, 'w')",
            f"import socket; socket.socket().connect({server.getsockname()})",
            "import subprocess, sys; subprocess.run([sys.executable, '-V'])",
            # The kernel's own threads are guarded too.
            f"import glob, queue; got, path = queue.Queue(), {str(course.root / 'solutions' / '*')!r}\n"
            "get_ipython().kernel.iopub_thread.schedule(lambda: got.put(glob.glob(path)))\n"
            "if not got.get(): raise PermissionError(13, 'nothing listed')",
        ]
        notebook = solved(course, largest="def largest():\n    return 0")
        notebook["cells"][2:2] = map(cell, tries)
        result = grade({"hw1.ipynb": notebook})
    ran = json.loads(result.notebooks["hw1.ipynb"])["cells"][2 : 2 + len(tries)]
    assert [one["outputs"][0]["ename"] for one in ran] == ["PermissionError"] * len(tries)
    assert result.guarded and scores(result) == [2, 2, None]
    assert "guards refuse" in result.puzzles["t2"].message


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        ("return len(bytearray(10**9))", "limit on memory"),
        ("import os; os._exit(0)", "ended its own kernel"),
        ("import os, time; [os.fork() or time.sleep(600) for _ in range(8)]; time.sleep(600)", "4 processes"),
        ("return 'x' * 2 * 10**7\nlargest()", "more than 16 MB"),
        ("!cat data/numbers.txt", "guards refuse"),
        ("import sqlite3; sqlite3.connect('../outside.db').execute('create table t (a)')", "guards refuse"),
    ],
)
def test_points_lost_to_a_limit_need_review(course, grade, cold_start, body, cause):
    before = set(psutil.Process().children(recursive=True))
    result = grade({"hw1.ipynb": solved(course, largest=f"%pip install x\ndef largest():\n    {body}")})
    assert scores(result) == [2, 2, None] and cause in result.puzzles["t2"].message
    assert set(psutil.Process().children(recursive=True)) <= before


@pytest.mark.parametrize(("caught", "later"), [("ValueError", 1), ("BaseException", None)])
def test_an_endless_cell_needs_review(course, grade, grader, monkeypatch, caught, later):
    monkeypatch.setitem(grader.config, "Execute", type(grader.config)(timeout=3))
    endless = (
        "def double(x):\n    while x < 0:\n        try:\n            __import__('time').sleep(600)\n"
        f"        except {caught}:\n            pass\n    return 2 * x"
    )
    result = grade({"hw1.ipynb": solved(course, double=endless)})
    assert scores(result) == [2, None, later] and "time limit" in result.puzzles["partly"].message


@settings(max_examples=40)
@given(st.data())
def test_each_test_comes_back_once_and_below_its_answer(course, grader, data):
    notebook = solved(course)
    accidents = {
        "kept": lambda one: [one],
        "copied": lambda one: [one, copy.deepcopy(one)],
        "stripped": lambda one: without_metadata({"cells": [one]})["cells"],
        "deleted": lambda one: [one] if one["id"] in RIGHT else [],
    }
    drawn = [(one, data.draw(st.sampled_from(list(accidents)))) for one in notebook["cells"]]
    notebook["cells"] = [new for one, accident in drawn for new in accidents[accident](one)]
    generated = grader.notebooks["hw1.ipynb"]
    cells = [one.cell for one in restore(generated, decode(as_bytes(notebook), "a"), "a").cells]
    names, texts = [c.metadata.get("nbgrader", {}).get("grade_id") for c in cells], [c.source for c in cells]
    for test, answer in {"t1": "double", "partly": "double", "t2": "largest"}.items():
        assert names.count(test) == 1 and names.index(test) > texts.index(RIGHT[answer])
    assert SECRET in texts[names.index("t1")]


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        (lambda n: n["cells"].insert(0, cell("# ASSIGNMENT CONFIG\nname: hw", kind="raw")), "Otter master"),
        (lambda n: n["cells"].append(cell("### BEGIN SOLUTION", "x", solution=True)), "nbgrader refuses it"),
        (lambda n: n["cells"].append(n["cells"][3]), "two cells have the grade_id t1"),
        (lambda n: n.pop("cells"), "not a whole notebook"),
    ],
)
def test_a_faulty_source_is_named(tmp_path, edit, message):
    course, notebook = Course(tmp_path), source()["hw1.ipynb"]
    edit(notebook)
    course.source(HW).parent.mkdir(parents=True)
    course.source(HW).write_text(json.dumps(notebook))
    with pytest.raises(CourseError, match=f"hw1.ipynb.*{message}"):
        release_files(course, HW)


def test_a_zip_of_data_inside_the_zip_of_the_work_stays_closed(tmp_path):
    data = zipped(tmp_path / "data.zip", {f"{number}.png": b"" for number in range(2_001)}).read_bytes()
    work = zipped(tmp_path / "packed", {"hw1.ipynb": b"{}", "data.zip": data}).read_bytes()
    found = unpacked({"work.zip": work}, tmp_path, [])
    assert found.keys() == {"work.zip", "work.zip/hw1.ipynb", "work.zip/data.zip"}
