import pandas as pd
from scipy import sparse
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.neighbors import KNeighborsClassifier
from suspects import Cases

from course.grading.api import as_texts, aspect, right, wrong

TRAIN = pd.DataFrame(
    {
        "text": ["nipple duct", "nipple duct lobule", "cortex " * 5 + "duct", "pleura " * 6 + "hilum"],
        "label": ["BRCA", "BRCA", "KIRC", "LUAD"],
    }
)
VAL = pd.DataFrame(
    {"text": ["sigmoid polyp margin", "duct bile hilum", "back of the eye"], "label": ["COAD", "CHOL", "UVM"]}
)
# KIRC is its nearest report, but the next two outweigh it.
CLOSE_CALL = "cortex cortex nipple nipple"
# KIRC outweighs the next two, unless votes are equal or unknown words push all three far away.
CLEAR_CALL = "cortex cortex cortex cortex nipple"


def case(description, new_texts, k, presence):
    return f"{description}, with k = {k} and presence = {presence}", TRAIN, VAL, new_texts, k, presence


CASES = Cases(
    as_texts,
    lambda: [training_only, old_vocabulary, equal_votes, euclidean, always_counts, leaks],
    both_piles=case(
        "New reports whose words occur in only one of the two piles",
        ["sigmoid", "nipple duct", "of the", "bile hilum duct", "pleura " * 5],
        1,
        False,
    ),
    counts=case("Short new reports whose matches repeat a word", ["hilum", "pleura", CLOSE_CALL], 1, False),
    presence=case("A new report that matches differently by presence", ["hilum"], 1, True),
    votes=case("One close neighbor against two farther ones", [CLOSE_CALL, CLEAR_CALL], 3, False),
    unknown_word=case(
        "A new report full of a word that neither pile uses",
        [CLEAR_CALL + " blot" * 40, "nipple duct lobule lobule"],
        3,
        False,
    ),
)


@aspect(2)
def test_learns_from_both_piles(answer):
    CASES.compare(answer, "both_piles")


@aspect(1)
def test_uses_cosine_and_the_given_settings(answer):
    CASES.compare(answer, "counts", "presence", "votes")


@aspect(1)
def test_learns_nothing_from_the_new_reports(answer):
    CASES.compare(answer, "unknown_word")


def predict(vocabulary_from, pile, new_texts, k, presence, metric="cosine", weights="distance"):
    vectorizer = CountVectorizer(binary=presence).fit(vocabulary_from)
    model = KNeighborsClassifier(k, metric=metric, weights=weights)
    return model.fit(vectorizer.transform(pile["text"]), pile["label"]).predict(
        vectorizer.transform(new_texts)
    )


@wrong("leaves out the validation pile", "The choices are made, so refit on both piles together.")
def training_only(train_pile, val_pile, new_texts, k, presence):
    return predict(train_pile["text"], train_pile, new_texts, k, presence)


@wrong("keeps the training vocabulary", "Refit every step: learn the words from both piles too.")
def old_vocabulary(train_pile, val_pile, new_texts, k, presence):
    return predict(train_pile["text"], pd.concat([train_pile, val_pile]), new_texts, k, presence)


@wrong("uses equal votes", 'That is the default. Ask for weights="distance".')
def equal_votes(train_pile, val_pile, new_texts, k, presence):
    both = pd.concat([train_pile, val_pile])
    return predict(both["text"], both, new_texts, k, presence, weights="uniform")


@wrong("uses straight-line distance", 'That is the default. Ask for metric="cosine".')
def euclidean(train_pile, val_pile, new_texts, k, presence):
    both = pd.concat([train_pile, val_pile])
    return predict(both["text"], both, new_texts, k, presence, metric="euclidean")


@wrong("ignores presence", "Pass binary=presence to CountVectorizer.")
def always_counts(train_pile, val_pile, new_texts, k, presence):
    both = pd.concat([train_pile, val_pile])
    return predict(both["text"], both, new_texts, k, False)


@wrong(
    "learns words from the new reports", "That is a leak. Fit on the two piles, and only transform new_texts."
)
def leaks(train_pile, val_pile, new_texts, k, presence):
    both = pd.concat([train_pile, val_pile])
    return predict([*both["text"], *new_texts], both, new_texts, k, presence)


@right
def stacks_matrices(train_pile, val_pile, new_texts, k, presence):
    vectorizer = CountVectorizer(binary=presence).fit([*val_pile.text, *train_pile.text])
    counts = sparse.vstack([vectorizer.transform(val_pile.text), vectorizer.transform(train_pile.text)])
    model = KNeighborsClassifier(k, metric="cosine", weights="distance")
    model.fit(counts, [*val_pile.label, *train_pile.label])
    return [model.predict(vectorizer.transform([text]))[0] for text in new_texts]
