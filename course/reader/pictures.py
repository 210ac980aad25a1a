"""Takes the pictures out of written answers, so that the marker sees pictures and not base64."""

import base64
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from urllib.parse import unquote

MOST_PICTURES = 12
MOST_PICTURE_MB = 6  # For all of a notebook's.
# By content, since a label can lie. SVG is left out, as it can hold a script.
RASTER = {"png": rb"\x89PNG", "jpeg": rb"\xff\xd8\xff", "gif": rb"GIF8", "webp": rb"RIFF....WEBP"}
IMAGE = re.compile(
    r"""
      !\[ [^\]\n]{0,300} \] \( \s*+ <? (?P<inline> [^()>"]*+ (?: \( [^()\n]{0,20} \) [^()>"]*+ ){0,3} )
        >? [^()\n]{0,300} \)
    | <img \s [^<>]{0,300}? src=["'] (?P<tag> [^"'<>]*+ ) ["'] [^<>]{0,300} >
    | (?P<bare> data:image/[\w+.-]{1,20};base64,[\w+/=]*+ )
    """,
    re.VERBOSE,
)


@dataclass
class Album:
    """Adds to one notebook's pictures, as data: URLs by question, and to its notes."""

    pictures: dict[str, list[str]] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    _room: int = MOST_PICTURE_MB * 2**20

    def take(self, question: str, text: str, attachments: Mapping[str, str]) -> str:
        """`text`, with "[picture 1]" where each picture stood."""

        def take_one(image: re.Match[str]) -> str:
            address = image[image.lastgroup or 0].strip()
            if address.startswith(("http:", "https:")):
                return image[0]
            name = address.removeprefix("attachment:")
            encoded = attachments.get(name) or attachments.get(unquote(name), "")
            return self._keep(question, encoded or address.partition(";base64,")[2])

        return IMAGE.sub(take_one, text)

    def _keep(self, question: str, encoded: str) -> str:
        try:
            content = base64.b64decode(encoded)
        except ValueError:
            content = b""
        if not content:
            return self._leave_out(question, "is not in the notebook. Paste it into the cell")
        kind = next((kind for kind, start in RASTER.items() if re.match(start, content, re.DOTALL)), None)
        if kind is None:
            return self._leave_out(question, "is not a PNG, JPEG, GIF or WebP file. Paste it as one of those")
        url = f"data:image/{kind};base64,{base64.b64encode(content).decode()}"
        if url not in self.pictures.get(question, []):
            if len(content) > self._room or sum(map(len, self.pictures.values())) == MOST_PICTURES:
                limit = f"{MOST_PICTURES} pictures and {MOST_PICTURE_MB} MB in all"
                return self._leave_out(question, f"is past the limit of {limit}. Use fewer or smaller ones")
            self._room -= len(content)
            self.pictures.setdefault(question, []).append(url)
        return f"[picture {self.pictures[question].index(url) + 1}]"

    def _leave_out(self, question: str, reason: str) -> str:
        if (note := f"A picture in the answer to question {question} {reason}.") not in self.notes:
            self.notes.append(note)
        return "[picture left out]"
