import json

import pandas as pd
import pytest
from sklearn.feature_extraction.text import TfidfTransformer, TfidfVectorizer
from sklearn.feature_selection import SelectKBest, chi2
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GroupKFold, cross_val_score
from sklearn.pipeline import make_pipeline

from course.corpus import store
from course.corpus.experiments import EXPERIMENTS, Corpus, _training_columns, run_experiments
from course.corpus.figures import FIGURES
from course.corpus.importer import import_corpus
from course.corpus.piles import split_piles
from course.corpus.practice.generator import ORIGIN
from course.lab import load


@pytest.mark.slow
def test_every_experiment_runs_on_part_of_the_practice_corpus(here, cli):
    reports = store.load_reports(here).query("label != 'CHOL'")[:550]
    store.use_piles(here, split_piles(reports), ORIGIN, store.load_site_table(here))
    result = cli("reproduce", "--json")
    values = json.loads(result.stdout)
    assert list(values) == list(FIGURES) and set(values) == set(EXPERIMENTS)
    counts = {name for name, (_, printed) in FIGURES.items() if printed and printed > 1}
    assert all(value > 0 and (value > 1) == (name in counts) for name, value in values.items())
    assert "synthetic" in result.stderr and "NOT the full corpus" in result.stderr

    opened = load("train", "validation")
    recipe = make_pipeline(
        TfidfVectorizer(sublinear_tf=True, stop_words="english"),
        SelectKBest(chi2, k=300),
        LogisticRegression(C=100, max_iter=3000),
    )
    plain = cross_val_score(recipe, opened["text"], opened["label"], groups=opened["site"], cv=GroupKFold(5))
    assert values["cv_chi2_300"] == pytest.approx(plain.mean(), abs=0.002)


@pytest.mark.slow
def test_the_table_says_what_a_small_corpus_cannot_run(cli, rows):
    pd.DataFrame(rows, columns=["barcode", "text", "label"]).to_csv("reports.csv", index=False)
    cli("data", "import", "reports.csv")
    result = cli("reproduce")
    lines = {line.split()[0]: line.split() for line in result.stdout.splitlines() if line.strip()}
    assert lines["majority_stratified"][-2:] == ["0.500", "0.109"]
    assert lines["chi_square_renal"][-3:] == ["not", "run", "6,679"]
    assert lines["cv_institution_knn1"][-2:] == ["not", "run"] and "--sites" in result.stderr
    assert "no report uses 'renal'" in result.stderr and "knn_val_k301_uniform cannot" in result.stderr


@pytest.mark.parametrize(("min_df", "most"), [(1, None), (5, None), (1, 500)])
def test_counting_once_equals_fitting_a_vectorizer_on_the_training_rows(here, min_df, most):
    corpus = Corpus(store.load_reports(here)[:300])
    known, new = _training_columns(corpus.counts, (corpus.opened, corpus.sealed), min_df, most)
    plain = TfidfVectorizer(min_df=min_df, max_features=most).fit(corpus.texts[row] for row in corpus.opened)
    expected = plain.transform(corpus.texts[row] for row in corpus.sealed)
    assert abs(TfidfTransformer().fit(known).transform(new) - expected).max() < 1e-12


@pytest.mark.slow
def test_the_cheap_experiments_match_on_the_real_sample(here, tcga):
    known = pd.read_csv(tcga / "figures.csv", index_col="id")
    assert {name: figure for name, (_, figure) in FIGURES.items() if figure} == known["textbook"].to_dict()
    files = ["TCGA_Reports_sample.csv.zip", "tcga_patient_to_cancer_type.csv", "institutions.csv"]
    import_corpus(here, *(tcga / name for name in files))
    expected = {"cv_institution_knn1": 0.569, "cv_institution_chi2_300": 0.935}
    cheap = [
        name for name in known["sample"].dropna().index if not name.startswith(("cv_", "sealed_presence"))
    ]
    expected |= known["sample"][cheap].to_dict()
    outcomes = run_experiments(store.load_reports(here), list(expected), jobs=1)
    values = {name: value for name, value, _ in outcomes}
    assert values == {
        name: pytest.approx(value, abs=1 if value > 1 else 0.005) for name, value in expected.items()
    }
