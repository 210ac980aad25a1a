"""A built wheel, installed outside the checkout in a path with a space. It borrows our dependencies."""

import json
import os
import shutil
import subprocess
import sys
import sysconfig
import venv
import zipfile

import pytest

from course.authoring.gates.running import all_solved
from course.authoring.notebooks import Master
from course.folder import Course
from tests.tiny import ROOT

pytestmark = pytest.mark.slow
LABS = ("lab1_splits", "lab4_tfidf")


def install(wheel, folder):
    """Returns a function that runs a command of the new environment."""
    venv.create(folder, symlinks=True)
    pip = [sys.executable, "-m", "pip", "--python", folder / "bin/python", "--disable-pip-version-check"]
    subprocess.run([*pip, "install", "-q", "--no-compile", "--no-deps", "--no-index", wheel], check=True)
    (next(folder.glob("lib/*/site-packages")) / "borrowed.pth").write_text(sysconfig.get_path("purelib"))
    env = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}

    def run(command, *arguments, cwd):
        return subprocess.check_output([folder / "bin" / command, *arguments], cwd=cwd, env=env, text=True)

    assert str(folder) in run("python", "-c", "import course; print(course.__file__)", cwd=folder)
    return run


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    home = tmp_path_factory.mktemp("installed") / "with space"
    subprocess.run(
        [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", home], cwd=ROOT, check=True
    )
    return home


@pytest.fixture(scope="module")
def run(home):
    return install(next(home.glob("*.whl")), home / "env")


def new_course(run, folder):
    run("course", "init", folder, cwd=folder.parent)
    return Course(folder)


def assert_full_marks_and_zero(run, course, lab):
    for student, notebook in (("s01", course.solution(lab)), ("s02", course.release(lab))):
        course.submitted(student, lab).mkdir(parents=True)
        shutil.copy(notebook, course.submitted(student, lab))
    students = json.loads(run("course", "grade", lab, "--jobs", "1", "--json", cwd=course.root))["students"]
    assert (students["s01"]["score"], students["s02"]["score"]) == (
        sum(course.outline(lab).puzzles.values()),
        0,
    )


@pytest.fixture(scope="module")
def vendored(home, run):
    return next(new_course(run, home / "first course").root.glob("vendor/*.whl"))


@pytest.fixture(scope="module")
def run_vendored(home, vendored):
    return install(vendored, home / "second env")


def test_the_wheel_in_a_course_folder_is_the_installed_one_and_grades(home, vendored, run_vendored):
    def files(wheel):
        with zipfile.ZipFile(wheel) as archive:
            return {name: archive.read(name) for name in archive.namelist() if name.startswith("course/")}

    assert files(vendored) == files(next(home.glob("*.whl")))
    assert_full_marks_and_zero(run_vendored, Course(vendored.parents[1]), LABS[0])


def test_real_reports_are_imported_graded_and_solved(home, run_vendored, tcga):
    run, course = run_vendored, new_course(run_vendored, home / "real course")
    reports, labels = tcga / "TCGA_Reports_sample.csv.zip", tcga / "tcga_patient_to_cancer_type.csv"
    run("course", "data", "import", reports, "--labels", labels, cwd=course.root)
    assert_full_marks_and_zero(run, course, LABS[1])
    # Lab 4 takes minutes on real reports; `course validate` runs it there.
    execute = ["-m", "nbconvert", "--execute", "--to", "notebook", "--stdout", course.solution(LABS[0])]
    executed = run("python", *execute, cwd=course.root)
    assert "3,385" in executed and "○ Finish" not in executed
    assert list(all_solved(Master(course, LABS[0]), json.loads(executed)["cells"], "on real reports")) == []
