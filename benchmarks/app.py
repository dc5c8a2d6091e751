"""Times the app as a user meets it: `xvfb-run -a -s "-screen 0 1920x1080x24" python benchmarks/app.py`.

Each run launches the real command in a new process, and sends its window mouse events.
"""

import argparse
import compileall
import json
import math
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from importlib import import_module
from itertools import pairwise
from pathlib import Path
from typing import Any

DRAG_SECONDS = 1.5
MOUSE_MS = 8
CLICKS = ((0.27, 0.4), (0.75, 0.62), (0.3, 0.45), (0.72, 0.58), (0.24, 0.35), (0.78, 0.66))


class Driver:
    def __init__(self, launched: float) -> None:
        from PyQt6.QtCore import Qt, QTimer
        from PyQt6.QtWidgets import QApplication, QMainWindow

        self.window: Any = next(each for each in QApplication.topLevelWidgets() if isinstance(each, QMainWindow))
        self.canvas, self.launched = self.window.canvas, launched
        self.figures: dict[str, float] = {}
        self.frames: list[tuple[float, Any, Any]] = []
        """For each paint: its time, the edit whose result it shows, and the pointer's place."""
        self.canvas.painted.connect(self._note_frame)
        self._beat, self._stall = time.time(), 0.0
        self._heart = QTimer(timerType=Qt.TimerType.PreciseTimer, timeout=self._note_beat)
        self._heart.start(5)

    def run(self, only_open: bool) -> None:
        window, figures = self.window, self.figures
        self.until(window.windowHandle().isExposed)
        figures["window, s"] = time.time() - self.launched
        self._beat, self._stall = time.time(), 0
        figures["first result, s"] = self.shown() - self.launched
        self.note_stall("opening")
        if not only_open:
            self.edit()
            self.export()
        from measuring import peak_megabytes

        figures["peak memory, MB"] = peak_megabytes(os.getpid()) + peak_megabytes(window.model.process.pid)
        print(json.dumps(figures), flush=True)
        window.files.expendable = window.document.edit
        window.close()

    def edit(self) -> None:
        window, figures = self.window, self.figures
        figures["click to picture, ms"] = 1000 * statistics.median(self.click(n) for n in range(len(CLICKS)))
        window.commands.reset.trigger()
        for key, name in (("E", "erase"), ("B", "brush")):
            next(each for each in window.commands.tools.values() if each.shortcut().toString() == key).trigger()
            frames = self.drag(self.canvas, self.on_photo)
            figures[f"{name}, frames a second"] = changes([pointer for *_, pointer in frames]) / DRAG_SECONDS
            figures[f"{name}, relit pictures a second"] = changes([shown for _, shown, _ in frames]) / DRAG_SECONDS
        for name in window.panel.light:
            figures[f"{name}, pictures a second"] = self.slide(name)
        window.commands.actual.trigger()
        figures["strength at 100%, pictures a second"] = self.slide("strength")
        list(window.commands.tools.values())[-1].trigger()
        frames = self.drag(self.canvas, lambda t: self.canvas.rect().center() + self.circle(t, 250))
        figures["panning at 100%, frames a second"] = changes([pointer for *_, pointer in frames]) / DRAG_SECONDS
        self.note_stall("editing")

    def export(self) -> None:
        from PyQt6.QtWidgets import QFileDialog

        self.window.exports.flat.trigger()
        dialog = self.window.findChild(QFileDialog)
        dialog.setOption(QFileDialog.Option.DontConfirmOverwrite)
        dialog.accept()
        assert self.window.exports.lane.busy
        self._beat, self._stall = time.time(), 0
        self.until(lambda: not self.window.exports.lane.busy)
        self.note_stall("exporting")

    def until(self, condition: Callable[[], object]) -> None:
        from PyQt6.QtCore import QEventLoop, QTimer

        loop = QEventLoop()
        check = QTimer(timeout=lambda: condition() and loop.quit())
        check.start(4)
        loop.exec()
        check.stop()

    def shown(self) -> float:
        """When the result of the present edit was first painted."""

        def found() -> float | None:
            document = self.window.document
            return next((at for at, shown, _ in self.frames if shown and shown == document.edit), None)

        self.until(found)
        return found() or 0

    def rest(self) -> None:
        self.until(lambda: not (self.window.document.lane.busy or self.canvas.pictures.busy))
        self.frames.clear()

    def click(self, number: int) -> float:
        """Remove and Keep take turns, each from the automatic result, so that every click runs the networks."""
        from PyQt6.QtCore import Qt
        from PyQt6.QtTest import QTest

        self.window.commands.reset.trigger()
        self.rest()
        button = Qt.MouseButton.RightButton if number % 2 else Qt.MouseButton.LeftButton
        start = time.time()
        QTest.mouseClick(self.canvas, button, pos=self.canvas.viewport.point(*CLICKS[number]).toPoint())
        return self.shown() - start

    def drag(self, widget: Any, path: Callable[[float], Any]) -> list[tuple[float, Any, Any]]:
        from PyQt6.QtCore import Qt, QTimer
        from PyQt6.QtTest import QTest

        self.rest()
        start = time.time()
        QTest.mousePress(widget, Qt.MouseButton.LeftButton, pos=path(0))
        hand = QTimer(timerType=Qt.TimerType.PreciseTimer)
        hand.timeout.connect(lambda: QTest.mouseMove(widget, path((time.time() - start) / DRAG_SECONDS)))
        hand.start(MOUSE_MS)
        self.until(lambda: time.time() > start + DRAG_SECONDS)
        hand.stop()
        frames = [frame for frame in self.frames if frame[0] <= start + DRAG_SECONDS]
        QTest.mouseRelease(widget, Qt.MouseButton.LeftButton, pos=path(1))
        return frames

    def slide(self, name: str) -> float:
        from PyQt6.QtCore import QPoint

        bar = self.window.panel.light[name].bar
        start = 8 + (bar.width() - 16) * (bar.value() - bar.minimum()) / (bar.maximum() - bar.minimum())
        reach = (bar.width() / 2 - 10) * (-1 if start > bar.width() / 2 else 1)
        frames = self.drag(bar, lambda t: QPoint(round(start + reach * abs(math.sin(1.5 * math.pi * t))), 10))
        return changes([shown for _, shown, _ in frames]) / DRAG_SECONDS

    def on_photo(self, t: float) -> Any:
        return self.canvas.viewport.point(0.35, 0.45).toPoint() + self.circle(t, 130)

    @staticmethod
    def circle(t: float, radius: float) -> Any:
        from PyQt6.QtCore import QPoint

        return QPoint(round(radius * math.cos(5 * t)), round(radius * math.sin(5 * t)))

    def note_stall(self, during: str) -> None:
        self._note_beat()
        self.figures[f"longest stall while {during}, ms"], self._stall = 1000 * self._stall, 0

    def _note_frame(self) -> None:
        outcome = self.canvas.pictures and self.canvas.pictures.shown
        self.frames.append((time.time(), outcome and outcome.edit, self.canvas.pointer))

    def _note_beat(self) -> None:
        last, self._beat = self._beat, time.time()
        self._stall = max(self._stall, self._beat - last)


def changes(values: list[Any]) -> int:
    return sum(before != after for before, after in pairwise(values))


def drive(photo: str, launched: float, only_open: bool) -> None:
    from softshadow_gui import app
    from softshadow_plugin.cli.main import main

    application = app.application

    @contextmanager
    def driven() -> Iterator[None]:
        with application():
            from PyQt6.QtCore import QTimer

            QTimer.singleShot(0, lambda: Driver(launched).run(only_open))
            yield

    app.application = driven
    main([photo])


def launch(photo: Path, only_open: bool = False) -> dict[str, float]:
    from softshadow_gui.state.settings import FOLDER_VARIABLE

    command = [sys.executable, __file__, "--drive", str(photo), str(time.time()), str(only_open)]
    variables = os.environ | {FOLDER_VARIABLE: str(photo.parent)}
    return json.loads(subprocess.check_output(command, env=variables, timeout=300))


def make_photo(path: Path, megapixels: float) -> None:
    from PIL import Image

    sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
    import scenes

    height = round(math.sqrt(megapixels * 1e6 / 1.5))
    Image.fromarray(scenes.pair(1500, 1000)[0]).resize((height * 3 // 2, height)).save(path, quality=95)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--megapixels", type=float, default=24)
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("--drive", nargs=3, help=argparse.SUPPRESS)
    args = parser.parse_args()
    if args.drive:
        drive(args.drive[0], float(args.drive[1]), args.drive[2] == "True")
        return
    from softshadow_plugin.engine.runtime.networks import Networks

    Networks()  # so that no run includes the download
    for package in ("softshadow_gui", "softshadow_plugin", "softshadow_models"):
        compileall.compile_dir(import_module(package).__path__[0], quiet=1)  # as pip does
    with tempfile.TemporaryDirectory() as folder:
        make_photo(photo := Path(folder, "photo.jpg"), args.megapixels)
        runs = [launch(photo) for _ in range(args.runs)]
    print(f"{args.megapixels:g} MP, {os.cpu_count()} cores: median (least to most) of {args.runs} runs")
    for name in runs[0]:
        values = [run[name] for run in runs]
        print(f"{name:42}{statistics.median(values):7.3g}  ({min(values):.3g} to {max(values):.3g})")


if __name__ == "__main__":
    main()
