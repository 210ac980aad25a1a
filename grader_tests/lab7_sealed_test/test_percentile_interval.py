import statistics

import numpy as np

from course.grading.api import as_number, as_parts, aspect, right, wrong

SHUFFLED = [(i * 17 % 41) ** 2 / 1600 for i in range(41)]


def as_ends(result):
    return [as_number(end, "each end") for end in as_parts(result, ("low", "high"))]


@aspect(2)
def test_leaves_out_equal_tails(answer):
    answer.compare(SHUFFLED, 0.95, read=as_ends, case="41 scores, with level = 0.95")


@aspect(1)
def test_uses_the_level_and_interpolates(answer):
    scores = [0.9, 0.3, 0.8, 0.5, 0.8, 0.6]
    answer.compare(scores, 0.7, read=as_ends, case=f"The scores {scores}, with level = 0.7")


@wrong("cuts the whole remainder from each end", "Split what is left out: 2.5% at each end for 95%.")
def double_tails(scores, level):
    return np.quantile(scores, [1 - level, level])


@wrong("gives shares to np.percentile", "np.percentile takes 0 to 100; np.quantile takes 0 to 1.")
def percentile_of_shares(scores, level):
    return np.percentile(scores, [(1 - level) / 2, (1 + level) / 2])


@wrong("always uses 95%", "Work the two tails out from `level`.")
def fixed_level(scores, level):
    return np.percentile(scores, [2.5, 97.5])


@wrong("uses the mean and a standard deviation", "That assumes a bell curve. Read the ends from the scores.")
def normal(scores, level):
    reach = statistics.NormalDist().inv_cdf((1 + level) / 2) * np.std(scores)
    return np.mean(scores) - reach, np.mean(scores) + reach


@right
def by_interpolation(scores, level):
    return np.interp([0.5 - level / 2, 0.5 + level / 2], np.linspace(0, 1, len(scores)), sorted(scores))
