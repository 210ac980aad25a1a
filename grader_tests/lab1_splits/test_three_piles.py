import random

import numpy as np
from split_rules import piles_of, require_lasting, with_seeds

from course.grading.api import aspect, require, right, wrong

from reference import grouped_split

BY_HAND = True
N_GROUPS = 48
GROUPS = [f"{site:02}" for site in range(N_GROUPS) for _ in range(1 + site % 3 + 9 * (site % 16 == 0))]
random.Random(3).shuffle(GROUPS)


def groups_in_piles(result):
    piles = piles_of(result, len(GROUPS), ("train_rows", "val_rows", "test_rows"), forgets_to_map_back)
    names = [frozenset(GROUPS[row] for row in pile) for pile in piles]
    for name in sorted(set(GROUPS)):
        require(sum(name in pile for pile in names) == 1, f"Group {name} is in two piles.", second_cut_by_row)
    return names


@aspect(1)
def test_every_group_is_in_one_pile(answer):
    groups_in_piles(answer(GROUPS, 0.25, 0.25, 7))


@aspect(2)
def test_sizes_are_shares_of_all_groups(answer):
    for val_size, test_size in [(0.25, 0.5), (0.375, 0.25)]:
        _, val, test = groups_in_piles(answer(GROUPS, val_size, test_size, 1))
        due = val_size * N_GROUPS, test_size * N_GROUPS
        require(
            abs(len(val) - due[0]) <= 1 and abs(len(test) - due[1]) <= 1,
            f"Of {N_GROUPS} groups, {due[0]:g} are due for validation and {due[1]:g} for test, "
            f"but they got {len(val)} and {len(test)}.",
            share_of_the_rest if abs(len(val) - val_size * (N_GROUPS - len(test))) <= 1 else None,
        )


@aspect(1)
def test_the_seed_decides_the_draw(answer):
    results = answer.run(with_seeds, (GROUPS, 0.25, 0.25), [0, 0, 1, 2, 3, 4])
    draws = [groups_in_piles(result) for result in results]
    require(draws[0] == draws[1], "The same seed gave two different sets of piles.", unseeded)
    for pile, name in enumerate(["train", "validation", "test"]):
        different = len({draw[pile] for draw in draws})
        require(different >= 3, f"Five seeds gave only {different} different {name} pile(s).", fixed_seed)
    require_lasting(answer, unsorted, 0.375, 0.25)


def cut_twice(groups, second_size, test_size, seed):
    rest, test = grouped_split(groups, test_size, seed)
    train, val = grouped_split([groups[row] for row in rest], second_size, seed)
    return [rest[i] for i in train], [rest[i] for i in val], test


@wrong(
    "takes a share of what is left", "val_size is a share of all the groups, so a larger share of the rest."
)
def share_of_the_rest(groups, val_size, test_size, seed):
    return cut_twice(groups, val_size, test_size, seed)


@wrong("loses track of rows", "A second split gives positions in the shorter list. Turn them back into rows.")
def forgets_to_map_back(groups, val_size, test_size, seed):
    rest, test = grouped_split(groups, test_size, seed)
    train, val = grouped_split([groups[row] for row in rest], val_size / (1 - test_size), seed)
    return train, val, test


@wrong("cuts through a group", "Both cuts must keep groups whole, or validation will flatter you.")
def second_cut_by_row(groups, val_size, test_size, seed):
    rest, test = grouped_split(groups, test_size, seed)
    cut = round(val_size * len(groups))
    return rest[cut:], rest[:cut], test


@wrong("draws the same piles for every seed", "Pass `seed` on to each draw.")
def fixed_seed(groups, val_size, test_size, seed):
    return cut_twice(groups, val_size / (1 - test_size), test_size, 0)


@wrong("ignores the seed", "Every draw must come from `seed`.")
def unseeded(groups, val_size, test_size, seed):
    return cut_twice(groups, val_size / (1 - test_size), test_size, random.randrange(10**9))


def deal(groups, names, val_size, test_size):
    test, val, train = np.split(
        names, [int(test_size * len(names)), int((test_size + val_size) * len(names))]
    )
    return [np.flatnonzero(np.isin(groups, pile)) for pile in (train, val, test)]


@wrong("draws in the order of a set", "A set of text has a new order in every run. Sort the names first.")
def unsorted(groups, val_size, test_size, seed):
    return deal(groups, np.random.default_rng(seed).permutation(list(set(groups))), val_size, test_size)


@right
def one_shuffle_two_cuts(groups, val_size, test_size, seed):
    return deal(groups, np.random.RandomState(seed).permutation(np.unique(groups)), val_size, test_size)
