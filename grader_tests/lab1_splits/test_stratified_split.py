import math
import random
from collections import Counter

import numpy as np
import pandas as pd
from sklearn.model_selection import train_test_split
from split_rules import SEEDS, piles_of, require_lasting, require_random, with_seeds

from course.grading.api import aspect, require, right, wrong

BY_HAND = True
UNEVEN = ["BRCA"] * 40 + ["LUAD"] * 16 + ["CHOL"] * 10 + ["KIRP"] * 7 + ["UVM"] * 3
random.Random(1).shuffle(UNEVEN)
EVEN = ["BRCA", "LUAD", "BRCA"] * 8


@aspect(4)
def test_each_class_gets_its_fair_share(answer):
    for test_size in (0.25, 0.625):
        for result in answer.run(with_seeds, (UNEVEN, test_size), [0, 1, 2]):
            _, test = piles_of(result, len(UNEVEN), mistake=positions_in_the_class)
            tested = Counter(UNEVEN[row] for row in test)
            total_is_fair = abs(len(test) - test_size * len(UNEVEN)) < 1
            for label, size in Counter(UNEVEN).items():
                share = test_size * size
                require(
                    math.floor(share) <= tested[label] <= math.ceil(share),
                    f"With test_size={test_size}, {label} has {tested[label]} test rows, "
                    f"but its fair share is {share:g}.",
                    one_shuffle if total_is_fair else None,
                )


@aspect(2)
def test_the_seed_decides_the_draw(answer):
    results = answer.run(with_seeds, (EVEN, 0.5), SEEDS + SEEDS[:3])
    tests = [piles_of(result, len(EVEN), mistake=positions_in_the_class)[1] for result in results]
    require(tests[:3] == tests[-3:], "The same seed gave two different splits.", unseeded)
    require_random(tests[:-3], len(EVEN), first_rows)
    require_lasting(answer, unsorted, 0.5)


@aspect(1)
def test_refuses_only_a_class_of_one(answer):
    piles_of(answer(EVEN + ["UVM"] * 2, 0.5, 4), len(EVEN) + 2, mistake=positions_in_the_class)
    require(
        answer.raises(ValueError, [*EVEN[:9], "UVM", *EVEN[9:]], 0.5, 4),
        "UVM has a single row, and no ValueError was raised.",
        accepts_one_row,
    )


@wrong("shuffles all classes together", "Split each class on its own.")
def one_shuffle(labels, test_size, seed):
    if min(Counter(labels).values()) == 1:
        raise ValueError("a class has one row")
    rows = np.random.default_rng(seed).permutation(len(labels))
    cut = round(test_size * len(labels))
    return rows[cut:], rows[:cut]


def split_each_class(labels, test_size, shuffle, smallest=2, order=sorted):
    train, test = [], []
    for label in order(set(labels)):
        rows = [row for row in range(len(labels)) if labels[row] == label]
        if len(rows) < smallest:
            raise ValueError("a class has one row")
        shuffle(rows)
        cut = int(test_size * len(rows))
        train, test = train + rows[cut:], test + rows[:cut]
    return train, test


@wrong("draws in the order of a set", "A set of text has a new order in every run. Sort the classes first.")
def unsorted(labels, test_size, seed):
    return split_each_class(labels, test_size, random.Random(seed).shuffle, order=list)


@wrong("draws the same rows for every seed", "Shuffle each class's rows with a generator made from `seed`.")
def first_rows(labels, test_size, seed):
    return split_each_class(labels, test_size, lambda rows: None)


@wrong("ignores the seed", "Make your generator from `seed`, and use it for every draw.")
def unseeded(labels, test_size, seed):
    return split_each_class(labels, test_size, random.shuffle)


@wrong("accepts a class of one", "One row cannot be on both sides, so raise ValueError.")
def accepts_one_row(labels, test_size, seed):
    return split_each_class(labels, test_size, random.Random(seed).shuffle, smallest=1)


@wrong("loses track of rows", "Return positions in the whole list of labels, each exactly once.")
def positions_in_the_class(labels, test_size, seed):
    rng = np.random.default_rng(seed)
    train, test = [], []
    for size in Counter(labels).values():
        rows = list(rng.permutation(size))
        train += rows[round(test_size * size) :]
        test += rows[: round(test_size * size)]
    return train, test


@wrong("calls scikit-learn", "Shuffle and cut each class yourself.", when="off_limits")
def borrowed(labels, test_size, seed):
    return train_test_split(range(len(labels)), test_size=test_size, stratify=labels, random_state=seed)


@right
def with_pandas(labels, test_size, seed):
    column = pd.Series(labels)
    if column.value_counts().min() < 2:
        raise ValueError("a class has one row")
    test = column.groupby(column).sample(frac=test_size, random_state=seed).index
    return column.index.difference(test), test


@right
def rounding_up(labels, test_size, seed):
    random.seed(seed)
    test = set()
    for label, size in Counter(labels).items():
        if size == 1:
            raise ValueError(label)
        rows = [row for row, other in enumerate(labels) if other == label]
        test.update(random.sample(rows, math.ceil(test_size * size)))
    return tuple(set(range(len(labels))) - test), tuple(test)
