import re
from collections import Counter

import numpy as np
from sklearn.feature_extraction.text import CountVectorizer

from course.grading.api import as_texts, aspect, right, wrong

SITES = ["06", "NA", "06", "KL", "06", "NA", "6"]
PLAIN = ["tumor synoptic", "tumor lung", "synoptic", "kidney tumor", "synoptic kidney", "", "lung tumor"]
MESSY = ["Clear-cell, a 12 cm", "CELL; pT1", "pT1 (left)", "a clear cyst", "Left", "12 nodes.", "cm"]


def compare(answer, texts, min_sites):
    case = f"With min_sites={min_sites}, for {list(zip(SITES, texts))}"
    answer.compare(texts, SITES, min_sites, read=as_texts, case=case)


@aspect(2)
def test_counts_different_sites(answer):
    for min_sites in (2, 4, 5):
        compare(answer, PLAIN, min_sites)


@aspect(1)
def test_uses_default_tokens(answer):
    for min_sites in (2, 1):
        compare(answer, MESSY, min_sites)


def tokens(text):
    return re.findall(r"\b\w\w+\b", text.lower())


def sites_using(texts, sites, split):
    return Counter(
        word for word, _ in {(word, site) for text, site in zip(texts, sites) for word in split(text)}
    )


@wrong("counts reports", "Three reports from one site are still one site.")
def counts_reports(texts, sites, min_sites):
    used = sites_using(texts, range(len(texts)), tokens)
    return sorted(word for word in used if used[word] >= min_sites)


@wrong("asks for more than min_sites", "A word used by exactly min_sites sites is kept.")
def more_than(texts, sites, min_sites):
    used = sites_using(texts, sites, tokens)
    return sorted(word for word in used if used[word] > min_sites)


@wrong(
    "splits at spaces", "Default tokens are lower case, without punctuation, and two or more characters long."
)
def splits_at_spaces(texts, sites, min_sites):
    used = sites_using(texts, sites, lambda text: text.lower().split())
    return sorted(word for word in used if used[word] >= min_sites)


@wrong("keeps one report a site", "A dict keyed by site keeps only that site's last report. Use them all.")
def last_report(texts, sites, min_sites):
    text_of = dict(zip(sites, texts))
    used = sites_using(text_of.values(), text_of, tokens)
    return sorted(word for word in used if used[word] >= min_sites)


@right
def one_document_a_site(texts, sites, min_sites):
    joined = [" ".join(np.array(texts)[np.array(sites) == site]) for site in set(sites)]
    vectorizer = CountVectorizer()
    used = vectorizer.fit_transform(joined).getnnz(axis=0)
    return vectorizer.get_feature_names_out()[used >= min_sites]
