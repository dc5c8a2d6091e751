"""The small copies of a photo that the networks and the edge fitting work on."""

import math
from functools import cached_property

import cv2
import numpy as np

from softshadow_plugin.core.arrays import Floats, Pixels, from_floats, to_floats, white
from softshadow_plugin.core.maps import brightness, resized, squashed
from softshadow_plugin.core.photo import Photo

GRID_SIDE = 1280
"""The longest side of the grid on which the gain is fitted."""
BLACK = 0.03
"""An sRGB level that is added before taking logarithms, so that noise in the blacks does not pass for an edge."""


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
        greys = photo.colour.from_srgb(np.full((1, 2, 3), [[0.25], [0.75]], np.float32)).mean(2)[0]
        self.gamma = max(math.log(max(greys[1], 1e-4) / max(greys[0], 1e-4)) / math.log(3), 0.1)
        """The power that takes sRGB ratios to the photo's: 1 for sRGB, about 2.1 for linear light."""
        self._views: dict[int, Floats] = {}
        self._tones: dict[tuple[int, ...], Floats] = {}

    def shrunk(self, pixels: Pixels) -> Pixels:
        """Any full-size array on the grid."""
        if self.factors == (1, 1):
            return pixels
        return cv2.resize(pixels, None, fx=1 / self.factors[1], fy=1 / self.factors[0], interpolation=cv2.INTER_AREA)

    @cached_property
    def seen(self) -> Pixels:
        """The grid as it looks. What hides under transparency is often black enough to pass for shadow."""
        pixels = np.nan_to_num(self.pixels, posinf=1).clip(0) if self.pixels.dtype.kind == "f" else self.pixels
        if self.photo.alpha is None or (alpha := to_floats(self.shrunk(self.photo.alpha))[..., None]).min() >= 1:
            return pixels
        values = to_floats(pixels)
        backdrop = (values * alpha).sum((0, 1)) / max(alpha.sum(), 1e-6)
        return from_floats(backdrop + (values - backdrop) * alpha, pixels.dtype)

    @cached_property
    def brightness(self) -> Floats:
        """(H, W) on the grid, in the photo's own values with white at 1."""
        return brightness(self.seen.astype(np.float32)) / np.float32(white(self.pixels.dtype))

    def _tone(self, shape: tuple[int, ...]) -> Floats:
        """Brightness at `shape`, on about sRGB's curve whatever the photo's."""
        if shape not in self._tones:
            own = resized(self.brightness, shape)
            self._tones[shape] = own if abs(self.gamma - 1) < 0.01 else own ** np.float32(1 / self.gamma)
        return self._tones[shape]

    def relit(self, log_gain: Floats) -> Floats:
        """Log brightness under an (H, W) log gain of any size."""
        return np.log(self._tone(log_gain.shape) * np.exp(log_gain) + BLACK)

    def view(self, side: int) -> Floats:
        """(side, side, 3) sRGB in 0..1."""
        if side not in self._views:
            self._views[side] = self.photo.colour.to_srgb(squashed(self.seen, side))
        return self._views[side]
