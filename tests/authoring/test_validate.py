"""Each gate passes on the tiny course, and fails on a planted fault."""

import json
import shutil

import pytest

from course.authoring.gates import running, scores
from course.authoring.gates.secrets import sealed_reports, secrets
from course.authoring.notebooks import Master
from course.corpus import identity
from course.corpus.store import Origin, load_piles, use_piles
from course.errors import CourseError
from tests.authoring.editing import cells_of, edit_cell, edit_grader, run
from tests.tiny import LAB, cell

pytestmark = pytest.mark.slow


def faults_of(course, *options):
    """The faults of each gate that fails, as one text."""
    result = run(course, "validate", "--json", *options)
    report = json.loads(result.stdout)
    gates = report["labs"][LAB] | report["course"]
    assert report["passed"] == (result.exit_code == 0) == (not any(gates.values()))
    return {gate: "\n".join(faults) for gate, faults in gates.items() if faults}


def switch_corpus(course):
    piles = {name: pile.head(60) for name, pile in load_piles(course).items()}
    use_piles(course, piles, Origin("A small corpus", synthetic=True, full=False, credit="Synthetic."))


def test_every_gate_passes_after_a_switch_of_corpus_and_a_rebuild(tiny):
    with cells_of(tiny.source(LAB)) as cells:
        cells["size"] = cell(
            'from course.lab import load\nprint(len(load("train")))', "size", tags=["explore"]
        )
    practice_size = len(load_piles(tiny)["train"])
    switch_corpus(tiny)
    run(tiny, "build")
    assert f'"{practice_size}\\n"' in tiny.solution(LAB).read_text()
    result = run(tiny, "validate")
    assert result.exit_code == 0, result.stdout
    assert result.stdout.splitlines() == [
        f"✓ {LAB} passes: corpus_in_use, generated, junk, known, notebooks, pairing, public_checks, scores, "
        "secrets, source",
        "✓ the course passes: folders, kit",
    ]


@pytest.mark.parametrize(
    ("name", "old", "new", "gate", "message"),
    [
        ("title", "mean", "median", "generated", f"release/{LAB}/{LAB}.ipynb does not match source/"),
        ("total", "float(", "int(", "generated", "reference.py does not match source/. Run: course build"),
        ("why", "drags", "pulls", "generated", f"solutions/{LAB}/{LAB}.ipynb does not match"),
        ("mean", '    """See above."""\n', "", "source", "cell 7 (mean): must hold only `def mean"),
        ("mean", "def mean", "import math\ndef mean", "source", "cell 7 (mean): must hold only"),
        ("mean", "    ### BEGIN", "    n = 2\n    ### BEGIN", "source", "cell 7 (mean): must hold only"),
        ("test_total", ", by_hand=True", "", "pairing", "disagree on what is by hand"),
        ("about-mean", "Try mean on paper first.", "", "pairing", "cell 7 (mean): has no hint"),
        ("test_mean", f'"{LAB}", "mean"', f'"{LAB}", "total"', "pairing", "does not call its own grader"),
        (
            "test_mean",
            'check("mean")',
            'check("total")',
            "pairing",
            "cell 8 (test_mean): has no public check",
        ),
    ],
)
def test_faults_in_a_cell(built, name, old, new, gate, message):
    edit_cell(built, name, old, new)
    assert message in faults_of(built, LAB)[gate]


def test_faults_in_the_folders(built):
    with cells_of(built.source(LAB)) as cells:
        cells["explore-mean"] |= {"execution_count": 3, "metadata": {}}
    built.source(LAB).with_name("answers.txt").touch()
    built.release(LAB).with_name("draft.py").touch()
    (built.graders(LAB) / "test_shout.py").rename(built.graders(LAB) / "test_yell.py")
    for path in (built.release("lab9_gone"), built.graders("lab9_gone") / "test_x.py"):
        path.parent.mkdir()
        path.touch()
    faults = faults_of(built)
    assert "cell 12 (explore-mean): holds stored output" in faults["source"]
    assert "Give it the tag explore" in faults["source"] and "answers.txt to students" in faults["source"]
    assert "draft.py does not come from source/" in faults["generated"]
    assert "(shout): has no grader" in faults["pairing"] and "test_yell.py has no puzzle" in faults["pairing"]
    assert "release/lab9_gone/" in faults["folders"] and "grader_tests/lab9_gone belongs" in faults["folders"]


def test_too_few_known_answers(built):
    edit_grader(built, "mean", '@wrong("rounds down", "Use /, not //.")', "")
    edit_grader(built, "shout", "@right", "")
    faults = faults_of(built, LAB)["pairing"]
    assert "(mean): has 2 @wrong and 1 @right" in faults and "(shout): has 3 @wrong and 0 @right" in faults


def test_a_release_that_shows_a_secret(tiny):
    guide = "Two points for saying that a single far-off value moves the mean but not the median."
    edit_cell(tiny, "why_question", "Two points for naming outliers.", guide)
    piles = load_piles(tiny)
    sealed = sealed_reports(tiny)
    barcode, text = next((barcode, text) for barcode, text in sealed.items() if text)
    leaks = {
        "Write `total(values)/len(values)`.": "the solution to mean",
        "answer.compare([1, 2, 8], read=as_number, case='Three numbers')": "the grader test_mean of",
        guide: "the model answer or marking guide of why_question",
        "from course.grading.in_kernel import grade": "a hidden part",
        f"See {barcode}.1234": f"the sealed report {barcode}",
        text: f"the sealed report {barcode}",
    }
    with cells_of(tiny.source(LAB)) as cells:
        cells |= {f"leak{n}": cell(leak, f"leak{n}", "markdown") for n, leak in enumerate(leaks)}
        cells["open"] = cell(" ".join(piles["train"][["barcode", "text"]].iloc[0]), "open", "markdown")
    run(tiny, "build", "--no-run")
    faults = list(secrets(Master(tiny, LAB), sealed))
    for n, what in enumerate(leaks.values()):
        assert any(f"(leak{n}): the release shows {what}" in fault for fault in faults)
    assert all("(leak" in fault for fault in faults)


def test_a_reference_that_loses_points(built):
    edit_grader(built, "mean", "read=as_number", "read=as_number, want=4")
    faults = faults_of(built, LAB, "--no-run")
    assert "cell 7 (mean): the reference does not earn full marks" in faults["scores"]
    assert "@right answer share_by_share loses points" in faults["known"]


def test_a_release_that_earns_points(built):
    from course.authoring.trial import Trial

    edit_cell(built, "total", "raise NotImplementedError()", "return sum(values)", built.release(LAB))
    (fault,) = scores.scores(Trial(built, LAB), Master(built, LAB))
    assert "(total): the untouched release is graded as passed, with 100%" in fault


def test_faults_in_the_graders(built):
    edit_grader(built, "total", "[4, 4, 7]", "[3, 4, 7]")
    edit_grader(built, "total", "return len(values)", "return sum(map(abs, values))")
    edit_grader(built, "total", "@wrong", "def test_nothing(answer):\n    answer([1])\n\n\n@wrong")
    edit_grader(built, "mean", "Use /, not //.", "Write total(values) / len(values).")
    edit_grader(built, "shout", "    answer.compare(", '    answer("a").upper()\n    answer.compare(')
    faults = faults_of(built, LAB, "--no-run")
    assert faults.keys() == {"known", "junk"}
    assert "@wrong answer drops_repeats earns full marks" in faults["known"]
    assert "@wrong answer counts is named as 'drops signs', not 'counts the values'" in faults["known"]
    assert "the message for @wrong answer rounds_down shows `total(values) / len(values)`" in faults["known"]
    assert "(total): an answer that returns None earns 33%" in faults["junk"]
    assert "(total): an answer that returns an always-equal object earns 33%" in faults["junk"]
    assert "(shout): the grader fails on an answer that returns 0" in faults["junk"]


def test_stored_output_that_differs_and_a_release_that_raises(built):
    built.solution(LAB).write_text(built.solution(LAB).read_text().replace('"5.0\\n"', '"6.0\\n"'))
    edit_cell(built, "explore-mean", 'ready("mean")', "True", built.release(LAB))
    (solution,) = running.notebooks(Master(built, LAB))
    assert "cell 12 (explore-mean): `pytest --nbval solutions/" in solution and "6.0" in solution
    with pytest.raises(CourseError, match=r"(?s)cell 12 \(explore-mean\): raises NotImplementedError.*ready"):
        list(running.public_checks(Master(built, LAB)))


def test_a_release_that_needs_a_file_of_the_solutions(built):
    edit_cell(built, "explore-mean", "if ready", "import reference\nif ready", built.release(LAB))
    with pytest.raises(CourseError, match=r"cell 12 \(explore-mean\): raises ModuleNotFoundError"):
        list(running.public_checks(Master(built, LAB)))


def test_a_public_check_that_needs_an_explore_cell(built):
    edit_cell(built, "explore-mean", "if ready", "two = 2\nif ready", built.release(LAB))
    edit_cell(built, "test_total", "total([1, 2])", "total([1, two])")
    faults = "\n".join(running.public_checks(Master(built, LAB)))
    assert "(test_total): the public check should say 'passed'" in faults


def test_public_checks_that_pass_a_stub_or_fail_a_right_answer(built):
    edit_cell(built, "test_shout", 'expect(shout("hi"), "HI!")', "pass")
    edit_cell(built, "test_total", "total([1, 2]), 3.0", "type(total([1, 2])).__name__, 'float'")
    right, stub = running.public_checks(Master(built, LAB))
    assert "(test_total): the public check should say 'passed' of @right answer with_builtin" in right
    assert "(test_shout): the public check should say 'not attempted' of the untouched stub" in stub


def test_solutions_that_fail_on_the_corpus_in_use(built):
    switch_corpus(built)
    big = 'from course.lab import load\n    expect(len(load("train")) > 60, True)'
    edit_cell(built, "test_mean", "expect(mean([1, 2]), 1.5)", big)
    check, explore = running.corpus_in_use(Master(built, LAB))
    assert "(test_mean): the reference fails the public check on the corpus in use" in check
    assert "(explore-mean): does not run on the corpus in use" in explore


@pytest.mark.parametrize("lacking", ["site table", "data/"])
def test_a_copy_that_lacks_the_corpus_or_its_site_table_validates_and_says_so(built, monkeypatch, lacking):
    for module, names in ((running, "public_checks notebooks"), (scores, "scores known junk")):
        for name in names.split():
            monkeypatch.setattr(module, name, lambda *_: [])  # Other tests run these.
    switch_corpus(built)
    edit_grader(built, "mean", "from reference", "SITE_TABLE = True\nfrom reference")
    if lacking == "data/":
        identity.recorded(built)
        shutil.rmtree(built.root / "data")
    done = run(built, "validate")
    assert done.exit_code == 0 and "corpus_in_use did not run" in done.stderr and lacking in done.stderr


def test_a_rubric_that_does_not_add_up(built):
    edit_cell(built, "why_question", "Two points for naming outliers.", "- 1 point: names outliers")
    assert "question why" in faults_of(built, LAB)["pairing"]
