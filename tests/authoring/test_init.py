import subprocess
import sys

import pytest
import yaml

from course.authoring.init import init_course, init_next_term
from course.corpus import store
from course.corpus.identity import recorded
from course.errors import CourseError
from course.folder import Course
from course.student_files import remember_inputs
from tests.authoring.editing import files_in
from tests.tiny import ROOT, make_tiny_course


def test_a_new_course_holds_the_labs_and_a_workflow_that_needs_nothing_else(tmp_path):
    course = init_course(tmp_path / "new" / "my course")
    assert course.labs == Course(ROOT).labs
    for folder in ("source", "grader_tests", "solutions", "release"):
        assert files_in(course.root / folder) == files_in(ROOT / folder)
    workflow = yaml.safe_load((course.root / ".github/workflows/validate.yml").read_text())
    _, python, install, validate = workflow["jobs"]["validate"]["steps"]
    assert python["with"]["python-version"] == "{}.{}".format(*sys.version_info)
    assert all(list(course.root.glob(pattern)) for pattern in install["run"].split()[3:])
    assert validate["run"] == "course validate"


def test_git_would_commit_the_course_and_no_student_work(tmp_path):
    course = init_course(tmp_path)
    ours = set(files_in(course.root))
    stores = ("gradebook.db", "submitted/s01/a", "autograded/s01/a", "feedback/s01/a", "data/x/a")
    for name in (*stores, "submissions.zip", "Grades (1).csv", "any name/s01.ipynb", "docs/.1.partial"):
        (course.root / name).parent.mkdir(parents=True, exist_ok=True)
        (course.root / name).touch()
    subprocess.run(["git", "init", "-q"], cwd=course.root, check=True)
    listed = subprocess.check_output(["git", "ls-files", "--others", "--exclude-standard"], cwd=course.root)
    assert set(listed.decode().splitlines()) == ours


@pytest.mark.parametrize("name", ["course.toml", "README.md", "source"])
def test_nothing_is_overwritten(tmp_path, name):
    (tmp_path / name).write_text("mine")
    with pytest.raises(CourseError, match="Nothing was changed"):
        init_course(tmp_path)
    assert files_in(tmp_path) == {name: b"mine"}


def test_a_run_that_was_cut_short_can_be_repeated(tmp_path):
    whole = files_in(init_course(tmp_path).root)
    for name in ("course.toml", "README.md"):
        (tmp_path / name).unlink()
    again = files_in(init_course(tmp_path).root)
    assert again.pop("course.toml") != whole.pop("course.toml") and again == whole  # It has other cases.


def test_an_older_gitignore_keeps_its_lines_and_what_git_already_tracks_is_named(tmp_path, capsys):
    course = make_tiny_course(tmp_path)
    (tmp_path / ".gitignore").write_text("/submitted/\n/docs/private.md\n")
    (tmp_path / "docs").mkdir()
    for name in ("old.csv", "docs/private.md"):
        (tmp_path / name).touch()
    subprocess.run("git init -q && git add .", shell=True, cwd=tmp_path, check=True)
    (tmp_path / "new.csv").touch()
    for _ in range(2):
        remember_inputs(course, tmp_path / "new.csv")
    assert capsys.readouterr().err.count("Git already tracks old.csv. ") == 1
    listed = subprocess.check_output(["git", "ls-files", "--others", "--exclude-standard"], cwd=tmp_path)
    assert listed == b""


def test_next_term_has_the_corpus_and_the_settings_without_dates_or_extensions(tmp_path, capsys):
    old = make_tiny_course(tmp_path / "old")
    (old.root / "course.toml").write_text(
        'case_seed = "autumn"\n'
        "[labs.lab0]\npercent_per_day = 5  # Ours.\ndue = 2026-01-30 23:59:00Z\n"
        "[labs.lab0.extensions]\n# s01 was ill.\ns01 = 2026-02-03 23:59:00Z\n"
    )
    piles = {name: pile.head(40) for name, pile in store.load_piles(old).items()}
    store.use_piles(old, piles, store.Origin("a part of the practice corpus", True, False, ""))
    (old.root / "grades.csv").write_text("s01")
    new = init_next_term(tmp_path / "new", old.root)
    said = capsys.readouterr()
    assert "in course.toml for lab0." in said.err and "about students: grades.csv\n" in said.out
    seed, *rest = (new.root / "course.toml").read_text().splitlines()
    assert " ".join(rest).split() == "format = 2 [labs.lab0] percent_per_day = 5 # Ours.".split()
    assert new.settings.case_seed in seed and new.settings.case_seed not in ("", "autumn")
    assert store.corpus_id(new) == store.corpus_id(old) == recorded(new).id
    assert not any(b"s01" in data for name, data in files_in(new.root).items() if "data/" not in name)
