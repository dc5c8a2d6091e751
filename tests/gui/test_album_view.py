import numpy as np
import pytest
from PIL import Image

from scenes import SHADOWS
from softshadow_gui.state.album import State
from softshadow_gui.widgets.album_bar import progress_text
from softshadow_gui.widgets.album_dialog import AlbumDialog
from softshadow_plugin.core.sidecar import read_sidecar
from softshadow_plugin.engine.album import Progress
from softshadow_plugin.engine.render.relight import Relight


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
    edit, expected = user.edit, user.settle().window.document.outcome.relight.render()
    user.keys("PgUp")
    assert states(user.settle())[2:] == [State.CORRECTED] * 2 and read_sidecar(folder / "d.png").edit == edit

    written = (results / "a.png").stat().st_mtime_ns
    user.keys("Ctrl+U")
    assert states(user) == [State.REMOVED, State.FAILED, State.REMOVED, State.REMOVED]
    assert np.array_equal(Image.open(results / "d.png"), expected)
    assert (results / "a.png").stat().st_mtime_ns == written


def test_closing_during_a_run_asks_and_stopping_stops(launch, folder):
    user = launch().open(folder)
    user.keys("Ctrl+Shift+P")
    user.dialog(AlbumDialog).accept()
    assert user.window.album_bar.progress.isVisible() and not user.window.close()
    user.answer("Stop")
    assert not user.window.isVisible() and not (folder.with_name("trip without shadows") / "d.png").exists()


def test_a_folder_without_photos_says_so(launch, tmp_path):
    assert "no photos" in launch().open(tmp_path).banner("trouble").text.text()


def test_time_left():
    assert [progress_text(Progress(3, 9, seconds)) for seconds in (None, 12.2, 600)] == [
        "Processed 3 of 9…",
        "Processed 3 of 9, about 12 s left",
        "Processed 3 of 9, about 10 min left",
    ]
