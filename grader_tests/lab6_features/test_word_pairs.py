import re

from course.grading.api import as_texts, aspect, right, wrong

BY_HAND = True
HARMLESS_MUTANTS = {"set(stopwords) -> stopwords": "The set is only for speed."}


def compare(answer, text, stopwords):
    answer.compare(text, stopwords, read=as_texts, case=f"For {text!r} with the stopwords {stopwords}")


@aspect(1)
def test_every_neighboring_pair_in_order(answer):
    compare(answer, "Lymph node, lymph node: 4 cm. Left-sided", [])
    compare(answer, "Thymoma.", [])
    compare(answer, "", [])


@aspect(1)
def test_stopwords_go_before_pairing(answer):
    compare(answer, "The lobe of the lung is not involved", ["the", "of", "is", "not"])


def tokens(text):
    return re.findall(r"\b\w\w+\b", text.lower())


@wrong(
    "pairs before removing stopwords",
    "Remove the stopwords first. The words on either side then make a pair.",
)
def pairs_first(text, stopwords):
    words = tokens(text)
    return [f"{a} {b}" for a, b in zip(words, words[1:]) if a not in stopwords and b not in stopwords]


@wrong("does not overlap the pairs", "Every word but the last starts a pair.")
def two_at_a_time(text, stopwords):
    words = [word for word in tokens(text) if word not in stopwords]
    return [f"{a} {b}" for a, b in zip(words[::2], words[1::2])]


@wrong("drops repeated pairs", "These pairs will be counted, so keep every one, in order.")
def each_once(text, stopwords):
    words = [word for word in tokens(text) if word not in stopwords]
    return list(dict.fromkeys(f"{a} {b}" for a, b in zip(words, words[1:])))


@right
def by_slices(text, stopwords):
    words = [word for word in tokens(text) if word not in stopwords]
    return tuple(" ".join(words[end - 2 : end]) for end in range(2, len(words) + 1))
