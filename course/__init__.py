"""Held Out: a lab course on classifying pathology reports and measuring the result honestly."""

__version__ = "2.0.0"

# All of this package that students receive, and that their code may read while it is graded.
STUDENT_PACKAGES = ("lab", "reader", "runner")
STUDENT_MODULES = ("__init__.py", "errors.py", "files.py", "stored.py", "text.py")
