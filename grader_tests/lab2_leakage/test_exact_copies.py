import numpy as np

from course.grading.api import as_list, as_rows, aspect, right, wrong

TRAIN = ["Glioma.", "See addendum.", "Margins clear.", "See addendum.", ""]
HARMLESS_MUTANTS = {
    "set(train_texts) -> train_texts": "The set is only for speed.",
}


def compare(answer, new):
    case = f"Training texts {TRAIN}, new texts {new}"
    answer.compare(TRAIN, new, read=lambda result: as_rows(as_list(result)), case=case)


@aspect(1)
def test_finds_every_copy_of_a_training_text(answer):
    compare(
        answer, ["Margins clear.", "Thymoma.", "Thymoma.", "See addendum.", "Seminoma.", "Margins clear."]
    )


@aspect(1)
def test_only_the_very_same_text_counts(answer):
    compare(answer, ["glioma.", "Margins", "Glioma.", "Glioma. ", "", "Margins clear"])
    compare(answer, ["Thymoma."])


@wrong("gives training positions", "Return positions in new_texts.")
def training_positions(train_texts, new_texts):
    return [row for row, text in enumerate(train_texts) if text in new_texts]


@wrong(
    "finds only the first copy", "index() stops at the first match, and a text may be copied more than once."
)
def first_only(train_texts, new_texts):
    return sorted(new_texts.index(text) for text in set(train_texts) & set(new_texts))


@wrong("counts repeats among the new texts", "Only a copy of a training text is a leak.")
def any_repeat(train_texts, new_texts):
    return [row for row, text in enumerate(new_texts) if text in train_texts + new_texts[:row]]


@wrong("tidies the texts first", "Exact means character for character, case and spaces included.")
def tidied(train_texts, new_texts):
    seen = {text.lower().strip() for text in train_texts}
    return [row for row, text in enumerate(new_texts) if text.lower().strip() in seen]


@right
def with_numpy(train_texts, new_texts):
    return np.flatnonzero(np.isin(new_texts, train_texts))
