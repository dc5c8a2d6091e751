"""The last stage: an edit's effect, rendered on the grid or at full size a tile at a time."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Self

import cv2
import numpy as np

from softshadow_plugin.core import cores
from softshadow_plugin.core.arrays import Floats, Pixels, from_floats
from softshadow_plugin.core.cached import cached
from softshadow_plugin.core.edit import Edit, Kind, Shadow
from softshadow_plugin.core.job import Job
from softshadow_plugin.core.photo import Photo
from softshadow_plugin.engine import confidence
from softshadow_plugin.engine.light.adjustment import Layout
from softshadow_plugin.engine.mask import pieces
from softshadow_plugin.engine.mask.answers import shadow_at
from softshadow_plugin.engine.render.canvas import Base
from softshadow_plugin.engine.render.reduction import Reduction
from softshadow_plugin.engine.render.tiles import Tile, Window, grown
from softshadow_plugin.engine.retouch.retouching import Retouched
from softshadow_plugin.engine.retouch.whitening import Whitening

__all__ = ["Relight", "Window"]

TILE = 384
"""Pixels a side: small enough for a tile's floats to stay in the processor's cache."""
UNDER_POINTER = 0.3


@dataclass(frozen=True, eq=False)
class Relight:
    """What an edit does to a photo. It is immutable, so any thread may render from it."""

    edit: Edit
    """Settled: it holds what the networks said, and is the one to save."""
    layout: Layout
    retouched: Retouched
    whitening: Whitening | None = None
    draft: bool = False
    """A draft's tiles are cut to the window and kept for the next, so they may be a level off the final ones."""

    @property
    def reduction(self) -> Reduction:
        return self.layout.reduction

    @property
    def photo(self) -> Photo:
        return self.reduction.photo

    @cached
    def unchanged(self) -> bool:
        """Whether the result is the photo itself."""
        base = self.retouched.base
        if self.whitening:
            return False
        if not self.retouched.retouches and not (base.adjustment or base.confinement):
            return base.lighting is None or not base.strength
        return not self.retouched.on_grid.change.any()

    @cached
    def confidence(self) -> float:
        """0..1: that the light is right, whatever the sliders, or else that there is no shadow. 1 for a guided edit."""
        if self.edit.guided or self.edit.findings is None:
            return 1.0
        if (lighting := self.retouched.base.lighting) is None:
            return self.edit.findings.no_shadow
        return confidence.judged(self.reduction, lighting.on_grid, self.layout.mask)

    @property
    def doubtful(self) -> bool:
        return bool(self.layout.shadows) and not self.unchanged and self.confidence < confidence.DOUBT

    @property
    def shadows_remain(self) -> bool:
        """Whether clear cast shadows were left, about which the user has said nothing."""
        return any(not (shadow.on or shadow.prompts) for shadow in self.edit.shadows)

    @cached
    def soft_mask(self) -> Floats:
        """(H, W) on the grid, after prompts and strokes."""
        if self.retouched.retouches or self.retouched.base.confinement:
            return self.layout.mask * (1 - self.retouched.on_grid.withheld)
        return self.layout.mask

    def untouched(self) -> Self:
        return replace(self, retouched=Retouched(Base(self.reduction)), whitening=None)

    def shadow_at(self, x: float, y: float) -> Shadow | None:
        """On or off."""
        return shadow_at(self.edit.shadows, x, y, UNDER_POINTER)

    def outline(self, shadow: Shadow) -> list[Floats]:
        """Closed polygons, each (N, 2): x and y as shares of the photo."""
        area, view = pieces.core(shadow.mask.values()).view(np.uint8), shadow.view
        contours = cv2.findContours(area, cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE)[0]
        return [
            (contour[:, 0] + 0.5) / len(area) * (view.width, view.height) + (view.left, view.top)
            for contour in contours
        ]

    def result(self, job: Job | None = None, *, spend: bool = False) -> Photo:
        """The relit photo, with the original's alpha, colour space and metadata.

        With `spend`, the result may take the place of the photo's pixels, so nothing may be rendered from them again.
        """
        into = self.photo.pixels if spend and self.can_be_spent else None
        return replace(self.photo, pixels=self._rendered(None, job, into))

    @property
    def can_be_spent(self) -> bool:
        """Whether each tile of the photo may be written over once it has been rendered."""
        return self.photo.pixels.flags.writeable and not self.retouched.base.margin

    def render(self, window: Window | None = None, job: Job | None = None) -> Pixels:
        """The result's pixels, whole or in a window. A window is identical to that part of the whole."""
        return self._rendered(window, job, None)

    def preview(self) -> Pixels:
        """The result on the grid, to set beside `reduction.pixels`."""
        return self.pixels(self.reduction.tile)

    def mask(self) -> Pixels:
        """The soft mask at full size, as (H, W) uint8."""
        mask, confinement = (
            cv2.resize(from_floats(self.soft_mask, np.uint8), self.photo.size),
            self.retouched.base.confinement,
        )
        brushed = any(stroke.kind is Kind.BRUSH for stroke in self.edit.strokes)
        return mask if confinement is None or brushed else cv2.min(mask, confinement.levels)

    def pixels(self, tile: Tile) -> Pixels:
        """The tile's own array, if nothing reaches it."""
        retouched = self.retouched
        if not (self.whitening or retouched.touches(tile)):
            return retouched.base.pixels(tile)
        canvas = retouched.on_grid if tile is self.reduction.tile else retouched.canvas(tile)
        return tile.changed(self.whitening.change(canvas, tile) if self.whitening else canvas.change)

    def each_tile(
        self,
        window: Window | None,
        job: Job | None,
        work: Callable[[Tile, tuple[slice, slice], tuple[slice, slice]], None],
    ) -> None:
        """Calls `work` in parallel with a tile, the part of it that is wanted, and that part's place in `window`."""
        left, top, right, bottom = window or (0, 0, *self.photo.size)
        down, across = (max(TILE // factor, 1) * factor for factor in self.reduction.factors)
        margin = self.retouched.base.margin

        def strip(y: int) -> None:
            for x in range(left // across * across, right, across):
                if job:
                    job.check()
                x0, y0, x1, y1 = wanted = max(x, left), max(y, top), min(x + across, right), min(y + down, bottom)
                own = wanted if self.draft else (x, y, x + across, y + down)
                tile = self.reduction.tile_at(grown(own, margin), self.draft)
                part = slice(y0 - tile.top, y1 - tile.top), slice(x0 - tile.left, x1 - tile.left)
                work(tile, part, (slice(y0 - top, y1 - top), slice(x0 - left, x1 - left)))

        cores.mapped(strip, range(top // down * down, bottom, down))

    def _rendered(self, window: Window | None, job: Job | None, into: Pixels | None) -> Pixels:
        left, top, right, bottom = window or (0, 0, *self.photo.size)
        out = np.empty_like(self.photo.pixels[top:bottom, left:right]) if into is None else into

        def work(tile: Tile, part: tuple[slice, slice], place: tuple[slice, slice]) -> None:
            out[place] = self.pixels(tile)[part]

        self.each_tile(window, job, work)
        return out
