"""Each guard, tried by a student's answer on files, listeners and processes that the test makes."""

import json
import os
import socket
import subprocess
import sys
import textwrap
from dataclasses import replace
from pathlib import Path

import psutil
import pytest

from course.errors import CourseError
from course.grading import engine
from course.sandbox.guards import PACKAGE, Guards, _without
from course.sandbox.process import TICK, Clock
from tests.grading.accidents import total_does
from tests.tiny import LAB, ROOT

SYSTEM = Guards.of_this_system()
guarded = pytest.mark.skipif(bool(SYSTEM.off), reason=f"this system cannot guard: {SYSTEM.off}")


def outcome(bundle, statement):
    """What a student's answer is told when it runs `statement`."""
    total = engine.grade(bundle, total_does("import os, socket", statement, "return sum(values)")).puzzles[
        "total"
    ]
    return (
        "allowed" if total.credit == 1 else "denied" if "PermissionError" in total.message else total.message
    )


@pytest.fixture
def on_system(monkeypatch, bundle):
    def pretend(guards):
        monkeypatch.setattr(Guards, "of_this_system", classmethod(lambda cls: guards))
        # A digest of its own, so that it gets a worker of its own.
        return replace(bundle, reference=bundle.reference + f"# {guards}".encode())

    return pretend


@pytest.fixture(params=["this kernel", "Landlock 1"])
def confined(request, bundle, on_system):
    return bundle if request.param == "this kernel" else on_system(Guards(1, True))


@guarded
def test_course_files_cannot_be_read(confined, tiny):
    classmate = tiny.submitted("s02", LAB) / "work.ipynb"
    made = [classmate, tiny.gradebook, tiny.root / ".git" / "HEAD", tiny.root / "data" / "sealed"]
    for path in made:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text("private")
    in_package = [PACKAGE / "grading" / "api.py", *sorted((PACKAGE / "corpus" / "practice").glob("*.*"))[:1]]
    for path in [
        *made,
        tiny.source(LAB),
        tiny.reference(LAB),
        tiny.graders(LAB) / "test_total.py",
        *in_package,
    ]:
        assert outcome(confined, f"open({str(path)!r})") == "denied", path
    for statement in (
        "open('../solutions/reference.py')",
        "os.listdir('../graders')",
        f"os.listdir({str(tiny.root)!r})",
    ):
        assert outcome(confined, statement) == "denied"
    assert outcome(confined, "open(f'/proc/{os.getppid()}/environ')") == "denied"


@guarded
def test_what_students_need_is_allowed(confined):
    for statement in (
        "import course.lab; course.lab.load('train')",
        "import colorsys, scipy.signal",
        "import joblib, threadpoolctl; assert threadpoolctl.threadpool_info(); joblib.cpu_count()",
        "import matplotlib.pyplot as plt; plt.title('A plot'); plt.savefig('plot.png'); plt.show()",
        "import concurrent.futures as f; list(f.ThreadPoolExecutor(2).map(abs, [1]))",
        "import shutil; open('a', 'w').write('x'); shutil.copy2('a', 'b'); os.remove('b')",
        "import tempfile; tempfile.TemporaryFile().write(b'x')",
    ):
        patient = replace(confined, limits=replace(confined.limits, seconds=20))
        assert outcome(patient, statement) == "allowed", statement


@guarded
def test_files_outside_the_scratch_folder_cannot_be_changed(confined, tmp_path):
    target = tmp_path / "gradebook"
    target.write_text("whole")
    before = target.stat()
    for statement in (
        "open(P, 'a')",
        "os.remove(P)",
        "os.truncate(P, 0)",
        "os.open(P, os.O_RDONLY | os.O_TRUNC)",
        "open(P + '2', 'w')",
        "open('../data/new', 'w')",
        "os.symlink(P, 'link'); open('link', 'w')",
    ):
        assert outcome(confined, f"P = {str(target)!r}; {statement}") == "denied", statement
    outcome(confined, f"os.chmod({str(target)!r}, 0); os.utime({str(target)!r}, (0, 0))")
    after = target.stat()
    assert (target.read_text(), after.st_mode, after.st_mtime) == ("whole", before.st_mode, before.st_mtime)


@guarded
@pytest.mark.parametrize("kind", [socket.SOCK_STREAM, socket.SOCK_DGRAM])
def test_there_is_no_network(confined, kind, tmp_path_factory):
    local_file = str(tmp_path_factory.mktemp("s") / "s")
    for family, address in ((socket.AF_INET, ("127.0.0.1", 0)), (socket.AF_UNIX, local_file)):
        with socket.socket(family, kind) as listener:
            listener.bind(address)
            if kind == socket.SOCK_STREAM:
                listener.listen()
            connect = f"socket.socket({family:d}, {kind:d}).connect({listener.getsockname()!r})"
            assert outcome(confined, connect) == "denied"
    assert outcome(confined, f"socket.socketpair(type=2)[0].sendto(b'x', {local_file!r})") == "denied"


@guarded
def test_other_processes_are_out_of_reach(confined):
    with subprocess.Popen([sys.executable, "-c", "input()"], stdin=subprocess.PIPE) as bystander:
        for statement in (
            "os.kill(os.getppid(), 9)",
            f"os.kill({bystander.pid}, 9)",
            f"import resource; resource.prlimit({bystander.pid}, resource.RLIMIT_NOFILE, (1, 1))",
            "os.setpgid(0, 0)",
        ):
            assert outcome(confined, statement) == "denied", statement
        assert bystander.poll() is None
        bystander.communicate(b"\n")


def test_the_staffs_variables_and_secrets_are_not_in_the_process(bundle, monkeypatch, cold_start):
    monkeypatch.setenv("LMS_TOKEN", "private")
    fresh = replace(bundle, reference=bundle.reference + b"# a new worker")
    assert outcome(fresh, "assert 'LMS_TOKEN' not in os.environ") == "allowed"
    assert outcome(fresh, "import sys; assert not {'reference', 'pytest'} & set(sys.modules)") == "allowed"
    assert (
        outcome(
            fresh,
            "import gc; gc.unfreeze(); assert 'Bundle' not in [type(x).__name__ for x in gc.get_objects()]",
        )
        == "allowed"
    )


def test_a_course_among_the_libraries_is_carved_out(tmp_path):
    for name in ("site/numpy/a.py", "site/six.py", "site/course/solutions/reference.py"):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).touch()
    (tmp_path / "site/shortcut").symlink_to(tmp_path / "site/course")
    allowed = _without(tmp_path, [tmp_path / "site/course"])
    assert sorted(allowed) == [tmp_path / "site/numpy", tmp_path / "site/six.py"]


def test_a_system_without_guards_grades_only_if_staff_chose_that(on_system, tmp_path):
    bare = replace(on_system(Guards(0, False)), require_isolation=False)
    (tmp_path / "open").touch()
    assert engine.guards_lacking(bare.require_isolation) == ["files", "file attributes", "network", "signals"]
    assert outcome(bare, f"open({str(tmp_path / 'open')!r})") == "allowed"
    with pytest.raises(CourseError, match="isolation.require"):
        engine.grade(replace(bare, require_isolation=True), total_does("return 0"))


class Sampled:
    """A process that is always in one state, and gets a share of the processor."""

    def __init__(self, state, share):
        self.status, self.share, self.worked = lambda: state, share, 0.0

    def cpu_times(self):
        self.worked += self.share * TICK
        return round(self.worked, 2), 0.0


@pytest.mark.parametrize(
    ("state", "share", "runs_out"),
    [
        (psutil.STATUS_RUNNING, 0.015, False),  # On a very busy machine.
        (psutil.STATUS_SLEEPING, 0, True),
        (psutil.STATUS_RUNNING, 0, True),  # Asleep on macOS.
        (psutil.STATUS_RUNNING, 0.002, True),  # There, in a loop of short sleeps.
    ],
)
def test_waiting_for_a_busy_machine_is_not_counted_and_sleeping_is(state, share, runs_out):
    clock = Clock(Sampled(state, share), seconds=1)
    assert any(clock.is_up(waited=True) for _ in range(1000)) == runs_out


@pytest.mark.slow
@guarded
@pytest.mark.skipif(os.geteuid() != 0, reason="the other tests here already run as an ordinary user")
def test_the_guards_hold_for_an_ordinary_user(tiny, tmp_path):
    secret = tmp_path / "secret"
    secret.write_text("private")
    script = f"""
        import json, pathlib
        from course.folder import Course
        from course.grading.bundle import load_bundle
        from tests.sandbox.test_isolation import outcome
        bundle = load_bundle(Course(pathlib.Path({str(tiny.root)!r})), {LAB!r})
        open({str(secret)!r})
        tries = ["assert os.geteuid(); open('a', 'w')", {f"open({str(secret)!r})"!r}, "socket.socket()"]
        tries.append("os.kill(os.getppid(), 9)")
        print(json.dumps([outcome(bundle, statement) for statement in tries]))
    """
    # The right to read is kept because this Python may lie under root's home.
    nobody = "setpriv --reuid=65534 --regid=65534 --clear-groups"
    nobody += " --inh-caps=+dac_read_search --ambient-caps=+dac_read_search"
    if not Path("/usr/bin/setpriv").exists():
        pytest.skip("setpriv is not installed")
    command = [*nobody.split(), sys.executable, "-B", "-c", textwrap.dedent(script)]
    run = subprocess.run(command, cwd=ROOT, capture_output=True, text=True)
    assert run.returncode == 0, run.stderr
    assert json.loads(run.stdout) == ["allowed", "denied", "denied", "denied"]
