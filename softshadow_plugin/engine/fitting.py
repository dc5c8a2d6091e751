"""Fits the networks' coarse gain to the photo's own edges.

A gain that is merely enlarged is softer than the shadow it undoes, and leaves a dark rim inside the edge and a bright
one outside. So it is enlarged an octave at a time. At each, the fine detail that is left in the relit picture is moved
into the gain, as far as the gain's slope explains the photo's: wholly on a shadow's edge, and not at all on texture or
on the edge of an object. The gain never leaves the range of its neighbours, so flat areas and zeros stay as they are.
"""

import math
from dataclasses import dataclass

import cv2
import numpy as np

from softshadow_plugin.core.arrays import Floats
from softshadow_plugin.core.job import Job
from softshadow_plugin.core.maps import blurred, highest, lowest, resized
from softshadow_plugin.engine.reduction import BLACK, Reduction

P = dict(detail=1.5, window=1.5, texture=1.0, floor=0.02, reach=2, first=1.0, cut=0.1, dfirst=1.5)


@dataclass(frozen=True, eq=False)
class Fit:
    """The layer's brightness on the grid, and how to carry its edges on to full size."""

    layer: Floats
    """(H, W): 1 - 1 / gain, in the photo's own space."""
    sharpness: Floats
    """(H, W): how fast the layer falls as the photo brightens within a cell. It is 0 away from sharp edges."""


def fit(log_gain: Floats, reduction: Reduction, job: Job) -> Fit:
    """`log_gain` is (R, R), on sRGB's scale."""
    start = np.minimum(log_gain.shape, reduction.shape)
    growth = np.divide(reduction.shape, start)
    octaves = math.ceil(math.log2(growth.max()) - 0.2)
    shapes = [
        tuple(int(n) for n in np.rint(start * growth ** (i / max(octaves, 1)))) for i in range(max(octaves, 1) + 1)
    ]
    log_gain = resized(log_gain, shapes[0])
    for i, shape in enumerate(shapes):
        job.check()
        weight = _edge_weight(log_gain, reduction.guide(log_gain.shape))
        if i == 0:
            weight = weight * P["first"]
        low, high = lowest(log_gain, P["reach"]), highest(log_gain, P["reach"])
        log_gain, weight, low, high = (resized(values, shape) for values in (log_gain, weight, low, high))
        relit = reduction.guide(shape) + log_gain
        log_gain = cv2.min(
            cv2.max(log_gain - weight * (relit - blurred(relit, P["dfirst" if i == 0 else "detail"])), low), high
        )
    kept = cv2.exp(log_gain * -reduction.gamma)
    kept[log_gain <= 0] = 1
    weight = _edge_weight(log_gain, reduction.guide(reduction.shape))
    return Fit(1 - kept, weight * kept / (reduction.brightness + BLACK**reduction.gamma))


def _edge_weight(log_gain: Floats, guide: Floats) -> Floats:
    """0..1: the share of the local slope that is the shadow's, against what is left once it is relit."""
    shadow, rest = (blurred(_slope_energy(values), P["window"]) for values in (log_gain, guide + log_gain))
    share = shadow / (shadow + P["texture"] * rest + P["floor"] ** 2)
    return np.clip((share - P["cut"]) / (1 - 2 * P["cut"]), 0, 1)


def _slope_energy(values: Floats) -> Floats:
    across, down = (cv2.Sobel(values, -1, dx, 1 - dx, scale=1 / 8, borderType=cv2.BORDER_REPLICATE) for dx in (1, 0))
    return cv2.accumulateSquare(down, across * across)
