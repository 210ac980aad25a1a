"""Grades a class: finds what changed, sends it through the engine, and stores each result as it comes."""

from course.batch.plan import out_of_date
from course.batch.run import Run, grade_class

__all__ = ["Run", "grade_class", "out_of_date"]
