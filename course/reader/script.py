"""Cuts an export (by nbconvert, Colab, VS Code, jupytext or marimo) back into cells of code and text."""

import ast
import re
import textwrap
from collections.abc import Iterator

from course.reader.model import Unreadable

Cells = Iterator[tuple[str, str]]  # Each as its cell_type and its text.

MARKER = re.compile(r"^# ?(?:In ?\[[ \d*]*\]:?|%%(?:[ \t].*)?|<\w+cell>)[ \t]*$", re.MULTILINE)
COLAB_MAGIC = re.compile(
    r"^# Commented out IPython magic to ensure Python compatibility\.\n((?:# %%.*\n)(?:#.*\n)*)", re.MULTILINE
)
# Strings and comments are matched too, so that what stands inside them is never taken for prose.
TOKEN = re.compile(
    r"""
      (?<=\n\n) (?P<comments> (?:\#.*\n)++ ) (?= \n*+\Z | \n (?>(?:\n|\#.*){0,40}) (?![\ \t]) )
    | (?<=\n\n) "{3} (?> (?P<string> (?s:.*?) ) "{3} (?!") ) (?=\n)
    | "{3} (?s:.*?) (?:"{3}|\Z) | '{3} (?s:.*?) (?:'{3}|\Z)
    | "(?:\\.|[^"\\\n])*+"? | '(?:\\.|[^'\\\n])*+'? | \#.*
    """,
    re.VERBOSE,
)
MARIMO = re.compile(r"^app = marimo\.App\(", re.MULTILINE)
CODE_FENCE = re.compile(r"^```+ ?\{?(?:python|ipython|code-cell)", re.MULTILINE)
FENCED = re.compile(
    r"""
      ^<!--\ \#region .*\n (?P<region> (?s:.*?) ) (?: ^<!--\ \#endregion\ --> | \Z )
    | ^(?P<fence>```++) \ ?\{? (?:python|ipython|code-cell) .*\n (?: :[\w-]+:.*\n | ---\n (?s:.*?) ^---\n )*
        (?P<code> (?s:.*?) ) (?: ^(?P=fence) | \Z )
    | ^\+\+\+.* | \A---\n (?s:.*?) ^---$
    """,
    re.VERBOSE | re.MULTILINE,
)


def split_export(text: str) -> tuple[str, Cells]:
    """What kind of file it is, in words, and its cells."""
    if MARIMO.search(text):
        return "a marimo script", _split_marimo(text)
    # Colab keeps a text cell in a string, with any fences that it holds.
    outside_strings = TOKEN.sub("", text) if CODE_FENCE.search(text) else ""
    if CODE_FENCE.search(outside_strings):
        return "a Markdown file", _split_markdown(text)
    return "a Python script", _split_script(text)


def _split_markdown(text: str) -> Cells:
    start = 0
    for block in FENCED.finditer(text):
        yield "markdown", text[start : block.start()].strip("\n")
        cell_type = "markdown" if block["code"] is None else "code"
        yield cell_type, (block["code"] or block["region"] or "").strip("\n")
        start = block.end()
    yield "markdown", text[start:].strip("\n")


def _split_marimo(text: str) -> Cells:
    """marimo wraps each cell in a function, which takes and returns the names that it shares."""
    try:
        body, lines = ast.parse(text).body, text.split("\n")
    except (SyntaxError, ValueError):
        advice = "Export it with `marimo export ipynb`, and hand in that file."
        raise Unreadable(f"is a marimo script that Python cannot read. {advice}") from None
    for node in body:
        match node:
            case ast.FunctionDef(decorator_list=[mark]) if ast.unparse(mark).startswith("app.cell"):
                statements = [line for line in node.body if not isinstance(line, ast.Return)]
                yield from _marimo_cell(statements, lines)
            case ast.With():
                yield from _marimo_cell(node.body, lines)
            case ast.FunctionDef() | ast.ClassDef():
                first = node.decorator_list[0].end_lineno if node.decorator_list else node.lineno - 1
                yield "code", "\n".join(lines[first : node.end_lineno])
            case ast.Expr(ast.Call(ast.Attribute(attr="_unparsable_cell"), [ast.Constant(str(source)), *_])):
                yield "code", textwrap.dedent(source).strip("\n")


def _marimo_cell(body: list[ast.stmt], lines: list[str]) -> Cells:
    match body:
        case [ast.Expr(ast.Call(ast.Attribute(attr="md"), [ast.Constant(str(prose))]))]:
            yield "markdown", textwrap.dedent(prose).strip()
        case [first, *_]:
            own = lines[[*getattr(first, "decorator_list", []), first][0].lineno - 1 : body[-1].end_lineno]
            code = "\n".join(line.removeprefix(" " * first.col_offset) for line in own)
            yield "code", re.sub(r"(?m)^import marimo\b.*", "", code)


def _uncomment(text: str) -> str:
    return re.sub(r"(?m)^# ?", "", text)


def _split_script(text: str) -> Cells:
    # Colab comments out the whole of a cell that starts with a cell magic.
    text = COLAB_MAGIC.sub(lambda cell: f"# %%\n{_uncomment(cell[1])}# %%\n", text + "\n")
    for section in MARKER.split(text):
        section, start = f"\n\n{section}\n", 0
        for prose in (token for token in TOKEN.finditer(section) if token.lastgroup):
            yield "code", section[start : prose.start()].strip("\n")
            yield "markdown", _uncomment(prose["comments"]) if prose["comments"] else prose["string"]
            start = prose.end()
        yield "code", section[start:].strip("\n")
