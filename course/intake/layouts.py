"""Which LMS a download came from, and whose each file in it is, by the names in it."""

import re
from collections import defaultdict
from dataclasses import replace
from pathlib import PurePosixPath

from course.errors import CourseError
from course.intake import timestamps
from course.intake.archive import Entry
from course.intake.download import WORK, Download, NamedFiles
from course.intake.lms import ANONYMOUS, BLACKBOARD, BRIGHTSPACE, CANVAS, PLAIN, SYSTEMS, TEST_STUDENT, Lms
from course.intake.matching import spellings
from course.intake.roster import Attempt, Person
from course.text import decode_text


def sort_download(download: Download, entries: list[Entry]) -> None:
    """Fill in the download's format and its attempts."""
    entries = _unwrap(download, entries)
    lms = _recognise(entries)
    download.lms = lms.name
    if lms is PLAIN:
        _sort_plain(download, entries)
        return
    files, attempts = {}, defaultdict[object, dict[Entry, Attempt]](dict)
    for entry in entries:
        said = _read_canvas(download, entry.parts) if lms is CANVAS else lms.read(entry.parts)
        if not said or (said.is_link and lms.has_folders):
            _stray(download, entry)
        elif lms is CANVAS and said.label == TEST_STUDENT and not download.known.sharing_a_key(said.sender):
            download.left_out[entry.name] = "it is from Canvas's Test Student"
        else:
            files[entry] = said
            attempts[str(said.sender), said.time, said.late][entry] = said
    if files and lms in CORRECTIONS:
        CORRECTIONS[lms](download, files)
    for together in attempts.values():
        download.add(together)


def _is_work(name: str) -> bool:
    return name.lower().endswith(WORK)


def _unwrap(download: Download, entries: list[Entry]) -> list[Entry]:
    """Take off the folders that hold the whole download."""
    while len(tops := {entry.parts[0] for entry in entries if entry.parts[1:]}) == 1:
        inside = [replace(entry, parts=entry.parts[1:]) for entry in entries if entry.parts[1:]]
        beside = [entry.name for entry in entries if not entry.parts[1:]]
        if any(map(_is_work, beside)) or _is_student(download, tops.pop(), inside):
            break
        download.left_out |= dict.fromkeys(beside, "it is in no student's folder")
        entries = inside
    return entries


def _is_student(download: Download, folder: str, inside: list[Entry]) -> bool:
    names, label = {entry.parts[0] for entry in inside}, download.without_lab
    if download.known.called(folder) or any(s.has_folders and s.match(folder) for s in SYSTEMS.values()):
        return True
    if not label(folder) or any(lms.match(name) for lms in SYSTEMS.values() for name in names):
        return False
    if any(download.known.called(label(name.removesuffix(".ipynb"))) for name in names):
        return False
    files = [entry.parts[0] for entry in inside if not entry.parts[1:]]
    work = [label(PurePosixPath(file).stem) for file in files if _is_work(file)]
    return "" in work or download.lab in names or (len(work) <= 1 and len(files) == len(names))


def _recognise(entries: list[Entry]) -> Lms:
    """A student may name a file anything, so a flat layout must fit half of the work."""
    work = {entry.parts[0] for entry in entries if _is_work(entry.name)}

    def share(lms: Lms) -> int:
        names = {entry.parts[0] for entry in entries if lms.has_folders or not entry.parts[1:]}
        count = sum(bool(lms.match(name)) for name in names)
        return count if lms.has_folders or 2 * count >= len(work) else 0

    return max((PLAIN, *SYSTEMS.values()), key=share)


def _stray(download: Download, entry: Entry) -> None:
    """A file whose name does not say whose it is. Staff are asked about one that may be work."""
    if _is_work(entry.name):
        said = Attempt(download.lms or "plain", Person(), "/".join(entry.parts), files=[entry.parts[-1]])
        download.add({entry: said})
    elif (download.lms, entry.parts) != ("brightspace", ("index.html",)):
        download.left_out[entry.name] = "its name does not say whose it is"


def _sort_plain(download: Download, entries: list[Entry]) -> None:
    attempts, times = defaultdict[str, dict[Entry, Attempt]](dict), {}
    for entry in entries:
        top, *inside = entry.parts
        label = download.without_lab(top if inside else PurePosixPath(top).stem)
        if inside[1:] and inside[0] in download.labs:  # The layout of submitted/.
            lab, *inside = inside
            if lab != download.lab:
                continue
        if not label or not (inside or _is_work(top)):
            _stray(download, entry)
        elif inside == [timestamps.NAME]:
            times[label] = timestamps.read_stamp(entry.read(), entry.name).isoformat()
        else:
            origin, name = "/".join(entry.parts), "/".join(inside or [top])
            attempts[label][entry] = Attempt("plain", Person({"login": label}), origin, label, files=[name])
    for label, files in attempts.items():
        download.add(files).time = times.get(label, "")


def _read_canvas(download: Download, path: tuple[str, ...]) -> Attempt | None:
    """Both the student's name and the file's may hold numbers between underscores."""

    def likelihood(said: Attempt) -> tuple[bool, ...]:
        owners = download.known.sharing_a_key(said.sender)
        named = any(spellings(said.label) & spellings(download.known.students[s].name) for s in owners)
        return named, said.late, len(said.sender.id) > 2 and said.serial > 99, bool(owners)

    said = None if path[1:] else CANVAS.read(path)
    if not said or said.hidden:
        return said
    readings = [said]
    while said := CANVAS.read(path, start=len(said.label) + len("_LATE_" if said.late else "_")):
        readings.append(said)
    best = max(readings, key=likelihood)
    if readings[1:] and not any(likelihood(best)[:2]):
        download.notes.append(
            f"{path[0]} was read as Canvas user {best.sender.id}. Give --roster to make sure."
        )
    return best


def _check_canvas_ids(download: Download, files: NamedFiles) -> None:
    if any(said.hidden for said in files.values()):
        download.notes.append(f"{ANONYMOUS}.")
    names = defaultdict(set)
    for said in files.values():
        names[said.sender.id].add(said.label)
    for said in files.values():
        if len(names[said.sender.id]) > 1:  # The id was misread, or downloads were mixed.
            said.sender, said.prefix = Person(), ""


def _find_blackboard_logins(download: Download, files: NamedFiles) -> None:
    """Each name starts with {assignment}_{login}. Either may hold underscores."""
    names, stated = {}, set()  # By the receipts: the senders' names, and the assignment's.
    for entry, said in files.items():
        receipt = decode_text(entry.read())[0][:1000] if said.is_link else ""
        line = re.match(r".*?: (?P<name>.*) \((?P<login>.+)\)\s*$", receipt, re.MULTILINE)
        if line and said.sender.id.endswith("_" + line["login"]):
            names[said.sender.id] = line["name"]
            stated.add(said.sender.id.removesuffix(line["login"]))
    heads = {said.sender.id for said in files.values()}
    first = min(heads)
    starts = stated or {first[: match.end()] for match in re.finditer("_", first)}
    starts = {start for start in starts if all(h.startswith(start) and h != start for h in heads)}
    if not starts or len(stated) > 1:
        raise CourseError(f"{first} and {max(heads)} are of different assignments. Download just one.")

    def likelihood(start: str) -> tuple[int, bool, int]:
        known = sum(bool(download.known.called(head.removeprefix(start))) for head in heads)
        return known, not download.without_lab(start[:-1].replace(" ", "")), len(start)

    assignment = max(starts, key=likelihood)
    for said in files.values():
        said.label = said.sender.id.removeprefix(assignment)
        said.sender = Person({"login": said.label}, names.get(said.sender.id, ""))


def _find_brightspace_logins(download: Download, files: NamedFiles) -> None:
    """Some sites put the username before the name."""
    for said in files.values():
        login, _, name = said.sender.name.partition(" ")
        if download.known.named(name) & {*download.known.sharing_a_key(Person({"login": login}))}:
            said.sender.keys["login"], said.sender.name = login, name


CORRECTIONS = {
    CANVAS: _check_canvas_ids,
    BLACKBOARD: _find_blackboard_logins,
    BRIGHTSPACE: _find_brightspace_logins,
}
