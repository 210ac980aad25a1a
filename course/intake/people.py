"""A table of people, and the columns that name them."""

import re
from dataclasses import dataclass

from course.intake.lms import Lms
from course.intake.roster import Person
from course.tables import Table, fold, without_escapes

# Headers are compared through `letters`. The earlier name wins.
LOGIN = ("sisloginid", "username", "login", "loginid", "netid", "userid")
NUMBER = ("sisuserid", "orgdefinedid", "studentid", "idnumber", "studentnumber")
EMAIL = ("email", "emailaddress", "mail")
NAME = ("fullname", "name", "studentname", "student")
FIRST, LAST = ("firstname", "givenname", "first"), ("lastname", "surname", "familyname", "last")
HEADERS = {*LOGIN, *NUMBER, *EMAIL, *NAME, *FIRST, *LAST, "id", "identifier"}
SUMS = (["total"], ["average"])


@dataclass
class ListedPerson(Person):
    """A person in a class list. Only Moodle's worksheet says more than who they are."""

    time: str = ""  # When their work came in, as in Attempt.time.
    late: bool = False
    extension: str = ""


@dataclass
class ClassList:
    """An LMS's gradebook or worksheet, or a simple class list."""

    table: Table
    lms: Lms
    people: dict[int, ListedPerson]  # By position in table.rows. Someone listed twice is one object.
    identity: set[int]  # The columns that say who a row is.

    @property
    def persons(self) -> list[ListedPerson]:
        """Each once."""
        return list({id(person): person for person in self.people.values()}.values())


def letters(text: str) -> str:
    """`text` without case, spaces or punctuation."""
    return re.sub(r"[\W_]", "", fold(text))


def find_column(table: Table, *choices: str) -> int | None:
    headers = {letters(cell): cell for cell in reversed(table.header)}
    return table.column(*(headers[choice] for choice in choices if choice in headers))


def is_filler(row: list[str]) -> bool:
    """A ruled line, or a sum that somebody added below the class."""
    words = [word for word in map(letters, row) if word and not word.isdecimal()]
    return not any(map(letters, row)) or (words in SUMS and letters(row[0]) == words[0])


def tidy(cell: str) -> str:
    return " ".join(without_escapes(cell).split())


def identifier(table: Table, row: int, column: int) -> str:
    """The cell without what spreadsheets and Brightspace add to an id: ="007", '007, 1234.0 and #007."""
    cell = without_escapes(table.rows[row][column]).strip().removeprefix("#")
    text = re.sub(r"""^="(.*)"$|^'(\d+)$|^(\d+)[.,]00?$""", r"\1\2\3", cell)
    if re.fullmatch(r"\d([.,]\d+)?E\+\d+", text, re.IGNORECASE):
        raise table.fault(row, f"a spreadsheet has rounded the id {text}. Use the file as downloaded.")
    return "" if text == "-" else text
