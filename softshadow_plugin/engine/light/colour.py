"""The colour of the light that is put back."""

import cv2
import numpy as np

from softshadow_plugin.core.arrays import Floats
from softshadow_plugin.core.colour import ColourSpace
from softshadow_plugin.core.maps import blurred, brightness, scaled

NEAR_BLACK = 0.04
"""An sRGB level below which a ratio of values means little."""
DARKER = 0.7
"""The relighting's slope is read between a colour and this share of it."""
REACH = 1 / 75
"""How far colour is carried past a shadow, as a share of the side. Fitting may move the edge that far."""


def in_own_space(
    log_gain: Floats, offset: Floats | None, srgb: Floats, colour: ColourSpace
) -> tuple[Floats, Floats | None]:
    """The (R, R, C) log gain and offset that do to the photo's own values what the given ones do to its sRGB values."""
    if colour.is_srgb:
        return log_gain, offset
    gain, before = np.exp(log_gain), np.maximum(srgb, NEAR_BLACK)
    added = np.zeros_like(gain) if offset is None else offset * (gain - 1)
    # A ratio needs both of its ends inside the gamut.
    room = 1 / np.maximum(np.maximum.reduce(cv2.split(before * gain + added)), 1)
    before, added = scaled(before, room), scaled(added, room)
    dark, lit = (np.maximum(colour.from_srgb(values), 1e-5) for values in (before, before * gain + added))
    if offset is not None:
        darker, less_lit = (
            colour.from_srgb(DARKER * before * factor + plus) for factor, plus in ((1, 0), (gain, added))
        )
        slope = ((lit - less_lit) / np.maximum(dark - darker, 1e-6)).clip(1, 1000)
        weight = 1 - 1 / slope
        intercept, weight = (blurred(values, REACH * len(srgb)) for values in (lit / slope - dark, weight))
        offset = np.atleast_3d(intercept / (weight + 1e-3)).clip(0, 1)
        dark, lit = dark + offset, lit + offset
    return scaled(np.log(lit / dark).clip(0), (brightness(log_gain) > 0).astype(np.float32)), offset


def channel_shares(log_gain: Floats) -> Floats:
    """(R, R, C): each channel's layer as a multiple of the layer of the mean log gain.

    Across a penumbra these stay constant while the layer fades (SoftShadow's Eq. 1), so they can stay coarse.
    """
    mean, sigma = 1 - np.exp(-brightness(log_gain)), REACH * len(log_gain)
    own, weight = scaled(1 - np.exp(-log_gain), mean), mean * mean
    own = own + 0.2 * np.atleast_3d(blurred(own, sigma)) + 1e-5
    return scaled(own, 1 / (weight + 0.2 * blurred(weight, sigma) + 1e-5))
