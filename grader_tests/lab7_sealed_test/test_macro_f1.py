import numpy as np

from course.grading.api import as_number, aspect, right, wrong

from reference import label_f1

BY_HAND = True
TRUE = ["BRCA"] * 6 + ["LUAD"] * 3 + ["LUSC"] * 2
PREDICTED = ["BRCA"] * 5 + ["LUAD", "LUAD", "LUAD", "LUSC", "LUSC", "LUAD"]


@aspect(2)
def test_gives_each_type_an_equal_say(answer):
    case = "Three types with 6, 3 and 2 reports"
    answer.compare(TRUE, PREDICTED, ["LUSC", "BRCA", "LUAD"], read=as_number, case=case)


@aspect(1)
def test_counts_a_listed_type_without_reports(answer):
    case = "`labels` lists a type that has no reports and is never predicted"
    answer.compare(TRUE, PREDICTED, ["BRCA", "CHOL", "LUAD", "LUSC"], read=as_number, case=case)


@aspect(1)
def test_covers_only_the_listed_types(answer):
    case = "`labels` lists two of the three types"
    answer.compare(TRUE, PREDICTED, ["LUAD", "LUSC"], read=as_number, case=case)


@wrong("averages over the types it finds", "Average over exactly the types in `labels`.")
def ignores_labels(y_true, y_pred, labels):
    return np.mean([label_f1(y_true, y_pred, label) for label in sorted({*y_true, *y_pred})])


@wrong("weights types by their size", "That lets the large types decide again. Take the plain mean.")
def weighted(y_true, y_pred, labels):
    scores = [label_f1(y_true, y_pred, label) for label in labels]
    return np.average(scores, weights=[y_true.count(label) for label in labels])


@wrong(
    "drops reports of unlisted types", "They can still be false alarms for a listed type. Keep every report."
)
def drops_reports(y_true, y_pred, labels):
    y_true, y_pred = zip(*[pair for pair in zip(y_true, y_pred) if pair[0] in labels])
    return np.mean([label_f1(list(y_true), list(y_pred), label) for label in labels])


@wrong("returns accuracy", "Work out each type's F1, then average those.")
def accuracy(y_true, y_pred, labels):
    return np.mean(np.array(y_true) == y_pred)


@right
def all_types_at_once(y_true, y_pred, labels):
    truly, called = np.array(y_true)[:, None] == labels, np.array(y_pred)[:, None] == labels
    return np.mean(2 * (truly & called).sum(axis=0) / np.maximum(truly.sum(axis=0) + called.sum(axis=0), 1))


HARMLESS_MUTANTS = {
    "label_f1(y_true, y_pred, label) -> label_f1(y_pred, y_true, label)": "F1 is symmetric",
}
