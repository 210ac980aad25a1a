import contextlib
import copy
import functools
import inspect
import itertools
import random
import sys

import numpy as np
import pandas as pd
from drawn_tables import TYPES

from course.grading.api import (
    as_list,
    as_number,
    aspect,
    fail,
    fair_counts,
    inputs,
    require,
    right,
    show,
    wrong,
)

from reference import chi_square, contingency_table

BY_HAND = True
# With types of one size and the word in one report, every shuffle ties. Only the rounding differs.
EVEN_LABELS = [label for label in ("BLCA", "BRCA", "KIRC", "LIHC", "PRAD", "READ") for _ in range(2)]
TIES = [([int(row == at) for row in range(12)], EVEN_LABELS, 6, at) for at in range(0, 10, 2)]

# No order of these labels has a smaller chi-square. By other measures of the gap, many orders are smaller.
OTHER_MEASURES = [
    ([0] * 8 + [1] * 2, ["OV"] * 2 + ["LGG"] * 2 + ["UCS"] * 6, 10, 1),
    ([1, 0, 0, 1, 0, 0, 1], ["OV"] + ["LGG"] * 3 + ["UCS"] * 3, 10, 2),
    ([1, 0, 1, 1, 0, 0, 0], ["OV", "LGG"] + ["UCS"] * 5, 10, 3),
]

# Each has an exact p, found by listing every deal. The curve would say 0.08 for the first.
SMALL = [0, 3, 0, 1, 0, 0], ["KIRC", "THCA"] * 3, 6 / 15
# Rotating, reversing or swapping one pair of these labels gives a hit far more often than a shuffle does.
ALTERNATING = [1, 0] * 4, ["KIRC", "THCA"] * 4, 2 / 70
# A shuffle that must move every label never gives a hit here.
THREE_REPORTS = [1, 0, 0], ["KIRC", "THCA", "THCA"], 1 / 3
# Far apart, so that runs share no shuffle even if shuffle i is drawn from seed + i.
SEEDS = [10_007 * run for run in range(12)]
SHUFFLES = 10
# A run without a seed repeats its result with a chance of 0.18. Seed 0 is easily taken for no seed.
REPEATED = [0] * 4 + SEEDS[1:2]
# The hits of a fair method are binomial, and fair_counts keeps its chance of failing three such counts
# under 1e-6. It gives twelve equal results with a chance under 1e-7, the sum of P(hits) ** 12.
# Counting four tests leaves room for that.
TESTS = 4

HARMLESS_MUTANTS = {
    "statistic >= real - 1e-09 -> statistic > real - 1e-09": "Ties are still hits, through the allowance.",
    "real - 1e-09 -> real - 2e-09": "Either allowance covers rounding and nothing else.",
}


@inputs(count=2)
def perfect_splits(draw):
    """Under one shuffle in 1e10 splits 40 reports as cleanly."""
    labels = draw.labels(40, 2, TYPES, each=19)
    uses = [draw.randint(1, 3) * (label == labels[0]) for label in labels]
    return uses, labels, 2 if draw.size < 1 else 5, draw.randrange(1000)


@inputs(count=1, also=TIES + OTHER_MEASURES)
def weakest_links(draw):
    """No deal has a smaller chi-square, so p is 1."""
    labels = draw.labels(draw.integer(5, 8), draw.integer(2, 3), TYPES, each=1)
    rows = range(len(labels))
    chosen = itertools.combinations(rows, draw.randint(2, len(labels) - 2))
    uses = min(([int(row in some) for row in rows] for some in chosen), key=lambda u: statistic(u, labels))
    return [used * draw.choice([1, 2, 9]) for used in uses], labels, draw.randint(4, 7), draw.randrange(1000)


def unwatched(helper, *args, **named):
    """Its own puzzle checks that it works by hand, and watching slows pandas code down."""
    watcher = sys.gettrace()
    sys.settrace(None)
    try:
        return helper(*args, **named)
    finally:
        sys.settrace(watcher)


def contents(args):
    return [arg.tolist() if isinstance(arg, np.ndarray) else arg[:] for arg in args]


def copy_of(result):
    if isinstance(result, float):
        return result
    return copy.copy(result) if isinstance(result, (np.ndarray, pd.DataFrame)) else copy.deepcopy(result)


def remembering(helper, n_arguments, sameness):
    """`helper`, called once for arguments with the same `sameness`, unless it changes them."""
    results = vars(helper).setdefault("remembered", {})

    def call(*args, **named):
        if named or len(args) != n_arguments or not set(map(type, args)) <= {list, np.ndarray}:
            return helper(*args, **named)
        before = contents(args)
        key = *map(type, args), *map(len, args), sameness(*before)
        if key not in results:
            result = helper(*args)
            if before != contents(args):
                return result
            results[key] = result
        return copy_of(results[key])

    return functools.partial(unwatched, call)


def reports_in_any_order(uses, labels):
    return tuple(sorted(zip(map(bool, uses), labels)))


@contextlib.contextmanager
def quick_table(function):
    """Shuffles of a few reports give few different tables, so slow earlier answers need not take long."""
    names = getattr(inspect.unwrap(function), "__globals__", {})
    ways = {"contingency_table": (2, reports_in_any_order), "chi_square": (1, repr)}
    own = {name: names[name] for name in ways if inspect.isfunction(names.get(name))}
    names.update({name: remembering(helper, *ways[name]) for name, helper in own.items()})
    try:
        yield
    finally:
        names.update(own)


def call_once(function, uses, labels, n_shuffles, seed):
    with quick_table(function):
        return function(uses, labels, n_shuffles, seed)


def call_each(function, cases):
    """The other aspects check that it works by hand, and watching would make these many calls slow."""
    with quick_table(function):
        return [function.__wrapped__(list(uses), list(labels), n, seed) for uses, labels, n, seed in cases]


def require_fair(answer, study, n_shuffles, seeds, results):
    uses, labels, exact = study
    hits = round(sum(np.clip(np.nan_to_num(results), 0, 1) * (n_shuffles + 1) - 1))
    require(
        hits in fair_counts(len(seeds) * n_shuffles, exact, exact, tests=TESTS),
        f"Of all orders of these labels, {exact:.0%} are hits. With the seeds {show(seeds)} you returned "
        f"{show(np.round(results, 2))}, which is too far off for chance. Is every order equally likely?",
        example=answer.example(uses, labels, n_shuffles, seeds[0]),
    )


@aspect(1)
def test_counts_the_real_table(answer):
    case = "This word splits the reports perfectly, so no shuffle is a hit"
    answer.compare_on(perfect_splits, read=as_number, case=case, through=call_once)


@aspect(1)
def test_ties_are_hits(answer):
    uses, labels = [2] * 20 + [0] * 20, ["THCA"] * 20 + ["BLCA"] * 20
    clear = as_number(answer.run(call_once, uses, labels, 2, 3))
    message = f"A word that splits 40 reports perfectly should get a small p, not {show(clear)}."
    require(clear < 0.5, message, example=answer.example(uses, labels, 2, 3))
    case = "No shuffle of these labels has a smaller chi-square, so every shuffle is a hit"
    answer.compare_on(weakest_links, read=as_number, case=case, through=call_once)


@aspect(2)
def test_shuffles_at_random_from_the_seed(answer):
    cases = [(*SMALL[:2], SHUFFLES, seed) for seed in SEEDS + REPEATED]
    cases += [(*ALTERNATING[:2], 40, 5), (*THREE_REPORTS[:2], 42, 5)]
    *results, alternating, three = map(as_number, as_list(answer.run(call_each, cases)))
    first, again = np.array(results[: len(SEEDS)]), results[len(SEEDS) :]
    gave, example = f"Twelve seeds gave {show(first.round(2))}.", answer.example(*cases[0])
    # The room is for rounded results, which the first aspect sees to.
    whole = np.isclose(first * (SHUFFLES + 1), (first * (SHUFFLES + 1)).round(), rtol=0, atol=0.06)
    form = f"With {SHUFFLES} shuffles, p is always (hits + 1) / {SHUFFLES + 1}."
    require(whole.all(), f"{gave} {form}", example=answer.example(*cases[whole.argmin()]))
    if set((first * (SHUFFLES + 1)).round()) == {1, SHUFFLES + 1}:
        fail(f"{gave} The shuffles of a run are all hits, or all misses.", reseeds, example=example)
    require(len(set(first)) > 1, f"{gave} Different seeds should give different shuffles.", example=example)
    require_fair(answer, SMALL, SHUFFLES, SEEDS, first)
    require_fair(answer, ALTERNATING, 40, [5], [alternating])
    require_fair(answer, THREE_REPORTS, 42, [5], [three])
    if changed := [seed for seed, p in zip(REPEATED, again) if p != first[SEEDS.index(seed)]]:
        message = (
            f"Two calls with seed={changed[0]} gave different results. Make the generator from the seed."
        )
        answer.credit(0.5, message)


def statistic(uses, labels):
    return chi_square(np.asarray(contingency_table(uses, list(labels))))


def shuffled_statistics(uses, labels, n_shuffles, seed):
    rng = np.random.default_rng(seed)
    return np.array([statistic(uses, rng.permutation(labels)) for _ in range(n_shuffles)])


@wrong("leaves out the real table", "Add 1 above and below the line: a few shuffles cannot show that p is 0.")
def bare_share(uses, labels, n_shuffles, seed):
    return np.mean(shuffled_statistics(uses, labels, n_shuffles, seed) >= statistic(uses, labels) - 1e-9)


@wrong("misses ties", "A shuffle that equals the real statistic is a hit. Allow 1e-9 for rounding.")
def misses_ties(uses, labels, n_shuffles, seed):
    hits = np.sum(shuffled_statistics(uses, labels, n_shuffles, seed) > statistic(uses, labels))
    return (hits + 1) / (n_shuffles + 1)


@wrong("repeats one shuffle", "Make the generator once, before the loop, and draw a new shuffle each time.")
def reseeds(uses, labels, n_shuffles, seed):
    hits = 0
    for _ in range(n_shuffles):
        shuffled = np.random.default_rng(seed).permutation(labels)
        hits += statistic(uses, shuffled) >= statistic(uses, labels) - 1e-9
    return (hits + 1) / (n_shuffles + 1)


@wrong("shuffles the caller's labels", "shuffle works in place, so give it a copy.", when="changed_input")
def in_place(uses, labels, n_shuffles, seed):
    rng, real, hits = random.Random(seed), statistic(uses, labels), 0
    for _ in range(n_shuffles):
        rng.shuffle(labels)
        hits += statistic(uses, labels) >= real - 1e-9
    return (hits + 1) / (n_shuffles + 1)


@wrong("makes no allowance for rounding", "Tied statistics can differ in the last digit. Allow 1e-9.")
def exact_ties_only(uses, labels, n_shuffles, seed):
    hits = np.sum(shuffled_statistics(uses, labels, n_shuffles, seed) >= statistic(uses, labels))
    return (hits + 1) / (n_shuffles + 1)


@right
def one_generator_for_each_shuffle(uses, labels, n_shuffles, seed):
    shuffles = [np.random.default_rng(seed + i).permutation(labels) for i in range(n_shuffles)]
    hits = sum(statistic(uses, shuffled) >= statistic(uses, labels) - 1e-9 for shuffled in shuffles)
    return (hits + 1) / (n_shuffles + 1)


@right
def shuffles_the_word_instead(uses, labels, n_shuffles, seed):
    rng, real = random.Random(seed), statistic(uses, labels)
    others = [statistic(rng.sample(uses, len(uses)), labels) for _ in range(n_shuffles)]
    return np.mean([value + 1e-9 >= real for value in [real, *others]])
