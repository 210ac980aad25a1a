import numpy as np
from sklearn.feature_extraction.text import CountVectorizer, TfidfTransformer, TfidfVectorizer
from sklearn.feature_selection import SelectKBest, chi2
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GroupKFold, KFold, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import Normalizer
from tiny_corpora import LEAK_CASE, RECIPE_CASE

from course.grading.api import as_numbers, aspect, right, wrong

from reference import chi2_scores

HARMLESS_MUTANTS = {
    "LogisticRegression(C=100, max_iter=3000) -> LogisticRegression(C=100)": "A cap, not reached here.",
    "max_iter=3000 -> max_iter=300": "The fit converges long before either cap.",
}


@aspect(3)
def test_follows_the_recipe(answer):
    case = "33 short reports from six hospitals, with k=3 and three folds"
    answer.compare(*RECIPE_CASE, read=as_numbers, case=case, mistakes=WRONG_SETTINGS)


@aspect(5)
def test_learns_nothing_from_held_out_reports(answer):
    case = "22 short reports from four hospitals, with k=2 and two folds"
    answer.compare(*LEAK_CASE, read=as_numbers, case=case, mistakes=[*LEAKS, loose_penalty])


def vectorizer(**changes):
    return TfidfVectorizer(**{"sublinear_tf": True, "stop_words": "english", **changes})


def classifier(C=100):
    return LogisticRegression(C=C, max_iter=3000)


def by_hospital(steps, X, labels, groups, n_folds):
    return cross_val_score(make_pipeline(*steps), X, labels, groups=groups, cv=GroupKFold(n_folds))


@wrong(
    "selects before splitting", "Your scores match words chosen from all the labels. Select inside each fold."
)
def selects_first(texts, labels, groups, k, n_folds):
    X = SelectKBest(chi2, k=k).fit_transform(vectorizer().fit_transform(texts), labels)
    return by_hospital([classifier()], X, labels, groups, n_folds)


@wrong(
    "selects with held-out labels",
    "Your scores match a selection fitted on all the rows. Fit it on the fold's training rows.",
)
def selects_on_all_rows(texts, labels, groups, k, n_folds):
    labels, scores = np.array(labels), []
    for train, held in GroupKFold(n_folds).split(texts, labels, groups):
        X = vectorizer().fit([texts[row] for row in train]).transform(texts)
        X = SelectKBest(chi2, k=k).fit_transform(X, labels)
        scores.append(classifier().fit(X[train], labels[train]).score(X[held], labels[held]))
    return scores


@wrong(
    "vectorizes before splitting",
    "Your scores match an idf learned from all the texts. Refit it in each fold.",
)
def vectorizes_first(texts, labels, groups, k, n_folds):
    X = vectorizer().fit_transform(texts)
    return by_hospital([SelectKBest(chi2, k=k), classifier()], X, labels, groups, n_folds)


@wrong(
    "builds the vocabulary before splitting",
    "Your scores match a vocabulary from all the texts: held-out words then change each row's length.",
)
def counts_first(texts, labels, groups, k, n_folds):
    X = CountVectorizer(stop_words="english").fit_transform(texts)
    steps = [TfidfTransformer(sublinear_tf=True), SelectKBest(chi2, k=k), classifier()]
    return by_hospital(steps, X, labels, groups, n_folds)


@wrong("uses raw counts", "Your scores match raw counts. The recipe takes log counts: see sublinear_tf.")
def raw_counts(texts, labels, groups, k, n_folds):
    steps = [vectorizer(sublinear_tf=False), SelectKBest(chi2, k=k), classifier()]
    return by_hospital(steps, texts, labels, groups, n_folds)


@wrong("keeps the stopwords", "Your scores match a vocabulary with stopwords in it: see stop_words.")
def with_stopwords(texts, labels, groups, k, n_folds):
    steps = [vectorizer(stop_words=None), SelectKBest(chi2, k=k), classifier()]
    return by_hospital(steps, texts, labels, groups, n_folds)


@wrong("leaves C at 1", "Your scores match the default C. TF-IDF rows are short, so the recipe sets C=100.")
def default_penalty(texts, labels, groups, k, n_folds):
    return by_hospital([vectorizer(), SelectKBest(chi2, k=k), classifier(1)], texts, labels, groups, n_folds)


@wrong("sets C too high", "Your scores match C=1000. The recipe sets C=100.")
def loose_penalty(texts, labels, groups, k, n_folds):
    steps = [vectorizer(), SelectKBest(chi2, k=k), classifier(1000)]
    return by_hospital(steps, texts, labels, groups, n_folds)


@wrong(
    "does not select by chi2", "Your scores match SelectKBest's default, which is another test. Give it chi2."
)
def default_score(texts, labels, groups, k, n_folds):
    return by_hospital([vectorizer(), SelectKBest(k=k), classifier()], texts, labels, groups, n_folds)


@wrong(
    "ignores k", "Your scores match a model that keeps every word. Pass the k you are given to the selection."
)
def every_word(texts, labels, groups, k, n_folds):
    return by_hospital([vectorizer(), classifier()], texts, labels, groups, n_folds)


@wrong(
    "rescales after selecting", "Your scores match rows scaled after selection. Do TF-IDF first, then select."
)
def rescaled(texts, labels, groups, k, n_folds):
    steps = [vectorizer(), SelectKBest(chi2, k=k), Normalizer(), classifier()]
    return by_hospital(steps, texts, labels, groups, n_folds)


@wrong("splits hospitals across folds", "Your scores match folds that ignore the groups. Use GroupKFold.")
def plain_folds(texts, labels, groups, k, n_folds):
    model = make_pipeline(vectorizer(), SelectKBest(chi2, k=k), classifier())
    return cross_val_score(model, texts, labels, cv=KFold(n_folds))


LEAKS = [selects_first, selects_on_all_rows, vectorizes_first, counts_first]
WRONG_SETTINGS = [
    raw_counts,
    with_stopwords,
    default_penalty,
    default_score,
    every_word,
    rescaled,
    plain_folds,
]


@right
def step_by_step(texts, labels, groups, k, n_folds):
    texts, labels, scores = np.array(texts), np.array(labels), []
    for train, held in GroupKFold(n_folds).split(texts, labels, groups):
        fitted = vectorizer().fit(texts[train])
        X_train, X_held = fitted.transform(texts[train]), fitted.transform(texts[held])
        best = np.argsort(-np.ravel(chi2_scores(X_train, list(labels[train]))))[:k]
        model = classifier().fit(X_train[:, best].toarray(), labels[train])
        scores.append(np.mean(model.predict(X_held[:, best].toarray()) == labels[held]))
    return tuple(scores)
