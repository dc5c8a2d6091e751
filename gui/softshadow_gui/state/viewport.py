"""Which part of the photo the canvas shows, and how large."""

import math
from dataclasses import dataclass, replace
from typing import Self

from PyQt6.QtCore import QPointF, QRectF

from softshadow_plugin.engine.render.relight import Window

MOST_ZOOM = 16.0
MARGIN = 16


@dataclass(frozen=True)
class Viewport:
    photo: tuple[int, int] = (1, 1)
    view: tuple[int, int] = (1, 1)
    """The canvas, in Qt's units."""
    density: float = 1.0
    """Screen pixels to one of Qt's units."""
    chosen_zoom: float | None = None
    """None follows the window's size."""
    centre: tuple[float, float] = (0.5, 0.5)
    """In shares of the photo."""

    @property
    def fitting_zoom(self) -> float:
        """A small photo is enlarged only until its pixels are twice Qt's units."""
        room = min(max(view - 2 * MARGIN, 1) / photo for view, photo in zip(self.view, self.photo, strict=True))
        return min(min(room, 2) * self.density, MOST_ZOOM)

    @property
    def zoom(self) -> float:
        """Screen pixels to one of the photo's."""
        return self.chosen_zoom or self.fitting_zoom

    @property
    def closeness(self) -> float:
        """How many times closer this is than the whole photo in view."""
        return max(self.zoom / self.fitting_zoom, 1)

    @property
    def rect(self) -> QRectF:
        """Where the whole photo lies. Its corner is on a screen pixel, so that 100% is not resampled."""
        corner, size = [], [side * self.zoom / self.density for side in self.photo]
        for view, side, centre in zip(self.view, size, self.centre, strict=True):
            spare = view - side
            start = spare / 2 if spare >= 0 else min(max(view / 2 - centre * side, spare - MARGIN), MARGIN)
            corner.append(round(start * self.density) / self.density)
        return QRectF(corner[0], corner[1], size[0], size[1])

    @property
    def visible(self) -> Window:
        (width, height), near, far = self.photo, self.share(QPointF()), self.share(QPointF(*self.view))
        left, top = max(math.floor(near[0] * width), 0), max(math.floor(near[1] * height), 0)
        return left, top, min(math.ceil(far[0] * width), width), min(math.ceil(far[1] * height), height)

    def share(self, point: QPointF) -> tuple[float, float]:
        rect = self.rect
        return (point.x() - rect.x()) / rect.width(), (point.y() - rect.y()) / rect.height()

    def point(self, x: float, y: float) -> QPointF:
        rect = self.rect
        return QPointF(rect.x() + x * rect.width(), rect.y() + y * rect.height())

    def area(self, window: Window) -> QRectF:
        (left, top, right, bottom), (width, height) = window, self.photo
        return QRectF(self.point(left / width, top / height), self.point(right / width, bottom / height))

    def fitted(self) -> Self:
        return replace(self, chosen_zoom=None, centre=(0.5, 0.5))

    def zoomed(self, zoom: float, about: QPointF | None = None) -> Self:
        """What lies under `about` stays there, as far as the photo's borders allow."""
        if zoom <= self.fitting_zoom <= 1:
            return self.fitted()
        about = self._middle if about is None else about
        zoomed = replace(self, chosen_zoom=min(max(zoom, min(self.fitting_zoom, 1)), MOST_ZOOM))
        (x, y), offset, rect = self.share(about), self._middle - about, zoomed.rect
        return replace(zoomed, centre=(x + offset.x() / rect.width(), y + offset.y() / rect.height()))

    def panned(self, by: QPointF) -> Self:
        return replace(self, centre=self.share(self._middle - by))

    @property
    def _middle(self) -> QPointF:
        return QPointF(*self.view) / 2
