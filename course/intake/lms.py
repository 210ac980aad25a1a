"""How each LMS names what it hands out, and what staff must know to send grades and feedback back."""

import re
from collections import defaultdict
from dataclasses import dataclass

from course.intake.roster import KINDS, Attempt, LmsName, Person

PARTICIPANT = "particip|partecip|teilnehmer|deelnemer|delta[gk]|uczestnik|участник"  # Moodle's word for one.
TEST_STUDENT = "studenttest"  # Canvas's.
ANONYMOUS = (
    "Canvas hides who handed this in, so no grade can be matched to its gradebook. Before you mark, turn off "
    "anonymous grading, download again and collect that. `course mark` hides names by itself"
)
MOODLE_ORDER = (
    "Upload the grades to Moodle before the feedback zip. Moodle skips the grade of anyone who has had "
    "feedback since the worksheet was downloaded, unless you tick 'Allow updating records that have been "
    "modified more recently in Moodle than in the spreadsheet'."
)


@dataclass(frozen=True)
class Lms:
    name: LmsName
    # The name of a submission's file or folder. A group is named for a kind of key, or as `read` uses it.
    naming: str
    has_folders: bool = False  # No other file is ever named like them. Some sites flatten them.
    names_teams: bool = False  # It puts a team's name where a person's would stand, beside an id.
    grade_file: str = "gradebook"  # What it calls the file that grades go back in.
    excused: str = ""  # What its upload takes for an excused student.
    upload_advice: str = ""
    takes_feedback_zip: bool = True
    feedback_advice: str = ""
    team_feedback_advice: str = "If the LMS does not know the teams, only the member who handed in gets it."

    def match(self, name: str, start: int = 0) -> re.Match[str] | None:
        return re.compile(self.naming).fullmatch(name, start)

    def read(self, path: tuple[str, ...], start: int = 0) -> Attempt | None:
        """What one file's path says, with the time as written. All before `start` is the sender's name."""
        top, *inside = path
        if not (match := self.match(top, start)):
            return None
        said = defaultdict(str, match.groupdict(""))
        keys = {kind: said[kind] for kind in KINDS if said[kind]}
        sender = Person(keys, top[:start] + said["name"]) if keys else Person()
        attempt = Attempt(self.name, sender, "/".join(path), said["team"] or sender.name, time=said["time"])
        attempt.by_team, attempt.late = bool(said["team"]), bool(said["late"])
        attempt.serial = int(said["serial"] or 0)
        if file := said["file"]:
            attempt.prefix, attempt.files = top.removesuffix(file), ["/".join([file, *inside])]
        elif inside:
            attempt.prefix, attempt.files = top + "/", ["/".join(inside)]
        else:
            attempt.is_link, attempt.files = True, [top]
        return attempt


# The number is a participant id, which belongs to one assignment, or a team's unrelated group id.
# Markers may see no names. Students in no group share a folder that has no number.
MOODLE = Lms(
    "moodle",
    rf"(?:(?i:{PARTICIPANT})\S*?(?: \d+)?|(?P<name>.*?))(?:_(?P<moodle>\d+))?"
    r"_assignsubmission_(?:file|onlinetext|[a-z]+)_?(?P<file>.*)",
    has_folders=True,
    names_teams=True,
    grade_file="grading worksheet",
    upload_advice=MOODLE_ORDER,
    feedback_advice=MOODLE_ORDER,
    team_feedback_advice="An older Moodle takes a team's number for a participant's, and gives its page to "
    "somebody else. Read the names that it shows before you confirm.",
)
# Neither number is in the grade export, so only the name joins the two.
BRIGHTSPACE = Lms(
    "brightspace",
    r"(?i)(?P<brightspace>\d+)-\d+ - (?:(?P<team>.+?) - )??(?P<name>(?:(?! - ).)+) - "
    r"(?P<time>(?:(?! - ).)*?\d{4}(?:(?! - ).)*?\d\d(?:\s?[AP]M)?)(?: ?- ?(?P<file>.+))?",
    has_folders=True,
    feedback_advice="In the assignment, give this zip to Add Feedback Files.",
)
# The login follows the assignment's name, and the word "attempt" is translated. Each attempt has a receipt.
BLACKBOARD = Lms(
    "blackboard",
    r"(?P<login>.+?_.+?)_[^\d_]+_(?P<time>\d{4}(?:-\d\d){5})(?:_(?P<file>.+)|\.txt)",
    takes_feedback_zip=False,
    feedback_advice="Blackboard takes no zip of feedback. Attach each page to the student's attempt.",
)
# A name has a user id after it. Anonymous grading gives neither.
CANVAS = Lms(
    "canvas",
    r"(?:(?P<name>.*?)_)??(?P<late>LATE_)?(?(name)(?P<canvas>\d+)|anon_(?P<anonymous>[A-Za-z0-9]+))"
    r"_(?:(?P<serial>\d+)_(?P<file>.+)|link\.html|text\.html)",
    names_teams=True,
    excused="EX",
    feedback_advice="In the assignment, give this zip to Re-Upload Submissions.",
)
PLAIN = Lms("plain", "")  # No LMS: files or folders named after students, and a simple class list.

# Where a name fits several, the earlier one wins.
SYSTEMS = {lms.name: lms for lms in (MOODLE, BRIGHTSPACE, BLACKBOARD, CANVAS, PLAIN)}
