"""Encodings, formats, exports, damage and limits."""

import json
import textwrap

import pytest
from hypothesis import given
from hypothesis import strategies as st

from course.reader.model import Unreadable
from tests.reader.sample import (
    DOUBLE,
    EXPORTS,
    QUADRUPLE,
    WHY,
    blank,
    cells,
    code,
    digests,
    exported,
    public_check,
    read,
    saved,
    text,
    unlabelled,
)

CLEAN = read(cells())


def assert_repaired(submission, note):
    assert digests(submission) == digests(CLEAN)
    assert submission.written == {"why": WHY}
    assert note in " ".join(submission.notes)


@pytest.mark.parametrize(
    ("encoding", "note"),
    [
        ("utf-8-sig", "byte-order"),
        ("utf-16", "utf-16"),
        ("utf-16-be", "utf-16"),
        ("utf-16-le", "utf-16"),
        ("utf-32", "utf-32"),
        ("cp1252", "cp1252"),
    ],
)
def test_encodings(encoding, note):
    assert_repaired(read(saved(cells(), encoding)), note)


def test_windows_line_ends():
    lab = [cell | {"source": cell["source"].replace("\n", "\r\n")} for cell in cells()]
    assert read(saved(lab).replace(b"\n", b"\r\n")) == CLEAN


def test_format_3():
    old = [
        {"cell_type": "code", "input": cell["source"].split("\n")} if cell["cell_type"] == "code" else cell
        for cell in unlabelled(cells())
    ]
    assert_repaired(read(json.dumps({"nbformat": 3, "worksheets": [{"cells": old}]}).encode()), "format 4")


@pytest.mark.parametrize("junk", [None, 7, "x", [], {"nbgrader": [1]}, {"nbgrader": {"grade_id": {}}}])
def test_junk_metadata_in_a_newer_format(junk):
    lab = [cell | {"metadata": junk, "id": junk} for cell in cells()] + [junk]
    assert_repaired(read(json.dumps({"nbformat": 5, "metadata": junk, "cells": lab}).encode()), "labels")


FOR_EXPORT = cells(
    double=f"%%time\n{DOUBLE}", quadruple=QUADRUPLE.replace("    return", "\n# aside\n\n    return")
)


@pytest.mark.parametrize("style", EXPORTS)
def test_scripts(style):
    assert_repaired(read(exported(FOR_EXPORT, style)), "script")


def test_a_script_from_nbconvert_itself():
    import nbconvert
    import nbformat

    script, _ = nbconvert.PythonExporter().from_notebook_node(nbformat.reads(saved(FOR_EXPORT), 4))
    assert_repaired(read(script.encode()), "script")


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "is empty"),
        (b"\xef\xbb\xbf \r\n", "is empty"),
        (saved([]), "empty notebook"),
        (saved(cells())[:900], "truncated"),
        (saved(cells())[:-1] + b"\0" * 50, "truncated"),
        (saved(cells()).replace(b'"cells":', b"cells"), "damaged at line 2"),
        (saved(cells()).replace(b'"cells": [', b'"cells": [\n<<<<<<< HEAD'), "git merge"),
        (f"<!DOCTYPE html>\n{DOUBLE}".encode(), "HTML"),
        (saved(cells())[:-2] + b",\n}", "damaged at line"),
        (b"```json\n" + saved(cells()), "damaged at its start"),
        (b"%PDF-1.7\n\xe2\xe3", "PDF"),
        (b'{"name": 1}', "not a notebook"),
        (b"Dear teacher, my answers follow.", "none of the puzzles"),
        (saved([code(DOUBLE), code(public_check("idf", 1))]), "another lab"),
        (b"[" * 100_000, "nested"),
        (b'{"cells": ' + b"[" * 150 + b"]" * 150 + b"}", "none of the puzzles"),
        (b"[" + b"[]," * 2_000_000, "limit of 3,000,000 values"),
        (saved([code("x;" * 6_000)]), "limit of 5,000 statements"),
        (saved([text("a")] * 5_001), "limit of 5,000 cells"),
        (saved([code("x = 1\n" * 20_001)]), "limit of 20,000 lines"),
        (saved([code("x" * 250_001)]), "characters of code"),
        (saved([text("x" * 1_000_001)]), "characters of text"),
        (saved([code("x\n" * 100)] * 51), "limit of 5,000 statements"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_unreadable_files_are_named_with_the_cause(content, cause):
    with pytest.raises(Unreadable, match=f"'lab0.ipynb' .*{cause}"):
        read(content)


def test_the_size_limit_is_well_above_a_notebook_with_plots():
    plot = {"outputs": [{"data": {"image/png": "A" * 2**20}}]}
    pasted = text(f"![](data:image/png;base64,{'A' * 2**21})")
    assert read(cells() + [code("") | plot] * 20 + [pasted]) == CLEAN
    with pytest.raises(Unreadable, match="'lab0.ipynb' is larger than the limit of 50 MB"):
        read(b" " * (50 * 2**20 + 1))


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    "source",
    [
        "x = '\\d'; x is 1",
        "x = \0",
        "x = '\ud800'",
        "(" * 500,
        "-" * 9_000 + "1",
        "1" + "+1" * 9_000,
        "a" + ".b" * 900,
        "9" * 9_000,
        "0x" + "f" * 9_000,
        "%%time\n" * 600,
        "\\",
        "await x",
        "x = 1 \\\n;",
    ],
    ids=lambda source: ascii(source[:12]),
)
def test_code_that_upsets_the_parser_costs_nothing(source):
    assert digests(read(json.dumps({"cells": [*cells(), code(source)]}).encode())) == digests(CLEAN)


def read_or_refuse(content):
    try:
        submission = read(content)
    except Unreadable as refusal:
        assert "lab0.ipynb" in str(refusal)
    else:
        assert list(submission.answers) == ["double", "quadruple"]
        for statement in submission.statements:
            compile(statement.source, "<test>", "exec")


@given(st.binary(), st.integers(0, 3_000), st.integers(0, 40))
def test_no_bytes_crash_the_reader(noise, at, cut):
    read_or_refuse(noise)
    whole = saved(blank())
    read_or_refuse(whole[:at] + noise + whole[at + cut :])


KEYS = st.sampled_from(
    ["cells", "source", "input", "metadata", "nbgrader", "grade_id", "id", "cell_type", "worksheets"]
)
JSON = st.recursive(
    st.none() | st.integers() | st.text() | st.just(DOUBLE),
    lambda inner: st.lists(inner) | st.dictionaries(KEYS, inner),
    max_leaves=12,
)


@given(JSON)
def test_no_json_crashes_the_reader(value):
    for document in (value, {"cells": [*cells(), value]}, {"worksheets": value}):
        read_or_refuse(json.dumps(document).encode())


TOKENS = [
    "def ",
    "double",
    "(",
    ")",
    "x",
    ":",
    "\n",
    "\n    ",
    " = ",
    "return ",
    '"""',
    "'",
    "%",
    "%%time\n",
    "%time ",
    "!",
    "?",
    "@",
    "check",
    "if ready('a'):",
    "import ",
    "from . ",
    "*",
    ";",
    "\\",
    "#",
    "\f",
    "é",
    "lambda",
    "class ",
    "global ",
    "\t",
    "\0",
    ",",
]


@pytest.mark.filterwarnings("ignore::SyntaxWarning")
@given(st.lists(st.lists(st.sampled_from(TOKENS), max_size=14).map("".join), min_size=8, max_size=12))
def test_no_code_crashes_the_reader(sources):
    read_or_refuse(saved(blank() + [kind(source) for source in sources for kind in (code, text)]))
    read_or_refuse("\n\n".join([DOUBLE, *sources]).encode())


def as_marimo(lab):
    parts = [
        "import marimo\n\napp = marimo.App()",
        "@app.cell\ndef _():\n    import marimo as mo\n    return (mo,)",
    ]
    for cell in lab:
        source = cell["source"]
        if source == DOUBLE:
            parts.append(f"@app.function\n{source}")
        else:
            body = source if cell["cell_type"] == "code" else f'mo.md(\n    r"""\n{source}\n"""\n)'
            parts.append(
                f"@app.cell(hide_code=True)\ndef _(mo):\n{textwrap.indent(body, '    ')}\n    return"
            )
    return "\n\n\n".join([*parts, 'if __name__ == "__main__":\n    app.run()\n'])


def test_a_marimo_script():
    assert_repaired(read(as_marimo(cells()).encode()), "marimo")
    with pytest.raises(Unreadable, match="marimo export"):
        read(as_marimo(cells(quadruple="def quadruple(:")).encode())


@pytest.mark.parametrize("fence", ['python id="a"', "{code-cell} ipython3\n:tags: [a]\n", "{python}"])
def test_markdown_from_jupytext(fence):
    parts = [f"```{fence}\n{c['source']}\n```" if c["cell_type"] == "code" else c["source"] for c in cells()]
    assert_repaired(read("\n\n".join(["---\njupyter:\n  a: b\n---", *parts]).encode()), "Markdown")


def test_a_script_that_hides_every_answer_is_unreadable_and_no_zero():
    script = f"def main():\n{textwrap.indent(DOUBLE, '    ')}\ndef quadruple(x): raise NotImplementedError"
    with pytest.raises(Unreadable, match="inside another function"):
        read(script.encode())
