"""Finds the lines that work on a student's versions of Python and the libraries, and not on the grader's."""

import ast
import inspect
import platform
import sys
import warnings
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from functools import cache
from importlib import import_module
from importlib.metadata import version
from types import ModuleType

from course.reader.fstrings import for_python_311
from course.runner.stand_ins import PROVIDED

LIBRARIES = {"course", "numpy", "scipy", "pandas", "sklearn", "joblib", "matplotlib", "IPython", "ipywidgets"}
DISTRIBUTIONS = {"numpy": "numpy", "pandas": "pandas", "scipy": "scipy", "sklearn": "scikit-learn"}
# Where answers get their functions from.
MODULES = """
    collections copy functools heapq itertools math operator random re statistics string typing
    numpy numpy.linalg numpy.random pandas scipy.sparse scipy.sparse.linalg scipy.special scipy.stats
    sklearn.decomposition sklearn.feature_extraction.text sklearn.feature_selection sklearn.linear_model
    sklearn.metrics sklearn.metrics.pairwise sklearn.model_selection sklearn.naive_bayes sklearn.neighbors
    sklearn.pipeline sklearn.preprocessing sklearn.svm sklearn.utils
""".split()


@dataclass(frozen=True)
class Environment:
    """The grader's, as the kit records it."""

    python: str
    libraries: dict[str, str]  # Versions, by the name that pip knows.
    names: dict[str, str]  # What each of MODULES offers, with spaces between.

    @classmethod
    def here(cls, modules: Collection[str] = MODULES) -> "Environment":
        libraries = {name: version(name) for name in DISTRIBUTIONS.values()}
        return cls(platform.python_version(), libraries, {m: " ".join(sorted(_offered(m))) for m in modules})

    @property
    def python_series(self) -> tuple[int, int]:
        major, minor, *_ = self.python.split(".")
        return int(major), int(minor)

    def maker_of(self, module: str) -> str:
        library = DISTRIBUTIONS.get(module.partition(".")[0])
        return f"{library} {self.libraries[library]}" if library else f"Python {self.python}"

    def __str__(self) -> str:
        return ", ".join([f"Python {self.python}", *(f"{name} {v}" for name, v in self.libraries.items())])


@cache
def versions_here() -> str:
    return str(Environment.here(modules=()))


@cache
def _offered(module_name: str) -> frozenset[str]:
    """Its public names. scikit-learn's arguments come and go too, and are listed as `GroupKFold(shuffle`."""
    module = import_module(module_name)
    plain = [name for name, value in vars(module).items() if not isinstance(value, ModuleType)]
    names = {name for name in getattr(module, "__all__", plain) if not name.startswith("_")}
    with warnings.catch_warnings(action="ignore"):
        for name in names & vars(module).keys() if module_name.startswith("sklearn") else ():
            if inspect.isfunction(value := vars(module)[name]) or inspect.isclass(value):
                code = value if inspect.isfunction(value) else value.__init__
                names.update(f"{name}({argument}" for argument in inspect.signature(code).parameters)
    return frozenset(names)


def imported_names(sources: Collection[str]) -> dict[str, str]:
    """The full name behind each imported one: "numpy" for `np`."""
    found: dict[str, str] = {}
    for node in (node for source in sources for node in ast.walk(ast.parse(source))):
        if isinstance(node, ast.Import):
            found |= {alias.asname: alias.name for alias in node.names if alias.asname}
        elif isinstance(node, ast.ImportFrom):
            found |= {alias.asname or alias.name: f"{node.module}.{alias.name}" for alias in node.names}
    return found


def _library_names(tree: ast.AST, imported: dict[str, str]) -> Iterator[tuple[int, str]]:
    """Each line, with a name that it uses in full: "numpy.trapz", "sklearn.svm.SVC(probability"."""

    def in_full(node: ast.AST) -> str:
        if isinstance(node, ast.Attribute):
            return f"{in_full(node.value)}.{node.attr}"
        return imported.get(node.id, node.id) if isinstance(node, ast.Name) else ""

    for node in ast.walk(tree):
        if isinstance(node, ast.Attribute):
            yield node.lineno, in_full(node)
        elif isinstance(node, ast.ImportFrom):
            yield from ((node.lineno, f"{node.module}.{alias.name}") for alias in node.names)
        elif isinstance(node, ast.Call):
            yield from ((given.lineno, f"{in_full(node.func)}({given.arg}") for given in node.keywords)


def faults_in(source: str, imported: dict[str, str], grader: Environment) -> Iterator[str]:
    """What works here and is sure to fail in the grader, each with its line."""
    lines = source.split("\n")
    try:
        spelled = for_python_311(source) if grader.python_series < (3, 12) else source
        ast.parse(spelled, feature_version=min(grader.python_series, sys.version_info[:2]))
    except SyntaxError as error:
        line = lines[min(error.lineno or 1, len(lines)) - 1].strip()
        yield f"The grader has Python {grader.python}, which cannot read this: {error.msg}.\nThe line: {line}"
    for number, full in _library_names(ast.parse(source), imported):
        module, _, name = full.rpartition(".")
        if module not in grader.names or name.rpartition("(")[2] in PROVIDED:
            continue
        if name not in grader.names[module].split() and name in _offered(module):
            what = f"{name}=...)" if "(" in name else f"{module}.{name}"
            line = lines[number - 1].strip()
            yield f"The grader has {grader.maker_of(module)}, without {what}.\nThe line: {line}"


def may_be_a_version(error: BaseException) -> bool:
    """Whether a library lacks the name, argument or setting that was asked of it. A typo gives the same."""
    if isinstance(error, ImportError):
        return (error.name or "").partition(".")[0] in LIBRARIES | sys.stdlib_module_names
    if isinstance(error, AttributeError):
        return isinstance(error.obj, ModuleType) or type(error.obj).__module__.partition(".")[0] in LIBRARIES
    # Python has no class for an unknown argument.
    is_argument = isinstance(error, TypeError) and "unexpected keyword argument" in str(error.args[:1])
    return is_argument or type(error).__name__ == "InvalidParameterError"
