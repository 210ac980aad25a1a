"""One self-contained page that tells an instructor what to reteach."""

import base64
import io
import statistics
from collections import Counter
from typing import Any

import matplotlib.pyplot as plt

from course.batch.plan import graded_class
from course.folder import Course
from course.gradebook.book import Book
from course.grading.exhibits import ClassPlot, class_plots
from course.lab import plots
from course.publish import analysis
from course.publish.marking_summary import marker_averages, most_missed
from course.publish.matches import matches
from course.publish.pages import TEMPLATES


def _as_image(ax: Any) -> str:
    picture = io.BytesIO()
    ax.figure.savefig(picture, format="svg", metadata={"Date": None})
    plt.close(ax.figure)
    return "data:image/svg+xml;base64," + base64.b64encode(picture.getvalue()).decode()


def _distribution(scores: list[float], most: float) -> str:
    ax = plots.axes("Scores on the puzzles", "automatic points", "students", (7.5, 2.6))
    half_step = most / 40
    ax.hist(scores, bins=21, range=(-half_step, most + half_step), edgecolor="white")
    for axis in (ax.xaxis, ax.yaxis):
        axis.get_major_locator().set_params(integer=True)
    return _as_image(ax)


def _scatter(plot: ClassPlot) -> str:
    across, up = zip(*plot.points.values(), strict=True)
    ax = plots.axes("", plot.x_label, plot.y_label, (6, 4.6))
    least, most = min(*across, *up), max(*across, *up)
    margin = (most - least or 1) / 20
    span = (least - margin, most + margin)
    ax.plot(span, span, color="#333333", linestyle="--", linewidth=1, label="the two are equal")
    ax.scatter(across, up, alpha=0.6, label="a student")
    # Students who share a pipeline often share a point.
    for point, count in Counter((round(x, 2), round(y, 2)) for x, y in plot.points.values()).items():
        if count > 1:
            ax.annotate(f"×{count}", point, xytext=(5, 4), textcoords="offset points", fontsize=8)
    ax.set(xlim=span, ylim=span)
    ax.legend(frameon=False, loc="upper center", bbox_to_anchor=(0.5, -0.14), ncols=2)
    return _as_image(ax)


def class_report(course: Course, lab: str) -> str:
    plt.switch_backend("agg")  # A desktop's default would open windows.
    outline, everybody = course.outline(lab), graded_class(course, lab)
    scored = [s for s in everybody if s.total is not None and s.items]
    scores = [round(sum(item.score or 0.0 for item in s.puzzles.values()), 2) for s in scored]
    most = sum(outline.puzzles.values())
    reference = "" if course.is_assignment(lab) else course.reference(lab).read_text(encoding="utf-8")
    with Book(course) as book:
        adjustments = book.decisions(lab).adjustments
    return TEMPLATES.get_template("class.html").render(
        outline=outline,
        everybody=everybody,
        scores=scores,
        most=most,
        median=scores and statistics.median(scores),
        distribution=scores and _distribution(scores, max(1, most, *scores)),
        difficulties=analysis.difficulties(everybody),
        mistakes=analysis.mistakes(everybody),
        missed=most_missed(scored),
        averages=list(marker_averages(scored)),
        attention=analysis.attention(everybody),
        matches=matches(everybody, outline, reference),
        adjustments=adjustments,
        plots=[
            (plot, _scatter(plot), statistics.median(x - y for x, y in plot.points.values()))
            for plot in class_plots((s.student, s.result) for s in scored if s.result)
        ],
    )
