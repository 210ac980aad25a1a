import numpy as np
import pandas as pd
from scipy import sparse

from course.grading.api import as_texts, aspect, right, wrong

WORDS = ["the", "renal", "of", "cyst", "margin", "cell"]


def compare(answer, a, b, n):
    case = f"The words {WORDS} with counts {a} and {b}, and n = {n}"
    answer.compare(sparse.csr_matrix([a]), sparse.csr_matrix([b]), WORDS, n, read=as_texts, case=case)


@aspect(2)
def test_ranks_by_the_product_of_the_counts(answer):
    compare(answer, [9, 4, 2, 1, 2, 1], [1, 3, 7, 1, 2, 2], 3)


@aspect(1)
def test_leaves_out_words_that_are_not_shared(answer):
    compare(answer, [8, 2, 0, 0, 1, 0], [0, 3, 5, 0, 1, 0], 4)
    compare(answer, [1, 0, 0, 2, 0, 0], [0, 3, 0, 0, 1, 0], 2)


@aspect(1)
def test_breaks_ties_alphabetically(answer):
    compare(answer, [2, 3, 1, 4, 1, 1], [2, 3, 4, 1, 4, 1], 4)


def ranked(scores, words):
    table = pd.Series(scores, index=words).sort_index().sort_values(ascending=False, kind="stable")
    return table[table > 0].index


@wrong("adds the counts", "A word's contribution is the product of its two counts.")
def adds(a, b, words, n):
    return ranked((a + b).toarray()[0], words)[:n]


@wrong("takes the smaller count", "A word's contribution is the product of its two counts.")
def overlap(a, b, words, n):
    return ranked(a.minimum(b).toarray()[0], words)[:n]


@wrong("pads with unshared words", "A word missing from either report contributes 0. Leave it out.")
def pads(a, b, words, n):
    return ranked(a.multiply(b).toarray()[0] + 1, words)[:n]


@wrong("breaks ties by column", "`words` need not be sorted, so break ties by the word itself.")
def by_column(a, b, words, n):
    products = a.multiply(b).toarray()[0]
    return [words[j] for j in np.argsort(-products, kind="stable")[:n] if products[j]]


@wrong("reverses the alphabet in ties", "reverse=True turns the words around too. Negate the number instead.")
def reversed_ties(a, b, words, n):
    pairs = sorted(zip(a.multiply(b).toarray()[0], words), reverse=True)
    return [word for product, word in pairs[:n] if product]


@right
def with_a_series(a, b, words, n):
    return ranked(a.toarray()[0] * b.toarray()[0], words)[:n]
