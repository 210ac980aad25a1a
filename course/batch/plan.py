"""Who is in the class, and whose stored result is out of date."""

from collections.abc import Iterator, Sequence

from course.errors import CourseError, did_you_mean
from course.folder import Course
from course.gradebook.autograded import receipts
from course.gradebook.book import Book
from course.gradebook.standings import Standing, standings
from course.gradebook.work import Fingerprint
from course.grading.bundle import load_bundle
from course.grading.digests import digest_of, graders_digest
from course.intake.roster import enrolled, with_work


def class_of(course: Course, lab: str, chosen: Sequence[str] = ()) -> list[str]:
    """All who handed in, are on the roster, or have a score from before; or those of them that are chosen."""
    submitted = course.root / "submitted"
    known = with_work(course, lab)
    known |= {path.parent.name for path in submitted.glob(f"[!.]*/{lab}")}  # Empty folders too.
    if bad := sorted(name for name in known if name != name.encode(errors="replace").decode()):
        raise CourseError(f"{submitted / bad[0]} has a name that is not UTF-8. Rename that folder.")
    with Book(course) as book:
        known |= {*enrolled(course, lab), *(s for s, record in book.records(lab).items() if record.scored)}
    if unknown := [student for student in chosen if student not in known]:
        advice = did_you_mean(unknown[0], known, "Collect their work first.")
        raise CourseError(f"{submitted} and the roster have no {unknown[0]!r} for {lab}. {advice}")
    return sorted(set(chosen) or known)


def graded_class(course: Course, lab: str) -> list[Standing]:
    everybody = standings(course, lab)
    if not any(standing.result for standing in everybody):
        raise CourseError(f"Nothing of {lab} is graded as it now stands. Run: course status {lab}")
    return everybody


class Plan:
    def __init__(self, course: Course, lab: str) -> None:
        self.course, self.lab = course, lab
        self.points = sum(course.outline(lab).puzzles.values())
        self.bundle = None if course.is_assignment(lab) else load_bundle(course, lab)
        self.warnings = self.bundle.warnings if self.bundle else []
        if self.bundle:  # The source's prose and marking guides are in each notebook that formgrader shows.
            self._lab_digest = digest_of(course.source(lab).read_bytes(), self.bundle.digest)
        else:
            self._lab_digest = digest_of(graders_digest(course, lab), course.settings.limits)

    def fingerprint(self, student: str, work: str) -> Fingerprint:
        return Fingerprint(work, digest_of(self._lab_digest, receipts(self.course, student, self.lab)))

    def up_to_date(self, book: Book, can_guard: bool) -> Iterator[str]:
        for student, record in book.records(self.lab).items():
            if record.result and record.fingerprint == self.fingerprint(student, record.fingerprint.work):
                folder = self.course.autograded(student, self.lab).parent
                is_shown = not record.scored or any(folder.glob("*.ipynb"))
                is_trusted = record.result.guarded or not can_guard
                if is_shown and is_trusted and book.is_current(self.lab, student):
                    yield student
