"""Moodle's grading worksheet, which gives one assignment's participant ids, teams, times and extensions."""

import re
from collections.abc import Collection, Sequence

from course.errors import CourseError
from course.intake import timestamps
from course.intake.lms import MOODLE, PARTICIPANT
from course.intake.matching import names_agree, spellings
from course.intake.people import HEADERS, NAME, ClassList, ListedPerson, find_column, is_filler, letters, tidy
from course.intake.roster import Attempt, Roster
from course.tables import Table, fold

IDENTIFIER = re.compile(r"(\D{2,}?) ?(\d+)")
GROUP = ("Group", "Gruppe", "Groupe", "Grupo", "Groep", "Gruppo")
# In any language, the status ends with a dash, some words and an extension's date.
EXTENSION = re.compile(r" - (?!.* - )(?:[^:]*\D[:：] ?)?(.*\d{4}.*\d[:.h]\d\d.*)")


def participants(table: Table) -> dict[int, str]:
    """Each row's participant id if this is a worksheet, in any language."""
    column = find_column(table, "identifier") or 0
    cells = {index: row[column] for index, row in enumerate(table.rows) if not is_filler(row)}
    found = {index: match for index, cell in cells.items() if (match := IDENTIFIER.fullmatch(fold(cell)))}
    words = {match[1] for match in found.values()}
    translated = len(words) == 1 and letters(table.header[column]) not in HEADERS and len(table.header) >= 7
    if not (translated or any(re.match(PARTICIPANT, word) for word in words)):
        return {}
    if odd := cells.keys() - found.keys():
        index = min(odd)
        advice = "Delete the row, or download the worksheet again."
        raise table.fault(index, f"{cells[index]!r} is not an identifier such as 'Participant 123'. {advice}")
    return {index: match[2] for index, match in found.items()}


def complete(table: Table, people: dict[int, ListedPerson]) -> None:
    """Add to the rows what only a worksheet says."""
    modified, status = table.column("Last modified (submission)"), table.column("Status")
    for index, number in participants(table).items():
        person, row = people[index], table.rows[index]
        person.keys["moodle"] = number
        person.time = "" if modified is None else timestamps.from_lms(row[modified])
        person.late = status is not None and re.search(r"\blate\b", fold(row[status])) is not None
        found = map(EXTENSION.search, row if status is None else [row[status]])
        person.extension = next((match[1].strip() for match in found if match), "")


def teams_in(sheet: ClassList, labels: Collection[str]) -> dict[int, str]:
    """Each row's team, if this is a worksheet that has teams. `labels` are the names on the uploads."""
    if sheet.lms is not MOODLE:
        return {}
    table, wanted = sheet.table, set(map(letters, labels)) - {""}
    column = table.column(*GROUP)
    if column is None:  # In another language: the column whose cells name the folders, if not as people.
        people = {*sheet.identity, 1, find_column(table, *NAME)}
        others = (i for i in range(len(table.header)) if i not in people)
        column = next((i for i in others if any(letters(row[i]) in wanted for row in table.rows)), None)
    if column is None:
        return {}
    groups = {row: tidy(table.rows[row][column]) for row in sheet.people}
    borne = {name for label in labels for name in _team_names(label)} - {""}
    # Students in no group all have the same words there, and no folder that bears them.
    return {row: group if letters(group) in borne else "" for row, group in groups.items()}


def add_times(sheet: ClassList, arrived: Sequence[Attempt], roster: Roster) -> None:
    """Raises if it is another assignment's worksheet."""
    stored = (attempt for attempt in roster.attempts if not attempt.undone)
    folders = [attempt.sender for attempt in arrived or stored if "moodle" in attempt.sender.keys]
    rows = {person.keys["moodle"]: person for person in sheet.persons}
    names = {spelling for person in sheet.persons for spelling in spellings(person.name)}
    numbered = [folder for folder in folders if folder.id in rows]
    own = {f.id for f in numbered if spellings(f.name) & spellings(rows[f.id].name)}
    renumbered = {f.id for f in folders if spellings(f.name) & names} - own
    fits = {f.id for f in numbered if names_agree(f.name, rows[f.id].name)} - renumbered
    has_teams = any(record.team for record in roster.students.values())
    if len(renumbered) > len(fits) or (arrived and folders and not (has_teams or numbered)):
        raise CourseError(
            f"{sheet.table.path} does not have the participant ids of these folders, so it is another "
            "assignment's worksheet: Moodle numbers them afresh for each. Download this assignment's."
        )
    in_teams = teams_in(sheet, [attempt.label for attempt in arrived])  # A member's row has the team's time.
    teams = {letters(team): sheet.people[row] for row, team in in_teams.items() if team}
    alone = {p.keys["moodle"]: p for row, p in sheet.people.items() if not in_teams.get(row)}
    for attempt in (attempt for attempt in arrived if "moodle" in attempt.sender.keys):
        by_number = alone.get(attempt.sender.id) if attempt.sender.id in fits else None
        if row := next((teams[name] for name in _team_names(attempt.label) if name in teams), by_number):
            attempt.time, attempt.late = row.time, row.late


def _team_names(label: str) -> list[str]:
    """What a folder's team may be called. Before 4.1, each member had a folder {group}-{member}."""
    return [letters(label[: end.start()]) for end in re.finditer("-|$", label)][::-1]
