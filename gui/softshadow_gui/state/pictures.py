"""The images that the canvas draws, made off the UI thread: the whole photo small, and the visible part sharp."""

from dataclasses import dataclass

import cv2
import numpy as np
from PyQt6.QtCore import QObject, QTimer, pyqtSignal
from PyQt6.QtGui import QColorSpace, QImage, QPainter

from softshadow_gui.state.damage import damage, within
from softshadow_gui.state.display import overlay, to_image
from softshadow_gui.state.document import Document, Outcome
from softshadow_gui.state.lane import Lane
from softshadow_gui.state.viewport import Viewport
from softshadow_plugin.core.arrays import Pixels
from softshadow_plugin.core.job import Job
from softshadow_plugin.engine.render.reduction import Reduction
from softshadow_plugin.engine.render.relight import Window

QUICK_PIXELS = 3_000_000
"""This much of the photo is rendered fast enough to follow a drag. More waits for the user to pause."""
REST_MS = 200
NOTHING = 0, 0, 0, 0


@dataclass(frozen=True)
class Order:
    outcome: Outcome | None
    window: Window
    shrink: int
    """Of the grid for the overview, and of the photo for the detail."""
    display: QColorSpace
    tinted: bool = False

    def frames_as(self, other: "Order") -> bool:
        return (self.window, self.shrink, self.display) == (other.window, other.shrink, other.display)


@dataclass(frozen=True)
class Picture:
    order: Order
    original: QImage
    result: QImage
    tint: QImage | None = None


class Pictures(QObject):
    changed = pyqtSignal()

    def __init__(self, document: Document) -> None:
        super().__init__()
        self._document, self._photo = document, document.photo
        self.overview: Picture | None = None
        self._detail: Picture | None = None
        self._ordered_overview: Order | None = None
        self._ordered_detail: Order | None = None
        self._keeps_up = False
        """Whether the detail that was ordered comes quickly."""
        self._reduction: Reduction | None = None
        self._wanted: tuple[Viewport, QColorSpace, bool] | None = None
        self._overviews, self._details = Lane(document.failed.emit), Lane(document.failed.emit)
        self._rest = QTimer(self)
        self._rest.setSingleShot(True)
        self._rest.timeout.connect(self._start_detail)
        document.relit.connect(self._order)

    @property
    def detail(self) -> Picture | None:
        """Close up, one that lags a moment is better than a blur. Further out the overview is sharp enough."""
        detail, ordered = self._detail, self._ordered_detail
        if detail and ordered and (detail.order.outcome is ordered.outcome or self._keeps_up):
            return detail
        return None

    @property
    def shown(self) -> Outcome | None:
        picture = self.detail or self.overview
        return picture.order.outcome if picture else None

    @property
    def busy(self) -> bool:
        return self._overviews.busy or self._details.busy or self._rest.isActive()

    def want(self, viewport: Viewport, display: QColorSpace, tinted: bool) -> None:
        self._wanted = viewport, display, tinted
        self._order()

    def close(self) -> None:
        self._rest.stop()
        self._overviews.close()
        self._details.close()
        # As a document does, it lets go of its pixels at once. Work that is still running fails unheard.
        self.overview = self._detail = self._ordered_overview = self._ordered_detail = self._wanted = None
        del self._photo, self._reduction

    def _order(self) -> None:
        if not self._wanted:
            return
        (viewport, display, tinted), outcome = self._wanted, self._document.outcome
        cell = max(self._reduction.factors) if self._reduction else None
        # Qt's smooth scaling aliases below a half, so the rest of the way is averaged here.
        shrink = max(int(1 / viewport.zoom), 1)
        whole = Order(outcome, (0, 0, *self._photo.size), max(shrink // (cell or shrink), 1), display, tinted)
        sharp = None
        if cell and cell > 1 and viewport.zoom * cell > 1.05:
            sharp = Order(outcome, viewport.visible, shrink, display)
        if sharp != self._ordered_detail:
            self._order_detail(sharp)
        hidden_draft = outcome and outcome.draft and self._keeps_up and self._detail and not tinted
        if whole != self._ordered_overview and not hidden_draft:
            self._ordered_overview = whole
            self._overviews.cancel(running=False)
            self._overviews.run(lambda _: self._make_overview(whole), self._take_overview)

    def _order_detail(self, order: Order | None) -> None:
        last, kept_up, stale = self._detail, self._keeps_up, None
        if order and order.outcome and last and last.order.outcome and order.frames_as(last.order):
            changed = damage(last.order.outcome, order.outcome)
            stale = changed and (within(changed, order.window, order.shrink) or NOTHING)
        self._ordered_detail, self._keeps_up = order, bool(order and _area(stale or order.window) <= QUICK_PIXELS)
        self._rest.stop()
        self._details.cancel(running=not (kept_up and self._keeps_up))
        if not order:
            self._detail = None
        elif last and stale:
            self._details.run(lambda job: self._patch_detail(last, order, stale, job), self._take_detail)
        elif self._keeps_up:
            self._start_detail()
        else:
            self._rest.start(REST_MS)

    def _start_detail(self) -> None:
        if order := self._ordered_detail:
            self._details.run(lambda job: self._make_detail(order, job), self._take_detail)

    def _take_overview(self, picture: Picture) -> None:
        first, self.overview = self.overview is None, picture
        if first:
            self._order()
        self.changed.emit()

    def _take_detail(self, picture: Picture) -> None:
        self._detail = picture
        self.changed.emit()

    def _make_overview(self, order: Order) -> Picture:
        relight = order.outcome and order.outcome.relight
        grid = self._reduction = relight.reduction if relight else self._reduction or Reduction(self._photo)
        alpha = None if self._photo.alpha is None else grid.shrunk(self._photo.alpha)
        original = _same_original(self.overview, order) or self._image(grid.pixels, alpha, order)
        if not relight:
            return Picture(order, original, original)
        tint = overlay(relight.soft_mask) if order.tinted else None
        return Picture(order, original, self._image(relight.preview(), alpha, order), tint)

    def _make_detail(self, order: Order, job: Job) -> Picture:
        left, top, right, bottom = order.window
        part = np.s_[top:bottom, left:right]
        alpha = None if self._photo.alpha is None else self._photo.alpha[part]
        original = _same_original(self._detail, order) or self._image(self._photo.pixels[part], alpha, order)
        if not order.outcome:
            return Picture(order, original, original)
        return Picture(order, original, self._image(order.outcome.relight.render(order.window, job), alpha, order))

    def _patch_detail(self, last: Picture, order: Order, stale: Window, job: Job) -> Picture:
        (left, top, right, bottom), result = stale, last.result
        if order.outcome and _area(stale):
            alpha = None if self._photo.alpha is None else self._photo.alpha[top:bottom, left:right]
            patch, result = self._image(order.outcome.relight.render(stale, job), alpha, order), result.copy()
            with QPainter(result) as painter:
                painter.setCompositionMode(QPainter.CompositionMode.CompositionMode_Source)
                painter.drawImage(
                    (left - order.window[0]) // order.shrink, (top - order.window[1]) // order.shrink, patch
                )
        return Picture(order, last.original, result)

    def _image(self, pixels: Pixels, alpha: Pixels | None, order: Order) -> QImage:
        alpha = None if alpha is None else _shrunk(alpha, order.shrink)
        return to_image(np.atleast_3d(_shrunk(pixels, order.shrink)), alpha, self._photo.colour, order.display)


def _same_original(last: Picture | None, order: Order) -> QImage | None:
    return last.original if last and last.order.frames_as(order) else None


def _area(window: Window) -> int:
    left, top, right, bottom = window
    return (right - left) * (bottom - top)


def _shrunk(pixels: Pixels, by: int) -> Pixels:
    down, across = (min(by, side) for side in pixels.shape[:2])
    return pixels if by == 1 else cv2.resize(pixels, None, fx=1 / across, fy=1 / down, interpolation=cv2.INTER_AREA)
