import re
from collections import Counter

import numpy as np
from sklearn.feature_extraction.text import CountVectorizer

from course.grading.api import as_matrix, as_parts, as_texts, aspect, require, right, show, wrong

TRAIN = ["Tumor of the kidney; tumor is 4 cm.", "", "Left KIDNEY: clear-cell, grade G2, 12 nodes"]
NEW = ["Kidney turnor, kidney capsule", "thymoma", "the tumor: 12 nodes, 3 cm", "?"]


def tokens(text):
    return re.findall(r"\b\w\w+\b", text.lower())


TRAIN_WORDS = {word for text in TRAIN for word in tokens(text)}
NEW_WORDS = {word for text in NEW for word in tokens(text)}


def parts(answer):
    X_train, X_new, words = as_parts(answer(TRAIN, NEW), ("X_train", "X_new", "words"))
    words = as_texts(words, "words")
    require(words, "The list of words is empty.")
    return as_matrix(X_train, "X_train"), as_matrix(X_new, "X_new"), words


def require_counts(X, name, texts, words):
    shape = len(texts), len(words)
    require(X.shape == shape, f"{name} has shape {X.shape}, for {shape[0]} texts and {shape[1]} words.")
    for row, text in zip(X, texts):
        counts = Counter(tokens(text))
        for word, count in zip(words, row):
            require(
                count == counts[word],
                f"{name} says that {text!r} uses {word!r} {count:g} time(s), but it is {counts[word]}.",
                presence
                if X.max() == 1
                else unordered_words
                if X.sum(axis=1).tolist() == totals(texts)
                else None,
            )


def totals(texts):
    return [sum(word in TRAIN_WORDS for word in tokens(text)) for text in texts]


@aspect(2)
def test_vocabulary_is_the_training_tokens(answer):
    words = parts(answer)[2]
    leaked = sorted(set(words) & NEW_WORDS - TRAIN_WORDS)
    require(not leaked, f"The vocabulary has {show(leaked)}, which only the new texts use.", fits_on_both)
    odd = sorted(set(words) ^ TRAIN_WORDS)
    require(
        not odd, f"Your words and the training texts' default tokens differ in {show(odd)}.", splits_at_spaces
    )
    require(len(words) == len(TRAIN_WORDS), "A word has more than one column.")


@aspect(1)
def test_counts_the_training_texts(answer):
    X_train, _, words = parts(answer)
    require(X_train.any(), "X_train holds no counts.")
    require_counts(X_train, "X_train", TRAIN, words)


@aspect(1)
def test_counts_new_texts_in_the_same_columns(answer):
    X_train, X_new, words = parts(answer)
    widths = X_train.shape[1], X_new.shape[1]
    require(
        widths[0] == widths[1], f"X_train has {widths[0]} columns, but X_new has {widths[1]}.", fits_twice
    )
    require(X_new.any(), "X_new holds no counts.")
    require_counts(X_new, "X_new", NEW, words)


@wrong("learns from the new texts", "Learn the vocabulary from the training texts alone.")
def fits_on_both(train_texts, new_texts):
    vectorizer = CountVectorizer().fit(train_texts + new_texts)
    return (
        vectorizer.transform(train_texts),
        vectorizer.transform(new_texts),
        vectorizer.get_feature_names_out(),
    )


@wrong("fits twice", "fit_transform learns a new vocabulary. The new texts need only transform.")
def fits_twice(train_texts, new_texts):
    vectorizer = CountVectorizer()
    X_train, words = vectorizer.fit_transform(train_texts), vectorizer.get_feature_names_out()
    return X_train, vectorizer.fit_transform(new_texts), words


@wrong(
    "names the columns out of order",
    "words[j] must name column j. The keys of vocabulary_ are in another order.",
)
def unordered_words(train_texts, new_texts):
    vectorizer = CountVectorizer()
    return (
        vectorizer.fit_transform(train_texts),
        vectorizer.transform(new_texts),
        list(vectorizer.vocabulary_),
    )


@wrong("records presence", "A word used twice counts 2.")
def presence(train_texts, new_texts):
    vectorizer = CountVectorizer(binary=True).fit(train_texts)
    return (
        vectorizer.transform(train_texts),
        vectorizer.transform(new_texts),
        vectorizer.get_feature_names_out(),
    )


@wrong("uses other tokens", "Keep every lower-cased run of two or more letters or digits, and nothing else.")
def splits_at_spaces(train_texts, new_texts):
    vectorizer = CountVectorizer(analyzer=str.split).fit(train_texts)
    return (
        vectorizer.transform(train_texts),
        vectorizer.transform(new_texts),
        vectorizer.get_feature_names_out(),
    )


@right
def dense_in_order_of_first_use(train_texts, new_texts):
    words = list(dict.fromkeys(word for text in train_texts for word in tokens(text)))

    def count(texts):
        return np.array([[tokens(text).count(word) for word in words] for text in texts])

    return count(train_texts), count(new_texts), words
