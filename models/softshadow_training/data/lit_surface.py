"""The colour that a real shadow's ground would have, carried in from where the same surface is lit.

It is a truth for the level and colour of a relit area, though not for its texture. A label names the surface by its
colour, since the thing that casts the shadow borders it too. Maps here have SIDE pixels a side.
"""

from typing import NamedTuple

import cv2
import numpy as np

from softshadow_plugin.core.arrays import Floats
from softshadow_training.data.pictures import SIDE, blur, dilate, luma, resize, thrice

BLACK = 0.03
GUARD, RING = 9, 29
"""Sides of the squares by which a shadow is grown: to clear its penumbra, and to take in the ground beside it."""
LEVEL_TOLERANCE, HUE_TOLERANCE = 0.22, 0.06
"""In log units, from the surface's colour."""
BRIGHT_SAY = 3
"""Labels miss the faint end of a penumbra, so the brighter of the surface's pixels count for more."""
LEAST_BORDER = 0.12
"""The share of the ground beside a shadow that must be of the surface."""
PLAIN = 0.02
"""The log contrast of a texture that would hide as much as a ghost of a shadow shows."""


class LitSurface(NamedTuple):
    colour: Floats
    area: Floats
    """1 in the shadows that lie on the surface, and in their penumbrae."""
    plain: Floats
    """0..1: how nearly each pixel would have `colour`, and not only the mean of many."""


def tone_of(photo: Floats) -> Floats:
    return np.log(blur(photo, 1.5) + np.float32(BLACK))


def sides(shadow: Floats, known: Floats) -> tuple[Floats, Floats]:
    """Where it is surely dark and surely lit."""
    dark = cv2.erode(((shadow > 0.5) & (known > 0.5)).astype(np.float32), np.ones((2, 2), np.uint8))
    return dark, (1 - dilate((shadow > 0.12).astype(np.float32), GUARD)) * (known > 0.5)


def lit_surface(photo: Floats, shadow: Floats, known: Floats, surface: Floats) -> LitSurface:
    """`surface` is an sRGB colour."""
    tone, (dark, lit) = tone_of(photo), sides(shadow, known)
    apart = tone - np.log(surface + BLACK).astype(np.float32)
    level = apart.mean(2)
    alike = np.exp(-((level / LEVEL_TOLERANCE) ** 4) - (apart.var(2) / HUE_TOLERANCE**2) ** 2)
    alike = cv2.erode(alike, np.ones((3, 3), np.uint8)) * lit
    weight = alike * np.exp(BRIGHT_SAY * level.clip(-0.5, 0.15))
    colour = _carried(photo, weight)
    dark = _bordered(dark, lit, alike)
    outer = blur(alike, 4) > 2 * blur(lit - alike, 4) + 0.01
    between = luma(photo) > 0.9 * luma(_carried(photo, dark))
    area = np.maximum(dark, dilate(dark, 2 * GUARD + 1) * (1 - lit) * (known > 0.5) * outer * between)
    fine = np.log(photo + np.float32(BLACK))
    detail = fine - blur(fine * thrice(alike), 3) / thrice(blur(alike, 3) + 1e-6)
    contrast = luma(_carried(np.abs(detail), alike))
    return LitSurface(colour, area, 1 / (1 + (contrast / PLAIN) ** 2))


def _bordered(dark: Floats, lit: Floats, alike: Floats) -> Floats:
    """The pieces of shadow that have enough of the surface beside them."""
    count, pieces = cv2.connectedComponents(dilate(dark, 3).astype(np.uint8))
    beside = dilate(pieces.astype(np.float32), RING).astype(int).ravel()
    same, ground = (np.bincount(beside, each.ravel(), count) for each in (alike, lit))
    return np.asarray(dark * (same > LEAST_BORDER * ground + 10)[pieces.astype(int)], np.float32)


def _carried(values: Floats, weight: Floats) -> Floats:
    """From where they have weight to everywhere, the nearest counting most."""
    both = resize(np.dstack([values * thrice(weight), weight]), SIDE // 4, SIDE // 4)
    both = blur(both, 1) + 0.1 * blur(both, 3) + 0.01 * blur(both, 9) + 1e-5 * both.mean((0, 1))
    return resize(both[..., :3] / (both[..., 3:] + 1e-12), SIDE, SIDE)
