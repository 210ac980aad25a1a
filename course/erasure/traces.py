"""The words that name a student, and the search for them."""

import html
import json
import os
import re
import unicodedata
import zipfile
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from course.intake.matching import spellings
from course.intake.roster import Person
from course.reader import zips

SHORTEST_NUMBER = 4  # A shorter LMS number would be found in every table of scores.
DEEPEST_ZIP = 2  # A download may hold a student's own zip.
LARGEST_MEMBER = 250 * 2**20


@dataclass(frozen=True)
class Traces:
    words: frozenset[bytes]  # In lower case, in each way that a file may spell them.

    @classmethod
    def of(cls, student: str, records: Iterable[Person], codes: Iterable[str] = ()) -> "Traces":
        words = {student, *codes}
        for record in records:
            last, _, first = record.name.partition(", ")
            words |= {record.name, f"{first} {last}".strip(), *spellings(record.name)}
            words |= {key for key in record.keys.values() if not key.isdigit() or len(key) >= SHORTEST_NUMBER}
        return cls(frozenset(form.lower() for word in words if word for form in _forms(word)))

    def without_those_in(self, content: bytes) -> "Traces":
        return Traces(frozenset(word for word in self.words if not Traces(frozenset([word])).are_in(content)))

    def are_in(self, content: bytes) -> bool:
        """As whole words, so that s01 is not found in s012."""
        lower = content.replace(b"\0", b"").lower()  # Without its zero bytes, UTF-16 reads as Latin-1.
        # In JSON a word may follow an escape such as \n.
        whole = rb"(?:(?<![a-z0-9])|(?<=\\[nrt]))%s(?![a-z0-9])"
        return any(word in lower and re.search(whole % re.escape(word), lower) for word in self.words)

    def are_in_name(self, name: str) -> bool:
        return self.are_in(os.fsencode(name))

    def are_in_file(self, path: Path) -> bool:
        if zipfile.is_zipfile(path):
            return self._are_in_zip(path, DEEPEST_ZIP)
        with path.open("rb") as file:
            return any(self.are_in(b"".join(lines)) for lines in iter(lambda: file.readlines(2**24), []))

    def _are_in_zip(self, source: Path | bytes, depth: int) -> bool:
        """A zip that cannot be searched counts as one that names the student."""
        with suppress(zips.BadZip), zips.members(source, any_method=True) as members:
            for member in members:
                if self.are_in_name(member.name) or member.size > LARGEST_MEMBER:
                    return True
                content = member.read()
                is_zip = depth > 1 and content.startswith(zips.SIGNATURE)
                if self.are_in(content) or (is_zip and self._are_in_zip(content, depth - 1)):
                    return True
            return False
        return True


def _forms(word: str) -> set[bytes]:
    texts = {unicodedata.normalize(form, text) for form in ("NFC", "NFD") for text in (word, word.lower())}
    forms = {text.encode("utf-8", "replace") for text in texts}
    forms |= {json.dumps(word)[1:-1].encode(), html.escape(word).encode("utf-8", "replace")}
    forms |= {html.escape(word).replace("&#x27;", "&#39;").encode("utf-8", "replace")}
    return forms | {word.encode("cp1252", "replace"), word.encode("utf-16-le", "replace").replace(b"\0", b"")}
