"""Calms the grain of a relit shadow to that of the lit ground beside it.

Cameras give dark tones more contrast and more noise, so a shadow that is only brightened shows as a rougher patch.
"""

import math

import numpy as np

from softshadow_plugin.core.arrays import Floats
from softshadow_plugin.core.maps import blurred, dilate, resized, weighted_mean
from softshadow_plugin.engine.light.guide import Guide

MOST_CALM = 0.3
"""The greatest share of its contrast that grain may lose."""
STRONGEST_GRAIN, STRONGEST_ON_PAPER = 0.35, 0.08
"""In log units. Print and the outlines of objects are stronger, and lose no more than grain does."""
SIDE, REACH, SHORTEST_BORDER = 96, 3, 20
"""The two sides of the edge are compared on a square of this side, and the other two are in its pixels."""
LIT, SHADED, UMBRA = 0.05, 0.15, 0.8
"""The log gain of lit ground and of a shadow, and the share of the deepest nearby that is umbra."""
LEAST_GRAIN = 0.004
"""Added to both sides, so that two smooth surfaces are alike."""
MOST_OF_EDGE = 0.35
"""The quantile, along the edge, of how much rougher the inside is."""


def matched_grain(log_gain: Floats, guide: Guide, on_paper: bool) -> Floats:
    """`log_gain` is (H, W) on the grid. It comes back unchanged unless most of the edge is rougher on its inside."""
    relit = guide.relit(log_gain)
    quarter = tuple(max(side // 4, 1) for side in relit.shape)
    detail = relit - resized(blurred(resized(relit, quarter), 1), relit.shape)
    small = tuple(min(side, SIDE) for side in quarter)
    grain, depth = (resized(resized(values, quarter), small) for values in (np.abs(detail), log_gain))
    grain = np.log(grain + LEAST_GRAIN)
    inside = ((depth > SHADED) & (depth > UMBRA * dilate(depth, 2))).astype(np.float32)
    outside = (depth < LIT).astype(np.float32)
    border = (blurred(inside, REACH) > 0.1) & (blurred(outside, REACH) > 0.1)
    if border.sum() < SHORTEST_BORDER:
        return log_gain
    rougher = (weighted_mean(grain, inside, REACH) - weighted_mean(grain, outside, REACH))[border]
    calm = min(1 - math.exp(-np.quantile(rougher, MOST_OF_EDGE)), MOST_CALM)
    if calm <= 0:
        return log_gain
    umbra = float(weighted_mean(depth, inside, REACH)[border].mean())
    strongest = STRONGEST_ON_PAPER if on_paper else STRONGEST_GRAIN
    share = (log_gain * (calm / umbra)).clip(0, MOST_CALM)
    return (log_gain - share * detail.clip(-strongest, strongest)).clip(0, np.inf)
