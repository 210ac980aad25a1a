"""The answers to lab5_chi_square. Written by `course build`: edit the notebook in source/."""

import numpy as np
import pandas as pd
from scipy import sparse, stats
from sklearn.feature_extraction.text import CountVectorizer, TfidfTransformer, TfidfVectorizer
from sklearn.feature_selection import SelectKBest, chi2
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GroupKFold, cross_val_score
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline


def contingency_table(uses, labels):
    """Reports without (row 0) and with (row 1) the word, for each type in alphabetical order."""
    column_of = {label: column for column, label in enumerate(sorted(set(labels)))}
    table = np.zeros((2, len(column_of)), dtype=int)
    for count, label in zip(uses, labels):
        table[int(count > 0), column_of[label]] += 1
    return table


def expected_counts(table):
    """The counts that independence predicts from the table's margins."""
    return np.outer(table.sum(axis=1), table.sum(axis=0)) / table.sum()


def chi_square(table):
    """Pearson's chi-square statistic, without continuity correction."""
    expected = np.asarray(expected_counts(table))
    return float(((table - expected) ** 2 / expected).sum())


def chi_square_test(table):
    """(degrees_of_freedom, p_value) of the chi-square test of independence."""
    rows, columns = np.shape(table)
    freedom = (rows - 1) * (columns - 1)
    return freedom, float(stats.chi2.sf(chi_square(table), freedom))


def permutation_p_value(uses, labels, n_shuffles, seed):
    """The share of label shuffles whose chi-square is at least the real one, counting the real one too."""
    rng = np.random.default_rng(seed)
    real = chi_square(np.asarray(contingency_table(uses, labels)))
    hits = 0
    for _ in range(n_shuffles):
        shuffled = [labels[i] for i in rng.permutation(len(labels))]
        statistic = chi_square(np.asarray(contingency_table(uses, shuffled)))
        hits += statistic >= real - 1e-9
    return (hits + 1) / (n_shuffles + 1)


def bonferroni(p_values, alpha):
    """For each p-value, whether it is still significant after the Bonferroni correction."""
    return np.asarray(p_values) < alpha / len(p_values)


def cramers_v(table):
    """The strength of the link in a table, from 0 to 1."""
    return float(np.sqrt(chi_square(table) / (np.sum(table) * (min(np.shape(table)) - 1))))


def chi2_scores(X, labels):
    """scikit-learn's one-row chi-square score for each column of X; 0 for an unused column."""
    labels = np.asarray(labels)
    totals = np.asarray(X.sum(axis=0)).ravel()
    used = totals > 0
    scores = np.zeros(len(totals))
    for label in np.unique(labels):
        in_type = labels == label
        observed = np.asarray(X[in_type].sum(axis=0)).ravel()
        expected = totals * in_type.mean()
        scores[used] += (observed[used] - expected[used]) ** 2 / expected[used]
    return scores


def selection_cv_scores(texts, labels, groups, k, n_folds):
    """Fold accuracies of TF-IDF, the k best words and logistic regression, all learned inside each fold."""
    model = make_pipeline(
        TfidfVectorizer(sublinear_tf=True, stop_words="english"),
        SelectKBest(chi2, k=k),
        LogisticRegression(C=100, max_iter=3000),
    )
    return cross_val_score(model, texts, labels, groups=groups, cv=GroupKFold(n_folds))
