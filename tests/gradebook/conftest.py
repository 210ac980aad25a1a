import pytest

from tests.gradebook.helpers import ROUNDS_DOWN
from tests.tiny import make_tiny_course, notebook, submit


@pytest.fixture
def course(tmp_path):
    return make_tiny_course(tmp_path / "my course")


@pytest.fixture
def small_class(course):
    """Worth 6, 3 and 0 automatic points."""
    submit(course, "s01", notebook(why="One outlier."))
    submit(course, "s02", notebook(mean=ROUNDS_DOWN))
    submit(course, "s03", notebook(total=None, mean=None, shout=None))
    return course
