"""What is particular to one LMS, from its download to its upload."""

import io
import zipfile

import nbformat
import pytest

from course.intake.roster import enrolled
from tests.intake.mocks import (
    BLACKBOARD,
    BRIGHTSPACE,
    CANVAS,
    MOODLE,
    NOTEBOOK,
    POLICY,
    collect,
    configure,
    questions,
    run,
    work,
)
from tests.publish.exporting import FROM_MOODLE, export, graded, result, spent, store
from tests.tiny import LAB

pytestmark = pytest.mark.slow

NAMESAKES = BRIGHTSPACE.replace("Test,s02 é", "Test,s01")


def grades(content):
    return [line.rpartition(",")[2] for line in content.decode().splitlines()[3:]]


def feedback(course):
    said = run(course, "feedback", LAB, "--zip", "lms/feedback.zip").stderr
    with zipfile.ZipFile(course.root / "lms/feedback.zip") as archive:
        return said, {name: archive.read(name) for name in archive.namelist()}


@pytest.mark.parametrize(
    ("first", "second", "roster"),
    [
        ("tests01_101_9001_", "tests02_102_link.html", CANVAS),
        ("tests01_101_9001_", "tests02_LATE_102_text.html", CANVAS),
        (FROM_MOODLE[0], "s02 Test_12_assignsubmission_onlinetext/onlinetext.html", MOODLE),
        ("Lab 0_s01_attempt_2026-01-30-15-00-00_", "Lab 0_s02_attempt_2026-01-30-15-00-00.txt", BLACKBOARD),
    ],
    ids=range(4),
)
def test_a_link_or_text_is_named_and_never_a_zero(course, first, second, roster):
    done = collect(course, {first + NOTEBOOK: "one", second: "x"}, roster)
    assert "link or text" in done["unmatched"][second] and list(questions(course)) == ["s02"]
    collect(course, {"s02.ipynb": "fetched"})
    collect(course, {first + NOTEBOOK: "one", second: "x"})
    assert (questions(course), work(course)) == ({}, {"s01": "one", "s02": "fetched"})


def test_canvas_gets_only_the_identity_columns_and_the_labs(course):
    graded(course)
    template = CANVAS.replace(",Section,", ",Integration ID,Section,Notes,").replace(",A,", ",,A,kept away,")
    template = template.replace(",Manual", ",,,Manual").replace(",5.00", ",,,5.00")
    assert export(course, template=template)[1].decode().splitlines() == [
        "Student,ID,SIS User ID,SIS Login ID,Integration ID,Section,Lab 0 (4567)",
        ",,,,,,Manual Posting",
        "    Points Possible,,,,,,8.00",
        '"Test, s01",101,0071,s01,,A,6',
        '"Test, s02 é",102,0072,s02,,A,3.7',
        '"Test, s03",103,0073,s03,,A,',
    ]


def test_not_assigned_is_left_alone(course):
    roster = CANVAS.replace("s02,A,,", "s02,A,,N/A").replace("s03,A,,", "s03,A,,N/A")
    graded(course, roster=roster)
    said, content = export(course, "--zeros", template=roster)
    assert grades(content) == ["6", "N/A", "N/A"] and "s02, s03" in said
    assert spent(course) == ["s01"]
    assert export(course, "--zeros")[1]["s03"]["total"] == ""


@pytest.mark.parametrize("row", ['"Student, Test",199,,,A,,,', f"Teststudent,199,,{'3f' * 20},A,,,"])
def test_the_test_student_is_nobody(course, row):
    roster = f"{CANVAS}{row}\r\n"
    done = collect(course, {"tests01_101_9001_a.ipynb": "one", "studenttest_199_9002_a.ipynb": "x"}, roster)
    assert (work(course), done["missing"]) == ({"s01": "one"}, ["s02", "s03"])
    store(course, s01=result())
    assert grades(export(course, "--zeros", template=roster)[1]) == ["6", "0", "0", ""]


def test_canvass_number_on_a_second_upload_is_no_repair(course):
    files = {f"tests01_101_9001_{LAB}-1.ipynb": "", f"tests02_102_9002_{LAB}-2.ipynb": ""}
    students = collect(course, files | {f"tests02_102_9003_{NOTEBOOK}": ""}, CANVAS)["students"]
    assert (students["s01"]["files"], students["s02"]["files"]) == ([NOTEBOOK], [f"{LAB}-2.ipynb", NOTEBOOK])


def test_an_anonymous_download_says_why_it_has_no_grades_and_gives_way_to_a_named_one(course):
    assert "anonymous grading" in collect(course, {"anon_aB3de_9001_a.ipynb": "one"}, CANVAS)["notes"][0]
    assert list(questions(course)) == ["s01", "s02", "s03"]
    store(course, **{"anon-aB3de": result()})
    assert "anonymous grading" in export(course, template=CANVAS, fails=True)[0]
    collect(course, {"tests01_101_9001_a.ipynb": "one"})
    store(course, s01=result())
    assert work(course) == {"s01": "one"}
    assert grades(export(course, "--zeros", template=CANVAS)[1]) == ["6", "0", "0"]


def test_feedback_opens_under_the_name_that_canvas_gives_it(course):
    names = [f"tests01_101_9002_{LAB}-1.ipynb", "tests02_102_9003_work.zip", "tests03_103_9004_lab.py"]
    collect(course, dict.fromkeys([*names, "tests01_101_9001_a figure.png"], ""), CANVAS)
    collect(course, {"s04_104_9005_lab.pdf": ""})
    store(course, s01=result(), s02=result(), s03=result(), **{"104": result()})
    said, files = feedback(course)
    assert list(files) == [f"104/{LAB}.html", *names] and "send them: 104" in said
    notebook = nbformat.reads(files[names[0]].decode(), 4)
    nbformat.validate(notebook)
    shown = notebook.cells[0].outputs[0].data["text/html"]
    assert "Feedback for Test, s01" in shown and "<style" not in shown
    page = zipfile.ZipFile(io.BytesIO(files[names[1]])).read(f"{LAB}.html")
    assert page == course.feedback("s02", LAB).read_bytes()
    assert b"6 of 8 points" in files[names[2]] and compile(files[names[2]], "lab.py", "exec").co_names == ()


def test_one_file_named_like_another_lmss_does_not_turn_the_download(course):
    files = {"tests01_101_9001_lab_copy_2026-01-30-10-00-00_v2.ipynb": "1", "tests02_102_9002_a.ipynb": "2"}
    collect(course, files, CANVAS)
    assert work(course) == {"s01": "1", "s02": "2"}


def test_moodles_order_and_what_it_will_skip_are_warned_of(course):
    graded(course, FROM_MOODLE, MOODLE)
    collect(course, {"s03.ipynb": "by email"})
    store(course, s03=result())
    said = export(course, template=MOODLE.replace("8.00,Yes", "5.00,No"))[0]
    assert all(words in said for words in ("before the feedback", "locked: s01, s02", "maximum: s01, s03"))
    said, files = feedback(course)
    assert "before the feedback" in said and "send them: s03" in said
    assert list(files) == [f"{folder}{LAB}.html" for folder in (*FROM_MOODLE, "s03/")]


def test_status_asks_for_moodles_worksheet_and_not_its_gradebook(course):
    graded(course, FROM_MOODLE, MOODLE)
    assert "Download the grading worksheet again" in run(course, "status", LAB).stdout


def extended(words):
    return MOODLE.replace("9 hours late", words)


def test_moodles_extension_is_honoured(course):
    roster = extended("Extension granted until: Saturday, 31 January 2026, 11:59 PM")
    graded(course, FROM_MOODLE, MOODLE)
    assert "collect it with this file as --roster): s02" in export(course, template=roster)[0]
    graded(course, FROM_MOODLE, roster)
    row = export(course)[1]["s02"]
    assert (row["total"], row["lateness"]) == ("4.5", "On time, with an extension.")
    graded(course, FROM_MOODLE, MOODLE.replace('AM",-,', 'AM",-,Good - see me: 3 February 2026 10:00'))
    assert export(course)[1]["s02"]["total"] == "3.7"


@pytest.mark.parametrize(
    "words", ["Verlängert bis: Samstag, 31. Januar 2026, 23:59", "寬延繳交日期到：2026年 01月 31日 23:59"]
)
def test_an_extension_in_another_language_is_named(course, words):
    graded(course, FROM_MOODLE, extended(words))
    assert "cannot be read: s02" in export(course)[0]
    run(course, "extend", LAB, "s02", "--until", "2026-01-31 23:59")
    said, rows = export(course)
    assert "cannot be read" not in said and rows["s02"]["total"] == "4.5"


def test_another_assignments_worksheet_does_not_double_the_class(course):
    files = {FROM_MOODLE[0] + NOTEBOOK: "one"}
    collect(course, files, MOODLE)
    other = MOODLE.replace("Participant 11", "Participant 21").replace("Participant 13", "Participant 11")
    assert "another assignment's" in collect(course, files, other, fails=True)


@pytest.mark.parametrize(
    ("written", "time"),
    [
        ("Jan 30, 2026 102 AM", "2026-01-30T01:02:00"),
        ("Jan 30, 2026 1202 AM", "2026-01-30T00:02:00"),
        ("Jan 30, 2026 1202 PM", "2026-01-30T12:02:00"),
        ("Sept 3, 2026 11_59\u202fPM", "2026-09-03T23:59:00"),
        ("30 janv. 2026 1102", None),
    ],
)
def test_brightspaces_times(course, written, time):
    done = collect(course, {f"1-7 - s01 Test - {written}/a.ipynb": "1", "index.html": ""}, BRIGHTSPACE)
    assert done["students"]["s01"]["submitted"] == time and not any("taken as" in n for n in done["notes"])


def test_brightspaces_attempts_belong_to_one_student(course):
    attempts = {"Jan 30, 2026 1102 AM": "old", "Jan 30, 2026 102 PM": "new", "Jan 9, 2026 900 PM": "older"}
    files = {f"1-7 - s01 Test - {time}/a.ipynb": text for time, text in attempts.items()}
    done = collect(course, files | {"index.html": ""}, BRIGHTSPACE)
    assert (work(course), done["students"]["s01"]["attempts"], done["unmatched"]) == ({"s01": "new"}, 3, {})
    undated = {f"2-7 - s03 Test - {day} janv. 2026 1102/a.ipynb": day for day in ("9", "30")}
    collect(course, undated)
    assert list(questions(course)) == ["s03"] and work(course) == {"s01": "new"}
    collect(course, None, who=[f"{next(iter(undated))}=nobody"])
    assert (questions(course), work(course)["s03"]) == ({}, "30")


def test_two_students_of_one_name_are_asked_about_until_staff_answer(course):
    files = {f"{n}-7 - s01 Test - Jan 30, 2026 300 PM/a.ipynb": n for n in "12"}
    files["3-7 - s03 Test - Jan 30, 2026 300 PM/a.ipynb"] = "3"
    why = list(collect(course, files, NAMESAKES)["unmatched"].values())
    assert work(course) == {"s03": "3"} and "s01 or s02" in why[0] and "--who 1=STUDENT" in why[0]
    store(course, s03=result())
    assert [row["total"] for row in export(course, "--zeros")[1].values()] == ["", "", "6.0"]

    assert "fits s01 and s02" in collect(course, files, who=["1=s01 Test"], fails=True)
    assert "no file" in collect(course, files, who=["9=s01"], fails=True)
    assert "two ids" in collect(course, files, who=["1=s01", "2=0071"], fails=True)
    collect(course, files, who=["1=s01", "2=s02"])
    collect(course, files, who=["1=s02", "2=s01"])
    assert collect(course, files, NAMESAKES)["unmatched"] == {}
    assert work(course) == {"s01": "2", "s02": "1", "s03": "3"}


def test_a_name_that_the_roster_spells_otherwise(course):
    files = {"1-7 - Nickname Test - Jan 30, 2026 300 PM/a.ipynb": "1"}
    collect(course, files, BRIGHTSPACE)
    store(course, **{"Nickname_Test-1": result()})
    assert export(course, "--zeros")[1]["s01"]["total"] == ""
    collect(course, files, who=["1=s01"])
    assert work(course) == {"s01": "1"} and list(enrolled(course, LAB)) == ["s01", "s02", "s03"]


def test_staff_cannot_overrule_an_id_in_the_gradebook(course):
    assert "roster has s01" in collect(course, {"x_101_9_a.ipynb": ""}, CANVAS, who=["101=s02"], fails=True)


def test_a_brightspace_roster_stored_with_its_hash_signs_is_the_same_class(course):
    configure(course, POLICY)
    collect(course, {"s01.ipynb": "one"}, "username,name\n#s01,x\n#s02,y\n#s03,z\n")
    collect(course, {"s01.ipynb": "one"}, BRIGHTSPACE)
    assert list(enrolled(course, LAB)) == ["s01", "s02", "s03"]
