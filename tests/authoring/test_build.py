import json
import runpy
import subprocess
import sys
from datetime import timedelta

import pytest

from course import clock
from course.authoring import build
from course.authoring.kernel import PYTEST
from course.releases import FILE, Releases
from tests.assignments.mocks import HW, make_course
from tests.authoring.editing import cells_of, edit_cell, edit_grader, files_in, run
from tests.tiny import LAB, cell

GUARD = """try:
    from course.lab import check, expect, ready, require
except ImportError:
    raise SystemExit("Install the kit.") from None
%matplotlib inline"""


@pytest.mark.slow
def test_release_is_what_nbgrader_writes_and_no_gradebook_is_made(tiny):
    edit_cell(tiny, "title", "mean", "médian ✓")
    assert run(tiny, "build", "--no-run").exit_code == 0
    assert not tiny.gradebook.exists()
    ours = tiny.release(LAB).read_bytes()
    tiny.release(LAB).unlink()
    subprocess.run(["nbgrader", "generate_assignment", LAB, "--force"], cwd=tiny.root, check=True)
    assert tiny.release(LAB).read_bytes() == ours


def test_reference_holds_the_answers_and_only_the_kit_names_that_they_use(tiny):
    edit_cell(tiny, "setup", "from course.lab import check, expect, ready", GUARD)
    edit_cell(tiny, "shout", "return", 'require(text, "empty")\n    return')
    run(tiny, "build", "--no-run")
    reference = runpy.run_path(str(tiny.reference(LAB)))
    assert reference["mean"]([1, 2, 6]) == 3 and reference["shout"]("a") == "A!"
    assert "check" not in reference and "SOLUTION" not in tiny.reference(LAB).read_text()


@pytest.mark.slow
def test_building_twice_changes_nothing_even_by_force_and_nbval_agrees(tiny, monkeypatch):
    extra = {
        "plot": 'from course.lab import plots\nplots.bars({"a": 1}, title="t", x="x", y="y");',
        "widget": "import ipywidgets\nipywidgets.IntSlider()",
        "bar": 'from course.lab import progress\nprint(*progress({"a", "b", "c", "d"}, "steps"))',
    }
    with cells_of(tiny.source(LAB)) as cells:
        cells |= {name: cell(code, name, tags=["explore"]) for name, code in extra.items()}
        cells["clock"] = cell("import time\ntime.time()", "clock", tags=["explore", "nbval-ignore-output"])
    assert run(tiny, "build").exit_code == 0
    first = files_in(tiny.root)
    stored = {cell["id"]: cell for cell in json.loads(tiny.solution(LAB).read_text())["cells"]}
    assert "image/png" in stored["plot"]["outputs"][0]["data"] and stored["clock"]["outputs"] == []

    assert run(tiny, "build", "--force").stdout == "Nothing changed.\n"
    monkeypatch.setattr(build, "solution_text", None)
    assert run(tiny, "build").stdout == "Nothing changed.\n"
    assert files_in(tiny.root) == first
    subprocess.run([sys.executable, "-c", PYTEST, "--nbval", "solutions/"], cwd=tiny.root, check=True)


@pytest.mark.slow
@pytest.mark.parametrize(
    "change",
    [
        lambda course: edit_cell(course, "title", "mean", "median"),
        lambda course: edit_grader(course, "mean", "[1, 2, 8]", "[1, 2, 11]"),
        lambda course: course.solution(LAB).write_text(
            course.solution(LAB).read_text().replace("5.0", "6.0")
        ),
        lambda course: course.solution(LAB).write_text("<<<<<<< HEAD"),
    ],
    ids=["source", "grader", "stored output", "damaged"],
)
def test_any_change_makes_the_solution_run_again(built, monkeypatch, change):
    monkeypatch.setattr(build, "solution_text", lambda master: "ran")
    assert run(built, "build").stdout == "Nothing changed.\n"
    change(built)
    run(built, "build")
    assert built.solution(LAB).read_text() == "ran"


def test_a_removed_lab_loses_its_generated_files_and_no_others(tiny):
    for path in (tiny.release("old"), tiny.reference("old"), tiny.reference("old").with_name("notes.txt")):
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text("x")
    run(tiny, "build", "--no-run")
    assert not tiny.release("old").parent.exists()
    assert files_in(tiny.reference("old").parent) == {"notes.txt": b"x"}


@pytest.mark.parametrize(
    ("name", "old", "new", "message"),
    [
        ("mean", "### END SOLUTION", "", "cell 7 (mean): nbgrader refuses it: no end solution"),
        ("mean", "len(values)", "len(values", "cell 7 (mean): '(' was never closed. Fix line 4"),
        ("setup", "import", "# BEGIN SOLUTION\n# END SOLUTION\nimport", "cell 2 (setup): nbgrader"),
        pytest.param(
            "setup", "\n\n", "\nnp.log(0)\n", "cell 2 (setup): writes a warning", marks=pytest.mark.slow
        ),
    ],
)
def test_errors_name_the_lab_and_the_cell(tiny, name, old, new, message):
    edit_cell(tiny, name, old, new)
    result = run(tiny, "build")
    assert result.exit_code == 1 and f"{LAB}, {message}" in result.stderr
    assert not tiny.solution(LAB).exists()


@pytest.mark.slow
def test_a_failed_build_shows_the_exception_behind_the_setup_cells_advice(tiny):
    guard = GUARD.replace("try:", "try:\n    import lab0_helper")
    edit_cell(tiny, "setup", "from course.lab import check, expect, ready", guard)
    tiny.source(LAB).with_name("lab0_helper.py").write_text("import no_such_library")
    assert "raises ModuleNotFoundError: No module named 'no_such_library'" in run(tiny, "build").stderr


@pytest.mark.slow
def test_a_failed_build_shows_the_exception_at_the_end_of_a_graders_traceback(tiny):
    edit_grader(tiny, "total", "    answer.compare([4", "    {}['no such key']\n    answer.compare([4")
    said = run(tiny, "build").stderr
    assert f"{LAB}, cell 5 (test_total): raises" in said and "KeyError: 'no such key'" in said
    assert not tiny.solution(LAB).exists()


@pytest.mark.slow
def test_an_ordinary_assignment_is_built_validated_and_given_out(tmp_path):
    course, kit = make_course(tmp_path / "course"), tmp_path / "kit"
    (course.root / FILE).write_text(Releases([]).text())
    for command in (["build"], ["validate"], ["kit", HW, "--out", str(kit)]):
        done = run(course, *command)
        assert done.exit_code == 0, done.output
    released = files_in(course.release(HW).parent)
    assert files_in(kit / HW) == released and released.keys() == files_in(course.source(HW).parent).keys()
    assert not any(b"HIDDEN" in content or b"BEGIN SOLUTION" in content for content in released.values())
    assert not list(kit.glob("*.whl")) and "pip" not in (kit / "START_HERE.md").read_text()

    first = course.notebooks(HW)[0]
    first.write_text(first.read_text().replace("assert ", "assert not "))
    assert f"{HW}: the answers in source/ fail the test" in run(course, "validate").stdout
    run(course, "kit", "--out", str(kit))
    assert not (kit / HW).exists() and list(kit.glob(f"blank_copies_2_*/{HW}/{first.name}"))


@pytest.mark.parametrize("lost", ["kits =", "given =", "the last change", "the file"])
def test_no_kit_uses_a_notebooks_place_again_when_the_record_has_lost_something(
    built, tmp_path, monkeypatch, lost
):
    def places():
        later = clock.now() + timedelta(seconds=1)
        monkeypatch.setattr(clock, "now", lambda: later)
        assert run(built, "kit", "--out", str(tmp_path / "kit")).exit_code == 0
        return set(tmp_path.glob("kit/**/*.ipynb"))

    record = built.root / "released.toml"
    record.write_text(Releases([]).text())
    given, committed = places(), record.read_text()
    given |= places()
    if lost == "the file":
        record.unlink()
        given |= places()
        record.unlink()
    elif lost == "the last change":
        record.write_text(committed)
    else:
        record.write_text(record.read_text().replace(lost, "#"))
    assert not given & places() and not given & places()
