"""Whiten: the gain that makes paper or a plain backdrop evenly white.

The surface is the largest bright, pale area that no edge divides once the print is closed over. Its own colour gives
the gain there, and whatever lies on it or around it gets the gain of the surface nearby.
"""

import cv2
import numpy as np

from softshadow_plugin.core.arrays import Floats, from_floats, to_floats
from softshadow_plugin.core.maps import Area, blurred, dilate, erode, label_components, resized
from softshadow_plugin.engine.repair.membrane import membrane
from softshadow_plugin.engine.repair.surfaces import local_range

SIDE = 512
"""The longer side of the copy on which the sizes below are measured."""
WHITE = 0.98
PRINT_RADIUS = 4
"""Dark marks up to twice this wide are print."""
EDGE = 0.035
"""The range of log values within three pixels from which a pixel is on an edge."""
DARKEST, MOST_CHROMA = 0.35, 0.4
"""The surface's median brightness, and the range of its log channels."""
LEAST_AREA = 0.15
BLACK = 0.02


def whiten(picture: Floats) -> Floats:
    """(h, w, 3) log gain for an (H, W, 3) sRGB picture. It is 0 if the picture has no such surface."""
    shrink = max(max(picture.shape[:2]) / SIDE, 1)
    picture = resized(picture, (max(round(picture.shape[0] / shrink), 1), max(round(picture.shape[1] / shrink), 1)))
    smooth = cv2.medianBlur(from_floats(picture, np.uint8), 3)
    blank = to_floats(cv2.medianBlur(erode(dilate(smooth, PRINT_RADIUS), PRINT_RADIUS), 5))
    tone = np.log(np.maximum(blank, BLACK))
    surface = _surface(tone)
    if not surface.any():
        return np.zeros_like(picture)
    return blurred(membrane(np.float32(np.log(WHITE)) - tone, surface), 1)


def _surface(tone: Floats) -> Area:
    labels = label_components(local_range(tone) < EDGE)
    areas = np.bincount(labels.ravel()) / labels.size
    areas[0] = 0
    surface = np.zeros(labels.shape, bool)
    for label in np.flatnonzero(areas >= LEAST_AREA):
        colour = np.median(tone[labels == label], 0)
        if colour.mean() > np.log(DARKEST) and np.ptp(colour) < MOST_CHROMA:
            surface |= labels == label
    return surface
