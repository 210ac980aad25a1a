from functools import lru_cache

import numpy as np
import pytest

from course.grading.api import right, wrong
from course.grading.investigation import Investigation
from course.lab.cases import count_words, my_case

from reference import my_login

LAB = "lab1_splits"
EXAMPLE = my_case(my_login(), LAB)


@lru_cache(maxsize=1)
def closeness(case):
    """Each row orders the reports as cosine similarity does, whichever rows the vocabulary came from."""
    counts, _ = count_words(case)
    products = (counts @ counts.T).toarray()
    return products / np.sqrt(products.diagonal())


def hits(case, splits):
    """For each split, whether each test report's nearest training report has its label."""
    labels = case.reports["label"].to_numpy()
    nearest = [(train[closeness(case)[np.ix_(test, train)].argmax(axis=1)], test) for train, test in splits]
    return [labels[neighbors] == labels[test] for neighbors, test in nearest]


def numbers(case, known_splits, new_splits):
    known, new = ([fold.mean() for fold in hits(case, splits)] for splits in (known_splits, new_splits))
    return {
        "case": case.code,
        "known_sites": np.mean(known),
        "new_sites": np.mean(new),
        "worst_fold": min(new),
    }


@right
def mean_of_folds(case=EXAMPLE):
    return numbers(case, case.splits("report_fold"), case.splits("site_fold"))


@right
def pooled(case=EXAMPLE):
    known, new = (np.concatenate(hits(case, case.splits(by))).mean() for by in ("report_fold", "site_fold"))
    return mean_of_folds(case) | {"known_sites": known, "new_sites": new}


@wrong(
    "reports of one site are on both sides",
    "To stand in for a new site, a test report must have no report of its own site in the training set.",
)
def split_by_report(case=EXAMPLE):
    return numbers(case, case.splits("report_fold"), case.splits("report_fold"))


@wrong(
    "whole sites are held out",
    "A site that has already sent reports has them in the training set. Its test should allow that.",
)
def split_by_site(case=EXAMPLE):
    return numbers(case, case.splits("site_fold"), case.splits("site_fold"))


@wrong(
    "the two columns of folds are swapped",
    "Folds that hold out whole sites stand in for new sites. The other folds stand in for known sites.",
)
def columns_swapped(case=EXAMPLE):
    return numbers(case, case.splits("site_fold"), case.splits("report_fold"))


@wrong(
    "the program is tested on its training reports", "Each report then finds itself. Hold the test fold out."
)
def scores_on_training(case=EXAMPLE):
    return {"known_sites": 1, "new_sites": 1, "worst_fold": 1}


@wrong("only fold 0 is tested", "Hold out each of the four folds in turn, and take the mean.")
def one_fold(case=EXAMPLE):
    return numbers(case, case.splits("report_fold")[:1], case.splits("site_fold")[:1])


@wrong("the program learns from one fold and is tested on three", "Test on one fold, and train on the rest.")
def sides_swapped(case=EXAMPLE):
    return numbers(case, *([split[::-1] for split in case.splits(by)] for by in ("report_fold", "site_fold")))


INVESTIGATION = Investigation(
    LAB,
    {"known_sites": 0.01, "new_sites": 0.01, "worst_fold": 0.01},
    fair=[mean_of_folds, pooled],
    tempting=[split_by_report, split_by_site, columns_swapped, scores_on_training, one_fold, sides_swapped],
)


@pytest.mark.parametrize("name", INVESTIGATION.tolerances)
def test_number(answer, name):
    INVESTIGATION.grade(answer, name)
