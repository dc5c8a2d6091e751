import gc
import json
import shutil
import threading
import weakref

import numpy as np
from PIL import Image
from PyQt6.QtCore import QMimeData, QPointF, Qt, QUrl
from PyQt6.QtGui import QDropEvent, QImage
from PyQt6.QtWidgets import QApplication, QFileDialog, QMessageBox, QPlainTextEdit

from scenes import SHADOWS
from softshadow_gui.state.recovery import recovery_folder
from softshadow_gui.state.settings import SettingsFile
from softshadow_gui.widgets.settings_dialog import SettingsDialog
from softshadow_gui.widgets.theme import DARK, LIGHT, colours
from softshadow_plugin.core.edit import Edit
from softshadow_plugin.core.errors import SoftShadowError
from softshadow_plugin.core.sidecar import read_sidecar, sidecar_path, write_sidecar


def autosaves():
    return list(recovery_folder().glob("*.json"))


def test_closing_with_unsaved_work_asks(user, photo):
    user.click(SHADOWS[0])
    edit = user.edit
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
    assert "cannot save" in user.settle().dialog(QMessageBox).text() and user.edit.clicks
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
    assert user.edit == Edit()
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


def test_a_closed_photo_leaves_memory_at_once(user):
    user.click(SHADOWS[0])
    pixels = weakref.ref(user.settle().window.document.photo.pixels)
    gc.disable()
    try:
        user.keys("Ctrl+W")
        user.answer("Don't Save")
        user.until(lambda: pixels() is None)
    finally:
        gc.enable()
    assert user.window.welcome.isVisible()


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


def test_an_export_never_replaces_the_original(user, photo):
    before = photo.read_bytes()
    user.window.exports.mask.trigger()
    user.dialog(QFileDialog).setOption(QFileDialog.Option.DontConfirmOverwrite)
    assert "original" in user.pick(photo).banner("export failed").text.text() and photo.read_bytes() == before


def test_an_export_has_the_newest_edit_and_outlasts_the_window(user, tmp_path, shadowed):
    user.keys("Ctrl+E")
    user.window.panel.light["strength"].bar.setValue(0)
    user.window.files.expendable = user.edit
    user.dialog(QFileDialog).accept()
    user.window.close()
    user.until(lambda: not user.window.isVisible())
    assert np.array_equal(Image.open(tmp_path / "beach no shadow.png"), shadowed)


def test_layers_and_the_clipboard(user, tmp_path):
    user.keys("Ctrl+Shift+E")
    user.pick(tmp_path / "layers")
    assert (tmp_path / "layers.psd").read_bytes().startswith(b"8BPS")
    user.keys("Ctrl+C")
    user.settle()
    QApplication.clipboard().image().save(str(tmp_path / "copied.png"))
    assert np.array_equal(Image.open(tmp_path / "copied.png"), user.window.document.outcome.relight.render())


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


def test_settings_from_the_command_line_last_for_one_run():
    settings = SettingsFile(model="mine.safetensors")
    settings.change(theme="dark", model="mine.safetensors")  # the dialog gives back every choice
    assert settings.now.model == "mine.safetensors"
    assert (SettingsFile().now.model, SettingsFile().now.theme) == ("default", "dark")


def test_newer_settings_are_left_alone_and_damaged_ones_ignored(app_folder):
    (file := app_folder / "settings.json").write_text('{"version": 99}')
    settings = SettingsFile()
    settings.change(theme="light")
    assert "newer" in settings.refusal and json.loads(file.read_text()) == {"version": 99}
    file.write_text('{"version": 1, "recent": 7, "theme": "dark"}')
    assert (SettingsFile().now.recent, SettingsFile().now.theme) == ([], "dark")
