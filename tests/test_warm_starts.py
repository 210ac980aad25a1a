"""A process forked from a template cannot be told from a new one, except by what it has imported."""

import json
import os
import signal
import subprocess
import sys

import pytest

from tests import warm_starts

pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(sys.platform != "linux" or "PYTHONPATH" in os.environ, reason="every start is cold"),
    pytest.mark.skipif("HELD_OUT_COLD_STARTS" in os.environ, reason="every start is cold"),
]

AS_A_KERNEL = "  # ipykernel_launcher"
LOOKS_AROUND = """
import json, os, sys
seen = [sys.argv, sys.path, __name__, os.getcwd(), dict(os.environ), input(), os.getppid()]
seen += [os.getsid(0) == os.getpid(), sorted(os.listdir("/proc/self/fd"))]
print(json.dumps(["sklearn" in sys.modules, seen]))
print("Done.", file=sys.stderr)
sys.exit(3)"""


def test_it_gets_what_popen_was_given_and_nothing_else(tmp_path):
    with (tmp_path / "passed").open("w") as passed:

        def run():
            done = subprocess.run(
                [sys.executable, "-c", LOOKS_AROUND + AS_A_KERNEL, "a word"],
                cwd=tmp_path,
                env=os.environ | {"LC_ALL": "C.UTF-8", "ONLY_HERE": "1"},
                input="typed",
                pass_fds=[passed.fileno()],
                start_new_session=True,
                capture_output=True,
                text=True,
            )
            return *json.loads(done.stdout), done.stderr, done.returncode

        was_warm, *warm = run()
        with warm_starts.turned_off():
            was_warm_too, *cold = run()
    assert (was_warm, was_warm_too) == (True, False)
    assert warm == cold


def test_unseeded_draws_differ_between_processes():
    code = "import numpy, random; print(numpy.random.rand(), random.random())" + AS_A_KERNEL
    first, second = (subprocess.check_output([sys.executable, "-c", code]).split() for _ in range(2))
    assert not set(first) & set(second)


def test_an_error_and_a_kill_reach_the_caller():
    failed = subprocess.run([sys.executable, "-c", "1 / 0" + AS_A_KERNEL], capture_output=True, text=True)
    assert failed.returncode == 1 and "ZeroDivisionError" in failed.stderr
    with subprocess.Popen([sys.executable, "-c", "input()" + AS_A_KERNEL], stdin=subprocess.PIPE) as waiting:
        waiting.kill()
        assert waiting.wait() == -signal.SIGKILL
