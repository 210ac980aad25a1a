import shutil

import pytest

from course.authoring.build import build_labs
from course.folder import Course
from tests.tiny import LAB, make_tiny_course


@pytest.fixture
def tiny(tmp_path):
    return make_tiny_course(tmp_path / "a course")


@pytest.fixture(scope="session")
def _built_once(tmp_path_factory):
    course = make_tiny_course(tmp_path_factory.mktemp("built"))
    build_labs(course, [LAB])
    return course


@pytest.fixture
def built(_built_once, tmp_path):
    return Course(shutil.copytree(_built_once.root, tmp_path / "a course"))
