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
        fault = self.server.fault if self.path == "/labels.csv" else None
        if fault == "hangs up":
            return
        self.send_response(404 if fault == "not found" else 200)
        if fault != "no length":
            self.send_header("Content-Length", str(len(content)))
        self.end_headers()
        self.wfile.write({"cut short": content[:9], "altered": content.lower()}.get(fault, content))

    def log_message(self, *args):
        pass


@pytest.fixture
def publisher(rows, monkeypatch):
    """A loopback server in the publisher's place."""
    table = pd.DataFrame(rows, columns=["patient_id", "text", "cancer_type"])
    server = HTTPServer(("127.0.0.1", 0), Publisher)
    server.files, server.asked, server.fault = {}, [], None
    for name, column in [("REPORTS", "text"), ("LABELS", "cancer_type")]:
        path = f"{name.lower()}.csv"
        content = server.files[f"/{path}"] = table[["patient_id", column]].to_csv(index=False).encode()
        monkeypatch.setattr(
            tcga, name, tcga.Download(path, len(content), hashlib.sha256(content).hexdigest())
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


def test_only_what_the_cache_lacks_or_has_damaged_is_downloaded(here, cli, status, publisher):
    cli("data", "fetch")
    cli("data", "practice")
    (here.root / "data/downloads/labels.csv").write_text("damaged")
    cli("data", "fetch")
    assert publisher.asked == ["/reports.csv", "/labels.csv", "/labels.csv"]
    assert not status()["synthetic"]


@pytest.mark.parametrize(
    ("fault", "cause"),
    [("not found", "404"), ("altered", "checksum"), ("cut short", "broke off"), ("hangs up", "connection")],
)
def test_a_failed_download_leaves_the_corpus_as_it_was(here, cli, status, publisher, fault, cause):
    before, publisher.fault = status(), fault
    result = cli("data", "fetch")
    assert result.exit_code == 1
    assert cause in result.stderr and "course data import" in result.stderr
    assert status() == before
    assert [path.name for path in (here.root / "data/downloads").iterdir()] == ["reports.csv"]


def test_the_label_tables_checksum_is_the_publishers(request):
    content = (request.getfixturevalue("tcga") / "tcga_patient_to_cancer_type.csv").read_bytes()
    assert (len(content), hashlib.sha256(content).hexdigest()) == (tcga.LABELS.size, tcga.LABELS.sha256)
