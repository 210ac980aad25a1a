"""A run of the tests sees one Python, and so only one of the pins that differ between Pythons."""

import tomllib

import pytest
from packaging.requirements import Requirement

from course.authoring.kit_wheel import REQUIRES
from tests.conftest import ROOT

PINS = [Requirement(line) for line in (ROOT / "requirements.txt").read_text().splitlines()]
STAFF = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["dependencies"]


@pytest.mark.parametrize("declared", [STAFF, REQUIRES.values()], ids=["staff", "kit"])
def test_the_pins_for_every_python_are_within_the_declared_bounds(declared):
    for wanted in map(Requirement, declared):
        versions = [str(pin.specifier).removeprefix("==") for pin in PINS if pin.name == wanted.name]
        assert versions and all(version in wanted.specifier for version in versions), wanted


def test_students_and_graders_get_the_same_scikit_learn_on_every_python():
    assert REQUIRES["sklearn"] in STAFF
    assert [pin.marker for pin in PINS if pin.name == "scikit-learn"] == [None]
