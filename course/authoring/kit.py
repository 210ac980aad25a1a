"""The student kit: released notebooks, a start guide and one wheel."""

from collections.abc import Sequence
from pathlib import Path

from course import clock
from course.assignments.release import release_files
from course.authoring.content import Files, filled, read_files, remove, template
from course.authoring.gates.kit import faults_in_wheel
from course.authoring.gates.secrets import sealed_reports, secrets
from course.authoring.generate import is_release_current
from course.authoring.kit_wheel import corpus_credit, kit_wheel, needs_corpus
from course.authoring.notebooks import Master, without_assignments
from course.corpus.identity import require_own_corpus
from course.errors import CourseError
from course.files import write_files
from course.folder import Course
from course.grading.bundle import needs_site_table
from course.grading.digests import digest_of
from course.migrations.labs import files_of_unlisted_kit
from course.releases import labs_for_kit, read_releases, released_labs
from course.stored import Format

GUIDE = "START_HERE.md"
LIST = ".kit.json"  # The digest of each file, so that the next kit can tell which nobody has changed.
STORED = Format(1, "Give --out a new folder.")


def kit_files(course: Course, named: Sequence[str]) -> Files:
    """The kit of the released and the `named` labs, unless a gate finds a fault."""
    labs, released, earlier = labs_for_kit(course, named), released_labs(course), read_releases(course)
    credit = corpus_credit(course) if needs_corpus(course, labs) else ""
    if credit:
        require_own_corpus(course, site_table=any(needs_site_table(course, lab) for lab in labs))
    in_wheel = without_assignments(course, labs)
    files = _checked_wheel(course, in_wheel) if in_wheel else {}
    wheel = next(iter(files), "")
    # A student may have worked in any notebook that they were given, so no later kit uses its place.
    # The count alone would repeat in a clone that is behind, or after an edit of the record.
    unused = f"blank_copies_{earlier.kits + 1}_{clock.now():%Y-%m-%d_%H%M%S}/"
    places = {}
    for lab in labs:
        folder = unused if lab in (*earlier.given, *released) else ""
        if lab in in_wheel:
            places[lab] = f"{folder}{lab}.ipynb"
            files[places[lab]] = course.release(lab).read_bytes()
        else:
            places[lab] = f"{folder}{lab}/"
            for path, content in release_files(course, lab).items():
                files[folder + path.relative_to(course.root / "release").as_posix()] = content
    new = [lab for lab in labs if lab not in released and (lab in named or lab not in earlier.given)]
    text = template("kit_guide.md")
    guide = filled(text, course=course, places=places, wheel=wheel, in_wheel=in_wheel, new=new, credit=credit)
    return files | {GUIDE: guide.encode()}


def _checked_wheel(course: Course, labs: list[str]) -> Files:
    faults, sealed = list[str](), sealed_reports(course)
    for lab in labs:
        master = Master(course, lab)
        if not is_release_current(master):
            raise CourseError(f"{course.release(lab)} does not match source/. Run: course build {lab}")
        faults += secrets(master, sealed)
    name, wheel = kit_wheel(course, labs)
    faults += faults_in_wheel(course, labs, wheel)
    if faults:
        raise CourseError("\n".join(["No kit was written.", *faults]))
    return {name: wheel}


def write_kit(course: Course, out: Path, named: Sequence[str] = ()) -> list[Path]:
    """Take the place of an earlier kit in `out`. A file that somebody has changed stays as it is."""
    files = kit_files(course, named)
    if (out / LIST).is_file():
        listed = STORED.read(out / LIST, dict[str, str])
    else:
        listed = {name: digest_of(content) for name, content in files_of_unlisted_kit(out).items()}
    digests = {name: digest_of(content) for name, content in read_files(out, listed | files).items()}
    untouched = {name for name, digest in digests.items() if listed.get(name) == digest}
    for name, content in files.items():
        if name not in untouched and digests.get(name) not in (None, digest_of(content)):
            raise CourseError(f"{out / name} would be replaced. Move it, or give --out a new folder.")
    for name in untouched - files.keys():  # Students install by a pattern, which must match one wheel.
        remove(out, out / name)
    write_files(out, files)
    STORED.write(out / LIST, {name: digest_of(content) for name, content in files.items()})
    return [out / name for name in files]
