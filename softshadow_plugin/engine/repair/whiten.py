"""Whiten: the gain that makes paper or a plain backdrop evenly white.

On the surface, the gain is what its own colour lacks once the print is closed over. Whatever lies on it or around it
gets the gain of the surface nearby, as it would from better light, but no more than its highlights can take.
"""

import cv2
import numpy as np

from softshadow_plugin.core.arrays import Floats, from_floats, to_floats
from softshadow_plugin.core.maps import Area, blurred, brightness, dilate, erode, ramp, resized, scaled
from softshadow_plugin.engine.repair.backdrop import find_backdrop
from softshadow_plugin.engine.repair.membrane import membrane

SIDE = 640
"""The longer side of the copy on which sizes are measured."""
WHITE, BLACK = 0.99, 0.02
PRINT_RADIUS = 5
"""Dark marks up to twice this wide are print."""
HIGHLIGHTS = 0.97
"""The quantile of a product's pixels that must not be clipped."""
SHADOW_HUE, OWN_HUE = 0.06, 0.25
"""How far from the backdrop's hue, as the deviation of log channels, its shadows are, and a coloured product is."""


def whiten(picture: Floats) -> Floats:
    """(h, w, 3) log gain for an (H, W, 3) sRGB picture. It is 0 if the picture has no such surface."""
    shrink = max(picture.shape[:2]) / SIDE
    picture = resized(picture, (max(round(picture.shape[0] / shrink), 1), max(round(picture.shape[1] / shrink), 1)))
    levels = from_floats(picture, np.uint8)
    tone = _log(to_floats(cv2.medianBlur(erode(dilate(levels, PRINT_RADIUS), PRINT_RADIUS), 5)))
    backdrop = find_backdrop(tone, brightness(tone - _log(picture)))
    if backdrop is None:
        return np.zeros_like(picture)
    log_gain = membrane(np.float32(np.log(WHITE)) - tone, backdrop.area)
    if not (backdrop.is_page or backdrop.area.all()):
        log_gain = _sparing_products(log_gain, _log(to_floats(levels)), ~backdrop.area)
    return blurred(log_gain, 1)


def _log(picture: Floats) -> Floats:
    return np.log(np.maximum(picture, np.float32(BLACK)))


def _sparing_products(log_gain: Floats, tone: Floats, product: Area) -> Floats:
    """A backdrop may be grey or cream in itself, so a product keeps its hue and its highlights."""
    neutral = brightness(log_gain)[..., None]
    own_hue = ramp(blurred(tone + log_gain, 1).std(2), SHADOW_HUE, OWN_HUE)
    spared = log_gain + scaled(neutral - log_gain, own_hue)
    excess = max(float(np.quantile((tone + spared)[product].max(1), HIGHLIGHTS) - np.log(WHITE)), 0)
    spared -= np.minimum(np.float32(excess), np.maximum(neutral, 0))
    return log_gain + scaled(spared - log_gain, blurred(product.astype(np.float32), 1))
