import itertools

import numpy as np

from course.grading.api import (
    as_list,
    as_mapping,
    as_parts,
    aspect,
    difference,
    fail,
    require,
    right,
    show,
    wrong,
)

GRID = {"weights": ["equal", "distance"], "k": [9, 1, 3], "stop_words": [None, "english"]}
# The winner differs in two settings from each rival, so no change of one setting leads to it.
WINNER, BEST_FOLD, STEADY = ("distance", 1, None), ("equal", 3, "english"), ("equal", 9, None)
SCORES = dict.fromkeys(itertools.product(*GRID.values()), [0.5, 0.6, 0.55])
SCORES |= {WINNER: [0.7, 0.95, 0.72], BEST_FOLD: [0.99, 0.3, 0.8], STEADY: [0.75, 0.76, 0.74]}

HARMLESS_MUTANTS = {
    "np.mean(evaluate(settings)) -> np.sum(evaluate(settings))": "On the same folds, sums rank as means do.",
}


def search(function, grid, scores):
    """The result, and the combinations that were evaluated."""
    tried = []

    def evaluate(settings):
        tried.append(tuple(settings[name] for name in grid))
        return list(scores[tried[-1]])

    return function(evaluate, grid), tried


def searched(answer, grid, scores):
    best, tried = as_parts(answer.run(search, grid, scores), ("best", "tried"))
    return as_mapping(best), [show(combination) for combination in as_list(tried)]


def is_combination(best, grid, values):
    return difference(best, dict(zip(grid, values))) is None


@aspect(2)
def test_highest_mean_wins(answer):
    best, tried = searched(answer, GRID, SCORES)
    if not is_combination(best, GRID, WINNER):
        mistake = best_single_fold if is_combination(best, GRID, BEST_FOLD) else None
        fail(
            f"The highest mean is for {dict(zip(GRID, WINNER))}, but you chose {show(best)}.",
            mistake if len(set(tried)) == len(SCORES) else one_at_a_time,
        )


@aspect(1)
def test_tries_each_combination_once(answer):
    _, tried = searched(answer, GRID, SCORES)
    message = f"A 2 by 3 by 2 grid has 12 combinations, but you evaluated {len(set(tried))} of them."
    require(len(set(tried)) == len(SCORES), message, one_at_a_time)
    require(len(tried) == len(SCORES), f"You called evaluate {len(tried)} times for 12 combinations.", twice)


@aspect(1)
def test_one_setting(answer):
    for winner in (0.1, 10):
        grid = {"C": [0.1, 1, 10]}
        best, _ = searched(answer, grid, {(C,): [0.6, 0.9 if winner == C else 0.7] for C in grid["C"]})
        message = f"On the grid {grid}, C = {winner} scores best, but you chose {show(best)}."
        require(is_combination(best, grid, [winner]), message)


def every_combination(grid):
    return [dict(zip(grid, values)) for values in itertools.product(*grid.values())]


@wrong("goes by one fold", "One fold can be lucky. Judge each combination by the mean of all its folds.")
def best_single_fold(evaluate, grid):
    return max(every_combination(grid), key=evaluate)


@wrong("skips combinations", "Settings interact, so try every value of each with every value of the others.")
def one_at_a_time(evaluate, grid):
    best = {name: values[0] for name, values in grid.items()}
    for name, values in grid.items():
        best = max(({**best, name: value} for value in values), key=lambda s: np.mean(evaluate(s)))
    return best


@wrong("evaluates twice", "Each call is a whole cross-validation. Keep its result instead of asking again.")
def twice(evaluate, grid):
    best, best_mean = None, -1
    for settings in every_combination(grid):
        if np.mean(evaluate(settings)) > best_mean:
            best, best_mean = settings, np.mean(evaluate(settings))
    return best


@right
def with_parameter_grid(evaluate, grid):
    from sklearn.model_selection import ParameterGrid

    candidates = list(ParameterGrid(grid))
    return candidates[np.argmax([np.mean(evaluate(settings)) for settings in candidates])]
