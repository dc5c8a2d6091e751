"""Fits the networks' coarse gain to the photo's own edges.

A gain that is merely enlarged is softer than the shadow it undoes, and leaves a dark rim inside the edge and a bright
one outside. So it is enlarged an octave at a time, and at each the rim that shows in the relit picture is moved into
the gain. Detail counts as rim only where the gain's slope explains the photo's, which spares the edges of objects, and
only as far as it stands out from the texture nearby. The gain never leaves the range of its neighbours, so flat areas
and zeros stay as they are.
"""

import math
from dataclasses import dataclass

import cv2
import numpy as np

from softshadow_plugin.core.arrays import Floats
from softshadow_plugin.core.job import Job
from softshadow_plugin.core.maps import blurred, highest, lowest, resized, weighted_mean
from softshadow_plugin.engine.light.grain import matched_grain
from softshadow_plugin.engine.light.guide import BLACK, Guide

GENTLE_SLOPE = 0.045
"""Log gain a pixel. A ramp no steeper than this is already resolved."""
TEXTURE_ENERGY = 1.6
"""Mean square over squared mean magnitude, for ordinary (Gaussian) texture."""


@dataclass(frozen=True, eq=False)
class Fit:
    """The layer's brightness on the grid, and how to carry its edges on to full size."""

    layer: Floats
    """(H, W): 1 - 1 / gain, in the photo's own space."""
    sharpness: Floats
    """(H, W): how fast the layer falls as the photo brightens within a cell. It is 0 away from sharp edges."""


def fit(log_gain: Floats, edges: Guide, guide: Guide, job: Job) -> Fit:
    """`log_gain` is (R, R), on sRGB's scale. `guide` is the photo's brightness, and `edges` the same less any ink."""
    grid = guide.brightness.shape
    if not log_gain.any():
        return Fit(*np.zeros((2, *grid), np.float32))
    start = np.minimum(log_gain.shape, grid)
    growth = np.divide(grid, start)
    octaves = max(math.ceil(math.log2(growth.max()) - 0.2), 1)
    log_gain = resized(log_gain, tuple(start))
    for octave in range(octaves + 1):
        job.check()
        shape = tuple(int(side) for side in np.rint(start * growth ** (octave / octaves)))
        log_gain, moved = _refined(log_gain, shape, edges)
    log_gain = matched_grain(log_gain, guide, on_paper=edges is not guide)
    kept = np.exp(log_gain * -guide.gamma)
    sharp = (moved * 2 - 1).clip(0, 1)
    return Fit(1 - kept, sharp * kept / (guide.brightness + np.float32(BLACK**guide.gamma)))


def _refined(coarse: Floats, shape: tuple[int, ...], guide: Guide) -> tuple[Floats, Floats]:
    """The log gain at `shape`, and the share of each pixel's detail that was moved into it."""
    relit = guide.relit(coarse)
    edge = _edge_weight(coarse, relit)
    reach = 3.2 if shape == coarse.shape else 2
    aside = np.square(1 - edge)
    expected = weighted_mean(relit, aside + 0.05, reach)
    fine = resized(coarse, shape)
    detail = guide.relit(fine) - resized(expected, shape)
    size = cv2.resize(np.abs(detail), coarse.shape[::-1])  # within an octave, linear is as good as averaging
    texture = weighted_mean(size, aside * aside + 1e-3, 0.75 * reach)
    explained = resized(TEXTURE_ENERGY * texture * texture, shape) / (blurred(detail * detail, 0.8) + 1e-8)
    moved = resized(edge, shape) * (1 - explained).clip(0, 1)
    fine = cv2.max(fine - moved * detail, resized(lowest(coarse, 1), shape))
    return cv2.min(fine, resized(highest(coarse, 1), shape)), moved


def _edge_weight(log_gain: Floats, relit: Floats) -> Floats:
    """0..1: the share of the local slope that is the shadow's, against what is left once it is relit."""
    shadow, rest = (blurred(_slope_energy(values), 0.6) for values in (log_gain, relit))
    return np.clip(1.25 * shadow / (shadow + rest + GENTLE_SLOPE**2) - 0.125, 0, 1)


def _slope_energy(values: Floats) -> Floats:
    across, down = (cv2.Sobel(values, -1, dx, 1 - dx, scale=1 / 8, borderType=cv2.BORDER_REPLICATE) for dx in (1, 0))
    return cv2.accumulateSquare(down, across * across)
