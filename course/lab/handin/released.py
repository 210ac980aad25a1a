"""The labs as they were released, so that a check before handing in need not trust the student's copy."""

import contextlib
import json
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path

from course.lab.data import course_root
from course.lab.files import own_files
from course.lab.handin import live
from course.lab.versions import Environment
from course.reader.answers import NotThisLab, read_answers
from course.reader.decode import decode
from course.reader.model import Submission, Unreadable
from course.reader.outline import STUBS, Outline, OutlineError, read_outline

FORMAT = 1
PACKAGED = Path(__file__).parents[1] / "releases"  # Only the student kit has this folder.
NEWER_KIT = "Install the newest kit from your instructor."
IN_PLACE = (
    "You are working on the lab's own file in release/, which the next build or update overwrites. "
    "Copy it to another folder, and work on the copy."
)
OWN_CHECKS = f"Your kit does not know this lab, so the notebook's own check cells were used. {NEWER_KIT}"


@dataclass(frozen=True)
class ReleasedLab:
    outline: Outline
    path: Path | None = None  # A clean copy of the notebook. If there is none, `caution` says why.
    seconds: dict[str, float] = field(default_factory=dict)  # The grader's time limits, where known.
    notebook_seconds: float = 60
    grader: Environment | None = None
    caution: str = ""
    files: dict[str, bytes] = field(default_factory=dict)  # The lab's own, where no kit installed them.


class StudentCopy:
    """A student's saved copy of a lab; without `path`, the notebook that is running. Raises Unreadable."""

    def __init__(self, path: Path | None, call: str = "check_notebook") -> None:
        self.path, self.content, self.description = live.saved_notebook(path, call)
        self.document = decode(self.content, self.path.name)
        statements = (one for cell in self.document.cells for one in cell.statements)
        self._checked = {one.subject for one in statements if one.kind == "check"}
        fitting = []
        for release in _in_the_kit() if PACKAGED.is_dir() else _in_the_course(self.path):
            with contextlib.suppress(NotThisLab):
                fitting.append(self._read_as(release))
        self.release, self.submission = max(fitting or [self._read_as(self._by_itself())], key=self._fit)
        self.unknown_puzzles = ", ".join(sorted(self._checked - self.release.outline.puzzles.keys()))

    def _read_as(self, release: ReleasedLab) -> tuple[ReleasedLab, Submission]:
        return release, read_answers(release.outline, self.content, self.path.name)

    def _fit(self, reading: tuple[ReleasedLab, Submission]) -> tuple[int, int]:
        """Labs share the names of some puzzles, such as my_login."""
        answers = reading[1].answers
        return len(self._checked & answers.keys()), sum(answer.attempted for answer in answers.values())

    def _by_itself(self) -> ReleasedLab:
        with contextlib.suppress(OutlineError):
            outline = _without_answers(self.path.stem, self.content)
            if outline.puzzles and self._checked:
                return ReleasedLab(
                    outline, caution=OWN_CHECKS, files=own_files(self.path.parent, outline.lab)
                )
        raise Unreadable(
            f"{self.path.name!r} is none of the labs that your kit knows. {NEWER_KIT} If it is an ordinary "
            "assignment, restart the kernel and run all its cells to check it."
        )


def _in_the_kit() -> Iterator[ReleasedLab]:
    """The kit holds this code too, so its file is always in the present format."""
    about = json.loads((PACKAGED / "about.json").read_bytes())
    for lab, seconds in about["seconds"].items():
        path = PACKAGED / f"{lab}.ipynb"
        outline, grader = read_outline(lab, path.read_bytes()), Environment(**about["grader"])
        yield ReleasedLab(outline, path, seconds, about["notebook_seconds"], grader)


def _in_the_course(checked: Path) -> Iterator[ReleasedLab]:
    if not (course := course_root(checked.parent)):
        return
    for path in sorted(course.glob("release/*/*.ipynb")):
        lab, source = path.parent.name, course / "source" / path.parent.name / path.name
        if path.stem != lab:
            continue  # Someone's copy.
        with contextlib.suppress(OutlineError):
            # Whoever solves a lab in place changes release/, but not source/.
            outline = _without_answers(lab, (source if source.exists() else path).read_bytes())
            release = ReleasedLab(outline, path, files=own_files(path.parent, lab))
            in_place = checked.exists() and path.samefile(checked)
            yield replace(release, path=None, caution=IN_PLACE) if in_place else release


def _without_answers(lab: str, content: bytes) -> Outline:
    """An outline's answer cells stand for the stubs, so empty those that were filled in."""
    cells = []
    for cell in read_outline(lab, content).cells:
        is_filled = cell.kind in STUBS and not cell.text.rstrip().endswith(STUBS[cell.kind][-1])
        cells.append(replace(cell, text="") if is_filled else cell)
    return Outline(lab, tuple(cells))
