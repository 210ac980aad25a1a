"""What every export and every page of feedback must ask first, and must record afterwards."""

from collections.abc import Sequence
from dataclasses import replace

from course import clock
from course.folder import Course
from course.gradebook import seal
from course.gradebook.book import Book
from course.gradebook.decisions import Sent, Way
from course.gradebook.standings import Standing
from course.gradebook.waits import Reason, Wait
from course.results import PuzzleResult


def stays_hidden(puzzle: PuzzleResult) -> bool:
    """Until the result is final: sealed scores, answer keys, and verdicts on a student's own numbers."""
    return bool(puzzle.sealed or puzzle.sealed_with or puzzle.answer_key or puzzle.login)


def may_go(
    standing: Standing,
    *,
    provisional: bool = False,
    despite_extensions: bool = False,
    whole_term: bool = False,
) -> Standing:
    """The standing as it may be sent. It goes out only if it is final or provisional."""
    if standing.ahead_of_team:  # The work is their team-mates' too, so none of it may be shown yet.
        return replace(standing, puzzles={}, written={}, has_seal_to_spend=False)
    waits = [w for w in standing.waits if not (despite_extensions and w.reason is Reason.SEAL_EXTENSION)]
    has_due_date = standing.lateness.due is not None
    if whole_term and standing.has_seal_to_spend and not has_due_date:
        waits.append(Wait(Reason.NO_DUE_DATE))
    standing = replace(standing, waits=waits)
    if provisional and standing.items and (waits or standing.has_seal_to_spend or not has_due_date):
        return _so_far(standing)
    return standing


def _so_far(standing: Standing) -> Standing:
    """Without the puzzles that stay hidden, or the answers that rest on them."""
    result = standing.result
    assert result
    secret = [name for name, puzzle in result.puzzles.items() if stays_hidden(puzzle)]
    secret += [name for name, item in standing.written.items() if {*item.rests_on} & {*secret}]
    return replace(
        standing,
        result=replace(result, puzzles={n: p for n, p in result.puzzles.items() if n not in secret}),
        puzzles={name: item for name, item in standing.puzzles.items() if name not in secret},
        written={name: item for name, item in standing.written.items() if name not in secret},
        provisional=True,
        withheld=tuple(secret),
        shared=standing.shared and _so_far(standing.shared),
    )


def record_sent(course: Course, lab: str, going_out: Sequence[Standing], way: Way, by: str) -> int:
    """Give it what `may_go` returned. Says how many seals it spent: a team sees what any member gets."""
    with Book(course) as book, book.changing(lab) as decisions:
        spent: dict[str, seal.Seal] = {}
        has_upload = any(Way.UPLOAD in sent for sent in decisions.sent.values())
        for standing in going_out:
            sent, result = decisions.sent.setdefault(standing.student, {}), standing.result
            explained = sent[way].explained if way in sent else ""
            if way is Way.FEEDBACK and standing.items and not standing.provisional:
                explained = standing.work
            total = None if standing.excused else standing.total or 0.0
            now = Sent(clock.now(), total, standing.digest(way), standing.provisional, explained)
            offered = [sent[each].digest for each in (Way.UPLOAD, Way.LEFT_OUT) if each in sent]
            # Once the LMS has grades, a table of our own does not change what the LMS has.
            if not (way is Way.GRADE and has_upload) or now.digest in offered:
                sent[way] = now
            # An excused student's row has no score.
            is_shown = way is Way.FEEDBACK or (way is Way.GRADE and not standing.excused)
            if result and standing.has_seal_to_spend and is_shown and not standing.provisional:
                spent.update(seal.spent_on(course, lab, standing.mates, standing.team, result, by))
        seal.write(course, lab, spent)
    return len(spent)
