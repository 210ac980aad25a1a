"""The class's written answers. A team has one answer between its members."""

from collections import defaultdict
from collections.abc import Mapping

from msgspec.structs import replace

from course.gradebook.decisions import Mark, answer_code
from course.gradebook.items import Item, by_todays_rubric
from course.gradebook.rubric import Question, is_answered, short_digest
from course.gradebook.standings import Standing


class WrittenAnswer:
    def __init__(self, lab: str, question: Question, authors: list[Standing]) -> None:
        assert authors[0].result
        self.question, self.name, self.authors = question, question.name, authors
        self.result = authors[0].result
        self.code = answer_code(lab, self.name, authors[0].student)
        self.version = question.version(self.result)
        self.blank = not is_answered(self.result, self.name)
        self.needs_a_mark = any(self.name in author.unmarked for author in authors)
        # One for each author: formgrader can make them differ.
        self.items = [author.written[self.name] for author in authors]
        self.marks = [_mark_today(item, question) for item in self.items]

    def __str__(self) -> str:
        return f"{self.name} of {', '.join(author.student for author in self.authors)}"

    @property
    def mark(self) -> Mark:
        """The one that speaks for a team: one with a flag or with points, if there is any."""
        return min(self.marks, key=lambda mark: (not mark.flag, mark.value is None))

    def points(self, mark: Mark) -> float | None:
        return None if mark.value is None else round(mark.value * self.question.points, 4)


def mark_digest(mark: Mark) -> str:
    """By this a merge knows that a marker saw the mark that they replace."""
    return short_digest((None if mark.value is None else round(mark.value, 4), mark.comment, mark.flag), 6)


def _mark_today(item: Item, question: Question) -> Mark:
    if item.outdated:
        return Mark(comment=item.comment, flag=item.flag, merged=item.mark.merged)
    share, ticks = by_todays_rubric(item.mark, question)
    return replace(item.mark, value=share, ticks=ticks or item.mark.ticks, flag=item.flag)


def answers_to(questions: Mapping[str, Question], lab: str, everybody: list[Standing]) -> list[WrittenAnswer]:
    authors = defaultdict(list)
    for standing in everybody:
        for name, question in questions.items():
            if standing.result and standing.written:
                authors[name, question.version(standing.result), standing.mates].append(standing)
    return [WrittenAnswer(lab, questions[name], team) for (name, _, _), team in authors.items()]
