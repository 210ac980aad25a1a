import pandas as pd

from course.grading.api import as_number, aspect, right, wrong


def compare(answer, train, test):
    def labels(counts):
        return [label for label, size in counts.items() for _ in range(size)]

    answer.compare(
        labels(train), labels(test), read=as_number, case=f"Training counts {train}, test counts {test}"
    )


@aspect(1)
def test_largest_difference_either_way(answer):
    compare(answer, {"BRCA": 6, "LUAD": 2, "KIRC": 2}, {"KIRC": 2, "BRCA": 1, "LUAD": 2})
    compare(answer, {"BRCA": 3, "LUAD": 3, "KIRC": 2}, {"BRCA": 1, "LUAD": 1, "KIRC": 3})


@aspect(1)
def test_a_class_missing_from_one_side(answer):
    compare(
        answer,
        {"BRCA": 3, "LUAD": 3, "KIRC": 3, "UVM": 1},
        {"BRCA": 2, "LUAD": 2, "KIRC": 2, "UVM": 7, "CHOL": 7},
    )
    compare(answer, {"BRCA": 3, "LUAD": 2, "CHOL": 3}, {"BRCA": 1, "LUAD": 1})


def shares(labels):
    return pd.Series(labels).value_counts(normalize=True)


@wrong("keeps the sign", "A gap counts in either direction, so take its absolute value.")
def signed(train_labels, test_labels):
    return shares(train_labels).sub(shares(test_labels), fill_value=0).max()


@wrong(
    "skips a class that one side lacks", "A class missing from one side has share 0 there, and still counts."
)
def common_classes(train_labels, test_labels):
    return (shares(train_labels) - shares(test_labels)).abs().max()


@wrong("compares counts", "The sides differ in size. Divide each count by its own side's number of rows.")
def counts(train_labels, test_labels):
    return max(
        abs(train_labels.count(label) - test_labels.count(label)) for label in train_labels + test_labels
    )


@wrong("adds the gaps up", "Return the single largest gap.")
def summed(train_labels, test_labels):
    return shares(train_labels).sub(shares(test_labels), fill_value=0).abs().sum()


@right
def with_pandas(train_labels, test_labels):
    return shares(train_labels).sub(shares(test_labels), fill_value=0).abs().max()
