import numpy as np
from scipy import sparse
from sklearn.metrics.pairwise import cosine_distances, euclidean_distances

from course.grading.api import as_list, as_rows, aspect, right, wrong

TRAIN = [[1, 1, 0, 0], [0, 0, 0, 0], [0, 3, 1, 2], [2, 2, 0, 0], [1, 0, 0, 3], [0, 0, 4, 0]]
HARMLESS_MUTANTS = {
    "nearest < 1e-09 -> nearest <= 1e-09": "Rounding decides a distance of exactly 1e-9.",
}


def compare(answer, new):
    answer.compare(
        sparse.csr_matrix(TRAIN),
        sparse.csr_matrix(new),
        read=lambda result: as_rows(as_list(result)),
        case=f"Training rows {TRAIN}, new rows {new}",
    )


@aspect(1)
def test_finds_copies_despite_rounding(answer):
    compare(answer, [[1, 0, 0, 3], [5, 1, 1, 0], [1, 1, 0, 0], [0, 3, 1, 2], [5, 1, 1, 0]])


@aspect(1)
def test_only_proportions_matter(answer):
    compare(answer, [[0, 1, 3, 2], [0, 0, 1, 0], [3, 0, 0, 1], [0, 9, 3, 6]])


@aspect(1)
def test_empty_and_merely_close_rows_do_not_match(answer):
    compare(answer, [[0, 0, 0, 0], [9000, 9001, 0, 0], [0, 0, 4, 0]])
    compare(answer, [[1, 0, 1, 0]])


@wrong("tests for exactly 0", "Rounding can leave a copy at a distance such as 2e-16. Compare with 1e-9.")
def exactly_zero(X_train, X_new):
    return np.flatnonzero(cosine_distances(X_new, X_train).min(axis=1) == 0)


@wrong(
    "looks for equal rows",
    "A multiple of a row is at cosine distance 0 too, and an empty row matches nothing.",
)
def equal_rows(X_train, X_new):
    return np.flatnonzero(euclidean_distances(X_new, X_train).min(axis=1) < 1e-9)


@wrong("gives training positions", "Return rows of X_new. Check which way round your table of distances is.")
def training_positions(X_train, X_new):
    return np.flatnonzero(cosine_distances(X_train, X_new).min(axis=1) < 1e-9)


@wrong("lists a row once for each twin", "A new row that matches two training rows is still one row.")
def once_a_twin(X_train, X_new):
    return np.where(cosine_distances(X_new, X_train) < 1e-9)[0]


@wrong(
    "accepts rows that are only close", "The distance must be below 1e-9. np.isclose is far looser than that."
)
def loosely(X_train, X_new):
    return np.flatnonzero(np.isclose(1 - cosine_distances(X_new, X_train), 1).any(axis=1))


@right
def with_whole_numbers(X_train, X_new):
    return [
        row
        for row, new in enumerate(X_new.toarray())
        if any(0 < (new @ old) ** 2 == (new @ new) * (old @ old) for old in X_train.toarray())
    ]
