import threading
import time

import numpy as np
import pytest
from PIL import Image

from scenes import SHADOWS
from softshadow_gui.state.album_entry import State
from softshadow_gui.widgets.album_dialog import AlbumDialog
from softshadow_gui.widgets.album_words import progress_text
from softshadow_plugin.core.sidecar import read_sidecar
from softshadow_plugin.engine.album import Progress
from softshadow_plugin.engine.render.relight import Relight
from softshadow_plugin.engine.session import Session

SMALL_LAPTOP = 1366, 768 - 80
"""Less a title bar and a task bar."""


@pytest.fixture
def folder(tmp_path, shadowed):
    (folder := tmp_path / "trip").mkdir()
    shadowed.save(folder / "a.png")
    (folder / "b.jpg").write_text("no picture")
    for name in ("c.png", "d.png"):
        shadowed.resize((600, 450)).save(folder / name)
    return folder


def states(user):
    album = user.window.album_bar.album
    user.until(lambda: not album.progress)
    return [entry.state for entry in album.entries]


def test_process_step_through_the_doubtful_correct_and_export(launch, folder, monkeypatch):
    monkeypatch.setattr(Relight, "doubtful", property(lambda self: self.photo.size[0] == 600))
    user, results = launch().open(folder), folder.with_name("trip without shadows")
    assert "a.png" in user.window.windowTitle() and states(user) == [State.WAITING] * 4
    user.keys("Ctrl+Shift+P")
    user.dialog(AlbumDialog).accept()
    assert states(user) == [State.REMOVED, State.FAILED, State.DOUBTFUL, State.DOUBTFUL]
    assert (results / "c.png").read_bytes() == (folder / "c.png").read_bytes()
    user.until(lambda: user.window.album_bar.album.thumbnail(0))

    user.keys("PgDown")
    assert "b.jpg" in user.banner("trouble").text.text() and not user.window.document
    user.keys("N")
    assert "c.png" in user.settle().window.windowTitle()
    user.keys("Y")
    assert "d.png" in user.settle().window.windowTitle()
    user.keys("K")
    user.click(SHADOWS[0])
    edit, expected = user.settle().edit, user.result()
    user.keys("PgUp")
    assert states(user.settle())[2:] == [State.CORRECTED] * 2 and read_sidecar(folder / "d.png").edit == edit

    written = (results / "a.png").stat().st_mtime_ns
    user.keys("Ctrl+U")
    assert states(user) == [State.REMOVED, State.FAILED, State.REMOVED, State.REMOVED]
    assert np.array_equal(Image.open(results / "d.png"), expected)
    assert (results / "a.png").stat().st_mtime_ns == written


def test_closing_during_a_run_asks_and_stopping_stops(launch, folder, monkeypatch):
    user, entered = launch().open(folder), threading.Event()

    def held(self, edit=None, job=None, **_):
        """No photo is finished until the run is told to stop."""
        entered.set()
        while True:
            job.check()
            time.sleep(0.01)

    monkeypatch.setattr(Session, "relight", held)
    user.keys("Ctrl+Shift+P")
    user.dialog(AlbumDialog).accept()
    album = user.window.album_bar.album
    assert entered.wait(30) and user.window.album_bar.progress.isVisible() and not user.window.close()
    user.answer("Stop")
    assert not user.window.isVisible()
    album._runs.close(finish=True)
    assert not list(album.output.glob("*.png"))


def test_an_album_is_sorted_filtered_and_remembered_with_what_process_all_was_asked(launch, tmp_path, shadowed):
    (folder := tmp_path / "card").mkdir()
    for number in (1, 10, 2):
        shadowed.resize((400 + number, 300)).save(folder / f"IMG_{number}.png")
    user, results = launch().open(folder), tmp_path / "elsewhere"
    assert [entry.path.stem for entry in user.window.album_bar.album.entries] == ["IMG_1", "IMG_2", "IMG_10"]
    user.click(SHADOWS[0])
    user.keys("U")
    user.banner("kept")
    assert launch().open(folder).window.album_bar.album.entries[0].state is State.KEPT
    user.keys("PgDown", "Ctrl+Shift+P")
    dialog = user.dialog(AlbumDialog)
    dialog.folder.text.setText("elsewhere")
    dialog.strength.setValue(50)
    for name in ("save_mask", "report", "include_doubtful"):
        dialog.switches[name].click()
    user.settle()
    dialog.accept()
    assert states(user) == [State.KEPT, State.REMOVED, State.REMOVED]
    assert "Open Report" in user.banner("album").buttons and (results / "IMG_2.mask.png").exists()
    assert (results / "IMG_1.png").read_bytes() == (folder / "IMG_1.png").read_bytes()
    assert np.array_equal(Image.open(results / "IMG_2.png"), user.result()) and user.edit.strength == 0.5

    user = launch().open(folder)
    bar = user.window.album_bar
    assert states(user) == [State.KEPT, State.REMOVED, State.REMOVED] and bar.album.choices.report
    user.banner("kept").buttons["Use This Result"].click()
    assert states(user.settle())[0] is State.CORRECTED and bar.export.isEnabled()
    user.keys("Ctrl+U")
    assert states(user)[0] is State.REMOVED and user.edit.strength == 1
    assert np.array_equal(Image.open(results / "IMG_1.png"), user.result())
    user.keys("U")
    user.settle()
    bar.filter.select("Done")
    bar.filter.activated.emit(bar.filter.currentIndex())
    user.settle()
    user.keys("PgUp")
    assert "IMG_2" in user.settle().window.windowTitle() and bar.strip.isRowHidden(0)


def test_the_window_fits_a_small_laptop_with_an_album_and_a_banner(launch, folder):
    user = launch().open(folder)
    user.keys("Ctrl+Shift+P")
    user.dialog(AlbumDialog).accept()
    user.banner("album")
    user.keys("M")
    user.window.resize(*SMALL_LAPTOP)
    user.qtbot.wait(50)
    assert (user.window.width(), user.window.height()) == SMALL_LAPTOP and user.canvas.height() > 340
    user.keys("F")
    user.until(lambda: user.canvas.height() > 440)


def test_a_folder_without_photos_says_so(launch, tmp_path):
    assert "no photos" in launch().open(tmp_path).banner("trouble").text.text()


def test_time_left():
    assert [progress_text(Progress(3, 9, seconds)) for seconds in (None, 12.2, 600)] == [
        "Processed 3 of 9…",
        "Processed 3 of 9, about 12 s left",
        "Processed 3 of 9, about 10 min left",
    ]
