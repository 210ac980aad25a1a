import numpy as np
from scipy import sparse

from course.grading.api import as_numbers, aspect, right, wrong

BY_HAND = True
LABELS = ["THCA", "BRCA", "THCA", "KIRC", "BRCA", "THCA"]
PRESENCE = sparse.csr_matrix(
    [[1, 0, 1, 1], [0, 1, 1, 0], [1, 0, 1, 0], [0, 0, 1, 1], [0, 1, 0, 0], [1, 1, 1, 0]]
)
COUNTS = sparse.csr_matrix([[3, 0, 1], [0, 2, 1], [1, 0, 6], [0, 9, 1], [2, 0, 0], [5, 1, 1]])
WEIGHTS = sparse.csr_matrix([[0.1, 0.7], [0, 0.2], [0.3, 0], [0, 0.9], [0.05, 0.4], [0, 0]])
UNUSED = sparse.csr_matrix([[0, 1, 0], [0, 0, 0], [0, 1, 0], [0, 1, 0]])


@aspect(2)
def test_expects_each_types_share(answer):
    answer.compare(PRESENCE, LABELS, read=as_numbers, case="Presence, in types of 2, 1 and 3 reports")


@aspect(2)
def test_adds_up_values(answer):
    answer.compare(COUNTS, LABELS, read=as_numbers, case="Counts, in types of 2, 1 and 3 reports")
    answer.compare(WEIGHTS, LABELS, read=as_numbers, case="TF-IDF weights, in types of 2, 1 and 3 reports")


@aspect(1)
def test_unused_columns_score_zero(answer):
    case = "Three columns, the first and last unused"
    answer.compare(UNUSED, ["BLCA", "PRAD", "BLCA", "BLCA"], read=as_numbers, case=case)


def membership(labels):
    return (np.unique(labels)[:, None] == np.array(labels)).astype(float)


def one_row_score(table, labels, shares=None):
    shares = membership(labels).mean(axis=1) if shares is None else shares
    expected = np.outer(shares, table.sum(axis=0))
    with np.errstate(invalid="ignore"):
        return ((membership(labels) @ table - expected) ** 2 / expected).sum(axis=0)


@wrong("counts reports", "The shortcut adds up the column's values, whether counts or weights.")
def presence_only(X, labels):
    return np.nan_to_num(one_row_score(X.toarray() > 0, labels))


@wrong("expects equal amounts", "A larger type expects more: use each type's share of the reports.")
def equal_shares(X, labels):
    n_types = len(set(labels))
    return np.nan_to_num(one_row_score(X.toarray(), labels, np.full(n_types, 1 / n_types)))


@wrong(
    "takes shares of the words", "Expected amounts follow a type's share of the reports, not of the words."
)
def shares_of_words(X, labels):
    table = X.toarray()
    return np.nan_to_num(one_row_score(table, labels, membership(labels) @ table.sum(axis=1) / table.sum()))


@wrong("runs the full test", "The shortcut has no absent row.")
def both_rows(X, labels):
    return np.nan_to_num(one_row_score(X.toarray() > 0, labels) + one_row_score(X.toarray() == 0, labels))


@wrong(
    "divides zero by zero", "An unused column expects 0 everywhere, and 0 / 0 is nan. Give it a score of 0."
)
def unguarded(X, labels):
    return one_row_score(X.toarray(), labels)


@wrong("calls scikit-learn", "Build the observed and expected amounts yourself.", when="off_limits")
def borrowed(X, labels):
    from sklearn import feature_selection

    return np.nan_to_num(feature_selection.chi2(X, labels)[0])


@right
def by_matrix_product(X, labels):
    return np.nan_to_num(one_row_score(X.toarray(), labels)).tolist()
