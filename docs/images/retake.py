"""Takes the app's pictures again, with the shipped model: `python docs/images/retake.py`. It needs no display."""

import os
import sys
import tempfile
from contextlib import closing
from pathlib import Path

import numpy as np
from PIL import Image, ImageOps
from PyQt6.QtCore import QEvent, QPointF, Qt
from PyQt6.QtGui import QMouseEvent
from PyQt6.QtTest import QTest
from PyQt6.QtWidgets import QApplication, QDialog

from softshadow_gui.state.settings import FOLDER_VARIABLE, SettingsFile
from softshadow_gui.widgets.main_window import MainWindow
from softshadow_gui.widgets.picture_view import View
from softshadow_plugin.engine.runtime.process import NetworkProcess

HERE = Path(__file__).resolve().parent
HAND = 0.64, 0.6


def settle(window: MainWindow) -> None:
    while True:
        QTest.qWait(500)
        album, document = window.album_bar.album, window.document
        waiting = window.model.loading or window.workspace.reading.busy or (album is not None and album.progress)
        if not waiting and document and document.final and window.canvas.pictures and not window.canvas.pictures.busy:
            return


def take(window: MainWindow, name: str) -> None:
    settle(window)
    window.grab().save(str(HERE / name), quality=88)


def point_at(window: MainWindow, x: float, y: float) -> None:
    at, none = window.canvas.viewport.point(x, y), Qt.MouseButton.NoButton
    move = QMouseEvent(QEvent.Type.MouseMove, at, QPointF(at), none, none, Qt.KeyboardModifier.NoModifier)
    QApplication.sendEvent(window.canvas, move)


def make_album(folder: Path) -> None:
    sys.path.insert(0, str(HERE.parents[1] / "tests"))
    import scenes

    sample, (sand, lit_sand) = Image.open(HERE / "sample.jpg"), scenes.pair(900, 600)
    boards = sample.crop((0, 470, 400, 770))
    pictures = (
        sample.crop((380, 120, 1100, 800)),
        sample,
        sample.crop((40, 40, 460, 500)),
        Image.fromarray(sand),
        ImageOps.scale(boards, 2),
        sample.crop((840, 60, 1200, 380)),
        sample.transpose(Image.Transpose.ROTATE_90),
        Image.fromarray(np.flipud(lit_sand)),
    )
    folder.mkdir()
    for number, picture in enumerate(pictures, 6):
        picture.save(folder / f"IMG_{number}.jpg", quality=95)


def main(folder: Path, process: NetworkProcess) -> None:
    window = MainWindow(SettingsFile(theme="dark"), process)
    window.resize(1366, 768)
    window.show()
    window.open_sample.trigger()
    settle(window)
    window.commands.views[View.COMPARE].trigger()
    window.canvas.set_wipe(HAND[0])
    take(window, "app.jpg")

    window.commands.views[View.RESULT].trigger()
    assert window.document
    window.document.choose(window.document.shadow_at(*HAND))
    point_at(window, *HAND)
    take(window, "app-tools.jpg")

    make_album(folder / "Kitchen")
    window.open(folder / "Kitchen")
    settle(window)
    window.album_bar.process.trigger()
    window.findChild(QDialog).accept()
    settle(window)
    window.banners.clear("album")  # it names a temporary folder
    window.commands.tools["Blend"].trigger()
    QApplication.sendEvent(window.canvas, QEvent(QEvent.Type.Leave))
    take(window, "app-album.jpg")
    window.close()


if __name__ == "__main__":
    application = QApplication(["softshadow", "-platform", "offscreen"])
    with tempfile.TemporaryDirectory() as temporary, closing(NetworkProcess("default", "cpu")) as networks:
        os.environ[FOLDER_VARIABLE] = temporary
        main(Path(temporary), networks)
