"""Decisions stay with the work, whatever happens to teams, ids and the gradebook."""

import shutil
from dataclasses import replace

import pytest

from course.errors import CourseError
from course.gradebook import seal, students
from course.gradebook.book import Book
from course.gradebook.decisions import Way, decisions_path
from course.gradebook.sending import may_go, record_sent
from course.gradebook.standings import standings
from course.intake.roster import Student, save_roster
from tests.gradebook import helpers
from tests.gradebook.helpers import mark, nbgrader_scores
from tests.intake.mocks import POLICY, configure
from tests.marking.conftest import course, graded_once  # noqa: F401
from tests.marking.helpers import (
    items,
    merge,
    page_sheet,
    plain_sheet,
    result,
    run,
    scores,
    standing,
    store,
    waits,
    write_pages,
)
from tests.tiny import LAB


def work_of(author):
    made = result(f"By {author}.", "")
    made.puzzles["mean"].code = f"def mean(): '{author}'"
    return made


def regroup(folder, **teams):
    """Each student gets their team's work, or their own."""
    students = ("s01", "s02", "s03", "s04")
    team_of = {student: team for team, members in teams.items() for student in members.split()}
    save_roster(folder, LAB, {student: Student(team=team_of.get(student, "")) for student in students})
    store(folder, **{student: work_of(team_of.get(student, student)) for student in students})


def zero(folder, student, reason, *options):
    run(folder, "adjust", LAB, student, "--puzzle", "mean", "--points", 0, "--reason", reason, *options)


def totals(folder):
    return {s.student: "excused" if s.excused else s.total for s in standings(folder, LAB)}


@pytest.mark.parametrize("where", ["file", "formgrader"])
def test_a_mark_does_not_follow_a_student_to_another_team(course, where):
    regroup(course, A="s01 s02", B="s03")
    sheet = plain_sheet(course, "s01,why,2,For team A.")
    merge(course, sheet) if where == "file" else mark(course, "s01", "why", 2, comment="For team A.")
    regroup(course, A="s02 s04", B="s01 s03")
    assert {student: (item.score, item.comment) for student, item in items(course).items()} == {
        "s01": (None, ""),
        "s02": (2, "For team A."),
        "s03": (None, ""),
        "s04": (2, "For team A."),
    }
    assert nbgrader_scores(course) == {"s01": 6, "s02": 8, "s03": 6, "s04": 8}
    if where == "file":
        assert "changed after it was marked" in merge(course, sheet, fails=True)


def test_a_teams_adjustment_stays_with_its_work_and_a_personal_one_with_its_student(course):
    regroup(course, A="s01 s02 s03")
    zero(course, "s03", "Copied.")
    run(course, "adjust", LAB, "s01", "--bonus", 1, "--reason", "Private.", "--alone")
    regroup(course, A="s01 s02 s04")
    assert totals(course) == {"s01": 4, "s02": 3, "s03": 6, "s04": 3}
    assert not any("OTHER_WORK" in reasons for reasons in waits(course).values())
    team = standing(course, "s01").as_team
    assert (team.total, team.adjustments, team.puzzles["mean"].reason) == (3, (), "Copied.")

    store(course, **dict.fromkeys(("s01", "s02", "s04"), work_of("A, again")))
    assert [student for student, reasons in waits(course).items() if "OTHER_WORK" in reasons] == [
        "s01",
        "s02",
        "s04",
    ]


def test_a_kept_adjustment_belongs_to_the_work_that_it_was_kept_for(course):
    regroup(course, A="s01 s02")
    zero(course, "s01", "Copied.")
    run(course, "adjust", LAB, "s01", "--bonus", 1, "--reason", "A find.")
    store(course, s01=work_of("s01"), s02=work_of("s01"))
    run(course, "adjust", LAB, "s01", "s02", "--accept", "--reason", "Unchanged.")
    assert run(course, "adjust", LAB, "--list").count("Unchanged.") == 2
    assert (totals(course)["s02"], waits(course)["s02"]) == (4, {"UNMARKED"})
    regroup(course, A="s02")
    assert (totals(course)["s01"], totals(course)["s02"]) == (4, 6)


def test_each_member_of_a_team_that_is_gone_keeps_or_loses_its_adjustment_alone(course):
    regroup(course, A="s01 s02")
    zero(course, "s01", "Copied.")
    regroup(course)
    run(course, "adjust", LAB, "s01", "--accept")
    assert ("OTHER_WORK" in waits(course)["s01"], "OTHER_WORK" in waits(course)["s02"]) == (False, True)
    run(course, "adjust", LAB, "s02", "--undo")
    assert (totals(course)["s01"], totals(course)["s02"]) == (3, 6)


def test_who_joins_a_students_work_gets_its_score_but_not_the_private_reason(course):
    regroup(course)
    zero(course, "s01", "Private.")
    save_roster(course, LAB, {student: Student(team="A") for student in ("s01", "s02")})
    store(course, s02=work_of("s01"))
    views = [standing(course, "s01"), standing(course, "s01").as_team, standing(course, "s02")]
    assert [(s.total, s.puzzles["mean"].reason) for s in views] == [(3, "Private."), (3, ""), (3, "")]


def test_the_same_files_from_another_student_are_other_work(course):
    store(course, s01=work_of("s01"), s02=work_of("s01"))
    zero(course, "s02", "Copied.")
    merge(course, plain_sheet(course, "s01,why,2,"))
    assert (totals(course)["s01"], totals(course)["s02"], scores(course)["s02"]) == (8, 3, None)


def decide(folder):
    regroup(folder, A="s01 s02")
    merge(folder, plain_sheet(folder, "s01,why,2,"))
    mark(folder, "s03", "why", 1)
    mark(folder, "s03", "test_total", 0.5, extra=0.25)
    zero(folder, "s01", "Copied.")
    run(folder, "adjust", LAB, "s04", "--excuse", "--reason", "Away.")
    return {"s01": 5, "s02": 5, "s03": 5.75, "s04": "excused"}


@pytest.mark.parametrize("left", [None, 0, 9000], ids=["deleted", "empty", "cut short"])
def test_decisions_outlive_the_gradebook_and_staff_are_told(course, left):
    expected = decide(course)
    course.gradebook.write_bytes(course.gradebook.read_bytes()[:left])
    if left:
        with pytest.raises(CourseError, match="damaged.*Move it away"):
            standings(course, LAB)
    if left != 0:
        course.gradebook.unlink()
    regroup(course, A="s01 s02")
    assert totals(course) == expected and list(waits(course).values()) == [{"GRADEBOOK_LOST"}] * 4
    run(course, "adjust", LAB, "--everyone", "--accept")
    assert waits(course) == {} and nbgrader_scores(course)["s03"] == 5.75


def test_an_older_gradebook_undoes_no_later_decision(course):
    mark(course, "s01", "test_mean", 1)
    backup = course.gradebook.read_bytes()
    zero(course, "s01", "Copied.")
    course.gradebook.write_bytes(backup)
    assert totals(course)["s01"] == 3 and "GRADEBOOK_LOST" in waits(course)["s01"]


def test_without_the_decisions_formgraders_scores_are_kept_and_nothing_is_final(course):
    expected = decide(course)
    decisions_path(course, LAB).write_text("{")
    with pytest.raises(CourseError, match=f"{LAB}.json is damaged"):
        standings(course, LAB)
    decisions_path(course, LAB).unlink()
    assert totals(course) == expected | {"s04": 6}
    assert all("GRADEBOOK_LOST" in waits(course)[student] for student in expected)


def test_losing_the_decisions_does_not_make_an_outdated_mark_count(course):
    mark(course, "s01", "why", 2, comment="For the first answer.")
    store(course, s01=result("Another answer.", ""))
    decisions_path(course, LAB).unlink()
    run(course, "adjust", LAB, "--everyone", "--accept")
    assert (scores(course)["s01"], waits(course)["s01"]) == (None, {"UNMARKED"})


def test_a_renamed_student_keeps_their_decisions_extension_and_seal(course):
    course = configure(course, POLICY)
    regroup(course)
    sealed = work_of("s03")
    sealed.puzzles["mean"].sealed = True
    store(course, s03=sealed)
    record_sent(course, LAB, [standing(course, "s03")], Way.GRADE, "a test")
    run(course, "extend", LAB, "s03", "--until", "2026-02-03 23:59")
    run(course, "adjust", LAB, "s03", "--bonus", 1, "--reason", "A find.")
    mark(course, "s03", "why", 2)
    for _ in range(2):
        students.rename(course, "s03", "t03")
    (course.root / "submitted" / "s03").rename(course.root / "submitted" / "t03")
    renamed = standing(course, "t03")
    assert (renamed.total, renamed.lateness.extended, list(renamed.sent)) == (9, True, [Way.GRADE])
    assert list(seal.records(course, LAB)) == ["t03"] and "s03" not in decisions_path(course, LAB).read_text()


def test_erasing_a_member_leaves_the_team_its_marks_merged_or_not(course):
    regroup(course, A="s01 s02")
    store(course, **dict.fromkeys(("s01", "s02"), result("Ours.", "Ours too.")))
    sheet = page_sheet(course, write_pages(course)[0], {"s01": "yes yes no"})
    mark(course, "s01", "how", 3)
    zero(course, "s01", "Private.", "--alone")
    students.forget(course, "s01")
    shutil.rmtree(course.root / "submitted" / "s01")
    save_roster(course, LAB, {"s02": Student(team="A")})
    with Book(course) as book:
        book.run("DELETE FROM student WHERE id = 's01'")
    merge(course, sheet)
    assert totals(course)["s02"] == 6 + 1.5 + 3
    assert not any(word in decisions_path(course, LAB).read_text() for word in ("s01", "Private."))


def test_erasing_a_member_leaves_the_team_what_was_decided_for_its_work_before_it_was_a_team(course):
    regroup(course)
    mark(course, "s01", "how", 3)
    zero(course, "s01", "Private.")
    save_roster(course, LAB, {"s01": Student(team="A"), "s02": Student(team="A")})
    store(course, s02=work_of("s01"))
    before = scores(course, "how")["s02"], totals(course)["s02"]
    students.forget(course, "s01")
    shutil.rmtree(course.root / "submitted" / "s01")
    save_roster(course, LAB, {"s02": Student(team="A")})
    assert (scores(course, "how")["s02"], totals(course)["s02"]) == before == (3, 6)
    assert not any(word in decisions_path(course, LAB).read_text() for word in ("s01", "Private."))


def sealed(author, why=""):
    made = result(why, "")
    made.puzzles["mean"].sealed, made.puzzles["mean"].answer_digest = True, author
    return made


def send(folder, way):
    going = [s for s in map(may_go, standings(folder, LAB)) if s.final]
    return going, record_sent(folder, LAB, going, way, "a test")


def test_accepting_a_newcomers_review_leaves_the_sealed_scores_of_the_team(course):
    regroup(course, A="s01 s02")
    store(course, s01=sealed("first"), s02=sealed("first"))
    send(course, Way.GRADE)
    regroup(course, A="s01 s02 s03")
    store(course, **dict.fromkeys(("s01", "s02", "s03"), sealed("second")))
    said = run(course, "status", LAB)
    assert "s03 --puzzle mean --points X --reason TEXT --alone" in said and "s03 --accept" not in said
    run(course, "adjust", LAB, "s03", "--accept")
    assert [totals(course)[student] for student in ("s01", "s02", "s03")] == [6, 6, 3]
    assert "TEAM_SEAL" in waits(course)["s03"]


def test_accepting_a_review_leaves_the_score_that_a_team_mate_has(course):
    regroup(course, A="s01 s02")
    held = work_of("A")
    held.puzzles["mean"].outcome, held.puzzles["mean"].credit = "needs_review", 0.5
    store(course, s01=held, s02=held)
    zero(course, "s01", "Private.", "--alone")
    run(course, "adjust", LAB, "s02", "--accept")
    assert (totals(course)["s01"], totals(course)["s02"]) == (3, 4.5)


@pytest.mark.parametrize("decision", [["--excuse"], ["--alone", "--total", 1]])
def test_a_member_who_is_final_alone_shows_nothing_of_work_that_waits_and_spends_no_seal(course, decision):
    regroup(course, A="s01 s02")
    store(course, **dict.fromkeys(("s01", "s02"), sealed("first", "Not marked yet.")))
    run(course, "adjust", LAB, "s02", *decision, "--reason", "Away.")
    going, spent = send(course, Way.FEEDBACK)
    assert ([(s.student, s.items) for s in going], spent) == ([("s02", {})], 0)
    assert not standing(course, "s02").changed_since(Way.FEEDBACK)

    merge(course, plain_sheet(course, "s01,why,2,"))
    assert standing(course, "s02").changed_since(Way.FEEDBACK) and send(course, Way.FEEDBACK)[1] == 2


def test_accepting_new_work_does_not_accept_a_borrowed_login(course):
    regroup(course)
    store(course, s01=result("", ""))
    send(course, Way.FEEDBACK)
    borrowed = sealed("second")
    borrowed.puzzles["total"].login = "s02"
    store(course, s01=borrowed)
    for left in ({"NEW_WORK", "LOGIN"}, {"LOGIN"}):
        assert waits(course)["s01"] == left
        run(course, "adjust", LAB, "s01", "--accept")
    assert "s01" not in waits(course)


def test_a_mark_reaches_the_answer_that_the_page_showed_after_its_first_author_moved(course):
    regroup(course, A="s01 s02", B="s03")
    sheet = page_sheet(course, write_pages(course)[0], {"s01": "yes yes yes"})
    regroup(course, A="s02", B="s01 s03")
    merge(course, sheet)
    assert scores(course) == {"s01": None, "s02": 2, "s03": None, "s04": None}


def test_a_total_for_a_student_with_no_file_does_not_reach_a_new_team_mate(course):
    save_roster(course, LAB, {"s05": Student(), "s06": Student()})
    run(course, "adjust", LAB, "s05", "--total", 7, "--reason", "An oral exam.")
    save_roster(course, LAB, {"s05": Student(team="A"), "s06": Student(team="A")})
    assert (totals(course)["s05"], totals(course)["s06"]) == (7, None)


def test_a_second_lowest_score_for_everyone_lowers_nobody(course):
    store(course, s01=replace(helpers.result(mean=0), written={"why": "", "how": ""}))
    for points in (3, 1):
        run(course, "adjust", LAB, "--everyone", "--puzzle", "mean", "--points", points, "--reason", "Ours.")
    assert totals(course)["s01"] == 6
