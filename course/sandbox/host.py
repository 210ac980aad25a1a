"""Carries out the grader's requests beside the student's code."""

import contextlib
import io
import os
import pickle
import threading
import traceback
import warnings
from collections.abc import Callable, Iterator
from typing import Any

from course.lab import watch
from course.lab.versions import may_be_a_version
from course.reader.model import Statement
from course.runner.session import Session
from course.sandbox.wire import ON_HANDLES, Reply, encode
from course.settings import Limits


class CappedOutput(io.TextIOBase):
    """Keeps the start of what is printed and drops the rest as it comes."""

    encoding = "utf-8"

    def __init__(self, room: int) -> None:
        self.room, self.kept = room, ""

    def write(self, text: str) -> int:
        self.kept += text[: self.room - len(self.kept)]
        return len(text)

    def reconfigure(self, **_: Any) -> None:
        """Scripts call this to set their encoding."""


def _in_the_background() -> int:
    """The number of threads, and one more if there are child processes."""
    with contextlib.suppress(ChildProcessError):
        os.waitpid(-1, os.WNOHANG)
        return threading.active_count() + 1
    return threading.active_count()


class Host:
    """What the student's code raises is an `error` in the reply. Any other exception is a `fault` of ours."""

    def __init__(self, session: Session, limits: Limits) -> None:
        self.session, self.limits = session, limits
        self.stand_ins: dict[str, Any] = {}

    def handle(self, request: bytes) -> bytes:
        try:
            action, *details = pickle.loads(request)
            reply = getattr(self, action)(*details)
            if len(content := reply.to_bytes()) <= self.limits.result_mb * 2**20:
                return content
            reply.value = None
            reply.error = f"Your answer returned more than {self.limits.result_mb:g} MB. Check its size."
        except MemoryError as error:  # The student's code holds it all.
            reply = self._describe(error)
        except Exception:
            reply = Reply(fault=traceback.format_exc())
        return reply.to_bytes()

    def stand_in(self, source: str, names: list[str]) -> Reply:
        """Use the reference's functions in place of these answers."""
        reference: dict[str, Any] = {"__name__": "earlier_answers"}
        exec(source, reference)
        self.stand_ins = {name: reference[name] for name in names}
        self.session.namespace.update(self.stand_ins)
        return Reply()

    def run(self, statements: list[Statement]) -> Reply:
        """Only the last of them can fail."""
        reply = Reply()
        with self._quietly():
            for statement in statements:
                if error := self.session.run(statement):
                    reply = self._describe(error)
                self.session.namespace.update(self.stand_ins)
        return reply

    def begin(self, puzzle: str, statements: list[Statement]) -> Reply:
        """Its value is whether the puzzle has an answer."""
        self.run(statements)
        self.session.reseed()
        return Reply(puzzle in self.session.answers)

    def call(self, puzzle: str, off_limits: tuple[str, ...], jobs: list[bytes]) -> Reply:
        """Each job holds the arguments, and perhaps a grader's helper that makes the call."""
        if (answer := self.session.answer(puzzle)) is None:
            return Reply(error=f"`{puzzle}` has no answer.", error_kinds=NotImplementedError.__name__)
        before = 0 if self.session.is_guest else _in_the_background()
        function = watch.watched(answer, off_limits, breaches := watch.Breaches())
        replies = []
        with self._quietly() as output:
            for job in jobs:
                replies.append(reply := self._call_once(function, *pickle.loads(job)))
                reply.called, reply.changed, reply.slip = breaches.called, breaches.changed, breaches.slip
                reply.printed, output.kept = output.kept, ""
        left_running = not self.session.is_guest and _in_the_background() > before
        return Reply(
            replies,
            needs_restart=left_running or any(one.needs_restart for one in replies),
            may_be_a_version=any(one.may_be_a_version for one in replies),
        )

    def _call_once(self, function: Callable[..., Any], helper: Any, args: Any) -> Reply:
        try:
            try:
                if helper in ON_HANDLES:
                    self.session.patches.apply()
                result = helper(function, *args) if helper else function(*args)
            finally:
                self.session.patches.undo()
            return Reply(encode(result))
        except BaseException as error:
            return self._describe(error)

    @contextlib.contextmanager
    def _quietly(self) -> Iterator[CappedOutput]:
        output: Any = CappedOutput(int(self.limits.output_kb * 1024))
        with (
            contextlib.redirect_stdout(output),
            contextlib.redirect_stderr(output),
            warnings.catch_warnings(action="ignore"),
        ):
            yield output

    def _describe(self, error: BaseException) -> Reply:
        if isinstance(error, KeyboardInterrupt) and self.session.is_guest:
            raise error  # This is a person, or nbgrader's time limit.
        reply = Reply(error=watch.describe_error(error, watch.last_line_in(error, self.session.namespace)))
        reply.error_kinds = " ".join(kind.__name__ for kind in type(error).__mro__)
        reply.may_be_a_version = may_be_a_version(error)
        if isinstance(error, MemoryError):
            reply.needs_restart = True
            reply.error += f"\nIt needed more than the {self.limits.memory_mb:g} MB of memory allowed."
        return reply
