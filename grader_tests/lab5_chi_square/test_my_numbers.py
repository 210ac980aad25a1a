from functools import lru_cache

import numpy as np
import pytest
from scipy import special

from course.grading.api import right, wrong
from course.grading.investigation import Investigation
from course.lab.cases import count_words, my_case

from reference import my_login

LAB = "lab5_chi_square"
EXAMPLE = my_case(my_login(), LAB)


@lru_cache(maxsize=1)
def table_of(case):
    return count_words(case)[0], np.unique(case.reports["label"], return_inverse=True)[1]


def sums_by_type(table, labels):
    return np.array([np.ravel(table[labels == label].sum(axis=0)) for label in np.unique(labels)])


@lru_cache(maxsize=5)
def chi_squares(case, rows, shortcut_on):
    """The words that can be tested on these rows, their statistics, and the number of words in the rows.

    `shortcut_on` is "counts" or "presence" for scikit-learn's chi2 on that table, or "" for the full test.
    """
    counts, labels = (part[list(rows)] for part in table_of(case))
    present, sizes = sums_by_type(counts.sign(), labels), np.unique(labels, return_counts=True)[1][:, None]
    used_by = present.sum(axis=0)
    tested = np.flatnonzero((used_by > 0) & (used_by < len(rows)))
    if shortcut_on:
        observed = (sums_by_type(counts, labels) if shortcut_on == "counts" else present)[None, :, tested]
    else:
        observed = np.array([sizes - present[:, tested], present[:, tested]])
    expected = observed.sum(axis=1, keepdims=True) * sizes / len(rows)
    return tested, ((observed - expected) ** 2 / expected).sum(axis=(0, 1)), np.count_nonzero(used_by)


def passing_words(case, rows, n_tests, shortcut_on):
    """The words that pass on these rows. `n_tests(tested, seen, in_case)` gives the divisor of alpha."""
    # A threshold, because the best k words nearly always end in a tie, which fair methods break differently.
    (counts, labels), (tested, statistics, seen) = table_of(case), chi_squares(case, tuple(rows), shortcut_on)
    level = 0.05 / n_tests(len(tested), seen, counts.shape[1])
    return tested[statistics > special.chdtri(len(set(labels[rows])) - 1, level)]


def naive_bayes_hits(case, train, held, words):
    counts, labels = table_of(case)
    X = counts[:, words].toarray()
    uses, (types, sizes) = (
        sums_by_type(X[train], labels[train]) + 1,
        np.unique(labels[train], return_counts=True),
    )
    totals = X[held] @ np.log(uses / uses.sum(axis=1, keepdims=True)).T + np.log(sizes)
    return types[totals.argmax(axis=1)] == labels[held]


def mean_of(folds):
    return np.mean([fold.mean() for fold in folds])


def words_tested(tested, seen, in_case):
    return tested


def numbers(case, n_tests=words_tested, *, once=False, folds="site_fold", average=mean_of, shortcut_on=""):
    overall, splits = (
        passing_words(case, np.arange(len(case.reports)), n_tests, shortcut_on),
        case.splits(folds),
    )
    chosen = [overall if once else passing_words(case, train, n_tests, shortcut_on) for train, _ in splits]
    accuracy = average([naive_bayes_hits(case, *split, words) for split, words in zip(splits, chosen)])
    return {"case": case.code, "significant": len(overall), "accuracy": accuracy, "words": len(chosen[0])}


@right
def mean_of_folds(case=EXAMPLE):
    return numbers(case)


@right
def pooled(case=EXAMPLE):
    return numbers(case, average=lambda folds: np.concatenate(folds).mean())


@right
def skipped_words_count_as_tests(case=EXAMPLE):
    return numbers(case, lambda tested, seen, in_case: seen)


@wrong(
    "the words are chosen before the split",
    "The held-out labels then help to choose them. Test the words again for each fold, on its training rows.",
)
def chosen_first(case=EXAMPLE):
    return numbers(case, once=True)


@wrong("there is no Bonferroni correction", "Divide alpha by the number of words that you test.")
def uncorrected(case=EXAMPLE):
    return numbers(case, lambda tested, seen, in_case: 1)


# No known answer, since it happens to keep the same words in the example's case.
vocabulary_of_all = wrong(
    "alpha is divided by the number of words in all the reports",
    "Words that only held-out reports use are not tested. Count the training reports' words.",
)(lambda case: numbers(case, lambda tested, seen, in_case: in_case))

SHORTCUT = "That is the shortcut of puzzle 8, which has no absent row. Use the full test of puzzles 1 to 4."


@wrong("the p-values come from scikit-learn's chi2 on the counts", SHORTCUT)
def shortcut_on_counts(case=EXAMPLE):
    return numbers(case, shortcut_on="counts")


@wrong("the p-values come from scikit-learn's chi2 on presence", SHORTCUT)
def shortcut_on_presence(case=EXAMPLE):
    return numbers(case, shortcut_on="presence")


@wrong("the folds are those of report_fold", "Those folds split the sites. Use site_fold.")
def other_folds(case=EXAMPLE):
    return numbers(case, folds="report_fold")


INVESTIGATION = Investigation(
    LAB,
    {"significant": 0, "accuracy": 0.01, "words": 0},
    fair=[mean_of_folds, pooled, skipped_words_count_as_tests],
    tempting=[
        chosen_first,
        uncorrected,
        vocabulary_of_all,
        shortcut_on_counts,
        shortcut_on_presence,
        other_folds,
    ],
)


@pytest.mark.parametrize("name", INVESTIGATION.tolerances)
def test_number(answer, name):
    INVESTIGATION.grade(answer, name)
