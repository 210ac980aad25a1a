from collections import Counter

import pandas as pd

from course.grading.api import as_list, as_parts, aspect, right, wrong


def as_triples(result):
    return [
        as_parts(item, ("true label", "predicted label", "count"), "each item") for item in as_list(result)
    ]


def compare(answer, tally, n):
    pairs = [pair.split() for pair in Counter(tally).elements()]
    case = ", ".join(f"{count} {pair.replace(' ', ' called ')}" for pair, count in tally.items())
    y_true, y_pred = map(list, zip(*pairs))
    answer.compare(y_true, y_pred, n, read=as_triples, case=f"{case}; n = {n}")


@aspect(2)
def test_ranks_the_mistakes(answer):
    compare(answer, {"KIRP KIRC": 1, "BRCA BRCA": 6, "LUAD LUSC": 2, "LUSC LUAD": 4, "READ COAD": 3}, 3)


@aspect(1)
def test_breaks_ties_alphabetically(answer):
    compare(answer, {"LUAD BRCA": 2, "KIRP LIHC": 2, "READ COAD": 3, "KIRP KIRC": 2, "BLCA PRAD": 2}, 4)


@aspect(1)
def test_returns_fewer_when_there_are_fewer(answer):
    compare(answer, {"CHOL LIHC": 2, "LIHC LIHC": 3}, 4)
    compare(answer, {"THCA THCA": 2}, 1)


def ranked(pairs):
    return sorted(((*pair, count) for pair, count in Counter(pairs).items()), key=lambda row: (-row[2], row))


@wrong("counts correct predictions", "Leave out the reports where the two labels agree.")
def includes_correct(y_true, y_pred, n):
    return ranked(zip(y_true, y_pred))[:n]


@wrong("merges the two directions", "A called B and B called A are different mistakes.")
def unordered(y_true, y_pred, n):
    return ranked(tuple(sorted(pair)) for pair in zip(y_true, y_pred) if pair[0] != pair[1])[:n]


@wrong("puts the prediction first", "Each item is (true label, predicted label, count).")
def swapped(y_true, y_pred, n):
    return ranked(pair for pair in zip(y_pred, y_true) if pair[0] != pair[1])[:n]


@wrong("breaks ties by position", "most_common leaves ties as it met them. Sort by the labels too.")
def first_met(y_true, y_pred, n):
    mistakes = Counter(pair for pair in zip(y_true, y_pred) if pair[0] != pair[1])
    return [(*pair, count) for pair, count in mistakes.most_common(n)]


@right
def with_groupby(y_true, y_pred, n):
    table = pd.DataFrame({"truth": y_true, "guess": y_pred})
    sizes = table[table.truth != table.guess].groupby(["truth", "guess"]).size()
    return sizes.sort_values(ascending=False, kind="stable").head(n).reset_index().to_numpy().tolist()
