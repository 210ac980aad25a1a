import numpy as np
from scipy import sparse

from course.grading.api import as_matrix, as_sparse, aspect, right, wrong

BY_HAND = True
TRAIN = sparse.csr_matrix([[4, 0, 1, 0], [1, 0, 0, 7], [2, 3, 1, 0], [1, 0, 0, 0], [6, 0, 2, 1]])
# The word that is rarest in TRAIN is the commonest here, so an idf that sees these rows differs.
NEW = sparse.csr_matrix([[1, 2, 0, 5], [0, 1, 3, 0], [9, 1, 1, 0]])
WITH_ZERO_ROW = sparse.csr_matrix([[0.0, 0.0, 0.0, 0.0], [0.0, 0.0, 4.0, 0.0]])


@aspect(2)
def test_raw_counts(answer):
    answer.compare(TRAIN, NEW, False, read=as_matrix, case="Five training and three new reports, raw counts")


@aspect(2)
def test_log_counts(answer):
    answer.compare(TRAIN, NEW, True, read=as_matrix, case="Five training and three new reports, log counts")


@aspect(1)
def test_sparse_with_zero_rows(answer):
    for sublinear in (False, True):
        case = "An empty report and a report of one word"
        answer.compare(TRAIN, WITH_ZERO_ROW, sublinear, read=as_sparse, case=case)


def smoothed(counts):
    return np.log((1 + counts.shape[0]) / (1 + counts.getnnz(axis=0))) + 1


def frequencies(table, sublinear):
    return np.log(np.where(table > 0, table, 1)) + (table > 0) if sublinear else table


def scaled(table):
    lengths = np.linalg.norm(table, axis=1, keepdims=True)
    return sparse.csr_matrix(table / np.where(lengths == 0, 1, lengths))


@wrong("learns idf from the new reports", "Idf is learned, so it must come from train_counts alone.")
def idf_of_new(train_counts, new_counts, sublinear):
    return scaled(frequencies(new_counts.toarray(), sublinear) * smoothed(new_counts))


@wrong("learns idf from both piles", "That is a leak: the new reports must have no part in the idf.")
def idf_of_both(train_counts, new_counts, sublinear):
    both = sparse.vstack([train_counts, new_counts])
    return scaled(frequencies(new_counts.toarray(), sublinear) * smoothed(both))


@wrong(
    "does not scale the rows last", "Multiplying by idf changes a row's length. Scale to length 1 after it."
)
def scales_first(train_counts, new_counts, sublinear):
    return scaled(frequencies(new_counts.toarray(), sublinear)).multiply(smoothed(train_counts))


@wrong("uses the plain idf", "TF-IDF uses the smoothed idf, which keeps a word that every report has.")
def plain_idf(train_counts, new_counts, sublinear):
    weights = np.log(train_counts.shape[0] / train_counts.getnnz(axis=0))
    return scaled(frequencies(new_counts.toarray(), sublinear) * weights)


@wrong("ignores sublinear", "When sublinear is true, tf is 1 + ln(count).")
def always_raw(train_counts, new_counts, sublinear):
    return scaled(new_counts.toarray() * smoothed(train_counts))


@wrong("takes the log after weighting", "The logarithm is for the counts alone. Multiply by idf afterwards.")
def log_of_product(train_counts, new_counts, sublinear):
    return scaled(frequencies(new_counts.toarray() * smoothed(train_counts), sublinear))


@right
def through_dense(train_counts, new_counts, sublinear):
    return scaled(frequencies(new_counts.toarray(), sublinear) * smoothed(train_counts))
