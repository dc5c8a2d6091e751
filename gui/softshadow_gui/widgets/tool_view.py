"""The picture that takes corrections from a mouse or a pen."""

from PyQt6.QtCore import QEvent, QPointF, QRectF, Qt
from PyQt6.QtGui import (
    QMouseEvent,
    QPainter,
    QPointingDevice,
    QSinglePointEvent,
    QTabletEvent,
)

from softshadow_gui.state.document import Document
from softshadow_gui.state.gestures import BoxDrag, Gesture, Pin, Press, StrokeDrag, delete_pin
from softshadow_gui.state.tools import TOOLS, Tool, Toolbox
from softshadow_gui.widgets import marks
from softshadow_gui.widgets.overlay import Overlay
from softshadow_gui.widgets.parts import there
from softshadow_gui.widgets.picture_view import PictureView, View
from softshadow_plugin.core.edit import Shadow

Cursor, Button, Modifier = Qt.CursorShape, Qt.MouseButton, Qt.KeyboardModifier


class ToolView(PictureView):
    def __init__(self, toolbox: Toolbox) -> None:
        super().__init__()
        self.toolbox, self.overlay = toolbox, Overlay()
        self.pointer: QPointF | None = None
        self._drag: Gesture | None = None
        self._by_keys = self._space = self._panning = self._wiping = False
        self._pins_changed = False
        """Whether the last press placed or deleted a pin, which the second half of a double click must not undo."""
        self.setMouseTracking(True)
        self.setTabletTracking(True)
        self.setContextMenuPolicy(Qt.ContextMenuPolicy.PreventContextMenu)
        self.setAccessibleName("Photo")
        toolbox.changed.connect(self._unhover)

    def set_document(self, document: Document | None) -> None:
        self._drag = None
        self.overlay.clear()
        super().set_document(document)
        if document:
            for signal in (document.committed, document.pointed):
                signal.connect(self._unhover)

    def choose(self, pin: Pin | None) -> None:
        self.overlay.chosen_pin = pin
        self.update()

    def outline(self, shadow: Shadow | None) -> None:
        self.overlay.listed_shadow = shadow
        self.update()

    def show_pins(self, shown: bool) -> None:
        self.overlay.pins_shown = shown
        self.update()

    def draw_marks(self, painter: QPainter) -> None:
        document, shown = there(self.document), there(self.pictures).shown
        if self.overlay.trail and not self._drag and shown and shown is document.final:
            self.overlay.trail = None
        super().draw_marks(painter)
        self.overlay.draw(painter, document, self.toolbox.tool, self.viewport, self.seen)
        if isinstance(self._drag, BoxDrag) and self._drag.box:
            marks.draw_box(painter, self._drag.box, self.viewport)
        if self.pointer is not None and self._cursor() == Cursor.BlankCursor:
            marks.draw_ring(painter, self.pointer, self.toolbox.brush.size / 2)
            marks.draw_cross(painter, self.pointer, 3)
        elif self.pointer is not None and self._by_keys:
            marks.draw_cross(painter, self.pointer, 14)

    def mousePressEvent(self, event: QMouseEvent | None) -> None:
        self._press_event(there(event), 1)

    def mouseDoubleClickEvent(self, event: QMouseEvent | None) -> None:
        if not self._pins_changed:
            self.mousePressEvent(event)

    def mouseMoveEvent(self, event: QMouseEvent | None) -> None:
        self._by_keys = False
        self._move(there(event).position(), 1)

    def mouseReleaseEvent(self, event: QMouseEvent | None) -> None:
        self._release()

    def tabletEvent(self, event: QTabletEvent | None) -> None:
        event = there(event)
        pressure = min(max(event.pressure(), 0.05), 1)
        if event.type() == QEvent.Type.TabletPress:
            self._press_event(event, pressure)
        elif event.type() == QEvent.Type.TabletMove:
            self._move(event.position(), pressure)
        else:
            self._release()
        event.accept()

    def leaveEvent(self, event: QEvent | None) -> None:
        if not (self._drag or self._panning or self._by_keys):
            self.pointer = None
            self._unhover()

    def _press_event(self, event: QSinglePointEvent, pressure: float) -> None:
        self._release()
        self.setFocus()
        self.peeking = False
        self.pointer, self._by_keys, tool = event.position(), False, self.toolbox.tool
        if event.button() == Button.MiddleButton or self._space:
            self._panning = True
        elif self._on_wipe():
            self._wiping = True
        elif not tool.gesture:
            self._panning = True
        elif event.pointerType() == QPointingDevice.PointerType.Eraser:
            self._use(TOOLS["Erase"], self.pointer, pressure)
        elif event.button() == Button.RightButton or event.modifiers() & Modifier.AltModifier:
            self._use(self.toolbox.other, self.pointer, pressure)
        elif event.button() == Button.LeftButton:
            self._use(tool, self.pointer, pressure)
        self._refresh()

    def _use(self, tool: Tool, at: QPointF, pressure: float) -> None:
        if not (document := self.document) or not tool.gesture:
            return
        viewport, clicks = self.viewport, document.edit.clicks
        if not tool.brush and (pin := self._pin()):
            delete_pin(document, pin)
        else:
            extent = viewport.rect.width(), viewport.rect.height()
            gesture = tool.gesture(
                document, Press(viewport.share(at), pressure, extent, viewport.closeness, self.toolbox.brush)
            )
            gesture.begin()
            self._drag = gesture if gesture.drags else None
            if isinstance(gesture, StrokeDrag):
                self.overlay.trail = marks.Trail(gesture.stroke, tool.wash) if tool.wash else None
            self.toolbox.put_back()
        self._pins_changed = document.edit.clicks != clicks

    def _move(self, to: QPointF, pressure: float) -> None:
        last, self.pointer = self.pointer, to
        if self._panning and last is not None:
            self.look(self.viewport.panned(to - last))
        elif self._wiping:
            self.set_wipe((to.x() - self.seen.left()) / self.seen.width())
        elif self._drag:
            self._drag.move(self.viewport.share(to), pressure)
            if self.overlay.trail and isinstance(self._drag, StrokeDrag):
                self.overlay.trail.stroke = self._drag.stroke
        if self._hover() or last is None or isinstance(self._drag, BoxDrag):
            self._refresh()
            return
        # Drawing the whole photo at the mouse's rate would take a core from the engine.
        reach = round(0.6 * self.toolbox.brush.size) + 3 * marks.PIN
        self.setCursor(self._cursor())
        self.update(QRectF(last, to).normalized().toAlignedRect().adjusted(-reach, -reach, reach, reach))

    def _release(self) -> None:
        drag, self._drag = self._drag, None
        self._panning = self._wiping = False
        if drag:
            drag.release()
        self._refresh()

    def _pin(self) -> Pin | None:
        if self.pointer is None or not self.document:
            return None
        return marks.pin_at(self.pointer, self.overlay.pins(self.document, self.toolbox.tool), self.viewport)

    def _hover(self) -> bool:
        """Find what a click would act on. Returns whether that has changed."""
        overlay, tool, pin, shadow = self.overlay, self.toolbox.tool, None, None
        if (
            self.document
            and self.pointer is not None
            and self._cursor() in (Cursor.CrossCursor, Cursor.PointingHandCursor)
        ):
            pin = None if self._drag else self._pin()
            if tool.outlines and not pin:
                shadow = self.document.shadow_at(*self.viewport.share(self.pointer))
        before, overlay.hovered_pin, overlay.hovered_shadow = (overlay.hovered_pin, overlay.hovered_shadow), pin, shadow
        return before != (pin, shadow)

    def _unhover(self) -> None:
        """After a change, the picture is shown bare until the pointer moves."""
        self.overlay.hovered_pin = self.overlay.hovered_shadow = self.overlay.listed_shadow = None
        self._refresh()

    def _on_wipe(self) -> bool:
        if self.view is not View.COMPARE or self.pointer is None or self._drag or self._by_keys:
            return False
        on_handle = abs(self.pointer.y() - self.seen.center().y()) < 18
        return abs(self.pointer.x() - self.wipe_x) < (18 if on_handle else 7)

    def _cursor(self) -> Qt.CursorShape:
        if self._panning:
            return Cursor.ClosedHandCursor
        if self._wiping or self._on_wipe():
            return Cursor.SplitHCursor
        if self._space or not self.toolbox.tool.gesture:
            return Cursor.OpenHandCursor
        if self.toolbox.tool.brush:
            return Cursor.BlankCursor
        return Cursor.PointingHandCursor if self.overlay.hovered_pin else Cursor.CrossCursor

    def _refresh(self) -> None:
        self.setCursor(self._cursor())
        self.update()
