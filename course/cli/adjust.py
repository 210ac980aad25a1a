from datetime import UTC
from typing import Any

import click

from course import clock
from course.errors import CourseError
from course.folder import Course
from course.gradebook import adjust as adjusting
from course.gradebook.book import Book
from course.gradebook.decisions import Adjustment, Kind, Scope, Way
from course.gradebook.late_policy import read_policy, read_time
from course.gradebook.lock import exclusive
from course.gradebook.standings import Standing, standings
from course.options import lab_argument
from course.publish.export import change_of
from course.status import say_next
from course.terminal import listing, say, say_table, some, warn

MOST_LISTED = 12
KINDS = {"puzzle": Kind.SCORE, "total": Kind.TOTAL, "bonus": Kind.BONUS}  # By option.
KINDS |= {"excuse": Kind.EXCUSE, "handed_in": Kind.HANDED_IN, "accept": Kind.ACCEPT}


@click.command()
@lab_argument
@click.argument("students", nargs=-1, metavar="[STUDENT]...")
@click.option("--everyone", is_flag=True, help="In place of students. It reaches work that comes later too.")
@click.option("--puzzle", metavar="NAME", help="The puzzle or written question.")
@click.option("--points", type=float, metavar="X", help="Its new score. With --everyone, its lowest score.")
@click.option("--replace", is_flag=True, help="With --everyone: set every score, even lower or personal.")
@click.option("--total", type=float, metavar="X", help="The grade for the whole lab, even without a file.")
@click.option("--bonus", type=float, metavar="X", help="Extra points, or a deduction if negative.")
@click.option("--excuse", is_flag=True, help="Excuse the whole lab: no grade goes out, and never a zero.")
@click.option("--handed-in", metavar="TIME", help='When the work came in, such as "2026-01-31 09:30".')
@click.option("--accept", is_flag=True, help="Let a held result stand as it is.")
@click.option("--reason", metavar="TEXT", help="It is kept, and the student reads it.")
@click.option("--alone", is_flag=True, help="Leave the student's team-mates as they are.")
@click.option("--undo", is_flag=True, help="Take back the latest adjustment, or the latest of --puzzle.")
@click.option("--list", "listing", is_flag=True, help="Show every adjustment, with its reason.")
def adjust(course: Course, lab: str, students: tuple[str, ...], **options: Any) -> None:
    """Change a score, excuse a student, or settle a result that is held."""
    given = {name: value for name, value in options.items() if value is not None and value is not False}
    if "listing" in given:
        if len(given) > 1:
            raise click.UsageError("--list changes nothing. Give it alone, or with a STUDENT.")
        return _list(course, lab, adjusting.find_students(course, lab, standings(course, lab), students))
    _check(given, bool(students))
    wanted = _wanted(course, lab, given)
    with exclusive(course):
        before = standings(course, lab)
        chosen = adjusting.find_students(course, lab, before, students)
        with Book(course) as book, book.changing(lab) as decisions:
            adjuster = adjusting.Adjuster(course, lab, decisions, before)
            (adjuster.undo if "undo" in given else adjuster.make)(chosen, wanted)
        for text in dict.fromkeys(f"{a.who}: {a.what(adjuster.points)}" for a in adjuster.undone):
            say(f"Undone for {text}.")
        _say_changes(wanted, before, standings(course, lab))
    say_next(course, lab)


def _check(given: dict[str, Any], has_students: bool) -> None:
    actions, undo, everyone = given.keys() & KINDS, "undo" in given, "everyone" in given
    if has_students == everyone:
        raise click.UsageError("Give either a STUDENT or --everyone.")
    if len(actions) > 1:
        raise click.UsageError(f"Give only one of --{' and --'.join(sorted(actions)).replace('_', '-')}.")
    if not (actions or undo):
        raise click.UsageError("Give one of --puzzle, --total, --bonus, --excuse, --handed-in and --accept.")
    if ("points" in given) != ("puzzle" in given and not undo):
        raise click.UsageError(
            "--undo takes no --points." if undo else "Give --puzzle and --points together."
        )
    if "replace" in given and not (everyone and "points" in given):
        raise click.UsageError("--replace goes with --everyone and --points.")
    if everyone and given.keys() & {"total", "alone"}:
        raise click.UsageError("--total and --alone are for students whom you name.")
    if not (undo or given.get("reason", "").strip() or actions & {"handed_in", "accept"}):
        raise click.UsageError("Give a --reason. The student reads it in their feedback.")


def _wanted(course: Course, lab: str, given: dict[str, Any]) -> Adjustment:
    outline, wanted = course.outline(lab), Adjustment(replaces="replace" in given)
    wanted.kind = next((kind for option, kind in KINDS.items() if option in given), adjusting.ANY)
    wanted.reason = " ".join(given.get("reason", "").encode(errors="replace").decode().split())
    if given.keys() & {"everyone", "alone", "excuse"}:
        wanted.scope = Scope.EVERYONE if "everyone" in given else Scope.ALONE
    if "puzzle" in given:
        wanted.name = adjusting.find_puzzle(outline, given["puzzle"])
    most = outline.points.get(wanted.name, sum(outline.points.values()))
    for option in given.keys() & {"points", "total", "bonus"}:
        if not (-most if option == "bonus" else 0) <= given[option] <= most:
            raise CourseError(
                f"--{option} is {given[option]:g}, and {wanted.name or lab} is worth 0 to {most:g}."
            )
        wanted.value = given[option] / (most or 1) if wanted.name else given[option]
    if "handed_in" in given:
        time = read_time(given["handed_in"], "--handed-in", read_policy(course, lab).timezone)
        if time > clock.now():
            raise CourseError(f"--handed-in is {time:%Y-%m-%d %H:%M %Z}, which is still ahead. Check it.")
        wanted.time = time.astimezone(UTC)
    return wanted


def _score(value: float | None, otherwise: str) -> str:
    return otherwise if value is None else f"{round(value, 2):g}"


def _say_changes(wanted: Adjustment, before: list[Standing], after: list[Standing]) -> None:
    earlier, lines, lowered = {standing.student: standing for standing in before}, [], []
    for new in after:
        old, name, parts = earlier.get(new.student, new), wanted.name, []
        if name in old.items and name in new.items and old.items[name].score != new.items[name].score:
            was, now = old.items[name].score, new.items[name].score
            parts.append(f"{name} {_score(was, 'none')} -> {_score(now, 'none')}")
            lowered += [new.student] if (now or 0) < (was or 0) else []
        if (old.total, old.status) != (new.total, new.status):
            parts.append(f"total {_score(old.total, old.status)} -> {_score(new.total, new.status)}")
        if old.lateness != new.lateness and new.lateness.submitted and new.status != "adjusted":
            parts.append(new.lateness.text.removesuffix(".") or "on time")
        if old.waits != new.waits:
            parts.append("now final" if new.final else f"still waiting, as {new.waits[0].reason.words}")
            if new.final and new.changed_since(Way.GRADE):
                parts.append(f"changed since their grade went out ({change_of(new)})")
        lines += [f"{new.student}: {', '.join(parts)}"] if parts else []
    say(listing(lines, MOST_LISTED) or "No score changes.")
    if lowered and wanted.replaces:
        warn(f"This lowers the score of: {some(lowered)}. --undo takes it back.")


def _list(course: Course, lab: str, chosen: list[Standing]) -> None:
    with Book(course) as book:
        listed, points = book.decisions(lab).adjustments, course.outline(lab).points
    if chosen:
        students, teams = {s.student for s in chosen}, {s.team for s in chosen if s.team}
        listed = [
            a
            for a in listed
            if a.scope is Scope.EVERYONE or students & {*a.work.students} or a.work.team in teams
        ]
    if not listed:
        return say(f"{lab} has no adjustments{' for them' * bool(chosen)}.")
    rows = [(a.who, a.what(points), a.reason, a.made, a.undone) for a in listed]
    say_table(("student", "adjustment", "reason", "made", "undone"), rows)
