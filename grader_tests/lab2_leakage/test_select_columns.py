import numpy as np
from scipy import sparse

from course.grading.api import as_matrix, as_parts, aspect, right, wrong

from reference import best_columns

LABELS = ["COAD", "READ", "READ", "COAD", "READ", "COAD", "READ", "COAD"]
TRAIN, TEST = [5, 1, 0, 4], [7, 2, 3]
# The training rows favor columns 3, 1 and 4. The test rows favor 0 and 2, and row 6 favors column 5.
COUNTS = sparse.csr_matrix(
    [
        [1, 0, 0, 5, 2, 0],
        [0, 3, 0, 1, 0, 0],
        [0, 1, 30, 2, 0, 0],
        [21, 2, 0, 0, 1, 0],
        [0, 4, 0, 0, 1, 0],
        [0, 1, 0, 6, 3, 0],
        [0, 0, 0, 0, 0, 90],
        [26, 0, 0, 3, 5, 0],
    ]
)


def part(position):
    names = "X_train", "X_test"
    return lambda result: as_matrix(as_parts(result, names)[position], names[position])


@aspect(1)
def test_training_rows_choose_the_columns(answer):
    case = f"X_train, for the best 2 columns on the training rows {TRAIN}"
    mistakes = [chooses_on_all, chooses_on_the_rest, first_labels, sorts_rows]
    answer.compare(COUNTS, LABELS, TRAIN, TEST, 2, read=part(0), case=case, mistakes=mistakes)


@aspect(1)
def test_held_out_rows_get_the_same_columns(answer):
    case = f"X_test, for the rows {TEST} and the best 3 columns on the training rows"
    answer.compare(COUNTS, LABELS, TRAIN, TEST, 3, read=part(1), case=case)


@wrong(
    "chooses from all the rows",
    "The test rows and their labels helped to choose. Use the training rows alone.",
)
def chooses_on_all(X, labels, train_rows, test_rows, k):
    X = X[:, best_columns(X, labels, k)]
    return X[train_rows], X[test_rows]


def best_on(X, labels, rows, k):
    return best_columns(X[rows], [labels[row] for row in rows], k)


@wrong("chooses again for the test rows", "Choose once. A column must mean the same word on both sides.")
def chooses_twice(X, labels, train_rows, test_rows, k):
    return [X[rows][:, best_on(X, labels, rows, k)] for rows in (train_rows, test_rows)]


@wrong(
    "learns from rows in neither list", "A row that is not tested need not be a training row. Use train_rows."
)
def chooses_on_the_rest(X, labels, train_rows, test_rows, k):
    X = X[:, best_on(X, labels, [row for row in range(len(labels)) if row not in test_rows], k)]
    return X[train_rows], X[test_rows]


@wrong(
    "pairs rows with the wrong labels", "Pick the labels with train_rows too, in the same order as the rows."
)
def first_labels(X, labels, train_rows, test_rows, k):
    X = X[:, best_columns(X[train_rows], labels[: len(train_rows)], k)]
    return X[train_rows], X[test_rows]


@wrong("reorders the rows", "Keep the rows in the order given, or they will no longer match their labels.")
def sorts_rows(X, labels, train_rows, test_rows, k):
    X = X[:, best_on(X, labels, train_rows, k)]
    return X[sorted(train_rows)], X[sorted(test_rows)]


@right
def dense(X, labels, train_rows, test_rows, k):
    columns = best_columns(X[train_rows], np.array(labels)[train_rows], k)
    return [X.toarray()[np.ix_(rows, columns)] for rows in (train_rows, test_rows)]
