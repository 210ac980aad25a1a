"""Deals the answers to the markers, and writes each marker one page that needs nothing but a browser."""

import base64
import hashlib
import re
from collections import Counter
from collections.abc import Iterator
from importlib.resources import files
from typing import Any, NamedTuple

from markupsafe import Markup

from course.errors import CourseError
from course.folder import Course
from course.gradebook.book import Book
from course.gradebook.final import logins_in
from course.gradebook.rubric import Question, read_questions, short_digest
from course.gradebook.standings import Standing
from course.intake.roster import everyone
from course.marking.anonymous import Anonymiser
from course.marking.answers import WrittenAnswer, answers_to, mark_digest
from course.marking.evidence import exhibits
from course.marking.markup import templates

SCRIPTS = ("store.js", "comments.js", "sheet.js", "page.js")
Hand = list[WrittenAnswer]


class Page(NamedTuple):
    marker: str
    html: str
    answers: int
    to_mark: int


def read_markers(typed: str) -> list[str]:
    markers = [name.strip() for name in typed.split(",")]
    for name in markers:
        if not re.fullmatch(r"\w[\w .@-]{0,39}", name):
            raise CourseError(f"--markers has {name!r}. Give short names of letters and digits: ta1,ta2")
    if len({name.casefold() for name in markers}) < len(markers):
        raise CourseError(f"--markers {typed} has one name twice. Give each marker their own.")
    return markers


def _deal(answers: Hand, markers: list[str], dealt: dict[str, str]) -> dict[str, Hand]:
    """Each marker gets an even, arbitrary share of every question, so that their averages can be compared.

    With the same markers as last time, each keeps their answers: they may hold marks not yet merged.
    """
    if {*dealt.values()} != {*markers}:
        dealt.clear()
    hands: dict[str, Hand] = {marker: [] for marker in markers}
    in_question: Counter[tuple[str, str]] = Counter()
    unmarked = [answer for answer in answers if answer.needs_a_mark]
    for answer in sorted(unmarked, key=lambda answer: (answer.code not in dealt, answer.blank, answer.code)):
        least_busy = min(markers, key=lambda marker: (in_question[marker, answer.name], len(hands[marker])))
        marker = dealt.setdefault(answer.code, least_busy)
        hands[marker].append(answer)
        in_question[marker, answer.name] += 1
    for answer in answers:
        if not answer.needs_a_mark and answer.mark.marker in hands and any(i.marker for i in answer.items):
            dealt[answer.code] = answer.mark.marker
            hands[answer.mark.marker].append(answer)
    return hands


def _order(answer: WrittenAnswer) -> tuple[bool, str, str]:
    """It follows the text and not the roster, so equal answers stand together. Blank ones come last."""
    words = answer.result.written[answer.name].casefold().split()
    return answer.blank, short_digest((answer.name, words), 16), answer.code


def _answer_data(answer: WrittenAnswer, marker: str) -> dict[str, Any]:
    mark, points = answer.mark, answer.points(answer.mark)
    met = [tick.met for tick in mark.ticks] if answer.question.items else []
    times = [time for source, (time, _) in mark.merged.items() if source.startswith(f"{marker}/")]
    return {
        "code": answer.code,
        "version": answer.version,
        "blank": answer.blank,
        "base": mark_digest(mark),
        "given": {"points": points, "met": met or None, "comment": mark.comment, "flag": mark.flag},
        "merged": max(times, default=0),  # The time of this marker's latest row that the gradebook has.
    }


def _question_data(question: Question, hand: Hand, marker: str) -> dict[str, Any]:
    """All that the page's script knows of a question."""
    items = [(item.key, item.points) for item in question.items]
    answers = [_answer_data(answer, marker) for answer in hand if answer.question is question]
    return {"name": question.name, "points": question.points, "items": items, "answers": answers}


def _inline(*names: str) -> Markup:
    return Markup("\n".join((files(__package__) / "page" / name).read_text("utf-8") for name in names))


def _sha256(text: str) -> str:
    """The page's content security policy allows only the script and the style that have these digests."""
    return base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()


def marking_pages(
    course: Course, lab: str, everybody: list[Standing], markers: list[str], *, flagged: bool = False
) -> Iterator[Page]:
    """One for each marker. With `flagged`, each holds the flagged answers, whoever marked them."""
    questions = {name: question for name, question in read_questions(course, lab).items() if question.points}
    if not questions:
        raise CourseError(f"{course.source(lab)} has no written question that is worth points.")
    answers = answers_to(questions, lab, everybody)
    with Book(course) as book, book.changing(lab) as decisions:
        data = {"lab": lab, "lab_id": book.lab_id(lab), "flagged": flagged}
        if flagged:
            hands = dict.fromkeys(markers, [answer for answer in answers if answer.mark.flag])
        else:
            hands = _deal(answers, markers, decisions.dealt)
    anonymiser = Anonymiser(everyone(course, lab))
    hiding = {
        answer: anonymiser.hiding([author.student for author in answer.authors], logins_in(answer.result))
        for answer in answers
    }
    template = templates(__package__, "page").get_template("page.html")
    template.globals.update(title=course.outline(lab).title, hiding=hiding, exhibits=exhibits)
    template.globals.update(script=_inline(*SCRIPTS), style=_inline("page.css"), sha256=_sha256)
    for marker, hand in hands.items():
        hand.sort(key=_order)
        asked = [question for question in questions.values() if any(a.question is question for a in hand)]
        own = {"marker": marker, "questions": [_question_data(question, hand, marker) for question in asked]}
        html = template.render(questions=asked, answers=hand, data=data | own)
        yield Page(marker, html, len(hand), sum(flagged or answer.needs_a_mark for answer in hand))
