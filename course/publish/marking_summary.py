"""What the marks on written answers say: which rubric items were missed, and how the markers compare."""

import warnings
from collections import defaultdict
from collections.abc import Iterator, Sequence
from statistics import fmean
from typing import NamedTuple

from scipy.stats import ttest_ind

from course.gradebook.items import Item
from course.gradebook.rubric import RubricItem, is_answered
from course.gradebook.standings import Standing
from course.publish.analysis import one_for_each_team

FEWEST_TO_COMPARE = 5


class Average(NamedTuple):
    question: str
    marker: str
    answers: int
    mean: float
    gap: float | None  # From the mean of the other markers' answers. None if either has too few.
    margin: float  # Half of the gap's 95% interval, by Welch's method.


def _marks(everybody: Sequence[Standing]) -> Iterator[tuple[str, Item]]:
    """A team's answer counts once. Blank and adjusted ones say nothing about an item or a marker."""
    for standing, result in one_for_each_team(everybody):
        for name, item in standing.written.items():
            if item.manual_score is not None and not item.adjustment and is_answered(result, name):
                yield name, item


def most_missed(everybody: Sequence[Standing]) -> list[tuple[tuple[str, RubricItem], list[float]]]:
    """Each question's items, the most missed first, with the share of it that each answer met."""
    verdicts = defaultdict(list)
    for name, mark in _marks(everybody):
        for item, met in mark.met:
            verdicts[name, item].append(1 - met if item.points < 0 else met)  # A deduction is a miss.
    return sorted(verdicts.items(), key=lambda row: (-row[1].count(0) / len(row[1]), fmean(row[1])))


def _gap(own: list[float], others: list[float]) -> tuple[float | None, float]:
    if min(len(own), len(others)) < FEWEST_TO_COMPARE:
        return None, 0.0
    with warnings.catch_warnings(action="ignore"):  # SciPy warns of marks that are all the same.
        low, high = ttest_ind(own, others, equal_var=False).confidence_interval()
    return fmean(own) - fmean(others), (high - low) / 2


def marker_averages(everybody: Sequence[Standing]) -> Iterator[Average]:
    scores: dict[str, dict[str, list[float]]] = defaultdict(lambda: defaultdict(list))
    for name, mark in _marks(everybody):
        scores[name][mark.marker or "formgrader"].append(mark.manual_score or 0.0)
    for name, by_marker in scores.items():
        for marker, own in sorted(by_marker.items()):
            others = [score for other, given in by_marker.items() if other != marker for score in given]
            yield Average(name, marker, len(own), fmean(own), *_gap(own, others))
