"""One student under a new id, or gone: in the decisions, the extensions and the seals. Both can be rerun."""

from course.folder import Course
from course.gradebook import extensions, seal
from course.gradebook.book import Book
from course.gradebook.decisions import (
    STORED,
    Adjustment,
    Decision,
    Decisions,
    Scope,
    Work,
    answer_code,
    decisions_path,
)
from course.gradebook.work import read_work
from course.intake.matching import Directory
from course.intake.roster import everyone, teams

# A student who has a score under the new id keeps it. `course grade` then sees whose files are the latest.
MOVE = (
    "INSERT OR IGNORE INTO student (id) SELECT ?2 FROM student WHERE id = ?1",
    "DELETE FROM held_out_result WHERE student_id = ?2 AND NOT scored AND ?1 IN (SELECT id FROM student)",
    "UPDATE OR IGNORE held_out_result SET student_id = ?2 WHERE student_id = ?1",
    "UPDATE OR IGNORE submitted_assignment SET student_id = ?2 WHERE student_id = ?1",
)


def _labs(course: Course) -> list[str]:
    """Those that have left source/ too."""
    paths = [*course.root.glob("rosters/*/[!.]*.json"), *course.root.glob("seals/[!.]*")]
    return sorted({*course.labs, *(path.name.removesuffix(".json") for path in paths)})


def _leave_to_team(course: Course, lab: str, student: str, decisions: Decisions) -> None:
    """What was decided for a team's work before it was the team's reaches the others through its author."""
    team_of = teams(course, lab)
    if not (team := team_of.get(student)):
        return
    members = {member for member in team_of if team_of[member] == team}
    digest = read_work(course, lab, student)[1]
    for decision in (*decisions.marks, *decisions.adjustments):
        work = decision.work
        is_shared = work.digest == digest and decision.scope is not Scope.ALONE
        if is_shared and student in work.students and work.team != team:
            if any(read_work(course, lab, other)[1] == digest for other in {*work.students} - members):
                decision.work = Work(digest, tuple(sorted({*work.students, *members})), work.team)
            else:  # Nobody outside the team has these files, so whoever joins it later gets this too.
                decision.work = Work(digest, work.students, team)
            if isinstance(decision, Adjustment) and not work.team:
                decision.reason = ""  # Only the student could read it.


def _rewrite(course: Course, lab: str, old: str, new: str | None) -> None:
    """What was typed in formgrader is taken in first, while it can still be told whose it is."""
    with Book(course) as book:
        if lab in course.labs and book.lab_id(lab):
            book.sync(lab)
    if not (path := decisions_path(course, lab)).exists():
        return
    decisions = STORED.read(path, Decisions)
    remaining = {team for student, team in teams(course, lab).items() if student != old}
    if not new:
        _leave_to_team(course, lab, old, decisions)

    def keeps(decision: Decision) -> bool:
        if old not in (work := decision.work).students:
            return True
        students = {new if student == old else student for student in work.students}
        decision.work = Work(work.digest, tuple(sorted(filter(None, students))), work.team)
        return bool(decision.work.students) or (decision.scope is not Scope.ALONE and work.team in remaining)

    decisions.marks = list(filter(keeps, decisions.marks))
    decisions.adjustments = list(filter(keeps, decisions.adjustments))
    if (sent := decisions.sent.pop(old, None)) and new:
        both = sorted([*sent.items(), *decisions.sent.get(new, {}).items()], key=lambda pair: pair[1].at)
        decisions.sent[new] = dict(both)
    for question in course.outline(lab).written if lab in course.labs else ():
        if (marker := decisions.dealt.pop(answer_code(lab, question, old), None)) and new:
            decisions.dealt[answer_code(lab, question, new)] = marker
    STORED.write(path, decisions)


def rename(course: Course, old: str, new: str) -> None:
    """Call it before the rosters and folders change. Of two spent seals, the first one stands."""
    for lab in _labs(course):
        _rewrite(course, lab, old, new)
        granted = extensions.granted(course, lab, Directory(everyone(course, lab)))
        if old in granted:
            extensions.put(course, lab, old, {new: max(granted[old], granted.get(new, granted[old]))})
        if seals := [record for student in (old, new) if (record := seal.read(course, lab, student))]:
            first = min(seals, key=lambda record: (not record.spent, [event.at for event in record.history]))
            first.history = sorted({*seals[0].history, *seals[-1].history}, key=lambda event: event.at)
            seal.write(course, lab, {new: first})
            seal.seal_path(course, lab, old).unlink(missing_ok=True)
    with Book(course) as book:
        for statement in MOVE:
            book.run(statement, old, new)


def forget(course: Course, student: str) -> None:
    """Call it while the rosters and the gradebook still have the student. Their team keeps its marks."""
    for lab in _labs(course):
        _rewrite(course, lab, student, None)
        extensions.put(course, lab, student, {})
        seal.seal_path(course, lab, student).unlink(missing_ok=True)
