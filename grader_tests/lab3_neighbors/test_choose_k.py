import numpy as np
from scipy import sparse
from sklearn.neighbors import KNeighborsClassifier
from suspects import Cases

from course.grading.api import as_integer, aspect, right, wrong

# No two distances or votes tie. Validation reports right, of 7, for k = 1, 3, 5, 7, 9:
# 4, 6, 5, 5, 5 with equal votes, and 4, 4, 5, 3, 3 with weighted ones.
TRAIN = sparse.csr_matrix(
    [
        [9, 9, 5, 5, 8, 1, 8, 6, 5, 10, 2],
        [8, 3, 2, 2, 1, 8, 4, 0, 9, 5, 9],
        [6, 6, 1, 8, 9, 4, 7, 0, 4, 6, 2],
    ]
).T.tocsr()
TRAIN_TYPES = ["COAD", "COAD", "READ", "READ", "READ", "READ", "COAD", "COAD", "COAD", "READ", "COAD"]
VAL = sparse.csr_matrix([[8, 2, 0], [2, 8, 5], [8, 1, 1], [3, 8, 4], [3, 10, 5], [4, 10, 2], [2, 9, 3]])
VAL_TYPES = ["READ", "COAD", "COAD", "READ", "COAD", "COAD", "COAD"]
OTHER = {"COAD": "READ", "READ": "COAD"}


def case(ks, weights, note=""):
    return f"With ks = {ks} and weights = {weights!r}{note}", TRAIN, TRAIN_TYPES, VAL, VAL_TYPES, ks, weights


CASES = Cases(
    as_integer,
    lambda: [default_weights, first_best, largest_best, on_training, euclidean, position],
    larger_wins=case([1, 5], "uniform"),
    smaller_wins=case([3, 7], "uniform"),
    weighted=case([3, 5], "distance"),
    equal=case([3, 5], "uniform"),
    tie_descending=case([7, 5, 1], "uniform", ", where the best two tie"),
    tie_ascending=case([7, 9], "uniform", ", where both tie"),
    # Only for naming a mistake: an answer that scores on the training pile cannot see these labels change.
    relabeled=("", TRAIN, TRAIN_TYPES, VAL, [OTHER[name] for name in VAL_TYPES], [3, 7], "uniform"),
)


@aspect(2)
def test_scores_cosine_neighbors_on_validation(answer):
    CASES.compare(answer, "larger_wins", "smaller_wins")


@aspect(1)
def test_uses_the_given_weights(answer):
    CASES.compare(answer, "weighted", "equal")


@aspect(1)
def test_takes_the_smallest_of_the_best(answer):
    CASES.compare(answer, "tie_descending", "tie_ascending")


def accuracy(k, fit_on, score_on, **settings):
    return KNeighborsClassifier(k, **settings).fit(*fit_on).score(*score_on)


@wrong("ignores the weights", "Pass `weights` on to KNeighborsClassifier.")
def default_weights(X_train, y_train, X_val, y_val, ks, weights):
    return max(sorted(ks), key=lambda k: accuracy(k, (X_train, y_train), (X_val, y_val), metric="cosine"))


@wrong("takes the first best k", "`ks` may come in any order, and a tie goes to the smallest k.")
def first_best(X_train, y_train, X_val, y_val, ks, weights):
    piles = (X_train, y_train), (X_val, y_val)
    return max(ks, key=lambda k: accuracy(k, *piles, metric="cosine", weights=weights))


@wrong("takes the largest best k", "A tie goes to the smallest k.")
def largest_best(X_train, y_train, X_val, y_val, ks, weights):
    piles = (X_train, y_train), (X_val, y_val)
    return max((accuracy(k, *piles, metric="cosine", weights=weights), k) for k in ks)[1]


@wrong("scores on the training pile", "There each report finds itself, so k = 1 wins. Score on validation.")
def on_training(X_train, y_train, X_val, y_val, ks, weights):
    piles = (X_train, y_train), (X_train, y_train)
    return max(sorted(ks), key=lambda k: accuracy(k, *piles, metric="cosine", weights=weights))


@wrong("uses straight-line distance", 'That is the default. Ask for metric="cosine".')
def euclidean(X_train, y_train, X_val, y_val, ks, weights):
    return max(sorted(ks), key=lambda k: accuracy(k, (X_train, y_train), (X_val, y_val), weights=weights))


@wrong("returns a position", "Return the k itself, not its place in `ks`.")
def position(X_train, y_train, X_val, y_val, ks, weights):
    piles = (X_train, y_train), (X_val, y_val)
    return np.argmax([accuracy(k, *piles, metric="cosine", weights=weights) for k in ks])


@right
def counts_mistakes_on_dense_rows(X_train, y_train, X_val, y_val, ks, weights):
    model, mistakes = KNeighborsClassifier(metric="cosine", weights=weights), []
    for k in np.array(ks):
        model.set_params(n_neighbors=k).fit(X_train.toarray(), y_train)
        mistakes.append((np.sum(model.predict(X_val.toarray()) != y_val), k))
    return min(mistakes)[1]
