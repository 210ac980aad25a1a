"""Finds what the marker reads: written answers and workbenches, by their label or by where they stand.

The lab's own cells are landmarks. A question opens its answer, and the lab's next cell closes it:

    Why does doubling twice give four times as much?     the lab's question: opens `why`
    YOUR ANSWER HERE                                     its answer cell, left blank
    Because two times two is four.                       the student's text, so the answer to `why`
    ## What to remember                                  the lab's next cell: closes `why`

A landmark is known by its id, else by its exact text, else by most of its words. Where cells were merged,
each line is looked up by itself. Text outside any question is offered for a question that has no answer.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Collection
from dataclasses import dataclass
from functools import lru_cache

from course.reader.decode import Document, SavedCell
from course.reader.model import Submission
from course.reader.outline import STUBS, WORKBENCH, Outline
from course.reader.pictures import Album

(PLACEHOLDER,) = STUBS["written"]
# A staff copy has these, and they must not reach feedback as an answer.
MARKING_GUIDE = re.compile(r"BEGIN MARK SCHEME.*?(END MARK SCHEME|\Z)", re.DOTALL)
FEWEST_WORDS = 12  # Shorter text away from a question is a note to self.
LONGEST_WORKBENCH = 50_000
# Editors give a new cell a random id, and authors give theirs words.
AUTHORS_ID = re.compile(r"(?![a-f\d-]+$)([a-z]{5,}|[a-z]+\d?([-_][a-z]+\d?)+)")
ELSEWHERE = ""  # In place of a question's name, for text outside any.


def _plain(line: str) -> str:
    """A line without what exports and encodings change."""
    return " ".join(re.findall(r"[A-Za-z0-9]+", line[:5_000]))


def _lines(text: str) -> list[str]:
    return [plain for line in text.split("\n") if (plain := _plain(line))]


class Landmarks:
    """The lab's own cells, known by their position in the outline."""

    def __init__(self, outline: Outline) -> None:
        cells = self.cells = outline.cells
        self.by_label = {
            label: at for at, cell in enumerate(cells) for label in (cell.id, cell.name) if label
        }
        self.by_text = {cell.text.strip(): at for at, cell in enumerate(cells) if cell.kind != "written"}
        texts = {at: cell.text for at, cell in enumerate(cells) if cell.kind in ("prose", "question")}
        self.lines = {at: _lines(text) for at, text in texts.items()}
        self.words = {at: set(" ".join(lines).split()) for at, lines in self.lines.items()}
        self.uses = Counter(line for lines in self.lines.values() for line in set(lines))
        self.by_line = {
            line: at for at, lines in self.lines.items() for line in lines if self.uses[line] == 1
        }
        # The question that the text after each cell answers.
        answers = {at: cell.name for at, cell in enumerate(cells) if cell.kind == "written"}
        self.opens = {at - 1: name for at, name in answers.items()} | answers
        self.prompts = {cell.name: set(_lines(cell.text)) for cell in outline.of_kind("written")}

    def labelled(self, cell: SavedCell) -> int | None:
        return next((self.by_label[label] for label in cell.labels if label in self.by_label), None)

    def was_dropped(self, cell: SavedCell, dropped_puzzles: Collection[str] = ()) -> bool:
        """Whether it is a text cell of an older copy, which today's lab no longer has."""
        if cell.is_code or self.labelled(cell) is not None:
            return False
        is_task = cell.text.startswith("#") and any(f"`{name}" in cell.text for name in dropped_puzzles)
        return cell.is_untouched or is_task or any(map(AUTHORS_ID.fullmatch, cell.labels))

    def resembled(self, text: str) -> int | None:
        """The cell of ours that `text` is another release's wording of."""
        words = set(" ".join(_lines(text)).split())
        likeness = {at: len(words & ours) / (len(words | ours) or 1) for at, ours in self.words.items()}
        return max(likeness, key=likeness.__getitem__) if max(likeness.values(), default=0) > 0.7 else None

    def whole_in(self, at: int, text: str) -> bool:
        whole = " ".join(_lines(text))
        return at in self.lines and all(line in whole for line in self.lines[at])


landmarks_in = lru_cache(maxsize=16)(Landmarks)


def _prose_in_code(cell: SavedCell) -> str:
    """What a code cell says, if it holds only comments, strings or sentences."""
    is_prose = all(statement.kind == "broken" and not statement.subject for statement in cell.statements)
    words = re.findall(r"(?<!\S)[^\W\d]+[.,]?(?!\S)", cell.text[:5_000])
    return cell.text if is_prose and len(words) >= 5 else ""


@dataclass(frozen=True)
class _Part:
    text: str
    cell: SavedCell
    in_place: bool = False  # It stood in the question's answer cell.


def _sort_text(marks: Landmarks, document: Document) -> dict[str, list[_Part]]:
    """The student's text by question. A question that the notebook does not hold gets no entry."""
    found: dict[str, list[_Part]] = defaultdict(list)
    question = ELSEWHERE
    code = (one for cell in document.cells for one in cell.statements)
    dropped = {one.subject for one in code if one.kind == "check"} - marks.by_label.keys()
    for cell in document.cells:
        at, exact = marks.labelled(cell), marks.by_text.get(cell.text.strip())
        in_place = at is not None and marks.cells[at].kind == "written"
        if at is not None and in_place:
            question = marks.cells[at].name
            found[question].append(_Part(cell.text, cell, in_place))
        elif exact is not None:
            question = marks.opens.get(exact, ELSEWHERE)
        elif cell.is_code:
            if at is not None or any(one.kind in ("check", "stub") for one in cell.statements):
                question = ELSEWHERE
            elif question:
                found[question].append(_Part(_prose_in_code(cell), cell))
        else:
            text = MARKING_GUIDE.sub("", cell.text)
            at = marks.resembled(text) if at is None else at
            if cell.is_untouched or marks.was_dropped(cell, dropped):
                question = ELSEWHERE if at is None else marks.opens.get(at, ELSEWHERE)
            elif at is not None and not marks.whole_in(at, text):
                question = marks.opens.get(at, ELSEWHERE)
                # Not just reworded: the answer may have been typed over the question.
                new_words = set(" ".join(_lines(text)).split()) - marks.words.get(at, set())
                if question and len(new_words) >= FEWEST_WORDS:
                    found[ELSEWHERE].append(_Part(text, cell))
                elif question and new_words:
                    found[question].append(_Part("", cell))
            else:
                question, lines = _sort_lines(marks, text, question)
                # Without a stamp, more lines in our cell far from any question are those that a fix took out.
                if at is not None and not cell.stamp and marks.opens.keys().isdisjoint((at - 1, at, at + 1)):
                    lines.pop(ELSEWHERE, None)
                for name, kept in lines.items():
                    found[name].append(_Part("\n".join(kept), cell))
        found.setdefault(question, [])
    return found


def _sort_lines(marks: Landmarks, text: str, question: str) -> tuple[str, dict[str, list[str]]]:
    """Merged cells and exports mix our lines with the student's. Also gives the question still open."""
    kept: dict[str, list[str]] = defaultdict(list)
    for line in text.split("\n"):
        plain = _plain(line)
        asked = (at for at in marks.opens if marks.lines.get(at) and len(marks.lines[at][-1]) > 20)
        if plain in marks.by_line and not (question and len(plain) < 12 and not line.startswith("#")):
            question = marks.opens.get(marks.by_line[plain], ELSEWHERE)
        elif plain not in marks.uses or len(plain) < 12:
            # An answer may be typed straight after the question's last word.
            question = next(
                (marks.opens[at] for at in asked if plain.startswith(marks.lines[at][-1])), question
            )
            kept[question].append(line)
    return question, kept


def _own_words(text: str, prompt: set[str]) -> str:
    lines = [line.replace(PLACEHOLDER, "") for line in text.split("\n") if _plain(line) not in prompt]
    own = "\n".join(line for line in lines if not re.search("(BEGIN|END) SOLUTION", line)).strip()
    return own if re.search(r"\w", own) else ""


def _is_plainly_blank(parts: list[_Part], prompt: set[str]) -> bool:
    """Whether its answer cell was found, and nothing else was typed beside it."""
    is_the_cell = [part.in_place or not prompt.isdisjoint(_lines(part.text)) for part in parts]
    beside = (part for part, is_it in zip(parts, is_the_cell, strict=True) if not is_it)
    return any(is_the_cell) and not any(part.cell.text.strip() for part in beside if not part.text)


def add_written(outline: Outline, document: Document, submission: Submission) -> None:
    marks, album = landmarks_in(outline), Album(submission.pictures, submission.notes)
    found = _sort_text(marks, document) if marks.prompts else {}
    labelled = any(part.in_place for parts in found.values() for part in parts)
    strays = [part for part in found.get(ELSEWHERE, []) if len(part.text.split(None, 99)) >= FEWEST_WORDS]
    submission.lacking.extend(name for name in marks.prompts if name not in found)
    note = submission.notes.append
    for name, prompt in marks.prompts.items():
        beside, heading = found.get(name, []), []
        parts = [part for part in beside if _own_words(part.text, prompt)]
        if labelled and not all(part.in_place for part in parts):
            note(f"Text beside the answer cell of question {name} was read as part of the answer.")
        elif sum(part.in_place for part in beside) > 1:
            note(f"The answer cell of question {name} is there more than once; all were read.")
        elif not parts and strays:
            heading, parts = ["*Found elsewhere in the notebook:*"], strays
            note(f"Question {name} has no answer in its place; text added elsewhere was kept for it.")
        texts = (album.take(name, _own_words(part.text, prompt), part.cell.attachments) for part in parts)
        submission.written[name] = "\n\n".join(dict.fromkeys([*heading, *texts]))
        if not (parts or _is_plainly_blank(beside, prompt)):
            submission.unsure.append(name)


def read_workbenches(outline: Outline, document: Document) -> dict[str, str]:
    """The code in each workbench and in the cells added beside it, by its id; "" if there is none."""
    marks = landmarks_in(outline)
    found: dict[int, list[str]] = {at: [] for at, cell in enumerate(outline.cells) if cell.is_workbench}
    latest = -2
    for cell in document.cells if found else ():
        at = marks.labelled(cell)
        at = marks.by_text.get(cell.text.strip()) if at is None else at
        if at is None and WORKBENCH in cell.tags:
            at = latest if latest in found else min(found)
        latest = latest if at is None else at
        bench = latest + 1 if at is None and latest + 1 in found else latest
        if bench not in found or not cell.is_code or cell.is_untouched:
            continue
        if at is None and any(statement.subject in outline.puzzles for statement in cell.statements):
            latest = -2  # An answer cell or a check, without its label.
        elif cell.text.strip() not in ("", outline.cells[bench].text.strip()):
            found[bench].append(cell.text.strip())
    return {outline.cells[at].id or WORKBENCH: _cut("\n\n".join(codes)) for at, codes in found.items()}


def _cut(code: str) -> str:
    if len(code) <= LONGEST_WORKBENCH:
        return code
    return f"{code[:LONGEST_WORKBENCH]}\n# The rest is in the notebook."
