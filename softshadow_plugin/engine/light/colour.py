"""The colour of the light that is put back."""

import cv2
import numpy as np

from softshadow_plugin.core.arrays import Floats
from softshadow_plugin.core.colour import ColourSpace
from softshadow_plugin.core.maps import blurred, brightness

WARMER = np.array([0.3, 0.0, -0.3], np.float32)
MORE_MAGENTA = np.array([0.1, -0.2, 0.1], np.float32)
DEEPEST = 2.3
"""The greatest log gain on sRGB values, about seven stops. Past that there is only noise to lift."""


def own_log_gain(log_gain: Floats, srgb: Floats, colour: ColourSpace) -> Floats:
    """(R, R, C): the log gain that does to the photo's own values what `log_gain` does to its sRGB ones."""
    log_gain = np.minimum(log_gain, DEEPEST)
    if colour == ColourSpace():
        return log_gain
    gain = np.exp(log_gain)
    # A ratio needs both of its ends inside the gamut and away from black.
    before = np.maximum(srgb, 0.04)
    before = before / np.maximum(np.maximum.reduce(cv2.split(before * gain))[..., None], 1)
    dark, lit = (np.maximum(colour.from_srgb(values), 1e-5) for values in (before, before * gain))
    return np.where(brightness(log_gain)[..., None] > 0, np.log(lit / dark).clip(0), 0)


def channel_shares(log_gain: Floats, warmth: float, tint: float) -> Floats:
    """(R, R, C): each channel's layer as a multiple of the layer of the mean log gain.

    Across a penumbra these stay constant while the layer fades (SoftShadow's Eq. 1), so they can stay coarse. They are
    carried a little way past the shadow, since fitting may move its edge.
    """
    mean = 1 - np.exp(-brightness(log_gain))
    if log_gain.shape[2] == 3:
        log_gain = log_gain * (1 + warmth * WARMER + tint * MORE_MAGENTA)
    layer = 1 - np.exp(-log_gain)
    own, around = layer * mean[..., None], mean * mean
    shares: Floats = (own + 0.2 * np.atleast_3d(blurred(own, 3)) + 1e-5) / (around + 0.2 * blurred(around, 3) + 1e-5)[
        ..., None
    ]
    return shares
