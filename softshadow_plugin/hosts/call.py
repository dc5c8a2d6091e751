"""A shim's side of one call to the engine."""

from __future__ import annotations

import os
import shutil
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any

from .exchange import (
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

MOST_STARTS = 3
SANDBOX_PATIENCE_SECONDS = 10
FLATPAK_MARK = Path("/.flatpak-info")
_HOSTS_OWN = (
    "PYTHON", "QT_", "QML", "LD_LIBRARY_PATH", "LD_PRELOAD", "DYLD_", "GI_TYPELIB", "GIO_", "GTK_", "GDK_PIXBUF",
    "FONTCONFIG_",
)  # fmt: skip
"""How the variables start with which a host points to its own libraries."""


class Call:
    """Leaving the `with` block deletes the pixels and cancels whatever the engine is still doing for it."""

    def __init__(self, settings: Path) -> None:
        self._settings = read_message(settings)
        self._spool = Spool(Path(self._settings["folder"]))
        self._sandboxed = FLATPAK_MARK.exists()
        self._engine: subprocess.Popen[bytes] | None = None
        self._starts = 0
        self._last_seen = time.monotonic()

    def __enter__(self) -> Call:
        self._spool.prepare()
        self.files = CallFiles(Path(tempfile.mkdtemp(prefix="call-", dir=self._spool.calls)))
        self._alive = hold(self.files.host_lock)
        return self

    def __exit__(self, *_: object) -> None:
        if self._alive:
            self._alive.close()
        shutil.rmtree(self.files.folder, ignore_errors=True)

    def request(self, **fields: Any) -> None:
        # A sandbox's names for the display mean nothing outside it.
        display = None if self._sandboxed else {name: os.environ.get(name) for name in DISPLAY_VARIABLES}
        write_message(self.files.request, display=display, **fields)
        self._keep_engine()

    def send(self, path: Path, strips: Iterable[bytes | memoryview]) -> None:
        with path.open("ab") as file:
            file.writelines(strips)

    def reply(self, show: Callable[[str, float | None], None]) -> dict[str, Any]:
        """Wait for it, calling `show` often with what is being done and, if it has a measure, the share done."""
        progress: dict[str, Any] = {"step": "Starting SoftShadow", "share": None}
        while not self.files.reply.exists():
            with suppress(OSError):
                progress = read_message(self.files.progress)
            show(progress["step"], progress["share"])
            self._keep_engine()
            time.sleep(POLL_SECONDS)
        reply = read_message(self.files.reply)
        if "error" in reply:
            raise HostError(reply["error"])
        return reply

    def _keep_engine(self) -> None:
        starting = self._engine is not None and self._engine.poll() is None
        if starting or held(self._spool.engine_lock) or held(self.files.window_lock):
            self._last_seen = time.monotonic()
        elif self._sandboxed:
            if time.monotonic() - self._last_seen > SANDBOX_PATIENCE_SECONDS:
                raise HostError(
                    "A Flatpak cannot start SoftShadow. Run 'softshadow host --stay' in a terminal and try again."
                )
        elif self._starts < MOST_STARTS:
            self._starts += 1
            self._engine = self._start_engine()
        else:
            raise HostError(f"SoftShadow stopped ({last_line(self._spool.log)}). Run 'softshadow doctor'.")

    def _start_engine(self) -> subprocess.Popen[bytes]:
        command = self._settings["command"]
        if not Path(command[0]).exists():
            raise HostError(f"SoftShadow is no longer at {command[0]}. Run 'softshadow install' for this host again.")
        environment = {name: value for name, value in os.environ.items() if not name.startswith(_HOSTS_OWN)}
        with self._spool.log.open("wb") as log:
            return subprocess.Popen(
                command,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                cwd=Path(command[0]).anchor,
                env={**environment, **self._settings["environment"]},
                start_new_session=True,
                creationflags=NO_CONSOLE,
            )
