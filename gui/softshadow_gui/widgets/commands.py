"""The editor's actions, which menus, buttons and shortcuts share."""

from collections.abc import Iterable
from dataclasses import replace
from functools import partial

from PyQt6.QtGui import QAction, QActionGroup, QKeySequence
from PyQt6.QtWidgets import QWidget

from softshadow_gui.state.gestures import delete_pin
from softshadow_gui.state.tools import TOOLS
from softshadow_gui.widgets.canvas import Canvas
from softshadow_gui.widgets.parts import action, there
from softshadow_gui.widgets.picture_view import View

Standard = QKeySequence.StandardKey
VIEWS = {
    View.RESULT: ("1", "Show the result"),
    View.COMPARE: ("2", "Compare before and after"),
    View.SHADOWS: ("3", "Tint what is treated as shadow"),
}


class Commands:
    def __init__(self, window: QWidget, canvas: Canvas) -> None:
        self._canvas, toolbox, make = canvas, canvas.toolbox, partial(action, window)
        self.undo = make("&Undo", lambda: there(canvas.document).undo(), Standard.Undo, glyph="undo")
        self.redo = make("&Redo", lambda: there(canvas.document).redo(), "Ctrl+Shift+Z", Standard.Redo, glyph="redo")
        self.delete = make("&Delete", self._delete, Standard.Delete, "Backspace", tip="Delete the chosen click or box")
        self.reset = make("Re&set", self._reset, "Ctrl+R", tip="Go back to the automatic result")
        self.recompute = make("Re&compute", self._recompute, tip="Find the shadows again, with the model that runs now")
        self.whiten = make("&Whiten", self._whiten, "W", tip="Make paper or a plain backdrop evenly white")
        self.whiten.setCheckable(True)
        self.tools = {
            name: make(name, partial(toolbox.choose, tool), tool.key, glyph=name.lower(), tip=tool.advice)
            for name, tool in TOOLS.items()
            if tool.key
        }
        toolbox.changed.connect(self._show_tool)
        self.sizes = [
            make("Smaller Brush", partial(toolbox.resize, 0.8), "["),
            make("Larger Brush", partial(toolbox.resize, 1.25), "]"),
        ]
        self.views = {
            view: make(view.value, partial(canvas.set_view, view), key, glyph=view.value.lower(), tip=tip)
            for view, (key, tip) in VIEWS.items()
        }
        for choices in (self.tools.values(), self.views.values()):
            _one_of(window, choices)
        self.original = make("Hold for the Original", self._peek, "O", "\\")
        self.original_button = make("Original", lambda: None, glyph="original", tip="Hold to see the original  (O)")
        """Its button acts while it is held, not when it is triggered."""
        self.original.setAutoRepeat(False)
        self.wipes = [
            make("Move the Divider Left", partial(self._wipe, -0.05), ","),
            make("Move the Divider Right", partial(self._wipe, 0.05), "."),
        ]
        self.pins = make("Show Clicks and Boxes", lambda: canvas.show_pins(not canvas.overlay.pins_shown), "P")
        self.pins.setCheckable(True)
        self.pins.setChecked(True)
        self.zoom_in = make("Zoom &In", partial(self._zoom, 1.5), Standard.ZoomIn, "Ctrl+=", glyph="plus")
        self.zoom_out = make("Zoom &Out", partial(self._zoom, 1 / 1.5), Standard.ZoomOut, glyph="minus")
        self.fit = make("&Fit to Window", lambda: canvas.look(canvas.viewport.fitted()), "Ctrl+0", short="Fit")
        self.actual = make("&Actual Size", lambda: self._zoom(1 / canvas.viewport.zoom), "Ctrl+1", short="100%")
        self.zooms = [self.zoom_in, self.zoom_out, self.fit, self.actual]
        self.refresh()

    def refresh(self) -> None:
        document = self._canvas.document
        for each in (*self.tools.values(), *self.sizes, *self.views.values(), *self.wipes, *self.zooms):
            each.setEnabled(bool(document))
        for each in (self.original, self.original_button, self.pins, self.whiten):
            each.setEnabled(bool(document))
        names = (document.history.undo_name, document.history.redo_name) if document else (None, None)
        for each, verb, name in zip((self.undo, self.redo), ("&Undo", "&Redo"), names, strict=True):
            each.setEnabled(bool(name))
            each.setText(f"{verb} {name}" if name else verb)
        self.delete.setEnabled(bool(document and self._canvas.overlay.chosen_pin))
        self.reset.setEnabled(bool(document and document.history.edit != document.automatic))
        self.recompute.setEnabled(bool(document and document.by_another_model))
        self.whiten.setChecked(bool(document and document.history.edit.whiten))

    def _delete(self) -> None:
        delete_pin(there(self._canvas.document), there(self._canvas.overlay.chosen_pin))

    def _reset(self) -> None:
        document = there(self._canvas.document)
        document.commit("Reset", document.automatic)

    def _recompute(self) -> None:
        document = there(self._canvas.document)
        document.commit("Recompute", document.history.edit.recomputed())

    def _whiten(self) -> None:
        document = there(self._canvas.document)
        document.commit("Whiten", replace(document.history.edit, whiten=not document.history.edit.whiten))

    def _show_tool(self) -> None:
        if each := self.tools.get(self._canvas.toolbox.tool.name):
            each.setChecked(True)

    def _peek(self) -> None:
        self._canvas.setFocus()  # the canvas then hears the key being let go
        self._canvas.peek(not self._canvas.peeking)

    def _wipe(self, by: float) -> None:
        self.views[View.COMPARE].trigger()
        self._canvas.set_wipe(self._canvas.wipe + by)

    def _zoom(self, factor: float) -> None:
        self._canvas.zoom_by(factor, self._canvas.pointer)


def _one_of(window: QWidget, choices: Iterable[QAction]) -> None:
    group = QActionGroup(window)
    for choice in choices:
        choice.setCheckable(True)
        group.addAction(choice)
    group.actions()[0].setChecked(True)
