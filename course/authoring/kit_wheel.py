"""The students' wheel. It holds only what is listed here, and the same input gives the same bytes."""

import ast
import hashlib
import json
import time
from collections.abc import Iterator
from importlib.metadata import distribution

from packaging.requirements import Requirement

from course import STUDENT_MODULES, STUDENT_PACKAGES, __version__
from course.authoring.content import PACKAGE, Files, read_files, template
from course.authoring.notebooks import Master, without_assignments
from course.authoring.wheel import pack_wheel
from course.corpus import store
from course.errors import CourseError
from course.folder import Course
from course.grading.bundle import lab_files, load_bundle
from course.grading.libraries import extra_libraries
from course.lab.case_seed import IN_KIT
from course.lab.data import LOOK_ALIKES, SITE_TABLE
from course.lab.handin import released
from course.lab.versions import Environment

REPORTS = ("about.json", "train.json.gz", "validation.json.gz", SITE_TABLE)
# The modules and functions of course.lab that lead to the reports.
USES_CORPUS = set("* data load load_sites describe my_case case_random case_code corpus_id".split())
WHOLE_MODULES = ("course", "lab", "cases", "investigation")
# By the name that imports each. Colab meets every bound; `python tests/kit/oldest.py` tries them.
REQUIRES = {
    "IPython": "ipython>=7.34",
    "bs4": "beautifulsoup4>=4.12",
    "ipywidgets": "ipywidgets>=7.7",
    "matplotlib": "matplotlib>=3.8.4",
    "numpy": "numpy>=2.0",
    "pandas": "pandas>=2.2.2",
    "scipy": "scipy>=1.13",
    "sklearn": "scikit-learn>=1.6,<1.10",  # As for staff, or students could use what the grader lacks.
    "threadpoolctl": "threadpoolctl>=3.5",
}


def libraries_for(course: Course, labs: list[str]) -> list[Requirement]:
    return [library for lab in labs for library in extra_libraries(lab, lab_files(course, lab))]


def imported_names(tree: ast.AST) -> Iterator[str]:
    """In full, such as `course.lab.load`."""
    for node in ast.walk(tree):
        if isinstance(node, (ast.Import, ast.ImportFrom)):
            origin = f"{node.module}." if isinstance(node, ast.ImportFrom) else ""
            yield from (origin + alias.name for alias in node.names)


def needs_corpus(course: Course, labs: list[str]) -> bool:
    """Whether a lab's code imports one of those, or the whole of a module that holds one."""
    for master in (Master(course, lab) for lab in without_assignments(course, labs)):
        trees = [master.parse(index) for index, _ in master.cells("setup", "answer", "check", "explore")]
        trees += [ast.parse(content) for name, content in master.files.items() if name.endswith(".py")]
        for name in (name for tree in trees for name in imported_names(tree)):
            parts = name.split(".")
            if parts[0] == "course" and (USES_CORPUS & set(parts) or parts[-1] in WHOLE_MODULES):
                return True
    return False


def _content(course: Course, labs: list[str]) -> dict[str, bytes]:
    """The files that the wheel installs."""
    seconds, own = {}, dict[str, bytes]()
    for lab in labs:
        bundle = load_bundle(course, lab, trial=True)  # write_kit checks the corpus, and the gate need not.
        seconds[lab] = {puzzle: bundle.seconds(puzzle) for puzzle in bundle.outline.puzzles}
        for name, content in bundle.lab_files.items():
            if own.setdefault(name, content) != content:
                raise CourseError(f"source/{lab}/{name} has the name of another lab's file. Rename it.")
    about = {
        "format": released.FORMAT,
        "seconds": seconds,
        "notebook_seconds": course.settings.limits.notebook_seconds,
        "grader": vars(Environment.here()),
    }
    modules = read_files(PACKAGE, [*STUDENT_MODULES, *STUDENT_PACKAGES])
    return {
        **{f"course/{name}": code for name, code in modules.items() if name.endswith(".py")},
        **own,
        **(_corpus(course) if needs_corpus(course, labs) else {}),
        f"course/lab/{IN_KIT.name}": course.settings.case_seed.encode(),
        **{f"course/lab/releases/{lab}.ipynb": course.release(lab).read_bytes() for lab in labs},
        "course/lab/releases/about.json": json.dumps(about, indent=1).encode(),
    }


def corpus_credit(course: Course) -> str:
    corpus = store.corpus_info(course)
    return f"{corpus.name} ({'synthetic' if corpus.synthetic else 'real'} reports). {corpus.credit}"


def _corpus(course: Course) -> Files:
    notice = f"Corpus: {corpus_credit(course)}\n"
    if "TCGA-Reports" in notice and not store.corpus_info(course).synthetic:
        notice += template("tcga_terms.txt")
    files = read_files(store.open_folder(course), REPORTS)
    files |= {LOOK_ALIKES.name: LOOK_ALIKES.read_bytes(), "NOTICE.txt": notice.encode()}
    return {f"course/lab/reports/{name}": content for name, content in files.items()}


def _version(course: Course, labs: list[str], content: dict[str, bytes]) -> str:
    """A later kit sorts higher: by the course's last change, then by its number of labs."""
    inputs = ("release/*/*.*", "course.toml", "corpus.json", "data/in_use.json")
    changed = max(path.stat().st_mtime for pattern in inputs for path in course.root.glob(pattern))
    when = time.strftime("%y%m%d%H%M%S", time.gmtime(changed))
    # pip skips a wheel whose version is installed already, so other content must give another version.
    serial = int(hashlib.sha256(ascii(content).encode()).hexdigest(), 16) % 10**6
    return f"{__version__}.{when}.{len(labs)}.{serial}"


def kit_wheel(course: Course, labs: list[str]) -> tuple[str, bytes]:
    """The wheel's file name and bytes."""
    content = _content(course, labs)
    version = _version(course, labs, content)
    required = (f"Requires-Dist: {one}\n" for one in [*REQUIRES.values(), *libraries_for(course, labs)])
    described = {
        "METADATA": template("kit_metadata.txt").format(version=version) + "".join(required),
        "entry_points.txt": "[console_scripts]\nheld-out-check = course.lab.__main__:main\n",
        "LICENSE": distribution("held-out").read_text("licenses/LICENSE") or "",
    }
    return pack_wheel(f"held_out_kit-{version}", content, described)
