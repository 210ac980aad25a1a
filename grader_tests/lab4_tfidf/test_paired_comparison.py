import numpy as np

from course.grading.api import as_number, as_parts, aspect, right, wrong


def as_verdict(value):
    names = ("mean_gap", "wins", "losses")
    return {name: as_number(part, name) for name, part in zip(names, as_parts(value, names))}


def compare(answer, scores_a, scores_b):
    answer.compare(scores_a, scores_b, read=as_verdict, case=f"A = {scores_a} and B = {scores_b}")


@aspect(1)
def test_pairs_the_folds(answer):
    compare(answer, [0.91, 0.55, 0.72, 0.64, 0.801], [0.6, 0.58, 0.7, 0.85, 0.8])
    compare(answer, [0.7, 0.5, 0.9], [0.75, 0.72, 0.88])


@aspect(1)
def test_ties_count_as_neither(answer):
    compare(answer, [0.8, 0.6, 0.75, 0.9, 0.5, 0.7], [0.8, 0.7, 0.75, 0.85, 0.64, 0.71])


@wrong("subtracts the wrong way", "The gap is A minus B, and a win is a fold where A is higher.")
def b_minus_a(scores_a, scores_b):
    gaps = np.subtract(scores_b, scores_a)
    return gaps.mean(), sum(gaps > 0), sum(gaps < 0)


@wrong("drops the gap's sign", "Keep the signs, so that a loss on one fold offsets a win on another.")
def absolute_gaps(scores_a, scores_b):
    gaps = np.subtract(scores_a, scores_b)
    return abs(gaps).mean(), sum(gaps > 0), sum(gaps < 0)


@wrong("counts ties as losses", "Equal scores are neither a win nor a loss. Count the losses on their own.")
def rest_are_losses(scores_a, scores_b):
    gaps = np.subtract(scores_a, scores_b)
    return gaps.mean(), sum(gaps > 0), len(gaps) - sum(gaps > 0)


@wrong("counts ties as wins", "A wins a fold only where it is strictly higher.")
def ties_win(scores_a, scores_b):
    gaps = np.subtract(scores_a, scores_b)
    return gaps.mean(), sum(gaps >= 0), sum(gaps < 0)


@wrong("breaks the pairs", "Sorting compares different hospitals. Keep each fold with its partner.")
def sorted_scores(scores_a, scores_b):
    gaps = np.sort(scores_a) - np.sort(scores_b)
    return gaps.mean(), sum(gaps > 0), sum(gaps < 0)


@right
def plain_python(scores_a, scores_b):
    pairs = list(zip(scores_a, scores_b))
    gap = (sum(scores_a) - sum(scores_b)) / len(pairs)
    return [gap, sum(a > b for a, b in pairs), sum(a < b for a, b in pairs)]
