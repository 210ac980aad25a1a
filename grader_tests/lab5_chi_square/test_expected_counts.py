import numpy as np

from course.grading.api import as_matrix, aspect, right, wrong

BY_HAND = True


def compare(answer, table):
    answer.compare(np.array(table), read=as_matrix, case=f"For the table {table}")


@aspect(1)
def test_follows_the_margins(answer):
    compare(answer, [[30, 50], [20, 100]])


@aspect(1)
def test_any_shape_with_fractions(answer):
    compare(answer, [[7, 0, 3, 1], [2, 5, 0, 9], [1, 1, 4, 0]])


@wrong("spreads each row evenly", "Independence means equal shares, so a larger type expects more reports.")
def equal_counts(table):
    return table.mean(axis=1, keepdims=True) * np.ones(table.shape)


@wrong("swaps rows and columns", "Cell (i, j) takes the total of row i and the total of column j.")
def transposed(table):
    return np.outer(table.sum(axis=0), table.sum(axis=1)) / table.sum()


@wrong("cuts off the decimals", "Expected counts are averages. Keep them in an array of floats.")
def whole_numbers(table):
    return np.outer(table.sum(axis=1), table.sum(axis=0)) // table.sum()


@wrong("returns shares", "Those are shares of all reports. Multiply by the grand total to get counts.")
def shares(table):
    return np.outer(table.sum(axis=1) / table.sum(), table.sum(axis=0) / table.sum())


@right
def cell_by_cell(table):
    return [[sum(row) / table.sum() * sum(column) for column in table.T] for row in table]
