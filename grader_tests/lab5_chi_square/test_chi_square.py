import numpy as np

from course.grading.api import as_number, aspect, right, wrong

BY_HAND = True


def compare(answer, table):
    answer.compare(np.array(table), read=as_number, case=f"For the table {table}")


@aspect(2)
def test_word_by_type(answer):
    compare(answer, [[12, 30, 7, 9], [8, 2, 11, 1]])
    compare(answer, [[3, 6, 12], [2, 4, 8]])


@aspect(1)
def test_two_by_two_is_not_corrected(answer):
    compare(answer, [[9, 4], [3, 11]])


@aspect(1)
def test_more_rows_and_zero_cells(answer):
    compare(answer, [[5, 0, 2], [1, 7, 0], [0, 3, 4], [2, 2, 9]])


def by_independence(table):
    return np.outer(table.sum(axis=1), table.sum(axis=0)) / table.sum()


@wrong("divides by the observed count", "Each squared gap is divided by the expected count.")
def over_observed(table):
    with np.errstate(divide="ignore"):
        return ((table - by_independence(table)) ** 2 / table).sum()


@wrong("uses only the present row", "Add over every cell: a word's absence is evidence too.")
def one_row(table):
    return ((table - by_independence(table)) ** 2 / by_independence(table))[1].sum()


@wrong("does not square the gaps", "Square each gap before dividing by the expected count.")
def absolute_gaps(table):
    return (abs(table - by_independence(table)) / by_independence(table)).sum()


@wrong("applies the continuity correction", "Use the gaps as they are, in a 2-by-2 table too.")
def corrected(table):
    gaps = abs(table - by_independence(table)) - 0.5 * (table.shape == (2, 2))
    return (gaps**2 / by_independence(table)).sum()


@wrong("calls SciPy", "Write the sum with NumPy.", when="off_limits")
def borrowed(table):
    from scipy.stats import chi2_contingency as whole_test

    return whole_test(table, correction=False)[0]


@right
def expanded_square(table):
    return (table**2 / by_independence(table)).sum() - table.sum()
