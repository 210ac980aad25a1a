from collections import Counter

import pandas as pd

from course.grading.api import as_mapping, as_parts, aspect, right, wrong

PARTS = ("support", "accuracy", "usual_confusion")


def parts(*which):
    def read(result):
        entries = {key: as_parts(entry, PARTS, "each entry") for key, entry in as_mapping(result).items()}
        return {key: {PARTS[i]: entry[i] for i in which} for key, entry in entries.items()}

    return read


def compare(answer, given, read):
    """`given` holds the predictions made for each true label. The rows are dealt out in turn."""
    rows = sorted((i, label, guess) for label in given for i, guess in enumerate(given[label].split()))
    case = "; ".join(f"{label} reports predicted as {guesses}" for label, guesses in given.items())
    answer.compare([row[1] for row in rows], [row[2] for row in rows], read=read, case=case)


MIXED = {"COAD": "COAD COAD BLCA COAD READ COAD READ", "READ": "COAD READ COAD", "LUAD": "LUAD LUAD"}


@aspect(2)
def test_gives_support_and_accuracy(answer):
    compare(answer, MIXED, parts(0, 1))


@aspect(1)
def test_finds_the_usual_confusion(answer):
    compare(answer, MIXED, parts(2))


@aspect(1)
def test_breaks_ties_alphabetically(answer):
    compare(answer, {"KICH": "KIRP KIRC LIHC BLCA KIRP KIRC LIHC"}, parts(0, 1, 2))


def usual(guesses):
    return pd.Series(guesses).mode()[0] if guesses else None


def given_to(label, y_true, y_pred):
    return [guess for truth, guess in zip(y_true, y_pred) if truth == label]


@wrong(
    "counts correct predictions as confusions", "Look for the most common among the wrong predictions only."
)
def includes_correct(y_true, y_pred):
    given = {label: given_to(label, y_true, y_pred) for label in y_true}
    return {label: (len(g), g.count(label) / len(g), usual(g)) for label, g in given.items()}


@wrong("groups by the predicted label", "That gives precision. Group the reports by their true label.")
def by_prediction(y_true, y_pred):
    given = {label: given_to(label, y_pred, y_true) for label in y_pred}
    return {
        label: (len(g), g.count(label) / len(g), usual([other for other in g if other != label]))
        for label, g in given.items()
    }


@wrong("breaks ties by position", "most_common takes the first label it met. Take the first alphabetically.")
def first_met(y_true, y_pred):
    results = {}
    for label in y_true:
        given = given_to(label, y_true, y_pred)
        top = Counter(guess for guess in given if guess != label).most_common(1)
        results[label] = (len(given), given.count(label) / len(given), top[0][0] if top else None)
    return results


@wrong(
    "assumes that every class has a mistake", "With no mistakes, the confusion is None.", when="IndexError"
)
def needs_a_mistake(y_true, y_pred):
    results = {}
    for label in y_true:
        given = given_to(label, y_true, y_pred)
        top = Counter(sorted(guess for guess in given if guess != label)).most_common(1)
        results[label] = (len(given), given.count(label) / len(given), top[0][0])
    return results


@right
def from_a_crosstab(y_true, y_pred):
    results = {}
    for label, row in pd.crosstab(pd.Series(y_true), pd.Series(y_pred)).iterrows():
        others = row.drop(label, errors="ignore")
        results[label] = [row.sum(), row.get(label, 0) / row.sum(), others.idxmax() if others.any() else None]
    return results


HARMLESS_MUTANTS = {
    "sorted(set(y_true)) -> list(set(y_true))": "the keys may come in any order",
    "set(y_true) -> y_true": "a repeated label writes the same entry again",
}
