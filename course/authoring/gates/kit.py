"""Looks through a packed kit for what students must not get, and for what would not run for them."""

import ast
import json
import re
import sys
from collections.abc import Iterator, Mapping

from course import STUDENT_MODULES, STUDENT_PACKAGES
from course.authoring.content import PACKAGE
from course.authoring.gates import secrets
from course.authoring.kit_wheel import REQUIRES, imported_names, libraries_for
from course.folder import Course
from course.grading.libraries import modules_of
from course.reader import zips

POSIX_ONLY = set("curses fcntl grp posix pty pwd readline resource syslog termios tty".split())
# The first two come with the declared libraries, and the third is imported only on Colab.
ALSO_PRESENT = {"traitlets", "joblib", "google"}
OURS = {f"course.{name.removesuffix('.py')}" for name in (*STUDENT_PACKAGES, *STUDENT_MODULES)}
PRESENT = {*sys.stdlib_module_names - POSIX_ONLY, *REQUIRES, *ALSO_PRESENT, *OURS}
SHORTEST_SECRET = 40


def lacking_imports(code: bytes, present: set[str]) -> list[str]:
    prefixes = tuple(f"{module}." for module in present)
    return [name for name in imported_names(ast.parse(code)) if not f"{name}.".startswith(prefixes)]


def faults_in_wheel(course: Course, labs: list[str], wheel: bytes) -> Iterator[str]:
    files = zips.unpack_ours(wheel)
    own = {name.removesuffix(".py"): files[name] for name in files if re.fullmatch(r"[^/]+\.py", name)}
    present = PRESENT | modules_of(libraries_for(course, labs)) | own.keys()
    for module, code in own.items():
        for imported in lacking_imports(code, present):
            yield (
                f"The kit's {module}.py imports {imported}, which some students lack. "
                "Do without it, or list it in the lab's requirements file."
            )
    yield from secrets_in_files(course, files)


def secrets_in_files(course: Course, files: Mapping[str, bytes]) -> Iterator[str]:
    """Each solution, grader or sealed report that one of these files for students holds."""
    sources = {  # Of unreleased labs too.
        "solution": course.root.glob("solutions/*/reference.py"),
        "grader": course.root.glob("grader_tests/*/*.py"),
        "generator": PACKAGE.glob("corpus/practice/*.py"),
    }
    sealed, kept = secrets.sealed_reports(course), {}
    for kind, paths in sources.items():
        for path in sorted(paths):
            for name, lines in secrets.functions_in(path):
                kept[f"the {kind} {name} ({path.parent.name}/{path.name})"] = secrets.telling(lines)
    for name, content in files.items():
        text = secrets.readable(name, content)
        code = secrets.squeezed(text) if name.endswith((".py", ".md")) else ""
        found = [what for what, lines in kept.items() if secrets.gives_away(lines, code, SHORTEST_SECRET)]
        reports = set(json.loads(text)["text"]) if re.fullmatch(r"course/.*\.json\.gz", name) else None
        for what in found + secrets.sealed_in(text, sealed, reports)[:3]:
            yield f"{name} holds {what}, and goes to students. Take that out."
