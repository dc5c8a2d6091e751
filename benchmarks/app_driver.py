"""The hand that works the app's window for `app.py`, and what it measures."""

import json
import math
import os
import statistics
import time
from collections.abc import Callable, Iterator
from itertools import pairwise
from typing import Any, NamedTuple

from PyQt6.QtCore import QEventLoop, QPoint, Qt, QTimer
from PyQt6.QtTest import QTest
from PyQt6.QtWidgets import QApplication, QDialog, QMainWindow

DRAG_SECONDS = 1.5
MOUSE_MS = 8
CLICKS = ((0.27, 0.4), (0.75, 0.62), (0.3, 0.45), (0.72, 0.58), (0.24, 0.35), (0.78, 0.66))
EDGE = (0.42, 0.42)
"""On the edge of a shadow. Strokes circle it, and 100% looks at it."""
STROKE_RADIUS = 100
"""On the screen. A stroke goes most of the way round such a circle, some 500 pixels."""
LEFT, RIGHT = Qt.MouseButton.LeftButton, Qt.MouseButton.RightButton


class Frame(NamedTuple):
    time: float
    edit: Any
    """The edit whose result it shows."""
    final: bool
    pointer: Any


class Driver:
    def __init__(self, launched: float) -> None:
        self.window: Any = next(each for each in QApplication.topLevelWidgets() if isinstance(each, QMainWindow))
        self.canvas, self.launched = self.window.canvas, launched
        self.figures: dict[str, float] = {}
        self.frames: list[Frame] = []
        self.released = 0.0
        self.canvas.painted.connect(self._note_frame)
        self._beat, self._stall = time.time(), 0.0
        self._heart = QTimer(timerType=Qt.TimerType.PreciseTimer, timeout=self._note_beat)
        self._heart.start(5)

    def run(self, only: list[str] | None) -> None:
        window, figures = self.window, self.figures
        self.until(window.windowHandle().isExposed)
        figures["window, s"] = time.time() - self.launched
        self._beat, self._stall = time.time(), 0
        figures["first result, s"] = self.shown() - self.launched
        self.note_stall("opening")
        if only is None:
            self.edit()
            self.export()
        elif only:
            for view, name in ((view, name) for view in self.views() for name in only):
                self.paint(name, view)
        from measuring import peak_megabytes

        figures["peak memory, MB"] = peak_megabytes(os.getpid()) + peak_megabytes(window.model.process.pid)
        print(json.dumps(figures), flush=True)
        window.workspace.give_up()
        window.close()

    def edit(self) -> None:
        window, canvas, figures = self.window, self.canvas, self.figures
        for tool, name in (("Remove", "click"), ("Switch", "switch")):
            window.commands.tools[tool].trigger()
            times = [self.click(at, RIGHT if n % 2 and tool == "Remove" else LEFT) for n, at in enumerate(CLICKS)]
            figures[f"{name} to picture, ms"] = 1000 * statistics.median(times)
        for view in self.views():
            for name in window.commands.tools:
                self.paint(name, view)
            for name in window.panel.adjustments.sliders:
                self.slide(name, f"{view}: {name}")
            window.document.choose(window.document.shadow_at(*CLICKS[0]))
            self.slide("strength", f"{view}: one shadow's strength")
            window.document.choose(None)
        window.commands.tools["Move"].trigger()
        frames, _ = self.drag(canvas, lambda t: canvas.rect().center() + circle(t, 250))
        figures["100%: panning, frames a second"] = rate([frame.pointer for frame in frames])
        self.note_stall("editing")

    def views(self) -> Iterator[str]:
        yield "whole photo"
        self.canvas.zoom_by(1 / self.canvas.viewport.zoom, self.canvas.viewport.point(*EDGE))
        yield "100%"

    def export(self) -> None:
        lane = self.window.exporter.lane
        self.window.exports.flat.trigger()
        dialog = self.window.findChild(QDialog)
        dialog.name.setText(f"export {os.getpid()}")
        dialog.accept()
        assert lane.busy
        self._beat, self._stall = time.time(), 0
        self.until(lambda: not lane.busy)
        self.note_stall("exporting")

    def until(self, condition: Callable[[], object]) -> None:
        loop = QEventLoop()
        check = QTimer(timeout=lambda: condition() and loop.quit())
        check.start(4)
        loop.exec()
        check.stop()

    def shown(self) -> float:
        """When the final result of the present edit was first painted."""

        def found() -> float | None:
            assert "engine" not in self.window.banners.shown, self.window.banners.shown["engine"].text.text()
            return next(
                (each.time for each in self.frames if each.final and each.edit == self.window.document.edit), None
            )

        self.until(found)
        return found() or 0

    def start_afresh(self) -> None:
        self.window.commands.reset.trigger()
        self.until(lambda: not (self.window.document.lane.busy or self.canvas.pictures.busy))
        self.frames.clear()

    def click(self, at: tuple[float, float], button: Qt.MouseButton) -> float:
        """From the automatic result, so that nothing is remembered from the last click."""
        self.start_afresh()
        start = time.time()
        QTest.mouseClick(self.canvas, button, pos=self.canvas.viewport.point(*at).toPoint())
        return self.shown() - start

    def drag(self, widget: Any, path: Callable[[float], QPoint]) -> tuple[list[Frame], float]:
        """The frames that were painted meanwhile, and the processor's seconds."""
        self.start_afresh()
        start, used = time.time(), time.process_time()
        QTest.mousePress(widget, LEFT, pos=path(0))
        hand = QTimer(timerType=Qt.TimerType.PreciseTimer)
        hand.timeout.connect(lambda: QTest.mouseMove(widget, path((time.time() - start) / DRAG_SECONDS)))
        hand.start(MOUSE_MS)
        self.until(lambda: time.time() > start + DRAG_SECONDS)
        hand.stop()
        frames, used = (
            [frame for frame in self.frames if frame.time <= start + DRAG_SECONDS],
            time.process_time() - used,
        )
        self.frames.clear()
        self.released = time.time()
        QTest.mouseRelease(widget, LEFT, pos=path(1))
        return frames, used

    def paint(self, name: str, view: str) -> None:
        self.window.commands.tools[name].trigger()
        tool, middle = self.canvas.toolbox.tool, self.canvas.viewport.point(*EDGE).toPoint()
        if not tool.brush:
            return
        # A stroke gains a point only every few pixels, so a slow hand would ask for few pictures.
        laps = 2.5 if tool.gesture.live else 1
        frames, used = self.drag(self.canvas, lambda t: middle + circle(laps * t, STROKE_RADIUS))
        if tool.gesture.live:
            self.note_pictures(f"{view}: {name}", frames, used)
        else:
            self.figures[f"{view}: {name}'s trail, frames a second"] = rate([frame.pointer for frame in frames])
        self.figures[f"{view}: {name}, release to final picture, ms"] = 1000 * (self.shown() - self.released)

    def slide(self, slider: str, name: str) -> None:
        self.start_afresh()
        bar = self.window.panel.adjustments.sliders[slider].bar
        start = 8 + (bar.width() - 16) * (bar.value() - bar.minimum()) / (bar.maximum() - bar.minimum())
        reach = bar.width() / 2 - 10
        self.note_pictures(name, *self.drag(bar, lambda t: QPoint(round(start + reach * swing(t, start > reach)), 10)))

    def note_pictures(self, name: str, frames: list[Frame], used: float) -> None:
        """The processor's time means something on a busy machine too."""
        pictures = rate([frame.edit for frame in frames])
        self.figures[f"{name}, pictures a second"] = pictures
        self.figures[f"{name}, CPU ms a picture"] = 1000 * used / max(pictures * DRAG_SECONDS, 1)

    def note_stall(self, during: str) -> None:
        self._note_beat()
        self.figures[f"longest stall while {during}, ms"], self._stall = 1000 * self._stall, 0

    def _note_frame(self) -> None:
        shown = self.canvas.pictures and self.canvas.pictures.shown
        self.frames.append(
            Frame(time.time(), shown and shown.edit, bool(shown and not shown.draft), self.canvas.pointer)
        )

    def _note_beat(self) -> None:
        last, self._beat = self._beat, time.time()
        self._stall = max(self._stall, self._beat - last)


def circle(t: float, radius: float) -> QPoint:
    return QPoint(round(radius * math.cos(5 * t)), round(radius * math.sin(5 * t)))


def swing(t: float, both_ways: bool) -> float:
    wave = math.sin(2.5 * math.pi * t)
    return wave if both_ways else abs(wave)


def rate(values: list[Any]) -> float:
    """Changes a second, over a drag."""
    return sum(before != after for before, after in pairwise(values)) / DRAG_SECONDS
