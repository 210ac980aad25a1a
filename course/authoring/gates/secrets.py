"""What students must not be shown: solutions, graders, marking guides and sealed reports."""

import ast
import contextlib
import gzip
import json
import re
from collections.abc import Container, Iterable, Iterator, Mapping
from functools import lru_cache
from pathlib import Path

from course.authoring.notebooks import Master, built_release, text_of
from course.corpus.store import load_piles
from course.folder import Course
from course.grading.digests import files_under
from course.text import decode_text

MARKER = re.compile(
    r"(BEGIN|END) (SOLUTION|HIDDEN TESTS|MARK SCHEME)|course\.grading|grader_tests|import reference\b"
)
# Anything shorter could be there by chance.
SHORTEST_CODE = 20
SHORTEST_PROSE = 60
SHORTEST_ID = 10


@lru_cache(maxsize=16384)  # Each secret line is compared with every file of a kit.
def squeezed(text: str) -> str:
    return "".join(text.split()).replace("'", '"')


@lru_cache(maxsize=256)  # A grader is compared with the message for each known answer.
def code_lines(source: str) -> list[str]:
    """The first line of each statement, other than imports, docstrings and `def` lines."""
    lines = source.split("\n")
    return [
        lines[node.lineno - 1].partition("  #")[0].strip().removeprefix("return ")
        for node in ast.walk(ast.parse(source))
        if isinstance(node, ast.stmt)
        and not isinstance(node, (ast.Import, ast.ImportFrom, ast.FunctionDef, ast.ClassDef))
        and not isinstance(getattr(node, "value", None), (ast.Constant, ast.JoinedStr))
    ]


def telling(lines: Iterable[str]) -> list[str]:
    return [line for line in lines if len(squeezed(line)) >= SHORTEST_CODE]


def gives_away(lines: Iterable[str], shown: str, least: int = SHORTEST_CODE) -> bool:
    """`shown` is squeezed. A line such as `model.fit(X, y)` may come up twice; most of a function may not."""
    lines = set(map(squeezed, lines))
    return sum(len(line) for line in lines if line in shown) >= max(least, 0.8 * sum(map(len, lines)))


def functions_in(path: Path) -> Iterator[tuple[str, list[str]]]:
    """Each one's name and code_lines. A lab that is still being written must not hold back the others."""
    with contextlib.suppress(SyntaxError, ValueError):
        text = path.read_text(encoding="utf-8-sig")
        for node in ast.parse(text).body:
            if isinstance(node, ast.FunctionDef):
                yield node.name, code_lines("\n".join(text.split("\n")[node.lineno - 1 : node.end_lineno]))


def sealed_in(text: str, sealed: Mapping[str, str], reports: Container[str] | None = None) -> list[str]:
    """Give the `reports` of a file that is a list of them: one may begin as a sealed one does."""
    words = set(re.findall(r"\w+(?:-\w+)*", text))
    return [
        f"the sealed report {barcode}"
        for barcode, report in sealed.items()
        if barcode in words or (report and report in (text if reports is None else reports))
    ]


def sealed_reports(course: Course) -> dict[str, str]:
    """Text by barcode; "" where an open set has an exact copy, which is no secret."""
    piles = load_piles(course)
    copies = {*piles["train"]["text"], *piles["validation"]["text"]}
    known = {*piles["train"]["barcode"], *piles["validation"]["barcode"]}
    reports = {}
    for row, (barcode, text) in enumerate(piles["sealed"][["barcode", "text"]].to_numpy()):
        # An own corpus may have ids such as 17, which any notebook holds by chance.
        shared = barcode in reports or (barcode in known and text not in copies)
        is_telling = len(barcode) >= SHORTEST_ID and not shared
        name = barcode if is_telling else f"{barcode} (row {row + 1} of the sealed test set)"
        reports[name] = "" if text in copies or len(text) < SHORTEST_PROSE else text
    return reports


def readable(name: str, content: bytes) -> str:
    return decode_text(gzip.decompress(content) if name.endswith(".gz") else content)[0]


def secrets(master: Master, sealed: Mapping[str, str]) -> Iterator[str]:
    graders = master.course.graders(master.lab)
    code = {f"the solution to {name}": code_lines(answer) for name, answer in master.answers.items()}
    for index, cell in master.cells("explore"):
        if cell.text != master.text(index):
            lines = code_lines(master.python(index))
            code[f"the model analysis of {cell.id}"] = [line for line in lines if line not in cell.text]
    for path in sorted(graders.glob("test_*.py")):
        tests = ((name, lines) for name, lines in functions_in(path) if name.startswith("test_"))
        code |= {f"the grader {name} of {path.name}": lines for name, lines in tests}
    guides = {
        line: f"the model answer or marking guide of {cell.name}"
        for index, cell in master.cells("question", "written")
        for line in master.text(index).splitlines()
        if len(line) >= SHORTEST_PROSE and line not in cell.text
    }

    def shown_in(text: str) -> Iterable[str]:
        shown = squeezed(text)
        found = [what for what, lines in code.items() if gives_away(lines, shown)]
        found += [what for line, what in guides.items() if line in text]
        found += [f"a hidden part ({marker[0]})" for marker in MARKER.finditer(text)]
        return dict.fromkeys([*found, *sealed_in(text, sealed)])

    hidden = {content: name for name, content in files_under(graders).items() if content}
    for name, content in master.files.items():
        copied = [f"the graders' {hidden[content]}"] if content in hidden else []
        for what in [*copied, *shown_in(readable(name, content))][:3]:
            yield f"source/{master.lab}/{name} goes to students, and shows {what}. Take that out."
    for where, raw in master.placed(built_release(master.course, master.lab)):
        for what in shown_in(text_of(raw) + json.dumps([raw.get("outputs"), raw["metadata"]])):
            yield f"{where}: the release shows {what}. Take it out of that cell in source/, and build again."
