"""Writes the autograder zip: this package, one lab, and the corpus in use."""

import importlib.metadata
import shlex
import sys
from pathlib import Path

from course.corpus import store
from course.folder import Course
from course.grading.bundle import files_under, load_bundle
from course.reader import zips
from course.terminal import warn

HERE = Path(__file__).parent
SCRIPTS = ("setup.sh", "run_autograder")
LIBRARIES = """
    beautifulsoup4 click cloudpickle ipython matplotlib msgspec numpy packaging pandas psutil pytest
    scikit-learn scipy
"""


def autograder_zip(course: Course, lab: str, visibility: str, memory_mb: int, minutes: int) -> bytes:
    bundle, package = load_bundle(course, lab), files_under(HERE.parent)
    warn(*bundle.warnings)
    files = {f"course/{name}": package[name] for name in package if not name.startswith("content/")}
    for folder in (f"source/{lab}", f"grader_tests/{lab}"):
        files |= {f"{folder}/{name}": content for name, content in files_under(course.root / folder).items()}
    configured = [*course.root.glob("course.toml"), *course.root.glob("nbgrader_config.py")]
    for path in (*configured, course.reference(lab), *store.files_in_use(course)):
        files[path.relative_to(course.root).as_posix()] = path.read_bytes()
    # The versions that staff validated with.
    names = dict.fromkeys([*LIBRARIES.split(), *bundle.libraries])
    files["requirements.txt"] = "".join(f"{n}=={importlib.metadata.version(n)}\n" for n in names).encode()
    arguments = shlex.join([lab, visibility, str(memory_mb), str(minutes)])
    for name in SCRIPTS:
        script = (HERE / name).read_text().replace("@PYTHON@", "{}.{}".format(*sys.version_info))
        files[name] = script.replace("@ARGUMENTS@", arguments).encode()
    return zips.pack(files, programs=SCRIPTS)
