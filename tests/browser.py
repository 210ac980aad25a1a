"""A real browser and a real Jupyter server, both kept to this machine. Import `page` to use it."""

import contextlib
import json
import os
import re
import secrets
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import pytest

FLAGS = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
]

PROGRAMS = {
    "chromium": ("chromium", "chromium-browser", "google-chrome"),
    "firefox": ("firefox", "firefox-esr"),
}

# JupyterLab would ask the internet for news, updates and extensions.
SERVER_CONFIG = {
    "LabApp": {
        "news_url": None,
        "check_for_updates_class": "jupyterlab.NeverCheckForUpdate",
        "extension_manager": "readonly",
    },
    "ServerApp": {"jpserver_extensions": {"jupyter_lsp": False}},  # It would run npm to look for tools.
}
# jsonschema would spend seconds on a grammar that Jupyter does not use.
START_SERVER = (
    "import runpy, sys; sys.modules['rfc3987_syntax'] = None; "
    "runpy.run_module(sys.argv.pop(1), run_name='__main__')"
)
REMOTE = re.compile(r"^https?://(?!127\.0\.0\.1(:\d+)?/)")


def _launch(driver, kind, **options):
    if kind == "chromium":
        return driver.chromium.launch(args=FLAGS, **options)
    settings = {
        "network.dns.disabled": True,
        "browser.download.dir": options["downloads_path"],
        "browser.download.folderList": 2,
        "browser.download.alwaysOpenPanel": False,  # It would take the next key.
        "browser.download.panel.shown": True,
    }
    return driver.firefox.launch(channel="moz-firefox", firefox_user_prefs=settings, **options)


@contextlib.contextmanager
def open_page(width=1280, height=900, kind="chromium"):
    """A Playwright page. Requests to other hosts are refused and listed in `page.refused`."""
    playwright = pytest.importorskip("playwright.sync_api", reason="Playwright is not installed")
    if not (program := next(filter(None, map(shutil.which, PROGRAMS[kind])), None)):
        pytest.skip(f"no {kind} on the PATH")
    with tempfile.TemporaryDirectory() as downloads, playwright.sync_playwright() as driver:
        browser = _launch(driver, kind, executable_path=program, downloads_path=downloads)
        browser.downloads = Path(downloads)
        try:
            page = browser.new_page(viewport={"width": width, "height": height})
            page.set_default_timeout(120_000)
            page.refused = []
            page.context.route(REMOTE, lambda route: (page.refused.append(route.request.url), route.abort()))
            yield page
        finally:
            browser.close()


@pytest.fixture
def page():
    with open_page() as opened:
        yield opened


@contextlib.contextmanager
def jupyter_server(folder, *options, app="jupyter_server"):
    """Serves `folder` on a free loopback port. Yields a function from a path to its full address."""
    token = secrets.token_hex(8)
    with tempfile.TemporaryDirectory() as home, open(Path(home, "log"), "w+") as log:
        homes = {f"JUPYTER_{name}_DIR": f"{home}/{name}" for name in ("RUNTIME", "CONFIG", "DATA")}
        Path(home, "CONFIG").mkdir()
        Path(home, "CONFIG", "jupyter_server_config.json").write_text(json.dumps(SERVER_CONFIG))
        command = [sys.executable, "-c", START_SERVER, app, "--no-browser", "--allow-root"]
        server = subprocess.Popen(
            [*command, "--ip=127.0.0.1", "--port=0", *options],
            cwd=folder,
            env=os.environ | homes | {"JUPYTER_TOKEN": token},
            stdout=log,
            stderr=log,
        )
        try:
            port = _wait_for_port(server, Path(home, "RUNTIME"), Path(home, "log"))
            yield lambda path: f"http://127.0.0.1:{port}/{path}{'&' if '?' in path else '?'}token={token}"
        finally:
            server.terminate()
            try:
                server.wait(30)
            except subprocess.TimeoutExpired:
                server.kill()
                server.wait()


def _wait_for_port(server, runtime, log):
    deadline = time.monotonic() + 300
    while server.poll() is None and time.monotonic() < deadline:
        with contextlib.suppress(StopIteration, ValueError):
            port = json.loads(next(runtime.glob("jpserver-*.json")).read_text())["port"]
            if "is running at" in log.read_text():
                return port
        time.sleep(0.2)
    raise AssertionError(f"Jupyter did not start:\n{log.read_text()}")
