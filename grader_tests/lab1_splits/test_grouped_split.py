import math
import random

import numpy as np
from sklearn.model_selection import GroupShuffleSplit
from split_rules import SEEDS, piles_of, require_lasting, require_random, with_seeds

from course.grading.api import aspect, require, right, show, wrong

BY_HAND = True
SIZES = [24, 14, 6, 3, 3, 2, 2, 2, 1, 1, 1, 1]
UNEVEN = [f"{site:02}" for site, size in enumerate(SIZES) for _ in range(size)]
random.Random(2).shuffle(UNEVEN)
EVEN = list("QWERTYUIOPASDFGH") * 2
HARMLESS_MUTANTS = {
    "set(names[:round(test_size * len(names))]) -> names[:round(test_size * len(names))]": "Only slower.",
}


def held_out_rows(result, groups):
    train, test = piles_of(result, len(groups))
    both = sorted({groups[row] for row in train} & {groups[row] for row in test})
    require(not both, f"The groups {show(both)} are on both sides.", by_row)
    return test


@aspect(1)
def test_groups_stay_whole(answer):
    for result in answer.run(with_seeds, (UNEVEN, 0.5), [0, 1, 2]):
        held_out_rows(result, UNEVEN)


@aspect(2)
def test_size_is_a_share_of_the_groups(answer):
    for test_size in (0.25, 0.625):
        share = test_size * len(SIZES)
        for result in answer.run(with_seeds, (UNEVEN, test_size), [0, 1, 2, 3]):
            tested = len({UNEVEN[row] for row in held_out_rows(result, UNEVEN)})
            require(
                math.floor(share) <= tested <= math.ceil(share),
                f"With test_size={test_size}, {share:g} of {len(SIZES)} groups are due, not {tested}.",
                share_of_rows,
            )


@aspect(1)
def test_the_seed_decides_the_draw(answer):
    tests = [held_out_rows(result, EVEN) for result in answer.run(with_seeds, (EVEN, 0.5), SEEDS + SEEDS[:3])]
    require(tests[:3] == tests[-3:], "The same seed gave two different splits.", unseeded)
    require_random(tests[:-3], len(EVEN), first_groups)
    require_lasting(answer, unsorted, 0.5)


def rows_of(groups, tested):
    is_tested = np.isin(groups, list(tested))
    return np.flatnonzero(~is_tested), np.flatnonzero(is_tested)


@wrong("splits rows", "Draw group names, then send every row where its group went.")
def by_row(groups, test_size, seed):
    rows = np.random.default_rng(seed).permutation(len(groups))
    cut = round(test_size * len(groups))
    return rows[cut:], rows[:cut]


@wrong(
    "tests the wrong number of groups", "test_size is a share of the distinct groups, whatever their sizes."
)
def share_of_rows(groups, test_size, seed):
    tested = set()
    for name in np.random.default_rng(seed).permutation(sorted(set(groups))):
        if sum(group in tested for group in groups) < test_size * len(groups):
            tested.add(name)
    return rows_of(groups, tested)


@wrong("draws the same groups for every seed", "Shuffle the group names with a generator made from `seed`.")
def first_groups(groups, test_size, seed):
    names = sorted(set(groups))
    return rows_of(groups, names[: round(test_size * len(names))])


@wrong("ignores the seed", "Make your generator from `seed`, and use it for every draw.")
def unseeded(groups, test_size, seed):
    names = sorted(set(groups))
    return rows_of(groups, random.sample(names, round(test_size * len(names))))


@wrong("draws in the order of a set", "A set of text has a new order in every run. Sort the names first.")
def unsorted(groups, test_size, seed):
    names = list(set(groups))
    return rows_of(groups, random.Random(seed).sample(names, round(test_size * len(names))))


@wrong("calls scikit-learn", "Draw the groups yourself.", when="off_limits")
def borrowed(groups, test_size, seed):
    return next(GroupShuffleSplit(1, test_size=test_size, random_state=seed).split(groups, groups=groups))


@right
def sampled(groups, test_size, seed):
    names = list(dict.fromkeys(groups))
    return rows_of(groups, random.Random(seed).sample(names, int(test_size * len(names))))
