import json
import os
import shlex
import shutil
import subprocess
import sys
import sysconfig
import tempfile
import time
import zipfile
from contextlib import chdir, suppress
from pathlib import Path
from unittest import mock

import psutil
import pytest
from click.testing import CliRunner

from course.authoring.known import notebook_with, reference_answers
from course.cli import main
from course.errors import CourseError
from course.folder import Course
from course.gradescope import run as autograder
from tests.grading.accidents import ONE_PUZZLE, UNREADABLE
from tests.tiny import LAB, RIGHT, ROOT, make_tiny_course, notebook

pytestmark = pytest.mark.slow
DEFAULT_MEMORY = 768 * 2**20


def unpack(course, lab, root, *options):
    """Lay the zip out as Gradescope does."""
    with chdir(course.root):
        done = CliRunner().invoke(main, ["gradescope", lab, "--out", str(root / "a.zip"), *options])
    assert done.exit_code == 0, done.output
    with zipfile.ZipFile(root / "a.zip") as archive:
        assert all(
            archive.getinfo(name).external_attr >> 16 & 0o111 for name in ("setup.sh", "run_autograder")
        )
        archive.extractall(root / "source")
    shutil.copy(root / "source" / "run_autograder", root)
    (root / "results").mkdir()
    (root / "submission_metadata.json").write_text('{"users": [{"email": "S02@example.org"}]}')


def hand_in(root, files):
    shutil.rmtree(root / "submission", ignore_errors=True)
    (root / "submission").mkdir()
    for name, content in files.items():
        (root / "submission" / name).write_bytes(content)


def arguments(root):
    return shlex.split((root / "run_autograder").read_text())[-4:]


def autograde_here(root, files):
    hand_in(root, files)
    with mock.patch.object(autograder, "prepare_user"):
        autograder.main(root / "source", *arguments(root))
    return json.loads((root / "results" / "results.json").read_text())


def autograde(root, files):
    """By the real script. All its processes together must stay within the default memory."""
    hand_in(root, files)
    with psutil.Popen(["bash", root / "run_autograder"], stderr=subprocess.DEVNULL) as run:
        while run.poll() is None:
            with suppress(psutil.Error):
                family = [process.memory_full_info() for process in (run, *run.children(recursive=True))]
                assert sum(getattr(memory, "pss", memory.uss) for memory in family) < DEFAULT_MEMORY
            time.sleep(0.1)
    assert run.returncode == 0
    return json.loads((root / "results" / "results.json").read_text())


def test_the_autograder_scores_explains_and_never_hides_a_fault(tmp_path):
    root = tmp_path / "autograder"
    unpack(make_tiny_course(tmp_path / "course"), LAB, root)
    shutil.rmtree(tmp_path / "course")

    hog = ONE_PUZZLE["runaway memory"][0]
    read, *tests = autograde(root, hog)["tests"]
    assert (read["visibility"], read["status"], read["max_score"]) == ("visible", "passed", 0)
    assert {test["visibility"] for test in tests} == {"after_due_date"}
    assert [(t["name"], t["score"], t["max_score"]) for t in tests] == [
        ("total", 0, 2),
        ("mean", 3, 3),
        ("shout", 1, 1),
    ]
    assert "memory" in tests[0]["output"] and tests[0]["status"] == "failed"

    unread = autograde_here(root, UNREADABLE["pdf"])
    assert "NOT GRADED" in unread["output"] and "PDF" in unread["output"]

    (root / "source" / "grader_tests" / LAB / "test_shout.py").write_text("1 / 0")
    with pytest.raises(CourseError, match="ZeroDivisionError"):
        autograde_here(root, {"mine.ipynb": json.dumps(notebook()).encode()})
    assert not (root / "results" / "results.json").exists()


def test_a_timeout_that_gradescope_does_not_offer_is_refused():
    done = CliRunner().invoke(main, ["gradescope", LAB, "--minutes", "90"])
    assert done.exit_code == 2 and "1<=x<=40" in done.stderr


def test_the_sealed_score_waits_for_publication(tmp_path):
    course, lab = Course(ROOT), "lab7_sealed_test"
    unpack(course, lab, tmp_path)
    results = autograde(tmp_path, {"mine.ipynb": notebook_with(course, lab, reference_answers(course, lab))})

    assert sum(test["score"] for test in results["tests"]) == sum(course.outline(lab).puzzles.values())
    (sealed,) = [test for test in results["tests"] if "Sealed accuracy" in test["output"]]
    assert (sealed["name"], sealed["visibility"]) == ("build_model", "after_published")
    assert "Majority guess" in sealed["output"] and "score" not in results


def test_no_setting_shows_a_key_early_and_a_borrowed_login_gets_no_score(tmp_path):
    course, lab = Course(ROOT), "lab9_audit"
    unpack(course, lab, tmp_path, "--visibility", "visible")
    answers = reference_answers(course, lab) | {"my_login": "def my_login():\n    return 's03'"}
    results = autograde_here(tmp_path, {"mine.ipynb": notebook_with(course, lab, answers)})

    tests = {test["name"]: test for test in results["tests"]}
    assert "'s03'. Use 's02'" in tests["Is the login yours?"]["output"]
    for name in ("my_flaws", "my_scores"):
        assert (tests[name]["visibility"], tests[name]["score"]) == ("after_published", 0)
        assert tests[name]["output"].startswith("NOT GRADED")
    assert (tests["my_login"]["max_score"], tests["my_login"]["status"]) == (0, "failed")
    assert tests["my_login"]["visibility"] == "after_published"
    assert tests["moved_predictions"]["visibility"] == "visible"


WITHOUT_LANDLOCK = """
import runpy, sys
sys.path.append(sys.argv.pop())
from course.sandbox import landlock
landlock.version = lambda: 0
runpy.run_module("course.gradescope.run", run_name="__main__")
"""
LOOKS_AROUND = """
import glob, os, fractions

def shout(text):
    from course.lab import load
    assert len(load("train")) and os.geteuid() != 0
    open("mine.txt", "w").close()
    for path in {secrets!r} + glob.glob("../solutions/*") + ["../solutions/reference.py"]:
        assert not os.access(path, os.R_OK) and not os.access(path, os.W_OK), path
    return text.upper() + "!"
"""


def test_without_landlock_students_code_runs_as_a_user_who_reads_no_secret():
    python, libraries = "/usr/bin/python{}.{}".format(*sys.version_info), sysconfig.get_path("purelib")
    is_open = all(folder.stat().st_mode & 0o001 for folder in Path(libraries).parents)
    if os.geteuid() != 0 or not os.path.exists(python) or not is_open:
        pytest.skip("needs root, and a Python and libraries that any user can read")
    with tempfile.TemporaryDirectory() as folder:
        root = Path(folder, "autograder")
        root.parent.chmod(0o755)
        unpack(make_tiny_course(root.parent / "course"), LAB, root)
        names = ["solutions/*/reference.py", "grader_tests/*/*", "course/corpus/practice/*", "../*.json"]
        found = [list((root / "source").glob(name)) for name in (*names, "../results")]
        assert all(found)
        secrets = [str(path) for paths in found for path in paths]
        answers = RIGHT | {"shout": LOOKS_AROUND.format(secrets=secrets)}
        hand_in(root, {"mine.ipynb": json.dumps(notebook(**answers)).encode()})
        command = [python, "-c", WITHOUT_LANDLOCK, *arguments(root), libraries]
        subprocess.run(command, cwd=root / "source", check=True)
        tests = json.loads((root / "results" / "results.json").read_text())["tests"]
    assert [test["score"] for test in tests] == [0, 2, 3, 1], tests
