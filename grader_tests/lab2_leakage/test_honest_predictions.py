import numpy as np
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from course.grading.api import as_texts, aspect, right, wrong

from reference import best_columns

WORDS = ["cyst ", "gland ", "margin ", "node ", "polyp ", "tumor ", "ulcer "]
LABELS = ["READ" if digit == "1" else "COAD" for digit in "00101101010011"]
TRAIN, TEST = [9, 0, 2, 3, 5, 6, 11, 12], [13, 1, 4, 7, 8, 10]


def study(counts):
    """Texts from one digit a word."""
    return ["".join(word * int(n) for word, n in zip(WORDS, row)) for row in counts.split()]


# In each study one leak changes the predictions and the other two do not, so each repair earns its own
# credit. None has a tie in the last column kept, or between neighbors of different classes.
VOCABULARY = study(
    "7040001 4210000 0210001 0120000 1120220 0130213 0130000 "
    "1020201 1010012 0121003 2030423 0210202 0010045 1010021"
)
SELECTION = study(
    "1210110 0242120 0100110 1110000 0141320 0132040 1131101 "
    "1121430 0010011 2020112 3202010 0110011 2020201 2222040"
)
SCALING = study(
    "2240002 1364052 1100250 0400011 1200032 2020041 3162044 "
    "1160032 1140013 1240031 0102200 1220210 3004061 0024001"
)


def compare(answer, texts, case, mistakes, labels=LABELS):
    answer.compare(texts, labels, TRAIN, TEST, 3, read=as_texts, case=case, mistakes=mistakes)


@aspect(2)
def test_vocabulary_is_learned_from_training(answer):
    compare(
        answer, VOCABULARY, "A word is in one training report and in several test reports", [leaky_vocabulary]
    )


@aspect(2)
def test_columns_are_chosen_on_training(answer):
    compare(answer, SELECTION, "The test rows favor other columns than the training rows", [leaky_selection])


@aspect(2)
def test_scale_is_learned_from_training(answer):
    mistakes = [leaky_scaling, scales_each_side, no_scaling]
    compare(answer, SCALING, "The test rows have another spread than the training rows", mistakes)


@aspect(1)
def test_nothing_else_is_learned_from(answer):
    swapped = {"COAD": "READ", "READ": "COAD"}
    labels = [swapped[label] if row in TEST else label for row, label in enumerate(LABELS)]
    texts = SELECTION + study("9000090 9009000")
    compare(
        answer,
        texts,
        "The test labels are swapped, and two rows are in neither list",
        [],
        labels + LABELS[:2],
    )


def analysis(texts, labels, train_rows, test_rows, k, leak=""):
    def rows_for(step):
        return list(range(len(texts))) if step == leak else train_rows

    y = np.array(labels)
    X = CountVectorizer(min_df=2).fit([texts[row] for row in rows_for("words")]).transform(texts)
    X = X[:, best_columns(X[rows_for("columns")], y[rows_for("columns")].tolist(), k)].toarray()
    scaled = X if leak == "unscaled" else StandardScaler().fit(X[rows_for("scale")]).transform(X)
    asked = StandardScaler().fit_transform(X[test_rows]) if leak == "rescaled" else scaled[test_rows]
    return KNeighborsClassifier(1).fit(scaled[train_rows], y[train_rows]).predict(asked)


@wrong(
    "lets in a word that one training report uses",
    "Keep min_df=2, and fit the vectorizer on the training texts.",
)
def leaky_vocabulary(texts, labels, train_rows, test_rows, k):
    return analysis(texts, labels, train_rows, test_rows, k, "words")


@wrong("chooses columns from all the rows", "best_columns must see only the training rows and their labels.")
def leaky_selection(texts, labels, train_rows, test_rows, k):
    return analysis(texts, labels, train_rows, test_rows, k, "columns")


@wrong(
    "scales with all the rows", "A mean and a spread are learned too. Fit the scaler on the training rows."
)
def leaky_scaling(texts, labels, train_rows, test_rows, k):
    return analysis(texts, labels, train_rows, test_rows, k, "scale")


@wrong(
    "fits the scaler again on the test rows", "The test rows get the training rows' scale: transform only."
)
def scales_each_side(texts, labels, train_rows, test_rows, k):
    return analysis(texts, labels, train_rows, test_rows, k, "rescaled")


@wrong("drops the scaling", "Repair the step, and keep it.")
def no_scaling(texts, labels, train_rows, test_rows, k):
    return analysis(texts, labels, train_rows, test_rows, k, "unscaled")


@right
def with_a_pipeline(texts, labels, train_rows, test_rows, k):
    texts, y = np.array(texts), np.array(labels)[train_rows].tolist()
    vectorizer = CountVectorizer(min_df=2).fit(texts[train_rows])
    X = vectorizer.transform(texts)
    X = X[:, sorted(best_columns(X[train_rows], y, k))].toarray()
    model = make_pipeline(StandardScaler(), KNeighborsClassifier(1, algorithm="brute"))
    return model.fit(X[train_rows], y).predict(X[test_rows]).tolist()
