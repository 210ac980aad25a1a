import numpy as np

from course.grading.api import as_list, as_texts, aspect, right, wrong

from reference import words_used_by

SITES = ["A2", "06", "KL", "A2", "ZF", "06", "BP", "KL"]
TEXTS = [
    "tumor kidney synoptic",
    "tumor lung",
    "kidney capsule",
    "synoptic node",
    "tumor pleura lung",
    "node pleura",
    "tumor capsule lung",
    "node tumor",
]


def compare(answer, folds, min_sites, mistakes=None):
    answer.compare(
        TEXTS,
        SITES,
        folds,
        min_sites,
        read=lambda result: [as_texts(words, "each vocabulary") for words in as_list(result)],
        case=f"{len(folds)} folds, with min_sites={min_sites}",
        mistakes=mistakes,
    )


@aspect(2)
def test_each_fold_learns_from_its_training_rows(answer):
    folds = [([1, 2, 5, 6, 7], [0, 3, 4]), ([0, 2, 3, 4, 7], [1, 5, 6]), ([0, 1, 3, 4, 5, 6], [2, 7])]
    compare(answer, folds, 2)


@aspect(1)
def test_other_limits_and_rows_left_out(answer):
    compare(answer, [([4, 1, 5, 6], [0, 3]), ([0, 3], [1, 5])], 3, mistakes=[once_for_all])


def on_rows(texts, sites, rows, min_sites):
    return words_used_by([texts[row] for row in rows], [sites[row] for row in rows], min_sites)


@wrong(
    "learns from all the rows",
    "The held-out hospitals helped to choose the words. Use each fold's training rows.",
)
def once_for_all(texts, sites, folds, min_sites):
    return [words_used_by(texts, sites, min_sites) for _ in folds]


@wrong("learns from the held-out rows", "The training rows come first in each pair.")
def held_out_side(texts, sites, folds, min_sites):
    return [on_rows(texts, sites, held_out, min_sites) for _, held_out in folds]


@wrong("pairs texts with the wrong sites", "Cut `sites` down to the same rows as `texts`.")
def all_the_sites(texts, sites, folds, min_sites):
    return [
        words_used_by([texts[row] for row in train], sites[: len(train)], min_sites) for train, _ in folds
    ]


@right
def with_arrays(texts, sites, folds, min_sites):
    table = np.array([texts, sites])
    return tuple(words_used_by(*table[:, fold[0]].tolist(), min_sites) for fold in folds)
