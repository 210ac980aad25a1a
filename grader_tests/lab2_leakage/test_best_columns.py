import numpy as np
from scipy import sparse

from course.grading.api import as_integer, as_list, aspect, require, right, show, wrong

LABELS = ["LUSC", "LUAD", "LUSC", "LUSC", "LUAD", "LUSC"]
# The gaps are 0, 3, 1.5, 0, 4.25, 0.5 and 2.
COUNTS = sparse.csr_matrix(
    [
        [6, 0, 2, 0, 5, 1, 1],
        [7, 4, 1, 0, 0, 0, 2],
        [6, 0, 2, 0, 4, 0, 1],
        [6, 0, 3, 0, 4, 1, 1],
        [5, 2, 1, 0, 0, 0, 4],
        [6, 0, 3, 0, 4, 0, 1],
    ]
)
TIED = sparse.csr_matrix([[2, 0, 0, 1, 5], [0, 0, 2, 0, 0], [0, 0, 0, 0, 0], [2, 0, 2, 1, 5]])
HARMLESS_MUTANTS = {
    "np.array(labels) == labels[0] -> np.array(labels) != labels[0]": "Either class may come first.",
    "labels[0] -> labels[1]": "Either class may come first.",
    "np.argsort(-gaps, kind='stable') -> np.argsort(-gaps)": "Ties may come in either order.",
    "kind='stable' -> kind='stabl'": "NumPy reads only the first letter.",
}


def positions(result):
    return [as_integer(item, "each column position") for item in as_list(result)]


@aspect(2)
def test_keeps_the_largest_gaps(answer):
    kept = sorted(positions(answer(COUNTS, LABELS, 3)))
    # A signed difference can run either way, and one way ends in a tie.
    signs = dict.fromkeys([(2, 4, 5), (0, 1, 6), (1, 3, 6)], signed)
    require(
        kept == [1, 4, 6],
        f"Of columns with the gaps 0, 3, 1.5, 0, 4.25, 0.5 and 2, the best three are 4, 1 and 6. "
        f"You kept {show(kept)}.",
        (signs | {(0, 2, 4): by_totals, (0, 3, 5): smallest_gaps}).get(tuple(kept)),
    )


@aspect(1)
def test_largest_first_even_with_ties(answer):
    answer.compare(
        COUNTS, LABELS, 5, read=positions, case="Columns with the gaps 0, 3, 1.5, 0, 4.25, 0.5 and 2"
    )
    got = positions(answer(TIED, ["a", "b", "b", "a"], 5))
    require(
        got in ([4, 0, 3, 1, 2], [4, 0, 3, 2, 1]),
        f"Asked for all five columns, with the gaps 2, 0, 0, 1 and 5, you returned {got}.",
    )


def by_class(X, labels):
    return [X.toarray()[np.array(labels) == name] for name in sorted(set(labels))]


@wrong(
    "keeps the sign", "A column is as useful when the other class uses it more. Take the absolute difference."
)
def signed(X, labels, k):
    one, other = by_class(X, labels)
    return np.argsort(other.mean(axis=0) - one.mean(axis=0))[:k]


@wrong("compares totals", "The larger class has larger totals for every word. Compare means.")
def by_totals(X, labels, k):
    one, other = by_class(X, labels)
    return np.argsort(-abs(one.sum(axis=0) - other.sum(axis=0)))[:k]


@wrong("keeps the smallest gaps", "argsort puts the smallest first.")
def smallest_gaps(X, labels, k):
    one, other = by_class(X, labels)
    return np.argsort(abs(one.mean(axis=0) - other.mean(axis=0)))[:k]


@wrong("puts the best column last", "These are the right columns. Give the largest gap first.")
def best_last(X, labels, k):
    one, other = by_class(X, labels)
    return np.argsort(abs(one.mean(axis=0) - other.mean(axis=0)))[-k:]


@right
def later_column_wins_a_tie(X, labels, k):
    one, other = by_class(X, labels)
    return sorted(range(X.shape[1]), key=lambda j: (abs(one[:, j].mean() - other[:, j].mean()), j))[::-1][:k]
