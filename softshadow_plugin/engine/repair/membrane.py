"""Smooth interpolation across a gap, and the logarithmic scale on which light is interpolated."""

import cv2
import numpy as np

from softshadow_plugin.core.arrays import Floats
from softshadow_plugin.core.maps import Area, ceil_div, resized, scaled

TOE = 0.03
"""Added before taking logarithms, so that the noise in black stays small."""
SWEEPS = 6
"""Of relaxation, at each level of the pyramid."""


def to_log(picture: Floats) -> Floats:
    return np.log(np.maximum(picture, 0) + np.float32(TOE))


def with_gain(picture: Floats, gain: Floats) -> Floats:
    """The picture whose `to_log` is higher by the logarithm of `gain`."""
    return picture + (picture + np.float32(TOE)) * (gain - 1)


def membrane(values: Floats, known: Area) -> Floats:
    """(H, W, 3) values, kept where `known` and smooth between: Laplace's equation, by cascadic multigrid.

    With nothing known it is 0.
    """
    if not known.any():
        return np.zeros_like(values)
    weight = known.astype(np.float32)
    return _relaxed(scaled(values, weight), weight)


def _relaxed(weighted: Floats, weight: Floats) -> Floats:
    values = scaled(weighted, 1 / np.maximum(weight, np.float32(1e-12)))
    if weight.all():
        return values
    half = ceil_div(weight.shape[0], 2), ceil_div(weight.shape[1], 2)
    guess = resized(_relaxed(resized(weighted, half), resized(weight, half)), weight.shape)
    fixed = (weight > 0).view(np.uint8)
    for _ in range(SWEEPS):
        guess = cv2.blur(cv2.copyTo(values, fixed, guess), (3, 3))
    return cv2.copyTo(values, fixed, guess)
