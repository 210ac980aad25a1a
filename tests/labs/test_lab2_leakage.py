import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from scipy import sparse
from scipy.spatial.distance import cdist
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.feature_selection import SelectKBest
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler

TEXTS = st.lists(st.text("abB1é -.", max_size=20).map("tumor {}".format), min_size=1, max_size=5)
COUNTS = arrays(int, (6, 3), elements=st.integers(0, 3))
SEEDS = st.integers(0, 2**31)


@pytest.fixture(scope="module")
def lab(reference_of):
    return reference_of("lab2_leakage")


def gaps(X, y):
    return np.ptp([X[np.array(y) == label].mean(axis=0) for label in set(y)], axis=0)


@given(TEXTS, TEXTS)
def test_known_and_unknown_words_make_up_the_leaky_vocabulary(lab, train, new):
    X_train, X_new, words = lab.vectorize(train, new)
    leaky = CountVectorizer().fit(train + new)
    assert sorted(words + lab.unknown_words(words, new)) == list(leaky.get_feature_names_out())
    expected = leaky.transform(train + new)[:, [leaky.vocabulary_[word] for word in words]]
    assert (sparse.vstack([X_train, X_new]) != expected).nnz == 0


@given(COUNTS, COUNTS)
def test_zero_distance_agrees_with_scipy(lab, train, new):
    expected = np.flatnonzero((cdist(new, train, "cosine") < 1e-9).any(axis=1))
    assert list(lab.zero_distance(sparse.csr_matrix(train), sparse.csr_matrix(new))) == list(expected)


@given(SEEDS, st.integers(1, 8))
def test_select_columns_agrees_with_select_k_best(lab, seed, k):
    X, labels = np.random.default_rng(seed).random((10, 8)), list("ABBABAABAB")
    _, X_test = lab.select_columns(sparse.csr_matrix(X), labels, list(range(7)), [9, 7], k)
    expected = SelectKBest(gaps, k=k).fit(X[:7], labels[:7]).transform(X[[9, 7]])
    assert np.array_equal(np.sort(X_test.toarray()), np.sort(expected))


@settings(max_examples=20)
@given(SEEDS)
def test_honest_predictions_agree_with_a_pipeline(lab, seed):
    counts = np.random.default_rng(seed).integers(0, 300, (20, 6))
    texts = ["".join(f"word{column} " * n for column, n in enumerate(row)) for row in counts]
    labels = ["A", "B"] * 10
    pipeline = make_pipeline(
        CountVectorizer(min_df=2),
        FunctionTransformer(lambda X: X.toarray()),
        SelectKBest(gaps, k=3),
        StandardScaler(),
        KNeighborsClassifier(1),
    )
    expected = pipeline.fit(texts[:13], labels[:13]).predict(texts[13:])
    got = lab.honest_predictions(texts, labels, list(range(13)), list(range(13, 20)), 3)
    assert list(got) == list(expected)
