"""Lab 3's reference answers against scikit-learn."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from scipy import sparse
from sklearn.dummy import DummyClassifier
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.metrics import confusion_matrix, recall_score
from sklearn.metrics.pairwise import cosine_similarity
from sklearn.model_selection import GridSearchCV, PredefinedSplit
from sklearn.neighbors import KNeighborsClassifier, NearestNeighbors

TYPES = ["BRCA", "COAD", "LUAD"]
label = st.sampled_from(TYPES)
labels = st.lists(label, min_size=1, max_size=8)
counts = arrays(int, st.tuples(st.integers(1, 4), st.just(3)), elements=st.integers(0, 4))
quick = settings(max_examples=40)


@pytest.fixture(scope="module")
def lab(reference_of):
    return reference_of("lab3_neighbors")


@quick
@given(labels, labels)
def test_majority_baseline_is_the_dummy_classifier(lab, y_train, y_new):
    dummy = DummyClassifier().fit(y_train, y_train)
    assert lab.majority_baseline(y_train, y_new) == pytest.approx(dummy.score(y_new, y_new))


@quick
@given(counts, counts)
def test_cosine_similarities(lab, A, B):
    got = lab.cosine_similarities(sparse.csr_matrix(A), sparse.csr_matrix(B))
    assert got == pytest.approx(cosine_similarity(A, B))


@quick
@given(st.lists(st.tuples(label, st.sampled_from([0, 0.25, 0.5, 1])), min_size=1, max_size=7), st.booleans())
def test_vote_with_ties_and_exact_matches(lab, neighbors, weighted):
    names, distances = map(list, zip(*neighbors, strict=True))
    model = KNeighborsClassifier(
        len(names), metric="precomputed", weights="distance" if weighted else "uniform"
    )
    model.fit(np.zeros((len(names), len(names))), names)
    assert lab.vote(names, distances, weighted) == model.predict([distances])[0]


@pytest.mark.parametrize("weights", ["uniform", "distance"])
@pytest.mark.parametrize("seed", range(4))
def test_choose_k_is_a_grid_search_on_one_split(lab, seed, weights):
    rng = np.random.default_rng(seed)
    X, y = sparse.csr_matrix(rng.integers(0, 30, (30, 4))), rng.choice(TYPES, 30).tolist()
    model = KNeighborsClassifier(metric="cosine", weights=weights)
    search = GridSearchCV(model, {"n_neighbors": [1, 3, 7]}, cv=PredefinedSplit([-1] * 22 + [0] * 8)).fit(
        X, y
    )
    got = lab.choose_k(X[:22], y[:22], X[22:], y[22:], [7, 1, 3], weights)
    assert got == search.best_params_["n_neighbors"]


@pytest.mark.parametrize("presence", [False, True])
def test_final_predictions_are_the_labs_own_cosine_and_vote(lab, presence):
    rng = np.random.default_rng(0)
    texts = [" ".join(f"w{j}" for j in rng.integers(0, 60, 40)) for _ in range(30)]
    pile = pd.DataFrame({"text": texts[:20], "label": rng.choice(TYPES, 20)})
    vectorizer = CountVectorizer(binary=presence).fit(pile["text"])
    gaps = 1 - lab.cosine_similarities(vectorizer.transform(texts[20:]), vectorizer.transform(pile["text"]))
    want = [lab.vote(list(pile["label"]), list(row), True) for row in gaps]
    assert list(lab.final_predictions(pile[:12], pile[12:], texts[20:], 20, presence)) == want


@quick
@given(st.lists(st.tuples(label, label), min_size=1, max_size=12))
def test_class_results_read_the_confusion_matrix(lab, pairs):
    y_true, y_pred = map(list, zip(*pairs, strict=True))
    table = confusion_matrix(y_true, y_pred, labels=TYPES)
    recalls = recall_score(y_true, y_pred, labels=TYPES, average=None, zero_division=0)
    mistakes = table * (1 - np.eye(len(TYPES)))
    assert lab.class_results(y_true, y_pred) == {
        name: (row.sum(), pytest.approx(recall), TYPES[wrong.argmax()] if wrong.any() else None)
        for name, row, recall, wrong in zip(TYPES, table, recalls, mistakes, strict=True)
        if row.any()
    }


@quick
@given(counts)
def test_matching_words_account_for_the_whole_dot_product(lab, table):
    words, a, b = ["the", "cyst", "renal"], table[0], table[-1]
    got = lab.matching_words(sparse.csr_matrix(a), sparse.csr_matrix(b), words, 3)
    shares = [(a * b)[words.index(word)] for word in got]
    assert sum(shares) == a @ b and all(shares) and shares == sorted(shares, reverse=True)


def test_same_site_rate_uses_scikit_learns_neighbor(lab):
    rng = np.random.default_rng(0)
    X, sites = rng.random((50, 5)), rng.choice(["06", "NA", "B8"], 50)
    nearest = NearestNeighbors(metric="cosine").fit(X[:30]).kneighbors(X[30:], 1)[1][:, 0]
    got = lab.same_site_rate(cosine_similarity(X[30:], X[:30]), list(sites[30:]), list(sites[:30]))
    assert got == np.mean(sites[nearest] == sites[30:])
