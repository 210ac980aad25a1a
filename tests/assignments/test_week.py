"""From a Canvas download to the upload, with plain nbgrader as the oracle."""

import json
import shutil
import subprocess
from pathlib import Path

import nbgrader
import pytest
from bs4 import BeautifulSoup
from nbgrader.api import Gradebook

from course.reader.decode import MOST_BYTES
from tests.assignments.mocks import HW, RIGHT, SECRET, as_bytes, empty_course, hand_in, make_course, solved
from tests.intake.mocks import collect, rows_by, run, sheet
from tests.marking.helpers import page_data
from tests.tiny import cell

pytestmark = pytest.mark.slow

EXAMPLE = Path(nbgrader.__file__).parent / "docs" / "source" / "user_guide"
CANVAS = "Student,ID,SIS User ID,SIS Login ID,Section,{0} (7)\n    Points Possible,,,,,{1}\n" + "".join(
    f'"Test, s0{n}",10{n},007{n},s0{n},A,\n' for n in (1, 2)
)


def the_example(folder):
    course = empty_course(folder)
    shutil.copytree(EXAMPLE / "source" / "ps1", course.root / "source" / "ps1")
    folders = {"s01": "bitdiddle", "s02": "hacker"}
    found = {s: (EXAMPLE / "submitted" / name / "ps1").glob("*.ipynb") for s, name in folders.items()}
    return course, "ps1", {s: {path.name: path.read_bytes() for path in paths} for s, paths in found.items()}


def our_own(folder):
    course = make_course(folder)
    warns = "def largest():\n    __import__('warnings').warn('Old.')\n    return 9"
    first = {
        "s01": solved(course),
        "s02": solved(course, double="double = lambda x: x * x + 1", largest=warns, why=None),
    }
    for notebook in first.values():
        notebook["cells"].append(cell("Big numbers.", "added", "markdown"))
    second = {"s01": solved(course, "part2.ipynb", **{"cell-1": None}), "s02": solved(course, "part2.ipynb")}
    return (
        course,
        HW,
        {s: {"hw1.ipynb": as_bytes(first[s]), "part2.ipynb": as_bytes(second[s])} for s in first},
    )


def automatic_scores(folder, lab):
    """From nbgrader's tables. None is a cell that waits for a marker."""
    with Gradebook(f"sqlite:///{folder}/gradebook.db") as book:
        return {
            (work.student_id, notebook.name, grade.name): grade.auto_score
            for work in book.assignment_submissions(lab)
            for notebook in work.notebooks
            for grade in notebook.grades
        }


def plain_nbgrader(course, lab, work, folder):
    shutil.copytree(course.root / "source", folder / "source")
    for student, files in work.items():
        (folder / "submitted" / student / lab).mkdir(parents=True)
        for name, content in files.items():
            (folder / "submitted" / student / lab / name).write_bytes(content)
    script = (
        "from nbgrader.converters import Autograde, GenerateAssignment\n"
        "from nbgrader.coursedir import CourseDirectory\n"
        "for step in GenerateAssignment, Autograde:\n"
        f"    step(CourseDirectory(assignment_id={lab!r}, course_id='plain')).start()"
    )
    subprocess.run(["python", "-c", script], cwd=folder, check=True, capture_output=True)
    return automatic_scores(folder, lab)


@pytest.mark.parametrize(("make", "points"), [(the_example, 13), (our_own, 15)])
def test_the_scores_are_plain_nbgraders(tmp_path, make, points):
    course, lab, work = make(tmp_path / "my course")
    theirs = plain_nbgrader(course, lab, work, tmp_path / "plain")
    roster = CANVAS.format(lab, points)
    download = {
        f"test{student}_1{student[1:]}_{student[1:]}{number}_{name}": content
        for student, files in work.items()
        for number, (name, content) in enumerate(files.items())
    }
    run(course, "build", lab)
    run(course, "kit", lab, "--out", tmp_path / "kit")
    assert {path.name for path in (tmp_path / "kit").rglob("*.ipynb")} == work["s01"].keys()
    collect(course, download, roster, lab)
    assert "course mark" in run(course, "grade", lab).stdout
    assert automatic_scores(course.root, lab) == theirs

    run(course, "mark", lab, "--out", "marking", "--markers", "ta1")
    page = page_data(course.root / "marking" / f"{lab}-ta1.html")
    sheet(course, half_marks(page), "marks.csv")
    run(course, "mark", lab, "--merge", tmp_path / "marks.csv")
    run(course, "export", lab, "--template", sheet(course, roster), "--out", tmp_path / "upload.csv")
    upload = rows_by(tmp_path / "upload.csv", "SIS Login ID")
    run(course, "feedback", lab)
    graded = {(cell.notebook, cell.grade_id): name for name, cell in course.read(lab).graded.items()}
    written = course.outline(lab).written
    for student in work:
        own = {graded[notebook, cell]: score for (s, notebook, cell), score in theirs.items() if s == student}
        total = sum(written[name] / 2 if score is None else score for name, score in own.items())
        assert float(upload[student][f"{lab} (7)"]) == total
        feedback = BeautifulSoup(course.feedback(student, lab).read_text(), "html.parser").text
        assert not any(secret in feedback for secret in (SECRET, "HIDDEN"))


def half_marks(page):
    """The file that the page saves, with half of the points for every answer."""
    lines = ["answer,question,points,marker,stamp"]
    for question in page["questions"]:
        for answer in question["answers"]:
            stamp = f"v1_{answer['version']}_{answer['base']}_0000aaaa_1_{question['points']:g}"
            lines.append(f"{answer['code']},{question['name']},{question['points'] / 2},ta1,{stamp}")
    return "\n".join(lines)


def test_bad_submissions_stop_nothing_and_none_goes_out_as_zero(tmp_path):
    course = make_course(tmp_path / "my course")
    peek = f"def half(x):\n    return open({str(course.root / 'source' / HW / 'part2.ipynb')!r})"
    first, second = solved(course, **dict.fromkeys(RIGHT)), solved(course, "part2.ipynb")
    hand_in(course, "s01", {"hw1.ipynb": first, "renamed.ipynb": second})
    hand_in(
        course, "s02", {"hw1.ipynb": first, "part2.ipynb": solved(course, "part2.ipynb", **{"cell-1": peek})}
    )
    hand_in(course, "s03", {"hw1.ipynb": b"<html>"})

    def totals():
        run(course, "export", HW, "--out", tmp_path / "grades.csv")
        return [row["total"] for row in rows_by(tmp_path / "grades.csv", "student").values()]

    assert "part2.t1 needs review" in run(course, "grade", HW).stdout
    assert totals() == ["", "", ""]  # As in nbgrader, a task always needs a marker.
    run(course, "mark", HW, "--merge", sheet(course, "student,question,points\ns01,discuss,0\ns02,discuss,0"))
    assert totals() == ["4.0", "", ""]
    assert "PermissionError" in run(course, "explain", HW, "s02", "part2.t1").stdout
    run(course, "adjust", HW, "s02", "--accept", "--reason", "Read the cause.")
    assert totals() == ["4.0", "0.0", ""]

    assert json.loads(run(course, "grade", HW, "--json").stdout)["graded"] == []
    (course.root / "source" / HW / "data" / "numbers.txt").write_text("1")
    assert totals() == ["", "", ""]


def test_an_unguarded_kernel_is_staffs_choice(tmp_path):
    course = make_course(tmp_path / "my course")
    (tmp_path / "shared.txt").write_text("2")
    reads = f"def half(x):\n    return x / int(open({str(tmp_path / 'shared.txt')!r}).read())"
    hand_in(course, "s01", {"part2.ipynb": solved(course, "part2.ipynb", **{"cell-1": reads})})
    (course.root / "course.toml").write_text(f"format = 2\n[isolation]\nunguarded = ['{HW}']\n")

    def graded():
        report = json.loads(run(course, "grade", HW, "--json").stdout)
        entry = report["students"]["s01"]
        return report["graded"], entry["guarded"], entry["puzzles"]["part2.t1"]["score"]

    assert [graded(), graded()] == [(["s01"], False, 4), ([], False, 4)]
    (course.root / "course.toml").write_text("")
    assert graded() == (["s01"], True, None)

    source = course.root / "source" / HW / "part2.ipynb"
    source.write_text(source.read_text().replace('"language": "python"', '"language": "java"'))
    assert "isolation.unguarded" in run(course, "grade", HW, fails=True).stderr


def graded_part_2(course):
    report = json.loads(run(course, "grade", HW, "--json").stdout)
    return report["students"]["s01"]["puzzles"]["part2.t1"]


def reading_a_file(course):
    reads = "def half(x):\n    return x / int(open('model.csv').read()[-1])"
    return {"part2.ipynb": solved(course, "part2.ipynb", **{"cell-1": reads})}


def test_a_change_at_the_end_of_a_large_data_file_is_new_work(tmp_path):
    course, scores = make_course(tmp_path / "my course"), []
    for divisor in (b"3", b"2"):
        hand_in(course, "s01", reading_a_file(course) | {"model.csv": b"0" * 2**21 + divisor})
        scores.append(graded_part_2(course)["score"])
    assert scores == [0, 4]


def test_points_lost_without_a_file_that_is_too_large_need_review(tmp_path):
    course = make_course(tmp_path / "my course")
    hand_in(course, "s01", reading_a_file(course) | {"model.csv": b"1" * MOST_BYTES + b"2"})
    puzzle = graded_part_2(course)
    assert puzzle["outcome"] == "needs_review" and "'model.csv'" in puzzle["message"]
    hand_in(course, "s01", {"part2.ipynb": solved(course, "part2.ipynb")})
    assert graded_part_2(course)["score"] == 4
