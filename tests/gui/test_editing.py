import threading

import numpy as np
import pytest
from PIL import Image
from PyQt6.QtCore import QEvent, QPoint, QPointF, Qt
from PyQt6.QtGui import QInputDevice, QPointingDevice, QTabletEvent
from PyQt6.QtWidgets import QAbstractButton, QAbstractItemView, QAbstractSlider, QApplication, QScrollBar, QTreeWidget

from scenes import LIT, SHADOWS
from softshadow_gui.widgets.marks import pin_head
from softshadow_plugin.cli.main import main
from softshadow_plugin.core.edit import Edit, Kind
from softshadow_plugin.engine.session import Session

FIRST, SECOND = SHADOWS
LEFT, NO_KEYS = Qt.MouseButton.LeftButton, Qt.KeyboardModifier.NoModifier


def test_open_correct_undo_save_reopen_and_export_as_the_command_line_does(launch, photo, tmp_path):
    original = photo.read_bytes()
    user = launch()
    user.keys("Ctrl+O")
    user.pick(photo)
    assert "beach.png" in user.window.windowTitle()
    assert not user.dark(FIRST) and not user.dark(SECOND)

    user.keys("K")
    user.click(FIRST)
    assert user.dark(FIRST) and not user.dark(SECOND)
    user.keys("E", "]", "]")
    user.drag((0.7, 0.64), (0.75, 0.64), (0.8, 0.64))
    user.keys("H")
    assert user.dark(SECOND)
    user.keys("Ctrl+Z")
    assert not user.dark(SECOND) and len(user.edit.clicks) == 1
    user.keys("Ctrl+Shift+Z", "B")
    user.drag((0.2, 0.3), (0.3, 0.3))
    user.slider("warmth").setValue(30)
    edit = user.settle().edit
    assert user.window.isWindowModified() and len(edit.strokes) == 2 and edit.warmth == 0.3
    user.keys("Ctrl+S")
    assert not user.settle().window.isWindowModified() and user.window.close()

    user = launch().open(photo)
    assert user.edit == edit and user.slider("warmth").value() == 30
    user.export("app")
    user.window.exports.mask.trigger()
    user.pick(tmp_path / "app-mask.png")
    assert main(["remove", str(photo), "-o", str(tmp_path / "cli.png"), "--save-mask", "--device", "cpu"]) == 0
    assert (tmp_path / "app.png").read_bytes() == (tmp_path / "cli.png").read_bytes()
    assert (tmp_path / "app-mask.png").read_bytes() == (tmp_path / "cli.mask.png").read_bytes()
    assert photo.read_bytes() == original


def test_prompts_are_listed_and_deleted_and_never_cost_brushwork(user):
    user.keys("E")
    user.drag((0.2, 0.42), (0.35, 0.42))
    user.keys("R")
    user.click(FIRST)
    assert user.dark(FIRST)
    user.click(FIRST)
    assert len(user.edit.clicks) == 1, "a double click is one click"
    user.click(SECOND, Qt.MouseButton.RightButton)
    user.keys("X")
    user.drag((0.95, 0.95), (0.05, 0.1))
    assert [click.keep for click in user.edit.clicks] == [
        False,
        True,
    ] and user.window.panel.corrections.pins.count() == 3
    user.click(user.canvas.viewport.share(pin_head(user.edit.clicks[0], user.canvas.viewport)))
    user.window.panel.corrections.pins.setCurrentRow(1)
    user.keys("Del")
    assert ([click.keep for click in user.edit.clicks], user.edit.boxes, len(user.edit.strokes)) == ([True], (), 1)
    user.keys("Ctrl+R")
    assert user.edit.without_result() == Edit()


def test_a_slider_drag_is_live_and_is_one_step(user, qtbot):
    bar = user.slider("strength")
    y = bar.height() // 2
    qtbot.mousePress(bar, LEFT, pos=QPoint(bar.width() // 2, y))
    for x in (60, 30, 0):
        qtbot.mouseMove(bar, QPoint(x, y))
    assert user.dark(FIRST)
    qtbot.mouseRelease(bar, LEFT, pos=QPoint(0, y))
    user.keys("Ctrl+Z")
    assert bar.value() == 100 and not user.window.commands.undo.isEnabled()


def test_views(user, qtbot):
    qtbot.keyPress(user.canvas, Qt.Key.Key_O)
    assert user.dark(FIRST) and user.dark(SECOND)
    qtbot.keyRelease(user.canvas, Qt.Key.Key_O)
    user.keys("2")
    assert user.dark(FIRST) and not user.dark(SECOND)
    user.drag((0.5, 0.5), (0.95, 0.5))
    assert user.dark(SECOND) and user.edit.without_result() == Edit()
    user.keys("3")
    screen = user.settle().canvas.grab().toImage()
    tinted, plain = (screen.pixelColor(user.at(place)) for place in (FIRST, LIT))
    assert tinted.red() - tinted.green() > 80 > plain.red() - plain.green()


def test_at_actual_size_the_screen_holds_the_exported_pixels_after_any_stroke(launch, shadowed, tmp_path):
    noise = np.random.default_rng(0).integers(0, 20, (1500, 2000, 3), np.uint8)
    Image.fromarray(np.asarray(shadowed.resize((2000, 1500))) + noise).save(tmp_path / "large.bmp")
    user = launch().open(tmp_path / "large.bmp")
    user.keys("Ctrl+1")
    for key, y in zip("LEBD", (0.35, 0.42, 0.5, 0.6), strict=True):
        user.settle().keys(key)
        user.drag((0.35, y), (0.4, y), release=False)
        for x in (0.45, 0.5):
            user.settle().qtbot.mouseMove(user.canvas, user.at((x, y)))
        user.qtbot.mouseRelease(user.canvas, LEFT, pos=user.at((0.5, y)))
    user.keys("H")
    shown = user.screen()
    left, top = (round(-side) for side in (user.canvas.viewport.rect.x(), user.canvas.viewport.rect.y()))
    assert np.array_equal(shown, user.result()[top : top + shown.shape[0], left : left + shown.shape[1]])


def test_pen_pressure_and_its_eraser_end(user):
    pen = QPointingDevice(
        "pen",
        1,
        QInputDevice.DeviceType.Stylus,
        QPointingDevice.PointerType.Eraser,
        QInputDevice.Capability.Pressure,
        1,
        1,
    )
    for kind, x, pressure in (("Press", 0.2, 0.25), ("Move", 0.3, 0.75), ("Release", 0.3, 0)):
        at = QPointF(user.at((x, 0.4)))
        event = QTabletEvent(QEvent.Type[f"Tablet{kind}"], pen, at, at, pressure, 0, 0, 0, 0, 0, NO_KEYS, LEFT, LEFT)
        QApplication.sendEvent(user.canvas, event)
    (stroke,) = user.edit.strokes
    assert stroke.kind is Kind.ERASE and [point[2] for point in stroke.points] == [0.25, 0.75]


def test_the_keyboard_alone_clicks_boxes_and_paints(user):
    user.keys("K", *["Shift+Left"] * 4, "Shift+Up", "Return")
    assert user.dark(FIRST)
    user.keys("X", "Shift+Up", "Return", "Shift+Right", "Shift+Down", "Return")
    user.keys("B", "[", "Return", "Shift+Down", "Return", "Return", "Shift+Down", "Esc")
    assert (len(user.edit.clicks), len(user.edit.boxes), len(user.edit.strokes)) == (1, 1, 1)
    assert user.canvas.toolbox.tool.name == "Brush" and user.canvas.toolbox.brush.size == 48


def test_every_control_has_a_name_and_every_shortcut_is_listed_once(user):
    for widget in user.window.findChildren((QAbstractButton, QAbstractSlider, QAbstractItemView)):
        if widget.isVisible() and not isinstance(widget, QScrollBar):
            assert widget.accessibleName() or widget.text(), widget
    bound = [each for each in user.window.actions() if each.shortcuts()]
    keys = [key.toString() for each in bound for key in each.shortcuts()]
    assert len(keys) == len(set(keys))
    user.keys("F1")
    tree = user.dialog(QTreeWidget)
    for each in bound:
        assert tree.findItems(each.shortcut().toString(), Qt.MatchFlag.MatchRecursive, 1), each.text()


def test_the_newest_request_wins_off_the_ui_thread(user, monkeypatch):
    entered, go, asked, relight = threading.Event(), threading.Event(), [], Session.relight

    def slow(self, edit, job, **options):
        asked.append((edit.strength, threading.current_thread() is threading.main_thread()))
        entered.set()
        go.wait(30)
        return relight(self, edit, job, **options)

    monkeypatch.setattr(Session, "relight", slow)
    for value in (90, 70, 50, 30):
        user.slider("strength").setValue(value)
        entered.wait(30)
    go.set()
    assert user.settle().canvas.pictures.shown.edit.strength == 0.3
    assert asked == [(0.9, False), (0.3, False)]


@pytest.mark.parametrize("error", [MemoryError(), ZeroDivisionError("odd")])
def test_an_engine_failure_is_told_and_loses_nothing(user, monkeypatch, error):
    def fail(*_, **__):
        raise error

    with monkeypatch.context() as patch:
        patch.setattr(Session, "relight", fail)
        user.keys("K")
        user.click(FIRST)
        banner = user.banner("engine")
    banner.buttons["Try Again"].click()
    assert user.dark(FIRST) and not user.window.banners.shown
