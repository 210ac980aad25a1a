import pytest

from tests.reader.sample import CLOSING, QUESTION, WHY, after, blank, cells, code, read, text, unlabelled

LONG = "My answer is that two doublings multiply, so that the result is four times as large as before."


@pytest.mark.parametrize("strip", [list, unlabelled])
@pytest.mark.parametrize(
    ("lab", "want"),
    [
        (cells(why=f"YOUR ANSWER HERE\n{WHY}"), WHY),
        (after(blank(), "why", text(WHY)), WHY),
        (after(blank(), "why_question", text(WHY)), WHY),
        (after(blank(), "why", text(WHY, "why")), WHY),
        (after(cells(), "why", text(WHY, "why")), WHY),
        (after(cells(), "why", text("One more thing.")), f"{WHY}\n\nOne more thing."),
        (after(blank(), "why", code("print(1)"), code(f"# {LONG}")), f"# {LONG}"),
        (after(cells(why=None), "why_question", code(LONG, "why")), LONG),
        (blank(why_question=f"{QUESTION}\n\n{WHY}", why=None), WHY),
        (cells(why=f"{WHY}\n\n{CLOSING}", closing=None), WHY),
        (cells(closing=CLOSING.replace("Small", "Short")), WHY),
        (after(cells(), "closing", text(LONG)), WHY),
        (blank(), ""),
    ],
)
def test_the_answer_is_found(lab, want, strip):
    found = read(strip(lab)).written["why"]
    assert found.removesuffix(f"\n\n{CLOSING}") == want


@pytest.mark.parametrize(
    "lab",
    [
        after(blank(), "why", text(LONG)),
        after(blank(), "closing", text(LONG)),
        after(blank(), "why", text(LONG, "why")),
        blank(why_question=f"{QUESTION} {LONG}"),
        blank(why_question=QUESTION.replace("\n\n", f"\n{LONG}\n")),
        blank(why_question=LONG),
    ],
)
def test_an_answer_out_of_place_is_kept_with_a_note(lab):
    submission = read(lab)
    assert LONG in submission.written["why"]
    assert "why" in " ".join(submission.notes)
