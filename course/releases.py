"""released.toml: the labs that students have been given. Git keeps it, so that every clone knows."""

import json
import tomllib
from collections.abc import Sequence
from dataclasses import dataclass, field

from course.errors import CourseError
from course.files import write_whole
from course.folder import Course, labs_called
from course.gitignore import keep_students_out_of_git
from course.stored import Format
from course.text import decode_text

FILE = "released.toml"
STORED = Format(1, "Correct it, or restore it from git.")
TEXT = """\
format = {format}

# Each kit holds these labs, and `course upgrade` leaves them alone. You may edit the list.
labs = {labs}

# Students may have these labs already, so each kit puts them in a new folder.
given = {given}
kits = {kits}
"""


@dataclass(frozen=True)
class Releases:
    labs: list[str]
    given: list[str] = field(default_factory=list)  # A kit of every lab adds to these, and releases none.
    kits: int = 0

    def text(self) -> str:
        fields = STORED.document(self).items()
        return TEXT.format_map({name: json.dumps(value, ensure_ascii=False) for name, value in fields})


def read_releases(course: Course) -> Releases:
    path = course.root / FILE
    # Where nothing says which labs were given, a kit may have held any.
    try:
        document = tomllib.loads(decode_text(path.read_bytes())[0])
    except FileNotFoundError:
        return Releases(_judged_by_submissions(course), given=course.labs)
    except tomllib.TOMLDecodeError as error:
        raise STORED.damaged(path, error) from None
    return STORED.decode({"given": course.labs} | document, Releases, path)


def released_labs(course: Course, named: Sequence[str] = ()) -> list[str]:
    """In the course's order; with `named`, as it will be once those are released."""
    before, labs = read_releases(course), course.labs
    # After a kit of every lab, only the submissions tell how far the class has come.
    earlier = before.labs or (_judged_by_submissions(course) if named and before.given else [])
    # One that was given and is now gone was dropped. Any other is a typing error.
    if unknown := [name for name in earlier if not labs_called(name, [*labs, *before.given])]:
        raise STORED.damaged(course.root / FILE, f"it lists {unknown[0]!r}, which is no lab")
    released = {*named, *(lab for name in earlier for lab in labs_called(name, labs))}
    return [lab for lab in labs if lab in released]


def labs_for_kit(course: Course, named: Sequence[str] = ()) -> list[str]:
    if not course.labs:
        raise CourseError(f"{course.root / 'source'} holds no lab. Start one: course new LAB")
    released = released_labs(course, named)
    if not released and read_releases(course).labs:
        raise CourseError("Every lab that was released has been dropped. Name a lab to release.")
    return released or course.labs


def release(course: Course, named: Sequence[str], *, in_kit: bool = False) -> None:
    """Call it once the labs, or their kit, have been written."""
    before, released = read_releases(course), released_labs(course, named)
    given = dict.fromkeys([*before.given, *(labs_for_kit(course, named) if in_kit else released)])
    after = Releases(released, list(given), before.kits + in_kit)
    keep_students_out_of_git(course)  # Its rules let git keep the file.
    write_whole(course.root / FILE, after.text(), durable=True)


def _judged_by_submissions(course: Course) -> list[str]:
    """Each lab that has submissions, and the one after it."""
    labs = course.labs
    handed_in = [any(course.root.glob(f"submitted/[!.]*/{lab}/*")) for lab in labs]
    return [lab for lab, own, last in zip(labs, handed_in, [False, *handed_in], strict=False) if own or last]
