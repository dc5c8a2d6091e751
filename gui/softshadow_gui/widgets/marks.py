"""What the canvas draws over the photo: pins, outlines, the brush and the wipe."""

from collections.abc import Sequence
from itertools import pairwise

import cv2
import numpy as np
from PyQt6.QtCore import QLineF, QPointF, QRectF, Qt
from PyQt6.QtGui import QColor, QImage, QPainter, QPainterPath, QPen, QPolygonF

from softshadow_gui.state.gestures import Pin
from softshadow_gui.state.viewport import Viewport
from softshadow_gui.widgets.icons import drawing
from softshadow_plugin.core.edit import Box, Shadow, Stroke
from softshadow_plugin.engine.render.relight import Relight

PIN = 9
"""The radius of a pin's head."""
STEM = 18
"""How far a click's head stands off, across and up, so that what was clicked stays in view."""
GAP = 0.2
"""The share of the way to the head that is left bare."""
TAG_INSET = 22
WHITE, SHADE = QColor("white"), QColor(0, 0, 0, 150)
AMBER, BLUE, GREY, RED = "#c76f00", "#2468d6", "#444444", "#d03030"


def pin_head(pin: Pin, viewport: Viewport) -> QPointF:
    if isinstance(pin, Box):
        return viewport.point(pin.right, pin.top)
    at, room = viewport.point(pin.x, pin.y), STEM + PIN
    return at + QPointF(STEM if at.x() + room < viewport.view[0] else -STEM, -STEM if at.y() > room else STEM)


def pin_at(point: QPointF, pins: Sequence[Pin], viewport: Viewport) -> Pin | None:
    return next((pin for pin in reversed(pins) if QLineF(point, pin_head(pin, viewport)).length() <= PIN), None)


def glyph_of(pin: Pin) -> str:
    return "box" if isinstance(pin, Box) else "keep" if pin.keep else "remove"


def outline_of(relight: Relight, shadow: Shadow) -> QPainterPath:
    """In shares of the photo."""
    path = QPainterPath()
    for polygon in relight.outline(shadow):
        # A contour steps from one pixel of the mask to the next, which would show as stairs.
        corners = cv2.approxPolyDP(polygon.astype(np.float32), shadow.view.width / shadow.mask.side, closed=True)[:, 0]
        path.addPolygon(QPolygonF([QPointF(x, y) for x, y in corners.tolist()]))
        path.closeSubpath()
    return path


def draw_outline(painter: QPainter, path: QPainterPath, on: bool) -> None:
    """Amber around a shadow that is removed, and white around one that is kept."""
    painter.strokePath(path, QPen(SHADE, 3.5))
    painter.strokePath(path, QPen(QColor("#ffb640") if on else WHITE, 1.7))


def draw_badge(painter: QPainter, at: QPointF, glyph: str, colour: str, radius: float = PIN) -> None:
    painter.setPen(QPen(WHITE, 1.5))
    painter.setBrush(QColor(colour))
    painter.drawEllipse(at, radius, radius)
    reach = QPointF(radius, radius) * 0.68
    drawing(glyph, "white", 2.6).render(painter, QRectF(at - reach, at + reach))


def draw_pin(painter: QPainter, pin: Pin, viewport: Viewport, hovered: bool, chosen: bool) -> None:
    at, glyph = pin_head(pin, viewport), glyph_of(pin)
    if isinstance(pin, Box):
        draw_box(painter, pin, viewport)
    else:
        stem = QLineF(viewport.point(pin.x, pin.y), at)
        for pen in _outline():
            painter.setPen(pen)
            painter.drawLine(stem.pointAt(GAP), at)
    colour = RED if hovered else {"box": GREY, "keep": BLUE, "remove": AMBER}[glyph]
    draw_badge(painter, at, "close" if hovered else glyph, colour)
    if chosen:
        draw_ring(painter, at, PIN + 5)


def draw_box(painter: QPainter, box: Box, viewport: Viewport) -> None:
    painter.setBrush(Qt.BrushStyle.NoBrush)
    for pen in _outline():
        painter.setPen(pen)
        painter.drawRect(QRectF(viewport.point(box.left, box.top), viewport.point(box.right, box.bottom)))


def draw_ring(painter: QPainter, at: QPointF, radius: float) -> None:
    painter.setBrush(Qt.BrushStyle.NoBrush)
    for pen in _outline():
        painter.setPen(pen)
        painter.drawEllipse(at, radius, radius)


def draw_cross(painter: QPainter, at: QPointF, reach: float) -> None:
    for pen in _outline():
        painter.setPen(pen)
        for arm in (QPointF(reach, 0), QPointF(0, reach)):
            painter.drawLine(at - arm, at + arm)


def draw_wipe(painter: QPainter, x: float, within: QRectF) -> None:
    for pen in _outline():
        painter.setPen(pen)
        painter.drawLine(QPointF(x, within.top()), QPointF(x, within.bottom()))
    draw_badge(painter, QPointF(x, within.center().y()), "wipe", GREY, 15)
    draw_tag(painter, "Before", QPointF(x - 44, within.top() + TAG_INSET))
    draw_tag(painter, "After", QPointF(x + 40, within.top() + TAG_INSET))


def draw_tag(painter: QPainter, text: str, centre: QPointF) -> None:
    rect = QRectF(painter.fontMetrics().boundingRect(text)).adjusted(-10, -4, 10, 4)
    rect.moveCenter(centre)
    painter.setPen(Qt.PenStyle.NoPen)
    painter.setBrush(QColor(0, 0, 0, 175))
    painter.drawRoundedRect(rect, rect.height() / 2, rect.height() / 2)
    painter.setPen(WHITE)
    painter.drawText(rect, Qt.AlignmentFlag.AlignCenter, text)


def _outline() -> tuple[QPen, QPen]:
    """White on a dark edge shows on any photo."""
    return QPen(SHADE, 3), QPen(WHITE, 1.2)


class Trail:
    """A wash of colour that keeps up with the hand, until the relit picture has the stroke too."""

    def __init__(self, stroke: Stroke, colour: str) -> None:
        self.stroke, self._colour = stroke, QColor(colour)
        self._viewport: Viewport | None = None
        self._image, self._drawn = QImage(), 0

    def draw(self, painter: QPainter, viewport: Viewport) -> None:
        if viewport != self._viewport:
            self._viewport, self._drawn = viewport, 0
            self._image = QImage(*viewport.view, QImage.Format.Format_ARGB32_Premultiplied)
            self._image.fill(0)
        stroke, rect = self.stroke, viewport.rect
        width = 2 * stroke.radius * max(rect.width(), rect.height()) * (0.75 + 0.25 * stroke.hardness)
        with QPainter(self._image) as wash:
            wash.setRenderHint(QPainter.RenderHint.Antialiasing)
            wash.setClipRect(rect)
            for (x0, y0, _), (x1, y1, pressure) in pairwise((stroke.points[0], *stroke.points)[self._drawn :]):
                wash.setPen(QPen(self._colour, width * pressure, cap=Qt.PenCapStyle.RoundCap))
                wash.drawLine(viewport.point(x0, y0), viewport.point(x1, y1) + QPointF(0.01, 0))
        self._drawn = len(stroke.points)
        painter.setOpacity(0.3)
        painter.drawImage(0, 0, self._image)
        painter.setOpacity(1)
