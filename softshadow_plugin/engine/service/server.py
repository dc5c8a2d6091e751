"""The warm engine, which answers hosts' calls one after another."""

import math
import os
import shutil
import subprocess
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import softshadow_models
import softshadow_plugin
from softshadow_plugin.core.edit import Edit
from softshadow_plugin.core.job import Job
from softshadow_plugin.core.photo import Photo
from softshadow_plugin.engine.render.relight import Relight
from softshadow_plugin.engine.runtime.networks import Networks
from softshadow_plugin.engine.service.answer import Work, answer
from softshadow_plugin.engine.session import Session
from softshadow_plugin.hosts.exchange import (
    DISPLAY_VARIABLES,
    NO_CONSOLE,
    POLL_SECONDS,
    CallFiles,
    HostError,
    Spool,
    held,
    hold,
    last_line,
    read_message,
    write_message,
)

_ABANDONED_SECONDS = 2
"""A call's folder exists for a moment before its lock does."""


class Server:
    """`window_command`, given a call's folder, shows the app. That runs apart, so other calls need not wait for it.

    `choose` gives the model and the device, which the user may change between calls.
    """

    def __init__(self, spool: Spool, window_command: Sequence[str], choose: Callable[[], tuple[str, str]]) -> None:
        self._spool, self._window_command, self._choose = spool, window_command, choose
        self._installed = _installed()
        self._loaded: dict[tuple[str, str], Networks] = {}
        self._windows: dict[Path, subprocess.Popen[bytes]] = {}

    def serve(self, idle_seconds: float) -> bool:
        """Run until idle, unless another engine is serving. True if it stopped because SoftShadow was upgraded."""
        self._spool.prepare()
        while (lock := hold(self._spool.engine_lock)) is None:
            # It stands by while calls are open, or else systemd would start it again and again.
            if math.isfinite(idle_seconds) and not any(self._spool.calls.iterdir()):
                return False
        with lock:
            last_busy = time.monotonic()
            # Clearing the cache takes the lock's file away, and the next call then starts another engine.
            while time.monotonic() - last_busy < idle_seconds and self._spool.engine_lock.exists():
                self._reap_windows()
                for files in self._waiting():
                    if _installed() != self._installed:
                        return True
                    self._take(files)
                    last_busy = time.monotonic()
                if self._windows:
                    last_busy = time.monotonic()
                time.sleep(2 * POLL_SECONDS)
        return False

    def _waiting(self) -> list[CallFiles]:
        """Calls that nothing is answering. Those of dead hosts are deleted, since they hold photos."""
        waiting = []
        for files in map(CallFiles, self._spool.calls.glob("*")):
            if not held(files.host_lock):
                with suppress(OSError):
                    if time.time() - files.folder.stat().st_mtime > _ABANDONED_SECONDS:
                        shutil.rmtree(files.folder)
            elif files.request.exists() and not (
                files.folder in self._windows or held(files.window_lock) or files.reply.exists()
            ):
                waiting.append(files)
        return waiting

    def _take(self, files: CallFiles) -> None:
        # `answer` tells the host what is wrong with a request.
        with suppress(OSError, ValueError, KeyError, HostError):
            request = read_message(files.request)
            if request["refine"]:
                self._open_window(files, request["display"])
                return
        answer(files, self._remover)

    def _remover(self, job: Job) -> Work:
        job.report("Loading the model")
        choice = self._choose()
        if choice not in self._loaded:
            self._loaded = {choice: Networks.load(*choice, job)}
        networks = self._loaded[choice]

        def remove(photo: Photo, edit: Edit, _title: str) -> tuple[Edit, Relight] | None:
            job.report("Finding shadows")
            session = Session(photo, networks, job)
            relight = session.relight(edit, job)
            # A layer whose opacity has been turned down to 0 is still made.
            whole = relight if edit.strength else session.relight(replace(relight.edit, strength=1), job)
            return None if whole.unchanged else (relight.edit, relight)

        return remove

    def _open_window(self, files: CallFiles, display: dict[str, str | None] | None) -> None:
        """On the host's display, which may not be the one that this engine was started from."""
        environment = {**os.environ, **{name: display.get(name) for name in DISPLAY_VARIABLES if display}}
        with files.window_log.open("wb") as log:
            self._windows[files.folder] = subprocess.Popen(
                [*self._window_command, str(files.folder)],
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                env={name: value for name, value in environment.items() if value is not None},
                creationflags=NO_CONSOLE,
            )

    def _reap_windows(self) -> None:
        for files in [CallFiles(folder) for folder, window in self._windows.items() if window.poll() is not None]:
            del self._windows[files.folder]
            if not (held(files.window_lock) or files.reply.exists()):
                with suppress(OSError):
                    cause = last_line(files.window_log)
                    write_message(files.reply, error=f"SoftShadow's window closed ({cause}). Run 'softshadow doctor'.")


def _installed() -> set[tuple[Path, int]]:
    """Changes whenever the code or the shipped weights do."""
    found = set()
    for package in (softshadow_plugin, softshadow_models):
        for path in Path(package.__path__[0]).rglob("*"):
            if path.suffix in (".py", ".safetensors"):
                with suppress(OSError):
                    found.add((path, path.stat().st_mtime_ns))
    return found
