import re

from course.grading.api import as_texts, aspect, right, wrong

BY_HAND = True


def compare(answer, text, n):
    answer.compare(text, n, read=as_texts, case=f"For {text!r} and n={n}")


@aspect(1)
def test_runs_stay_inside_padded_words(answer):
    compare(answer, "left lobe", 4)
    compare(answer, "Node,\n node", 3)


@aspect(1)
def test_a_short_word_is_one_run(answer):
    compare(answer, "a 12 pT1 cyst", 5)
    compare(answer, "", 4)


def windows(piece, n):
    return [piece[start : start + n] for start in range(len(piece) - n + 1)]


@wrong(
    "does not pad the words",
    "Put a space at each end of a word first, so that runs can mark where it starts.",
)
def unpadded(text, n):
    return [run for word in text.lower().split() for run in windows(word, n) or [word]]


@wrong("runs across words", "Cut each word on its own. No run has a space in its middle.")
def across_words(text, n):
    return windows(f" {text.lower()} ", n)


@wrong("misses the last run", "A padded word of length L has L - n + 1 runs.")
def one_short(text, n):
    return [run for word in text.lower().split() for run in windows(f" {word}", n) or [f" {word} "]]


@wrong("drops short words", "A padded word shorter than n is kept whole, as one run.")
def drops_short_words(text, n):
    return [run for word in text.lower().split() for run in windows(f" {word} ", n)]


@right
def with_a_lookahead(text, n):
    padded = [f" {word} " for word in re.findall(r"\S+", text.lower())]
    return [run for word in padded for run in re.findall(f"(?=(.{{{n}}}))", word) or [word]]
