"""Whiten: the gain that makes paper or a plain backdrop evenly white.

On the surface, the gain is what its own colour lacks once the print is closed over. Whatever lies on it or around it
gets the gain of the surface nearby, as it would from better light. A product gets a modest gain of its own.
"""

import cv2
import numpy as np

from softshadow_plugin.core.arrays import Floats, from_floats, to_floats
from softshadow_plugin.core.maps import Area, blurred, brightness, dilate, erode, ramp, resized, scaled
from softshadow_plugin.engine.repair.backdrop import find_backdrop, has_print
from softshadow_plugin.engine.repair.membrane import membrane

SIDE = 640
"""The longer side of the copy on which sizes are measured."""
BLACK = 0.02
PRINT_RADIUS = 5
"""Dark marks up to twice this wide are print."""
HIGHLIGHTS, MOST_EXPOSURE = 0.97, 1.35
"""The quantile of a product's pixels that must not be clipped, and the most gain that a product gets."""
DARKER, BRIGHTER, COLOURED, FARTHER = (0.1, 0.9), (0.03, 0.12), (0.04, 0.15), (2, 24)
"""From backdrop to product: in log brightness, in the deviation of log channels, and in pixels from the backdrop."""
PAGE_MIDDLE = 0.55
"""A picture shows a page, not a product, if this share of its middle is on the surface, and has print."""


def whiten(picture: Floats) -> Floats:
    """(h, w, 3) log gain for an (H, W, 3) sRGB picture. It is 0 if the picture has no such surface."""
    shrink = max(picture.shape[:2]) / SIDE
    picture = resized(picture, (max(round(picture.shape[0] / shrink), 1), max(round(picture.shape[1] / shrink), 1)))
    levels = from_floats(picture, np.uint8)
    tone = _log(to_floats(cv2.medianBlur(erode(dilate(levels, PRINT_RADIUS), PRINT_RADIUS), 5)))
    surface = find_backdrop(_log(picture), tone)
    if surface is None:
        return np.zeros_like(picture)
    log_gain = membrane(-tone, surface)
    if surface.all() or _shows_a_page(surface, brightness(tone - _log(picture))):
        return blurred(log_gain, 1)
    return _sparing_products(log_gain, _log(picture), surface)


def _shows_a_page(surface: Area, marks: Floats) -> bool:
    middle = tuple(slice(side // 4, side - side // 4) for side in surface.shape)
    return bool(surface[middle].mean() > PAGE_MIDDLE) and has_print(marks[middle][surface[middle]])


def _log(picture: Floats) -> Floats:
    return np.log(np.maximum(picture, np.float32(BLACK)))


def _sparing_products(log_gain: Floats, tone: Floats, backdrop: Area) -> Floats:
    """A backdrop may be grey or cream in itself, so a product gets one gain, which keeps its hue and highlights.

    The change from one gain to the other follows the picture: it is sudden at an edge, and gradual in a shadow.
    """
    log_gain, product = blurred(log_gain, 1), ~backdrop
    highlights = np.quantile(tone[product].max(1), HIGHLIGHTS)
    exposure = np.clip(min(np.median(log_gain[backdrop]), -highlights), 0, np.log(MOST_EXPOSURE))
    whitened = blurred(tone + log_gain, 0.7)
    distance = cv2.distanceTransform(product.view(np.uint8), cv2.DIST_L2, 3)
    unlike = np.maximum(ramp(-brightness(whitened), *DARKER), ramp(whitened.std(2), *COLOURED))
    unlike = np.maximum(unlike, ramp(brightness(whitened), *BRIGHTER))
    share = np.maximum(unlike * ramp(distance, 0, 2), ramp(distance, *FARTHER))
    return log_gain + scaled(np.float32(exposure) - log_gain, blurred(share, 0.7))
