"""Says whether a student's copy of a lab is out of date, and replaces it with one that holds their work."""

import os
from itertools import count
from pathlib import Path

from course.files import write_whole
from course.lab.checks import under_nbgrader
from course.lab.handin.live import on_colab, say
from course.lab.handin.move import UpdatedCopy
from course.lab.handin.released import NEWER_KIT, StudentCopy
from course.reader.choose import OLDER_COPIES
from course.reader.decode import decode
from course.reader.model import Unreadable

UPDATE = "from course.lab import update_notebook; update_notebook()"
HOW = f"To move your work into the kit's copy, save and run:\n{UPDATE}"


def update_notebook(path: str | os.PathLike[str] | None = None) -> None:
    """Move your answers, workbench and added cells into the kit's copy of this lab. The old file is kept.

    Install the newest kit and save first. Without `path`, it updates the notebook that you are in.
    """
    if not under_nbgrader():
        update_and_report(None if path is None else Path(path))


def out_of_date(path: Path) -> str:
    """Advice if this saved notebook differs from the kit's copy of its lab, and otherwise nothing."""
    try:
        return advice_on(StudentCopy(path))
    except Unreadable:
        return ""


def advice_on(copy: StudentCopy) -> str:
    release, cells = copy.release, copy.document.cells
    if release.path is None:
        return ""
    if lacking := ", ".join(copy.submission.lacking):
        return f"Your copy of the lab is out of date: it lacks {lacking}. {HOW}"
    stamps = {cell.stamp for cell in decode(release.path.read_bytes(), release.path.name).cells} - {""}
    given = {cell.text.strip() for cell in release.outline.cells}
    # A stamp says what a cell held when it was released, whatever was typed into it since.
    was_fixed = any(cell.stamp not in stamps for cell in cells if cell.stamp)
    before_stamps = [cell.text.strip() for cell in cells if cell.is_untouched and not cell.stamp]
    if was_fixed or any(stamps or text not in given for text in before_stamps):
        return f"Your copy of the lab is out of date, or else your kit is. {NEWER_KIT} {HOW}"
    return ""


def update_and_report(path: Path | None) -> bool:
    """Say what was done, and whether the notebook is up to date now."""
    from_browser = path is None and on_colab()
    try:
        copy = StudentCopy(path, "update_notebook")
        release, old, path = copy.release, copy.submission, copy.path
        if release.path is None or copy.document.is_script:
            raise Unreadable(release.caution or f"{path.name!r} is not a notebook. Update the .ipynb file.")
        if copy.unknown_puzzles:
            say(f"Note: The kit's copy has no {copy.unknown_puzzles}. Is your kit the newest?")
        move = UpdatedCopy(copy, release.path.read_bytes())
        if _texts(move.content()) == _texts(copy.content):
            say(f"✓ {path.name!r} is up to date. Nothing was changed.")
            return True
        path = Path(f"{release.outline.lab}.ipynb") if from_browser else path
        names = (path.parent / OLDER_COPIES / f"{path.stem}-{number}.ipynb" for number in count(1))
        kept = next(name for name in names if not name.exists())
        write_whole(kept, copy.content)
        write_whole(path, move.content())
    except Unreadable as cause:
        say(f"✗ {cause}")
        return False
    except OSError as error:
        say(f"✗ {error.filename}: {error.strerror}. Your notebook was not changed.")
        return False
    say(f"✓ Your work in {copy.description} is in the kit's copy of {release.outline.lab} now.")
    say(f"The old file is {kept}.")
    before, after = old.answers, move.submission.answers
    if changed := [name for name in after if name in before and after[name].digest != before[name].digest]:
        say(f"Note: Look at these answers, whose code is not quite as it was: {', '.join(changed)}.")
    if old.lacking:
        say(f"New for you: {', '.join(old.lacking)}.")
    if from_browser:
        say(f"Download {path.name} from the Files pane, open it with File > Upload notebook, and work there.")
    else:
        say("If it is open, do not save: choose File > Reload Notebook from Disk. Then run all cells.")
    return True


def _texts(content: bytes) -> list[str]:
    return [cell.stamp + cell.text for cell in decode(content, "").cells if cell.text.strip()]
