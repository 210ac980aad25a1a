import re
from collections import Counter

from sklearn.feature_extraction.text import CountVectorizer

from course.grading.api import as_texts, aspect, right, wrong

BY_HAND = True
TEXTS = [
    "Tumor, tumor, tumor: a left kidney",
    "tumor of the KIDNEY, pT1",
    "Thymoma thymoma thymoma; a tumor",
    "the left lung tumor",
    "the kidney, a 12 cm tumor",
    "the lung (12 nodes)",
    "",
    "Kidney",
]


def compare(answer, min_reports, max_share):
    case = f"Eight reports, one empty, with min_reports={min_reports} and max_share={max_share}"
    answer.compare(TEXTS, min_reports, max_share, read=as_texts, case=case)


@aspect(1)
def test_drops_rare_words(answer):
    compare(answer, 2, 1.0)
    compare(answer, 6, 1.0)


@aspect(1)
def test_drops_common_words(answer):
    compare(answer, 1, 0.5)
    compare(answer, 3, 0.6)


def tokens(text):
    return re.findall(r"\b\w\w+\b", text.lower())


@wrong("counts uses", "A word used three times in one report is still in one report.")
def counts_uses(texts, min_reports, max_share):
    uses = Counter(tokens(" ".join(texts)))
    return sorted(word for word, n in uses.items() if min_reports <= n <= max_share * len(texts))


@wrong("leaves out the limits", "A word exactly at either limit is kept.")
def strictly_between(texts, min_reports, max_share):
    used = Counter(word for text in texts for word in set(tokens(text)))
    return sorted(word for word, n in used.items() if min_reports < n < max_share * len(texts))


@wrong(
    "splits at spaces", "Default tokens are lower case, without punctuation, and two or more characters long."
)
def splits_at_spaces(texts, min_reports, max_share):
    used = Counter(word for text in texts for word in set(text.lower().split()))
    return sorted(word for word, n in used.items() if min_reports <= n <= max_share * len(texts))


@wrong("calls scikit-learn", "Count the reports yourself.", when="off_limits")
def borrowed(texts, min_reports, max_share):
    return CountVectorizer(min_df=min_reports, max_df=max_share).fit(texts).get_feature_names_out()


@right
def word_by_word(texts, min_reports, max_share):
    def keep(word):
        n = sum(word in tokens(text) for text in texts)
        return n >= min_reports and n / len(texts) <= max_share

    return tuple(filter(keep, sorted(set(tokens(" ".join(texts))))))
