"""The fourth stage: the sliders, for all shadows and for each."""

from dataclasses import dataclass
from typing import NamedTuple

import cv2
import numpy as np

from softshadow_plugin.core.arrays import Floats
from softshadow_plugin.core.cached import cached
from softshadow_plugin.core.edit import Edit, Shadow
from softshadow_plugin.core.job import Job
from softshadow_plugin.core.maps import Labels, blurred, brightness, resized, scaled
from softshadow_plugin.engine.light.relighting import territories
from softshadow_plugin.engine.mask.find import total_mask
from softshadow_plugin.engine.render.reduction import Reduction
from softshadow_plugin.engine.render.tiles import Tile

WARMER = np.array([0.3, 0.0, -0.3], np.float32)
MORE_MAGENTA = np.array([0.1, -0.2, 0.1], np.float32)
"""What a slider at 1 adds to each channel's log gain, as a share of it."""
SQUARE = 112, 112
"""The size at which the photo is shared out among its shadows."""


class Sliders(NamedTuple):
    strength: float
    warmth: float
    tint: float
    saturation: float

    @classmethod
    def of(cls, edit: Edit, own: Shadow) -> "Sliders":
        """Without the edit's own strength, which is applied last, as a layer's opacity is."""
        return cls(own.strength, edit.warmth + own.warmth, edit.tint + own.tint, edit.saturation + own.saturation)


NEUTRAL = Sliders(1, 0, 0, 0)


@dataclass(frozen=True, eq=False)
class Layout:
    """Where the lit shadows lie. Only their masks and light are read."""

    reduction: Reduction
    shadows: tuple[Shadow, ...]

    @cached
    def mask(self) -> Floats:
        """(H, W) on the grid."""
        return total_mask(self.shadows, self.reduction.shape)

    @cached
    def owner(self) -> Labels:
        return territories([total_mask([shadow], SQUARE) for shadow in self.shadows])

    @cached
    def depths(self) -> Floats:
        """(N, 1): each umbra's log gain in the photo's own space."""
        gains = (brightness(shadow.light.log_gain.floats()) for shadow in self.shadows if shadow.light)
        depths = [gain[gain >= gain.max() / 2].mean() for gain in gains]
        return np.maximum(depths, 0.01)[:, None] * self.reduction.guide.gamma

    def spread(self, values: Floats) -> Floats:
        """From a row for each shadow to a map on the grid."""
        return resized(blurred(values.astype(np.float32)[self.owner], 0.8), self.reduction.shape)


def lay_out(_: Job, reduction: Reduction, shadows: tuple[Shadow, ...]) -> Layout:
    return Layout(reduction, shadows)


@dataclass(frozen=True, eq=False)
class Adjustment:
    factor: Floats | float
    """On the light that is put back: a number, or (H, W, C) on the grid."""
    saturation: Floats | None
    """(H, W) on the grid: the share by which the result's colours move away from grey."""

    def applied(self, light: Floats, tile: Tile) -> Floats:
        light = light * (np.atleast_3d(tile.of(self.factor)) if isinstance(self.factor, np.ndarray) else self.factor)
        if self.saturation is not None:
            colours = cv2.transform(tile.floats + light, np.eye(3, dtype=np.float32) - 1 / 3)
            light += scaled(colours, tile.of(self.saturation))
        return light


def adjust(_: Job, layout: Layout, sliders: tuple[Sliders, ...]) -> Adjustment | None:
    """`sliders` has those of each shadow in `layout`. None if they change nothing."""
    if set(sliders) <= {NEUTRAL}:
        return None
    strength, warmth, tint, saturation = np.array(sliders).T[..., None]
    coloured = layout.reduction.pixels.shape[2] == 3
    factors = strength
    if coloured and (warmth.any() or tint.any()):
        depths = layout.depths * (1 + warmth * WARMER + tint * MORE_MAGENTA).clip(0)
        factors = strength * np.expm1(depths) / np.expm1(layout.depths)
    factor = float(factors[0, 0]) if np.ptp(factors) == 0 else layout.spread(factors)
    if not (coloured and saturation.any()):
        return Adjustment(factor, None)
    return Adjustment(factor, layout.spread(saturation.clip(-1) * strength.clip(0, 1)) * layout.mask)
