"""What an upgrade would change. Nothing here writes to the course."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from enum import Enum

from packaging.version import Version

from course import releases
from course.authoring.content import Distribution, Files, read_files
from course.authoring.course_toml import brought_up_to_date, with_full_lab_names
from course.authoring.upgrade import vendor
from course.authoring.upgrade.merge import Conflict, merge_files
from course.authoring.upgrade.trial import built
from course.errors import CourseError
from course.folder import TRACKED, Course, choose_lab
from course.gitignore import has_other_clones
from course.gradebook.book import Book
from course.intake.roster import with_work
from course.migrations.labs import WIDGETS, in_present_form
from course.reader import zips
from course.text import by_number, decode_text

EDITED = ("source", "grader_tests")
BUILT = ("release", "solutions")
CONFIG = "nbgrader_config.py"
SETTINGS = "course.toml"


class Fate(Enum):
    CURRENT = "up to date"
    UPGRADED = "upgraded"
    MERGED = "merged with your edits"
    ADDED = "added"
    OWN = "your own: left alone"
    DROPPED = "you dropped it: left out unless you name it"
    SUBMITTED = "has submissions: left alone unless you name it"
    RELEASED = "released: left alone unless you name it"
    UNKNOWN = "may have been released: left alone unless you name it"
    NOT_NAMED = "not named: left alone"
    SAME_NAME = "your own lab has this name: rename yours to get this release's"
    FAILED = "left alone: it would not work once merged"


@dataclass
class Upgrade:
    versions: tuple[str, str]
    fates: dict[str, Fate] = field(default_factory=dict)
    faults: dict[str, str] = field(default_factory=dict)  # Why each lab that failed did so.
    conflicts: list[Conflict] = field(default_factory=list)
    changes: dict[str, bytes | None] = field(default_factory=dict)  # None removes the file.

    @property
    def changed_labs(self) -> list[str]:
        return [lab for lab in self.fates if lab in map(_lab_of, self.changes)]


def _lab_of(name: str) -> str | None:
    top, *rest = name.split("/")
    return rest[0] if top in (*EDITED, *BUILT) and len(rest) > 1 else None


def _of_lab(files: Files, lab: str, tops: tuple[str, ...] = EDITED) -> Files:
    return {name: files[name] for name in files if _lab_of(name) == lab and name.startswith(tops)}


def _of_no_lab(files: Files) -> Files:
    """Less course.toml: settings are never merged, since a changed limit can move a score."""
    return {name: content for name, content in files.items() if not _lab_of(name) and name != SETTINGS}


def plan_upgrade(course: Course, release: Distribution, typed: Sequence[str] = ()) -> Upgrade:
    """Upgrade the labs that are `typed`; by default, all that students do not have yet."""
    old = vendor.base_release(course)
    if Version(release.version) < Version(old.version):
        raise CourseError(
            f"{course.root} is from release {old.version}, and {release.version} is installed. "
            "Nothing was changed. Install the newer release."
        )
    course.settings  # noqa: B018  Names a mistake in course.toml.
    plan = Upgrade((old.version, release.version))
    base, new = old.files(), release.files()
    before = read_files(course.root, {*TRACKED, *_of_no_lab(base | new)})
    after, plan.conflicts = merge_files(_of_no_lab(base), before, _of_no_lab(new))
    after = {name: content for name, content in after.items() if not vendor.OURS.fullmatch(name)}
    after |= vendor.vendored(release)

    offered = {lab for name in new if (lab := _lab_of(name)) and name == f"source/{lab}/{lab}.ipynb"}
    every_lab = sorted({*offered, *course.labs}, key=by_number)
    named = {choose_lab(name, every_lab, course.root / "source") for name in typed}
    in_use = _in_use(course)
    held = dict.fromkeys(set(every_lab) - named, Fate.NOT_NAMED) if named else in_use
    bases, widgets = vendor.own_bases(course), new.get(WIDGETS, b"")

    for lab in every_lab:
        lab_base, theirs = in_present_form(bases.get(lab, _of_lab(base, lab)), widgets), _of_lab(new, lab)
        as_it_was = _of_lab(before, lab, (*EDITED, *BUILT))
        own = in_present_form(as_it_was, widgets)
        is_current = theirs in (lab_base, _of_lab(own, lab))
        if lab not in offered:
            plan.fates[lab] = Fate.OWN
        elif lab in course.labs and (is_current or not lab_base):
            plan.fates[lab] = Fate.CURRENT if is_current else Fate.SAME_NAME
        elif lab not in course.labs and lab_base and lab not in named:
            plan.fates[lab] = Fate.DROPPED
        elif lab in held:
            plan.fates[lab] = held[lab]
        else:
            try:
                after = _with_lab_merged(course, plan, lab, lab_base, after | own, new)
                continue
            except CourseError as error:
                plan.fates[lab], plan.faults[lab] = Fate.FAILED, str(error)
        # A lab that is left alone must still run with this release, and keeps its own base for later.
        if own != as_it_was and lab in course.labs and lab not in plan.faults:
            after |= own | built(course, lab, after | own, run=False)
        if lab in offered and not is_current:
            after[vendor.base_name(lab)] = zips.pack(dict(sorted(lab_base.items())))

    if releases.FILE not in before and Fate.UNKNOWN not in in_use.values():
        after[releases.FILE] = releases.read_releases(course).text().encode()
    present = [lab for lab, fate in plan.fates.items() if lab in course.labs or fate is Fate.ADDED]
    as_written, _ = decode_text(before[SETTINGS])
    if (settings := with_full_lab_names(brought_up_to_date(as_written), course.labs, present)) != as_written:
        after[SETTINGS] = settings.encode()
    changed = (name for name in sorted(before | after) if before.get(name) != after.get(name))
    plan.changes = {name: after.get(name) for name in changed}
    return plan


def _in_use(course: Course) -> dict[str, Fate]:
    """The labs that students have, or may have. An upgrade of one could move a score."""
    with Book(course) as book:
        scored = [lab for lab in course.labs if any(one.scored for one in book.records(lab).values())]
    submitted = [lab for lab in course.labs if lab in scored or with_work(course, lab)]
    if not (submitted or (course.root / releases.FILE).exists()) and has_other_clones(course):
        return dict.fromkeys(course.labs, Fate.UNKNOWN)
    record = releases.read_releases(course)
    given = releases.released_labs(course) or (record.given if record.kits else [])
    return dict.fromkeys(given, Fate.RELEASED) | dict.fromkeys(submitted, Fate.SUBMITTED)


def _with_lab_merged(course: Course, plan: Upgrade, lab: str, base: Files, files: Files, new: Files) -> Files:
    """The course's `files`, with this lab upgraded. Its fate and conflicts go into the plan."""
    yours, theirs = _of_lab(files, lab), _of_lab(new, lab)
    if lab in course.labs:
        course.outline(lab)  # Names the fault of a notebook that cannot be merged.
        merged, conflicts = merge_files(base, yours, theirs)
        plan.conflicts += [replace(conflict, where=f"{lab}, {conflict.where}") for conflict in conflicts]
        plan.fates[lab] = Fate.UPGRADED if merged == theirs else Fate.MERGED
    else:
        merged, plan.fates[lab] = yours | theirs, Fate.ADDED
    removed = yours.keys() - merged.keys()
    removed |= {name.replace("source/", f"{top}/", 1) for name in removed for top in BUILT}  # Their copies.
    files = {name: files[name] for name in files.keys() - removed} | merged | _of_lab(new, lab, BUILT)
    if merged != theirs or files.get(CONFIG) != new.get(CONFIG):
        rebuilt = built(course, lab, files, run=merged != theirs)
        # A build removes the copies of a file that the instructor took out of source/.
        return {name: files[name] for name in files.keys() - _of_lab(files, lab, BUILT).keys()} | rebuilt
    return files
