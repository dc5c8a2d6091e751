"""The sixth stage: paper or a plain backdrop made evenly white, after all else."""

from dataclasses import dataclass

import numpy as np

from softshadow_plugin.core.arrays import Floats
from softshadow_plugin.core.edit import GivenMask
from softshadow_plugin.core.job import Job
from softshadow_plugin.core.maps import resized, scaled
from softshadow_plugin.engine.mask.confinement import Confinement
from softshadow_plugin.engine.render.canvas import Canvas
from softshadow_plugin.engine.render.tiles import Tile
from softshadow_plugin.engine.repair.whiten import whiten
from softshadow_plugin.engine.retouch.retouching import Retouched

SIDE = 640


@dataclass(frozen=True, eq=False)
class Whitening:
    gain: Floats
    """(H, W, C) on the grid, less 1."""
    selection: Confinement | None

    def change(self, canvas: Canvas, tile: Tile) -> Floats:
        """The canvas's own, and this on top."""
        more = (canvas.photo + canvas.change) * np.atleast_3d(tile.of(self.gain))
        return canvas.change + (scaled(more, self.selection.on(tile)) if self.selection else more)


def find_whitening(_: Job, retouched: Retouched, selection: GivenMask | None) -> Whitening | None:
    """None if the picture has no such surface. A given mask confines it, but a box only points at shadows."""
    reduction, canvas = retouched.base.reduction, retouched.on_grid
    shrink = max(max(reduction.shape) / SIDE, 1)
    shape = tuple(max(round(side / shrink), 1) for side in reduction.shape)
    picture = np.atleast_3d(resized(canvas.photo + canvas.change, shape))
    log_gain = whiten(reduction.photo.colour.to_srgb(picture))
    if not log_gain.any():
        return None
    if picture.shape[2] == 1:
        log_gain = log_gain.mean(2)
    gain = np.atleast_3d(resized(np.expm1(log_gain * np.float32(reduction.guide.gamma)), reduction.shape))
    size = reduction.photo.pixels.shape
    return Whitening(gain, Confinement(reduction, resized(selection.levels, size)) if selection else None)
