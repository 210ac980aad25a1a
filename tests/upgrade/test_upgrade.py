"""Releases of small labs, each made from the tiny one."""

import json
import os
import re
import shutil
import subprocess

import pytest

from course import releases
from course.authoring import content
from course.authoring.content import CONTENT, Distribution, read_files
from course.authoring.upgrade import apply
from course.authoring.upgrade.vendor import vendored
from course.corpus import identity, store
from course.files import write_whole
from course.folder import Course
from course.gitignore import RULES
from course.gradebook.late_policy import read_policy
from course.releases import FILE, Releases
from tests.authoring.editing import cells_of, edit_cell, edit_grader, files_in, run
from tests.tiny import LAB, ROOT, make_tiny_course, notebook, submit

TITLE = b"What is a mean?"


@pytest.fixture(scope="module")
def tiny_files(tmp_path_factory):
    course = make_tiny_course(tmp_path_factory.mktemp("tiny"))
    files = read_files(course.root, os.listdir(course.root)) | read_files(ROOT, ["LICENSE"])
    return files | {f"release/{LAB}/{LAB}.ipynb": TITLE, "docs/teaching/a.md": TITLE}


@pytest.fixture
def release(tiny_files, monkeypatch):
    """Installs a release whose labs and docs say `title`."""

    def install(version, title=TITLE, labs=(LAB, "lab1_other"), change=lambda name, data: data):
        files = {
            CONTENT + name.replace(LAB, lab): change(name, data.replace(TITLE, title))
            for lab in labs
            for name, data in tiny_files.items()
        }
        monkeypatch.setattr(content, "this_release", lambda: Distribution(version, files))
        return Distribution(version, files)

    return install


def folder_of(release, root):
    for name, data in (release.files() | vendored(release)).items():
        write_whole(root / name, data)
    write_whole(root / ".gitignore", RULES)
    write_whole(root / FILE, Releases([]).text())
    return Course(root)


@pytest.fixture
def course(release, tmp_path):
    return folder_of(release("1.1.0"), tmp_path / "my course")


def upgrade(course, *arguments, exit_code=0):
    done = run(course, "upgrade", *arguments)
    assert done.exit_code == exit_code, done.output
    return " ".join(done.output.split())


def kept(course):
    return {
        n: data for n, data in files_in(course.root).items() if not n.startswith(("backups", ".gradebook"))
    }


def test_an_unedited_course_becomes_a_new_one_and_the_backup_undoes_it(course, release, tmp_path):
    before, new = kept(course), release("1.2.0", b"Fixed.", (LAB, "lab1_other", "lab8_new"))
    everything = files_in(course.root)
    assert re.search("would write in source/: .*lab8_new.ipynb", upgrade(course, "--dry-run"))
    assert files_in(course.root) == everything

    said = upgrade(course)
    assert f"{LAB} upgraded" in said and "lab8_new added" in said
    assert kept(course) == kept(folder_of(new, tmp_path / "fresh"))
    assert "Nothing changed" in upgrade(course)

    (backup,) = course.root.glob("backups/*")
    undo = f"xargs rm < backups/{backup.name}/added.txt && cp -R backups/{backup.name}/before/. ."
    subprocess.run(undo, shell=True, cwd=course.root, check=True)
    assert kept(course) == before


def test_own_and_dropped_labs_stay_as_they_were_left(course, release):
    shutil.rmtree(course.root / "source" / "lab1_other")
    for lab in ("lab8_mine", "lab9_same"):
        write_whole(course.source(lab), json.dumps(notebook()))
    with (course.root / "course.toml").open("a") as settings:
        settings.write("\n[labs.lab8]\ndue = 2026-01-30 23:59:00Z\n")
    release("1.2.0", b"Fixed.", (LAB, "lab1_other", "lab8_new", "lab9_same"))
    for _ in range(2):
        said = upgrade(course)
        assert "lab1_other you dropped it" in said and "lab9_same your own lab has this name" in said
        assert course.labs == [LAB, "lab8_mine", "lab8_new", "lab9_same"]
        assert json.loads(course.source("lab9_same").read_text()) == notebook()
    due = {lab: read_policy(Course(course.root), lab).due for lab in ("lab8_mine", "lab8_new")}
    assert due["lab8_mine"].day == 30 and due["lab8_new"] is None
    for command in ("grade", "upgrade"):
        assert "fits lab8_mine and lab8_new" in run(course, command, "lab8").stderr
    upgrade(course, "lab1")
    assert "lab1_other" in course.labs


def test_a_lab_with_submissions_keeps_its_own_base_until_it_is_named(course, release):
    submit(course, "s01", notebook())
    source = course.source(LAB).read_bytes()
    for version in ("1.2.0", "1.3.0"):
        release(version, version.encode())
        assert f"{LAB} has submissions: left alone" in upgrade(course)
        assert course.source(LAB).read_bytes() == source
        assert version in course.source("lab1_other").read_text()
    release("1.4.0", b"1.4.0")
    said = upgrade(course, "lab0")
    assert f"{LAB} upgraded" in said and "Conflicts" not in said and f"course grade {LAB}" in said
    assert "1.4.0" in course.source(LAB).read_text() and "1.3.0" in course.source("lab1_other").read_text()
    assert os.listdir(course.root / "vendor" / "bases") == ["lab1_other.zip"]


def clone_of(course, folder):
    commit = (
        "git init -q && git add . && git -c user.name=staff -c user.email=staff@example.org commit -qm all"
    )
    subprocess.run(commit, shell=True, cwd=course.root, check=True)
    subprocess.run(["git", "clone", "-q", course.root, folder], check=True)
    return Course(folder)


def test_a_released_lab_is_left_alone_in_a_clone(course, release, tmp_path):
    releases.release(course, [LAB])
    clone = clone_of(course, tmp_path / "clone")
    release("1.2.0", b"Fixed.")
    said = upgrade(clone)
    assert f"{LAB} released: left alone" in said and "lab1_other upgraded" in said
    assert clone.source(LAB).read_bytes() == course.source(LAB).read_bytes()


def test_an_older_folder_goes_by_its_submissions_and_its_clone_changes_no_lab(release, tmp_path):
    labs = (LAB, "lab1_other", "lab9_last")
    course = folder_of(release("1.1.0", labs=labs), tmp_path / "older")
    (course.root / FILE).unlink()
    submit(course, "s01", notebook())
    clone = clone_of(course, tmp_path / "clone")
    release("1.2.0", b"Fixed.", (*labs, "lab10_new"))

    def fixed(folder):
        return [lab for lab in folder.labs if "Fixed." in folder.source(lab).read_text()]

    assert "Upgrade in the copy that has the submissions" in upgrade(clone)
    assert fixed(clone) == ["lab10_new"] and not (clone.root / FILE).exists()
    assert f"next after one that has: {LAB}, lab1_other." in upgrade(course)
    assert fixed(course) == ["lab9_last", "lab10_new"]
    assert (course.root / FILE).exists() and releases.released_labs(course) == [LAB, "lab1_other"]


def test_an_older_folder_with_no_submissions_is_upgraded_and_remembers_what_students_may_have(
    course, release
):
    (course.root / FILE).unlink()
    for version in ("1.2.0", "1.3.0"):
        release(version, version.encode(), (LAB, "lab1_other", "lab8_new"))
        assert f"{LAB} upgraded" in upgrade(course)
    assert releases.read_releases(course) == Releases([], given=[LAB, "lab1_other"])


def test_a_file_that_the_release_removes_loses_its_copies_and_other_files_stay(course, release):
    with_helper = release("1.2.0")
    for top in ("source", "release", "solutions"):
        with_helper.package[f"{CONTENT}{top}/{LAB}/lab0_helper.py"] = b"HELP = 1"
    upgrade(course)
    course.release(LAB).with_name("lab0_mine.py").touch()
    assert len(list(course.root.glob("*/*/lab0_*.py"))) == 4
    release("1.3.0")
    upgrade(course)
    assert [path.name for path in course.root.glob("*/*/lab0_*.py")] == ["lab0_mine.py"]


@pytest.mark.slow
def test_a_file_that_the_instructor_removed_does_not_come_back_for_students(release, tmp_path):
    def with_helper(*arguments):
        installed = release(*arguments)
        for top in ("source", "release", "solutions"):
            installed.package[f"{CONTENT}{top}/{LAB}/lab0_helper.py"] = b"HELP = 1"
        return installed

    course = folder_of(with_helper("1.1.0"), tmp_path / "course")
    for path in list(course.root.glob("*/*/lab0_helper.py")):
        path.unlink()
    with_helper("1.2.0", b"A new title")
    upgrade(course)
    assert b"A new title" in course.release(LAB).read_bytes()
    assert not list(course.root.glob("*/*/lab0_helper.py"))


@pytest.mark.slow
def test_a_merged_lab_is_built_and_its_conflicts_are_listed(course, release):
    piles = {name: pile.head(20) for name, pile in store.load_piles(course).items()}
    store.use_piles(course, piles, store.Origin("Ours", True, False, ""))  # The scratch folder lacks it.
    identity.recorded(course)
    edit_cell(course, "title", "What is a mean?", "My question.")
    edit_grader(course, "shout", "well done", "my words")
    with cells_of(course.source(LAB)) as cells:
        cells["test_mean"]["metadata"]["nbgrader"]["points"] = 7
    release(
        "1.2.0", b"Fixed.", change=lambda _, d: d.replace(b"on paper", b"by hand").replace(b"capital.", b"X.")
    )
    said = upgrade(course)
    assert f"{LAB} merged with your edits" in said and f"{LAB}, cell title: you and this release both" in said
    for path in (course.source(LAB), course.release(LAB), course.solution(LAB)):
        assert all(text in path.read_text() for text in ("My question.", "by hand", '"points": 7'))
    assert all(
        text in (course.graders(LAB) / "test_shout.py").read_text() for text in ("my words", "is a X.")
    )
    assert "+Fixed." in next(course.root.glob("backups/*/conflicts.md")).read_text()


@pytest.mark.parametrize("fault", [pytest.param("runs", marks=pytest.mark.slow), "outline", "json"])
def test_a_lab_that_would_not_work_once_merged_is_left_whole(course, release, fault):
    def change(name, data):
        if fault == "outline":  # The release renames a puzzle whose answer cell the instructor has edited.
            return data.replace(b"shout", b"yell") if name.startswith("source") else data
        return data.replace(b"import numpy as np", b"import numpy").replace(b"np.sum", b"numpy.sum")

    edit_cell(course, "shout", 'text.upper() + "!"', 'str(np.char.upper(text)) + "!"')
    if fault == "json":
        course.source(LAB).write_text("<<<<<<< HEAD")
    before = {name: data for name, data in kept(course).items() if f"/{LAB}/" in name}
    release("1.2.0", b"Fixed.", change=change)
    said = upgrade(course, exit_code=1)
    assert {"runs": "test_shout", "outline": "shout has no check", "json": "not a whole notebook"}[
        fault
    ] in said
    assert f"Not upgraded: {LAB}" in said and "lab1_other upgraded" in said and "held-out-upgrade" not in said
    assert before.items() <= kept(course).items() and (course.root / f"vendor/bases/{LAB}.zip").exists()


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_kill_at_any_write_is_finished_by_the_next_run(course, release, tmp_path):
    release("1.2.0", b"Fixed.", (LAB, "lab8_new"))
    undisturbed = Course(shutil.copytree(course.root, tmp_path / "undisturbed"))
    upgrade(undisturbed)
    (backup,) = map(files_in, undisturbed.root.glob("backups/*/before"))
    refused = 0
    for moment in range(100):
        trying = Course(shutil.copytree(course.root, tmp_path / str(moment)))
        if (child := os.fork()) == 0:
            steps, replace = iter(range(100)), os.replace
            os.replace = lambda *a: os.kill(os.getpid(), 9) if next(steps) == moment else replace(*a)  # noqa: B023
            os._exit(run(trying, "upgrade").exit_code)
        if os.waitpid(child, 0)[1] == 0:
            break
        if kept(trying) != kept(course):
            assert "has not finished" in run(trying, "grade", LAB).stderr
            refused += 1
        upgrade(trying)
        assert kept(trying) == kept(undisturbed)
        (saved,) = map(files_in, trying.root.glob("backups/*/before"))
        assert backup.items() <= saved.items()
    assert 5 < refused < moment < 99


def test_an_edit_made_after_a_kill_is_kept_in_the_backup(course, release, monkeypatch):
    release("1.2.0", b"Fixed.")
    with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
        patch.setattr(apply, "remove", lambda *_: 1 / 0)
        run(course, "upgrade")
    (course.root / "docs/teaching/a.md").write_text("Mine.")
    assert "Finished the upgrade" in upgrade(course)
    assert {path.read_bytes() for path in course.root.glob("backups/*/before/docs/*/a.md*")} == {
        TITLE,
        b"Mine.",
    }


def test_the_wrong_wheel_or_an_older_release_changes_nothing(course, release):
    before = kept(course)
    release("1.0.9")
    assert "Install the newer release" in upgrade(course, exit_code=1) and kept(course) == before

    name, wheel = release("1.2.0", b"Fixed.").wheel()
    (old,) = course.root.glob("vendor/*.whl")
    (course.root / "vendor" / name).write_bytes(wheel)
    old.unlink()
    assert "Restore vendor/ from git" in upgrade(course, exit_code=1)
    old.write_bytes(before[f"vendor/{old.name}"])
    assert f"{LAB} upgraded" in upgrade(course) and not old.exists()


@pytest.mark.slow
def test_the_release_is_made_with_the_courses_own_nbgrader_settings(course, release):
    (course.root / "stub.txt").write_text("Write here, please.")
    with (course.root / "nbgrader_config.py").open("a") as config:
        config.write('c.ClearSolutions.text_stub = open("stub.txt").read()\n')
    release("1.2.0", b"Fixed.", [LAB])
    assert f"{LAB} upgraded" in upgrade(course)
    assert all(text in course.release(LAB).read_text() for text in ("Fixed.", "Write here, please."))
