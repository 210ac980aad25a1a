"""A download while its files are being sorted into attempts."""

import re
from collections.abc import Mapping
from dataclasses import replace
from functools import cached_property
from itertools import accumulate

from course.folder import Course
from course.intake import timestamps
from course.intake.archive import Entry
from course.intake.matching import Directory
from course.intake.roster import Attempt, LmsName
from course.intake.submitted import digest_of

WORK = (".ipynb", ".py", ".zip")
NamedFiles = Mapping[Entry, Attempt]  # What the name of each file says.


class Download:
    def __init__(self, course: Course, lab: str, known: Directory) -> None:
        self.lab, self.labs, self.known = lab, course.labs, known
        self.notebooks = [path.stem for path in course.notebooks(lab)]
        self.lms: LmsName | None = None
        self.attempts: list[Attempt] = []
        self.left_out: dict[str, str] = {}  # Why, by the file's name.
        self.notes: list[str] = []
        self._entries: dict[str, dict[str, Entry]] = {}  # By digest, then by the name in the student's work.

    def add(self, files: NamedFiles) -> Attempt:
        """The files of one attempt. Beside work, a receipt or a link is no part of it."""
        files = {entry: said for entry, said in files.items() if not said.is_link} or files
        named = list(files.values())
        # Feedback goes to the notebook's place in the LMS.
        main = min(named, key=lambda said: [not said.files[0].lower().endswith(suffix) for suffix in WORK])
        attempt = replace(named[0], prefix=main.prefix, attachment=main.files[0])
        attempt.serial = max(said.serial for said in named)
        attempt.saved = max(entry.saved for entry in files)
        attempt.time = timestamps.from_lms(attempt.time)
        entries = _named_apart(files)
        attempt.is_link |= list(entries) == ["onlinetext.html"]  # Moodle's text entry.
        if attempt.serial:
            self._drop_suffix(entries)
        attempt.digest, attempt.files = digest_of(_read(entries)), sorted(entries)
        self._entries[attempt.digest] = entries
        self.attempts.append(attempt)
        return attempt

    @cached_property
    def digest(self) -> str:
        """Of all its work, once that is sorted. It is the same for a zip and for the unzipped folder."""
        return digest_of({attempt.digest + attempt.sender.id: b"" for attempt in self.attempts})[:12]

    def read(self, attempt: Attempt) -> dict[str, bytes]:
        return _read(self._entries[attempt.digest])

    def without_lab(self, stem: str) -> str:
        """What is left of a file's name without the lab's or a notebook's: s01 of s01_lab1 (2)."""
        stem = re.sub(r" ?\(\d+\)$", "", stem)
        lab = "|".join(map(re.escape, (self.lab, *self.notebooks, self.lab.partition("_")[0])))
        return re.sub(rf"(?i)^(?:{lab})(?:-\d$|[-_. ]+|$)|(?:[-_. ]+(?:{lab}))+$", "", stem).strip()

    def _drop_suffix(self, entries: dict[str, Entry]) -> None:
        """Canvas adds -1 to a file that the student has uploaded before."""
        for notebook in self.notebooks:
            found = [name for name in entries if re.fullmatch(rf"{re.escape(notebook)}(-\d+)?\.ipynb", name)]
            if len(found) == 1 and found[0].removesuffix(".ipynb") not in self.notebooks:
                entries[f"{notebook}.ipynb"] = entries.pop(found[0])


def _read(entries: Mapping[str, Entry]) -> dict[str, bytes]:
    return {name: entry.read() for name, entry in entries.items()}


def _named_apart(files: NamedFiles) -> dict[str, Entry]:
    """Each under a name that no other file or folder has, whatever the letter case."""
    entries: dict[str, Entry] = {}
    is_file = {timestamps.NAME: True}  # By folded path.
    for entry, said in files.items():
        name = "/".join(part.lstrip(".") or "_" for part in said.files[0].split("/"))
        while True:
            *folders, file = accumulate(name.casefold().split("/"), "{}/{}".format)
            if file not in is_file and not any(map(is_file.get, folders)):
                break
            name = f"{len(entries) + 1}-{name}"
        is_file |= {**dict.fromkeys(folders, False), file: True}
        entries[name] = entry
    return entries
