import re
import zipfile
from contextlib import chdir
from dataclasses import replace

import pytest
from bs4 import BeautifulSoup
from click.testing import CliRunner

from course.cli import main
from course.folder import Course
from course.gradebook import seal
from course.gradebook.book import Book
from course.gradebook.rubric import read_questions
from course.gradebook.standings import standings
from course.publish import analysis
from course.results import BarChart, Coordinate, Exhibits, IntervalPlot, Loss, PuzzleResult, Result, Table
from tests.browser import open_page
from tests.tiny import LAB, ROOT, make_tiny_course, notebook, submit

SCRIPT = "<script>document.title='run'</script><img src=x onerror=alert(1)>"
BROKEN_WORDS = """[...document.querySelectorAll("th, td code")].filter((cell) => {
    const range = document.createRange();
    range.selectNodeContents(cell);
    return !cell.textContent.includes(" ") && range.getClientRects().length > 1;
}).length"""
SIGNS = Loss("Expected 3, but got 7.", "drops signs", "A negative number lowers the total.")
FORECASTS = IntervalPlot("Forecasts", "true", "forecast", [(0.5, 0.55, 0.4, 0.7), (0.25, 0.9, 0.8, 1.0)])
MEASURED = Exhibits(
    [Table("Mistakes", ["true type", "reports"], [["READ", 9]])],
    [BarChart("Accuracy", {"Your model": 0.812, "Majority guess": 0.281})],
    [Coordinate("Estimates", "y", "sealed accuracy", 0.812)],
)
ESTIMATED = Exhibits(coordinates=[Coordinate("Estimates", "x", "estimate", 0.95)])


def graded(notes=(), why="", **changed):
    puzzles = {
        name: PuzzleResult(points, "passed", 1) for name, points in (("total", 2), ("mean", 3), ("shout", 1))
    }
    puzzles |= {name: replace(puzzles[name], **fields) for name, fields in changed.items()}
    return Result("repaired" if notes else "graded", 6, list(notes), puzzles, {"why": why})


def lost(*losses, credit=0, outcome="wrong", **fields):
    return {"outcome": outcome, "credit": credit, "losses": list(losses), **fields}


CLASS = {
    "s01": graded(
        total=lost(SIGNS, SIGNS, credit=0.5, code="def total(v):\n    return abs(sum(v))"), why="Outliers."
    ),
    "s02": graded(
        total=lost(SIGNS, exhibits=Exhibits(interval_plots=[FORECASTS])),
        mean=lost(Loss("Expected 3.5, but got 9.")),
    ),
    "s03": graded(
        [SCRIPT], SCRIPT, mean=lost(Loss(SCRIPT), code=f"'{SCRIPT}' + {'x' * 300}", printed=SCRIPT)
    ),
    "s04": graded(
        mean=lost(Loss("Points rise."), credit=0.8, sealed=True, answer_digest="a", exhibits=MEASURED),
        shout={"exhibits": ESTIMATED},
    ),
    "s05": Result("unreadable", 6, ["The file is a PDF."]),
    "s06": replace(
        graded(shout={"outcome": "grader_error", "fault": "secret_grader_line"}), status="grader_error"
    ),
    "s07": graded(
        mean=lost(Loss("Expected 3.5, but got -1.25.")), shout=lost(Loss("Too slow."), outcome="timeout")
    ),
}


def run(course, *args):
    with chdir(course.root):
        return CliRunner().invoke(main, args, catch_exceptions=False)


@pytest.fixture(scope="module")
def course(tmp_path_factory):
    course = make_tiny_course(tmp_path_factory.mktemp("pages"))
    with Book(course) as book:
        for student, result in CLASS.items():
            submit(course, student, notebook(why=student))
            book.store(LAB, student, result)
    for student in ("s06", "gone"):
        course.feedback(student, LAB).parent.mkdir(parents=True)
        course.feedback(student, LAB).write_text("an older page")
    marks = 'student,question,points,comment\ns01,why,1,"Say $2*3*4$.\nThen stop."\ns03,why,0,\n'
    (course.root / "marks.csv").write_text(marks)
    assert run(course, "mark", LAB, "--merge", "marks.csv").exit_code == 0
    assert run(course, "report", LAB).exit_code == 0
    assert seal.read(course, LAB, "s04") is None  # The report is for staff, and spends nothing.
    assert run(course, "feedback", LAB, "--zip", "pages.zip").exit_code == 0
    return course


def test_feedback_has_the_total_the_code_the_cause_and_a_next_step(course):
    page = course.feedback("s01", LAB).read_text()
    for words in (
        ">6</span> of 8 points<",
        "abs",
        "drops signs",
        SIGNS.advice,
        "Outliers.",
        "<math",
        "<br",
    ):
        assert words in page
    assert page.count(SIGNS.message) == 1
    for secret in ("naming outliers", "One outlier drags", "HIDDEN", "np.sum", "answer.compare"):
        assert secret not in page


def test_feedback_shows_the_sealed_result_and_spends_the_seal(course):
    page = course.feedback("s04", LAB).read_text()
    for words in ("0.812", "READ", "0.281", "0.950"):
        assert words in page
    assert seal.read(course, LAB, "s04").spent == {"mean": "a"}


def test_an_interval_that_misses_the_truth_has_its_own_shape(course):
    drawing = BeautifulSoup(course.feedback("s02", LAB).read_text(), "html.parser").svg
    hit, miss = drawing("g")
    assert (hit.circle["cx"], hit.circle["cy"], hit.path["d"]) == ("190.0", "136.0", "M190.0 178.0V94.0")
    assert miss.circle is None and miss["stroke"] != hit["stroke"]


def test_only_a_function_with_input_is_to_be_tried_on_paper(tmp_path):
    course = make_tiny_course(tmp_path)
    course.source(LAB).write_text(course.source(LAB).read_text().replace("def shout(text)", "def shout()"))
    submit(course, "s01", notebook())
    with Book(course) as book:
        book.store(LAB, "s01", graded(mean=lost(Loss("Too high.")), shout=lost(Loss("No login."))))
    run(course, "feedback", LAB)
    page = BeautifulSoup(course.feedback("s01", LAB).read_text(), "html.parser")
    assert ["on paper" in page.find(id=name).text for name in ("mean", "shout")] == [True, False]


def test_work_without_a_score_is_never_shown_as_zero(course):
    assert "The file is a PDF." in course.feedback("s05", LAB).read_text()
    assert "of 8" not in course.feedback("s05", LAB).read_text()
    assert not course.feedback("s06", LAB).exists() and not course.feedback("gone", LAB).exists()
    with zipfile.ZipFile(course.root / "pages.zip") as archive:
        assert archive.namelist() == [f"{student}/{LAB}.html" for student in CLASS if student != "s06"]


def test_the_class_is_grouped_by_what_went_wrong(course):
    everybody = list(standings(course, LAB))
    named, *unknown = analysis.mistakes(everybody)
    assert (named.puzzle, named.example.misconception, named.students) == (
        "total",
        "drops signs",
        ["s01", "s02"],
    )
    assert [g.students for g in unknown] == [["s02", "s07"], ["s03"], ["s07"]]
    page = BeautifulSoup((course.root / "reports" / f"{LAB}.html").read_text(), "html.parser")
    assert [len(page.select(f"#{section} .item")) for section in ("misconceptions", "unknown")] == [1, 3]
    counts, shares = analysis.difficulties(everybody)["total"]
    assert (shares, counts) == ([0.5, 0, 1, 1, 1], {"full": 3, "partial": 1, "none": 1})
    assert [standing.student for standing, _ in analysis.attention(everybody)] == [
        "s02",
        "s05",
        "s06",
        "s07",
    ]
    assert "minus sealed accuracy is 0.138" in (course.root / "reports" / f"{LAB}.html").read_text()


@pytest.mark.parametrize("command", ["feedback", "report"])
def test_nothing_is_written_before_grading(tmp_path, command):
    done = run(make_tiny_course(tmp_path), command, LAB)
    assert done.exit_code == 1 and re.search(f"course (grade {LAB}|status)", done.output)


@pytest.mark.slow
def test_both_pages_work_offline_on_a_phone_and_keep_text_as_text(course):
    with open_page(375, 700) as page:
        for path, pictures in (
            (course.feedback("s03", LAB), 0),
            (course.root / "reports" / f"{LAB}.html", 2),
        ):
            page.goto(path.as_uri())
            assert SCRIPT in page.inner_text("main")
            assert page.locator("script").count() == 0
            assert (
                page.evaluate("[...document.images].map(image => image.naturalWidth > 0)")
                == [True] * pictures
            )
            assert page.evaluate("document.documentElement.scrollWidth") <= 375
        assert not page.evaluate(BROKEN_WORDS)
        assert page.refused == []


def test_every_question_of_the_course_has_a_heading():
    course = Course(ROOT)
    for lab in course.labs:
        for question in read_questions(course, lab).values():
            assert question.heading != question.name
