"""The small copies of a photo that the networks and the edge fitting work on."""

import math

import cv2
import numpy as np

from softshadow_plugin.core.arrays import Floats, Pixels, from_floats, to_floats, white
from softshadow_plugin.core.cached import cached
from softshadow_plugin.core.edit import Box
from softshadow_plugin.core.maps import brightness, ceil_div, resize_square, resized
from softshadow_plugin.core.photo import Photo
from softshadow_plugin.engine.light.guide import Guide
from softshadow_plugin.engine.render.tiles import Tile, Window

GRID_SIDE = 1280
"""The longest side of the grid on which the gain is fitted."""
THUMBNAIL_SIDE = 16


class Reduction:
    """A photo shrunk by a whole factor, so that each cell of this *grid* covers a block of its pixels exactly."""

    def __init__(self, photo: Photo) -> None:
        self.photo = photo
        factor = math.ceil(max(photo.size) / GRID_SIDE)
        self.factors = min(factor, photo.size[1]), min(factor, photo.size[0])
        """Photo pixels a cell, down and across."""
        self.pixels: Pixels = np.atleast_3d(self.shrunk(photo.pixels))
        """The grid, in the photo's own space and depth."""
        self.shape = self.pixels.shape[:2]
        self._views: dict[int, Floats] = {}

    def shrunk(self, pixels: Pixels) -> Pixels:
        """A copy of any full-size array, on the grid."""
        return cv2.resize(pixels, None, fx=1 / self.factors[1], fy=1 / self.factors[0], interpolation=cv2.INTER_AREA)

    @cached
    def seen(self) -> Pixels:
        """The grid as it looks. What hides under transparency is often black enough to pass for shadow."""
        pixels = np.nan_to_num(self.pixels, posinf=1).clip(0) if self.pixels.dtype.kind == "f" else self.pixels
        if self.photo.alpha is None or (alpha := to_floats(self.shrunk(self.photo.alpha))[..., None]).min() >= 1:
            return pixels
        values = to_floats(pixels)
        backdrop = (values * alpha).sum((0, 1)) / max(alpha.sum(), 1e-6)
        return from_floats(backdrop + (values - backdrop) * alpha, pixels.dtype)

    @cached
    def guide(self) -> Guide:
        greys = self.photo.colour.from_srgb(np.full((1, 2, 3), [[0.25], [0.75]], np.float32)).mean(2)[0].clip(1e-4)
        gamma = max(math.log(greys[1] / greys[0]) / math.log(3), 0.1)
        return Guide(brightness(self.seen.astype(np.float32)) / np.float32(white(self.pixels.dtype)), gamma)

    @cached
    def tile(self) -> Tile:
        """The whole grid."""
        return Tile(self.pixels, 0, 0, self.factors, self.factors, watched=True)

    @cached
    def thumbnail(self) -> Floats:
        """A tiny square of the photo's brightness in sRGB."""
        small = resized(to_floats(resized(self.seen, (8 * THUMBNAIL_SIDE,) * 2)), (THUMBNAIL_SIDE,) * 2)
        return brightness(self.photo.colour.to_srgb(np.atleast_3d(small)))

    def aligned(self, window: tuple[float, float, float, float]) -> Window:
        """The whole cells that a window touches, as far as the photo goes. There is at least one."""
        (down, across), (width, height) = self.factors, self.photo.size
        left = min(max(int(window[0] // across), 0), self.shape[1] - 1) * across
        top = min(max(int(window[1] // down), 0), self.shape[0] - 1) * down
        right = max(ceil_div(math.ceil(window[2]), across) * across, left + across)
        bottom = max(ceil_div(math.ceil(window[3]), down) * down, top + down)
        return left, top, min(right, width), min(bottom, height)

    def tile_at(self, window: Window, watched: bool = False) -> Tile:
        """The photo's own pixels, in the cells that a window touches."""
        left, top, right, bottom = self.aligned(window)
        return Tile(self.photo.pixels[top:bottom, left:right], top, left, self.factors, watched=watched)

    def part(self, box: Box) -> "Reduction":
        """Some of the grid, as a photo of its own."""
        return Reduction(Photo(np.ascontiguousarray(self.seen[box.slices(self.shape)]), colour=self.photo.colour))

    def view(self, side: int) -> Floats:
        """(side, side, 3) sRGB in 0..1."""
        if side not in self._views:
            self._views[side] = self.photo.colour.to_srgb(resize_square(self.seen, side))
        return self._views[side]
