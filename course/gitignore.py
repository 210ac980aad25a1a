"""A course's .gitignore lists what git may keep, since a download or an export can have any name."""

import re
import shutil
import subprocess

from course.files import write_whole
from course.folder import TRACKED, Course
from course.terminal import some, warn

HEADING = "# Git keeps nothing about a student."
RULES = "\n".join(
    [
        f"{HEADING} It keeps only what is listed here.",
        "# For a file or folder of your own, add a line such as: !/slides",
        "/*",
        *(f"!/{name}" for name in TRACKED),
        "!/autograded",
        "/autograded/*",
        "!/autograded/README.md",
        "__pycache__/",
        ".*_cache/",
        ".ipynb_checkpoints/",
        ".*.partial",
        "",
    ]
)


def with_our_rules(own: bytes) -> bytes:
    """Its own lines follow ours, and so still count."""
    if HEADING.encode() not in own:
        return RULES.encode() + b"\n" + own if own else RULES.encode()
    lacking = "".join(f"\n!/{name}" for name in TRACKED if f"!/{name}".encode() not in own.split())
    return re.sub(rb"(?m)^/\*(?=\r?$)", b"/*" + lacking.encode(), own, count=1)


def keep_students_out_of_git(course: Course) -> None:
    path = course.root / ".gitignore"
    own = path.read_bytes() if path.exists() else b""
    if with_our_rules(own) == own:
        return
    write_whole(path, with_our_rules(own))
    if own and HEADING.encode() not in own:
        warn(f"Updated {path}: git keeps only what it lists, so that no download or grade is committed.")
    if tracked := _tracked_but_unlisted(course):
        warn(
            f"Git already tracks {some(tracked)}. For each that is about students, run: "
            "git rm -r --cached NAME (older commits still hold it). List your own in .gitignore."
        )


def _tracked_but_unlisted(course: Course) -> list[str]:
    listed = _git(course, "ls-files", "-z", "--cached", "--ignored", "--exclude-standard")
    return sorted({name.partition("/")[0] for name in listed.split("\0") if name})


def has_other_clones(course: Course) -> bool:
    return bool(_git(course, "remote"))


def _git(course: Course, *arguments: str) -> str:
    if not shutil.which("git"):
        return ""
    command = ["git", *arguments]
    return subprocess.run(command, cwd=course.root, capture_output=True, text=True, errors="replace").stdout
