import re
from collections import Counter

import pandas as pd

from course.grading.api import as_list, as_text, aspect, right, wrong

KNOWN = [
    ("ICD-O-3: 8260/3", "THCA"),
    ("Papillary, 8260/3.", "KIRP"),
    ("Code 8260/3", "THCA"),
    ("(8260/3) 8260/3 8260/3", "KIRP"),
    ("8260/3", "THCA"),
    ("8070/3", "LUSC"),
    ("8070/3", "CESC"),
    ("8070/3", "HNSC"),
    ("No code", "BRCA"),
    ("9440/3, was 8500/3", "GBM"),
    ("Block 1234/3, case 18720/3, 8720/31, 8720/5, 7999/3", "SKCM"),
    ("8140/2", "COAD"),
    ("8260/3 again", "BLCA"),
]
TEXTS, LABELS = map(list, zip(*KNOWN))


def guesses(result):
    # pandas turns None into NaN.
    return [None if item is None or item != item else as_text(item, "each guess") for item in as_list(result)]


def compare(answer, new_texts, case):
    answer.compare(TEXTS, LABELS, new_texts, read=guesses, case=f"{case}. For {new_texts}")


@aspect(1)
def test_the_commonest_label_for_a_code(answer):
    compare(answer, ["See 8260/3", "8070/3"], "8260/3 is THCA in 3 reports of 6, and 8070/3 a three-way tie")


@aspect(1)
def test_no_guess_without_a_known_code(answer):
    new = ["No code", "9440/3", "8500/3", "8140/3", "8000/3, 9440/3", "1234/3", "8720/3", "8720/5", "8140/2"]
    compare(answer, new, "The training reports' first codes are 8260/3, 8070/3, 9440/3 and 8140/2")


def code_of(text):
    return next(iter(re.findall(r"\b[89]\d{3}/[0-3]\b", text)), None)


def labels_with(code, texts, labels):
    return [label for text, label in zip(texts, labels) if code_of(text) == code]


@wrong("keeps the last label seen", "One code can go with several types. Count them, and take the commonest.")
def last_label(train_texts, train_labels, new_texts):
    table = {code_of(text): label for text, label in zip(train_texts, train_labels) if code_of(text)}
    return [table.get(code_of(text)) for text in new_texts]


@wrong(
    "breaks a tie by order of arrival",
    "most_common() keeps the first label seen. Take the first alphabetically.",
)
def first_seen(train_texts, train_labels, new_texts):
    found = [
        labels_with(code_of(text), train_texts, train_labels) if code_of(text) else [] for text in new_texts
    ]
    return [Counter(labels).most_common(1)[0][0] if labels else None for labels in found]


@wrong("treats no code as a code", "A report without a code gets None, whatever other such reports were.")
def none_is_a_code(train_texts, train_labels, new_texts):
    found = [labels_with(code_of(text), train_texts, train_labels) for text in new_texts]
    return [max(sorted(labels), key=labels.count, default=None) for labels in found]


@right
def with_pandas(train_texts, train_labels, new_texts):
    table = (
        pd.Series(train_labels)
        .groupby([code_of(text) or "" for text in train_texts])
        .agg(lambda s: s.mode()[0])
    )
    return pd.Series([code_of(text) for text in new_texts]).map(table.drop("", errors="ignore"))
