import numpy as np
import pandas as pd

from course.grading.api import as_number, aspect, right, wrong

TRAIN_SITES = ["06", "NA", "06", "B8"]
SIMILARITIES = np.array(
    [
        [0.2, 0.1, 0.9, 0.3],
        [0.4, 0.8, 0.3, 0.1],
        [0.7, 0.2, 0.1, 0.6],
        [0.1, 0.3, 0.2, 0.4],
        [0.3, 0.2, 0.5, 0.1],
        [1.0, 0.5, 0.4, 0.2],
        [0.2, 0.6, 0.1, 0.5],
    ]
)
NEW_SITES = ["06", "NA", "B8", "B8", "ZX", "06", "06"]
TIED = np.array([[0.2, 0.6, 0.6, 0.1], [0.0, 0.0, 0.0, 0.0], [0.1, 0.3, 0.8, 0.8], [0.9, 0.1, 0.2, 0.9]])


@aspect(3)
def test_compares_each_report_with_its_nearest(answer):
    case = "Seven new reports and four training reports, with no ties"
    answer.compare(SIMILARITIES, NEW_SITES, TRAIN_SITES, read=as_number, case=case)


@aspect(1)
def test_takes_the_first_column_on_a_tie(answer):
    case = "Four new reports, each with a tie for most similar"
    answer.compare(TIED, ["NA", "06", "06", "B8"], TRAIN_SITES, read=as_number, case=case)


@wrong("takes the least similar report", "These are similarities, so the nearest report has the largest.")
def smallest(similarities, new_sites, train_sites):
    return np.mean(np.array(train_sites)[similarities.argmin(axis=1)] == new_sites)


@wrong("asks whether the site is in training", "Compare each report's site with its nearest neighbor's only.")
def any_overlap(similarities, new_sites, train_sites):
    return np.isin(new_sites, train_sites).mean()


@wrong("takes the last of tied columns", "On a tie take the first column, as argmax does.")
def last_tied(similarities, new_sites, train_sites):
    return np.mean(np.array(train_sites)[similarities.argsort(axis=1, kind="stable")[:, -1]] == new_sites)


@wrong("returns a count", "Divide by the number of new reports.")
def count(similarities, new_sites, train_sites):
    return np.sum(np.array(train_sites)[similarities.argmax(axis=1)] == new_sites)


@right
def with_labeled_columns(similarities, new_sites, train_sites):
    return (pd.DataFrame(similarities, columns=train_sites).idxmax(axis=1) == new_sites).mean()
