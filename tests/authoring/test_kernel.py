"""Jupyter picks a kernel's ports before the kernel binds them, so another program can get there first."""

import pytest

from course.authoring.kernel import nbval
from course.authoring.notebooks import Master
from tests.authoring.editing import run
from tests.tiny import LAB

pytestmark = pytest.mark.slow

TAKE_A_PORT = """
import json, pathlib, socket, sys

tickets = sorted(pathlib.Path(__file__).parent.glob("ticket*"))
if tickets and "ipykernel_launcher" in sys.orig_argv:
    tickets[0].unlink()
    connection = json.loads(pathlib.Path(sys.orig_argv[sys.orig_argv.index("-f") + 1]).read_text())
    taken = socket.create_server((connection["ip"], connection["shell_port"]))
"""


@pytest.fixture
def clashes(tmp_path, monkeypatch):
    """Makes the next so many kernels find a port taken. Returns a file for each, gone once it is used."""

    def plant(count):
        (tmp_path / "sitecustomize.py").write_text(TAKE_A_PORT)
        monkeypatch.setenv("PYTHONPATH", str(tmp_path))
        tickets = [tmp_path / f"ticket{number}" for number in range(count)]
        for ticket in tickets:
            ticket.touch()
        return tickets

    return plant


def test_nbval_survives_a_taken_port(built, clashes):
    [ticket] = clashes(1)
    assert nbval(Master(built, LAB)) == ""
    assert not ticket.exists()


def test_a_kernel_that_never_starts_is_named(built, tmp_path, monkeypatch):
    (tmp_path / "sitecustomize.py").write_text("import os\nos._exit(1)")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    assert f"{LAB}: no kernel would start" in run(built, "build", "--force").stderr
