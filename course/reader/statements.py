"""A code cell as top-level statements, so that one broken line costs only the statement it is in."""

import ast
import hashlib
import marshal
import re
import sys
import textwrap
from collections.abc import Iterator
from dataclasses import replace
from functools import lru_cache, partial
from itertools import islice, pairwise
from typing import Any

from course.reader.fstrings import for_python_311
from course.reader.model import Statement, StatementKind
from course.reader.names import names_in

# Python's parser reports NUL bytes, huge numbers and deep nesting with the last three.
UNPARSABLE = (SyntaxError, ValueError, RecursionError, MemoryError)
WRAPPING_MAGICS = ("time", "capture", "prun", "timeit")
CAPTURE = '__import__("IPython.utils.capture").utils.capture.capture_output()'
STARTS_STATEMENT = re.compile(r"(?!(?:else|elif|except|finally)\b)[^\s#)\]}]")
LEFT_OPEN = re.compile(r"never closed|unterminated triple|unexpected EOF")
BROKEN_NAME = re.compile(r"^[ \t]*(?:async )?(?:def|class)[ \t]+(\w+)|\A(\w+)[ \t]*=(?!=)", re.I | re.M)
MAGIC = re.compile(r"(?:^|=)[ \t]*[%!?]|\?$|^>>>|^In \[|\A\s", re.MULTILINE)
MERGE_MARKER = re.compile(r"^(?:<{7}|={7}|>{7}|\|{7})(?: .*)?$", re.MULTILINE)
MERGE = (
    "Its cell holds an unfinished git merge. "
    "Keep one version, and delete the lines with <<<<<<<, ======= and >>>>>>>."
)
MOST_STATEMENTS = 5_000  # The reader refuses more, so a cell is parsed no further.
MOST_RETRIES = 2_000
MOST_REREAD = 50_000
MOST_NESTED = 20


@lru_cache(maxsize=256)  # Most cells of a class are ours and the same.
def parse_cell(text: str) -> tuple[Statement, ...]:
    statements = _parse_leniently(text)
    last = statements[-1] if statements else None
    if last and last.key.startswith("Expr(") and not (last.explores or re.search(r";\s*+(#|$)", last.text)):
        statements[-1] = replace(last, is_shown=True)
    return tuple(statements)


def _parse_leniently(text: str) -> list[Statement]:
    try:
        statements = _parse(text)
    except UNPARSABLE:
        statements = list(islice(_parse_in_chunks(text), MOST_STATEMENTS + 1))
    for at, (before, after) in enumerate(pairwise(statements)):
        # A body line that lost its indent leaves a definition that parses, but returns nothing.
        cut_off = after.kind == "broken" and not after.subject and re.search(r"\breturn\b", after.text)
        if cut_off and before.kind == "definition" and "Return(" not in before.key:
            statements[at] = replace(after, text=f"{before.text}\n{after.text}", subject=before.subject)
    return statements


def _parse(text: str) -> list[Statement]:
    try:
        python, tree = text, ast.parse(text)
    except SyntaxError:
        python = _without_magics(for_python_311(text) if sys.version_info < (3, 12) else text)
        tree = ast.parse(python)
    lines, written = python.rstrip("\n").split("\n"), text.rstrip("\n").split("\n")
    shown = written if len(written) == len(lines) else lines
    statements = (statement for node in tree.body for statement in _statements(node, lines, shown))
    return list(islice(statements, MOST_STATEMENTS + 1))


def _without_magics(text: str) -> str:
    # IPython is slow to import, and reads the whole text again for each magic. Long text goes in chunks.
    magics = len(MAGIC.findall(text))
    if not magics or (magics * len(text) > MOST_REREAD and not text.lstrip().startswith("%%")):
        return text
    from IPython.core.inputtransformer2 import TransformerManager

    try:
        return TransformerManager().transform_cell(text)
    except Exception:  # It has many ways to fail on broken code; the parser then names the fault.
        return text


def _parse_in_chunks(text: str) -> Iterator[Statement]:
    lines = text.split("\n")
    starts = [at for at, line in enumerate(lines) if STARTS_STATEMENT.match(line)]
    decorated = {after for at, after in pairwise(starts) if lines[at].startswith("@")}
    # A merge inside a function's body belongs to that function.
    merges = {at for at in starts if MERGE_MARKER.match(lines[at])}
    inside = any(lines[at + 1].startswith((" ", "\t")) for at in merges if at + 1 < len(lines))
    edges = sorted({0, len(lines)} | ({*starts} - decorated - (merges if inside else set())))
    first, retries = 0, MOST_RETRIES
    while first < len(edges) - 1:
        faults: list[Exception] = []
        for last in range(first + 1, len(edges)):
            chunk = "\n".join(lines[edges[first] : edges[last]])
            try:
                yield from _parse(chunk + "\n")
                first, faults = last, []
                break
            except UNPARSABLE as fault:
                faults.append(fault)
                # An open string or bracket may close in the next chunk.
                retries -= 1 + len(chunk) // 1_000
                if retries < 0 or not LEFT_OPEN.search(str(fault)):
                    break
        if faults:
            yield _broken("\n".join(lines[edges[first] : edges[first + 1]]), faults[0])
            first += 1


def _broken(text: str, fault: Exception) -> Statement:
    if checked := re.match(r"@check\(\W*(\w+)", text):
        return Statement("check", text, subject=checked[1])
    lines = text.rstrip().split("\n")
    line = lines[min(max(getattr(fault, "lineno", None) or 1, 1), len(lines)) - 1]
    if marker := MERGE_MARKER.search(text):
        cause, line = MERGE, marker[0]
    elif isinstance(fault, SyntaxError):
        # Line numbers count from the start of a chunk, which the student never sees.
        cause = type(fault).__name__ + ": " + re.sub(r" \(detected at line \d+\)| on line \d+", "", fault.msg)
    else:
        cause = "SyntaxError: Python cannot read this statement"
    error = f"{cause}\nThe line: {line.strip()[:200]}".replace("\0", "\\0")
    named = BROKEN_NAME.search(text) or re.match(r"(\w+)\(.*\):[ \t]*\n", text)
    subject = named[named.lastindex or 0] if named else ""
    return Statement("broken", text.rstrip().replace("\0", "\\0"), subject=subject, error=error)


def _statements(node: ast.stmt, lines: list[str], shown: list[str]) -> Iterator[Statement]:
    """`lines` are the cell as Python, and `shown` as the student wrote it."""
    match node:
        case ast.Expr(ast.Constant(str())):
            pass
        # A copy of the solutions still has the two statements of a hidden region.
        case ast.Expr(ast.Call(ast.Name("grade"), [ast.Constant(str()), ast.Constant(str())])):
            pass
        case ast.ImportFrom(str(module)) if module.startswith("course.grading"):
            pass
        case ast.If(test, body, orelse) if _asks_if_ready(test):
            # Either branch may have run at home. What runs once the answers are ready has the last word.
            negated = (part for part in ast.walk(test) if isinstance(getattr(part, "op", None), ast.Not))
            for inner in body + orelse if any(map(_asks_if_ready, negated)) else orelse + body:
                yield from (replace(one, explores=True) for one in _statements(inner, lines, shown))
        case ast.Import(aliases) | ast.ImportFrom(names=aliases):
            for alias in aliases:  # One name that fails to import must not take the others with it.
                node.names = [alias]
                yield _statement(node, source := ast.unparse(node), source)
        case ast.Expr() | ast.Assign() if (inside := _unwrapped(node)) is not None:
            yield from inside
        case _:
            yield _statement(node, *_source_and_text(node, lines, shown))


def _source_and_text(node: ast.stmt, lines: list[str], shown: list[str]) -> tuple[str, str]:
    """Its own lines, with their comments, where those can stand alone. Otherwise it is written out anew."""
    decorators = getattr(node, "decorator_list", [])
    span = slice((decorators[0] if decorators else node).lineno - 1, node.end_lineno)
    start, rest = lines[span][0][: node.col_offset + 1], lines[span][-1].encode()[node.end_col_offset :]
    starts_its_line = not start[:-1].strip() and (start.endswith("@") or not decorators)
    ends_its_line = rest.strip(b" \t;")[:1] in (b"", b"#")
    if not (starts_its_line and ends_its_line) or re.match(r"\s*elif\b", lines[span][0]):
        return ast.unparse(node), ast.unparse(node)
    text = "\n".join(shown[span])
    return (ast.unparse(node), textwrap.dedent(text)) if node.col_offset else ("\n".join(lines[span]), text)


def _asks_if_ready(test: ast.AST) -> bool:
    """With ours, as in `ready("idf")`, and not with the student's `job.ready()`."""
    for node in ast.walk(test):
        match node:
            case ast.Call(ast.Name("ready"), [ast.Constant(str()), *_]):
                return True
    return False


def _unwrapped(node: ast.Expr | ast.Assign) -> list[Statement] | None:
    """The statements inside %time, %%capture and the like."""
    match node.value:
        case ast.Call(ast.Attribute(attr="run_cell_magic" | "run_line_magic"), [_, _, *_] as arguments):
            magic, *words = (str(getattr(argument, "value", "")) for argument in arguments)
        case _:
            return None
    nested = sum(words[-1].count(f"%{name}") for name in WRAPPING_MAGICS)
    if magic not in WRAPPING_MAGICS or nested > MOST_NESTED:
        return None
    targets = "".join(f"{ast.unparse(target)} = " for target in getattr(node, "targets", []))
    inside = _parse_leniently(targets + words[-1])
    if magic == "timeit":  # What it assigns is forgotten when it ends.
        return [one for one in inside if one.kind != "other"]
    kept = [word for word in words[0].split() if word.isidentifier()] if magic == "capture" else []
    if not kept or not inside or not all(one.source for one in inside):
        return inside
    (block,) = ast.parse(f"with {CAPTURE} as {kept[0]}: pass").body
    vars(block)["body"] = [line for one in inside for line in ast.parse(one.source).body]
    return [_statement(block, ast.unparse(block), f"%%capture {words[0]}\n{words[-1].rstrip()}")]


def _statement(node: ast.stmt, source: str, text: str) -> Statement:
    for decorator in getattr(node, "decorator_list", []):
        match decorator:
            case ast.Call(ast.Name("check") | ast.Attribute(attr="check"), [ast.Constant(str(puzzle)), *_]):
                return Statement("check", text, key=_key(node), subject=puzzle)
    filename = f"<ipython-input-0-{hashlib.sha256(source.encode()).hexdigest()[:12]}>"  # As libraries expect.
    try:
        # Some faults, such as a `return` outside a function, show only when compiling.
        code = compile(source, filename, "exec", ast.PyCF_ALLOW_TOP_LEVEL_AWAIT, dont_inherit=True)
        names, key, compiled = names_in(node, source), _key(node), marshal.dumps(code)
    except UNPARSABLE as fault:
        return _broken(source, fault)
    made = partial(Statement, text=text, source=source, code=compiled, key=key, names=names)
    match node:
        case ast.Import() | ast.ImportFrom():
            return made("import", only_binds=bool(names.sets))
        case ast.FunctionDef(name) | ast.AsyncFunctionDef(name):
            # What Python works out when it runs the `def`.
            parts = {type(part) for top in filter(None, [node.args, node.returns]) for part in ast.walk(top)}
            only_binds = not node.decorator_list and ast.Call not in parts
            is_inert = only_binds and parts <= {ast.arguments, ast.arg, ast.Constant}
            kind: StatementKind = "stub" if _is_stub(node.body) else "definition"
            return made(kind, subject=name, only_binds=only_binds, is_inert=is_inert)
        case ast.ClassDef(name):
            return made("definition", subject=name)
    return made("other")


def _is_stub(body: list[ast.stmt]) -> bool:
    match [line for line in body if not _is_text(line)]:
        case [ast.Raise(ast.Name("NotImplementedError") | ast.Call(ast.Name("NotImplementedError")))]:
            return True
    return False


def _is_text(node: Any) -> bool:
    return type(node) is ast.Expr and type(node.value) is ast.Constant and type(node.value.value) is str


def _key(node: Any) -> str:
    """Like ast.dump, but without docstrings, and the same in every version of Python."""
    if type(node) is ast.Name:  # Much the commonest.
        return f"Name(id={node.id!a})"
    if type(node) is list:
        return f"[{','.join([_key(item) for item in node if not _is_text(item)])}]"
    if type(node) is ast.Constant:
        return ascii(node.value)
    if not isinstance(node, ast.AST):
        return ascii(node)
    fields = [name for name in node._fields if name != "ctx" and getattr(node, name, None)]
    inside = ",".join([f"{name}={_key(getattr(node, name))}" for name in fields])
    return f"{type(node).__name__}({inside})"
