"""The slider that hides an outline, which a gain leaves where its edge is not quite the shadow's.

In a band along the edges, the relit picture is drawn to its local median. That keeps the borders of objects and drops
thin lines. Detail no stronger than the texture beside the band stays, and so does detail far too strong for an outline.
"""

from dataclasses import dataclass, field

import cv2
import numpy as np

from softshadow_plugin.core.arrays import Floats, from_floats, to_floats
from softshadow_plugin.core.job import Job
from softshadow_plugin.core.maps import blurred, brightness, dilate, erode, ramp, scaled, weighted_mean
from softshadow_plugin.engine.light.lighting import Lighting
from softshadow_plugin.engine.render.tiles import Recent, Tile

HALF_WIDTH = 0.004
"""Of the band, as a share of the photo's longer side."""
TEXTURE = 1.5
"""Detail up to this many times the mean beside the band is texture."""
OUTLINE, INK = 0.2, 0.35
"""Contrast against the median, up to which a line is an outline, and from which it is part of the picture."""


@dataclass(frozen=True, eq=False)
class Outline:
    """Maps on the grid."""

    lighting: Lighting
    band: Floats
    median: Floats
    texture: Floats
    _recent: Recent = field(default_factory=Recent)

    def on(self, tile: Tile) -> Floats:
        """What to take off a tile."""
        return self._recent.get(tile, lambda: self._found(tile))

    def _found(self, tile: Tile) -> Floats:
        if not (band := tile.of(self.band)).any():
            return np.zeros(tile.pixels.shape, np.float32)
        relit, median = tile.floats + self.lighting.light(tile), np.atleast_3d(tile.of(self.median))
        detail = np.atleast_3d(_smoothed(relit, max(tile.cell) // max(tile.step))) - median
        size = np.abs(brightness(detail))
        contrast = size / (self.lighting.reduction.guide.gamma * brightness(median) + 1e-3)
        beyond_texture = (1 - TEXTURE * tile.of(self.texture) / (size + 1e-6)).clip(0)
        return scaled(detail, band * beyond_texture * ramp(contrast, full_at=OUTLINE, zero_at=INK))


def find_outline(_: Job, lighting: Lighting) -> Outline:
    layer, gamma = lighting.layer, lighting.reduction.guide.gamma
    radius = max(round(HALF_WIDTH * max(layer.shape)), 2)
    step = (dilate(layer, radius) - erode(layer, radius)) / (dilate(layer, 4 * radius) + 0.02)
    band = ramp(step, zero_at=0.1, full_at=0.3)
    relit = np.nan_to_num(to_floats(lighting.on_grid), posinf=1).clip(0)
    # OpenCV's wide median takes 8 bits only, so it gets an even curve, and a blur takes the steps out again.
    median = cv2.medianBlur(from_floats(relit ** np.float32(1 / gamma), np.uint8), 4 * radius + 1)
    median = np.atleast_3d(blurred(to_floats(median) ** np.float32(gamma), 0.6))
    size = np.abs(brightness(_smoothed(relit, 1)) - brightness(median))
    return Outline(lighting, band, median, weighted_mean(size, 1.001 - band, 2 * radius))


def _smoothed(picture: Floats, cell: int) -> Floats:
    """Without the grain that is finer than a cell, which an outline's removal must leave."""
    return blurred(picture, min(0.3 + 0.2 * cell, 5))
