import json

import pytest
from click.testing import CliRunner

from course.cli import main
from course.folder import Course


@pytest.fixture
def here(tmp_path, monkeypatch):
    """An empty course, which is also the working directory."""
    root = tmp_path / "my course"
    root.mkdir()
    (root / "course.toml").write_text("format = 1\n")
    monkeypatch.chdir(root)
    monkeypatch.delenv("HELD_OUT_CORPUS", raising=False)
    monkeypatch.delenv("HELD_OUT_DATA", raising=False)
    return Course(root)


@pytest.fixture
def cli(here):
    return lambda *words: CliRunner().invoke(main, [str(word) for word in words], catch_exceptions=False)


@pytest.fixture
def status(cli):
    return lambda: json.loads(cli("data", "status", "--json").stdout)


@pytest.fixture
def rows():
    """Twenty synthetic reports, two a site, with what troubles a CSV reader."""
    sites = ["NA", "06", "1E", "AB", "AC", "AD", "B0", "B1", "B2", "B3"]
    return [
        [
            f"TCGA-{sites[number % 10]}-Z{number:03}",
            f'Synthetic report {number}; "quoted", 3 µm, café\nsecond line',
            ["KIRC", "LUAD"][number % 2],
        ]
        for number in range(20)
    ]
