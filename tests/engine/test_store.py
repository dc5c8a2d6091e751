"""The download, against a server on this machine."""

import hashlib
import os
import threading
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path
from socketserver import StreamRequestHandler, TCPServer

import numpy as np
import pytest

from softshadow_models.bases import BASES, Base
from softshadow_models.checkpoint import ModelInfo
from softshadow_plugin.core.errors import Cancelled, ModelError
from softshadow_plugin.core.job import Job
from softshadow_plugin.engine.runtime import store
from softshadow_plugin.engine.terminal import terminal_job

WEIGHTS = np.random.default_rng(0).bytes(600_000)
BASE = Base("maker/model", "main", "model.safetensors", len(WEIGHTS), hashlib.sha256(WEIGHTS).hexdigest())


class Hub(BaseHTTPRequestHandler):
    def do_GET(self):
        server = self.server
        start = int(self.headers.get("Range", "bytes=0-")[6:-1]) if server.ranges else 0
        server.starts.append(start)
        self.send_response(206 if start else 200)
        self.send_header("Content-Length", str(len(server.body) - start))
        self.end_headers()
        self.wfile.write(server.body[start : server.cut])

    def log_message(self, *_):
        pass


@pytest.fixture
def hub(tmp_path, monkeypatch):
    with HTTPServer(("127.0.0.1", 0), Hub) as server:
        server.body, server.cut, server.ranges, server.starts = WEIGHTS, None, True, []
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        monkeypatch.setenv("HF_ENDPOINT", f"http://127.0.0.1:{server.server_port}")
        for name in [name for name in os.environ if name.lower().endswith("_proxy") or name == "HF_HUB_OFFLINE"]:
            monkeypatch.delenv(name)
        monkeypatch.setenv(store.CACHE_VARIABLE, str(tmp_path))
        monkeypatch.delenv(store.BASE_VARIABLE, raising=False)
        yield server
        server.shutdown()


def test_it_downloads_once_with_a_progress_bar(hub, capsys):
    with terminal_job() as job:
        assert store.base_weights(BASE, job).read_bytes() == WEIGHTS
    assert "Downloading the model: 100%" in capsys.readouterr().err
    assert store.base_weights(BASE).read_bytes() == WEIGHTS
    assert hub.starts == [0]


@pytest.mark.parametrize("ranges", [True, False])
def test_a_broken_download_resumes_if_the_server_can(hub, ranges):
    hub.cut, hub.ranges = 250_000, ranges
    with pytest.raises(ModelError, match="run again to resume"):
        store.base_weights(BASE)
    hub.cut = None
    assert store.base_weights(BASE).read_bytes() == WEIGHTS
    assert hub.starts == [0, 250_000 * ranges]


def test_a_cancelled_download_resumes(hub):
    job = Job(lambda *_: job.cancel())
    with pytest.raises(Cancelled):
        store.base_weights(BASE, job)
    assert store.base_weights(BASE).read_bytes() == WEIGHTS
    assert hub.starts[1] > 0


def test_two_bases_show_as_one_download(hub, monkeypatch):
    for name in ("maker/first", "maker/second"):
        monkeypatch.setitem(BASES, name, replace(BASE, repository=name))
    reports = []
    info = ModelInfo("", 0, 0, "maker/first", second_base="maker/second")
    paths = store.bases_of(info, Job(lambda _, done, total: reports.append((done, total))))
    assert len(set(paths)) == 2
    assert reports == sorted(reports) and {total for _, total in reports} == {reports[-1][0]} == {2 * BASE.size}


class Socks(StreamRequestHandler):
    """Agrees to a SOCKS 5 request for an IPv4 address, and then answers as the hub would."""

    def handle(self):
        self.rfile.read(3)
        self.wfile.write(self.server.greeting)
        if self.rfile.read(10):
            self.wfile.write(b"\5\0\0\1" + bytes(6))
            while self.rfile.readline().strip():
                pass
            self.wfile.write(b"HTTP/1.1 200 OK\r\nContent-Length: %d\r\n\r\n%s" % (BASE.size, WEIGHTS))


@pytest.fixture
def proxy(hub):
    with TCPServer(("127.0.0.1", 0), Socks) as server:
        server.greeting, server.address = b"\5\0", f"127.0.0.1:{server.server_address[1]}"
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()


def test_it_downloads_through_a_socks_proxy(hub, proxy, monkeypatch):
    monkeypatch.setenv("ALL_PROXY", f"socks5://{proxy.address}")
    assert store.base_weights(BASE).read_bytes() == WEIGHTS
    assert hub.starts == []


@pytest.mark.parametrize("url", ["socks5://{}", "socks4://{}", "http://{}x"])
def test_a_proxy_that_cannot_be_used_gives_one_line(proxy, monkeypatch, url):
    proxy.greeting = b"this is no proxy"
    monkeypatch.setenv("ALL_PROXY", url.format(proxy.address))
    with pytest.raises(ModelError, match=r"^cannot download.*check any proxy.*$"):
        store.base_weights(BASE)


def test_offline_says_what_to_do(hub, monkeypatch):
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    with pytest.raises(ModelError, match=f"Connect to the internet.*{store.BASE_VARIABLE}"):
        store.base_weights(BASE)


def test_a_corrupt_download_is_never_used(hub):
    hub.body = WEIGHTS[::-1]
    with pytest.raises(ModelError, match=r"corrupt.*run again"):
        store.base_weights(BASE)
    hub.body = WEIGHTS
    store.base_weights(BASE).write_bytes(b"spoiled later")
    assert store.base_weights(BASE).read_bytes() == WEIGHTS


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs /dev/full")
def test_a_full_disk_says_what_to_do(hub, tmp_path):
    (tmp_path / "maker--model--model.safetensors.partial").symlink_to("/dev/full")
    with pytest.raises(ModelError, match=f"disk is full.*{store.CACHE_VARIABLE}"):
        store.base_weights(BASE)


def test_a_named_folder_is_verified_and_nothing_is_downloaded(hub, tmp_path, monkeypatch):
    monkeypatch.setenv(store.BASE_VARIABLE, str(tmp_path))
    path = tmp_path / BASE.filename
    with pytest.raises(ModelError, match="is missing; save https"):
        store.base_weights(BASE)
    path.write_bytes(WEIGHTS[:-1])
    with pytest.raises(ModelError, match="wrong checksum"):
        store.base_weights(BASE)
    path.write_bytes(WEIGHTS)
    assert store.base_weights(BASE) == path
    assert hub.starts == []
