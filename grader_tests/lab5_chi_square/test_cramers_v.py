import math

import numpy as np

from course.grading.api import as_number, aspect, right, wrong

from reference import chi_square

BY_HAND = True


def compare(answer, table):
    answer.compare(np.array(table), read=as_number, case=f"For the table {table}")


@aspect(1)
def test_word_by_type(answer):
    compare(answer, [[12, 30, 7, 9], [8, 2, 11, 1]])


@aspect(1)
def test_uses_the_shorter_side(answer):
    compare(answer, [[5, 0, 2], [1, 7, 0], [0, 3, 4], [2, 2, 9]])


@wrong("leaves out the square root", "That is V squared.")
def squared(table):
    return chi_square(table) / (table.sum() * (min(table.shape) - 1))


@wrong("divides by the degrees of freedom", "The factor is min(r, c) - 1, not (r - 1) × (c - 1).")
def by_freedom(table):
    return np.sqrt(chi_square(table) / (table.sum() * (table.shape[0] - 1) * (table.shape[1] - 1)))


@wrong("assumes two rows", "sqrt(chi-square / n) holds for two rows only. Divide by min(r, c) - 1 too.")
def two_rows_only(table):
    return np.sqrt(chi_square(table) / table.sum())


@wrong("takes n for the number of cells", "n is the number of reports: the sum of the table.")
def by_cells(table):
    return np.sqrt(chi_square(table) / (table.size * (min(table.shape) - 1)))


@right
def from_the_margins(table):
    per_report = (table**2 / np.outer(table.sum(axis=1), table.sum(axis=0))).sum() - 1
    return math.sqrt(per_report / min(len(table) - 1, len(table[0]) - 1))
