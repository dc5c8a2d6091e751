"""The list of clicks and boxes, and a count of the strokes."""

from PyQt6.QtCore import QSize, pyqtSignal
from PyQt6.QtGui import QAction
from PyQt6.QtWidgets import QListWidget, QListWidgetItem, QWidget

from softshadow_gui.state.document import Document
from softshadow_gui.state.gestures import Pin, pins
from softshadow_gui.widgets.icons import icon
from softshadow_gui.widgets.marks import glyph_of
from softshadow_gui.widgets.parts import STRETCH, action_button, column, counted, label, row
from softshadow_plugin.core.edit import Box

MOST_ROWS = 4.5


class Corrections(QWidget):
    chose = pyqtSignal(object)
    """The pin that is selected, or None."""

    def __init__(self, delete: QAction, reset: QAction) -> None:
        super().__init__()
        self._document: Document | None = None
        self._listed: list[Pin] = []
        self.pins = QListWidget()
        self.pins.setObjectName("plain")
        self.pins.setAccessibleName("Clicks and boxes")
        self.pins.setIconSize(QSize(16, 16))
        self.pins.itemSelectionChanged.connect(self._selected)
        self._summary, self._delete = label(role="quiet", wrap=True), action_button(delete, "link")
        footer = row(self._summary, self._delete)
        footer.setStretchFactor(self._summary, 1)
        heading = row(label("Your corrections", "heading"), STRETCH, action_button(reset, "link"))
        self.setLayout(column(heading, self.pins, footer, gap=3))
        for widget in (self.pins, self._delete):
            widget.hide()

    def set_document(self, document: Document | None) -> None:
        self._document = document
        if document:
            document.committed.connect(self.refresh)
            self.refresh()

    def refresh(self) -> None:
        if not self._document:
            return
        edit, (width, height) = self._document.edit, self._document.photo.size
        self.pins.clearSelection()
        self.pins.clear()
        self._listed = pins(edit)
        for each in self._listed:
            if isinstance(each, Box):
                text = f"Box of {each.width * width:.0f} by {each.height * height:.0f}"
            else:
                text = f"{'Keep' if each.keep else 'Remove'} at {int(each.x * width)}, {int(each.y * height)}"
            QListWidgetItem(icon(glyph_of(each)), text, self.pins)
        rows = min(len(self._listed), MOST_ROWS) * self.pins.sizeHintForRow(0)
        self.pins.setFixedHeight(round(rows) + 2 * self.pins.frameWidth() + 2)
        for widget in (self.pins, self._delete):
            widget.setVisible(bool(self._listed))
        notes = [f"{counted(len(edit.strokes), 'stroke')}."] if edit.strokes else []
        if edit.mask:
            notes.append("Working inside your selection.")
        self._summary.setText(" ".join(notes) or ("" if self._listed else "No clicks or strokes yet."))

    def _selected(self) -> None:
        rows = self.pins.selectedIndexes()
        self.chose.emit(self._listed[rows[0].row()] if rows else None)
