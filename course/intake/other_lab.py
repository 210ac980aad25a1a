"""Work for another lab must not take the place of work for this one."""

import re
from collections import Counter
from contextlib import suppress
from functools import cached_property
from pathlib import Path

from course.errors import CourseError
from course.folder import Course
from course.intake.download import Download
from course.reader.choose import choose_submission
from course.reader.model import Unreadable
from course.reader.outline import Outline


class OtherLabs:
    def __init__(self, course: Course, lab: str) -> None:
        self.course, self.lab = course, lab

    @cached_property
    def _outlines(self) -> dict[str, Outline]:
        outlines = {}
        for lab in (lab for lab in self.course.labs if not self.course.is_assignment(lab)):
            with suppress(CourseError):  # A lab that is still being written must not stop this one.
                outlines[lab] = self.course.outline(lab)
        return outlines

    def _answered(self, lab: str, files: dict[str, bytes]) -> set[str]:
        try:
            answers = choose_submission(self._outlines[lab], files).answers
        except Unreadable:
            return set()
        return {name for name, answer in answers.items() if answer.code or answer.attempted}

    def lab_of(self, files: dict[str, bytes]) -> str | None:
        """The other lab that these files are for. A puzzle that both labs have says nothing."""
        if self.lab not in self._outlines or len(self._outlines) == 1:
            return None
        ours, answered = self._outlines[self.lab].puzzles.keys(), self._answered(self.lab, files)
        for lab, outline in self._outlines.items():
            if lab != self.lab and answered <= outline.puzzles.keys() and self._answered(lab, files) - ours:
                return lab
        return None

    def check_download(self, path: Path, download: Download) -> None:
        """Another lab's download would become the whole class's work."""
        uploads, named = download.attempts, Counter[str]()
        for other in self.course.labs:
            pattern = re.compile(rf"(?i)(?<![a-z]){re.escape(other.partition('_')[0])}(?![a-z\d])")
            named[other] = sum(any(map(pattern.search, upload.files)) for upload in uploads)
        other, count = named.most_common(1)[0]
        if count <= max(named[self.lab], len(uploads) / 2, 1):
            return
        # A class may number its labs differently, and a folder of emailed work may hold last week's.
        contents = (download.read(upload) for upload in uploads if self.lab in self._outlines)
        ours = sum(bool(self._answered(self.lab, files)) and not self.lab_of(files) for files in contents)
        if ours > (len(uploads) / 2 if download.lms != "plain" else 0):
            return
        raise CourseError(
            f"{path}: {count} of {len(uploads)} submissions are named for {other}, not {self.lab}. "
            f"Run `course collect {other}`, or give the download for {self.lab}."
        )
