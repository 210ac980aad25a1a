"""Gives a student's process what works on their computer and would fail here through no fault of theirs."""

import functools
import inspect
import itertools
import math
import re
from collections.abc import Iterable, Iterator
from typing import Any

# What the hand-in check need not warn of, though the grader's versions may lack it.
PROVIDED = {"multi_class", "batched", "sumprod", "in1d", "trapz"}


def provide_for(source: str) -> None:
    """Only what the statement names, so that other notebooks meet the libraries as they are."""
    if re.search("multiprocessing|concurrent|Pool", source):
        from course.runner import pools

        pools.install()
    if re.search("batched|sumprod|in1d|trapz", source):
        _functions_of_other_versions()
    if re.search("multi_class|liblinear", source):
        _one_against_the_rest()


def _functions_of_other_versions() -> None:
    """Python 3.12 has the first two, and NumPy 2.0 the others."""
    import numpy as np

    def batched(iterable: Iterable[Any], n: int) -> Iterator[tuple[Any, ...]]:
        items = iter(iterable)
        return iter(lambda: tuple(itertools.islice(items, n)), ())

    vars(itertools).setdefault("batched", batched)
    vars(math).setdefault("sumprod", lambda p, q: sum(a * b for a, b in zip(p, q, strict=True)))
    vars(np).setdefault("in1d", lambda *args, **options: np.isin(*args, **options).ravel())
    vars(np).setdefault("trapz", np.trapezoid)


def _one_against_the_rest() -> None:
    """Up to scikit-learn 1.7, `multi_class="ovr"` and the liblinear solver fit one model for each class."""
    import numpy as np
    from sklearn.linear_model import LogisticRegression
    from sklearn.utils.class_weight import compute_sample_weight

    init, fit = LogisticRegression.__init__, LogisticRegression.fit
    predict_proba = LogisticRegression.predict_proba
    signature = inspect.signature(init)
    if "multi_class" in signature.parameters:
        return

    def is_one_against_the_rest(model: Any) -> bool:
        is_the_default = model.solver == "liblinear" and model.multi_class != "multinomial"
        return is_the_default or model.multi_class == "ovr"

    @functools.wraps(init)
    def init_as_before(self: Any, *args: Any, multi_class: str = "auto", **options: Any) -> None:
        init(self, *args, **options)
        self.multi_class = multi_class

    @functools.wraps(fit)
    def fit_as_before(self: Any, X: Any, y: Any, sample_weight: Any = None) -> Any:
        classes, y = np.unique(y), np.asarray(y)
        if len(classes) < 3 or not is_one_against_the_rest(self):
            return fit(self, X, y, sample_weight)
        models, weights = [], 1 if sample_weight is None else np.asarray(sample_weight)
        for name in classes:
            # As it was: liblinear weighs only the one class, and the others balance it against the rest.
            if self.solver == "liblinear":
                by_class = np.where(y == name, compute_sample_weight(self.class_weight, y), 1)
            else:
                labels = y == name if self.class_weight == "balanced" else y
                by_class = compute_sample_weight(self.class_weight, labels)
            binary = LogisticRegression(**self.get_params() | {"class_weight": None})
            models.append(fit(binary, X, y == name, weights * by_class))
        vars(self).update({key: value for key, value in vars(models[0]).items() if key.endswith("_")})
        self.classes_, self.coef_ = classes, np.vstack([model.coef_ for model in models])
        self.intercept_ = np.hstack([model.intercept_ for model in models])
        return self

    @functools.wraps(predict_proba)
    def predict_proba_as_before(self: Any, X: Any) -> Any:
        return self._predict_proba_lr(X) if is_one_against_the_rest(self) else predict_proba(self, X)

    added = inspect.Parameter("multi_class", inspect.Parameter.KEYWORD_ONLY, default="auto")
    vars(init_as_before)["__signature__"] = signature.replace(
        parameters=[*signature.parameters.values(), added]
    )
    LogisticRegression.__init__, LogisticRegression.multi_class = init_as_before, "auto"
    LogisticRegression.fit, LogisticRegression.predict_proba = fit_as_before, predict_proba_as_before
