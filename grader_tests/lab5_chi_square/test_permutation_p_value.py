import copy
import inspect
import pickle
import random

import numpy as np
from scipy import stats

from course.grading.api import as_number, as_numbers, aspect, fail, require, right, show, wrong

from reference import chi_square, contingency_table

BY_HAND = True
# One shuffle in 6e10 splits these reports as cleanly.
PERFECT = [2] * 20 + [0] * 20, ["THCA"] * 20 + ["BLCA"] * 20
# With types of one size and the word in one report, every shuffle ties. Only the rounding differs.
EVEN_LABELS = [label for label in ("BLCA", "BRCA", "KIRC", "LIHC", "PRAD", "READ") for _ in range(2)]
TIES = [([int(row == at) for row in range(12)], EVEN_LABELS, 12, at) for at in range(0, 12, 2)]
# Both uses fall in one type in 6 of the 15 deals. The curve would say 0.08.
SMALL, TRUE_P = ([0, 3, 0, 1, 0, 0], ["KIRC", "THCA"] * 3), 0.4
SEEDS, SHUFFLES, REPEATED = 10, 20, 6
# A right answer falls outside these, or gives ten equal results, less than once in a million runs.
FEWEST_HITS, MOST_HITS = stats.binom.interval(1 - 2e-7, SEEDS * SHUFFLES, TRUE_P)

HARMLESS_MUTANTS = {
    "statistic >= real - 1e-09 -> statistic > real - 1e-09": "Ties are still hits, through the allowance.",
    "real - 1e-09 -> real - 2e-09": "Either allowance covers rounding and nothing else.",
}


def once_for_each_input(function):
    results = {}

    def remembering(*args, **named):
        try:
            key = pickle.dumps((args, named))
        except Exception:
            return function(*args, **named)
        if key not in results:
            result = function(*args, **named)
            if pickle.dumps((args, named)) != key:  # It changes its input, and must go on doing so.
                return result
            results[key] = result
        return copy.deepcopy(results[key])

    return remembering


def call_each(function, cases):
    """Shuffles of a few reports repeat, and a slow but right table must not use up this puzzle's time."""
    names = getattr(inspect.unwrap(function), "__globals__", {})
    table = names.get("contingency_table")
    if table is not None:
        names["contingency_table"] = once_for_each_input(table)
    try:
        return [function(list(uses), list(labels), n, seed) for uses, labels, n, seed in cases]
    finally:
        if table is not None:
            names["contingency_table"] = table


def p_values(answer, cases):
    return as_numbers([as_number(p) for p in answer.run(call_each, cases)])


@aspect(1)
def test_counts_the_real_table(answer):
    for n_shuffles in (4, 7):
        case = f"A word that splits 40 reports perfectly, so that none of {n_shuffles} shuffles is a hit"
        answer.compare(*PERFECT, n_shuffles, 3, read=as_number, case=case, mistakes=[bare_share])


@aspect(1)
def test_ties_are_hits(answer):
    clear, *tied = p_values(answer, [(*PERFECT, 4, 3), *TIES])
    require(clear < 0.5, f"A word that splits 40 reports perfectly should get a small p, not {show(clear)}.")
    if not np.allclose(tied, 1):
        fail(
            "With equal types and the word in one report, every shuffle ties with the real table, so p is 1. "
            f"You returned {show(min(tied))}. Does each shuffle keep the size of every type?",
            misses_ties if max(tied) < 1 else exact_ties_only,
        )


@aspect(2)
def test_shuffles_at_random_from_the_seed(answer):
    # Far apart, so that runs share no shuffle even if shuffle i is drawn from seed + i.
    seeds = [17 + 10_007 * run for run in [*range(SEEDS), *range(REPEATED)]]
    results = p_values(answer, [(*SMALL, SHUFFLES, seed) for seed in seeds])
    first, again = results[:SEEDS], results[SEEDS:]
    case = f"For six reports whose exact p is {TRUE_P}, ten seeds gave {show(first.round(2))}."
    all_or_none = np.all((first < 0.05) | (first == 1))
    require(not all_or_none, f"{case} The shuffles of a run are all hits, or all misses.", reseeds)
    hits = np.sum(first * (SHUFFLES + 1) - 1)
    if len(set(first)) == 1:
        fail(f"{case} Different seeds should give different shuffles.")
    require(FEWEST_HITS <= hits <= MOST_HITS, f"{case} That is further off than luck allows.")
    if not np.array_equal(first[:REPEATED], again):
        answer.credit(
            0.5, "The same seed gave different results. Draw every shuffle from a generator made from it."
        )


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
