"""The `answer` that a grader's tests receive: the student's function, across the boundary."""

import functools
import json
import types
from collections.abc import Callable, Iterable, Sequence
from typing import Any, NoReturn

from course.grading.api import Function, Lost, Mistake, NeedsReview
from course.grading.comparison import UNSET, Comparison, Job, Raised, expected_of, mistake_behind, reading
from course.grading.examples import call_as_code, with_comment
from course.grading.inputs import Input, Inputs
from course.grading.secrecy import Secrecy
from course.grading.settings import GraderSettings
from course.grading.transcript import ReachedSeal, Transcript
from course.lab.rounding import decimal_places, is_rounded
from course.lab.values import Mismatch, show
from course.results import Exhibit, Exhibits
from course.sandbox.students import StudentCode
from course.sandbox.wire import Reply, decode


class SealedMismatch(Mismatch):
    """A result on sealed inputs had the right form, and was wrong. That is a measurement."""


def _unchanged(value: Any) -> Any:
    return value


@functools.lru_cache(maxsize=16384)
def _job(helper: Function | None, one: Input) -> Job:
    return Job.of(helper, one.args)


class Answer:
    """A student's function. It runs in another process, takes arguments by position and gives plain data.

    def test_adds_up_each_row(answer):
        answer.compare_on(tables, read=as_numbers)
    """

    def __init__(
        self,
        student: StudentCode,
        puzzle: str,
        grader: types.ModuleType,
        reference: Function,
        secrecy: Secrecy,
    ) -> None:
        self._student, self._puzzle, self._reference = student, puzzle, reference
        self.settings, self._secrecy = GraderSettings.of(vars(grader)), secrecy
        self._mistakes = [value for value in vars(grader).values() if isinstance(value, Mistake)]
        self._replies: dict[Job, Reply] = {}
        # What the calls have shown so far; the scoring reads these.
        self.called = self.changed = self.slip = self.printed = self.login = ""
        self.comparisons: list[Comparison] = []
        self.rounded: Mismatch | None = None
        # A grader that never says where its sealed part begins is sealed from the start.
        self.is_sealed = self.settings.sealed and not secrecy.uses(puzzle, "seal")
        self.measured_sealed = False
        self.exhibits = Exhibits()
        self.transcript: Transcript | None = None
        self.details: dict[str, Any] = {}
        self.remarks: list[str] = []
        self.staff_notes: list[str] = []
        self.share: tuple[float, Lost | None] = (1.0, None)

    def __call__(self, *args: Any) -> Any:
        """The result of one call: `rows = as_rows(answer(labels, 0.25))`. An exception loses the aspect."""
        return self.each([args])[0]

    def each(self, calls: Iterable[tuple[Any, ...]]) -> list[Any]:
        """The results of many calls, sent together: `answer.each((labels, seed) for seed in range(50))`."""
        return self._results([Job.of(None, args) for args in calls], self._puzzle)

    def run(self, helper: Function, *args: Any) -> Any:
        """Run `helper(function, *args)` beside the student's code: `answer.run(fit_with_spy, texts)`."""
        return self._results([Job.of(helper, args)], self._puzzle)[0]

    def ask(self, puzzle: str, *args: Any) -> Any:
        """Call the student's answer to an earlier puzzle: `login = as_text(answer.ask("my_login"))`."""
        return self._results([Job.of(None, args)], puzzle)[0]

    def raises(self, kind: type[BaseException], *args: Any) -> bool:
        """Whether the call raises `kind`: `require(answer.raises(ValueError, []), "No error.")`."""
        try:
            self(*args)
        except Raised as raised:
            return kind.__name__ in raised.kinds
        return False

    def _results(self, jobs: list[Job], puzzle: str) -> list[Any]:
        results = []
        for job, reply in zip(jobs, self._send(jobs, puzzle), strict=True):
            value, self.printed = self._receive(reply)
            if self.transcript:
                self.transcript.call(self._in_words(job, puzzle), value, self.printed)
            if isinstance(value, Raised):
                is_plain_call = puzzle == self._puzzle and not job.helper
                raise Raised(str(value), value.kinds, self._example_of(job) if is_plain_call else "")
            results.append(value)
        return results

    def _send(self, jobs: list[Job], puzzle: str) -> list[Reply]:
        packed = [job.packed for job in jobs]
        if self.settings.sealed and not self.is_sealed:
            self.is_sealed = any(map(self._secrecy.is_sealed_call, packed))
        if self.is_sealed and self.transcript:
            raise ReachedSeal
        return self._student.request("call", puzzle, self.settings.off_limits, packed).parts(len(jobs))

    def _receive(self, reply: Reply) -> tuple[Any, str]:
        if self.is_sealed:
            self.called = self.called or (reply.called and "a library function")
            if reply.error:
                kind = "ran out of memory" if "MemoryError" in reply.error_kinds.split() else "failed"
                return Raised(
                    f"Your code {kind} on the sealed test set. What it said there stays sealed.", ()
                ), ""
            return decode(reply.value, self.run), ""
        self.called, self.changed = self.called or reply.called, self.changed or reply.changed
        self.slip = self.slip or reply.slip
        if reply.error:
            return Raised(reply.error, reply.error_kinds.split()), reply.printed
        return decode(reply.value, self.run), reply.printed

    def compare(
        self,
        *args: Any,
        case: str = "",
        read: Callable[[Any], Any] = _unchanged,
        want: Any = UNSET,
        tolerance: float = 1e-6,
        mistakes: Sequence[Mistake] | None = None,
    ) -> Any:
        """Compare one call with the reference, or with `want`: `answer.compare([], want=0)`."""
        job = Job.of(None, args)
        expected = expected_of(self._reference, job.packed, read) if want is UNSET else reading(read, want)
        asked = Comparison(job, read, want if isinstance(expected, Mismatch) else expected, tolerance)
        # One result with two decimals may well be a wrong number that is close by chance.
        self._compare([asked], case, mistakes, fewest_places=3)
        return asked.got

    def compare_on(
        self,
        inputs: Inputs,
        *,
        case: str = "",
        read: Callable[[Any], Any] = _unchanged,
        tolerance: float = 1e-6,
        through: Function | None = None,
    ) -> None:
        """Compare with the reference on all these inputs: `answer.compare_on(tables, read=as_numbers)`.

        `read` turns a result into what is compared. With `through`, each call is `through(function, *args)`,
        for the reference and the known mistakes too. A failure shows the smallest input that fails.
        """
        jobs = [_job(through, one) for one in inputs.all]
        asked = [Comparison(j, read, expected_of(self._reference, j.packed, read), tolerance) for j in jobs]
        self._compare(asked, case, None, fewest_places=2)

    def check_on(
        self, inputs: Inputs, rule: Callable[..., Any], *, case: str = "", through: Function | None = None
    ) -> None:
        """For a contract with many right results. `rule(result, *args)` calls `require` or `fail`.

        def is_a_shuffle(result, rows, seed):
            require(sorted(as_list(result)) == sorted(rows), "Rows were lost or added.")

        answer.check_on(lists_and_seeds, is_a_shuffle)
        """
        jobs = [_job(through, one) for one in inputs.all]
        asked = [Comparison(job, functools.partial(_verdict, rule, job.args)) for job in jobs]
        if failed := self._failures_among(asked):
            # The rule's own guess at the cause counts only if every failure points to it.
            causes = {getattr(comparison.got, "mistake", None) for comparison in failed}
            raise self._failure(failed, case, None, causes.pop() if len(causes) == 1 else None)

    def _failures_among(self, asked: list[Comparison]) -> list[Comparison]:
        """Make these calls, and judge each result. Aspects that share an input share its call."""
        if new := [one.job for one in asked if one.job not in self._replies]:
            self._replies.update(zip(new, self._send(new, self._puzzle), strict=True))
        received = [self._receive(self._replies[one.job]) for one in asked]
        for one, (value, printed) in zip(asked, received, strict=True):
            one.judge(value, printed)
            if self.transcript:
                self.transcript.compared(self._in_words(one.job), one, value)
        # Naming the mistake behind sealed results would say what they were.
        self.comparisons += [] if self.is_sealed else asked
        return [one for one in asked if one.problem]

    def _compare(
        self, asked: list[Comparison], case: str, suspects: Sequence[Mistake] | None, fewest_places: int
    ) -> None:
        if failed := self._failures_among(asked):
            places = max(decimal_places([one.got for one in asked]), fewest_places)
            if wrong := [f for f in failed if self.is_sealed or not is_rounded(f.got, f.expected, places)]:
                raise self._failure(wrong, case, suspects)
            self.rounded = self.rounded or self._failure(failed, case, ())

    def _failure(
        self,
        failed: list[Comparison],
        case: str,
        suspects: Sequence[Mistake] | None,
        mistake: Mistake | None = None,
    ) -> Mismatch:
        smallest = min(failed, key=lambda comparison: comparison.job.size)
        if self.is_sealed:
            unread = (c.got for c in failed if isinstance(c.got, Mismatch) and not isinstance(c.got, Lost))
            return next(unread, SealedMismatch())
        message = f"{case.rstrip('.:')}. {smallest.problem}" if case else str(smallest.problem)
        example, self.printed = self._example_of(smallest.job), smallest.printed
        if smallest.expected is not UNSET:
            example = with_comment(example, f"expected: {show(smallest.expected)}")
        if isinstance(smallest.got, Raised):
            return Raised(message, smallest.got.kinds, example)
        if not isinstance(smallest.got, Mismatch):
            example = with_comment(example, f"yours:    {show(smallest.got)}")
        return Lost(message, mistake, example, self._mistakes if suspects is None else suspects)

    def example(self, *args: Any) -> str:
        """This call as code to paste: `fail("A row is lost.", example=answer.example(labels, 0))`."""
        return self._example_of(Job(None, args, b""))

    def _example_of(self, job: Job) -> str:
        hidden = self.settings.sealed or self.is_sealed
        return "" if hidden else call_as_code(self._puzzle, self._reference, job.args, job.helper)

    def _in_words(self, job: Job, puzzle: str = "") -> str:
        """As code where that is short enough, and otherwise with its arguments shortened."""
        code = self._example_of(job) if puzzle in ("", self._puzzle) else ""
        shortened = f"{puzzle or self._puzzle}({', '.join(map(show, job.args))})"
        if job.helper:
            through = f"# Called by the grader's {getattr(job.helper, '__name__', 'helper')}, which got:"
            return "\n".join([through, code or ", ".join(map(show, job.args))])
        return code or shortened

    def rounds(self, message: str, example: str = "") -> None:
        """Apply the rule for rounding where no comparison can: `answer.rounds("0.143 stands for 1/7.")`."""
        self.rounded = self.rounded or Lost(message, example=example)

    def mistake_for(self, *signs: str) -> Mistake | None:
        return next((mistake for mistake in self._mistakes if mistake.when in signs), None)

    def cause_of(self, failure: Raised | Lost) -> Mistake | None:
        """The known mistake behind a failure. Ask once all aspects have run, so that every input counts."""
        if isinstance(failure, Lost):
            suspects = [one for one in failure.suspects if not one.when]
            return failure.mistake or mistake_behind(self.comparisons, suspects)
        if not any(isinstance(comparison.got, Raised) for comparison in self.comparisons):
            return self.mistake_for(*failure.kinds)
        suspects = [one for one in self._mistakes if one.when in (None, *failure.kinds)]
        return mistake_behind(self.comparisons, suspects)

    def seal(self) -> None:
        """From here on, only the kind of a failure is reported: call it before sending sealed rows."""
        self.is_sealed = True
        if self.transcript:
            raise ReachedSeal

    def record(self, **details: Any) -> None:
        """Keep measurements for the reports: `answer.record(accuracy=0.91)`."""
        self.details |= json.loads(json.dumps(details, default=lambda value: value.tolist()))
        self.measured_sealed |= self.is_sealed

    def show(self, exhibit: Exhibit) -> None:
        """Add a table or plot to the reports: `answer.show(BarChart("Accuracy", {"Your model": 0.91}))`."""
        self.exhibits.add(exhibit)
        self.measured_sealed |= self.is_sealed

    def remark(self, text: str) -> None:
        """Tell the student something that costs nothing: `answer.remark("That beats the baseline.")`."""
        self.remarks.append(text)

    def tell_staff(self, text: str) -> None:
        """A note that only staff see: `answer.tell_staff("The numbers fit another login.")`."""
        self.staff_notes.append(text)

    def identify(self, login: str) -> None:
        """Keep the login that the student typed, so that staff hear of a wrong or shared one."""
        self.login = login

    def hold(self, reason: str) -> NoReturn:
        """Give no score until staff set one: `answer.hold("This notebook was run on another corpus.")`."""
        raise NeedsReview(reason)

    def credit(self, share: float, message: str = "", mistake: Mistake | None = None) -> None:
        """Give this aspect a share of its points: `answer.credit(0.5, "One of two numbers is right.")`."""
        if not 0 <= share <= 1 or (share < 1 and not message):
            raise ValueError("credit takes a share from 0 to 1, and a message if points are lost")
        self.share = float(share), Lost(message, mistake)
        self.measured_sealed |= self.is_sealed


def _verdict(rule: Function, args: tuple[Any, ...], result: Any) -> None:
    rule(result, *args)
