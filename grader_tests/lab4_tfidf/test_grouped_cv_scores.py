import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin, TransformerMixin, clone
from sklearn.model_selection import GroupKFold, KFold, cross_val_score
from sklearn.pipeline import make_pipeline

from course.grading.api import (
    as_flag,
    as_list,
    as_numbers,
    as_parts,
    as_rows,
    aspect,
    difference,
    fail,
    require,
    right,
    show,
    wrong,
)

# No two hospitals are the same size, so every version of GroupKFold deals them alike.
GROUPS = list("CADBEACBADAEBCABDCBA")
TEXTS = [f"report {row}" for row in range(len(GROUPS))]
LABELS = ["KIRC" if row % 3 else "THCA" for row in range(len(GROUPS))]
# The spy gets its training rows right, and every other row but these. A leak cannot change its accuracy.
MISSED = (0, 1, 3, 4, 6, 12, 13)
GUESSES = [{"KIRC": "THCA", "THCA": "KIRC"}[y] if row in MISSED else y for row, y in enumerate(LABELS)]
FOLDS = {n: [(a.tolist(), b) for a, b in GroupKFold(n).split(TEXTS, LABELS, GROUPS)] for n in (2, 3)}


def watch_fits(function, texts, labels, groups, guesses, n_folds):
    """The scores, the rows that each fit of each step saw, and whether the caller's pipeline was fitted."""
    # Clones get copies of an estimator's parameters, but they share these lists.
    first_step, last_step = [], []

    class RowNumbers(TransformerMixin, BaseEstimator):
        def fit(self, X, y=None):
            self.rows_ = sorted(int(text.split()[1]) for text in X)
            first_step.append(self.rows_)
            return self

        def transform(self, X):
            return np.array([[int(text.split()[1])] for text in X])

    class Guesser(ClassifierMixin, BaseEstimator):
        def fit(self, X, y):
            self.known_, self.classes_ = dict(zip(X[:, 0].tolist(), y, strict=True)), np.unique(y)
            last_step.append(sorted(row for row, label in self.known_.items() if label == labels[row]))
            return self

        def predict(self, X):
            return np.array([self.known_.get(row, guesses[row]) for row in X[:, 0].tolist()])

    model = make_pipeline(RowNumbers(), Guesser())
    scores = function(model, texts, labels, groups, n_folds)
    return scores, first_step, last_step, hasattr(model[0], "rows_") or hasattr(model[1], "known_")


def watched(answer, n_folds):
    seen = answer.run(watch_fits, TEXTS, LABELS, GROUPS, GUESSES, n_folds)
    scores, first, last, fitted = as_parts(seen, ("scores", "first step", "last step", "fitted"))
    return scores, [as_rows(fit) for fit in as_list(first)], [as_rows(fit) for fit in as_list(last)], fitted


def require_whole_hospitals(fits):
    require(fits, "The model was never fitted.")
    for rows in fits:
        require(len(rows) < len(TEXTS), "The model was fitted on every report, held-out ones too.", fit_once)
        split = {GROUPS[row] for row in rows} & {g for row, g in enumerate(GROUPS) if row not in rows}
        if split:
            fail(
                f"In one fold, only part of hospital {min(split)} reached training with its labels.",
                plain_folds,
            )


@aspect(3)
def test_scores_each_held_out_fold(answer):
    scores, _, last_step, _ = watched(answer, 3)
    want = [float(np.mean([row not in MISSED for row in held])) for _, held in FOLDS[3]]
    if isinstance(scores, float):
        fail(f"Expected three accuracies, but got the one number {show(scores)}.", only_the_mean)
    scores = as_numbers(scores)
    require_whole_hospitals(last_step)
    if problem := difference(scores, want):
        on_training = scores.tolist() == [1, 1, 1]
        fail(f"Five hospitals in three folds. {problem}", scores_training_rows if on_training else None)


@aspect(5)
def test_every_step_learns_inside_the_fold(answer):
    _, first_step, last_step, fitted = watched(answer, 2)
    require_whole_hospitals(last_step)
    training = [rows for rows, _ in FOLDS[2]]
    require(
        all(len(rows) < len(TEXTS) for rows in first_step),
        f"The pipeline's first step learned from all {len(TEXTS)} reports, held-out ones too.",
        vectorizes_first,
    )
    require(
        len(first_step) <= len(last_step),
        "The pipeline's first step was fitted again after training.",
        refits_on_held_out,
    )
    require(
        sorted(first_step) == sorted(last_step) == sorted(training),
        f"GroupKFold(2) trains on {show([len(rows) for rows in training])} reports. Each step should be "
        f"fitted once a fold, on just those; your fits had {show([len(rows) for rows in first_step])}.",
    )
    if as_flag(fitted):
        answer.credit(
            0.6, "You fitted `model` itself, which the caller still needs. Fit a clone in each fold."
        )


@wrong(
    "vectorizes before splitting", "That is a leak, even if the accuracy stays the same. Refit every step."
)
def vectorizes_first(model, texts, labels, groups, n_folds):
    X = clone(model[:-1]).fit_transform(texts, labels)
    return cross_val_score(model[-1], X, labels, groups=groups, cv=GroupKFold(n_folds))


@wrong("splits hospitals across folds", "Use GroupKFold, and give its split the groups.")
def plain_folds(model, texts, labels, groups, n_folds):
    return cross_val_score(model, texts, labels, cv=KFold(n_folds))


@wrong("fits once, on everything", "Each fold needs a new model that has never seen the fold's reports.")
def fit_once(model, texts, labels, groups, n_folds):
    correct = clone(model).fit(texts, labels).predict(texts) == np.array(labels)
    return [correct[held].mean() for _, held in GroupKFold(n_folds).split(texts, labels, groups)]


@wrong("fits on the held-out texts", "Held-out texts get transform or predict, never fit or fit_transform.")
def refits_on_held_out(model, texts, labels, groups, n_folds):
    texts, labels, scores = np.array(texts), np.array(labels), []
    for train, held in GroupKFold(n_folds).split(texts, labels, groups):
        fitted = clone(model).fit(texts[train], labels[train])
        scores.append(fitted[-1].score(fitted[0].fit_transform(texts[held]), labels[held]))
    return scores


@wrong("scores the training rows", "Score each model on the fold that was held out from it.")
def scores_training_rows(model, texts, labels, groups, n_folds):
    texts, labels = np.array(texts), np.array(labels)
    return [
        clone(model).fit(texts[train], labels[train]).score(texts[train], labels[train])
        for train, _ in GroupKFold(n_folds).split(texts, labels, groups)
    ]


@wrong("returns only the mean", "Return every fold's accuracy: a paired comparison needs them all.")
def only_the_mean(model, texts, labels, groups, n_folds):
    return cross_val_score(model, texts, labels, groups=groups, cv=GroupKFold(n_folds)).mean()


@right
def in_one_call(model, texts, labels, groups, n_folds):
    return cross_val_score(model, texts, labels, groups=groups, cv=GroupKFold(n_folds))


@right
def with_series_and_deepcopy(model, texts, labels, groups, n_folds):
    import copy

    import pandas as pd

    texts, labels, scores = pd.Series(texts), pd.Series(labels), []
    for train, held in GroupKFold(n_splits=n_folds).split(texts, groups=groups):
        fitted = copy.deepcopy(model).fit(texts.iloc[train], labels.iloc[train])
        scores.append((fitted.predict(texts.iloc[held]) == labels.iloc[held]).mean())
    return pd.Series(scores)
