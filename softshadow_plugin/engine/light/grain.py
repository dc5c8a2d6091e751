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


def matched_grain(log_gain: Floats, guide: Guide, on_paper: bool) -> Floats:
    """`log_gain` is (H, W) on the grid. It comes back unchanged unless most of the edge is rougher on its inside."""
    relit = guide.relit(log_gain)
    quarter = tuple(max(side // 4, 1) for side in relit.shape)
    detail = relit - resized(blurred(resized(relit, quarter), 1), relit.shape)
    small = tuple(min(side, 96) for side in quarter)
    grain, depth = (resized(resized(values, quarter), small) for values in (np.abs(detail), log_gain))
    grain = np.log(grain + 0.004)
    inside = ((depth > 0.15) & (depth > 0.8 * dilate(depth, 2))).astype(np.float32)
    outside = (depth < 0.05).astype(np.float32)
    border = (blurred(inside, 3) > 0.1) & (blurred(outside, 3) > 0.1)
    if border.sum() < 20:
        return log_gain
    rougher = (weighted_mean(grain, inside, 3) - weighted_mean(grain, outside, 3))[border]
    calm = min(1 - math.exp(-np.quantile(rougher, 0.35)), MOST_CALM)
    if calm <= 0:
        return log_gain
    umbra = float(weighted_mean(depth, inside, 3)[border].mean())
    strongest = STRONGEST_ON_PAPER if on_paper else STRONGEST_GRAIN
    share = (log_gain * (calm / umbra)).clip(0, MOST_CALM)
    return (log_gain - share * detail.clip(-strongest, strongest)).clip(0, np.inf)
