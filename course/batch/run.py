"""One run over a class. Only this thread touches the gradebook, and each result is safe once stored."""

import shutil
import tempfile
import traceback
from collections.abc import Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from contextlib import ExitStack
from itertools import islice
from typing import Any, NamedTuple

from course.batch.places import GradingPlace, in_kernels, on_cluster, on_this_machine
from course.batch.plan import Plan, class_of
from course.batch.workers import processors
from course.errors import CourseError
from course.folder import Course
from course.gradebook.book import Book
from course.gradebook.lock import exclusive
from course.gradebook.work import Fingerprint, Record, read_work
from course.grading.engine import guards_lacking
from course.intake.roster import with_work
from course.reader.model import Unreadable
from course.results import Result
from course.terminal import progress

AHEAD = 16  # Submissions that wait for a job: enough to keep all busy, few enough for flat memory.
ROOM_MB = 10  # Of temporary space. With less, a right answer that writes a file could fail.


class Move(NamedTuple):
    """A score that a regrade changed. None is no score."""

    student: str
    puzzle: str | None  # None for a submission that gained or lost its whole score.
    before: float | None
    after: float | None

    def __str__(self) -> str:
        before, after = ("none" if score is None else f"{score:g}" for score in (self.before, self.after))
        return f"{self.student}: {self.puzzle or 'score'} {before} -> {after}"


def _moves(student: str, before: Result, after: Result) -> list[Move]:
    if before.score is None or after.score is None:
        moves = [Move(student, None, before.score, after.score)]
    else:
        old, new = ({name: puzzle.score for name, puzzle in r.puzzles.items()} for r in (before, after))
        moves = [Move(student, name, old.get(name), new.get(name)) for name in new | old]
    return [move for move in moves if move.before != move.after]


def _check_room() -> None:
    if shutil.disk_usage(folder := tempfile.gettempdir()).free < ROOM_MB * 2**20:
        raise CourseError(
            f"{folder} has less than {ROOM_MB} MB free, and students' code runs there. No stored score is "
            "lost. Free some space, or set TMPDIR to another folder, and run the command again."
        )


class Run:
    def __init__(self, plan: Plan, students: list[str], graded: list[str], guards_off: list[str]) -> None:
        self.plan, self.students, self.guards_off = plan, students, guards_off
        self.graded = graded  # The others' stored results were up to date.
        self.moves: list[Move] = []
        self.kept: list[str] = []  # Grading failed, so their up-to-date result stays.
        # The students whom each fault of ours hit, by its place and its traceback.
        self.faults: dict[tuple[str, str], list[str]] = {}

    def results(self) -> Iterator[tuple[str, Result]]:
        with Book(self.plan.course) as book:
            yield from ((s, result) for s, result in book.results(self.plan.lab) if s in self.students)

    def grade_all(self, book: Book, place: GradingPlace, force: bool) -> None:
        lab, waiting = self.plan.lab, iter(self.graded)
        flying: dict[Future[tuple[Result, Fingerprint]], tuple[str, Record | None]] = {}
        pool = ThreadPoolExecutor(place.jobs)

        def top_up() -> None:
            for student in islice(waiting, place.jobs + AHEAD - len(flying)):
                record = book.record(lab, student)
                before = record.result if record and not force else None
                # Neither what the seal put together nor an unguarded run is fit to reuse.
                reuse = before if before and before.guarded and not before.held_back else None
                flying[pool.submit(self._grade, place, student, reuse)] = student, record

        with ExitStack() as ending, progress(f"Grading {lab}", len(self.graded)) as advance:
            # After Ctrl-C or a full disk, do not wait for work that will not be stored.
            ending.callback(pool.shutdown, wait=False, cancel_futures=True)
            top_up()
            while flying:
                for future in wait(flying, return_when=FIRST_COMPLETED).done:
                    self._store(book, *flying.pop(future), *future.result())
                    advance()
                top_up()
        self.moves.sort(key=lambda move: move.student)
        self.kept.sort()

    def _grade(self, place: GradingPlace, student: str, reuse: Result | None) -> tuple[Result, Fingerprint]:
        plan, made = self.plan, Fingerprint()
        try:
            files, digest = read_work(plan.course, plan.lab, student)
            made = plan.fingerprint(student, digest)
            if isinstance(files, Unreadable):
                return Result("unreadable", plan.points, [str(files)]), made
            return place.grade(student, files, reuse), made
        except CourseError:
            raise
        except Exception:  # A fault of ours over one submission must not stop the others.
            note = "Grading failed. That is not your fault; staff will grade this again."
            return Result("grader_error", plan.points, [note], fault=traceback.format_exc()), made

    def _store(self, book: Book, student: str, old: Record | None, new: Result, made: Fingerprint) -> None:
        _check_room()
        if new.status == "grader_error":
            broken = [(name, p.fault) for name, p in new.puzzles.items() if p.outcome == "grader_error"]
            for fault in broken or [("the engine", new.fault)]:
                self.faults.setdefault(fault, []).append(student)
            # Nothing that the stored result came from has changed, so the fault is this machine's.
            if old and old.scored and old.result and old.fingerprint == made:
                return self.kept.append(student)
        new = book.store(self.plan.lab, student, new, made)
        if old and old.result:
            self.moves += _moves(student, old.result, new)


def grade_class(
    course: Course,
    lab: str,
    *,
    students: Sequence[str] = (),
    jobs: int | None = None,
    force: bool = False,
    scheduler: str | None = None,
    config: Any = None,  # That of an nbgrader command, with its options.
) -> Run:
    """Bring the gradebook up to date for `students`, by default all."""
    with exclusive(course), Book(course) as book:
        plan, everyone = Plan(course, lab), class_of(course, lab, students)
        if scheduler and not plan.bundle:
            raise CourseError(f"{lab} is an ordinary assignment, which runs here. Leave out --scheduler.")
        off = [] if scheduler else guards_lacking(required=False)  # On a cluster, each result says it.
        off = ["all"] if lab in course.settings.unguarded and not plan.bundle else off
        done = set() if force else set(plan.up_to_date(book, can_guard=not off))
        run = Run(plan, everyone, [student for student in everyone if student not in done], off)
        if run.graded:
            _check_room()
            handed_in = len(with_work(course, lab).intersection(run.graded))
            here = min(jobs or processors(), handed_in)
            if not plan.bundle:
                opening = in_kernels(course, lab, here, config)
            elif scheduler and handed_in:
                opening = on_cluster(plan.bundle, scheduler, jobs)
            else:
                opening = on_this_machine(plan.bundle, here)
            with opening as place:
                run.grade_all(book, place, force)
        if everyone:
            book.note_graded(lab)
        return run
