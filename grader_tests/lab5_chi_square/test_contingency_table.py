import numpy as np
import pandas as pd

from course.grading.api import as_matrix, aspect, right, wrong

BY_HAND = True
OFF_LIMITS = ("pandas.core.reshape.pivot.crosstab",)
LABELS = ["THCA", "BRCA", "THCA", "KIRC", "BRCA", "THCA", "KIRC", "THCA", "THCA"]

HARMLESS_MUTANTS = {
    "np.zeros((2, len(column_of)), dtype=int) -> np.zeros((2, len(column_of)))": "Floats count too.",
}


def compare(answer, uses, labels):
    answer.compare(uses, labels, read=as_matrix, case=f"With uses {uses} and labels {labels}")


@aspect(1)
def test_layout(answer):
    compare(answer, [1, 0, 1, 0, 0, 0, 1, 1, 1], LABELS)


@aspect(2)
def test_counts_each_report_once(answer):
    compare(answer, [4, 0, 1, 2, 7, 0, 3, 0, 0], LABELS)


@aspect(1)
def test_keeps_an_empty_row(answer):
    compare(answer, [0, 0, 0], ["KIRC", "BRCA", "KIRC"])
    compare(answer, [1, 1, 1, 1], ["BLCA", "PRAD", "BLCA", "BLCA"])


def row_of(values, labels, order):
    return [sum(value for value, label in zip(values, labels) if label == name) for name in order]


def both_rows(uses, labels, order):
    return np.array([row_of(np.equal(uses, 0), labels, order), row_of(np.greater(uses, 0), labels, order)])


@wrong("adds up uses", "The table counts reports. A report that uses the word four times still adds 1.")
def total_uses(uses, labels):
    order = sorted(set(labels))
    return [row_of(np.equal(uses, 0), labels, order), row_of(uses, labels, order)]


@wrong("puts present first", "Row 0 is for reports without the word, and row 1 for those with it.")
def upside_down(uses, labels):
    return both_rows(uses, labels, sorted(set(labels)))[::-1]


@wrong("does not sort the types", "The columns go in alphabetical order, not in order of appearance.")
def as_they_come(uses, labels):
    return both_rows(uses, labels, list(dict.fromkeys(labels)))


@wrong("drops an empty row", "The table always has two rows, even if no report falls in one of them.")
def seen_rows_only(uses, labels):
    table = both_rows(uses, labels, sorted(set(labels)))
    return table[table.any(axis=1)]


@wrong("calls crosstab", "Count the reports into a table of zeros.", when="off_limits")
def borrowed(uses, labels):
    return pd.crosstab(np.array(uses) > 0, np.array(labels)).to_numpy()


@right
def with_groupby(uses, labels):
    by_type = pd.Series(np.array(uses) > 0).groupby(np.array(labels))
    return pd.DataFrame([by_type.size() - by_type.sum(), by_type.sum()])
