from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from PyQt6.QtCore import QEvent, QPointF, Qt
from PyQt6.QtGui import QMouseEvent
from PyQt6.QtWidgets import QApplication, QFileDialog, QLineEdit, QMessageBox

import scenes
from softshadow_gui.state.settings import FOLDER_VARIABLE, SettingsFile
from softshadow_gui.widgets.export_dialog import ExportDialog
from softshadow_gui.widgets.main_window import MainWindow
from softshadow_plugin.core.job import Job
from softshadow_plugin.engine.runtime.process import NetworkProcess

PATIENCE_MS = 60_000
LEFT = Qt.MouseButton.LeftButton


class SharedProcess(NetworkProcess):
    """Outlives the windows that use it, so that the networks load once."""

    def wait(self, job):
        pass

    def close(self):
        pass


class User:
    """Works a real window with the mouse and the keyboard. Positions are shares of the photo."""

    def __init__(self, qtbot, window):
        self.qtbot, self.window, self.canvas = qtbot, window, window.canvas
        window.resize(1200, 780)
        window.show()
        window.activateWindow()
        self.until(window.isActiveWindow)

    @property
    def edit(self):
        return self.window.document.edit

    def until(self, condition):
        self.qtbot.waitUntil(lambda: bool(condition()), timeout=PATIENCE_MS)

    def open(self, *paths):
        self.window.open(*paths)
        return self.settle()

    def settle(self):
        window = self.window

        def still():
            lanes = (
                [window.workspace.reading, window.workspace.writing, window.exporter.lane]
                if hasattr(window, "files")
                else []
            )
            drawing = window.document and (window.document.lane.busy or self.canvas.pictures.busy)
            return not (any(lane.busy for lane in lanes) or drawing or window.model.loading)

        self.until(still)
        return self

    def at(self, share):
        return self.canvas.viewport.point(*share).toPoint()

    def keys(self, *sequences):
        self.window.activateWindow()
        self.until(self.window.isActiveWindow)
        for sequence in sequences:
            self.qtbot.keySequence(self.window.focusWidget(), sequence)

    def hover(self, share):
        """QTest moves the system's cursor when no button is down, and there is none off the screen."""
        at, none = QPointF(self.at(share)), Qt.MouseButton.NoButton
        QApplication.sendEvent(
            self.canvas, QMouseEvent(QEvent.Type.MouseMove, at, at, none, none, Qt.KeyboardModifier.NoModifier)
        )

    def click(self, share, button=LEFT):
        self.hover(share)
        self.qtbot.mouseClick(self.canvas, button, pos=self.at(share))

    def drag(self, *shares, release=True):
        self.qtbot.mousePress(self.canvas, LEFT, pos=self.at(shares[0]))
        for share in shares[1:]:
            self.qtbot.mouseMove(self.canvas, self.at(share))
        if release:
            self.qtbot.mouseRelease(self.canvas, LEFT, pos=self.at(shares[-1]))

    def sees(self, share):
        """The screen's brightness near a place, clear of any pin on it."""
        self.settle()
        screen, point = self.canvas.grab().toImage(), self.at(share)
        return sum(screen.pixelColor(point.x() + x, point.y() + 20).green() for x in range(-10, 10)) / 20

    def dark(self, share):
        return self.sees(share) < 0.75 * self.sees(scenes.LIT)

    def screen(self):
        image = self.settle().canvas.grab().toImage()
        return np.frombuffer(image.bits().asstring(image.sizeInBytes()), np.uint8).reshape(image.height(), -1, 4)[
            ..., 2::-1
        ]

    def result(self):
        return self.settle().window.document.final.relight.render()

    def slider(self, name):
        return self.window.panel.adjustments.sliders[name].bar

    def export(self, name, keys="Ctrl+E"):
        self.keys(keys)
        dialog = self.dialog(ExportDialog)
        dialog.name.clear()
        self.qtbot.keyClicks(dialog.name, name)
        dialog.accept()
        return self.settle()

    def dialog(self, kind):
        def shown():
            return [each for each in self.window.findChildren(kind) if each.isVisible()]

        self.until(shown)
        return shown()[0]

    def answer(self, text):
        next(each for each in self.dialog(QMessageBox).buttons() if each.text() == text).click()

    def pick(self, path):
        dialog = self.dialog(QFileDialog)
        dialog.findChild(QLineEdit, "fileNameEdit").setText(str(path))
        dialog.accept()
        return self.settle()

    def banner(self, topic):
        self.until(lambda: topic in self.window.banners.shown)
        return self.window.banners.shown[topic]


@pytest.fixture(autouse=True)
def app_folder(tmp_path_factory, monkeypatch):
    folder = tmp_path_factory.mktemp("app")
    monkeypatch.setenv(FOLDER_VARIABLE, str(folder))
    monkeypatch.setenv("XDG_CONFIG_HOME", str(folder))  # Qt's file dialog keeps its history there
    SettingsFile().change(device="cpu")
    return folder


@pytest.fixture(scope="session")
def process():
    shared = SharedProcess("default", "cpu")
    NetworkProcess.wait(shared, Job())
    yield shared
    NetworkProcess.close(shared)


@pytest.fixture
def as_user(qtbot):
    return lambda window: User(qtbot, window)


@pytest.fixture
def launch(as_user, process):
    windows = []

    def start(own_process=False, model="default"):
        settings = SettingsFile(model=model)
        windows.append(MainWindow(settings, NetworkProcess(model, "cpu") if own_process else process))
        return as_user(windows[-1])

    yield start
    for window in windows:
        if window.isVisible():
            window.workspace.give_up()
            window.album_bar.set_album(None)
            window.close()
        window.deleteLater()
    QApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)


@pytest.fixture(scope="session")
def shadowed():
    return Image.fromarray(scenes.pair()[0])


@pytest.fixture
def photo(tmp_path, shadowed) -> Path:
    shadowed.save(tmp_path / "beach.png", compress_level=1)
    return tmp_path / "beach.png"


@pytest.fixture
def user(launch, photo):
    return launch().open(photo)
