"""Rosters as earlier releases stored them."""

import json

import pytest

from course.intake.present import hand_ins
from course.intake.roster import read_roster, roster_path
from course.intake.submitted import digest_of, kept
from tests.intake.mocks import CANVAS, collect, configure, questions, rows_by, run, work
from tests.released.frozen import LABS, frozen_course
from tests.tiny import LAB


@pytest.mark.parametrize("format", LABS)
def test_working_it_all_out_afresh_changes_nobodys_work_and_keeps_every_attempt(tmp_path, format):
    course = frozen_course(format, tmp_path / "course")
    for lab in LABS[format]:
        before = work(course, lab), repr(hand_ins(course, lab))
        done = collect(course, None, lab=lab)
        assert not any(student["changed"] for student in done["students"].values())
        assert (work(course, lab), repr(hand_ins(course, lab))) == before and questions(course, lab) == {}
        for attempt in read_roster(course, lab).attempts:
            assert (kept(course, lab, attempt.digest) / attempt.files[0]).is_file()


def attempt(text, prefix, team=""):
    digest, serial = digest_of({"a.ipynb": text.encode()}), int(prefix.split("_")[2])
    return {
        "digest": digest,
        "files": ["a.ipynb"],
        "lms": "canvas",
        "prefix": prefix,
        "serial": serial,
        "team": team,
    }


def store(course, **students):
    """Each is a team, and the attempts by their text. The last lies in submitted/."""
    records = {}
    for student, (team, attempts) in students.items():
        keys = {"login": student, "canvas": f"1{student[1:]}"}
        records[student] = {"name": f"Test, {student}", "keys": keys, "listed": True, "team": team}
        records[student] |= {"attempts": [attempt(text, *rest) for text, rest in attempts.items()]}
        records[student] |= {} if attempts else {"unclaimed": "final.ipynb"}
        for number, text in enumerate(attempts, 1):
            earlier = course.root / "attempts" / student / LAB / str(number)
            (folder := course.submitted(student, LAB) if number == len(attempts) else earlier).mkdir(
                parents=True
            )
            (folder / "a.ipynb").write_text(text)
    roster_path(course, LAB).parent.mkdir()
    roster_path(course, LAB).write_text(json.dumps({"format": 2, "students": records}))


def test_a_team_that_holds_an_outsiders_work_waits_and_gets_its_own_back(course):
    own, outsiders = "tests01_101_9001_", "tests03_103_9002_"
    store(
        course,
        s01=("A", {"ours": [own], "theirs": [outsiders, "A"]}),
        s02=("A", {"theirs": [outsiders, "A"]}),
        s03=("", {"theirs": [outsiders]}),
    )
    assert list(questions(course)) == ["s01", "s02"]
    collect(course, None)
    assert (work(course), questions(course)) == ({"s01": "ours", "s02": "ours", "s03": "theirs"}, {})


def test_a_team_that_holds_another_teams_file_waits(course):
    moved = "teama_101_9002_"
    store(
        course,
        s01=("Team B", {"A": [moved]}),
        s02=("Team A", {"A": [moved, "Team A"]}),
        s03=("Team B", {"B": ["teamb_103_9001_"], "A": [moved, "Team B"]}),
    )
    assert list(questions(course)) == ["s01", "s03"]
    collect(course, None)
    assert (work(course), questions(course)) == ({"s01": "B", "s02": "A", "s03": "B"}, {})


def test_a_file_that_was_only_named_still_holds_the_student_until_it_is_collected(course):
    store(course, s01=("", {"one": ["tests01_101_9001_"]}), s02=("", {}))
    for _ in range(2):
        assert list(questions(course)) == ["s02"]
        collect(course, None)
    collect(
        course, {"tests01_101_9001_a.ipynb": "one", "final.ipynb": "two"}, CANVAS, who=["final.ipynb=s02"]
    )
    assert (work(course), questions(course)) == ({"s01": "one", "s02": "two"}, {})


def test_a_copy_that_lost_its_file_times_does_not_count_as_collected_after_an_extension(tmp_path):
    course, lab = frozen_course(2, tmp_path / "course"), "lab1_splits"  # Its last work came on 2 February.
    run(course, "extend", lab, "s04", "--until", "2026-02-03 23:59")

    def totals():
        run(course, "export", lab, "--zeros", "--out", "grades.csv")
        return {
            student: row["total"] for student, row in rows_by(course.root / "grades.csv", "student").items()
        }

    before = totals()
    assert before["s04"] == "" and before["s01"] != ""
    collect(course, course.root / "submitted", lab=lab)
    after = totals()
    assert (after["s04"], after["s01"]) == ("0.0", before["s01"])


def test_a_lab_with_no_times_waits_until_its_first_download_is_collected_again(tmp_path):
    course, lab = frozen_course(2, tmp_path / "course"), "lab4_tfidf"  # From Canvas.
    settings = (course.root / "course.toml").read_text()
    course = configure(course, f"{settings}\n[labs.{lab}]\ndue = 2026-02-20 23:59:00\n")
    assert "Next: course collect lab4" in run(course, "status", lab).stdout
    download = {
        record.prefix + record.attachment: (course.submitted(student, lab) / record.files[0]).read_bytes()
        for student, each in hand_ins(course, lab).items()
        if (record := each.place)
    }
    done = collect(course, download, lab=lab)
    assert not any(student["changed"] for student in done["students"].values())
    run(course, "export", lab, "--out", "grades.csv")
    now, then = (rows_by(course.root / name, "student") for name in ("grades.csv", f"expected/{lab}.csv"))
    assert {s: row["total"] for s, row in now.items()} == {s: row["total"] for s, row in then.items()}
