import csv
import io

import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from course.errors import CourseError
from course.tables import read_table
from tests.intake.mocks import zipped

ROWS = [["007", "Test, s01 é"], ["NA", 'two\nlines; "quoted"']]


def written(rows, **options):
    text = io.StringIO()
    csv.writer(text, **options).writerows(rows)
    return text.getvalue()


def workbook(*sheets):
    book, saved = openpyxl.Workbook(), io.BytesIO()
    for rows in sheets:
        page = book.create_sheet()
        for row in rows:
            page.append(row)
        if page["A2"].value == 7:
            page["A2"].number_format = "000"
    book.save(saved)
    return saved.getvalue()


def read(folder, content):
    (folder / "t.csv").write_bytes(content)
    return read_table(folder / "t.csv", lambda cells: "id" in cells)


CLEAN = written([["id", "name"], *ROWS])
FORMS = {
    **{name: CLEAN.encode(name) for name in ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "cp1252")},
    "tabs": written([[" ID ", "Name"], *ROWS], delimiter="\t").encode(),
    "sep line": ("sep=;\n" + written([["id", "name"], *ROWS], delimiter=";")).encode(),
    "title and gaps": ('Class "A; spring\n,\n' + CLEAN + ",\n\n").encode(),
    "workbook": workbook([["notes"]], [["id", "name"], [7, ROWS[0][1]], [], ROWS[1]]),
}


@pytest.mark.parametrize("form", FORMS)
def test_every_way_of_saving_gives_the_same_rows(tmp_path, form):
    table = read(tmp_path, FORMS[form])
    assert (table.rows, table.column("NAME")) == (ROWS, 1)
    archive = zipped(tmp_path / "t.zip", {"t.csv": FORMS[form], "__MACOSX/._t.csv": "x"})
    assert read(tmp_path, archive.read_bytes()).rows == ROWS


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "is empty"),
        (b"a,b\n1,2\n", "no header"),
        (b"id,name\n1,Test, s01\n", "line 2: 3 cells"),
        (b'id,name\n1,a\n2,"b\n3,c\n', "line 3: a quoted cell"),
        (b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1\0\0", "old .xls"),
        (FORMS["workbook"][:300], "damaged"),
        (workbook([["id"]], [["id"]]), "each hold"),
    ],
    ids=range(7),
)
def test_damage_is_named(tmp_path, content, cause):
    with pytest.raises(CourseError, match=cause):
        read(tmp_path, content)


@given(
    cells=st.lists(
        st.lists(st.text(' ,;\t"\r\né', max_size=5), min_size=3, max_size=3), min_size=1, max_size=3
    ),
    separator=st.sampled_from(",;\t"),
    quoting=st.sampled_from([csv.QUOTE_ALL, csv.QUOTE_MINIMAL]),
    encoding=st.sampled_from(["utf-8-sig", "utf-16", "cp1252"]),
    column=st.integers(1, 3),
)
def test_writing_back_changes_one_cell(tmp_path_factory, cells, separator, quoting, encoding, column):
    rows = [["id", "a", "b", "c"], *([str(i), *row] for i, row in enumerate(cells))]
    rows[1][column] = "old"
    content = written(rows, delimiter=separator, quoting=quoting).encode(encoding)
    table = read(tmp_path_factory.getbasetemp(), content)
    rows[1][column] = "1,5"
    assert table.with_column(column, {0: "1,5"}) == written(
        rows, delimiter=separator, quoting=quoting
    ).encode(encoding)


@given(st.binary(max_size=60), st.sampled_from([b"", b"id,name\n", b"\xff\xfe", b"PK\x03\x04"]))
def test_any_bytes_give_a_table_or_a_message(tmp_path_factory, content, start):
    try:
        table = read(tmp_path_factory.getbasetemp(), start + content)
    except CourseError as error:
        assert "t.csv" in str(error)
    else:
        assert all(len(row) == len(table.header) for row in table.rows)


def test_a_coloured_cell_far_below_is_not_read_up_to(tmp_path):
    book = openpyxl.Workbook()
    for row in (["id", "name"], [], ["s01", "one"]):
        book.active.append(row)
    book.active["Z1048576"].fill = openpyxl.styles.PatternFill("solid", fgColor="FFFF00")
    book.save(path := tmp_path / "class.xlsx")
    table = read_table(path, lambda cells: "id" in cells)
    assert (table.header, table.rows, table.lines) == (["id", "name"], [["s01", "one"]], [3])
    path.write_bytes(table.with_column(1, {0: "5"}, only=[1]))
    assert read_table(path, lambda cells: "name" in cells).rows == [["5"]]


@pytest.mark.parametrize(("written", "stored"), [("2,5", 2.5), ("EX", "EX"), ("", None)])
def test_a_workbook_takes_a_grade_an_excuse_and_a_withdrawal(tmp_path, written, stored):
    book = openpyxl.Workbook()
    for row in (["id", "lab"], ["s01", 6]):
        book.active.append(row)
    book.save(path := tmp_path / "class.xlsx")
    path.write_bytes(read_table(path, lambda cells: "id" in cells).with_column(1, {0: written}))
    assert openpyxl.load_workbook(path).active["B2"].value == stored
