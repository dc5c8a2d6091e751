"""Starts Qt, or says in one line why it cannot start."""

import ctypes
import os
import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

from softshadow_plugin.core.errors import SoftShadowError

if TYPE_CHECKING:
    from PyQt6.QtCore import QCoreApplication, QMessageLogContext, QtMsgType

M_TRIM_THRESHOLD, M_TOP_PAD, M_MMAP_THRESHOLD = -1, -2, -3
WITHOUT_WINDOW = "'softshadow remove' works without a window"


@contextmanager
def application() -> Iterator[None]:
    """Qt is ready inside the block."""
    _started()
    _reuse_memory()
    # Python cannot see Ctrl+C while Qt waits for events. The autosave keeps any unsaved work.
    interrupt = signal.signal(signal.SIGINT, signal.SIG_DFL)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, interrupt)


def _reuse_memory() -> None:
    """glibc returns each picture's memory to the system at once, and faulting it in again halves a slider's rate."""
    if sys.platform == "linux" and hasattr(libc := ctypes.CDLL(None), "mallopt"):
        for option, megabytes in ((M_TRIM_THRESHOLD, 256), (M_TOP_PAD, 64), (M_MMAP_THRESHOLD, 32)):
            libc.mallopt(option, megabytes << 20)


@cache
def _started() -> "QCoreApplication":
    if sys.platform == "linux" and not any(map(os.environ.get, ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM"))):
        raise SoftShadowError(f"the app needs a display, and there is none; {WITHOUT_WINDOW}")
    try:
        from PyQt6.QtCore import qInstallMessageHandler
        from PyQt6.QtGui import QColorSpace, QSurfaceFormat
        from PyQt6.QtWidgets import QApplication
    except ImportError as error:
        raise SoftShadowError(_lacking(error)) from error
    if running := QApplication.instance():
        return running
    surface = QSurfaceFormat.defaultFormat()
    surface.setColorSpace(QColorSpace(QColorSpace.NamedColorSpace.SRgb))  # macOS then matches it to the display
    QSurfaceFormat.setDefaultFormat(surface)
    QApplication.setApplicationName("SoftShadow")
    QApplication.setDesktopFileName("softshadow")
    qInstallMessageHandler(_exit_if_fatal)
    app = QApplication(["softshadow"])
    qInstallMessageHandler(None)
    return app


def _lacking(error: Exception) -> str:
    return f"the app cannot load a library that it needs ({error}); install it. {WITHOUT_WINDOW}"


def _exit_if_fatal(kind: "QtMsgType", _: "QMessageLogContext", message: str | None) -> None:
    """Qt aborts when this returns, and blames xcb-cursor whichever library is missing."""
    from PyQt6.QtCore import QLibraryInfo, QtMsgType

    if kind != QtMsgType.QtFatalMsg:
        return
    display = os.environ.get("WAYLAND_DISPLAY") or os.environ.get("DISPLAY")
    cause = f"the app cannot open {f'the display {display}' if display else 'a window'}; {WITHOUT_WINDOW}"
    if sys.platform == "linux":
        try:
            ctypes.CDLL(str(Path(QLibraryInfo.path(QLibraryInfo.LibraryPath.PluginsPath), "platforms", "libqxcb.so")))
        except OSError as error:
            cause = _lacking(error)
    print(f"softshadow: {cause}", file=sys.stderr, flush=True)
    os._exit(1)
