"""Run the experiments of figures.py.

Counting words is slow and learns nothing, so it is done once for all reports. Each fit then keeps only the
columns that its own training rows would have produced, and learns everything else from those rows.
"""

import re
import warnings
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from joblib import Parallel, delayed, parallel_config
from scipy.stats import chi2_contingency
from sklearn.decomposition import TruncatedSVD
from sklearn.dummy import DummyClassifier
from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS, CountVectorizer, TfidfTransformer
from sklearn.feature_selection import SelectKBest, chi2
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import f1_score
from sklearn.model_selection import GroupKFold, train_test_split
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import Binarizer

Split = tuple[np.ndarray, np.ndarray]  # The rows to learn from, and the rows to score.
Finding = tuple[str, float | None, str]  # The experiment's id, and its value or why the corpus gives none.


class Corpus:
    def __init__(self, reports: pd.DataFrame) -> None:
        self.texts = list(reports["text"])
        self.labels = reports["label"].to_numpy(str)
        self.sites = reports["site"].to_numpy(str)
        self.institutions = reports["institution"].to_numpy(str) if "institution" in reports else None
        rows = reports.groupby("pile").indices
        self.opened, self.sealed = np.concatenate([rows["train"], rows["validation"]]), rows["sealed"]
        vectorizer = CountVectorizer()
        self.counts = vectorizer.fit_transform(self.texts)
        self.words = list(vectorizer.get_feature_names_out())

    def without_stopwords(self) -> Any:
        return self.counts[:, np.flatnonzero([word not in ENGLISH_STOP_WORDS for word in self.words])]

    def stratified(self, validation: bool = False) -> Split:
        """80% against the test reports, or three quarters of that 80% against the other quarter."""
        rows = np.arange(len(self.labels))
        known, new = train_test_split(rows, test_size=0.2, stratify=self.labels, random_state=0)
        if validation:
            known, new = train_test_split(known, test_size=0.25, stratify=self.labels[known], random_state=0)
        return known, new

    def accuracy(self, model: Any, counts: Any, split: Split, **limits: Any) -> float:
        known, new = _training_columns(counts, split, **limits)
        return float(model.fit(known, self.labels[split[0]]).score(new, self.labels[split[1]]))

    def folds(self, model: Any, counts: Any, groups: Any = None, **limits: int) -> float:
        """Mean accuracy over five folds that keep each group whole, by default each site."""
        rows = self.opened
        splits = GroupKFold(5).split(rows, groups=(self.sites if groups is None else groups)[rows])
        return float(np.mean([self.accuracy(model, counts, (rows[a], rows[b]), **limits) for a, b in splits]))

    def institution_folds(self, model: Any, counts: Any) -> float:
        if self.institutions is None:
            raise ValueError("it has no site table. Add one: course data import --sites FILE")
        return self.folds(model, counts, self.institutions)


def _training_columns(counts: Any, split: Split, min_df: int = 1, most: int | None = None) -> tuple[Any, Any]:
    """What a vectorizer with this min_df and max_features gives, when fitted on the first rows alone."""
    known, new = (counts[rows].astype(float) for rows in split)
    columns = np.flatnonzero(known.getnnz(axis=0) >= min_df)
    if most:
        totals = np.asarray(known[:, columns].sum(axis=0)).ravel()
        columns = np.sort(columns[(-totals).argsort()[:most]])
    return known[:, columns], new[:, columns]


def _neighbors(k: int, weights: str = "uniform") -> KNeighborsClassifier:
    return KNeighborsClassifier(k, weights=weights, metric="cosine")


def _presence() -> Pipeline:
    return make_pipeline(Binarizer(), LogisticRegression(C=1, max_iter=3000))


def _base(*steps: Any, C: float = 100) -> Pipeline:
    return make_pipeline(TfidfTransformer(sublinear_tf=True), *steps, LogisticRegression(C=C, max_iter=3000))


def _best(k: int) -> Pipeline:
    return _base(SelectKBest(chi2, k=k))


def _same_site(corpus: Corpus) -> float:
    # Taught sites in place of labels, 1-NN answers with its neighbor's site.
    known, new = split = corpus.stratified()
    known_counts, new_counts = _training_columns(corpus.counts, split)
    return _neighbors(1).fit(known_counts, corpus.sites[known]).score(new_counts, corpus.sites[new])


def _pieces(corpus: Corpus, k: int, min_df: int, **options: Any) -> float:
    counts = CountVectorizer(min_df=min_df, **options).fit_transform(corpus.texts)
    return corpus.folds(_best(k), counts, min_df=min_df)


def _after_diagnosis(corpus: Corpus) -> float:
    parts = [(re.search("(?is)(?=diagnos).{,2000}", text) or [text])[0] for text in corpus.texts]
    return corpus.folds(_best(300), CountVectorizer(stop_words="english").fit_transform(parts))


def _chi_square(corpus: Corpus, word: str) -> float:
    if word not in corpus.words:
        raise ValueError(f"no report uses {word!r}")
    used = corpus.counts[corpus.opened][:, corpus.words.index(word)].toarray().ravel() > 0
    return float(chi2_contingency(pd.crosstab(used, corpus.labels[corpus.opened]), correction=False)[0])


def _macro_f1(corpus: Corpus) -> float:
    known, new = _training_columns(corpus.without_stopwords(), (corpus.opened, corpus.sealed))
    predicted = _best(300).fit(known, corpus.labels[corpus.opened]).predict(new)
    return float(f1_score(corpus.labels[corpus.sealed], predicted, average="macro"))


# The slowest come first, so that both processes finish at about the same time.
EXPERIMENTS: dict[str, Callable[[Corpus], float]] = {
    "cv_tfidf_c100": lambda c: c.folds(_base(), c.without_stopwords()),
    "cv_institution_tfidf": lambda c: c.institution_folds(_base(), c.without_stopwords()),
    "cv_presence": lambda c: c.folds(_presence(), c.without_stopwords()),
    "cv_tfidf_c1": lambda c: c.folds(_base(C=1), c.without_stopwords()),
    "cv_char4_1000": partial(_pieces, k=1000, min_df=5, analyzer="char_wb", ngram_range=(4, 4)),
    "cv_pairs_300": partial(_pieces, k=300, min_df=2, stop_words="english", ngram_range=(1, 2)),
    "cv_svd_100": lambda c: c.folds(_base(TruncatedSVD(100, random_state=0)), c.without_stopwords()),
    "cv_top5000": lambda c: c.folds(_base(), c.without_stopwords(), most=5000),
    "sealed_presence": lambda c: c.accuracy(_presence(), c.counts, (c.opened, c.sealed)),
    "sealed_tfidf": lambda c: c.accuracy(_base(), c.without_stopwords(), (c.opened, c.sealed)),
    "cv_chi2_1000": lambda c: c.folds(_best(1000), c.without_stopwords()),
    "cv_after_diagnosis_2000": _after_diagnosis,
    "cv_chi2_300": lambda c: c.folds(_best(300), c.without_stopwords()),
    "cv_institution_chi2_300": lambda c: c.institution_folds(_best(300), c.without_stopwords()),
    "cv_institution_knn1": lambda c: c.institution_folds(_neighbors(1), c.counts),
    "cv_chi2_100": lambda c: c.folds(_best(100), c.without_stopwords()),
    "sealed_chi2_300": lambda c: c.accuracy(_best(300), c.without_stopwords(), (c.opened, c.sealed)),
    "sealed_chi2_300_macro_f1": _macro_f1,
    "knn1_stratified": lambda c: c.accuracy(_neighbors(1), c.counts, c.stratified()),
    "knn1_by_site": lambda c: c.accuracy(_neighbors(1), c.counts, (c.opened, c.sealed)),
    "same_site_neighbor": _same_site,
    "knn_val_k5_distance": lambda c: c.accuracy(_neighbors(5, "distance"), c.counts, c.stratified(True)),
    "knn_val_k301_uniform": lambda c: c.accuracy(_neighbors(301), c.counts, c.stratified(True)),
    "knn_presence_k3_test": lambda c: c.accuracy(_neighbors(3, "distance"), c.counts.sign(), c.stratified()),
    "majority_stratified": lambda c: c.accuracy(DummyClassifier(), c.counts, c.stratified()),
    "vocabulary_train": lambda c: _training_columns(c.counts, c.stratified())[0].shape[1],
    "vocabulary_all": lambda c: len(c.words),
    "chi_square_renal": partial(_chi_square, word="renal"),
    "chi_square_specimen": partial(_chi_square, word="specimen"),
}


def run_experiments(reports: pd.DataFrame, ids: Sequence[str] = (), jobs: int = 2) -> Iterator[Finding]:
    """Run the experiments named, by default all, on `store.load_reports`. Each is yielded as it ends."""
    corpus = Corpus(reports)
    with parallel_config("loky", inner_max_num_threads=1):
        run = Parallel(jobs, return_as="generator_unordered", batch_size=1, max_nbytes=None)
        yield from run(delayed(_run)(name, corpus) for name in ids or EXPERIMENTS)


def _run(name: str, corpus: Corpus) -> Finding:
    try:
        with warnings.catch_warnings():
            # Keeping every column is the right answer where there are fewer than k.
            warnings.filterwarnings("ignore", "k=.* is greater than n_features")
            warnings.filterwarnings("ignore", "The number of unique classes")
            return name, EXPERIMENTS[name](corpus), ""
    except ValueError as error:  # How scikit-learn refuses too few reports, sites or words.
        return name, None, str(error)
