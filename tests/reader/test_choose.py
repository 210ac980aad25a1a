import io
import zipfile

import pytest
from hypothesis import given
from hypothesis import strategies as st

from course.reader.choose import choose_submission, read_folder
from course.reader.model import Unreadable
from tests.reader.sample import DOUBLE, OUTLINE, blank, cells, code, public_check, saved

RIGHT, BLANK = saved(cells()), saved(blank())
DRAFT = saved(cells(double="def double(x): return x"))
OTHER_LAB = saved([code("def idf(x): return x"), code(public_check("idf", 1))])


def zipped(files):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(zipfile.ZipInfo(name), content, zipfile.ZIP_DEFLATED, 1)
    return buffer.getvalue()


@pytest.mark.parametrize(
    ("files", "want"),
    [
        ({"lab0 (1).ipynb": RIGHT}, "lab0 (1).ipynb"),
        ({"work/LAB0.IPYNB": RIGHT, "lab4.ipynb": OTHER_LAB, "essay.pdf": b"%PDF"}, "work/LAB0.IPYNB"),
        ({"lab0.ipynb": BLANK, "mine.ipynb": RIGHT}, "mine.ipynb"),
        ({"lab0.ipynb": OTHER_LAB, "lab4.ipynb": RIGHT}, "lab4.ipynb"),
        ({"lab0.ipynb": RIGHT[:99], "copy.ipynb": RIGHT}, "copy.ipynb"),
        ({"lab0.ipynb": RIGHT, "draft.ipynb": DRAFT, "old/lab0.ipynb": DRAFT}, "lab0.ipynb"),
        ({"a.ipynb": RIGHT, "b.ipynb": RIGHT}, "a.ipynb"),
        ({"b.ipynb": RIGHT, "a.py": DOUBLE.encode()}, "b.ipynb"),
        ({"a.py": DOUBLE.encode()}, "a.py"),
        ({"lab0.ipynb.txt": RIGHT, "lab0-checkpoint.ipynb": DRAFT}, "lab0.ipynb.txt"),
        ({"lab0.ipynb": zipped({"a.ipynb": RIGHT})}, "lab0.ipynb/a.ipynb"),
        (
            {
                "a.zip": zipped(
                    {
                        "b.zip": zipped(
                            {
                                "x.ipynb": RIGHT,
                                ".ipynb_checkpoints/lab0.ipynb": DRAFT,
                                "__MACOSX/._x.ipynb": b"\0",
                            }
                        )
                    }
                )
            },
            "a.zip/b.zip/x.ipynb",
        ),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_the_right_file_is_chosen_with_a_note(files, want):
    submission = choose_submission(OUTLINE, files)
    assert (submission.filename, submission.answers["double"].code) == (want, DOUBLE)
    assert submission.notes


def test_the_expected_file_needs_no_note():
    assert (
        choose_submission(OUTLINE, {"lab0.ipynb": RIGHT, "lab4.ipynb": OTHER_LAB, "x.png": b""}).notes == []
    )


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        ({"a.ipynb": RIGHT, "b.ipynb": DRAFT}, "ambiguous.*'a.ipynb' and 'b.ipynb'"),
        ({"a/lab0.ipynb": RIGHT, "b/lab0.ipynb": DRAFT}, "ambiguous"),
        ({"lab0.ipynb": OTHER_LAB}, "another lab"),
        ({"lab0.ipynb": BLANK, "mine.ipynb": RIGHT[:99]}, "'mine.ipynb' is cut short"),
        ({"lab0.pdf": b"%PDF-1.4"}, "'lab0.pdf' is a PDF"),
        ({"a.zip": zipped({"x.ipynb": RIGHT})[:200]}, "'a.zip' is a zip that is damaged"),
        ({"a.zip": zipped({"x.ipynb": b" " * (51 * 2**20)})}, "'a.zip/x.ipynb' is larger than"),
        ({"a.zip": zipped({f"{n}.png": b"" for n in range(2_001)})}, "limit of 2,000 files"),
        (
            {"a.zip": zipped({"b.zip": zipped({"c.zip": zipped({"d.zip": zipped({"x": RIGHT})})})})},
            "3 zips deep",
        ),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_cannot_be_chosen_is_named(files, cause):
    with pytest.raises(Unreadable, match=cause):
        choose_submission(OUTLINE, files)


@given(st.binary(min_size=1, max_size=6), st.integers(0, 900))
def test_a_damaged_zip_gives_the_answer_or_a_refusal(noise, at):
    whole = zipped({"x.ipynb": RIGHT})
    at %= len(whole)
    try:
        chosen = choose_submission(OUTLINE, {"a.zip": whole[:at] + noise + whole[at + len(noise) :]})
    except Unreadable:
        return
    assert chosen.answers["double"].code == DOUBLE


def test_read_folder(tmp_path):
    folder = tmp_path / "s01"
    assert read_folder(folder) == {}
    (folder / "work").mkdir(parents=True)
    for name in ("timestamp.txt", ".DS_Store", "work/lab0.ipynb", "../secret.ipynb"):
        (folder / name).write_bytes(RIGHT)
    (folder / "link.ipynb").symlink_to(tmp_path / "secret.ipynb")
    (folder / "up").symlink_to(tmp_path)
    assert read_folder(folder) == {"work/lab0.ipynb": RIGHT}
    with (folder / "big.ipynb").open("wb") as file:
        file.truncate(2**30)
    with pytest.raises(Unreadable, match="'big.ipynb' is larger"):
        read_folder(folder)


def test_a_folder_that_cannot_be_opened_is_not_missing(tmp_path, monkeypatch):
    def denied(path):
        raise PermissionError(13, "Permission denied", str(path))

    assert read_folder(tmp_path / "absent") == {}
    monkeypatch.setattr("os.scandir", denied)  # The tests may run as root, whom nothing is denied.
    with pytest.raises(Unreadable, match="cannot be opened: Permission denied"):
        read_folder(tmp_path)


def test_written_answers_in_another_file_are_not_lost_without_a_note():
    files = {"lab0.ipynb": saved(cells(why="YOUR ANSWER HERE")), "text.ipynb": saved(blank(why="Because."))}
    assert choose_submission(OUTLINE, files).notes == [
        "'text.ipynb' holds different answers and was not graded."
    ]


@pytest.mark.filterwarnings("ignore:Duplicate name")
def test_a_zip_that_holds_one_name_twice_is_ambiguous_unless_the_answers_are_equal():
    def appended(*copies):
        buffer = io.BytesIO()
        with zipfile.ZipFile(buffer, "w") as archive:
            for content in copies:
                archive.writestr("lab0.ipynb", content)
        return {"a.zip": buffer.getvalue()}

    for copies in [(RIGHT, DRAFT), (DRAFT, RIGHT, RIGHT)]:
        with pytest.raises(Unreadable, match="ambiguous"):
            choose_submission(OUTLINE, appended(*copies))
    for copies in [(RIGHT, RIGHT), (RIGHT, BLANK)]:
        assert choose_submission(OUTLINE, appended(*copies)).answers["double"].code == DOUBLE


def test_cells_count_before_worksheets():
    content = b'{"worksheets": [{"cells": []}], ' + RIGHT.lstrip()[1:]
    assert choose_submission(OUTLINE, {"lab0.ipynb": content}).answers["double"].code == DOUBLE
