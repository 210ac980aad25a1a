"""`pytest grader_tests/<lab>` runs a lab's graders on its reference. Grading does not read this file."""

from course.grading.by_pytest import answer, piles, pytest_collectstart, pytest_configure  # noqa: F401
