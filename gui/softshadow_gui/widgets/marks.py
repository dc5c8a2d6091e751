"""What the canvas draws over the photo: prompts, the brush and the wipe."""

from itertools import pairwise

from PyQt6.QtCore import QLineF, QPointF, QRectF, Qt
from PyQt6.QtGui import QColor, QImage, QPainter, QPen

from softshadow_gui.state.display import OVERLAY
from softshadow_gui.state.tools import Prompt, prompts
from softshadow_gui.state.viewport import Viewport
from softshadow_gui.widgets.icons import drawing
from softshadow_plugin.core.edit import Box, Edit, Kind, Stroke

PIN = 11
"""A pin's radius."""
WHITE, SHADE = QColor("white"), QColor(0, 0, 0, 150)
AMBER, BLUE, GREY, RED = "#c76f00", "#2468d6", "#444444", "#d03030"


def pin_position(prompt: Prompt, viewport: Viewport) -> QPointF:
    return viewport.point(prompt.right, prompt.top) if isinstance(prompt, Box) else viewport.point(prompt.x, prompt.y)


def pin_at(point: QPointF, edit: Edit, viewport: Viewport) -> Prompt | None:
    near = (each for each in reversed(prompts(edit)) if QLineF(point, pin_position(each, viewport)).length() <= PIN)
    return next(near, None)


def glyph_of(prompt: Prompt) -> str:
    return "box" if isinstance(prompt, Box) else "keep" if prompt.keep else "remove"


def draw_badge(painter: QPainter, at: QPointF, glyph: str, colour: str, radius: float = PIN) -> None:
    painter.setPen(QPen(WHITE, 1.5))
    painter.setBrush(QColor(colour))
    painter.drawEllipse(at, radius, radius)
    reach = QPointF(radius, radius) * 0.68
    drawing(glyph, "white", 2.6).render(painter, QRectF(at - reach, at + reach))


def draw_prompt(painter: QPainter, prompt: Prompt, viewport: Viewport, hovered: bool, chosen: bool) -> None:
    if isinstance(prompt, Box):
        draw_box(painter, prompt, viewport)
    glyph = glyph_of(prompt)
    colour = RED if hovered else {"box": GREY, "keep": BLUE, "remove": AMBER}[glyph]
    at = pin_position(prompt, viewport)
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
    draw_tag(painter, "Before", QPointF(x - 44, within.top() + 22))
    draw_tag(painter, "After", QPointF(x + 40, within.top() + 22))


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

    def __init__(self, stroke: Stroke) -> None:
        self.stroke = stroke
        self._viewport: Viewport | None = None
        self._image, self._drawn = QImage(), 0

    def draw(self, painter: QPainter, viewport: Viewport) -> None:
        if viewport != self._viewport:
            self._viewport, self._drawn = viewport, 0
            self._image = QImage(*viewport.view, QImage.Format.Format_ARGB32_Premultiplied)
            self._image.fill(0)
        stroke, rect = self.stroke, viewport.rect
        width = 2 * stroke.radius * max(rect.width(), rect.height()) * (0.75 + 0.25 * stroke.hardness)
        colour = QColor(BLUE) if stroke.kind is Kind.ERASE else QColor(*OVERLAY)
        with QPainter(self._image) as wash:
            wash.setRenderHint(QPainter.RenderHint.Antialiasing)
            wash.setClipRect(rect)
            for (x0, y0, _), (x1, y1, pressure) in pairwise((stroke.points[0], *stroke.points)[self._drawn :]):
                wash.setPen(QPen(colour, width * pressure, cap=Qt.PenCapStyle.RoundCap))
                wash.drawLine(viewport.point(x0, y0), viewport.point(x1, y1) + QPointF(0.01, 0))
        self._drawn = len(stroke.points)
        painter.setOpacity(0.14 if stroke.kind is Kind.ERASE else 0.25)
        painter.drawImage(0, 0, self._image)
        painter.setOpacity(1)
