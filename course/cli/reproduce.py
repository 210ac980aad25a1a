import click

from course.terminal import progress, say, say_json, say_table, warn


@click.command()
@click.option("--json", "as_json", is_flag=True, help="Print one JSON document: each experiment's value.")
def reproduce(as_json: bool) -> None:
    """Run the textbook's experiments on the corpus in use.

    On real reports this takes minutes.
    """
    from course.corpus.figures import FIGURES
    from course.corpus.store import corpus_info, load_reports
    from course.folder import Course

    course = Course.find()
    info, reports = corpus_info(course), load_reports(course)
    kind = "synthetic" if info.synthetic else "real"
    verdict = (
        "This is the full corpus, which the textbook used."
        if info.full
        else "This is NOT the full corpus that the textbook used, so the figures will differ. "
        "To get it: course data fetch"
    )
    (warn if as_json else say)(f"Corpus: {info.name}, {len(reports):,} {kind} reports. {verdict}")

    from course.corpus.experiments import run_experiments

    values, causes = dict.fromkeys(FIGURES), {}
    with progress("Running experiments", len(FIGURES)) as advance:
        for name, value, why_not in run_experiments(reports):
            values[name], causes[name] = value, why_not
            advance()
    for name in filter(causes.get, FIGURES):
        warn(f"{name} cannot be run on this corpus: {causes[name]}")
    if as_json:
        say_json(values)
        return
    rows = []
    for name, (experiment, printed) in FIGURES.items():
        style = ",.0f" if printed and printed > 1 else ".3f"
        ours = "not run" if values[name] is None else f"{values[name]:{style}}"
        rows.append((name, experiment, ours, f"{printed:{style}}" if printed else ""))
    say_table(["id", "experiment", "this corpus", "textbook"], rows)
    say("The base: log-count TF-IDF without stopwords, and logistic regression with C=100.")
    say("Folds: mean accuracy over five folds of the training and validation sites, or institutions.")
