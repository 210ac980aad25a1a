import errno
import json
import os
import random
import subprocess
import sys
import time
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace

import pytest

from course.lab import check_notebook, checks
from course.lab.__main__ import main
from course.lab.handin import live, released
from course.lab.handin.processes import FreshProcess
from course.lab.versions import Environment
from course.reader.model import Unreadable
from course.reader.outline import Outline
from course.reader.statements import parse_cell
from tests import tiny

BLANK = dict.fromkeys(tiny.PUZZLES)


@pytest.fixture
def report(course, capsys, monkeypatch):
    def run(notebook, *options, path=Path("mine (1).ipynb")):
        path.write_bytes(notebook if isinstance(notebook, bytes) else json.dumps(notebook).encode())
        monkeypatch.setattr(sys, "argv", ["check", str(path), *options])
        return main(), capsys.readouterr().out

    return run


@pytest.fixture
def in_a_browser(monkeypatch):
    def refuse(*_, **__):
        raise OSError(errno.ENOTSUP, "emscripten does not support processes.")

    monkeypatch.setattr(subprocess, "Popen", refuse)
    monkeypatch.delattr(time, "thread_time")


@pytest.mark.slow
def test_right_answers_pass_whatever_stands_around_them(report):
    notebook = tiny.notebook(
        why="Outliers.",
        shout="import asyncio\nMARK = await asyncio.sleep(0, '!')\nshout = lambda text: text.upper() + MARK",
    )
    notebook["cells"].append(tiny.cell("%pip install nothing\ninput()\nwhile True: pass"))
    status, said = report(notebook)
    assert status == 0
    assert "✓ total: passed\n✓ mean: passed\n✓ shout: passed\n✓ question " in said


@pytest.mark.slow
def test_a_deleted_cell_an_edited_check_and_a_file_that_the_grader_lacks(report):
    Path("mine.py").write_text("def mean(values): return 1.5")
    notebook = tiny.notebook(
        total="def total(values): return 4",
        test_total='@check("total")\ndef public_check(total):\n    pass',
        mean="from mine import mean",
        shout="def shout(text): return text.upper() + mark",
    )
    status, said = report(notebook)
    assert status == 1
    assert "✗ total: failed\n    Expected the result to be 3, but got 4." in said
    assert "✗ mean: failed\n    Your answer may need `from mine import mean`, which did not run." in said
    assert "name 'mark' is not defined\n    The line: def shout" in said and "a cell that you deleted" in said
    assert "Your answers import mine, which the grader may not have" in said


@pytest.mark.slow
def test_an_endless_loop_and_a_crash_cost_one_puzzle_each(report, monkeypatch):
    notebook = tiny.notebook(
        total="def total(values):\n while 1:\n  try: sum(range(10**9))\n  except BaseException: pass",
        mean="import os\ndef mean(values): os._exit(0)",
    )
    _, said = report(notebook, "--seconds", "1")
    assert "✗ total: failed\n    It ran for more than the limit of 1 seconds" in said
    assert "✗ mean: failed\n    It ended or crashed Python." in said
    assert "✓ shout: passed" in said


@pytest.mark.parametrize(
    ("line", "cause"),
    [("import absent", "No module named 'absent'"), ("import os; os._exit(1)", "ended Python")],
)
def test_a_setup_cell_that_fails_is_not_blamed_on_the_answers(report, course, line, cause):
    source = course.source(tiny.LAB)
    source.write_text(source.read_text().replace("import numpy", f"{line}; import numpy", 1))
    status, said = report(tiny.notebook())
    assert status == 1 and cause in said and "Install the kit again" in said and "total" not in said


def test_a_lab_that_the_kit_lacks_is_checked_by_its_own_cells(report, in_a_browser, tmp_path):
    _, said = report(tiny.notebook(total="def total(values):\n    return 1 +"), path=tmp_path / "lab9.ipynb")
    assert "✗ total: failed\n    SyntaxError: invalid syntax\n    The line: return 1 +" in said
    assert "✗ mean: failed\n    It uses total, so finish that first." in said
    assert "✓ shout: passed" in said and "own check cells were used" in said


def test_a_blank_notebook_with_a_puzzle_newer_than_the_kit(report, in_a_browser):
    notebook = tiny.notebook(**BLANK)
    notebook["cells"].append(tiny.cell('@check("median")\ndef public_check(median):\n    pass'))
    status, said = report(notebook)
    assert (status, said.count(": not attempted"), said.count(": no answer")) == (1, 3, 1)
    assert "Your kit does not know median" in said


@pytest.mark.parametrize(
    ("content", "cause"), [(b'{"cells": [', "cut short"), (b"x = 1", "none of the labs")]
)
def test_an_unreadable_file(report, content, cause):
    status, said = report(content)
    assert status == 1 and cause in said


@pytest.mark.slow
def test_it_uses_the_courses_corpus_and_cases(report, course, monkeypatch):
    monkeypatch.delenv("HELD_OUT_CORPUS", raising=False)
    (course.root / "course.toml").write_text('format = 2\ncase_seed = "ours"')
    (course.root / "data").mkdir(exist_ok=True)
    (course.root / "data/in_use.json").write_text('{"format": 1, "corpus": "ab12"}')
    looks = (
        "from course.lab import case_seed, data\nSEEN = case_seed.course_seed(), data._folder().parent.name"
    )
    shout = f"{looks}\ndef shout(text): return 'HI!' if SEEN == ('ours', 'ab12') else SEEN"
    assert report(tiny.notebook(shout=shout))[0] == 0


@pytest.mark.parametrize(
    ("login", "verdict"), [("ab12", "✓ my_login: has the right form"), (" S01", "example's login")]
)
def test_a_check_of_the_form_says_so_and_refuses_the_example(report, in_a_browser, tmp_path, login, verdict):
    check = '@check("my_login", form_only=True)\ndef public_check(my_login):\n    my_login()'
    notebook = tiny.notebook()
    notebook["cells"] += [
        tiny.cell(f"def my_login(): return {login!r}", "my_login", solution=True),
        tiny.cell(check, "test_my_login", points=1, grade=True),
    ]
    assert verdict in report(notebook, path=tmp_path / "lab9.ipynb")[1]


def test_an_ordinary_assignment_is_not_taken_for_a_damaged_lab(report, tmp_path):
    cells = [tiny.cell("x = 1", "x", solution=True), tiny.cell("assert x", "test_x", points=1, grade=True)]
    assert "ordinary assignment" in report({"cells": cells}, path=tmp_path / "ps1.ipynb")[1]


def test_an_absent_file(course, capsys):
    check_notebook("absent.ipynb")
    assert "absent.ipynb: No such file" in capsys.readouterr().out


def test_it_is_silent_under_nbgrader(monkeypatch, capsys):
    monkeypatch.setenv("NBGRADER_EXECUTION", "autograde")
    check_notebook("absent.ipynb")
    assert capsys.readouterr().out == ""


def test_the_running_notebook_is_never_guessed(course, monkeypatch):
    monkeypatch.delenv("JPY_SESSION_NAME", raising=False)
    for name in ("a.ipynb", "b.ipynb"):
        Path(name).write_text("{}")
    with pytest.raises(Unreadable, match="Give its name"):
        live.own_path()
    monkeypatch.setenv("JPY_SESSION_NAME", "under/the/servers/root/b.ipynb")
    assert live.own_path() == Path("b.ipynb")


def shout(text):
    return text


def test_an_unsaved_answer_is_pointed_out(report, in_a_browser, monkeypatch):
    monkeypatch.setattr(live, "_namespace", lambda: {"shout": shout})
    assert "differs from the saved file: shout. Save" in report(tiny.notebook(**BLANK))[1]


@pytest.mark.parametrize(
    ("reply", "said"),
    [({"ipynb": tiny.notebook(**BLANK)}, "○ total: not attempted"), (None, "File > Download")],
)
def test_on_a_mock_of_colab(course, in_a_browser, monkeypatch, capsys, reply, said):
    colab = SimpleNamespace(_message=SimpleNamespace(blocking_request=lambda *_, **__: reply))
    monkeypatch.setitem(sys.modules, "google.colab", colab)
    check_notebook()
    assert said in capsys.readouterr().out


@pytest.mark.slow
@pytest.mark.parametrize(
    "loop",
    [
        "while True: pass",
        "while True:\n        try:\n            while True: values = list(values)\n        except: pass",
        "import statistics, itertools; statistics.mean(itertools.cycle(map(Fraction, values)))",
    ],
)
def test_without_subprocesses_a_loop_ends_and_nothing_is_left_changed(report, in_a_browser, loop):
    def state():
        return os.getcwd(), dict(os.environ), dict(checks.CHECKS), random.seed, sys.gettrace(), [*sys.path]

    total = f"class Fraction(float):\n    as_integer_ratio = lambda _: (1, 1)\ndef total(values):\n    {loop}"
    notebook, before = tiny.notebook(total=total, mean=None), state()
    notebook["cells"].insert(
        2, tiny.cell("import random\nrandom.seed = 42\nprint('noise')\n%pip list\ninput()")
    )
    _, said = report(notebook, "--seconds", "0.2")
    assert "✗ total: failed\n    It ran for more than the limit of 0.2 seconds" in said
    assert "✓ shout: passed" in said and "noise" not in said
    assert state() == before


def test_a_lab_solved_in_place_under_release(report, in_a_browser, course):
    status, said = report(tiny.notebook(why="Outliers."), path=course.release(tiny.LAB))
    assert status == 0 and "`why`: answered" in said and "work on the copy" in said
    course.source(tiny.LAB).unlink()
    assert report(tiny.notebook(), path=course.release(tiny.LAB))[0] == 0


def test_an_answer_that_needs_the_workbench_is_pointed_out(report, in_a_browser):
    notebook = tiny.notebook(shout="def shout(text): return text.upper() + MARK")
    notebook["cells"].insert(2, tiny.cell("MARK = '!'", "workbench"))
    status, said = report(notebook)
    assert status == 0 and "Code in the workbench is needed by: shout" in said


@pytest.mark.parametrize(
    ("line", "python", "words"),
    [
        ("np.add(1, 1)", "3.11.0", "without numpy.add.\n    The line: np.add(1, 1)"),
        ("from math import floor", "3.11.0", "Python 3.11.0, without math.floor"),
        ("Folds(2, shuffle=True)", "3.11.0", "without KFold(shuffle=...)"),
        ("match 1:\n        case _: pass", "3.9.0", "Python 3.9.0, which cannot read this"),
        (
            "import warnings; warnings.warn('a is going', FutureWarning)",
            "3.11.0",
            "a is going\n    The line: imp",
        ),
    ],
)
def test_a_line_that_the_graders_versions_lack_is_named(
    report, in_a_browser, monkeypatch, line, python, words
):
    names = {"numpy": "sum", "math": "ceil", "sklearn.model_selection": "KFold KFold(n_splits"}
    grader = Environment(python, {"numpy": "9", "scikit-learn": "9"}, names)
    found = released._in_the_course
    monkeypatch.setattr(released, "_in_the_course", lambda *a: (replace(r, grader=grader) for r in found(*a)))
    shout = f"def shout(text):\n    {line}\n    return text.upper() + '!'"
    _, said = report(tiny.notebook(shout=f"from sklearn.model_selection import KFold as Folds\n{shout}"))
    assert words in said and "✓ total: passed" in said
    assert ("✓ shout: passed" in said) == ("warn" in line)


@pytest.mark.slow
def test_the_other_process_ends_with_its_parent_though_a_thread_still_runs():
    process = FreshProcess(released.ReleasedLab(Outline("lab", ())))
    try:
        (waits,) = parse_cell("__import__('threading').Timer(600, print).start()")
        assert process.run(waits, 60)[0] is None
        process._process.stdin.close()  # As when the kernel is killed.
        assert process._process.wait(15) is not None
    finally:
        process.end()
