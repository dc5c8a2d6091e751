"""Running a solver on the picture under a stroke, and keeping what it changed."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import product

import cv2
import numpy as np

from softshadow_plugin.core.arrays import Floats
from softshadow_plugin.core.job import Job
from softshadow_plugin.core.maps import resized, scaled
from softshadow_plugin.engine.render.reduction import Reduction
from softshadow_plugin.engine.render.tiles import Window, grown
from softshadow_plugin.engine.retouch.cover import Cover

Solver = Callable[[Floats, Floats], Floats]
"""From an (H, W, 3) picture on about sRGB's curve and the stroke's (H, W) cover to the mended picture."""

LEAST_MARGIN = 48
"""Pixels that a solver is shown around a stroke."""
BLOCK, BLOCK_RADII = 640, 8
"""A long stroke is solved at full size in blocks of this many pixels, or radii if that is more."""
BLACK = 0.01
"""The least that a ratio is taken against, on sRGB's scale."""


@dataclass(frozen=True, eq=False)
class Underlay:
    """The picture as the strokes so far have left it, in the photo's own space with white at 1."""

    reduction: Reduction
    full_size: Callable[[Window], Floats]
    on_grid: Callable[[tuple[slice, slice]], Floats]
    shadow: Floats
    """The soft mask on the grid."""
    strength: float
    quick: bool
    """Whether to read only the grid."""

    def picture(self, window: Window, shrink: float) -> Floats:
        """For a solver."""
        left, top, right, bottom = window
        coarse = shrink > 1 and (self.quick or shrink >= max(self.reduction.factors))
        own = self.on_grid(self.cells(window)) if coarse else self.full_size(window)
        own = resized(own, (math.ceil((bottom - top) / shrink), math.ceil((right - left) / shrink)))
        picture = _raised(own, 1 / self.reduction.guide.gamma)
        return picture if picture.ndim == 3 and picture.shape[2] == 3 else cv2.merge([picture] * 3)

    def own_values(self, picture: Floats) -> Floats:
        values = _raised(picture, self.reduction.guide.gamma)
        return values if self.reduction.pixels.shape[2] == 3 else values.mean(2, keepdims=True)

    def cells(self, window: Window) -> tuple[slice, slice]:
        overlap = self.reduction.tile.overlap(window)
        assert overlap is not None
        return overlap[0]

    def around(self, bounds: Window, margin: float) -> Window:
        return self.reduction.aligned(grown(bounds, max(round(margin), LEAST_MARGIN)))


@dataclass(frozen=True, eq=False)
class Solved:
    """What a solver did to a window, at the resolution at which it worked."""

    window: Window
    values: Floats
    """(H, W, C): what it added or, if it worked on a smaller copy, what it added as a share of the picture."""

    def over(self, window: Window, shape: tuple[int, ...]) -> Floats:
        """At the samples of a window that lies within its own, give or take a cell."""
        (left, top, right, bottom), own, values = window, self.window, self.values
        across, down = (right - left) / shape[1], (bottom - top) / shape[0]
        at_that_pitch = math.ceil((own[3] - own[1]) / down), math.ceil((own[2] - own[0]) / across)
        values = resized(values, tuple(np.minimum(at_that_pitch, values.shape[:2])))
        x, y = values.shape[1] / (own[2] - own[0]), values.shape[0] / (own[3] - own[1])
        to_own = np.array([
            [across * x, 0, (left + across / 2 - own[0]) * x - 0.5],
            [0, down * y, (top + down / 2 - own[1]) * y - 0.5],
        ])  # fmt: skip
        flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        return np.atleast_3d(cv2.warpAffine(values, to_own, shape[1::-1], flags=flags, borderMode=cv2.BORDER_REPLICATE))


def solved_small(under: Underlay, cover: Cover, window: Window, shrink: float, solver: Solver) -> Solved:
    """For a smooth change, which is kept as a ratio so that the full-size texture goes with it."""
    before = under.picture(window, shrink)
    after = solver(before, cover.over(window, before.shape))
    before, after = map(under.own_values, (before, after))
    return Solved(window, (after - before) / np.maximum(before, np.float32(BLACK**under.reduction.guide.gamma)))


def solved_at_full_size(job: Job, under: Underlay, cover: Cover, margin: float, solver: Solver) -> Iterator[Solved]:
    left, top, right, bottom = cover.bounds
    down, across = (math.ceil(max(BLOCK, BLOCK_RADII * cover.radius) / cell) * cell for cell in under.reduction.factors)
    for y, x in product(range(top, bottom, down), range(left, right, across)):
        job.check()
        block = x, y, min(x + across, right), min(y + down, bottom)
        marked = cover.over(block, (block[3] - y, block[2] - x)) > 0
        if not marked.any():
            continue
        inset_x, inset_y, width, height = cv2.boundingRect(marked.view(np.uint8))
        block = under.reduction.aligned((x + inset_x, y + inset_y, x + inset_x + width, y + inset_y + height))
        window = under.around(block, margin)
        before = under.picture(window, 1)
        mask = cover.over(window, before.shape)
        part = tuple(slice(block[at] - window[at], block[at + 2] - window[at]) for at in (1, 0))
        added = under.own_values(solver(before, mask)[part]) - under.own_values(before[part])
        yield Solved(block, scaled(added, np.sign(mask[part])))


def _raised(values: Floats, power: float) -> Floats:
    values = np.maximum(values, 0)
    return values if abs(power - 1) < 1e-3 else values ** np.float32(power)
