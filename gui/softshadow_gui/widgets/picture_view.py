"""Shows a document: zoom, pan and the ways of comparing."""

from dataclasses import replace
from enum import Enum

from PyQt6.QtCore import QEvent, QPointF, QRectF, Qt, pyqtSignal
from PyQt6.QtGui import (
    QBrush,
    QColor,
    QColorSpace,
    QImage,
    QInputDevice,
    QNativeGestureEvent,
    QPainter,
    QPaintEvent,
    QWheelEvent,
)
from PyQt6.QtWidgets import QWidget

from softshadow_gui.state.display import SRGB
from softshadow_gui.state.document import Document
from softshadow_gui.state.pictures import Pictures
from softshadow_gui.state.viewport import Viewport
from softshadow_gui.widgets import marks
from softshadow_gui.widgets.parts import there
from softshadow_gui.widgets.theme import colours


class View(Enum):
    RESULT = "Result"
    COMPARE = "Compare"
    SHADOWS = "Shadows"


class PictureView(QWidget):
    moved = pyqtSignal()
    painted = pyqtSignal()

    def __init__(self) -> None:
        super().__init__()
        self.document: Document | None = None
        self.pictures: Pictures | None = None
        self.viewport, self.view, self.display = Viewport(), View.RESULT, SRGB
        self.wipe = 0.5
        """Where the comparison is split, as a share of what is visible."""
        self.peeking = False
        """Whether the original shows for a moment."""
        self.setAttribute(Qt.WidgetAttribute.WA_OpaquePaintEvent)
        self.setMinimumSize(240, 160)

    def set_document(self, document: Document | None) -> None:
        if self.pictures:
            self.pictures.close()
        self.document, self.pictures = document, Pictures(document) if document else None
        if document and self.pictures:
            self.pictures.changed.connect(self.update)
            self.look(replace(self.viewport.fitted(), photo=document.photo.size))

    def look(self, viewport: Viewport) -> None:
        self.viewport = replace(viewport, view=(self.width(), self.height()), density=self.devicePixelRatioF())
        if self.pictures:
            self.pictures.want(self.viewport, self.display, self.view is View.SHADOWS)
        self.update()
        self.moved.emit()

    def set_view(self, view: View) -> None:
        self.view = view
        self.look(self.viewport)

    def set_display(self, display: QColorSpace) -> None:
        self.display = display
        self.look(self.viewport)

    def set_wipe(self, share: float) -> None:
        self.wipe = min(max(share, 0), 1)
        self.update()

    def peek(self, peeking: bool) -> None:
        self.peeking = peeking
        self.update()

    def zoom_by(self, factor: float, about: QPointF | None = None) -> None:
        self.look(self.viewport.zoomed(self.viewport.zoom * factor, about))

    @property
    def seen(self) -> QRectF:
        """The part of the widget that the photo covers."""
        return self.viewport.rect.intersected(QRectF(self.rect()))

    @property
    def wipe_x(self) -> int:
        return round(self.seen.left() + self.wipe * self.seen.width())

    def event(self, event: QEvent | None) -> bool:
        if isinstance(event, QNativeGestureEvent) and event.gestureType() == Qt.NativeGestureType.ZoomNativeGesture:
            self.zoom_by(1 + event.value(), event.position())
            return True
        if there(event).type() in (QEvent.Type.Resize, QEvent.Type.DevicePixelRatioChange):
            self.look(self.viewport)
        return super().event(event)

    def wheelEvent(self, event: QWheelEvent | None) -> None:
        """A wheel zooms. Two fingers on a trackpad pan, or zoom with Ctrl, which is also how Windows sends a pinch."""
        event = there(event)
        fingers = there(event.device()).type() == QInputDevice.DeviceType.TouchPad or event.angleDelta().x()
        if fingers and not event.modifiers() & Qt.KeyboardModifier.ControlModifier:
            by = event.angleDelta() / 2 if event.pixelDelta().isNull() else event.pixelDelta()
            self.look(self.viewport.panned(QPointF(by)))
        elif event.angleDelta().y():
            self.zoom_by(1.25 ** (event.angleDelta().y() / 120), event.position())

    def paintEvent(self, event: QPaintEvent | None) -> None:
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), QColor(colours().backdrop))
            if self.pictures and self.pictures.overview:
                self._draw_photo(painter, self.pictures)
                painter.setRenderHint(QPainter.RenderHint.Antialiasing)
                if self.peeking:
                    marks.draw_tag(
                        painter, "Original", QPointF(self.seen.center().x(), self.seen.top() + marks.TAG_INSET)
                    )
                else:
                    self.draw_marks(painter)
        self.painted.emit()

    def draw_marks(self, painter: QPainter) -> None:
        if self.view is View.COMPARE:
            marks.draw_wipe(painter, self.wipe_x, self.seen)

    def _draw_photo(self, painter: QPainter, pictures: Pictures) -> None:
        overview, detail = there(pictures.overview), pictures.detail
        split = self.width() if self.peeking else self.wipe_x if self.view is View.COMPARE else 0
        covered = detail and self.viewport.area(detail.order.window).adjusted(-1, -1, 1, 1).contains(self.seen)
        for picture in filter(None, (None if covered else overview, detail)):
            area = self.viewport.area(picture.order.window)
            # Far in, the photo's own pixels are shown as squares.
            true_pixels = picture.result.width() == picture.order.window[2] - picture.order.window[0]
            painter.setRenderHint(
                QPainter.RenderHint.SmoothPixmapTransform, not true_pixels or self.viewport.zoom < 4.5
            )
            for image, left, right in ((picture.original, 0, split), (picture.result, split, self.width())):
                if left < right:
                    painter.setClipRect(left, 0, right - left, self.height())
                    if image.hasAlphaChannel():
                        painter.fillRect(area.intersected(self.seen), _chequers())
                    painter.drawImage(area, image)
        painter.setClipping(False)
        if overview.tint and self.view is View.SHADOWS and not self.peeking:
            painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
            painter.drawImage(self.viewport.rect, overview.tint)


def _chequers() -> QBrush:
    tile = QImage(2, 2, QImage.Format.Format_RGB32)
    tile.fill(0xFFFFFFFF)
    for corner in (0, 1):
        tile.setPixel(corner, corner, 0xFFCCCCCC)
    return QBrush(tile.scaled(16, 16))
