"""A tile while the light is adjusted and strokes are laid on it."""

from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import cv2
import numpy as np

from softshadow_plugin.core.arrays import Floats, Pixels
from softshadow_plugin.core.maps import scaled
from softshadow_plugin.engine.light import noise
from softshadow_plugin.engine.light.adjustment import Adjustment
from softshadow_plugin.engine.light.lighting import Lighting
from softshadow_plugin.engine.light.outline import Outline
from softshadow_plugin.engine.mask.confinement import Confinement
from softshadow_plugin.engine.render.reduction import Reduction
from softshadow_plugin.engine.render.tiles import Tile


@dataclass(frozen=True, eq=False)
class Canvas:
    """Floats with white at 1. The result is `photo + change`, so what nothing touches stays bit-identical."""

    photo: Floats
    light: Floats
    """All that the shadows lack."""
    withheld: Floats
    """(H, W): the share of `light` that a box or the eraser keeps out of `change`. Tools write into it."""
    change: Floats
    """Tools write into it."""

    def part(self, slices: tuple[slice, slice]) -> Self:
        return type(self)(self.photo[slices], self.light[slices], self.withheld[slices], self.change[slices])

    def copy(self) -> Self:
        return replace(self, withheld=self.withheld.copy(), change=self.change.copy())


class Smoothing(NamedTuple):
    """What is taken off the relit picture, and how much of it."""

    flaw: Outline | noise.Noise
    amount: float


@dataclass(frozen=True)
class Base:
    """The result before any stroke."""

    reduction: Reduction
    lighting: Lighting | None = None
    smoothings: tuple[Smoothing, ...] = ()
    adjustment: Adjustment | None = None
    confinement: Confinement | None = None
    strength: float = 1.0

    @property
    def margin(self) -> int:
        """How far outside a tile, in pixels, its rendering looks."""
        return noise.MARGIN if self.smoothings else 0

    def canvas(self, tile: Tile) -> Canvas:
        light = self.lighting.light(tile) if self.lighting else np.zeros(tile.pixels.shape, np.float32)
        for flaw, amount in self.smoothings:
            light = light - np.float32(amount) * flaw.on(tile)
        if self.adjustment:
            light = self.adjustment.applied(light, tile)
        if self.strength != 1:
            light = light * np.float32(self.strength)
        if self.confinement is None:
            return Canvas(tile.floats, light, np.zeros(light.shape[:2], np.float32), light.copy())
        allowed = self.confinement.on(tile)
        return Canvas(tile.floats, light, 1 - allowed, scaled(light, allowed))

    def pixels(self, tile: Tile) -> Pixels:
        """Most tiles need no arithmetic, and most others no floats."""
        lighting = self.lighting
        if lighting is None or not tile.cells(lighting.layer).any():
            return tile.pixels
        least, most = cv2.minMaxLoc(self.confinement.on(tile))[:2] if self.confinement else (1, 1)
        if most == 0:
            return tile.pixels
        if least < 1 or self.strength != 1 or self.adjustment or self.smoothings:
            return tile.changed(self.canvas(tile).change)
        lit = lighting.lit(tile)
        return tile.pixels if lit is None else lit
