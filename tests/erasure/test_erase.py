import csv
import io
import itertools
import os
import re
import shutil
import sqlite3
import zipfile
from contextlib import closing, suppress
from pathlib import Path

import pytest

from course.erasure.traces import Traces
from course.folder import Course
from course.gradebook.decisions import answer_code
from course.intake.roster import Person, Student, save_roster
from tests.authoring.editing import files_in
from tests.gradebook.helpers import ROUNDS_DOWN, grade, is_whole, nbgrader_scores, scores, seal_the_mean
from tests.intake.lms import SYSTEMS, MockLms
from tests.intake.mocks import (
    BRIGHTSPACE,
    POLICY,
    Killed,
    collect,
    configure,
    kept,
    killed_at,
    questions,
    rows_by,
    run,
    work,
    zipped,
)
from tests.tiny import LAB, make_tiny_course, notebook

ROSTER = (
    "Student,ID,SIS User ID,SIS Login ID,Section,Lab 0 (4567)\r\n"
    "    Points Possible,,,,,8.00\r\n"
    '"Test, s01",70001,80001,s01,A,\r\n'
    '"Tést, s02x",70002,80002,s02x,A,\r\n'
    '"Test, s02x7",70003,80003,s02x7,A,\r\n'
)
PAGE_OF_RELEASE_1 = """<!DOCTYPE html>
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'; img-src data:">
"""  # noqa: E501
CODE = answer_code(LAB, "why", "s02x")
# Whatever names the student, and whatever they wrote or was written about them.
WORDS = ("tést", "t\\u00e9st", "70002", "80002", "their-essay", "their_code", "about-them", CODE)


def holders(folder):
    """Searches every byte and every name, and knows nothing of where we keep things."""
    found = []
    for path in folder.rglob("*"):
        parts = [os.fsencode(path.name), path.read_bytes() if path.is_file() else b""]
        if zipfile.is_zipfile(io.BytesIO(parts[1])):
            with zipfile.ZipFile(path) as archive:
                parts[1:] = [name.encode() + archive.read(name) for name in archive.namelist()]
        text = b" ".join(parts).lower().replace(b"s02x7", b"")
        if any(word.encode() in text for word in ("s02x", *WORDS)):
            found.append(path.relative_to(folder).as_posix())
    return sorted(found)


@pytest.fixture
def course(tmp_path):
    return configure(make_tiny_course(tmp_path / "course"), POLICY)


@pytest.mark.slow
def test_no_byte_of_the_student_is_left_in_any_file_that_we_wrote(course, tmp_path):
    seal_the_mean(course)
    course = configure(course, f'{POLICY}[labs.{LAB}.extensions]\n"s02x" = 2026-02-01 10:00:00\n')
    (roster := tmp_path / "roster.csv").write_text(ROSTER)
    for serial in (1, 2):
        theirs = notebook(mean=f"{ROUNDS_DOWN}  # their_code {serial}", why="their-essay " * 2000)
        files = {f"tests02x_70002_{serial}_{LAB}.ipynb": theirs}
        files |= {f"test_7000{n}_{n}0_{LAB}.ipynb": notebook(why=f"Answer {n}.") for n in (1, 3)}
        run(course, "collect", LAB, zipped(tmp_path / f"{serial}.zip", files), "--roster", roster)
        grade(course)
    run(course, "extend", LAB, "s02x", "--until", "2026-02-03 23:59")
    run(course, "mark", LAB, "--out", tmp_path / "pages")
    typed = 'student,question,points,comment\ns02x,why,1,"about-them\nat length"\ns01,why,2,Good.\n'
    (marks := tmp_path / "typed.csv").write_text(typed)
    run(course, "mark", LAB, "--merge", marks)
    unmerged = tmp_path / "pages" / "marks-a.csv"
    unmerged.write_text(f"answer,question,points,comment\na0,why,2,Good.\n{CODE},why,1,about-them\n")
    run(course, "adjust", LAB, "s02x", "--puzzle", "total", "--points", "1", "--reason", "about-them")
    run(course, "export", LAB, "--out", "grades.csv")
    run(course, "export", LAB, "--template", roster, "--out", tmp_path / "upload.csv")
    run(course, "export", "--all", "--out", tmp_path / "term.csv")
    run(course, "feedback", LAB, "--zip", tmp_path / "feedback.zip")
    run(course, "report", LAB)
    shutil.copy(course.gradebook, course.root / "gradebook.db.20260130-120000")
    with closing(sqlite3.connect(course.gradebook)) as database:  # As SQLite is built on most systems.
        database.executescript(
            "PRAGMA secure_delete = 0; CREATE TABLE t AS SELECT * FROM held_out_result; DROP TABLE t"
        )
    (course.root / "seals" / LAB / f".{'0a' * 16}.partial").write_text("their-essay")
    (course.root / ".nbgrader.log").write_text("[INFO] s01 graded\n[INFO] s02x graded\n")
    shutil.copy(course.root / "grades.csv", course.root / "unlisted.csv")
    zipped(course.root / "unlisted.zip", {f"s02x/{LAB}.html": PAGE_OF_RELEASE_1})
    (tmp_path / "term.csv").write_text((tmp_path / "term.csv").read_text() + "My own line\n")
    run(course, "export", LAB, "--template", roster, "--out", tmp_path / "edited.csv")
    (tmp_path / "edited.csv").write_text((tmp_path / "edited.csv").read_text() + "My own line\n")

    before = files_in(tmp_path)
    assert len(holders(tmp_path)) > 25
    assert "submitted/s02x" in run(course, "erase", "s02x", fails=True).stdout
    assert files_in(tmp_path) == before

    done = run(course, "erase", "Tést, s02x", "--yes")
    left = ["1.zip", "2.zip", "edited.csv", "roster.csv"]
    assert holders(tmp_path) == left
    assert [line.strip() for line in done.stderr.splitlines()[1:]] == [str(tmp_path / name) for name in left]

    assert is_whole(course) and nbgrader_scores(course) == {"s01": 8, "s02x7": 6}
    report = grade(course)
    assert (scores(report), report["graded"]) == ({"s01": 6, "s02x7": 6}, [])
    for path in (marks, unmerged):
        assert [row[-1] for row in csv.reader(path.read_text().splitlines())] == ["comment", "Good."]
    assert list(rows_by(tmp_path / "term.csv", "student")) == ["s01", "s02x7", "My own line"]
    assert list(rows_by(course.root / "grades.csv", "student")) == ["s01", "s02x7"]
    assert "s01 graded" in (course.root / ".nbgrader.log").read_text()


def test_a_team_mate_keeps_the_shared_work_and_it_is_named(course, tmp_path):
    (roster := tmp_path / "roster.csv").write_text(ROSTER)
    (groups := tmp_path / "groups.csv").write_text("group,student\nA,s01\nA,s02x\n")
    download = zipped(tmp_path / "a.zip", {f"tests02x_70002_1_{LAB}.ipynb": notebook(why="By s01 and s02x.")})
    run(course, "collect", LAB, download, "--roster", roster, "--groups", groups)
    said = run(course, "erase", "s02x", "--yes").stderr
    shared = f"submitted/s01/{LAB}/{LAB}.ipynb"
    assert [name.partition("/")[0] for name in holders(course.root)] == ["attempts", "submitted"]
    assert shared in said and "groups.csv" in said


def test_a_student_known_only_by_an_extension_or_from_a_dropped_lab(course):
    run(course, "extend", LAB, "s02x", "--until", "2026-02-03 23:59")
    run(course, "erase", "s02x", "--yes")
    assert holders(course.root) == []
    save_roster(course, "lab5_dropped", {"s02x": Student("Tést"), "s03": Student("Tést")})
    assert "fits s02x and s03" in run(course, "erase", "Tést", "--yes", fails=True).stderr
    for student in ("s03", "s02x"):
        run(course, "erase", student, "--yes")
    assert holders(course.root) == []


@pytest.mark.parametrize("typed", ["..", "", "*", "../source"])
def test_a_path_is_no_student(course, typed):
    (course.root / "submitted" / "s01").mkdir(parents=True)
    assert "Nothing was changed" in run(course, "erase", typed, "--yes", fails=True).stderr
    assert (course.root / "submitted" / "s01").exists()


@pytest.mark.parametrize(
    ("content", "found"),
    [
        *(("x,Zoë O'Test,y".encode(encoding), True) for encoding in ("utf-8", "utf-16", "cp1252")),
        (b'"Zo\\u00eb O\'Test"', True),
        ("<td>O&#39;Test, Zoë</td>".encode(), True),
        (b"otestzoe_1_2_lab.ipynb", True),
        (b'"Authors:\\nS01"', True),
        (b"s012,as01,101,Zoe", False),
    ],
)
def test_a_name_is_found_however_a_file_spells_it_and_only_as_a_whole_word(content, found):
    assert Traces.of("s01", [Person({"canvas": "101"}, "O'Test, Zoë")]).are_in(content) == found


def a_class(course, name, **how):
    lms = MockLms(name, [1, 2, 3], logins={2: "s02x"}, **how)
    for n in (1, 3, 2):
        lms.hand_in(n, f"version {n}")
    return lms, lambda **more: collect(course, lms.download(), lms.roster(), groups=lms.groups(), **more)


@pytest.mark.parametrize("name", SYSTEMS)
def test_an_old_download_does_not_bring_them_back_until_staff_admit_them(course, name):
    lms, collect_all = a_class(course, name)
    collect_all()
    run(course, "erase", "s02x", "--yes")
    assert "--admit" in " ".join(collect_all()["notes"])
    collect(course, lms.download())
    assert (work(course), questions(course)) == ({"s01": "version 1", "s03": "version 3"}, {})
    assert holders(course.root) == [] and kept(course) == ["version 1", "version 3"]
    assert not any("Mock2" in path.read_text() for path in course.root.glob("rosters/**/*.json*"))
    assert "no erased student" in collect_all(more=["--admit", "s01"], fails=True)
    collect_all(more=["--admit", "s02x"])
    assert work(course)["s02x"] == "version 2"


@pytest.mark.parametrize("knows_teams", [False, True])
@pytest.mark.parametrize("name", SYSTEMS)
def test_a_team_keeps_the_work_that_they_handed_in(course, name, knows_teams):
    lms, collect_all = a_class(course, name, teams={1: "Team A", 2: "Team A"}, knows_teams=knows_teams)
    collect_all()
    run(course, "erase", "s02x", "--yes")
    for _ in range(2):
        assert (work(course), questions(course)) == ({"s01": "version 2", "s03": "version 3"}, {})
        stored = "".join(path.read_text() for path in course.root.glob("rosters/*.json*"))
        assert not re.search("s02|ock2|_102_", stored)
        collect_all()


def test_their_folder_does_not_pass_to_a_namesake(course):
    roster, folder = BRIGHTSPACE.replace("Test,s02 é", "Test,s01"), "2-7 - s01 Test - Jan 30, 2026 300 PM/"
    collect(course, {folder + "a.ipynb": "theirs"}, roster)
    run(course, "erase", "s02", "--yes")
    assert work(course) == {} and list(questions(course)) == ["s01"]


def test_a_teams_unmerged_mark_stays(course):
    collect(course, {"s01.ipynb": "A"}, "id\ns01\ns02\ns03\n", groups="group,student\nA,s01\nA,s02\n")
    code = answer_code(LAB, "why", "s01")
    (typed := course.root / "typed.csv").write_text("student,question,points\ns01,why,2\ns03,why,1\n")
    (saved := course.root / "marks-a.csv").write_text(f"answer,question,points\n{code},why,2\n")
    run(course, "erase", "s01", "--yes")
    assert (
        typed.read_text() == "student,question,points\ns02,why,2\ns03,why,1\n" and code in saved.read_text()
    )


def test_a_shortened_table_keeps_its_encoding_and_every_other_byte(course):
    collect(course, {"s01.ipynb": "A"}, "id\ns01\ns02\n")
    head, other = "Marks\r\nstudent;question;points;comment\r\n", 's02;why;1,5;"Très bien"\r\n'
    (typed := course.root / "typed.csv").write_bytes(f'{head}s01;why;2;"a\nb"\r\n{other}'.encode("cp1252"))
    run(course, "erase", "s01", "--yes")
    assert typed.read_bytes() == (head + other).encode("cp1252")


def test_a_kill_at_any_step_is_finished_by_a_second_run(course, tmp_path):
    a_class(course, "canvas", teams={1: "Team A", 2: "Team A"})[1]()
    for step in itertools.count():
        killed = Course(Path(shutil.copytree(course.root, tmp_path / str(step))))
        with suppress(Killed), killed_at(step):
            run(killed, "erase", "s02x", "--yes")
            break
        run(killed, "erase", "s02x", "--yes")
        assert holders(killed.root) == [] and work(killed) == {"s01": "version 2", "s03": "version 3"}
    assert step > 5
