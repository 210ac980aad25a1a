import pandas as pd
from scipy import sparse
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.neighbors import KNeighborsClassifier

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


def compare(answer, case, new_texts, k, presence, mistakes=None):
    case = f"{case}, with k = {k} and presence = {presence}"
    answer.compare(TRAIN, VAL, new_texts, k, presence, read=as_texts, case=case, mistakes=mistakes)


@aspect(2)
def test_learns_from_both_piles(answer):
    new_texts = ["sigmoid", "nipple duct", "of the", "bile hilum duct", "pleura " * 5]
    compare(answer, "New reports whose words occur in only one of the two piles", new_texts, 1, False)


@aspect(1)
def test_uses_cosine_and_the_given_settings(answer):
    new_texts = ["hilum", "pleura", CLOSE_CALL]
    compare(answer, "Short new reports whose matches repeat a word", new_texts, 1, False)
    compare(answer, "A new report that matches differently by presence", ["hilum"], 1, True)


@aspect(1)
def test_weights_votes_and_learns_nothing_from_the_new_reports(answer):
    new_texts = [CLEAR_CALL + " blot" * 40, "nipple duct lobule lobule"]
    case = "A new report full of a word that neither pile uses"
    # A leak and equal votes give the same labels here; only equal votes fail without the unknown word.
    compare(answer, "One close neighbor against two farther ones", [CLOSE_CALL, CLEAR_CALL], 3, False)
    compare(answer, case, new_texts, 3, False, [leaks])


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
