import gc
import shutil
import threading
import weakref

import numpy as np
import pytest
from PIL import Image
from PyQt6.QtCore import QMimeData, QPointF, Qt, QUrl
from PyQt6.QtGui import QDropEvent, QImage
from PyQt6.QtWidgets import QApplication, QMessageBox, QPlainTextEdit, QPushButton

from scenes import SHADOWS
from softshadow_gui.state.recovery import recovery_folder
from softshadow_gui.state.settings import SettingsFile
from softshadow_gui.widgets.settings_dialog import SettingsDialog
from softshadow_gui.widgets.theme import DARK, LIGHT, colours
from softshadow_plugin.core.edit import Edit
from softshadow_plugin.core.errors import SoftShadowError
from softshadow_plugin.core.sidecar import read_sidecar, sidecar_path, write_sidecar
from softshadow_plugin.engine.session import Session


def autosaves():
    return list(recovery_folder().glob("*.json"))


def test_closing_with_unsaved_work_asks(user, photo):
    user.click(SHADOWS[0])
    edit = user.settle().edit
    user.window.close()
    user.answer("Cancel")
    assert user.window.isVisible() and user.edit == edit
    user.window.close()
    user.answer("Save")
    user.until(lambda: not user.window.isVisible())
    assert read_sidecar(photo).edit == edit and not autosaves()


def test_a_save_that_fails_keeps_the_window_and_the_work(user, photo):
    user.click(SHADOWS[0])
    sidecar_path(photo).mkdir()
    user.window.close()
    user.answer("Save")
    assert "cannot save" in user.settle().dialog(QMessageBox).text() and user.window.isWindowModified()
    user.answer("Don't Save")
    assert not user.window.isVisible() and not autosaves()


def test_an_autosave_is_offered_once_its_window_has_gone(user, launch):
    user.click(SHADOWS[0])
    user.until(autosaves)
    assert not launch().settle().window.banners.shown
    shutil.copy(autosaves()[0], recovery_folder() / "crashed.json")
    second = launch()
    second.banner("orphan").buttons["Recover"].click()
    assert second.settle().edit == user.edit and second.window.isWindowModified()


def test_an_edit_of_a_photo_that_has_changed_is_noticed(launch, photo, shadowed):
    write_sidecar(photo, Edit(strength=0.5))
    shadowed.rotate(180).save(photo)
    user = launch().open(photo)
    assert user.edit.without_result() == Edit()
    user.banner("sidecar").buttons["Use Them Anyway"].click()
    user.keys("Ctrl+S")
    user.settle()
    assert read_sidecar(photo).edit.strength == 0.5 and not read_sidecar(photo).photo_changed
    shadowed.save(photo)
    user.keys("Ctrl+S")
    assert "has changed" in user.dialog(QMessageBox).text() and read_sidecar(photo).photo_changed
    user.answer("Save")
    assert user.settle() and not read_sidecar(photo).photo_changed


def test_a_newer_sidecar_is_not_replaced_unasked(launch, photo):
    sidecar_path(photo).write_text('{"version": 99}')
    user = launch().open(photo)
    assert "newer" in user.banner("sidecar").text.text()
    user.keys("Ctrl+S")
    user.answer("Cancel")
    assert user.settle() and sidecar_path(photo).read_text() == '{"version": 99}'


def test_corrections_that_another_window_saved_are_not_replaced_unasked(user, launch, photo):
    other = launch().open(photo)
    other.slider("warmth").setValue(30)
    other.keys("Ctrl+S")
    other.settle()
    user.click(SHADOWS[0])
    user.keys("Ctrl+S")
    user.answer("Cancel")
    assert user.settle() and read_sidecar(photo).edit.warmth == 0.3


def test_a_save_waits_for_what_the_networks_say(user, photo):
    user.keys("K")
    user.click(SHADOWS[0])
    user.window.save.trigger()
    assert not user.settle().window.isWindowModified()
    assert read_sidecar(photo).edit.findings.answered == user.edit.clicks


def test_an_edit_without_a_result_is_pointed_out_and_saved_with_one(launch, photo):
    write_sidecar(photo, Edit(strength=0.5))
    user = launch().open(photo)
    user.banner("sidecar").buttons["Save"].click()
    assert user.settle() and read_sidecar(photo).edit.holds_result


@pytest.mark.parametrize("busy", [False, True])
def test_a_closed_photo_leaves_memory_without_the_collector(user, monkeypatch, busy):
    """Work that is still running holds the photo for as long as it runs, and nothing else does."""
    pixels, entered, go = weakref.ref(user.window.document.photo.pixels), threading.Event(), threading.Event()
    if busy:
        monkeypatch.setattr(Session, "relight", lambda *_, **__: entered.set() or go.wait(30))
    user.click(SHADOWS[0])
    assert entered.wait(30) if busy else user.settle()
    gc.disable()
    try:
        user.keys("Ctrl+W")
        user.answer("Don't Save")
        user.qtbot.wait(20)
        go.set()
        user.until(lambda: pixels() is None)
    finally:
        gc.enable()
    assert user.window.welcome.isVisible()


def test_the_first_screen_offers_a_sample_and_leaves_nothing_behind(launch):
    user = launch()
    next(each for each in user.window.welcome.findChildren(QPushButton) if each.text() == "Try a Sample").click()
    assert "Sample" in user.settle().window.windowTitle() and not user.window.document.final.relight.unchanged
    assert user.window.close() and not list(recovery_folder().iterdir()) and not SettingsFile().now.recent


def test_the_help_menu_installs_off_the_ui_thread(launch, monkeypatch):
    def refuse(target):
        raise SoftShadowError(f"{target} is running")

    monkeypatch.setattr("softshadow_installer.install", lambda target: [target, threading.current_thread().name])
    monkeypatch.setattr("softshadow_installer.uninstall", refuse)
    user = launch()
    commands = {each.text(): each for each in user.window.actions()}
    commands["Remove from Krita"].trigger()
    assert user.banner("trouble").text.text() == "krita is running"
    commands["Add to GIMP"].trigger()
    assert user.dialog(QPlainTextEdit).toPlainText().startswith("gimp\nsoftshadow")


def test_a_bad_file_gets_one_plain_line_and_the_open_photo_stays(user, tmp_path):
    (bad := tmp_path / "<b>notes.jpg").write_text("no picture")
    text = user.open(bad).banner("trouble").text
    assert "<b>notes.jpg" in text.text() and text.textFormat() == Qt.TextFormat.PlainText
    assert "beach.png" in user.window.windowTitle()


def test_a_pasted_picture_is_corrected_and_saved_under_a_name(launch, photo, tmp_path):
    user = launch()
    QApplication.clipboard().setImage(QImage(str(photo)))
    user.keys("Ctrl+V")
    assert "Pasted" in user.settle().window.windowTitle()
    user.click(SHADOWS[0])
    user.keys("Ctrl+S")
    user.pick(tmp_path / "kept.png")
    assert read_sidecar(tmp_path / "kept.png").edit == user.edit
    assert np.array_equal(Image.open(tmp_path / "kept.png"), Image.open(photo))
    assert user.window.close() and not list(recovery_folder().iterdir())


def test_a_dropped_file_opens_is_not_moved_and_is_remembered(launch, photo):
    user, data = launch(), QMimeData()
    data.setUrls([QUrl.fromLocalFile(str(photo))])
    actions = Qt.DropAction.MoveAction | Qt.DropAction.CopyAction
    drop = QDropEvent(QPointF(), actions, data, Qt.MouseButton.LeftButton, Qt.KeyboardModifier.ShiftModifier)
    user.window.dropEvent(drop)
    assert drop.dropAction() == Qt.DropAction.CopyAction and user.settle().window.close()
    user = launch()
    user.window.recent.actions()[0].trigger()
    assert "beach.png" in user.settle().window.windowTitle()


def test_the_theme_is_chosen_and_kept(launch):
    user = launch()
    for index, theme, look in ((1, "light", LIGHT), (2, "dark", DARK)):
        user.keys("Ctrl+,")
        dialog = user.dialog(SettingsDialog)
        dialog.choices["theme"].setCurrentIndex(index)
        dialog.choices["theme"].activated.emit(index)
        dialog.accept()
        assert colours() is look and SettingsFile().now.theme == theme
