from collections import Counter

import pandas as pd

from course.grading.api import as_number, aspect, right, wrong


def compare(answer, y_train, y_new):
    answer.compare(y_train, y_new, read=as_number, case=f"Trained on {y_train} and scored on {y_new}")


@aspect(2)
def test_guesses_from_training_and_scores_on_the_new_labels(answer):
    compare(answer, ["COAD", "LUAD", "LUAD", "BRCA", "LUAD", "READ"], ["BRCA"] * 4 + ["LUAD"] * 2 + ["COAD"])
    compare(answer, ["KIRC", "KIRC", "BRCA"], ["BRCA", "LUAD"])


@aspect(1)
def test_breaks_ties_alphabetically(answer):
    y_train = ["LUAD", "KIRC", "READ", "BRCA", "READ", "KIRC", "LUAD"]
    compare(answer, y_train, ["KIRC"] * 3 + ["LUAD"] * 2 + ["READ"] + ["COAD"] * 4)


@wrong("takes the majority from the new labels", "That peeks at the answers. Choose the guess from y_train.")
def peeks(y_train, y_new):
    return max(Counter(y_new).values()) / len(y_new)


@wrong("scores on the training labels", "Choose the guess from y_train, but score it on y_new.")
def scores_on_training(y_train, y_new):
    return max(Counter(y_train).values()) / len(y_train)


@wrong("breaks ties by position", "most_common takes the first label it met. Take the first alphabetically.")
def first_met(y_train, y_new):
    return y_new.count(Counter(y_train).most_common(1)[0][0]) / len(y_new)


@wrong("returns a percentage", "Return a share from 0 to 1.")
def percentage(y_train, y_new):
    return 100 * y_new.count(pd.Series(y_train).mode()[0]) / len(y_new)


@right
def with_pandas(y_train, y_new):
    return (pd.Series(y_new) == pd.Series(y_train).mode()[0]).mean()
