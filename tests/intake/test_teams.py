import zipfile

import pytest

from course.intake.present import hand_ins
from course.intake.roster import enrolled, teams
from tests.intake.mocks import (
    BLACKBOARD,
    BRIGHTSPACE,
    CANVAS,
    NOTEBOOK,
    POLICY,
    collect,
    configure,
    placed,
    questions,
    run,
    work,
)
from tests.publish.exporting import export, result, store
from tests.tiny import LAB

GROUPS = "group,student\nTeam A,s01\nTeam A,s02\n"
# Each team's group id is also the participant id of a member of the other.
FOLDERS = {"Team A_13_assignsubmission_file/a.ipynb": "A", "Team B_12_assignsubmission_file/a.ipynb": "B"}
BY_TEAM = {"s01": "A", "s02": "A", "s03": "B", "s04": "B"}


def worksheet(groups="AABB", header="Group", first=11):
    rows = (
        f'"Participant {first + i}","Test s0{i + 1}",s0{i + 1}@example.edu,Submitted,"{name}",,8.00,'
        '"Friday, 30 January 2026, 3:00 PM"\n'
        for i, name in enumerate("Default group" if group == "-" else f"Team {group}" for group in groups)
    )
    columns = f'Identifier,"Full name","Email address",Status,{header},Grade,"Maximum grade"'
    return f'{columns},"Last modified (submission)"\n{"".join(rows)}'


@pytest.mark.parametrize(
    "sheet", [worksheet(), worksheet(first=911), worksheet(header="Ryhmä")], ids=range(3)
)
def test_a_moodle_teams_work_goes_to_its_members(course, sheet):
    done = collect(course, FOLDERS, sheet)
    assert (work(course), done["unmatched"]) == (BY_TEAM, {})
    assert teams(course, LAB) == {student: f"Team {team}" for student, team in BY_TEAM.items()}
    before = placed(course)
    collect(course, FOLDERS, sheet)
    collect(course, FOLDERS)
    assert placed(course) == before


@pytest.mark.slow
def test_each_member_gets_the_grade_and_each_team_one_page(course):
    collect(course, FOLDERS, worksheet())
    store(course, s01=result(), s02=result(), s03=result(0), s04=result(0))
    run(course, "adjust", LAB, "s03", "--excuse", "--reason", "In hospital.")
    lines = export(course, template=worksheet())[1].decode().splitlines()
    assert [line.split(",")[5] for line in lines[1:]] == ["6", "6", "", "3"]
    said = run(course, "feedback", LAB, "--zip", "lms/feedback.zip").stderr
    with zipfile.ZipFile(course.root / "lms/feedback.zip") as archive:
        pages = {name: archive.read(name).decode() for name in archive.namelist()}
    assert pages.keys() == {*(name.replace("a.ipynb", f"{LAB}.html") for name in FOLDERS), f"s03/{LAB}.html"}
    assert [name for name, page in pages.items() if "In hospital" in page] == [f"s03/{LAB}.html"]
    assert "older Moodle" in said


def test_a_team_called_delta_is_not_taken_for_swedens_word_for_a_participant(course):
    folders = {name.replace("Team A", "Delta"): text for name, text in FOLDERS.items()}
    collect(course, folders, worksheet().replace("Team A", "Delta"))
    assert (work(course), questions(course)) == (BY_TEAM, {})


def test_before_moodle_4_1_each_member_has_a_folder(course):
    folders = {f"Team {t}-Test {s}_1{s[-1]}_assignsubmission_file_/a.ipynb": t for s, t in BY_TEAM.items()}
    collect(course, folders, worksheet())
    assert work(course) == BY_TEAM and len(teams(course, LAB)) == 4


@pytest.mark.slow
def test_teams_collected_without_their_worksheet_are_not_exported_and_can_be_put_right(course):
    collect(course, FOLDERS)
    store(course, **{"Team_A-13": result(), "Team_B-12": result(0)})
    assert "has teams" in export(course, template=worksheet(), fails=True)[0]
    collect(course, FOLDERS, worksheet())
    assert work(course) == BY_TEAM and sorted(enrolled(course, LAB)) == sorted(BY_TEAM)


def test_a_teams_folder_never_goes_to_the_participant_with_its_number(course):
    collect(course, FOLDERS, worksheet(header="Hidden").replace("Team ", ""))
    assert work(course) == {} and questions(course).keys() == BY_TEAM.keys()
    collect(course, FOLDERS, worksheet())
    assert (work(course), questions(course)) == (BY_TEAM, {})


@pytest.mark.parametrize("folder", ["Renamed_13", "Default group"])
def test_a_folder_of_no_known_team_goes_to_nobody_and_zeroes_nobody(course, folder):
    files = {"Team A_20_assignsubmission_file/a.ipynb": "A", f"{folder}_assignsubmission_file/a.ipynb": "?"}
    done = collect(course, files, worksheet("AA--"))
    assert (work(course), len(done["unmatched"])) == ({"s01": "A", "s02": "A"}, 1)
    assert teams(course, LAB).keys() == {"s01", "s02"}
    assert list(questions(course)) == ["s03", "s04"] and folder in questions(course)["s03"]


@pytest.mark.parametrize(
    ("prefix", "roster"),
    [
        ("teama_101_9001_", CANVAS),
        ("tests02é_102_9001_", CANVAS),
        ("Lab 0_Team A_attempt_2026-01-30-15-00-00_", BLACKBOARD),
        ("5-7 - Team A - s01 Test - Jan 30, 2026 300 PM/", BRIGHTSPACE),
        ("5-7 - Team A - Jan 30, 2026 300 PM/", BRIGHTSPACE),
        ("Team A_13_assignsubmission_file/", "id\ns01\ns02\ns03\n"),
        ("team-a/", CANVAS),
        ("s02/", CANVAS),
    ],
    ids=range(8),
)
@pytest.mark.parametrize("forgotten_at_first", [False, True])
def test_a_groups_file_serves_every_lms(course, prefix, roster, forgotten_at_first):
    if forgotten_at_first:
        collect(course, {prefix + NOTEBOOK: "A"}, roster, fails=prefix == "team-a/")
    done = collect(course, {prefix + NOTEBOOK: "A"}, roster, groups=GROUPS)
    assert (work(course), done["missing"], done["unmatched"]) == ({"s01": "A", "s02": "A"}, ["s03"], {})
    assert questions(course) == {} and list(enrolled(course, LAB)) == ["s01", "s02", "s03"]


def test_a_canvas_team_without_a_groups_file_is_named_and_nobody_is_zeroed(course):
    collect(course, {"teama_101_9001_a.ipynb": "A"}, CANVAS)
    assert list(questions(course)) == ["s02", "s03"] and "--groups" in questions(course)["s02"]
    store(course, s01=result())
    content = export(course, "--zeros", template=CANVAS)[1]
    assert [line.rpartition(",")[2] for line in content.decode().splitlines()[3:]] == ["6", "", ""]


def test_a_team_that_the_groups_file_lacks_is_named(course):
    files = {"teama_101_9001_a.ipynb": "A", "teamb_103_9002_a.ipynb": "B"}
    assert list(collect(course, files, CANVAS, groups=GROUPS)["unmatched"]) == ["teamb_103_9002_a.ipynb"]
    assert collect(course, None, who=["103=s03"])["unmatched"] == {}


@pytest.mark.parametrize("word", ["N/A", "-", "none", "No group", "–", "#N/A"])
def test_a_word_for_no_team_makes_no_team(course, word):
    groups = f"group,student\n{word},s01\n{word},s02\n"
    collect(course, {"s01.ipynb": "one", "s02.ipynb": "two"}, CANVAS, groups=groups)
    assert (work(course), teams(course, LAB)) == ({"s01": "one", "s02": "two"}, {})


def test_a_groups_file_with_no_rows_ends_the_teams(course):
    collect(course, {"s01.ipynb": "one"}, CANVAS, groups=GROUPS)
    collect(course, None, groups="group,student\n")
    assert work(course) == {"s01": "one"}


def test_namesakes_in_a_translated_worksheet_are_no_team(course):
    roster = "ID;Vollständiger Name;Status;Bewertung;Bestwertung\n"
    roster += "".join(f"Teilnehmer/in1{n};s01 Test;Abgegeben;;8,00\n" for n in "12")
    collect(course, {"s01 Test_11_assignsubmission_file/a.ipynb": "one"}, roster)
    assert len(work(course)) == 1 and teams(course, LAB) == {}


def test_canvass_own_export_of_a_group_set(course):
    groups = "name,canvas_user_id,user_id,login_id,sections,group_name\n"
    groups += "x,101,0071,s01,A,Team A\ny,102,0072,s02,A,team  a\nz,103,0073,s03,A,\n"
    collect(course, {"teama_101_9001_a.ipynb": "A"}, CANVAS, groups=groups)
    assert teams(course, LAB) == {"s01": "Team A", "s02": "Team A"}


@pytest.mark.parametrize(
    ("groups", "cause"),
    [
        ("A,s01\n", "group,student"),
        ("group,student\n0,s01\n0,s02\n", "If they work alone, write none"),
        ("group,student\nA,s09\n", "line 2: nobody is called 's09'"),
        ("group,student\nA,s01\nB,0071\n", "line 3: s01 is in both"),
        ("group,student\nA,s01\n,s02\n", "line 3: s02 has no group"),
    ],
)
def test_a_bad_groups_file_is_named_and_nothing_is_written(course, groups, cause):
    assert cause in collect(course, {"s01.ipynb": "A"}, CANVAS, groups=groups, fails=True)
    assert not (course.root / "rosters").exists()


def test_a_teams_file_stays_the_teams_when_its_uploader_moves_and_its_page_does_not_follow_them(course):
    files = {"teama_101_9002_a.ipynb": "A", "teamb_103_9001_a.ipynb": "B"}
    collect(course, files, CANVAS, groups=GROUPS + "Team B,s03\n")
    collect(course, None, groups="group,student\nTeam B,s01\nTeam A,s02\nTeam B,s03\n")
    assert (work(course), questions(course)) == ({"s01": "B", "s02": "A", "s03": "B"}, {})
    places = {student: each.place and each.place.prefix for student, each in hand_ins(course, LAB).items()}
    assert places == {"s01": "teamb_103_9001_", "s02": None, "s03": "teamb_103_9001_"}


def test_a_corrected_groups_file_takes_the_wrong_teams_work_away(course):
    files = {"teama_101_9002_a.ipynb": "A", "teamb_103_9001_a.ipynb": "B"}
    collect(course, files, CANVAS, groups=GROUPS + "Team B,s03\n")
    collect(course, files, groups="group,student\nTeam A,s01\nTeam B,s02\nTeam B,s03\n")
    assert work(course) == {"s01": "A", "s02": "B", "s03": "B"}
    assert collect(course, files, groups="group,student\nTeam A,s01\nTeam B,s03\n")["missing"] == ["s02"]


def test_emailed_work_of_one_member_becomes_the_teams_and_stays(course):
    download = {"teama_101_9001_a.ipynb": "first"}
    collect(course, download, CANVAS, groups=GROUPS)
    collect(course, {"s02.ipynb": "second"})
    collect(course, download)
    assert work(course) == {"s01": "second", "s02": "second"}


def test_members_with_different_undated_work_are_asked_about(course):
    files, groups = {"s01/a.ipynb": "one", "s02/a.ipynb": "two"}, GROUPS + "Team A,s03\n"
    collect(course, files, CANVAS, groups=groups)
    assert list(questions(course)) == ["s01", "s02", "s03"]
    assert work(course) == {"s01": "one", "s02": "two"}
    (course.submitted("s01", LAB) / "a.ipynb").write_text("two")
    assert collect(course, files)["unmatched"] == questions(course) == {}
    assert set(work(course).items()) == {("s01", "two"), ("s02", "two"), ("s03", "two")}


@pytest.mark.slow
def test_a_team_is_late_alike(course):
    configure(course, POLICY)
    stem = "Lab 0_{}_attempt_2026-02-0{}-09-00-00_a.ipynb"
    collect(course, {stem.format("s01", 1): "A", stem.format("s02", 3): "A"}, BLACKBOARD, groups=GROUPS)
    store(course, s01=result(), s02=result())
    assert [row["late_penalty"] for row in export(course)[1].values()] == ["1.6", "1.6", ""]
    run(course, "extend", LAB, "s02", "--until", "2026-02-01 10:00")
    assert [row["late_penalty"] for row in export(course)[1].values()] == ["0.0", "0.0", ""]
