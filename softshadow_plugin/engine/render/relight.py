"""A fitted gain, applied to the full-size photo a tile at a time."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from functools import cached_property

import cv2
import numpy as np

from softshadow_plugin.core.arrays import Floats, Pixels, from_floats, white
from softshadow_plugin.core.job import Job
from softshadow_plugin.core.maps import brightness, highest, lowest
from softshadow_plugin.core.photo import Photo
from softshadow_plugin.engine.light.fitting import Fit
from softshadow_plugin.engine.render.reduction import Reduction

Window = tuple[int, int, int, int]
"""Left, top, right and bottom, in pixels of the photo."""

TILE = 384
"""Pixels a side: small enough for a tile's floats to stay in the processor's cache."""
DOUBT = 0.7
"""An automatic result with less confidence than this is doubtful."""
LEAST_KEPT = 1 / 128
"""The inverse of the greatest gain: seven stops in linear light."""


@dataclass(frozen=True, eq=False)
class Relight:
    """What an edit does to a photo. It is immutable, so any thread may render from it."""

    reduction: Reduction
    fit: Fit
    colour: Floats
    """(H, W, C) on the grid: each channel's layer as a multiple of `fit.layer`."""
    allowed: Pixels | None
    """(H, W) uint8 at full size: the share of the layer that applies, if anything confines it."""
    soft_mask: Floats
    """(H, W) on the grid, after prompts and strokes."""
    strength: float
    confidence: float
    """0..1. It is 1 for an edit that the user has guided."""

    @property
    def photo(self) -> Photo:
        return self.reduction.photo

    @cached_property
    def unchanged(self) -> bool:
        """Whether the result is the photo itself."""
        return not self.strength or not self._grid_layer.any()

    @property
    def doubtful(self) -> bool:
        return not self.unchanged and self.confidence < DOUBT

    def result(self, job: Job | None = None, *, spend: bool = False) -> Photo:
        """The relit photo, with the original's alpha, colour space and metadata.

        With `spend`, the result may take the place of the photo's pixels, so nothing may be rendered from them again.
        """
        pixels = self.photo.pixels
        out = pixels if spend and pixels.flags.writeable else None
        return replace(self.photo, pixels=self._tiled(None, job, self._relit, out))

    def render(self, window: Window | None = None, job: Job | None = None) -> Pixels:
        """The result's pixels, whole or in a window. A window is identical to that part of the whole."""
        return self._tiled(window, job, self._relit)

    def layer(self, window: Window | None = None, job: Job | None = None) -> Pixels:
        """The Colour Dodge layer, at the photo's depth. At an opacity of `strength` it gives the result."""
        return self._tiled(window, job, lambda pixels, kept: 0 if kept is None else from_floats(1 - kept, pixels.dtype))

    def preview(self) -> Pixels:
        """The result on the grid, to set beside `reduction.pixels`."""
        return self._relit(self.reduction.pixels, _kept(self._grid_layer, self.colour))

    def mask(self) -> Pixels:
        """The soft mask at full size, as (H, W) uint8."""
        mask = cv2.resize(from_floats(self.soft_mask, np.uint8), self.photo.size)
        return mask if self.allowed is None else cv2.min(mask, self.allowed)

    @cached_property
    def _grid_layer(self) -> Floats:
        if self.allowed is None:
            return self.fit.layer
        return cv2.multiply(self.fit.layer, self.reduction.shrunk(self.allowed), scale=1 / 255, dtype=cv2.CV_32F)

    def _relit(self, pixels: Pixels, kept: Floats | None) -> Pixels:
        if kept is None:
            return pixels
        relit = cv2.divide(pixels, kept, dtype=_DEPTHS[pixels.dtype.name])
        if self.strength < 1:
            mixed = cv2.addWeighted(relit, self.strength, pixels, 1 - self.strength, 0)
            relit = np.where(relit == pixels.reshape(relit.shape), relit, mixed) if relit.dtype.kind == "f" else mixed
        return relit.reshape(pixels.shape)

    def _tiled(
        self,
        window: Window | None,
        job: Job | None,
        make: Callable[[Pixels, Floats | None], Pixels | int],
        into: Pixels | None = None,
    ) -> Pixels:
        pixels = self.photo.pixels
        left, top, right, bottom = window or (0, 0, *self.photo.size)
        out = np.empty_like(pixels[top:bottom, left:right]) if into is None else into
        down, across = (TILE // factor * factor for factor in self.reduction.factors)

        def strip(y: int) -> None:
            for x in range(left // across * across, right, across):
                if job:
                    job.check()
                tile = pixels[y : y + down, x : x + across]
                made = np.broadcast_to(make(tile, self._tile_kept(tile, y, x)), tile.shape)
                y0, x0 = max(y, top), max(x, left)
                part = made[y0 - y : bottom - y, x0 - x : right - x]
                out[y0 - top : y0 - top + part.shape[0], x0 - left : x0 - left + part.shape[1]] = part

        with ThreadPoolExecutor(cv2.getNumThreads()) as pool:
            list(pool.map(strip, range(top // down * down, bottom, down)))
        return out

    def _tile_kept(self, tile: Pixels, y: int, x: int) -> Floats | None:
        """1 / gain for the tile whose corner is at a cell's corner, or None where the gain does not reach."""
        (height, width), (down, across) = tile.shape[:2], self.reduction.factors

        def cells(grid: Floats) -> Floats:
            """The tile's cells and a margin of two, repeated past the grid's border."""
            top, left = y // down - 2, x // across - 2
            bottom, right = top + 4 - (-height // down), left + 4 - (-width // across)
            part = grid[max(top, 0) : bottom, max(left, 0) : right]
            margins = max(-top, 0), max(bottom - grid.shape[0], 0), max(-left, 0), max(right - grid.shape[1], 0)
            return cv2.copyMakeBorder(part, *margins, cv2.BORDER_REPLICATE)

        def enlarged(part: Floats) -> Floats:
            large = cv2.resize(part[1:-1, 1:-1], None, fx=across, fy=down)
            return large[down : down + height, across : across + width]

        layer = cells(self.fit.layer)
        allowed = None if self.allowed is None else self.allowed[y : y + height, x : x + width]
        if not layer.any() or (allowed is not None and not allowed.any()):
            return None
        colour, sharpness = cells(self.colour), cells(self.fit.sharpness)
        sharp = down * across > 1 and sharpness.any()
        if not sharp and allowed is None:
            return np.atleast_3d(enlarged(_kept(layer, colour)))
        fine = enlarged(layer)
        if sharp:
            seen = np.nan_to_num(tile, posinf=1) if tile.dtype.kind == "f" else tile.astype(np.float32)
            detail = brightness(seen) / np.float32(white(tile.dtype)) - enlarged(cells(self.reduction.guide.brightness))
            fine = fine - enlarged(sharpness) * detail
            fine = cv2.min(cv2.max(fine, enlarged(lowest(layer, 1))), enlarged(highest(layer, 1)))
        if allowed is not None:
            fine = cv2.multiply(fine, allowed, scale=1 / 255, dtype=cv2.CV_32F)
        return np.atleast_3d(_kept(fine, enlarged(colour)))


_DEPTHS = {"uint8": cv2.CV_8U, "uint16": cv2.CV_16U, "float32": cv2.CV_32F}


def _kept(layer: Floats, colour: Floats) -> Floats:
    """1 / gain for each channel."""
    if colour.ndim == 3 and colour.shape[2] == 3:
        layer = cv2.merge([layer] * 3)
    kept = 1 - layer * colour.reshape(layer.shape)
    return np.maximum(kept, LEAST_KEPT, out=kept)
