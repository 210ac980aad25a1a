"""rosters/<lab>.json. Formats 1 and 2 gave each student a list of attempts, with copies of the team's."""

import re
import unicodedata
import zipfile
from collections import defaultdict
from collections.abc import Callable
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

Record = dict[str, Any]

# Who an LMS said had sent a file, as read from the start of its name.
CANVAS = r"(?:(?:LATE_)?anon_(?P<anonymous>[^_]+)|(?P<name>.*?)(?:_LATE)?_(?P<canvas>\d+))_\d+_$"
SENDER = {
    "canvas": re.compile(CANVAS),
    "moodle": re.compile(r"(?P<name>.*?)_(?P<moodle>\d+)_assignsubmission_"),
    "brightspace": re.compile(r"(?P<brightspace>\d+)-\d+ - (?P<name>.+?) - "),
}
PRESENT = 1_000  # The batch of each student's last attempt. The earlier ones keep their order below it.
KEPT = ("digest", "files", "lms", "prefix", "attachment", "time", "serial", "late")
DEFAULTS = {"prefix": "", "attachment": "", "time": "", "serial": 0, "late": False, "stamp": "", "team": ""}
# How a page of release 1.0.0 begins.
OUR_PAGE = re.compile(
    rb"<!DOCTYPE html>.*content=\"default-src 'none'; style-src 'unsafe-inline'; img-src data:\"", re.DOTALL
)
OPENING_BYTES = 400


def is_unlisted_page(path: Path) -> bool:
    """A page, or a zip of them, from release 1.0.0, which kept no list of what it wrote."""
    if path.suffix.lower() == ".zip":
        with zipfile.ZipFile(path) as archive:
            return all(OUR_PAGE.match(archive.open(name).read(OPENING_BYTES)) for name in archive.namelist())
    with path.open("rb") as file:
        return bool(OUR_PAGE.match(file.read(OPENING_BYTES)))


def earlier_attempts(root: Path, lab: str) -> list[Path]:
    """They lay in attempts/<student>/<lab>/<n>/. They are copied from there, and left as they are."""
    return sorted(path for path in root.glob("attempts/*/*/[0-9]*/") if path.parent.name == lab)


def migrate(document: Record, version: int, lab: str, without_escapes: Callable[[str], str]) -> Record:
    """Every student keeps the work that they had, but waits if it cannot be traced to their team."""
    old = {student: {"team": "", "keys": {}} | record for student, record in document["students"].items()}
    members, senders = defaultdict(list), defaultdict(list)
    for student, record in old.items():
        record["attempts"] = [DEFAULTS | held for held in record.get("attempts", [])]
        members[_letters(record["team"]) or (student,)].append(student)
        for held in (held for held in record["attempts"] if not held["team"]):
            senders[held["digest"], held["prefix"]].append(student)
    teams = {_letters(record["team"]) for record in old.values()} - {""}

    attempts: dict[object, Record] = {}
    students = {}
    for student, record in old.items():
        students[student] = new = {key: value for key, value in record.items() if key != "attempts"}
        new["name"] = without_escapes(record.get("name", ""))  # Format 1 kept names as they came.
        history, mates = record["attempts"], members[_letters(record["team"]) or (student,)]
        for batch, held in enumerate(history, 1):
            sent_by = senders[held["digest"], held["prefix"]] if held["team"] else [student]
            sender = min(sent_by, key=lambda other: other not in mates, default="")
            attempt = _attempt(held, sender, old.get(sender, {}), teams)
            key = (attempt["owner"], attempt["label"], *(str(held[name]) for name in KEPT))
            attempt = attempts.setdefault(key, attempt | {"position": len(attempts), "batch": 0})
            attempt["batch"] = max(attempt["batch"], PRESENT if batch == len(history) else batch)
        if history:
            new["work"] = _work(attempt["position"], history, [old[mate]["attempts"] for mate in mates])
            named = attempt["by_team"] and _letters(attempt["label"]) == _letters(record["team"])
            if not (named or attempt["owner"] in mates):
                cause = f"{attempt['origin']} cannot be traced to {student} or to their present team"
                new["question"] = {"cause": cause, "command": f"course collect {lab}"}
        if (file := record.get("unclaimed")) and len({_last(old[mate]) for mate in mates}) > 1:
            cause = f"the members of {record['team']} have different work"
            new["question"] = {"cause": cause, "command": f"course collect {lab}"}
        elif file and not history:  # Only its name was kept.
            stray = {"lms": "plain", "sender": {}, "origin": file, "is_link": True, "position": len(attempts)}
            attempts.setdefault(file, stray)
            command = f"course collect {lab} DOWNLOAD"
            new["question"] = {"cause": f"{file} may be theirs", "command": command, "is_about_a_file": True}
    return {"students": students, "attempts": list(attempts.values()), "collected": _collected(old)}


def _collected(old: dict[str, Record]) -> datetime:
    """It was not stored, and a copy changes a file's time. But a download is newer than the work in it."""
    everything = [held for record in old.values() for held in record["attempts"]]
    from_lms = [held for held in everything if held["lms"] != "plain"]
    stamps = (held["stamp"].replace(" UTC", "Z") for held in from_lms or everything if held["stamp"])
    return max(map(datetime.fromisoformat, stamps), default=datetime.fromtimestamp(0, UTC))


def _last(record: Record) -> str:
    return record["attempts"][-1]["digest"] if record["attempts"] else ""


def _attempt(held: Record, sender: str, record: Record, teams: set[str]) -> Record:
    """Without a `sender`, all who hold it hold it as members of a team."""
    prefix, lms = held["prefix"], held["lms"]
    match = SENDER[lms].match(prefix) if lms in SENDER else None
    keys = {kind: key for kind, key in match.groupdict().items() if key} if match else {}
    label = name = keys.pop("name", "")
    if sender and not keys:
        label = keys["login"] = record["keys"].get("login", sender)
    elif not keys and (not prefix or _letters(prefix.rsplit("_", 3)[0]).endswith(_letters(held["team"]))):
        label = keys["login"] = held["team"]
    by_team = _letters(label) in teams and not (sender and "login" in keys)
    owner = "" if by_team else sender
    # What was settled by a name stays settled. An LMS's own number can be matched again.
    settled = "login" in keys or (lms == "canvas" and record.get("team"))
    return {key: held[key] for key in KEPT} | {
        "sender": {"keys": keys, "name": name},
        "origin": (prefix or f"{label}/") + held["files"][0],
        "attachment": held["attachment"] or held["files"][0],
        "label": label,
        "by_team": by_team,
        "owner": owner,
        "answer": owner if owner and settled else None,
    }


def _work(position: int, history: list[Record], of_team: list[list[Record]]) -> Record:
    """A team has the first time that any member sent its work."""
    *earlier, held = history
    same = [theirs[-1] for theirs in of_team if theirs and theirs[-1]["digest"] == held["digest"]]
    flags = [each["late"] for each in same if each["lms"] != "plain"]
    return {
        "attempt": position,
        "digest": held["digest"],
        "stamp": held["stamp"],
        "time": min((each["time"] for each in same if each["time"]), default=""),
        "late": all(flags) if flags else any(each["late"] for each in history),
        "replaces": max((each["time"] for each in earlier), default=""),
        "place": position if held["prefix"] else None,
        "count": len(history),
    }


def _letters(text: str) -> str:
    return re.sub(r"[\W_]", "", unicodedata.normalize("NFKC", text).casefold())
