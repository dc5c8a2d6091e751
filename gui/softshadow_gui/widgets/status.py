"""The bottom line: how the photo stands, and the zoom."""

from PyQt6.QtCore import Qt, QTimer
from PyQt6.QtWidgets import QSizePolicy, QStatusBar, QWidget

from softshadow_gui.state.document import Document
from softshadow_gui.state.model import Model
from softshadow_gui.state.verdict import verdict
from softshadow_gui.widgets.canvas import Canvas
from softshadow_gui.widgets.commands import Commands
from softshadow_gui.widgets.parts import label, row, tool_button

SLOW_MS = 400
"""Work that is done sooner than this is not announced, or the line would flicker."""


class StatusBar(QStatusBar):
    def __init__(self, canvas: Canvas, commands: Commands, model: Model) -> None:
        super().__init__()
        self._document: Document | None = None
        self._model, self._note = model, ""
        self.text, self._size, zoom = label(), label(role="quiet"), label()
        self.text.setIndent(8)
        self.text.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        zoom.setAlignment(Qt.AlignmentFlag.AlignCenter)
        zoom.setMinimumWidth(self.fontMetrics().horizontalAdvance("1600%"))
        named = (tool_button(each, Qt.ToolButtonStyle.ToolButtonTextOnly) for each in (commands.fit, commands.actual))
        self._zooming = QWidget()
        self._zooming.setLayout(
            row(self._size, 14, tool_button(commands.zoom_out), zoom, tool_button(commands.zoom_in), *named, 4, gap=2)
        )
        self.addWidget(self.text, 1)
        self.addPermanentWidget(self._zooming)
        self.setSizeGripEnabled(False)
        self._slow = QTimer(self)
        self._slow.setSingleShot(True)
        self._slow.timeout.connect(lambda: self.text.setText("Working…"))
        canvas.moved.connect(lambda: zoom.setText(f"{canvas.viewport.zoom:.0%}"))
        model.changed.connect(self._refresh)
        self.set_document(None)

    def set_document(self, document: Document | None) -> None:
        self._document = document
        self._zooming.setVisible(bool(document))
        if document:
            self._size.setText("{} \N{MULTIPLICATION SIGN} {}".format(*document.photo.size))
            document.lane.busy_changed.connect(self._refresh)
            document.committed.connect(self.say)
        self.say()

    def say(self, note: str = "") -> None:
        """Show a note until the next correction."""
        self._note = note
        self._refresh()

    def _refresh(self) -> None:
        document = self._document
        if document and document.outcome and document.lane.busy and not self._note:
            if not self._slow.isActive() and not document.dragging:
                self._slow.start(SLOW_MS)
            return
        self._slow.stop()
        self.text.setText(self._note or (self._verdict(document) if document else ""))

    def _verdict(self, document: Document) -> str:
        if not document.outcome:
            return "Looking for shadows…" if document.lane.busy or self._model.loading else "This is the original."
        found = verdict(document)
        return found.value if found else self.text.text()
