"""What every kind of split must satisfy."""

from collections import Counter

from course.grading.api import as_parts, as_rows, require, show
from course.lab import changes_on_restart

# A fair draw of half the rows keeps a given row on one side 30 times with chance 2e-9.
SEEDS = list(range(30))


def piles_of(result, n_rows, names=("train_rows", "test_rows"), mistake=None):
    """The piles as sets, once they are known to hold every row exactly once."""
    piles = [as_rows(part, name) for part, name in zip(as_parts(result, names), names)]
    uses = Counter(row for pile in piles for row in pile)
    missing = [row for row in range(n_rows) if not uses[row]]
    extra = sorted(row for row, times in uses.items() if times > 1 or not 0 <= row < n_rows)
    require(not missing, f"Of {n_rows} rows, {show(missing)} are in no pile.", mistake)
    require(not extra, f"Of {n_rows} rows, {show(extra)} are used twice or do not exist.", mistake)
    for pile, name in zip(piles, names):
        require(pile, f"From {n_rows} rows, {name} came back empty.")
    return [frozenset(pile) for pile in piles]


def with_seeds(split, arguments, seeds):
    return [split(*arguments, seed) for seed in seeds]


def require_random(test_sets, n_rows, mistake):
    """For test sets of half the rows, one for each of SEEDS."""
    different = len(set(test_sets))
    require(different >= 15, f"{len(SEEDS)} seeds gave only {different} different split(s).", mistake)
    stuck = [row for row in range(n_rows) if len({row in test for test in test_sets}) == 1]
    require(not stuck, f"Rows {show(stuck)} land on the same side whatever the seed. Any row may be drawn.")


def follows_a_set(split, *sizes):
    return changes_on_restart(lambda names: list(split(names, *sizes, 0))[1])


def require_lasting(answer, mistake, *sizes):
    message = "The same seed would give another split after Python restarts."
    require(answer.run(follows_a_set, *sizes) is False, message, mistake)
