import numpy as np
from scipy import sparse

from course.grading.api import as_matrix, as_sparse, aspect, right, wrong

BY_HAND = True
COUNTS = sparse.csr_matrix([[1, 0, 3, 0], [0, 0, 0, 0], [20, 1, 0, 0]])
# On floats, a conversion that does not copy changes the caller's matrix.
FLOATS = sparse.csr_matrix([[0.0, 4.0], [7.0, 1.0], [0.0, 0.0]])


@aspect(2)
def test_values(answer):
    answer.compare(COUNTS, read=as_matrix, case="The counts [[1, 0, 3, 0], [0, 0, 0, 0], [20, 1, 0, 0]]")


@aspect(1)
def test_stays_sparse(answer):
    answer.compare(FLOATS, read=as_sparse, case="The counts [[0, 4], [7, 1], [0, 0]], stored as floats")


@wrong("uses ln(1 + count)", "The 1 is added after the logarithm, so a count of 1 stays 1.")
def one_inside(counts):
    return counts.log1p()


@wrong("leaves out the 1", "ln(1) is 0, so a word used once would vanish. Add 1 after the logarithm.")
def bare_log(counts):
    logged = counts.astype(float)
    logged.data = np.log(logged.data)
    return logged


@wrong("stores the logs as integers", "An integer array cuts off the decimals. Convert to float first.")
def truncated(counts):
    logged = counts.copy()
    logged.data[:] = 1 + np.log(logged.data)
    return logged


@wrong("returns a dense array", "A whole corpus is too large to make dense. Work on the stored values.")
def dense(counts):
    table = counts.toarray()
    return np.log(np.maximum(table, 1)) + (table > 0)


@wrong("overwrites the counts", "Assigning to .data changes the caller's matrix.", when="changed_input")
def in_place(counts):
    counts.data = 1 + np.log(counts.data)
    return counts


@right
def from_coordinates(counts):
    rows, columns, values = sparse.find(counts)
    return sparse.coo_array((np.log(np.e * values), (rows, columns)), shape=counts.shape)
