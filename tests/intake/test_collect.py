import stat
import zipfile

import pytest

from course.intake import archive
from course.intake.present import hand_ins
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
    kept,
    placed,
    run,
    sheet,
    work,
    zipped,
)
from tests.tiny import LAB, notebook

DOWNLOADS = {
    "canvas": (CANVAS, "tests01_101_9001_", "tests02é_LATE_102_9002_"),
    "moodle": (MOODLE, "s01 Test_11_assignsubmission_file/", "s02 é Test_12_assignsubmission_file_/"),
    "moodle flat": (MOODLE, "s01 Test_11_assignsubmission_file_", "s02 é Test_12_assignsubmission_file_"),
    "blackboard": (
        BLACKBOARD.encode("utf-16"),
        "Lab_0_s01_attempt_2026-01-30-15-00-00_",
        "Lab_0_s02_attempt_2026-01-31-09-00-00_",
    ),
    "brightspace": (
        BRIGHTSPACE,
        "11-7001 - s01 Test - Jan 30, 2026 300 PM/",
        "12-7001 - s02 é Test - Jan 31, 2026 9:00 AM/",
    ),
    "brightspace flat": (
        BRIGHTSPACE,
        "11-7001 - Test, s01 - 30 January 2026 1500 - ",
        "12-7001 - s02 s02 é Test - Jan 31, 2026 900 AM - ",
    ),
    "blackboard in dutch": (
        BLACKBOARD,
        "Lab_0_s01_poging_2026-01-30-15-00-00_",
        "Lab_0_s02_poging_2026-01-31-09-00-00_",
    ),
    "plain": ("id,name\ns01,one\ns02,two\ns03,three\n", "s01/", "s02/"),
}


@pytest.mark.parametrize("lms", DOWNLOADS)
def test_each_format_gives_the_same_class_and_twice_changes_nothing(course, lms):
    wrapper = "" if " " in lms else "downloads/week 1/"
    roster, first, second = DOWNLOADS[lms]
    files = {first + NOTEBOOK: "one", second + NOTEBOOK: "two", "notes.txt": "", ".DS_Store": ""}
    files = {wrapper + name: text for name, text in files.items()}
    configure(course, POLICY)
    done = collect(course, files, roster)
    assert (done["lms"], done["missing"]) == (lms.split()[0], ["s03"])
    assert list(done["unmatched"]) == [wrapper + "notes.txt"]
    assert work(course) == {"s01": "one", "s02": "two"}
    prefixes = [each.place.prefix for each in hand_ins(course, LAB).values() if each.place]
    assert prefixes == ([] if lms == "plain" else [first, second])
    if lms.startswith(("moodle", "blackboard", "brightspace")):
        assert (
            course.submitted("s01", LAB) / "timestamp.txt"
        ).read_text() == "2026-01-30 20:00:00.000000 UTC"

    before = placed(course)
    assert collect(course, files, roster)["missing"] == collect(course, files)["missing"] == ["s03"]
    assert placed(course) == before


@pytest.mark.parametrize(
    "roster",
    [
        "Class list\n\n ID ; NAME \n007;Test, s01 é\n;\n008;s02\n---;---\nTotal;2\n".encode("cp1252"),
        'Student ID,Last Name,First Name\n="007",Test,s01 é\n\'008,s02,\n',
    ],
)
def test_class_lists_keep_zeros_and_accents(course, roster):
    assert collect(course, {"007.ipynb": "one"}, roster)["missing"] == ["008"]
    assert enrolled(course, LAB)["007"].name == "Test, s01 é"


@pytest.mark.parametrize(
    ("roster", "cause"),
    [
        ("s01\ns02\n", "id,name,email"),
        ("id,name\n", "no students"),
        ("id,name\ns01,a\nS01,b\n", "lines 2 and 3"),
        ("name\ns01\ns01\n", "lines 2 and 3"),
        ("id,name\n,a\n", "line 2 has no id"),
        ("id,name\n1.23E+11,a\n", "rounded"),
    ],
)
def test_a_bad_roster_is_named_and_nothing_is_written(course, roster, cause):
    assert cause in collect(course, {"s01.ipynb": "one"}, roster, fails=True)
    assert work(course) == {}


@pytest.mark.parametrize(
    "name",
    [
        f"s01/{LAB}/{NOTEBOOK}",
        "s01/a.ipynb",
        "s01.ipynb",
        f"s01_{NOTEBOOK}",
        "lab0-s01 (1).ipynb",
        "all/s01/a.ipynb",
    ],
)
def test_plain_layouts(course, name):
    collect(course, {name: "one"})
    assert work(course) == {"s01": "one"}


def test_a_folder_reads_as_its_zip_does(course, tmp_path):
    files = {f"s01/{NOTEBOOK}": "one", "s01/timestamp.txt": "2026-01-30 15:00:00 -0500", "s02.ipynb": "two"}
    zipfile.ZipFile(zipped(tmp_path / "a.zip", files)).extractall(tmp_path / "folder")
    (tmp_path / "folder/s03.ipynb").symlink_to(course.source(LAB))
    done = collect(course, tmp_path / "folder")
    assert done["students"]["s01"]["submitted"] == "2026-01-30 20:00:00.000000 UTC"
    assert "link" in done["unmatched"]["s03.ipynb"]
    assert not any(student["changed"] for student in collect(course, files)["students"].values())


@pytest.mark.parametrize(
    ("early", "later"),
    [
        ("tests01_101_9001_", "tests01_LATE_101_9500_"),
        ("Lab 0_s01_attempt_2026-01-30-15-00-00_", "Lab 0_s01_attempt_2026-01-31-09-00-00_"),
    ],
)
@pytest.mark.parametrize("order", [(0, 1, 0), (1, 0, 1, 0), (2, 0)])
def test_the_latest_attempt_is_taken_whatever_the_order_of_collecting(course, early, later, order):
    downloads = [{early + NOTEBOOK: "old"}, {later + NOTEBOOK: "new"}]
    downloads.append(downloads[0] | downloads[1])
    for index in order:
        done = collect(course, downloads[index], CANVAS)
    assert (work(course), done["students"]["s01"]["attempts"]) == ({"s01": "new"}, 2)
    assert kept(course) == ["new", "old"]


def test_a_top_up_adds_to_the_class_and_the_summary_names_the_rest(course, tmp_path):
    collect(course, {"tests01_101_9001_a.ipynb": "one"}, CANVAS)
    files = {
        "tests01_LATE_101_9003_b.ipynb": "again",
        "tests02_102_9004_a.ipynb": "two",
        "s09_109_9005_a.ipynb": "9",
    }
    said = run(course, "collect", "lab0", zipped(tmp_path / "more.zip", files)).stdout
    assert work(course) == {"s01": "again", "s02": "two", "109": "9"}
    for words in ("latest counts: s01", "Missing: s03", "s09_109_9005_a.ipynb: it fits nobody", "Next: "):
        assert words in said


def test_work_from_the_exchange_is_not_missing_and_is_kept_when_replaced(course):
    for student in ("s01", "s03"):
        course.submitted(student, LAB).mkdir(parents=True)
        (course.submitted(student, LAB) / NOTEBOOK).write_text("exchange")
    assert collect(course, {"tests01_101_9001_a.ipynb": "one"}, CANVAS)["missing"] == ["s02"]
    assert work(course) == {"s01": "one", "s03": "exchange"}
    assert kept(course) == ["exchange", "one"]


def test_ids_last_from_lab_to_lab(course, second_lab):
    collect(course, {"s01 Test_11_assignsubmission_file/a.ipynb": "one"}, MOODLE)
    reshuffled = MOODLE.replace("Participant 11", "Participant 21").replace(
        "Participant 12", "Participant 11"
    )
    collect(course, {"s02 é Test_11_assignsubmission_file/a.ipynb": "two"}, reshuffled, second_lab)
    assert work(course, second_lab) == {"s02": "two"}


def test_a_roster_given_afterwards_keeps_the_ids(course, second_lab):
    collect(course, {"tests01_101_9001_a.ipynb": "one"})
    assert collect(course, {"tests01_101_9001_a.ipynb": "one"}, CANVAS)["missing"] == ["s02", "s03"]
    collect(course, {"tests01_101_9101_a.ipynb": "1", "tests02_102_9102_a.ipynb": "2"}, lab=second_lab)
    assert work(course, second_lab) == {"101": "1", "s02": "2"}


@pytest.mark.parametrize(
    ("names", "roster"),
    [
        (["s01_11_assignsubmission_file/", "s01_12_assignsubmission_file/"], None),
        (["s01_11_assignsubmission_file/", "s01_12_assignsubmission_file/"], "id,name\na,s01\n"),
        (["s01_11_assignsubmission_file/", "s02_12_assignsubmission_file/"], MOODLE.replace("s02@", "s01@")),
        (["s01_101_9001_", "s01_102_9002_"], "id,name\na,s01\nb,s01\n"),
        (["anon_aB3de_9001_", "LATE_anon_Ab3de_9002_"], None),
        (["s 01/", "s*01/", "S_01/", "s+01/"], None),
        (["s_2_101_9001_", "s_2_102_9002_"], None),
        (["s01_101_9001_102_9002_", "s02_102_9003_"], CANVAS),
    ],
)
def test_two_students_are_never_merged(course, names, roster):
    for _ in range(2):
        collect(course, {f"{name}a.ipynb": name for name in names}, roster)
        assert sorted(work(course).values()) == sorted(names)
    assert len({student.lower() for student in work(course)}) == len(names)
    assert not set("".join(work(course))) & set("*+ ")


def test_a_class_list_is_joined_by_name(course):
    done = collect(course, {"tests01e_101_9001_a.ipynb": "one"}, "id,name\na1,s01 é Test\na2,s02 Test\n")
    assert (work(course), done["missing"]) == ({"a1": "one"}, ["a2"])


@pytest.mark.parametrize("header", ["id,name,email", "student,name,email"])
def test_a_class_list_is_joined_to_usernames_through_its_emails(course, header):
    collect(
        course, {"Lab 0_s01_attempt_2026-01-30-15-00-00_a.ipynb": "one"}, f"{header}\n71,x,s01@example.edu"
    )
    assert work(course) == {"71": "one"}


def test_a_translated_worksheet(course):
    roster = "ID;Vollständiger Name;E-Mail-Adresse;Status;Bewertung;Bestwertung\n"
    roster += "Teilnehmer/in11;s01 Test;s01@example.edu;Abgegeben;;8,00\n"
    assert (
        collect(course, {"s01 Test_11_assignsubmission_file/a.ipynb": "1"}, roster)["students"]["s01"]["name"]
        == "s01 Test"
    )


def test_blackboard_receipts_settle_underscores_and_an_empty_attempt_replaces_nothing(course):
    stem = "Lab_0_s_01_attempt_2026-01-30-15-00-00"
    receipt = "Name: s01 Test (s_01)\r\nAssignment: Lab_0\r\n"
    empty = "Lab_0_s_01_attempt_2026-01-31-15-00-00.txt"
    done = collect(course, {f"{stem}_a.ipynb": "one", f"{stem}.txt": receipt, empty: receipt})
    assert (work(course), list(done["unmatched"])) == ({"s_01": "one"}, [empty])
    assert done["students"]["s_01"]["files"] == ["a.ipynb"]


def test_a_student_cannot_upload_their_own_time(course):
    collect(
        course, {"s01_LATE_101_9001_a.ipynb": "one", "s01_LATE_101_9002_timestamp.txt": "2020-01-01 00:00"}
    )
    assert not (course.submitted("101", LAB) / "timestamp.txt").exists()


def test_the_wrong_download_or_worksheet_is_refused(course, second_lab):
    assert "named for lab9_next" in collect(course, {"s01/lab9.ipynb": "", "s02/lab9.ipynb": ""}, fails=True)
    assert "afresh" in collect(course, {"s01_77_assignsubmission_file/a.ipynb": ""}, MOODLE, fails=True)
    assert "no work" in collect(course, {NOTEBOOK: ""}, fails=True)
    assert "not a zip" in collect(course, sheet(course, CANVAS), fails=True)
    assert "course itself" in collect(course, course.root, fails=True)
    assert work(course) == {}


def test_files_named_for_another_lab_are_taken_if_they_hold_this_one(course, second_lab):
    assert len(collect(course, {"s01/lab9.ipynb": notebook(), "s02/lab9.ipynb": notebook()})["students"]) == 2


def test_nothing_is_written_outside(course, tmp_path):
    link = zipfile.ZipInfo("s02/link.ipynb")
    link.external_attr = (stat.S_IFLNK | 0o777) << 16
    bad = ["../out.ipynb", "s01/../../../out.ipynb", f"{tmp_path}/out.ipynb", "s01\\..\\..\\out.ipynb"]
    odd = {"s01/a": "file", "s01/a/b": "folder", "s01/" + "é" * 300: "long", "s01/a.ipynb": "one"}
    before = set(tmp_path.rglob("*"))
    done = collect(course, {**dict.fromkeys(bad, "bad"), link: str(tmp_path), **odd})
    assert set(done["unmatched"]) == {*bad, link.filename}
    new = {path for path in set(tmp_path.rglob("*")) - before if path.is_file()}
    inside = {path for path in new if path.is_relative_to(course.submitted("s01", LAB))}
    assert {path.read_text() for path in inside} == set(odd.values())
    assert {path.name for path in new - inside if "attempts" not in path.parts} <= {
        "download.zip",
        f"{LAB}.json",
        f"{LAB}.json.bak",
        ".gradebook.lock",
        ".gitignore",
        "student_files.jsonl",
    }


@pytest.mark.parametrize("limit", ["MAX_FILES", "MAX_TOTAL_MB", "MAX_FILE_MB"])
def test_limits_refuse_before_anything_is_unpacked(course, monkeypatch, limit):
    monkeypatch.setattr(archive, limit, 1)
    monkeypatch.setattr(zipfile.ZipExtFile, "read", None)
    assert "limit of 1 " in collect(course, {"s01.ipynb": "", "s02.ipynb": "0" * 2_000_000}, fails=True)
    assert work(course) == {}


def test_a_damaged_zip_changes_nothing(course, tmp_path):
    with zipfile.ZipFile(tmp_path / "a.zip", "w") as download:
        download.writestr("s01.ipynb", "fine")
        download.writestr("s02.ipynb", "sound")
    path = sheet(course, (tmp_path / "a.zip").read_bytes().replace(b"sound", b"wrong"), "a.zip")
    assert "s02.ipynb is damaged" in collect(course, path, fails=True)
    assert work(course) == {}


@pytest.mark.parametrize(("stored", "cause"), [('{"format": 99}', "newer release"), ("[", "damaged")])
def test_a_stored_roster_that_cannot_be_read(course, stored, cause):
    collect(course, {"s01.ipynb": "one"})
    (course.root / "rosters" / f"{LAB}.json").write_text(stored)
    assert cause in collect(course, {"s01.ipynb": "two"}, fails=True)


@pytest.mark.parametrize("header", ["id", "username", "student id"])
def test_an_id_is_the_same_with_and_without_a_leading_hash(course, header):
    roster = f"{header},email\n#0071,s01@example.edu\n0072,s02@example.edu\n"
    collect(course, {"#0071.ipynb": "one", "#0072.ipynb": "two"}, roster)
    assert work(course) == {"0071": "one", "0072": "two"}
    collect(course, {"final.ipynb": "three"}, who=["final.ipynb=#0071"])
    assert work(course)["0071"] == "three"
