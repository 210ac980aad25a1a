"""Pays once for the imports and caches that libraries leave to their first use, and not for each student."""

import pickle
import warnings
from collections import Counter
from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from course.lab.watch import snapshot
from course.sandbox import shortcuts
from course.sandbox.wire import encode


def _typical_results() -> Iterator[Any]:
    from sklearn.feature_extraction.text import TfidfVectorizer
    from sklearn.feature_selection import SelectKBest, chi2
    from sklearn.linear_model import LogisticRegression
    from sklearn.model_selection import GroupKFold, cross_val_score
    from sklearn.naive_bayes import MultinomialNB
    from sklearn.neighbors import KNeighborsClassifier
    from sklearn.pipeline import make_pipeline

    texts, labels, groups = ["red fox", "blue jay", "gray owl"] * 2, list("abcabc"), list("xxxyyy")
    for last in (LogisticRegression(), MultinomialNB(), KNeighborsClassifier(1, metric="cosine")):
        model = make_pipeline(TfidfVectorizer(), SelectKBest(chi2, k=3), last)
        yield cross_val_score(model, texts, pd.Series(labels), groups=groups, cv=GroupKFold(2))
    yield KNeighborsClassifier(1, algorithm="brute").fit(pd.DataFrame([0.0, 1.0]), [0, 1]).predict([[0.5]])
    table = pd.crosstab(pd.Series(labels), pd.Series(groups))
    counts = sparse.csr_matrix(table.to_numpy())
    yield from (table, repr(table), table.sum(), table.index, Counter(labels), set(labels), tuple(labels))
    yield from (counts.multiply(counts), counts[[0], :1] @ counts[:1], counts.T, counts.sum(axis=0))
    yield from (np.float64(1), np.int64(1), np.True_, np.str_("a"), {"a": None})


def warm_up() -> None:
    with warnings.catch_warnings(action="ignore"):
        import cloudpickle  # noqa: F401

        shortcuts.install()
        for result in _typical_results():
            snapshot(pickle.loads(pickle.dumps(result)))
            encode(result)
