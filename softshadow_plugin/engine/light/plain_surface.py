"""Finishes shadows on paper and other plain surfaces, where a few levels of error show as a ghost.

There the right answer can be read off: with the ink closed over, the relit surface must look like the lit one beside
it. Only what the networks have already brought close to that colour is matched, so pictures and fills keep theirs.
"""

import cv2
import numpy as np

from softshadow_plugin.core.arrays import Floats, to_floats
from softshadow_plugin.core.maps import (
    blurred,
    brightness,
    carried,
    dilate,
    erode,
    ramp,
    resized,
    scaled,
    weighted_mean,
)
from softshadow_plugin.engine.light.guide import Guide
from softshadow_plugin.engine.render.reduction import Reduction

SIDE = 224
"""Distances here are in pixels of a square of this side, and colours are in log units."""
LIT, SHADED, NEAR = 0.02, 0.1, 12
"""The log gain of lit ground and of a shadow, and how near a shadow the surface is sampled."""
FEWEST_LIT = 200
SAME_SURFACE = 0.3
PLAIN, ROUGH = 0.006, 0.012
"""Unevenness below which a surface is wholly matched, and above which not at all."""
MISSED_FRINGE = 0.04
"""Ground that is this much darker than what is around it is the fringe of a shadow, and no sample."""
IN_UMBRA, IN_PENUMBRA = 0.07, 0.14
"""How far from the surface's colour a relit pixel may be and still count as part of it."""
INK_ON_SURFACE, INK_ON_GUIDE = 1 / 150, 1 / 250
"""Half the widest stroke of ink that is closed over, as a share of the photo's longer side."""
THIN_SHADOW = 2
"""A shadow's thin parts may be this many times as dark as the coarse gain has them."""


def matched_to_plain_surface(log_gain: Floats, offset: Floats | None, reduction: Reduction) -> tuple[Floats, Guide]:
    """The corrected (R, R, 3) log gain on sRGB values, and the guide to fit it against."""
    gain, guide = resized(log_gain, (SIDE, SIDE)), reduction.guide
    depth = brightness(gain)
    beside = (depth < LIT) & (dilate(depth, NEAR) > SHADED)
    if beside.sum() < FEWEST_LIT:
        return log_gain, guide
    # Most ground is rough, which a plain closing shows in a fraction of the time that a careful one takes.
    radius = max(round(max(reduction.shape) * INK_ON_SURFACE), 1)
    closed = erode(dilate(blurred(reduction.seen, 0.8), radius), radius)
    if _lit_part(np.log(_small_srgb(to_floats(closed), reduction)), depth < LIT, beside)[1] <= 0:
        return log_gain, guide
    shade = -resized(brightness(log_gain), reduction.shape)
    inkless = _without_ink(np.atleast_3d(blurred(to_floats(reduction.seen), 0.8)), shade, INK_ON_SURFACE, guide.gamma)
    surface = _small_srgb(inkless, reduction)
    known, trust = _lit_part(np.log(surface), depth < LIT, beside)
    if trust <= 0:
        return log_gain, guide
    black = 0 if offset is None else resized(offset, gain.shape)
    lacking = np.log((np.exp(carried(np.log(surface), known)) + black) / (surface + black)) - gain
    penumbra = ramp(blurred(dilate(depth, 3) - erode(depth, 3), 1.5), zero_at=0, full_at=0.4)
    distance = _distance(lacking) / (IN_UMBRA + penumbra * (IN_PENUMBRA - IN_UMBRA))
    lacking = blurred(lacking * ramp(distance, full_at=0.8, zero_at=1.2)[..., None], 0.8)
    reached = ramp(dilate(depth, 2), zero_at=0, full_at=SHADED / 2)
    log_gain = (log_gain + resized(lacking * (trust * reached)[..., None], log_gain.shape)).clip(0)
    if trust <= 0.5:
        return log_gain, guide
    # Fitting to a guide without ink cannot mistake a letter for the shadow's edge, and fade it.
    return log_gain, Guide(
        _without_ink(guide.brightness[..., None], shade, INK_ON_GUIDE, guide.gamma)[..., 0], guide.gamma
    )


def _small_srgb(picture: Floats, reduction: Reduction) -> Floats:
    return reduction.photo.colour.to_srgb(np.atleast_3d(resized(picture, (SIDE, SIDE)))).clip(0.01)


def _lit_part(surface: Floats, lit: Floats, beside: Floats) -> tuple[Floats, float]:
    """Where the brightest surface beside the shadow is lit, and from 0 to 1 how plain it is."""
    level = brightness(surface)
    white = np.quantile(level[beside], 0.85, method="nearest")
    colour = np.median(surface[beside & (np.abs(level - white) < SHADED)], 0)
    known = erode((lit & (_distance(surface - colour) < SAME_SURFACE)).astype(np.float32), 1)
    sample = known * beside
    if sample.sum() < FEWEST_LIT:
        return known, 0
    unevenness = np.quantile(np.abs(level - weighted_mean(level, sample, 3))[sample > 0], 0.6)
    known *= level > brightness(carried(surface, known)) - MISSED_FRINGE
    return known, float(ramp(unevenness, full_at=PLAIN, zero_at=ROUGH))


def _without_ink(picture: Floats, shade: Floats, width: float, gamma: float) -> Floats:
    """(H, W, C) closed over, but for the marks that are the shadow's own thin parts and edge. `shade` is its log."""
    radius = max(round(max(shade.shape) * width), 1)
    closed = np.atleast_3d(_closed(picture, radius))
    mark = cv2.log((brightness(closed) + 1e-3) / (brightness(picture) + 1e-3)) / np.float32(gamma)
    explained = dilate(THIN_SHADOW * (_closed(shade, radius) - shade) + dilate(shade, 1) - erode(shade, 1), 2)
    return picture + scaled(closed - picture, dilate(ramp(mark / (explained + 1e-4), zero_at=1, full_at=1.5), 1))


def _closed(values: Floats, radius: int) -> Floats:
    """By an octagon, since a square would cut into every round end of a shadow."""
    cross, steps = cv2.getStructuringElement(cv2.MORPH_CROSS, (3, 3)), round(0.6 * radius)
    grown = cv2.dilate(dilate(values, radius - steps), cross, iterations=steps)
    return cv2.erode(erode(grown, radius - steps), cross, iterations=steps)


def _distance(difference: Floats) -> Floats:
    """Between log colours. A change of hue counts double."""
    level = brightness(difference)
    return np.abs(level) + 2 * brightness(np.abs(difference - level[..., None]))
