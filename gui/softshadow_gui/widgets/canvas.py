"""The picture that takes corrections, from the keyboard too."""

from PyQt6.QtCore import QPointF, Qt
from PyQt6.QtGui import QFocusEvent, QKeyEvent

from softshadow_gui.state.tools import Toolbox
from softshadow_gui.widgets.parts import there
from softshadow_gui.widgets.tool_view import ToolView

Key, Modifier = Qt.Key, Qt.KeyboardModifier
ARROWS: dict[int, tuple[int, int]] = {
    Key.Key_Left: (-1, 0),
    Key.Key_Right: (1, 0),
    Key.Key_Up: (0, -1),
    Key.Key_Down: (0, 1),
}
STEP, LONG_STEP = 5, 40


class Canvas(ToolView):
    def __init__(self, toolbox: Toolbox) -> None:
        super().__init__(toolbox)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setAccessibleDescription("The arrow keys move the pointer, and Enter uses the tool there.")

    def focusOutEvent(self, event: QFocusEvent | None) -> None:
        self._space = self._by_keys = self.peeking = False
        self._release()

    def keyPressEvent(self, event: QKeyEvent | None) -> None:
        event = there(event)
        key, modifiers = event.key(), event.modifiers()
        if key in ARROWS:
            self._step(QPointF(*ARROWS[key]) * (LONG_STEP if modifiers & Modifier.ShiftModifier else STEP))
        elif key in (Key.Key_Return, Key.Key_Enter):
            if not event.isAutoRepeat():
                self._enter(bool(modifiers & Modifier.AltModifier))
        elif key == Key.Key_Space:
            self._space = True
        elif key == Key.Key_Escape and self._drag and self.document:
            self._drag = self.overlay.trail = None
            self.document.revert()
        elif key == Key.Key_Escape and self.document and self.document.chosen:
            self.document.choose(None)
        else:
            super().keyPressEvent(event)
        self._refresh()

    def keyReleaseEvent(self, event: QKeyEvent | None) -> None:
        event = there(event)
        if not event.isAutoRepeat():
            self._space = self._space and event.key() != Key.Key_Space
            self.peeking = False
            self._refresh()

    def _step(self, by: QPointF) -> None:
        """Move the keyboard's pointer. At the edge of the canvas, the photo moves instead."""
        seen, self._by_keys = self.seen, True
        wanted = (seen.center() if self.pointer is None else self.pointer) + by
        if not self.toolbox.tool.gesture or not seen.contains(wanted):
            self.look(self.viewport.panned(-by))
        x, y = min(max(wanted.x(), seen.left()), seen.right()), min(max(wanted.y(), seen.top()), seen.bottom())
        self._move(QPointF(x, y), 1)

    def _enter(self, opposite: bool) -> None:
        self._by_keys = True
        if self._drag:
            self._release()
        elif self.toolbox.tool.gesture:
            self.pointer = self.seen.center() if self.pointer is None else self.pointer
            self._use(self.toolbox.other if opposite else self.toolbox.tool, self.pointer, 1)
