import gzip
import json
import os
import re
import shutil
import subprocess
import sys
import sysconfig
import time
import zipfile
from pathlib import Path

import nbformat
import pytest
from click.testing import CliRunner
from nbclient import NotebookClient
from packaging.version import Version

from course.authoring import kit_wheel
from course.authoring.build import build_labs
from course.authoring.gates.kit import PRESENT, lacking_imports, secrets_in_files
from course.authoring.kit import write_kit
from course.authoring.validate import kit as kit_faults
from course.cli import main
from course.corpus import store
from course.errors import CourseError
from course.folder import Course
from course.gitignore import RULES
from course.grading.bundle import load_bundle
from course.reader import zips
from course.reader.answers import read_answers
from course.releases import release, released_labs
from tests import tiny
from tests.assignments.mocks import HW, make_course
from tests.tiny import LAB, ROOT

LATER = ["lab9_next", "lab10_next", "lab11_next"]


def inside(wheel):
    with zipfile.ZipFile(wheel) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def give(out, *labs):
    """The kit's files by their paths, as a student gets them."""
    done = CliRunner().invoke(main, ["kit", *labs, "--out", str(out)])
    assert done.exit_code == 0, done.output
    return {path.relative_to(out).as_posix(): path.read_bytes() for path in out.rglob("[!.]*.*")}


def with_reports(course):
    course.source(LAB).with_name("lab0_tools.py").write_text("from course.lab import load\n")


def test_a_kit_has_the_reports_only_if_a_lab_uses_them(course, tmp_path):
    kit = give(tmp_path / "kit", "lab0")
    guide, wheel, notebook = sorted(kit)
    assert (guide, notebook) == ("START_HERE.md", f"{LAB}.ipynb")
    assert kit[notebook] == course.release(LAB).read_bytes()
    assert f"%pip install ./{wheel}" in kit[guide].decode() and b"pathology" not in kit[guide]
    assert not any("/reports/" in name for name in inside(tmp_path / "kit" / wheel))
    assert kit_wheel.kit_wheel(course, [LAB]) == (wheel, kit[wheel])
    with_reports(course)
    assert b"pathology" in give(tmp_path / "kit")[guide]
    assert "course/lab/reports/train.json.gz" in inside(*tmp_path.glob("kit/*.whl"))


@pytest.mark.parametrize(
    ("code", "needs"),
    [
        ("import course.lab", True),
        ("from course.lab import data", True),
        ("def f():\n    from course.lab.investigation import my_case", True),
        ("from course.lab import *", True),
        ("from json import load\nfrom course.lab import lab_file, plots, table_case", False),
    ],
)
def test_which_imports_need_the_reports(course, code, needs):
    course.source(LAB).with_name("lab0_tools.py").write_text(code)
    assert kit_wheel.needs_corpus(course, [LAB]) == needs


def test_another_corpus_gives_another_version_with_its_reports_and_credit(course, tmp_path):
    with_reports(course)
    before = write_kit(course, tmp_path / "kit")[0]
    piles = {name: pile.head(20) for name, pile in store.load_piles(course).items()}
    store.use_piles(course, piles, store.Origin("TCGA-Reports", False, False, "Kefeli and Tatonetti."))
    wheel = write_kit(course, tmp_path / "kit")[0]
    assert list(wheel.parent.glob("*.whl")) == [wheel] != [before]
    files = inside(wheel)
    for name in ("train", "validation"):
        packed = json.loads(gzip.decompress(files[f"course/lab/reports/{name}.json.gz"]))
        assert packed["text"] == list(piles[name]["text"])
    notice = files["course/lab/reports/NOTICE.txt"].decode()
    for words in (
        "Kefeli and Tatonetti.",
        "Cancer Genome Atlas",
        "2023 Tatonetti Lab",
        "Permission is hereby",
    ):
        assert words in notice


def test_other_peoples_files_are_not_replaced(course):
    master = course.source(LAB).read_bytes()
    with pytest.raises(CourseError, match="would be replaced"):
        write_kit(course, course.source(LAB).parent)
    assert course.source(LAB).read_bytes() == master
    assert "is a file" in CliRunner().invoke(main, ["kit", "--out", str(course.source(LAB))]).stderr


@pytest.fixture
def four_labs(course):
    for lab in LATER:
        for side in ("source", "grader_tests"):
            shutil.copytree(course.root / side / LAB, course.root / side / lab)
        course.source(lab).with_name(f"{LAB}.ipynb").rename(course.source(lab))
    build_labs(course, LATER, run=False)
    return course


def version_of(kit):
    return Version(next(name for name in kit if name.endswith(".whl")).split("-")[1])


def labs_in(kit):
    return re.findall(r"^- `(?:.*/)?(\w+)\.ipynb`", kit["START_HERE.md"].decode(), re.MULTILINE)


@pytest.mark.parametrize(
    ("commands", "held"),
    [
        ([["lab0"], ["lab9"], [], ["lab9"], ["lab10"]], [1, 2, 2, 2, 3]),
        ([[], [], ["lab10", "lab0", "lab9"], ["lab11"]], [4, 4, 3, 4]),
    ],
)
def test_no_kit_of_a_term_replaces_work_or_drops_a_lab(four_labs, tmp_path, commands, held):
    solved, released = set(), set()
    for named, count in zip(commands, held, strict=True):
        kit = give(tmp_path / "kit", *named)
        notebooks = {name for name in kit if name.endswith(".ipynb")}
        assert not notebooks & solved and len(notebooks) == count
        solved |= notebooks
        new = re.findall(r"^- `(.*)`.*\(\*new\*\)$", kit["START_HERE.md"].decode(), re.MULTILINE)
        just_released = {four_labs.lab(name) for name in named} - released
        released |= just_released
        assert set(new) == {n for n in notebooks if "/" not in n or Path(n).stem in just_released}
        assert labs_in(kit) == [LAB, *LATER][:count]
        assert re.search(r"Then open `(.*?)`", kit["START_HERE.md"].decode())[1] in notebooks
        assert re.search(rf"Then open `.*{LAB}", kit["START_HERE.md"].decode())
        assert sum(name.endswith(".ipynb") for name in inside(*tmp_path.glob("kit/*.whl"))) == count


def test_a_later_kit_sorts_higher_and_keeps_what_was_changed_in_its_folder(four_labs, tmp_path):
    first = give(tmp_path / "kit", "lab0")
    (tmp_path / "kit" / f"{LAB}.ipynb").write_text("solved")
    second = give(tmp_path / "kit", "lab9")
    os.utime(four_labs.release(LAB), (time.time() + 5,) * 2)  # A fix, built later.
    third = give(tmp_path / "kit")
    assert third[f"{LAB}.ipynb"] == b"solved"
    assert version_of(first) < version_of(second) < version_of(third)


def test_a_kit_takes_the_place_of_one_with_no_list_of_its_files(course, tmp_path):
    give(tmp_path / "kit", "lab0")
    (tmp_path / "kit/.kit.json").unlink()
    (place,) = [name for name in give(tmp_path / "kit") if "lab0" in name]
    assert Path(place).match(f"blank_copies_2_*/{LAB}.ipynb")


def test_an_older_folder_has_released_what_was_handed_in_and_the_next_lab(four_labs, tmp_path):
    record = four_labs.root / "released.toml"
    record.unlink()
    tiny.submit(four_labs, "s01", b"")
    assert released_labs(four_labs) == [LAB, LATER[0]] and not record.exists()
    assert labs_in(give(tmp_path / "kit", "lab11")) == [LAB, LATER[0], LATER[2]]
    shutil.rmtree(four_labs.root / "submitted")
    assert released_labs(four_labs) == [LAB, LATER[0], LATER[2]]


@pytest.mark.parametrize("has_submissions", [False, True])
def test_an_older_folders_kits_replace_no_notebook_that_students_may_have(
    four_labs, tmp_path, has_submissions
):
    (four_labs.root / "released.toml").unlink()
    if has_submissions:
        tiny.submit(four_labs, "s01", b"")
    for number, lab in enumerate(LATER[1:], start=1):
        kit = give(tmp_path / "kit", lab)
        (folder,) = {Path(name).parent.name for name in kit if ".ipynb" in name}
        assert folder.startswith(f"blank_copies_{number}_")
        assert re.findall(r"(\w+)\.ipynb.*\*new\*", kit["START_HERE.md"].decode()) == [lab]


def test_a_released_lab_can_be_dropped_and_that_releases_no_other(four_labs, tmp_path):
    def drop(lab):
        for side in ("source", "grader_tests"):
            shutil.rmtree(four_labs.root / side / lab)

    release(four_labs, [LAB, LATER[0]])
    drop(LAB)
    assert labs_in(give(tmp_path / "kit")) == released_labs(four_labs) == [LATER[0]]
    drop(LATER[0])
    assert released_labs(four_labs) == []
    with pytest.raises(CourseError, match="Name a lab to release"):
        write_kit(four_labs, tmp_path / "kit")
    assert labs_in(give(tmp_path / "kit", "lab10")) == [LATER[1]]


def test_staff_can_edit_the_record_and_git_keeps_it(four_labs):
    ignore, record = four_labs.root / ".gitignore", four_labs.root / "released.toml"
    ignore.write_text(RULES.replace("!/released.toml\n", "") + "!/slides\n")
    release(four_labs, [LAB])
    subprocess.run(["git", "init", "-q"], check=True)
    assert subprocess.run(["git", "check-ignore", record.name]).returncode == 1
    record.write_text('format = 1\r\nlabs = ["lab10"]\r\n', encoding="utf-8-sig")
    assert released_labs(four_labs) == [LATER[1]]
    record.write_text('format = 1\nlabs = ["lab 10"]')
    with pytest.raises(CourseError, match="lists 'lab 10', which is no lab"):
        write_kit(four_labs, four_labs.root / "kit")
    for text in ("format = 1\nlabs = [lab1]", 'format = 1\nlabs = "lab1"'):
        record.write_text(text)
        with pytest.raises(CourseError, match="released.toml is damaged"):
            released_labs(four_labs)


def test_the_guide_tells_an_assignment_from_a_lab(course, tmp_path):
    assert b"assignment" not in give(tmp_path / "kit", "lab0")["START_HERE.md"]
    shutil.copytree(make_course(tmp_path / "other").source(HW).parent, course.source(HW).parent)
    guide = give(tmp_path / "kit", HW)["START_HERE.md"].decode()
    assert re.search(rf"^- `{HW}/`: .*, an assignment \(\*new\*\)$", guide, re.MULTILINE)
    assert "## Work on an assignment" in guide and "## Before you hand in a lab" in guide


def test_a_course_with_its_own_text_stub(course, tmp_path):
    with (course.root / "nbgrader_config.py").open("a") as config:
        config.write('c.ClearSolutions.text_stub = "Skriv ditt svar her"\n')
    build_labs(course, [LAB], run=False)
    blank = write_kit(course, tmp_path / "kit")[1].read_bytes()
    assert b"Skriv ditt svar" in blank
    assert read_answers(load_bundle(course, LAB).outline, blank, "blank.ipynb").written == {"why": ""}


@pytest.mark.parametrize("command", [["kit", "--out", "kit"], ["gradescope", LAB, "--out", "a.zip"]])
def test_a_copy_without_the_courses_corpus_packs_nothing(course, command):
    with_reports(course)
    record = {
        "name": "Ours",
        "id": "abc",
        "sealed": {"reports": 9, "sites": 3},
        "command": "course data fetch",
    }
    (course.root / "corpus.json").write_text(json.dumps({"format": 1, **record}))
    done = CliRunner().invoke(main, command)
    assert (
        done.exit_code == 1 and "corpus is Ours" in done.stderr and not (course.root / command[-1]).exists()
    )
    assert kit_faults(course) == []


def test_a_corpus_with_plain_ids_and_no_site_table_still_makes_a_kit(course, tmp_path):
    piles = {name: pile.head(20) for name, pile in store.load_piles(course).items()}
    piles["sealed"] = piles["sealed"].assign(barcode=[str(number) for number in range(20)])
    store.use_piles(course, piles, store.Origin("Ours", True, False, ""))
    grader = course.graders(LAB) / "test_mean.py"
    grader.write_text(grader.read_text() + "SITE_TABLE = True\n")
    done = CliRunner().invoke(main, ["kit", "--out", str(tmp_path / "kit")])
    assert done.exit_code == 0 and "needs a site table" in done.stderr


def test_a_stale_release_does_not_go_out(course, tmp_path):
    course.source(LAB).write_text(course.source(LAB).read_text().replace("What is a mean?", "Why?"))
    with pytest.raises(CourseError, match=f"course build {LAB}"):
        write_kit(course, tmp_path / "kit")


@pytest.fixture
def package(tmp_path, monkeypatch):
    """A copy of the code that goes into the wheel, to plant faults in."""
    copy = shutil.copytree(
        kit_wheel.PACKAGE, tmp_path / "course", ignore=shutil.ignore_patterns("__pycache__")
    )
    monkeypatch.setattr(kit_wheel, "PACKAGE", copy)
    return copy


def test_the_gate_passes_a_clean_kit(course):
    assert kit_faults(course) == []


def test_the_kits_own_code_imports_only_what_students_have(course):
    files = zips.unpack_ours(kit_wheel.kit_wheel(course, [LAB])[1])
    lacking = {name: lacking_imports(code, PRESENT) for name, code in files.items() if name.endswith(".py")}
    # Only the methods that staff's code calls import msgspec.
    assert {name: set(names) for name, names in lacking.items() if names} == {"course/stored.py": {"msgspec"}}


def test_a_labs_module_may_import_only_what_students_have(course):
    fair = "import json, numpy.linalg, lab0_more\nfrom course.lab import load\nfrom course import lab\n"
    unfair = "import resource, nbgrader\nfrom course import terminal\nfrom course.terminal import say\n"
    course.source(LAB).with_name("lab0_tools.py").write_text(fair + unfair)
    course.source(LAB).with_name("lab0_more.py").touch()
    named = [re.match(r"The kit's lab0_tools.py imports (\S+),", fault)[1] for fault in kit_faults(course)]
    assert named == ["resource", "nbgrader", "course.terminal", "course.terminal.say"]


SOLUTION = "def spread(values):\n    m = sum(values) / len(values)\n"
SOLUTION += "    return max(values) - m + min(values)\n"


def test_the_gate_finds_what_is_planted(course, package):
    course.reference(LAB).write_text(course.reference(LAB).read_text() + SOLUTION)
    sealed = store.load_piles(course)["sealed"]
    report = sealed.iloc[sealed["text"].str.len().argmax()]
    planted = {
        SOLUTION: "holds the solution spread",
        tiny.GRADERS["total"].partition("\n")[2]: "holds the grader test_positive",
        (ROOT / "course/corpus/practice/generator.py").read_text(): "holds the generator",
        f"# {report.barcode}": "holds the sealed report",
        f"'''{report.text}'''": "holds the sealed report",
    }
    names = [f"lab/planted_{number}.py" for number in range(len(planted))]
    for name, text in zip(names, planted, strict=True):
        (package / name).write_text(text)
    faults = kit_faults(course)
    for name, fault in zip(names, planted.values(), strict=True):
        assert any(f"course/{name} {fault}" in found for found in faults)
    assert "a/page.md holds the solution spread" in next(
        secrets_in_files(course, {"a/page.md": SOLUTION.encode()})
    )


def test_a_sealed_report_in_an_open_pile_stops_the_kit(course, tmp_path):
    with_reports(course)
    piles = store.load_piles(course)
    piles["train"].iloc[0] = piles["sealed"].iloc[0]
    store.use_piles(course, piles, store.Origin("mixed", True, False, ""))
    with pytest.raises(
        CourseError, match=f"train.json.gz holds the sealed report {piles['sealed'].barcode[0]}"
    ):
        write_kit(course, tmp_path / "kit")
    assert not (tmp_path / "kit").exists()


def test_an_unlisted_file_stays_out(course, package):
    for name in ("answers.py", "lab/answers.txt", "lab/.answers.py"):
        (package / name).write_text(SOLUTION)
    packed = zips.unpack_ours(kit_wheel.kit_wheel(course, [LAB])[1])
    assert SOLUTION.encode() not in packed.values() and "course/lab/__init__.py" in packed


@pytest.mark.slow
def test_a_students_first_minutes(tmp_path, monkeypatch):
    """In an environment that borrows this one's libraries. oldest.py does it all in a new one."""
    course, folder, environment = Course(ROOT), tmp_path / "my labs", tmp_path / "env"
    lab = course.labs[0]
    write_kit(course, folder, [lab])
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", environment], check=True)
    (libraries,) = environment.glob("lib/python*/site-packages")
    for_staff = ["nbgrader", "nbformat", "click", "rich", "pytest", "charset_normalizer"]
    (libraries / "borrowed.pth").write_text(
        f"{sysconfig.get_path('purelib')}\nimport sys; sys.modules.update(dict.fromkeys({for_staff}))\n"
    )
    kernel = tmp_path / "jupyter/kernels/student/kernel.json"
    kernel.parent.mkdir(parents=True)
    argv = [str(environment / "bin/python"), "-m", "ipykernel_launcher", "-f", "{connection_file}"]
    kernel.write_text(json.dumps({"argv": argv, "display_name": "student", "language": "python"}))
    for name, value in {"JUPYTER_PATH": tmp_path / "jupyter", "PIP_NO_INDEX": 1, "PIP_NO_DEPS": 1}.items():
        monkeypatch.setenv(name, str(value))
    monkeypatch.delenv("PYTHONPATH", raising=False)
    (folder / f"{lab}.ipynb").write_bytes(course.source(lab).read_bytes().replace(b"s01", b"s07"))

    setup = course.outline(lab).setup[0]
    steps = [setup, "%pip install ./held_out_kit-*.whl", setup, "describe()"]
    puzzle = next(iter(course.outline(lab).puzzles))
    steps.append(f"def {puzzle}(unsaved): pass\nfrom course.lab import check_notebook\ncheck_notebook()")
    notebook = nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(step) for step in steps])
    NotebookClient(notebook, kernel_name="student", allow_errors=True, startup_timeout=300).execute(
        cwd=folder
    )
    lacking, _, installed, described, checked = (str(cell.outputs) for cell in notebook.cells)
    assert "%pip install ./held_out_kit-*.whl" in lacking
    assert installed == "[]"
    assert store.corpus_info(course).name in described
    count = len(course.outline(lab).puzzles)
    assert f"{count} of {count} puzzles pass" in checked and checked.count("Note:") == 1, checked
    assert f"differs from the saved file: {puzzle}." in checked

    command = [environment / "bin/held-out-check", course.release(lab)]
    done = subprocess.run(command, capture_output=True, text=True, env={"PYTHONIOENCODING": "cp1252"})
    assert (done.returncode, done.stderr) == (1, "")
    assert done.stdout.count(": not attempted") == count
