"""Fits the networks' coarse gain to the photo's own edges.

A gain that is merely enlarged is softer than the shadow it undoes, and leaves a dark rim inside the edge and a bright
one outside. So it is enlarged an octave at a time, and at each the rim that shows in the relit picture is moved into
the gain. Detail counts as rim only where the gain's slope explains the photo's, which spares the edges of objects, and
only as far as it stands out from the texture nearby. The gain never leaves the range of its neighbours, so flat areas
and zeros stay as they are.
"""

import math

import cv2
import numpy as np

from softshadow_plugin.core.arrays import Floats
from softshadow_plugin.core.job import Job
from softshadow_plugin.core.maps import blurred, dilate, erode, ramp, resized, weighted_mean
from softshadow_plugin.engine.light.grain import matched_grain
from softshadow_plugin.engine.light.guide import BLACK, Guide
from softshadow_plugin.engine.rules import Rules

GENTLE_SLOPE = 0.045
"""Log gain a pixel. A ramp no steeper than this is already resolved."""
TEXTURE_ENERGY = 1.6
"""Mean square over squared mean magnitude, for ordinary (Gaussian) texture."""
FIRST_REACH, REACH = 3.2, 2
"""In coarse pixels: how far around an edge the level that it should have is read, at the first octave and after it."""
OCTAVE_SLACK = 0.2
"""An octave may grow the gain by this much more than a doubling, if that saves one."""


def fit(log_gain: Floats, edges: Guide, guide: Guide, rules: Rules, job: Job) -> tuple[Floats, Floats]:
    """`Lighting`'s layer and sharpness, from an (R, R) log gain on sRGB's scale.

    `guide` is the photo's brightness, and `edges` the same less any ink.
    """
    grid = guide.brightness.shape
    if rules.edge_fitting:
        log_gain, moved = _enlarged(log_gain, edges, job)
    else:
        log_gain, moved = resized(log_gain, grid), np.zeros(grid, np.float32)
    if rules.grain:
        log_gain = matched_grain(log_gain, guide, on_paper=edges is not guide)
    inverse = np.exp(log_gain * -guide.gamma)
    sharp = ramp(moved, zero_at=0.5, full_at=1) if rules.sharpening else np.zeros_like(moved)
    return 1 - inverse, sharp * inverse / (guide.brightness + np.float32(BLACK**guide.gamma))


def _enlarged(log_gain: Floats, edges: Guide, job: Job) -> tuple[Floats, Floats]:
    grid = edges.brightness.shape
    start = np.minimum(log_gain.shape, grid)
    growth = np.divide(grid, start)
    octaves = max(math.ceil(math.log2(growth.max()) - OCTAVE_SLACK), 1)
    log_gain = resized(log_gain, tuple(start))
    for octave in range(octaves + 1):
        job.check()
        shape = tuple(int(side) for side in np.rint(start * growth ** (octave / octaves)))
        log_gain, moved = _refined(log_gain, shape, edges)
    return log_gain, moved


def _refined(coarse: Floats, shape: tuple[int, ...], guide: Guide) -> tuple[Floats, Floats]:
    """The log gain at `shape`, and the share of each pixel's detail that was moved into it."""
    relit = guide.relit(coarse)
    edge = _edge_weight(coarse, relit)
    reach = FIRST_REACH if shape == coarse.shape else REACH
    aside = np.square(1 - edge)
    expected = weighted_mean(relit, aside + 0.05, reach)
    fine = resized(coarse, shape)
    detail = guide.relit(fine) - resized(expected, shape)
    size = cv2.resize(np.abs(detail), coarse.shape[::-1])  # within an octave, linear is as good as averaging
    texture = weighted_mean(size, aside * aside + 1e-3, 0.75 * reach)
    explained = resized(TEXTURE_ENERGY * texture * texture, shape) / (blurred(detail * detail, 0.8) + 1e-8)
    moved = resized(edge, shape) * (1 - explained).clip(0, 1)
    fine = cv2.max(fine - moved * detail, resized(erode(coarse, 1), shape))
    return cv2.min(fine, resized(dilate(coarse, 1), shape)), moved


def _edge_weight(log_gain: Floats, relit: Floats) -> Floats:
    """0..1: the share of the local slope that is the shadow's, against what is left once it is relit."""
    shadow, rest = (blurred(_slope_energy(values), 0.6) for values in (log_gain, relit))
    return ramp(shadow / (shadow + rest + GENTLE_SLOPE**2), zero_at=0.1, full_at=0.9)


def _slope_energy(values: Floats) -> Floats:
    across, down = (cv2.Sobel(values, -1, dx, 1 - dx, scale=1 / 8, borderType=cv2.BORDER_REPLICATE) for dx in (1, 0))
    return cv2.accumulateSquare(down, across * across)
