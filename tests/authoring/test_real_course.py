import pytest

from course.folder import Course
from tests.authoring.editing import run
from tests.tiny import ROOT


@pytest.mark.slow
def test_every_lab_passes_every_gate_with_nbval():
    course = Course(ROOT)
    result = run(course, "validate")
    assert result.exit_code == 0, result.stdout
    assert result.stdout.count(" notebooks,") == len(course.labs)
