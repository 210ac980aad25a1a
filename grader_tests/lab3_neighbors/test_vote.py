from collections import Counter

import numpy as np
import pandas as pd
from suspects import Cases

from course.grading.api import as_text, aspect, right, wrong


def case(labels, distances, weighted):
    description = f"{'Weighted' if weighted else 'Equal'} votes from {labels} at distances {distances}"
    return description, labels, distances, weighted


CASES = Cases(
    as_text,
    lambda: [always_equal, always_weighted, first_met, infinite, epsilon],
    outvoted=case(["BRCA", "LUAD", "READ", "LUAD"], [0.1, 0.7, 0.8, 0.9], False),
    exact_match_outvoted=case(["KIRC", "KIRC", "COAD"], [0.5, 0.6, 0.0], False),
    one_close=case(["BRCA", "LUAD", "BRCA"], [0.25, 0.1, 0.2], True),
    two_farther=case(["COAD", "READ", "READ"], [0.2, 0.35, 0.4], True),
    # A small number added to each distance, or put in place of 0, loses to these near misses.
    near_misses=case(["BRCA", "LUAD", "BRCA"], [1e-16, 0.0, 1e-16], True),
    exact_matches=case(["COAD", "READ", "COAD", "READ", "COAD"], [0.0, 0.0, 0.1, 0.0, 0.2], True),
    exact_tie=case(["LUSC", "KIRC", "LUSC", "BRCA"], [0.0, 0.0, 0.1, 0.2], True),
    equal_tie=case(["LUAD", "KIRC", "READ", "BRCA", "KIRC", "LUAD", "READ"], [0.1] + [0.5] * 6, False),
    weighted_tie=case(["READ", "COAD", "READ", "BRCA"], [0.5, 0.25, 0.5, 0.75], True),
)


@aspect(1)
def test_counts_equal_votes(answer):
    CASES.compare(answer, "outvoted", "exact_match_outvoted")


@aspect(2)
def test_weights_by_one_over_the_distance(answer):
    CASES.compare(answer, "one_close", "two_farther")


@aspect(1)
def test_lets_exact_matches_vote_alone(answer):
    CASES.compare(answer, "exact_matches", "near_misses")


@aspect(1)
def test_breaks_ties_alphabetically(answer):
    CASES.compare(answer, "equal_tie", "weighted_tie", "exact_tie")


def winner(labels, powers):
    return pd.Series(powers).groupby(labels).sum().idxmax()


def powers_of(distances, weighted):
    if weighted and 0 in distances:
        return [int(distance == 0) for distance in distances]
    return [1 / distance if weighted else 1 for distance in distances]


@wrong("ignores the weights", "When `weighted` is true, a vote counts 1/distance.")
def always_equal(labels, distances, weighted):
    return winner(labels, [1] * len(labels))


@wrong("weights even when votes are equal", "When `weighted` is false, distances play no part, not even 0.")
def always_weighted(labels, distances, weighted):
    return winner(labels, powers_of(distances, True))


@wrong("breaks ties by position", "Among tied labels take the first alphabetically, not the first you met.")
def first_met(labels, distances, weighted):
    totals = Counter()
    for label, power in zip(labels, powers_of(distances, weighted)):
        totals[label] += power
    return totals.most_common(1)[0][0]


@wrong("divides by a zero distance", "Look for distances of 0 before you divide.", when="ZeroDivisionError")
def divides_by_zero(labels, distances, weighted):
    return winner(labels, [1 / distance if weighted else 1 for distance in distances])


@wrong("gives exact matches infinite weight", "Two infinities are no more than one. Count the exact matches.")
def infinite(labels, distances, weighted):
    totals = Counter()
    for label, distance in zip(labels, distances):
        totals[label] += (1 / distance if distance else np.inf) if weighted else 1
    return max(sorted(totals), key=totals.get)


@wrong("adds a little to each distance", "That lets the others vote too. Neighbors at distance 0 vote alone.")
def epsilon(labels, distances, weighted):
    return winner(labels, [1 / (distance + 1e-9) if weighted else 1 for distance in distances])


@right
def with_a_table(labels, distances, weighted):
    return winner(labels, powers_of(distances, weighted))


HARMLESS_MUTANTS = {
    "[1] -> [2]": "doubling every vote keeps the winner",
    "1 / distance -> 2 / distance": "doubling every vote keeps the winner",
}
