"""Who is in which team."""

from collections import Counter, defaultdict
from collections.abc import Mapping
from pathlib import Path

from course.errors import CourseError
from course.intake.erased import Erased
from course.intake.matching import Directory
from course.intake.people import EMAIL, LOGIN, NAME, NUMBER, find_column, identifier, is_filler, letters, tidy
from course.intake.roster import Person, Student
from course.tables import fold, read_table

TEAM = ("group", "groupname", "team", "teamname", "groupcode")
# The surest first. Canvas's export of a group set has a `user_id` too, which is no login.
MEMBER = ("canvasuserid", "student", *LOGIN, "id", *EMAIL, *NUMBER, "member", *NAME)
# What people write for a student who is in no team, through `letters`. A dash leaves no letter.
NO_TEAM = {"", "na", "nan", "no", "none", "null", "nil", "tbd", "unassigned", "unknown", "notapplicable"}
NO_TEAM |= {"alone", "solo", "individual", "nogroup", "noteam", "defaultgroup", "keine", "aucun", "ninguno"}


def _is_header(cells: list[str]) -> bool:
    return all({*names} & {*map(letters, cells)} for names in (TEAM, MEMBER))


def read_groups(path: Path, known: Directory, erased: Erased) -> dict[str, str]:
    """Each student's team, from `group,student` rows."""
    table = read_table(path, _is_header, "Its first line must be: group,student")
    group, member = find_column(table, *TEAM), find_column(table, *MEMBER)
    assert group is not None and member is not None
    from_canvas = letters(table.header[member]) == "canvasuserid"  # It lists the whole class.
    teams: dict[str, str] = {}
    spelling: dict[str, str] = {}
    for index, row in enumerate(table.rows):
        team, typed = tidy(row[group]), identifier(table, index, member)
        if is_filler(row) or (from_canvas and not team):
            continue
        found = known.sharing_a_key(Person({"canvas": typed})) if from_canvas else sorted(known.called(typed))
        if not found and erased.is_called(typed):
            continue
        if not found:
            raise table.fault(index, f"nobody is called {typed!r}. Check the spelling, or give --roster too.")
        if len(found) > 1:
            raise table.fault(index, f"{typed!r} fits {' and '.join(found)}. Write one of these ids.")
        if not team:  # It could mean "as above", as under a merged cell, and a team-mate would get no grade.
            raise table.fault(
                index, f"{typed} has no group. Fill it in, or delete the row if they work alone."
            )
        team = "" if letters(team) in NO_TEAM else spelling.setdefault(fold(team), team)
        if (first := teams.setdefault(found[0], team)) != team:
            raise table.fault(index, f"{found[0]} is in both {first!r} and {team!r}. Keep one row.")
    sizes = Counter(filter(None, teams.values()))
    if (zeros := sizes.pop("0", 0)) > max(sizes.values(), default=1):
        raise CourseError(
            f"{path} has {zeros} students in group 0. If they work alone, write none. Else write Team 0."
        )
    return teams


def members_of(students: Mapping[str, Student]) -> dict[str, list[str]]:
    members = defaultdict(list)
    for student, record in sorted(students.items()):
        if record.team:
            members[record.team].append(student)
    return dict(members)
