import subprocess
import sys

import pytest
import yaml

from course.authoring.init import init_course
from course.errors import CourseError
from course.folder import Course
from tests.authoring.editing import files_in
from tests.tiny import ROOT


def test_a_new_course_holds_the_labs_and_a_workflow_that_needs_nothing_else(tmp_path):
    course = init_course(tmp_path / "new" / "my course")
    assert course.labs == Course(ROOT).labs
    for folder in ("source", "grader_tests", "solutions", "release"):
        assert files_in(course.root / folder) == files_in(ROOT / folder)
    workflow = yaml.safe_load((course.root / ".github/workflows/validate.yml").read_text())
    _, python, install, validate = workflow["jobs"]["validate"]["steps"]
    assert python["with"]["python-version"] == "{}.{}".format(*sys.version_info)
    assert all(list(course.root.glob(pattern)) for pattern in install["run"].split()[3:])
    assert validate["run"] == "course validate"


def test_git_would_commit_the_course_and_no_student_work(tmp_path):
    course = init_course(tmp_path)
    ours = set(files_in(course.root))
    for name in ("gradebook.db", "submitted/s01/a", "autograded/s01/a", "feedback/s01/a", "data/x/a"):
        (course.root / name).parent.mkdir(parents=True, exist_ok=True)
        (course.root / name).touch()
    subprocess.run(["git", "init", "-q"], cwd=course.root, check=True)
    listed = subprocess.check_output(["git", "ls-files", "--others", "--exclude-standard"], cwd=course.root)
    assert set(listed.decode().splitlines()) == ours


@pytest.mark.parametrize("name", ["course.toml", "README.md", "source"])
def test_nothing_is_overwritten(tmp_path, name):
    (tmp_path / name).write_text("mine")
    with pytest.raises(CourseError, match="Nothing was changed"):
        init_course(tmp_path)
    assert files_in(tmp_path) == {name: b"mine"}


def test_a_run_that_was_cut_short_can_be_repeated(tmp_path):
    whole = files_in(init_course(tmp_path).root)
    for name in ("course.toml", "README.md"):
        (tmp_path / name).unlink()
    assert files_in(init_course(tmp_path).root) == whole
