"""The part of the sealed test that runs beside the student's code. It must import nothing of the grader's."""

from types import SimpleNamespace


def fit_model(build_model, texts, labels):
    """Something to call `predict` on, or None if `build_model` gives no estimator."""
    model = build_model()
    if isinstance(model, type) or not (hasattr(model, "fit") and hasattr(model, "predict")):
        return None
    # The model gets its own lists, so that cleaning texts in place costs it nothing.
    model.fit(list(texts), list(labels))
    return SimpleNamespace(predict=lambda new_texts: model.predict(list(new_texts)))
