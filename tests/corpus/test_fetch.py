import contextlib
import hashlib
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pandas as pd
import pytest

from course.corpus import tcga


class Publisher(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.asked.append(self.path)
        content = self.server.files[self.path]
        fault = self.server.fault if self.path == self.server.faulty else None
        if fault == "hangs up":
            return
        self.send_response(404 if fault == "not found" else 200)
        if fault not in ("no length", "endless"):
            self.send_header("Content-Length", str(len(content)))
        self.end_headers()
        self.wfile.write({"cut short": content[:9], "altered": content.lower()}.get(fault, content))
        with contextlib.suppress(ConnectionError):
            while fault == "endless":
                self.wfile.write(bytes(2**16))

    def log_message(self, *args):
        pass


@pytest.fixture
def publisher(rows, monkeypatch):
    """A loopback server in the publisher's place."""
    table = pd.DataFrame(rows, columns=["patient_id", "text", "cancer_type"])
    server = HTTPServer(("127.0.0.1", 0), Publisher)
    server.files, server.asked, server.fault = {}, [], None
    server.faulty = "/labels.csv"
    sites = pd.DataFrame({"TSS Code": table["patient_id"].str[5:7], "Source Site": table["cancer_type"]})
    files = {"REPORTS": table[["patient_id", "text"]], "LABELS": table[["patient_id", "cancer_type"]]}
    for name, columns in {**files, "SITES": sites}.items():
        content = server.files[f"/{name.lower()}.csv"] = columns.to_csv(index=False).encode()
        # The site table has an address of its own.
        path = (
            f"http://127.0.0.1:{server.server_port}/sites.csv" if name == "SITES" else f"{name.lower()}.csv"
        )
        monkeypatch.setattr(
            tcga, name, tcga.PublishedFile(path, len(content), hashlib.sha256(content).hexdigest())
        )
    monkeypatch.setattr(tcga, "PUBLISHER", f"http://127.0.0.1:{server.server_port}/")
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
    yield server
    server.shutdown()
    server.server_close()


@pytest.mark.parametrize("fault", [None, "no length"])
def test_fetch_shows_progress_and_switches(cli, status, publisher, fault):
    publisher.fault = fault
    result = cli("data", "fetch")
    assert result.exit_code == 0
    assert "Downloading reports.csv" in result.stderr and "100%" in result.stderr
    assert sum(pile["reports"] for pile in status()["piles"].values()) == 20
    assert "10 sites belong to 2 institutions" in result.stdout


def test_only_what_the_cache_lacks_or_has_damaged_is_downloaded(here, cli, status, publisher):
    cli("data", "fetch")
    cli("data", "practice")
    (here.root / "data/downloads/labels.csv").write_text("damaged")
    cli("data", "fetch")
    assert publisher.asked == ["/reports.csv", "/labels.csv", "/sites.csv", "/labels.csv"]
    assert not status()["synthetic"]


@pytest.mark.parametrize(
    ("fault", "cause"),
    [
        ("not found", "404"),
        ("altered", "checksum"),
        ("cut short", "broke off"),
        ("hangs up", "connection"),
        ("endless", "checksum"),
    ],
)
def test_a_failed_download_leaves_the_corpus_as_it_was(here, cli, status, publisher, fault, cause):
    before, publisher.fault = status(), fault
    result = cli("data", "fetch")
    assert result.exit_code == 1
    assert cause in result.stderr and "course data import" in result.stderr
    assert status() == before
    assert [path.name for path in (here.root / "data/downloads").iterdir()] == ["reports.csv"]


@pytest.mark.parametrize("fault", ["not found", "altered"])
def test_the_reports_are_used_without_a_site_table_that_fails(cli, status, publisher, fault):
    publisher.fault, publisher.faulty = fault, "/sites.csv"
    result = cli("data", "fetch")
    assert "sites.csv" in result.stderr and "no site table" in result.stdout
    first, publisher.fault = status(), None
    assert not first["synthetic"]
    assert "2 institutions" in cli("data", "fetch").stdout and status() == first


@pytest.mark.parametrize("file", [tcga.LABELS, tcga.SITES])
def test_a_tables_checksum_is_the_publishers(request, file):
    content = (request.getfixturevalue("tcga") / file.path.rpartition("/")[2]).read_bytes()
    assert (len(content), hashlib.sha256(content).hexdigest()) == (file.size, file.sha256)
