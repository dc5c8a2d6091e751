"""A card on the picture for when nothing was found, whose buttons take up the tool that its advice needs."""

from collections.abc import Callable
from functools import partial

from PyQt6.QtCore import QEvent, QObject, Qt
from PyQt6.QtWidgets import QFrame

from softshadow_gui.state.document import Document
from softshadow_gui.state.gestures import switch
from softshadow_gui.state.tools import TOOLS
from softshadow_gui.state.verdict import Verdict, verdict
from softshadow_gui.widgets.canvas import Canvas
from softshadow_gui.widgets.parts import STRETCH, button, column, label, row, there

MARGIN = 24
ADVICE = {
    Verdict.NONE_FOUND: ("If you see one, show SoftShadow where.", ("Click It", "Box It", "Paint It")),
    Verdict.MISSED: ("Zoom in and try again, or paint over it.", ("Paint It", "Blend It")),
    Verdict.NO_PAPER: ("So Whiten changes nothing. You can lighten by hand.", ("Lighten",)),
    Verdict.ALL_KEPT: ("They are kept unless you say otherwise.", ("Remove All", "Pick Some")),
}
TOOL_FOR = {
    "Click It": "Remove",
    "Box It": "Box",
    "Paint It": "Brush",
    "Blend It": "Blend",
    "Pick Some": "Switch",
    "Lighten": "Lighten",
}


class Notice(QFrame):
    def __init__(self, canvas: Canvas) -> None:
        super().__init__(canvas)
        self._canvas = canvas
        self._answered: set[Verdict] = set()
        self._verdict: Verdict | None = None
        self.setProperty("role", "card")
        self.setAttribute(Qt.WidgetAttribute.WA_NoMousePropagation)
        self.setCursor(Qt.CursorShape.ArrowCursor)
        self.title, self._advice = label(role="heading"), label(role="quiet")
        ways: dict[str, Callable[[], object]] = {
            "Remove All": lambda: switch(there(canvas.document), None, on=True),
            **{text: partial(canvas.toolbox.choose, TOOLS[name]) for text, name in TOOL_FOR.items()},
            "Dismiss": lambda: None,
        }
        self.buttons = {text: button(text, partial(self._answer, way)) for text, way in ways.items()}
        self.buttons["Dismiss"].setProperty("role", "link")
        self.setLayout(column(self.title, self._advice, 4, row(*self.buttons.values(), STRETCH), margin=14, gap=4))
        canvas.installEventFilter(self)
        self.hide()

    def set_document(self, document: Document | None) -> None:
        self._answered.clear()
        self.hide()
        if document:
            document.committed.connect(self._stepped)
            document.settled.connect(self._refresh)

    def eventFilter(self, watched: QObject | None, event: QEvent | None) -> bool:
        if there(event).type() == QEvent.Type.Resize:
            self._place()
        return False

    def _stepped(self) -> None:
        self._answered.discard(Verdict.MISSED)
        self._refresh()

    def _refresh(self) -> None:
        self._verdict = found = verdict(there(self._canvas.document))
        if found not in ADVICE or found in self._answered:
            self.hide()
            return
        advice, offered = ADVICE[found]
        self.title.setText(found.value)
        self._advice.setText(advice)
        self.setAccessibleName(f"{found.value} {advice}")
        for text, each in self.buttons.items():
            each.setVisible(text in (*offered, "Dismiss"))
        self.show()
        self._place()

    def _place(self) -> None:
        self.adjustSize()
        self.move(max(self._canvas.width() - self.width(), 0) // 2, self._canvas.height() - self.height() - MARGIN)

    def _answer(self, way: Callable[[], object]) -> None:
        self._answered.add(there(self._verdict))
        self.hide()
        self._canvas.setFocus()
        way()
