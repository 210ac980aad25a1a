import numpy as np
from scipy import sparse

from course.grading.api import as_numbers, aspect, right, wrong

BY_HAND = True
REPEATS = sparse.csr_matrix([[4, 0, 1, 0], [1, 0, 0, 7], [2, 3, 1, 0], [1, 0, 0, 0], [6, 0, 2, 1]])
UNUSED = sparse.csr_matrix([[0, 2, 0, 1, 0], [0, 0, 0, 0, 0], [0, 1, 3, 0, 0]])


@aspect(2)
def test_counts_each_report_once(answer):
    answer.compare(REPEATS, read=as_numbers, case="Five reports, the first word used 4, 1, 2, 1 and 6 times")


@aspect(1)
def test_keeps_unused_columns(answer):
    answer.compare(UNUSED, read=as_numbers, case="Five words, the first and last in no report")


@wrong("adds up counts", "You added up counts; df counts reports, however often each uses the word.")
def total_uses(counts):
    return np.asarray(counts.sum(axis=0)).ravel()


@wrong("counts along rows", "That is the number of words in each report. Words are columns: use axis=0.")
def along_rows(counts):
    return counts.getnnz(axis=1)


@wrong("returns a share", "Document frequency is a number of reports, not a share of them.")
def share(counts):
    return counts.getnnz(axis=0) / counts.shape[0]


@wrong("drops unused columns", "An unused word keeps its place, with df 0.")
def used_columns_only(counts):
    return np.unique(counts.indices, return_counts=True)[1]


@right
def column_by_column(counts):
    return [sum(count > 0 for count in column) for column in counts.toarray().T]


@right
def unflattened(counts):
    return counts.sign().sum(axis=0)
