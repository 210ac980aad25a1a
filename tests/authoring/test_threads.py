import ast
import gc
import time
import weakref

import pytest

from course.authoring.threads import two_at_a_time


class Garbage:
    """Only the collector frees it, and other threads run while it does."""

    def __init__(self):
        self.cycle = self

    def __del__(self):
        time.sleep(0.002)


def test_both_threads_can_parse_python():
    def parse(depth):
        Garbage()
        return len(ast.parse("x = [f(1)]\n" * 500).body) if depth == 0 else parse(depth - 1)

    assert two_at_a_time("Jobs", parse, range(40)) == [500] * 40


def test_a_jobs_garbage_is_freed_as_the_run_goes():
    assert [left() for left in two_at_a_time("Jobs", lambda _: weakref.ref(Garbage()), range(1))] == [None]


def test_collection_is_back_on_after_a_job_fails():
    with pytest.raises(ZeroDivisionError):
        two_at_a_time("Jobs", lambda n: 1 / n, [1, 0, 2])
    assert gc.isenabled()
