import itertools
import random

import numpy as np
import pandas as pd
from scipy.stats import binom

from course.grading.api import as_numbers, aspect, fail, require, right, show, wrong
from course.lab import changes_on_restart

HOSPITALS = {"06": (2, 2), "NA": (2, 3), "B8": (1, 12)}  # Reports right, and reports.
ROWS = sorted((i, site, i < good) for site, (good, size) in HOSPITALS.items() for i in range(size))
SITES, CORRECT = [row[1] for row in ROWS], [row[2] for row in ROWS]
CASE = "Three hospitals with 2 of 2, 2 of 3 and 1 of 12 reports right"
DRAWS = 300
FALSE_ALARM = 1e-8  # For each of the ten counts, in each direction.

PICKS = [np.array(picks) for picks in itertools.product(HOSPITALS.values(), repeat=len(HOSPITALS))]
POOLED = np.array([picks[:, 0].sum() / picks[:, 1].sum() for picks in PICKS])
POSSIBLE, WAYS = np.unique(POOLED, return_counts=True)
FEWEST = binom.ppf(FALSE_ALARM, DRAWS, WAYS / len(PICKS))
MOST = binom.isf(FALSE_ALARM, DRAWS, WAYS / len(PICKS))


def among(values, allowed):
    return np.isclose(values[:, None], np.array(allowed), rtol=0, atol=1e-6)


def draw(answer, n_draws, seed):
    got = as_numbers(answer(CORRECT, SITES, n_draws, seed))
    require(len(got) == n_draws, f"Expected one accuracy for each of {n_draws} draws, but got {len(got)}.")
    if np.ptp(got) < 1e-9:
        mistake = without_replacement if np.isclose(got[0], np.mean(CORRECT)) else None
        mistake = mistake or (reseeds if among(got, POSSIBLE).any() and got[0] < 1 else None)
        fail(f"{CASE}. All {n_draws} draws gave {show(got[0])}.", mistake)
    return got


def explain(got):
    """The known mistake that can produce every one of these values."""
    outcomes = {
        averages_hospitals: [np.mean(picks[:, 0] / picks[:, 1]) for picks in PICKS],
        drops_repeats: [np.divide(*np.unique(picks, axis=0).sum(axis=0)) for picks in PICKS],
        resamples_reports: np.arange(len(SITES) + 1) / len(SITES),
    }
    return next(
        (mistake for mistake, values in outcomes.items() if among(got, values).any(axis=1).all()), None
    )


def pooled_draws(answer):
    got = draw(answer, DRAWS, 3)
    strays = got[~among(got, POSSIBLE).any(axis=1)]
    if len(strays):
        fail(f"{CASE}. No draw of three whole hospitals pools to {show(strays[0])}.", explain(got))
    return got


@aspect(2)
def test_pools_whole_hospitals(answer):
    pooled_draws(answer)


@aspect(1)
def test_gives_each_hospital_the_same_chance(answer):
    counts = among(pooled_draws(answer), POSSIBLE).sum(axis=0)
    for value, count, ways, fewest, most in zip(POSSIBLE, counts, WAYS, FEWEST, MOST):
        require(
            fewest <= count <= most,
            f"{CASE}. {count} of {DRAWS} draws gave {value:.3f}; with each hospital equally likely, "
            f"about {DRAWS * ways / len(PICKS):.0f} would.",
            favors_large_hospitals if counts[0] > MOST[0] else None,
        )


def follows_a_set(resample):
    correct = [row % 5 == 0 or row > 24 for row in range(32)]
    return changes_on_restart(lambda sites: resample(list(correct), sites, 10, 4))


@aspect(1)
def test_follows_the_seed(answer):
    first, again, other = (draw(answer, 25, seed) for seed in (0, 0, 1))
    require(np.array_equal(first, again), "Two calls with seed 0 gave different draws.", unseeded)
    require(not np.array_equal(first, other), "Seeds 0 and 1 gave the same draws. Use the given seed.")
    require(
        answer.run(follows_a_set) is False, "The same seed would give other draws after a restart.", unsorted
    )


def by_hospital(correct, sites):
    return {name: [ok for ok, site in zip(correct, sites) if site == name] for name in sorted(set(sites))}


def pool(groups):
    return sum(map(sum, groups)) / sum(map(len, groups))


@wrong("resamples reports", "A hospital's reports rise and fall together. Draw whole hospitals.")
def resamples_reports(correct, sites, n_draws, seed):
    return np.random.default_rng(seed).choice(correct, (n_draws, len(correct))).mean(axis=1)


@wrong("averages the hospitals' accuracies", "Pool the reports: a large hospital brings more of them.")
def averages_hospitals(correct, sites, n_draws, seed):
    means = pd.Series(correct).groupby(sites).mean().to_numpy()
    return np.random.default_rng(seed).choice(means, (n_draws, len(means))).mean(axis=1)


@wrong("counts a repeated hospital once", "isin forgets repeats. A hospital picked twice counts twice.")
def drops_repeats(correct, sites, n_draws, seed):
    rng, names = np.random.default_rng(seed), np.unique(sites)
    return [np.array(correct)[np.isin(sites, rng.choice(names, len(names)))].mean() for _ in range(n_draws)]


@wrong("draws without replacement", "That picks every hospital once, every time. Draw with replacement.")
def without_replacement(correct, sites, n_draws, seed):
    rng, groups = random.Random(seed), list(by_hospital(correct, sites).values())
    return [pool(rng.sample(groups, len(groups))) for _ in range(n_draws)]


@wrong(
    "reseeds for each draw", "A new generator with the same seed repeats itself. Make one, before the loop."
)
def reseeds(correct, sites, n_draws, seed):
    groups = list(by_hospital(correct, sites).values())
    return [pool(random.Random(seed).choices(groups, k=len(groups))) for _ in range(n_draws)]


@wrong(
    "favors large hospitals", "`sites` names a hospital once for each report. Draw from the distinct ones."
)
def favors_large_hospitals(correct, sites, n_draws, seed):
    rng, groups = random.Random(seed), by_hospital(correct, sites)
    return [pool([groups[name] for name in rng.choices(sites, k=len(groups))]) for _ in range(n_draws)]


@wrong("ignores the seed", "Make the generator from `seed`, so that the interval can be reproduced.")
def unseeded(correct, sites, n_draws, seed):
    groups = list(by_hospital(correct, sites).values())
    return [pool(random.choices(groups, k=len(groups))) for _ in range(n_draws)]


@wrong("draws in the order of a set", "A set of text has a new order in every run. Sort the sites first.")
def unsorted(correct, sites, n_draws, seed):
    rng, groups, names = random.Random(seed), by_hospital(correct, sites), list(set(sites))
    return [pool([groups[name] for name in rng.choices(names, k=len(names))]) for _ in range(n_draws)]


@right
def with_the_standard_library(correct, sites, n_draws, seed):
    rng, groups = random.Random(seed), list(by_hospital(correct, sites).values())
    return tuple(pool(rng.choices(groups, k=len(groups))) for _ in range(n_draws))


@right
def with_multinomial_weights(correct, sites, n_draws, seed):
    table = pd.DataFrame({"site": sites, "ok": correct}).groupby("site")["ok"].agg(["sum", "size"])
    times = np.random.RandomState(seed).multinomial(len(table), [1 / len(table)] * len(table), n_draws)
    return pd.Series(times @ table["sum"].to_numpy() / (times @ table["size"].to_numpy()))
