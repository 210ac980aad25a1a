"""All that grading one lab needs, in one value, so that a worker needs no shared folder."""

import ast
import contextlib
import importlib.metadata
import json
import re
from dataclasses import dataclass, replace
from functools import cache, cached_property
from pathlib import Path

from course import STUDENT_PACKAGES
from course.corpus import store
from course.corpus.identity import require_own_corpus
from course.errors import CourseError
from course.folder import Course
from course.grading.digests import digest_of, files_under
from course.grading.libraries import extra_libraries
from course.grading.settings import GraderSettings, settings_in
from course.lab.files import own_files
from course.reader.outline import STUBS, Outline
from course.settings import Limits


@cache
def _engine_digest() -> str:
    package = Path(__file__).parents[1]
    parts = (*STUDENT_PACKAGES, "sandbox", "grading")
    files = [path for name in parts for path in package.glob(f"{name}/**/*.py")]
    versions = [importlib.metadata.version(name) for name in ("numpy", "pandas", "scikit-learn", "scipy")]
    return digest_of(versions, *(path.read_bytes() for path in sorted(files)))


@dataclass(frozen=True)
class OpenPart:
    """What a worker may know before it forks the students' parent."""

    setup: list[str]
    puzzles: list[str]
    limits: Limits
    root: Path
    lab_files: dict[str, bytes]
    case_seed: str


@dataclass(frozen=True, repr=False)
class Bundle:
    outline: Outline
    graders: dict[str, bytes]
    reference: bytes
    limits: Limits
    require_isolation: bool
    root: Path  # Kept out of students' reach, wherever it lies.
    corpus_id: str
    open_files: dict[str, bytes]
    piles: dict[str, dict[str, list[str]]]  # Empty unless a grader is sealed.
    warnings: list[str]
    lab_files: dict[str, bytes]  # Students have these too.
    libraries: dict[str, str]  # The version of each that the lab adds.
    site_table_id: str | None
    case_seed: str
    explaining: bool = False  # Keep a transcript, and stop at the seal.

    @property
    def lab(self) -> str:
        return self.outline.lab

    @property
    def open_part(self) -> OpenPart:
        setup, puzzles = self.outline.setup, list(self.outline.puzzles)
        return OpenPart(setup, puzzles, self.limits, self.root, self.lab_files, self.case_seed)

    def is_sealed(self, puzzle: str) -> bool:
        return _settings(self.graders, puzzle).sealed

    def seconds(self, puzzle: str) -> float:
        return self.limits.sealed_seconds if self.is_sealed(puzzle) else self.limits.seconds

    @cached_property
    def puzzle_digests(self) -> dict[str, str]:
        """What each puzzle's credit depends on, the submission apart."""
        cells = [(cell.kind, cell.name, cell.text) for cell in self.outline.cells if cell.kind != "prose"]
        # A puzzle's grader counts for that puzzle alone, unless another file may import it.
        words = {word for text in self.graders.values() for word in re.findall(rb"test_\w+\b(?!\()", text)}
        apart = {f"test_{name}.py" for name in self.outline.puzzles if f"test_{name}".encode() not in words}
        helpers = {name: text for name, text in self.graders.items() if name not in apart}
        own = digest_of(list(self.lab_files), *self.lab_files.values(), self.libraries)
        data = self.corpus_id, self.case_seed
        shared = digest_of(_engine_digest(), cells, helpers, own, self.reference, self.limits, data)
        return {
            name: digest_of(
                shared,
                self.graders.get(f"test_{name}.py"),
                _settings(self.graders, name).site_table and self.site_table_id,
            )
            for name in self.outline.puzzles
        }

    @cached_property
    def digest(self) -> str:
        return digest_of(self.lab, self.puzzle_digests, self.outline.puzzles, self.explaining)


def _settings(graders: dict[str, bytes], puzzle: str) -> GraderSettings:
    return settings_in(graders.get(f"test_{puzzle}.py", b""))


def _functions(source: str | bytes) -> dict[str, list[str]]:
    """Each function's code, less its docstring."""
    return {
        node.name: [ast.dump(part) for part in (node.args, *node.body[bool(ast.get_docstring(node)) :])]
        for node in ast.parse(source).body
        if isinstance(node, ast.FunctionDef)
    }


def _check_reference(course: Course, outline: Outline) -> list[str]:
    """Warn of a solution that was edited in source/ and not built, as grading would use the old one."""
    path, fix = course.reference(outline.lab), f"Run: course build {outline.lab}"
    try:
        built = _functions(path.read_bytes())
    except (FileNotFoundError, SyntaxError) as error:
        raise CourseError(f"{path} cannot be read ({error}). {fix}") from None
    if lacking := [name for name in outline.puzzles if name not in built]:
        raise CourseError(f"{path} has no {lacking[0]}, which the notebook in source/ asks for. {fix}")
    stale = []
    for cell, raw in zip(
        outline.cells, json.loads(course.source(outline.lab).read_bytes())["cells"], strict=True
    ):
        try:
            if (
                cell.kind == "answer"
                and _functions("".join(raw["source"])).get(cell.name) != built[cell.name]
            ):
                stale.append(cell.name)
        except SyntaxError:
            stale.append(cell.name)
    return [f"{name} in source/ differs from {path}, which grading uses. {fix}" for name in stale]


def lab_files(course: Course, lab: str) -> dict[str, bytes]:
    return own_files(course.source(lab).parent, lab)


def _with_own_prompt(course: Course, outline: Outline) -> Outline:
    """A course may set its own `text_stub` for nbgrader, and that prompt is no answer.

    The file is read and not run: it may import nbgrader, which takes seconds, and which Gradescope lacks.
    """
    prompt = STUBS["written"][0]
    with contextlib.suppress(FileNotFoundError, SyntaxError, ValueError):
        for node in ast.walk(ast.parse((course.root / "nbgrader_config.py").read_bytes())):
            match node:
                case ast.Assign([ast.Attribute(attr="text_stub")], ast.Constant(str(own))):
                    prompt = own
    cells = (
        replace(cell, text=cell.text.replace(STUBS["written"][0], prompt)) if cell.kind == "written" else cell
        for cell in outline.cells
    )
    return replace(outline, cells=tuple(cells))


def needs_site_table(course: Course, lab: str) -> bool:
    return any(settings_in(path.read_bytes()).site_table for path in course.graders(lab).glob("test_*.py"))


def site_table_warnings(course: Course, lab: str) -> list[str]:
    if not needs_site_table(course, lab) or store.site_table_id(course):
        return []
    return [f"{lab} needs a site table, and this corpus has none. Add one: course data import --sites FILE"]


def load_bundle(course: Course, lab: str, *, trial: bool = False) -> Bundle:
    """Refuses a corpus that is not the course's own, unless this is a `trial` that grades no student."""
    if not trial:
        require_own_corpus(course, site_table=needs_site_table(course, lab))
    outline, graders = _with_own_prompt(course, course.outline(lab)), files_under(course.graders(lab))
    sealed = any(_settings(graders, name).sealed for name in outline.puzzles)
    piles = store.load_piles(course) if sealed else {}
    own = lab_files(course, lab)
    return Bundle(
        outline=outline,
        warnings=_check_reference(course, outline) + site_table_warnings(course, lab),
        graders=graders,
        reference=course.reference(lab).read_bytes(),
        limits=course.settings.limits,
        require_isolation=course.settings.require_isolation and not trial,
        root=course.root,
        corpus_id=store.corpus_id(course),
        open_files=files_under(store.open_folder(course)),
        piles={name: {column: pile[column].tolist() for column in pile} for name, pile in piles.items()},
        lab_files=own,
        case_seed="" if trial else course.settings.case_seed,
        site_table_id=store.site_table_id(course),
        libraries={one.name: importlib.metadata.version(one.name) for one in extra_libraries(lab, own)},
    )
