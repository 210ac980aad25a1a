from datetime import datetime

import pytest

from course.errors import CourseError
from course.folder import Course
from course.gradebook import students
from course.gradebook.book import Book
from course.gradebook.deadlines import Deadlines
from course.gradebook.late_policy import read_policy
from course.gradebook.standings import standings
from course.migrations import gradebook as migrations
from tests.gradebook.helpers import gradebook
from tests.intake.conftest import course, second_lab  # noqa: F401
from tests.intake.mocks import CANVAS, MOODLE, POLICY, collect, configure, run
from tests.tiny import LAB

BLACKBOARD_LATE = {"Lab 0_s01_attempt_2026-01-31-09-00-00_a.ipynb": "one"}


def lateness(course, student="s01"):
    return next(s.lateness for s in standings(Course(course.root), LAB) if s.student == student)


@pytest.mark.parametrize(
    ("submitted", "percent"),
    [
        ("2026-01-31 04:59:00Z", 0),
        ("2026-01-31 05:14:00Z", 0),
        ("2026-01-31 05:14:01Z", 10),
        ("2026-02-01 04:59:00Z", 10),
        ("2026-02-01 04:59:01Z", 20),
        ("2026-03-01 00:00:00Z", 50),
    ],
)
@pytest.mark.parametrize("due", ["2026-01-30 23:59:00", '"2026-01-30 23:59"', "2026-01-31T05:59:00+01:00"])
def test_penalty_by_day_begun(course, due, submitted, percent):
    policy = read_policy(configure(course, POLICY.replace("2026-01-30 23:59:00", due)), LAB)
    judged = policy.judge(datetime.fromisoformat(submitted), flagged=False)
    assert (judged.percent, judged.late) == (percent, percent > 0)


@pytest.mark.parametrize(
    ("old", "new", "named"),
    [
        ("grace_minutes", "grace_minute", "late.grace_minute is not a setting. Did you mean grace_minutes"),
        ("day = 10", 'day = "10%"', "late.percent_per_day"),
        ("day = 10", "day = -1", "late.percent_per_day"),
        ("percent = 50", "percent = nan", "late.max_percent"),
        ("New_York", "NewYork", "late.timezone .*America/New_York"),
        ("America/New_York", "EST", "late.timezone"),
        ("timezone", "# timezone", f"labs.{LAB}.due has no time zone"),
        (" 23:59:00", "", f"labs.{LAB}.due .* time of day"),
        ("2026-01-30 23:59:00", '"01/02/2026 23:59"', f"labs.{LAB}.due"),
        ("2026-01-30 23:59:00", "2026-11-01 01:30:00", "clocks change"),
        (LAB, "lab0_tinny", "labs.lab0_tinny is not a lab"),
        ("due", "extensions.s01 = 3\ndue", f"labs.{LAB}.extensions.s01"),
    ],
)
def test_a_mistake_is_named_with_its_key(course, old, new, named):
    with pytest.raises(CourseError, match=named):
        Deadlines(configure(course, POLICY.replace(old, new)), LAB)


def test_zoneless_stamps_need_a_zone_and_follow_it_without_collecting_again(course):
    assert "no zone" in collect(course, BLACKBOARD_LATE)["notes"][-1]
    configure(course, "[labs.lab0]\ndue = 2026-01-31 08:00:00Z")
    with pytest.raises(CourseError, match="late.timezone is needed"):
        lateness(course)
    configure(course, '[labs.lab0]\ndue = 2026-01-31 08:00:00Z\ntimezone = "Europe/Paris"')
    assert not lateness(course).late
    configure(course, POLICY)
    assert (
        lateness(course).text
        == "9 hours 1 minute late (due 2026-01-30 23:59 EST): 10% of the lab's points off."
    )


def test_late_without_a_time_is_reported_until_staff_give_one(course):
    configure(course, POLICY)
    download = {"s01_LATE_101_9001_a.ipynb": "one"}
    collect(course, download, CANVAS)
    assert (lateness(course).late, lateness(course).by, lateness(course).percent) == (True, None, 0)
    (course.submitted("s01", LAB) / "timestamp.txt").write_text("2026-02-01 12:00:00 UTC\n")
    collect(course, download)
    assert lateness(course).percent == 20
    (course.submitted("s01", LAB) / "timestamp.txt").write_text("2026-02-01 12:00:00 PST\n")
    with pytest.raises(CourseError, match="timestamp.txt holds"):
        lateness(course)


def test_an_old_worksheet_does_not_date_new_work(course):
    configure(course, POLICY)
    collect(course, {"s01_11_assignsubmission_file/a.ipynb": "old"}, MOODLE)
    collect(course, {"s01_11_assignsubmission_file/a.ipynb": "new"}, MOODLE)
    assert lateness(course).submitted is None


@pytest.mark.parametrize(
    "more", ["", "extensions = {s09 = 2026-02-05 10:00:00}\n", "[limits]\nseconds = 3\n"]
)
def test_extensions_before_and_after_submitting(course, more):
    configure(course, POLICY + more)
    assert "No roster has" in run(course, "extend", "lab0", "s01", "--until", "2026-01-31 08:00").stdout
    collect(course, BLACKBOARD_LATE, CANVAS)
    assert lateness(course).text.startswith("1 hour late")
    run(course, "extend", "lab0", "0071", "--until", "2026-01-31 09:00")
    run(course, "extend", "lab0", "s.08", "--until", "2026-02-01T09:00Z")
    assert lateness(course).text == "On time, with an extension."
    assert (course.root / "course.toml").read_text() == POLICY + more
    stored = (course.root / "rosters" / "extensions" / f"{LAB}.json").read_text()
    assert stored.count("s01") == 1 and "s.08" in stored


def test_an_extension_never_brings_the_due_date_forward(course):
    collect(course, BLACKBOARD_LATE)
    configure(course, POLICY.replace("01-30", "02-20") + "extensions.s01 = 2026-01-31 08:00:00")
    assert not lateness(course).late


def test_a_bad_extension_leaves_the_settings_alone(course):
    assert (
        "due is not set"
        in run(course, "extend", LAB, "s01", "--until", "2026-02-01 09:00Z", fails=True).stderr
    )
    configure(course, POLICY)
    for until, cause in {
        "tomorrow": "time of day",
        "2026-02-01": "time of day",
        "2025-02-01 09:00": "before",
    }.items():
        assert cause in run(course, "extend", LAB, "s01", "--until", until, fails=True).stderr
    assert (course.root / "course.toml").read_text() == POLICY


@pytest.mark.parametrize(
    ("due", "submitted", "percent"),
    [
        ("2026-10-31", "2026-11-01 23:30-05:00", 10),
        ("2026-10-31", "2026-11-01 23:59-05:00", 10),
        ("2026-10-31", "2026-11-02 00:00-05:00", 20),
        ("2026-10-29", "2026-11-02 23:30-05:00", 40),
        ("2026-03-07", "2026-03-09 00:30-04:00", 10),
        ("2026-03-07", "2026-03-09 01:00-04:00", 20),
    ],
)
def test_a_change_of_the_clocks_never_costs_a_day(course, due, submitted, percent):
    policy = read_policy(configure(course, POLICY.replace("2026-01-30", due)), LAB)
    assert policy.judge(datetime.fromisoformat(submitted), flagged=False).percent == percent


def test_a_due_date_set_in_formgrader_counts_unless_the_settings_have_one(course):
    configure(course, POLICY.partition("[labs")[0])
    collect(course, BLACKBOARD_LATE)
    with Book(course) as book:
        book.sync(LAB)
    with gradebook(course) as book:
        book.update_or_create_assignment(LAB, duedate="2026-01-30 12:00:00 UTC")
    assert lateness(course).text.startswith("1 day 2 hours late (due 2026-01-30 07:00 EST): 20%")
    run(course, "extend", LAB, "s01", "--until", "2026-01-31 08:00")
    assert lateness(course).percent == 10
    (warning,) = Deadlines(configure(course, POLICY), LAB).warnings()
    assert "formgrader has lab0_tiny due at 2026-01-30 12:00 UTC" in warning
    configure(course, "format = 1\n")
    assert lateness(course).percent == 0


@pytest.mark.parametrize(
    "written",
    [
        f"[labs.{LAB}.extensions]\ns01 = 2026-01-31 09:00:00\n0072 = 2026-02-02 09:00:00\n",
        "extensions = {s01 = 2026-01-31 09:00:00, 0072 = 2026-02-02 09:00:00}\n",
        "extensions.s01 = 2026-01-31 09:00:00\nextensions.0072 = 2026-02-02 09:00:00\n",
    ],
    ids=["section", "inline", "dotted"],
)
@pytest.mark.parametrize("step", ["move", "forget", "replace"])
def test_extensions_in_the_settings_count_and_can_leave_them(course, written, step):
    collect(course, BLACKBOARD_LATE, CANVAS)
    configured = configure(course, POLICY + written)
    before = lateness(course), lateness(course, "s02")
    assert before[0].text == "On time, with an extension."
    assert migrations.without_extensions(POLICY + written).strip() == POLICY.strip()
    if step == "move":
        migrations.move_out_of_settings(configured)
        assert (lateness(course), lateness(course, "s02")) == before
        assert (course.root / "course.toml").read_text().strip() == POLICY.strip()
        students.forget(Course(course.root), "s02")
    elif step == "forget":
        students.forget(configured, "s02")
    else:
        run(course, "extend", LAB, "s02", "--until", "2026-01-30 23:59")
    assert lateness(course) == before[0] and not lateness(course, "s02").extended
    assert "0072" not in (course.root / "course.toml").read_text()


def test_damaged_extensions_are_named(course):
    configure(course, POLICY)
    run(course, "extend", LAB, "s01", "--until", "2026-02-01 09:00")
    (course.root / "rosters" / "extensions" / f"{LAB}.json").write_text(
        '{"format": 1, "until": {"s01": "x"}}'
    )
    with pytest.raises(CourseError, match="damaged.*course extend"):
        lateness(course)


@pytest.mark.parametrize(("time", "percent"), [("2026-01-31 02:00", 10), ("2026-01-31 02:00:00.000 UTC", 0)])
def test_a_timestamp_without_a_zone_is_in_the_zone_of_the_course(course, time, percent):
    course = configure(course, POLICY)
    collect(course, {"s01/a.ipynb": "work", "s01/timestamp.txt": time, "s02/a.ipynb": "work"})
    (course.submitted("s02", LAB) / "timestamp.txt").write_text(time)
    assert [Deadlines(course, LAB).lateness(student).percent for student in ("s01", "s02")] == [percent] * 2
