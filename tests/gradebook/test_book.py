import contextlib
import json
import sqlite3
import subprocess
import sys
from dataclasses import replace
from datetime import datetime

import nbformat
import pytest
import sqlalchemy
from alembic.script import ScriptDirectory
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from nbconvert.filters import markdown2html
from nbgrader import api, dbutil, utils
from nbgrader.nbgraderformat import MetadataValidator

from course.errors import CourseError
from course.gradebook.autograded import graded_notebook
from course.gradebook.book import Book
from course.gradebook.standings import standings
from course.intake.roster import Student, save_roster
from course.results import Loss, Result
from tests.gradebook.helpers import (
    editing_source,
    gradebook,
    mark,
    nbgrader_scores,
    result,
    set_points,
    store,
    stored,
)
from tests.tiny import LAB, cell, notebook, submit


def marks(course):
    """Each score, extra credit and comment that staff gave and that counts, by student and name."""
    found = {
        (s.student, name): (item.manual_score, item.extra_credit, item.comment)
        for s in standings(course, LAB)
        for name, item in s.items.items()
    }
    return {key: given for key, given in found.items() if given != (None, None, "")}


def waiting(course, student="s01"):
    with gradebook(course) as book:
        grades = book.find_submission_notebook(LAB, LAB, student).grades
        return sorted(grade.name for grade in grades if grade.needs_manual_grade)


def test_nbgrader_reads_what_was_stored(course):
    submit(course, "s01", b"2026-01-30 15:00:00.000000 UTC", "timestamp.txt")
    store(course, "s01", result(mean=0.5))
    assert stored(course) == {"s01": result(mean=0.5)}
    with gradebook(course) as book:
        work = book.find_submission(LAB, "s01")
        assert (work.score, work.max_score, work.timestamp) == (4.5, 8, datetime(2026, 1, 30, 15))
    assert course.autograded("s01", LAB).with_name("timestamp.txt").read_text().startswith("2026-01-30")


def tables(path):
    """Each of nbgrader's tables: its columns, its unique keys and its links."""
    queries = (
        """name, type, "notnull", dflt_value, pk FROM pragma_table_info(?1)""",
        "group_concat(c.name) FROM pragma_index_list(?1) i, pragma_index_info(i.name) c GROUP BY i.name",
        """ "from", "table", "to" FROM pragma_foreign_key_list(?1)""",
    )
    with contextlib.closing(sqlite3.connect(path)) as database:
        names = "SELECT name FROM sqlite_master WHERE type = 'table' AND name NOT LIKE 'held_out%'"
        return {
            name: [set(database.execute(f"SELECT {query}", (name,))) for query in queries]
            for (name,) in database.execute(names).fetchall()
        }


def test_the_tables_are_those_that_nbgrader_would_make(course, tmp_path):
    store(course, "s01", result())
    engine = sqlalchemy.create_engine(f"sqlite:///{tmp_path}/theirs.db")
    api.Base.metadata.create_all(engine)
    engine.dispose()
    ours = tables(course.gradebook)
    assert ours.pop("alembic_version") and ours == tables(tmp_path / "theirs.db")
    with Book(course) as book:
        stamps = book.run("SELECT version_num FROM alembic_version")
    assert stamps == [(ScriptDirectory(dbutil.ALEMBIC_DIR).get_current_head(),)]


def test_each_cell_is_recorded_as_nbgrader_would_record_it(course):
    store(course, "s01", result())
    cells = [nbformat.from_dict(raw) for raw in course.read(LAB).cells if "nbgrader" in raw["metadata"]]
    with gradebook(course) as book:
        saved = book.find_notebook(LAB, LAB)
        for rows, test in {
            "grade": utils.is_grade,
            "task": utils.is_task,
            "solution": utils.is_solution,
        }.items():
            names = {each.metadata.nbgrader.grade_id for each in cells if test(each)}
            assert names and {row.name for row in getattr(saved, f"{rows}_cells")} == names
        for each in cells:
            row = book.find_source_cell(each.metadata.nbgrader.grade_id, LAB, LAB)
            each.source = row.source
            assert (row.locked, row.checksum) == (utils.is_locked(each), utils.compute_checksum(each))
            assert "BEGIN SOLUTION" not in row.source


def test_nbgraders_own_steps_get_each_check_with_its_grader(course):
    with editing_source(course) as cells:
        cells["test_mean"]["source"] = "".join(cells["test_mean"]["source"]).partition("### BEGIN HIDDEN")[0]
    store(course, "s01", result())
    with gradebook(course) as book:
        assert "in_kernel" in book.find_source_cell("test_mean", LAB, LAB).source


def test_reading_creates_nothing(course):
    assert (stored(course), marks(course)) == ({}, {})
    assert not course.gradebook.exists()


def test_reading_and_writing_import_no_heavy_library(course):
    store(course, "s01", result())
    script = (
        "import sys; from course.folder import Course; from course.gradebook.standings import standings; "
        f"from course.gradebook.book import Book; Book(Course.find()).note_graded({LAB!r}); "
        f"print(len(standings(Course.find(), {LAB!r})), "
        "{'nbgrader', 'sqlalchemy', 'numpy'} & {*sys.modules})"
    )
    assert subprocess.check_output([sys.executable, "-c", script], cwd=course.root, text=True) == "1 set()\n"


def test_only_an_answered_question_needs_marking(course):
    store(course, "s01", result())
    store(course, "s02", result(why=""))
    assert (waiting(course), waiting(course, "s02")) == (["why"], [])


def test_marks_survive_and_are_flagged_when_their_answer_changes(course):
    store(course, "s01", result(mean=0))
    mark(course, "s01", "why", 1.5, comment="Name one.")
    mark(course, "s01", "test_mean", 2, extra=0.5)
    mark(course, "s01", "mean", comment="Close.")
    store(course, "s01", result(mean=0.5, why="Outliers. "))
    assert marks(course) == {("s01", "why"): (1.5, None, "Name one."), ("s01", "mean"): (2, 0.5, "Close.")}
    assert (waiting(course), nbgrader_scores(course)) == ([], {"s01": 7})

    for _ in range(2):  # The flag stays until somebody looks.
        store(course, "s01", result(why="Skew."))
        assert (list(marks(course)), waiting(course)) == ([("s01", "mean")], ["why"])
    mark(course, "s01", "why", 1.5)
    assert marks(course)["s01", "why"] == (1.5, None, "Name one.")


def test_what_is_typed_on_the_question_counts_for_its_answer(course):
    store(course, "s01", result())
    mark(course, "s01", "why", 1, comment="First.")
    mark(course, "s01", "why_question", 0.5, comment="Second.")
    for _ in range(2):
        assert marks(course) == {("s01", "why"): (1, 0.5, "First.\n\nSecond.")}
        store(course, "s01", result())


def test_a_mark_typed_during_a_grading_run_stays_with_the_answer_that_was_shown(course):
    store(course, "s01", result())
    with Book(course) as book:
        book.store(LAB, "s02", result())
        mark(course, "s01", "why", 2)
        book.store(LAB, "s01", result(why="Skew."))
    assert marks(course) == {}
    store(course, "s01", result())
    assert marks(course) == {("s01", "why"): (2, None, "")}


@pytest.mark.parametrize("status", ["unreadable", "missing", "grader_error"])
def test_work_without_a_score_keeps_no_earlier_one(course, status):
    for student in ("s01", "s02"):
        store(course, student, result())
    mark(course, "s02", "why", 2)
    page = course.feedback("s01", LAB)
    page.parent.mkdir(parents=True)
    page.write_text("6 / 6")
    for student in ("s01", "s02"):
        store(course, student, Result(status, 6))
        assert stored(course)[student].score is None
        assert not course.autograded(student, LAB).parent.exists()
    assert not page.exists()
    assert nbgrader_scores(course) == {}
    store(course, "s02", result())
    assert marks(course) == {("s02", "why"): (2, None, "")}


def test_every_score_keeps_its_share_when_points_change(course):
    store(course, "s01", result(mean=0.5))
    mark(course, "s01", "why", 1.5)
    mark(course, "s01", "test_total", 1, extra=0.25)
    for name, points in {"test_mean": 10, "test_total": 3, "why": 1}.items():
        set_points(course, name, points)
    regraded = result(mean=0.5)
    regraded.puzzles["mean"].max_score, regraded.puzzles["total"].max_score = 10, 3
    store(course, "s01", regraded)
    assert marks(course) == {("s01", "why"): (0.75, None, ""), ("s01", "total"): (1.5, 0.25, "")}
    assert nbgrader_scores(course) == {"s01": 1.75 + 5 + 1 + 0.75}


def test_cells_can_come_and_go_after_collection(course):
    store(course, "s01", result())
    mark(course, "s01", "why", 2)
    source = course.source(LAB).read_bytes()
    with editing_source(course) as cells:
        del cells["shout"], cells["test_shout"], cells["why"]
        cells["how"] = cell("", "how", "markdown", 4, grade=True, solution=True)
    regraded = replace(result(), written={"how": "So."})
    del regraded.puzzles["shout"]
    store(course, "s01", regraded)
    assert (nbgrader_scores(course), waiting(course)) == ({"s01": 5}, ["how"])
    with gradebook(course) as theirs:
        assert theirs.find_assignment(LAB).max_score == 9
        assert theirs.find_comment("how", LAB, LAB, "s01").comment is None

    course.source(LAB).write_bytes(source)
    store(course, "s01", result())
    assert nbgrader_scores(course) == {"s01": 8}


def test_a_student_removed_through_nbgrader_is_gone(course):
    store(course, "s01", result())
    with gradebook(course) as book:
        book.remove_student("s01")
    assert stored(course) == {}


@pytest.mark.parametrize("second", [result(mean=0), Result("missing", 6)], ids=["regraded", "missing"])
def test_storing_takes_the_same_steps_in_a_larger_class(course, second):
    def steps(book, student):
        book.store(LAB, student, result())
        counted = []
        book.connection.set_progress_handler(lambda: counted.append(1), 1)
        book.store(LAB, student, second)
        book.connection.set_progress_handler(None, 1)
        return len(counted)

    with Book(course) as book:
        steps(book, "first")
        small = steps(book, "early")
        for number in range(30):
            book.store(LAB, f"s{number:02}", result())
        assert steps(book, "late") < 1.1 * small


def test_a_damaged_gradebook_is_named(course):
    course.gradebook.write_text("not a database, " * 20)
    for use in (lambda: stored(course), lambda: store(course, "s01", result())):
        with pytest.raises(CourseError, match="gradebook.db is damaged"):
            use()


def test_formgraders_notebook_has_the_scores_and_the_guide_but_no_secrets(course):
    graded = result(mean=0.5)
    graded.puzzles["mean"].losses = [Loss("Use /, not //.")]
    store(course, "s01", graded)
    document = nbformat.read(course.autograded("s01", LAB), 4)
    nbformat.validate(document)
    MetadataValidator().validate_nb(document)
    cells = {each.id: each for each in document.cells}
    assert [utils.determine_grade(cells[f"test_{name}"])[0] for name in graded.puzzles] == [2, 1.5, 1]
    assert cells["test_mean"].outputs[0].text == "Use /, not //.\n"
    assert cells["mean"].source == "def mean(): ..."
    assert "naming outliers" in cells["why_question"].source
    for secret in ("in_kernel", "np.sum", "One outlier drags it"):
        assert secret not in json.dumps(document)


@settings(max_examples=40, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.lists(st.sampled_from(["<b>", "</pre>", "\n", "\r", "```", "# ", "*a*", "![](x)", "$", "&lt;"])))
def test_a_written_answer_stays_text(course, parts):
    from bs4 import BeautifulSoup

    text = f"x{''.join(parts)}x"
    source = graded_notebook(course, LAB, result(why=text))["cells"][-1]["source"]
    page = BeautifulSoup(markdown2html(source), "html.parser")
    assert [tag.name for tag in page.find_all()] == ["pre"]
    assert page.pre.text == "\n".join(text.splitlines())


@pytest.mark.parametrize("damage", ["'{\"format\": 2'", "'[]'", "'{\"format\": 2}'", "CAST(x'ff00' AS TEXT)"])
def test_a_damaged_result_is_graded_again_with_its_marks(course, damage):
    for student in ("s01", "s02"):
        submit(course, student, notebook())
        store(course, student, result())
    mark(course, "s01", "why", 2)
    with contextlib.closing(sqlite3.connect(course.gradebook)) as database, database:
        database.execute(f"UPDATE held_out_result SET result = {damage} WHERE student_id = 's01'")
    first, _ = standings(course, LAB)
    assert (first.status, first.total, first.final) == ("ungraded", None, False)
    with Book(course) as book:
        assert not book.is_current(LAB, "s01")
    store(course, "s01", result())
    assert standings(course, LAB)[0].total == 8


def test_formgrader_gets_the_rosters_names_and_keeps_those_typed_there(course):
    for student in ("s01", "s02", "s03"):
        store(course, student, result())
    with gradebook(course) as book:
        book.update_or_create_student("s02", last_name="Typed")
    save_roster(course, LAB, {student: Student(f"Test, {student}") for student in ("s01", "s02")})
    store(course, "s01", result())
    with gradebook(course) as book:
        names = {student.id: (student.last_name, student.first_name) for student in book.students}
    assert names == {"s01": ("Test", "s01"), "s02": ("Typed", ""), "s03": ("s03", "")}
