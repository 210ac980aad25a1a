"""Finds each notebook of an assignment, by content, among the files that a student handed in."""

from collections.abc import Mapping
from functools import cache, partial
from pathlib import PurePosixPath

from course.assignments.release import Generated
from course.assignments.restore import Restored, restore
from course.reader.answers import NotThisLab
from course.reader.choose import Ambiguous, choose_copy
from course.reader.decode import decode
from course.reader.model import Unreadable


def _rank(own: str, copy: Restored) -> tuple[bool, ...]:
    # The right name is not enough: a cell that source/ no longer has looks like one that the student added.
    is_named = PurePosixPath(copy.filename).name == own and copy.has_answers
    return bool(copy.work), copy.is_familiar, copy.is_begun, is_named


def choose(
    notebooks: Mapping[str, Generated], files: Mapping[str, bytes]
) -> tuple[dict[str, Restored], list[str]]:
    """By the file name in source/, and notes. A notebook that was not handed in is absent."""

    @cache
    def tries(content: bytes, name: str) -> dict[str, Restored]:
        document = decode(content, name)
        return {own: restore(generated, document, name) for own, generated in notebooks.items()}

    def read_as(own: str, content: bytes, name: str) -> Restored:
        restored, named = tries(content, name), PurePosixPath(name).name
        best = max(restored, key=lambda one: (restored[one].recognised, one == named))
        if not (restored[best].recognised or best == named):
            raise Unreadable(f"{name!r} is no notebook of this assignment.")
        if best != own:
            raise NotThisLab(f"{name!r} holds {best}.")
        return restored[own]

    names = (name for name in sorted(files) if ".ipynb" in name.lower() or name.lower().endswith(".zip"))
    candidates = {name: files[name] for name in names if "-checkpoint." not in name}
    chosen, notes, causes = {}, [], []
    for own in notebooks:
        try:
            chosen[own], about = choose_copy(candidates, own, partial(read_as, own), partial(_rank, own))
            notes += [*about, *(f"{own}: {note}" for note in chosen[own].notes)]
        except Ambiguous:
            raise
        except Unreadable as cause:
            causes.append(cause)
    if not chosen:
        raise causes[0]
    return chosen, list(dict.fromkeys(notes))
