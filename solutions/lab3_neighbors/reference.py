"""The answers to lab3_neighbors. Written by `course build`: edit the notebook in source/."""

import time
from collections import Counter, defaultdict
import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.metrics import pairwise_distances
from sklearn.model_selection import GroupShuffleSplit, train_test_split
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline


def majority_baseline(y_train, y_new):
    """The accuracy on y_new of always answering the most common label of y_train."""
    tally = Counter(y_train)
    guess = max(sorted(tally), key=tally.get)
    return sum(label == guess for label in y_new) / len(y_new)


def cosine_similarities(A, B):
    """The cosine similarity of every row of A with every row of B, as a dense array."""

    def lengths(counts):
        length = np.sqrt(np.asarray(counts.multiply(counts).sum(axis=1)).ravel())
        return np.where(length == 0, 1, length)

    return (A @ B.T).toarray() / np.outer(lengths(A), lengths(B))


def vote(labels, distances, weighted):
    """The label that wins the neighbors' vote."""
    if not weighted:
        powers = [1] * len(labels)
    elif min(distances) == 0:
        powers = [distance == 0 for distance in distances]
    else:
        powers = [1 / distance for distance in distances]
    totals = defaultdict(float)
    for label, power in zip(labels, powers):
        totals[label] += power
    return max(sorted(totals), key=totals.get)


def choose_k(X_train, y_train, X_val, y_val, ks, weights):
    """The k with the best validation accuracy; the smallest on a tie."""

    def accuracy(k):
        model = KNeighborsClassifier(n_neighbors=k, metric="cosine", weights=weights)
        return model.fit(X_train, y_train).score(X_val, y_val)

    return max(sorted(ks), key=accuracy)


def final_predictions(train_pile, val_pile, new_texts, k, presence):
    """Labels for new_texts, from a model refitted on both piles."""
    both = pd.concat([train_pile, val_pile])
    model = make_pipeline(
        CountVectorizer(binary=presence),
        KNeighborsClassifier(n_neighbors=k, metric="cosine", weights="distance"),
    )
    return model.fit(both["text"], both["label"]).predict(new_texts)


def class_results(y_true, y_pred):
    """For each true label: (support, accuracy, usual confusion or None)."""
    results = {}
    for label in sorted(set(y_true)):
        given = [guess for truth, guess in zip(y_true, y_pred) if truth == label]
        mistakes = Counter(guess for guess in given if guess != label)
        usual = max(sorted(mistakes), key=mistakes.get, default=None)
        results[label] = (len(given), given.count(label) / len(given), usual)
    return results


def matching_words(a, b, words, n):
    """Up to n words that contribute most to the match of a and b."""
    products = a.multiply(b).toarray()[0]
    shared = sorted(np.flatnonzero(products), key=lambda j: (-products[j], words[j]))
    return [words[j] for j in shared[:n]]


def same_site_rate(similarities, new_sites, train_sites):
    """The share of new reports whose nearest training report has their site."""
    neighbors = np.argmax(similarities, axis=1)
    return np.mean([train_sites[j] == site for j, site in zip(neighbors, new_sites)])
