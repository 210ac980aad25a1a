"""Whether the labs' lessons can show on a corpus. It takes a second or two, so that staff hear at once."""

import pandas as pd
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.naive_bayes import ComplementNB

from course.corpus.cells import count_and_list

FOLDS = 5
FEWEST_REPORTS = 500
FEWEST_SITES = 20
# A student's case has four labels, and four folds by site.
FEWEST_LABELS = SITES_FOR_A_LABEL = 4
TOO_EASY = 0.97
LEAST_GAIN = 0.05  # over the majority guess
TRIAL_REPORTS = 2000
TRIAL_CHARACTERS = 5000
PROSE = (
    "The labs' prose speaks of pathology reports, cancer types, TCGA barcodes and hospitals. Edit the "
    "notebooks in source/ for your material, then run: course build && course validate"
)


def cannot_run(opened: pd.DataFrame) -> list[str]:
    notes = []
    if (sites := opened["site"].nunique()) < FOLDS:
        notes.append(f"Students get only {sites} sites, and the labs' cross-validation needs {FOLDS}.")
    if single := sorted(opened["label"].drop_duplicates(keep=False)):
        notes.append(f"Students get one report of a label, too few to stratify: {count_and_list(single)}")
    return notes


def too_small(opened: pd.DataFrame) -> list[str]:
    spread = opened.groupby("label")["site"].nunique()
    widespread = f"labels that occur in {SITES_FOR_A_LABEL} groups or more"
    counts = [
        (len(opened), FEWEST_REPORTS, "texts"),
        (opened["site"].nunique(), FEWEST_SITES, "groups"),
        (int((spread >= SITES_FOR_A_LABEL).sum()), FEWEST_LABELS, widespread),
    ]
    short = [f"{has:,} {what}, where {needs} are needed" for has, needs, what in counts if has < needs]
    return [f"This corpus is too small for the labs: students get {'; '.join(short)}."] if short else []


def too_easy_or_hard(train: pd.DataFrame, validation: pd.DataFrame) -> list[str]:
    train, validation = (
        pile.sample(min(len(pile), TRIAL_REPORTS), random_state=0) for pile in (train, validation)
    )
    vectorizer = TfidfVectorizer(sublinear_tf=True)
    try:
        known = vectorizer.fit_transform(train["text"].str[:TRIAL_CHARACTERS])
    except ValueError:  # An empty vocabulary.
        return ["The labs cannot use this corpus: its training texts hold no word of two letters or more."]
    new = vectorizer.transform(validation["text"].str[:TRIAL_CHARACTERS])
    accuracy = ComplementNB().fit(known, train["label"]).score(new, validation["label"])
    majority = (validation["label"] == train["label"].mode()[0]).mean()
    measured = f"untuned naive Bayes scores {accuracy:.3f} on groups that it has not seen"
    if accuracy >= TOO_EASY:
        return [
            f"This corpus is too easy for the labs: {measured}, so leaks and better features have nothing "
            "left to gain. Remove words that give away the label, or use labels that are more alike."
        ]
    if accuracy < majority + LEAST_GAIN:
        return [
            f"This corpus may be too hard for the labs: {measured}, and the majority guess {majority:.3f}. "
            "The sealed test gives no score unless its reference pipeline beats that guess."
        ]
    return []
