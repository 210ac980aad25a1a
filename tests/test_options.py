import click
import pytest

from course.cli import main
from course.options import OutputPath
from tests.authoring.editing import files_in, run
from tests.tiny import LAB, make_tiny_course

COMMANDS = {name: main.get_command(None, name) for name in main.list_commands(None)}
WRITERS = [
    (name, option)
    for name, command in COMMANDS.items()
    for option in command.params
    if {"--out", "--zip"} & set(option.opts)
]


@pytest.fixture
def course(tmp_path):
    course = make_tiny_course(tmp_path / "course")
    course.gradebook.write_text("grades")
    return course


@pytest.mark.parametrize(("name", "option"), WRITERS, ids=[name for name, _ in WRITERS])
def test_no_command_writes_over_the_courses_own_files(course, name, option):
    before = files_in(course.root)
    lab = [LAB] if any(isinstance(param, click.Argument) for param in COMMANDS[name].params) else []
    done = run(course, name, *lab, option.opts[0], "gradebook.db" if option.type.file_okay else "source/new")
    assert done.exit_code == 1 and "for its own files" in done.stderr
    assert files_in(course.root) == before


@pytest.mark.parametrize(
    "path",
    ["course.toml", "GRADEBOOK.DB", "gradebook.db-journal", "a/../seals/x", "docs/grades.csv", "link/x.csv"],
)
def test_every_way_to_name_them_is_refused(course, path):
    (course.root / "link").symlink_to(course.root / "source")
    assert "for its own files" in run(course, "report", LAB, "--out", path).stderr


@pytest.mark.parametrize("path", ["grades.csv", "reports/a.html", "feedback/lab0.zip", "../gradebook.db"])
def test_other_names_pass(course, path):
    assert OutputPath().convert(str(course.root / path), None, None) == course.root / path


def test_the_course_itself_is_no_folder_to_write_to(course):
    assert "is a course folder" in run(course, "kit", "--out", ".").stderr
