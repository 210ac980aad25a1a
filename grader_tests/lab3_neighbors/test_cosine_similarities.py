import numpy as np
from scipy import sparse
from sklearn.metrics.pairwise import cosine_similarity

from course.grading.api import as_dense, as_matrix, aspect, right, wrong

BY_HAND = True
NEW = sparse.csr_matrix([[2, 0, 1, 2], [0, 7, 0, 1]])
KNOWN = sparse.csr_matrix([[20, 0, 10, 20], [1, 3, 0, 0], [0, 0, 1, 0]])
NEW_WITH_EMPTY = sparse.csr_matrix([[0, 0, 0], [1, 2, 2], [0, 1, 0]])
KNOWN_WITH_EMPTY = sparse.csr_matrix([[2, 1, 0], [0, 0, 0], [0, 3, 4]])


@aspect(3)
def test_divides_by_both_lengths(answer):
    case = f"A = {NEW.toarray().tolist()} and B = {KNOWN.toarray().tolist()}"
    answer.compare(NEW, KNOWN, read=as_matrix, case=case)


@aspect(2)
def test_gives_an_empty_row_zero(answer):
    case = "Row 0 of A and row 1 of B are all zero"
    answer.compare(NEW_WITH_EMPTY, KNOWN_WITH_EMPTY, read=as_matrix, case=case)


@aspect(1)
def test_stays_a_dense_table_for_one_report(answer):
    answer.compare(KNOWN[1], NEW, read=as_dense, case="One report against two")


@wrong("returns dot products", "Divide by both rows' lengths, or long reports will match everything.")
def dot_products(A, B):
    return (A @ B.T).toarray()


@wrong("takes the word count for the length", "A row's length is the square root of its sum of squares.")
def sums_as_lengths(A, B):
    return (A @ B.T).toarray() / np.maximum(np.outer(A.sum(axis=1), B.sum(axis=1)), 1)


@wrong("forgets the square root", "A row's length is the square root of its sum of squares.")
def squared_lengths(A, B):
    return (A @ B.T).toarray() / np.maximum(np.outer(A.power(2).sum(axis=1), B.power(2).sum(axis=1)), 1)


@wrong("divides by zero for an empty row", "0/0 is nan. An all-zero row must get similarity 0.")
def nan_for_empty(A, B):
    A, B = A.toarray(), B.toarray()
    with np.errstate(invalid="ignore"):
        return A @ B.T / np.outer(np.linalg.norm(A, axis=1), np.linalg.norm(B, axis=1))


@wrong("returns a sparse matrix", "The numbers belong in a dense array: call .toarray().")
def stays_sparse(A, B):
    def unit(counts):
        return sparse.diags(1 / np.sqrt(np.maximum(counts.power(2).sum(axis=1).A1, 1))) @ counts

    return unit(A) @ unit(B).T


@wrong(
    "calls scikit-learn", "This one is by hand: a matrix product and two sets of lengths.", when="off_limits"
)
def borrowed(A, B):
    return cosine_similarity(A, B)


@right
def pair_by_pair_with_an_epsilon(A, B):
    return [[a @ b / (np.sqrt(a @ a) * np.sqrt(b @ b) + 1e-9) for b in B.toarray()] for a in A.toarray()]


HARMLESS_MUTANTS = {
    "np.where(length == 0, 1, length) -> np.where(length == 0, 2, length)": "0 over anything is 0",
}
