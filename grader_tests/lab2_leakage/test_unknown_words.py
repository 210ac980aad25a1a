from sklearn.feature_extraction.text import CountVectorizer

from course.grading.api import as_texts, as_unordered, aspect, right, wrong

WORDS = ["tumor", "kidney", "clear", "cell", "bladder"]


@aspect(1)
def test_finds_unknown_default_tokens(answer):
    texts = ["KIDNEY, left: a 4 cm turnor.", "Clear-cell; pT1 (12)"]
    answer.compare(
        WORDS,
        texts,
        read=lambda result: sorted(set(as_texts(as_unordered(result)))),
        case=f"With the words {WORDS} and the texts {texts}",
        mistakes=[splits_at_spaces, wrong_way_round],
    )


@aspect(1)
def test_names_each_once_in_order(answer):
    for texts in [
        ["vein ureter tumor vein fat", "", "ureter hilum capsule adrenal"],
        ["tumor cell"],
        ["", "?"],
    ]:
        answer.compare(WORDS, texts, read=as_texts, case=f"With the words {WORDS} and the texts {texts}")


def tokens(texts):
    return CountVectorizer().build_analyzer()(" ".join(texts))


@wrong("splits at spaces", "Default tokens have no punctuation, and at least two characters.")
def splits_at_spaces(words, texts):
    return sorted(set(" ".join(texts).lower().split()) - set(words))


@wrong(
    "subtracts the wrong way round",
    "Return the tokens of the texts that have no column, not the unused columns.",
)
def wrong_way_round(words, texts):
    return sorted(set(words) - set(tokens(texts)))


@wrong("repeats a word", "Name each unknown word once, however often it is used.")
def every_use(words, texts):
    return sorted(token for token in tokens(texts) if token not in words)


@wrong("does not sort", "Sort the words before you return them.")
def in_order_of_use(words, texts):
    return [token for token in dict.fromkeys(tokens(texts)) if token not in words]


@right
def with_a_vectorizer(words, texts):
    if not tokens(texts):
        return []
    return [word for word in CountVectorizer().fit(texts).get_feature_names_out() if word not in words]
