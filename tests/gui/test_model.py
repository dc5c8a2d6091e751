import os
import signal
import threading
import time
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from scenes import LIT, SHADOWS
from softshadow_plugin.engine.runtime.store import BASE_VARIABLE, CACHE_VARIABLE


class Hub(BaseHTTPRequestHandler):
    """Sends the start of a model slowly, and refuses to resume."""

    def do_GET(self):
        self.send_response(503 if "Range" in self.headers else 200)
        self.end_headers()
        with suppress(OSError):
            for _ in range(0 if "Range" in self.headers else 600):
                self.wfile.write(bytes(100_000))
                time.sleep(0.05)

    def log_message(self, *_):
        pass


@pytest.fixture
def hub():
    with ThreadingHTTPServer(("127.0.0.1", 0), Hub) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


def test_the_first_run_shows_the_download_with_cancel_and_retry(launch, photo, hub, tmp_path, monkeypatch):
    with monkeypatch.context() as patch:
        for name, value in ((CACHE_VARIABLE, str(tmp_path)), ("HF_ENDPOINT", hub), ("no_proxy", "127.0.0.1")):
            patch.setenv(name, value)
        for name in (BASE_VARIABLE, "HF_HUB_OFFLINE"):
            patch.delenv(name, raising=False)
        user = launch(own_process=True)
        user.window.open(photo)
        user.until(lambda: user.banner("model").progress.value() > 0 and user.window.document)
        assert "Downloading" in user.banner("model").text.text()
        user.banner("model").buttons["Cancel"].click()
        user.until(lambda: not user.window.model.process.alive)
        assert user.sees(SHADOWS[0]) < 0.75 * user.sees(LIT) and not user.window.exports.flat.isEnabled()
        user.banner("model").buttons["Resume"].click()
        user.until(lambda: "cannot download" in user.banner("model").text.text())
    user.banner("model").buttons["Try Again"].click()
    assert user.sees(SHADOWS[0]) > 0.85 * user.sees(LIT) and not user.window.banners.shown


def test_a_crash_of_the_networks_loses_no_work(launch, photo):
    user = launch(own_process=True).open(photo)
    os.kill(user.window.model.process.pid, signal.SIGTERM)
    user.keys("K")
    user.click(SHADOWS[0])
    assert "stopped unexpectedly" in user.banner("model").text.text()
    user.banner("model").buttons["Try Again"].click()
    assert user.sees(SHADOWS[0]) < 0.75 * user.sees(LIT)


def test_a_papers_checkpoint_works_in_the_window(launch, photo, paper_checkpoint):
    user = launch(own_process=True, model=str(paper_checkpoint)).open(photo)
    lifted = user.sees(SHADOWS[0])
    user.keys("K")
    user.click(SHADOWS[0])
    assert lifted > 1.15 * user.sees(SHADOWS[0])
    assert not user.window.banners.shown
