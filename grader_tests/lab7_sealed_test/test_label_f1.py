import numpy as np
from sklearn.metrics import f1_score

from course.grading.api import as_number, aspect, right, wrong

BY_HAND = True
TRUE = ["COAD", "READ", "COAD", "LUAD", "COAD", "READ", "COAD", "CHOL", "COAD", "LUAD"]
PREDICTED = ["COAD", "COAD", "READ", "LUAD", "COAD", "READ", "READ", "LUAD", "BRCA", "LUAD"]


def compare(answer, label):
    hits, reports, calls = counts(TRUE, PREDICTED, label)
    case = f"A label with {reports} reports, {calls} calls and {hits} hits"
    answer.compare(TRUE, PREDICTED, label, read=as_number, case=case)


@aspect(2)
def test_balances_precision_and_recall(answer):
    compare(answer, "COAD")
    compare(answer, "READ")


@aspect(1)
def test_is_zero_only_without_hits(answer):
    for label in ("CHOL", "BRCA", "KIRC", "LUAD"):
        compare(answer, label)


def counts(y_true, y_pred, label):
    return list(zip(y_true, y_pred)).count((label, label)), y_true.count(label), y_pred.count(label)


@wrong("returns recall", "Recall ignores false alarms. Count the calls for the label too.")
def recall(y_true, y_pred, label):
    hits, reports, _ = counts(y_true, y_pred, label)
    return hits / reports if hits else 0


@wrong("averages precision and recall", "F1 is their harmonic mean, which stays close to the smaller one.")
def plain_mean(y_true, y_pred, label):
    hits, reports, calls = counts(y_true, y_pred, label)
    return (hits / reports + hits / calls) / 2 if hits else 0


@wrong("forgets the factor of 2", "Each hit is both a report and a call, so it counts twice on top.")
def halved(y_true, y_pred, label):
    hits, reports, calls = counts(y_true, y_pred, label)
    return hits / (reports + calls) if hits else 0


@wrong("divides by zero without hits", "With no hits, return 0 before dividing.", when="ZeroDivisionError")
def unguarded(y_true, y_pred, label):
    hits, reports, calls = counts(y_true, y_pred, label)
    return 2 / (reports / hits + calls / hits)


@wrong("calls scikit-learn", "This one is by hand: three counts and a division.", when="off_limits")
def borrowed(y_true, y_pred, label):
    return f1_score(y_true, y_pred, labels=[label], average="macro", zero_division=0)


@right
def from_precision_and_recall(y_true, y_pred, label):
    truly, called = np.array(y_true) == label, np.array(y_pred) == label
    if not (truly & called).any():
        return 0
    precision, found = truly[called].mean(), called[truly].mean()
    return 2 * precision * found / (precision + found)


HARMLESS_MUTANTS = {
    "zip(y_true, y_pred) -> zip(y_pred, y_true)": "a hit needs both to be the label",
}
