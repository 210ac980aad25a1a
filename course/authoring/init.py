"""Writes a new course folder: from this release, or from an earlier term's folder."""

import os
from pathlib import Path

from course import releases
from course.authoring.content import Files, read_files, this_release
from course.authoring.course_toml import for_a_new_term
from course.authoring.upgrade.vendor import vendored
from course.corpus.identity import recorded
from course.corpus.store import files_in_use
from course.errors import CourseError
from course.files import write_files
from course.folder import TRACKED, Course, is_own_name
from course.gitignore import with_our_rules
from course.options import check_output
from course.terminal import say, some, warn
from course.text import decode_text


def init_course(folder: Path) -> Course:
    release = this_release()
    return _write(folder, release.files() | vendored(release))


def init_next_term(folder: Path, earlier: Path) -> Course:
    """Copies by a list of what may go, so that nothing about a student can."""
    old = Course(earlier.resolve())
    if not (old.root / "course.toml").is_file():
        raise CourseError(f"{earlier} has no course.toml. Give --from last term's course folder.")
    old.check_whole()
    old.settings  # noqa: B018  Names a mistake in course.toml.
    recorded(old)  # An older course has its corpus's identity only in what is not copied.
    corpus = [path.relative_to(old.root).as_posix() for path in files_in_use(old)]
    course = _write(folder, read_files(old.root, [*TRACKED, "autograded/README.md", *corpus]))
    if left := [name for name in sorted(os.listdir(old.root)) if not (is_own_name(name) or name[0] in "._")]:
        say(f"Not copied, since they may be about students: {some(left)}")
    return course


def _write(folder: Path, files: Files) -> Course:
    """Never overwrites. course.toml comes last, so a run that was cut short can simply be repeated."""
    root = Path(folder).resolve()
    if (root / "course.toml").exists():
        raise CourseError(f"{root} already holds a course. Nothing was changed. Name a new folder.")
    check_output(root)
    files[releases.FILE] = releases.Releases([]).text().encode()
    files[".gitignore"] = with_our_rules(files.get(".gitignore", b""))
    settings, undated = for_a_new_term(decode_text(files.pop("course.toml"))[0])
    files["course.toml"] = settings.encode()
    for name, content in files.items():
        if blocker := _in_the_way(root / name, content):
            raise CourseError(f"{blocker} is in the way. Nothing was changed. Move it, or name a new folder.")
    write_files(root, files)
    if undated:
        warn(f"Last term's due dates were left out. Set new ones in course.toml for {some(undated)}.")
    return Course(root)


def _in_the_way(path: Path, content: bytes) -> Path | None:
    if os.path.lexists(path):
        return None if path.is_file() and path.read_bytes() == content else path
    return next((above for above in path.parents if os.path.lexists(above) and not above.is_dir()), None)
