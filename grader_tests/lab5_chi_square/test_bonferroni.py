import numpy as np

from course.grading.api import as_flag, as_list, aspect, right, wrong

BY_HAND = True


def as_flags(value):
    return [as_flag(item, "each item of the result") for item in as_list(value)]


def compare(answer, p_values, alpha):
    answer.compare(p_values, alpha, read=as_flags, case=f"With the p-values {p_values} and alpha = {alpha}")


@aspect(2)
def test_divides_by_every_test(answer):
    compare(answer, [0.011, 0.2, 0.009, 0.04, 0.0], 0.05)
    compare(answer, [0.004, 0.003, 0.9], 0.01)


@aspect(1)
def test_the_cutoff_itself_fails(answer):
    # Powers of two, so that p * tests < alpha rounds no differently.
    compare(answer, [0.0625, 0.03125, 0.125, 0.0625], 0.25)


@wrong("makes no correction", "Compare each p-value with alpha divided by the number of tests.")
def uncorrected(p_values, alpha):
    return [p < alpha for p in p_values]


@wrong("divides the p-values", "That makes passing easier. It is alpha that is divided.")
def backwards(p_values, alpha):
    return [p / len(p_values) < alpha for p in p_values]


@wrong("counts only the discoveries", "Divide by the number of tests that were run, significant or not.")
def significant_only(p_values, alpha):
    return [p < alpha / sum(other < alpha for other in p_values) for p in p_values]


@wrong("lets the cutoff pass", "A p-value must be strictly below the cutoff.")
def at_most(p_values, alpha):
    return np.array(p_values) <= alpha / len(p_values)


@right
def scales_the_p_values(p_values, alpha):
    return tuple(min(1, p * len(p_values)) < alpha for p in p_values)
