"""Blend: give what is painted the brightness, colour and contrast of the same surface around it.

Each surface's tone is interpolated across the stroke. Of the detail that is there, as much stays as the surface has
around the stroke. Marks on it get the gain of the ground beside them, and objects get none.
"""

import math

import cv2
import numpy as np

from softshadow_plugin.core.arrays import Floats
from softshadow_plugin.core.cores import both
from softshadow_plugin.core.maps import (
    Area,
    blurred,
    brightness,
    ceil_div,
    dilate,
    distance_inside,
    erode,
    ramp,
    resized,
    scaled,
    share_of_piece,
    weighted_mean,
)
from softshadow_plugin.engine.repair import bands, patterns
from softshadow_plugin.engine.repair.lifted import never_shaded, relit, rim
from softshadow_plugin.engine.repair.marks import lines, marks
from softshadow_plugin.engine.repair.matte import up_to_edges
from softshadow_plugin.engine.repair.membrane import membrane, to_log, with_gain
from softshadow_plugin.engine.repair.patch_search import around_area
from softshadow_plugin.engine.repair.surfaces import surfaces

PAINTED, OPAQUE_AT = 0.05, 0.35
"""The shares of the mask's peak from which a pixel is under the stroke, and from which its change is whole."""
COARSEST = 4
"""The stroke's radius over the pitch of the coarsest octave that is texture."""
BLEMISH, LEAST_BLEMISH = 4.0, 0.05
"""Ground this many times farther than usual from its local mean, and at least so far, is no guide to the surface."""
STILL_DARK = 0.1
"""Nor is a lifted shadow that is darker than the lit ground by this log ratio."""
ALIKE = 0.22, 0.12
"""From unlike a sample to like it, in log colour."""
BRIGHTEST = 0.55, 0.3
"""No stain is brighter than its surface by the first log ratio, and few are by the second."""
SHADING, LEVELS = 12, 245
"""The greatest radius of the median that parts shading from texture, and the levels that it gives to white."""
RIPPLE = 0.015
"""On a slope the median follows the grain by up to this."""
STEP = 0.08
"""The range of log shading, within three pixels, on a shadow's edge."""
MOTTLE = 2
"""So many of the finest octaves of the shading hold nothing but such edges."""
STRONGEST_RIM, STRONG_SHARE = 0.6, 0.3
"""A mark that passes this log contrast over this share is no rim, though a shadow may end on it."""
LETTER = 10
"""What lies on a surface and is at most twice this thick is a mark, and not an object."""
ON_RIM, PRINTED = 0.6, 0.02
"""A mark with this share on a lifted shadow's rim is a part of that, unless this share around is marked."""


def blend(window: Floats, mask: Floats, shadow: Floats | None = None, sample: Floats | None = None) -> Floats:
    """(H, W, 3) `window` evened out under the (H, W) `mask`. It is identical where the mask is 0.

    `shadow` is the soft mask of what has been lifted. `sample` is a patch to match, in place of the surroundings.
    """
    result, peak = window.copy(), float(mask.max())
    if peak == 0:
        return result
    painted, shadow = mask > PAINTED * peak, np.zeros_like(mask) if shadow is None else shadow
    depth, tone = distance_inside(painted), to_log(window)
    opacity = peak * ramp(mask, 0, OPAQUE_AT * peak) if sample is None else mask
    found, whole = surfaces(window, painted, shadow, sample), np.ones_like(painted)
    if not found and sample is None and not painted.all():
        return with_gain(window, np.exp(scaled(patterns.stain(tone, depth, whole, shadow), opacity)))
    found = (found or [whole])[: None if sample is None else 1]
    for surface in found:
        at = around_area(surface & painted, round(2 * float(depth.max())) + LETTER)
        letters = _letters(surface[at])
        change = with_gain(window[at], np.exp(_log_gain(tone[at], surface[at], letters, depth[at], shadow[at], sample)))
        change = up_to_edges(window[at], change - window[at], surface[at] | letters, float(depth.max()))
        result[at] += scaled(change, opacity[at])
    return result


def _log_gain(
    tone: Floats, surface: Area, letters: Area, depth: Floats, shadow: Floats, sample: Floats | None
) -> Floats:
    painted, radius = depth > 0, float(depth.max())
    inner = erode(surface.view(np.uint8), 1) > 0
    filled = membrane(tone, inner)
    octaves = max(round(math.log2(max(radius / COARSEST, 1))), 2)
    marked, shading = both(lambda: marks(filled, inner & ~painted), lambda: _shading(filled, min(2**octaves, SHADING)))
    marked &= erode((surface | letters).view(np.uint8), 3) > 0
    marked |= dilate(letters.view(np.uint8), 1) > 0
    edges = rim(shadow) | _steps(brightness(shading))
    marked = _without_rims(marked, np.abs(brightness(tone - shading)), surface & ~painted, edges)
    if marked.any():
        inner &= ~marked
        filled = membrane(tone, inner)
    clean, detail = inner & ~painted, filled - shading
    if sample is None and not clean.any():
        return np.zeros_like(tone)
    if sample is None and patterns.is_coarse(filled, clean, radius):
        return patterns.stain(filled, depth, surface, shadow)
    if sample is None:
        lit = never_shaded(clean, shadow)
        wanted, usual = both(
            lambda: _interpolated(tone, clean, lit, radius), lambda: bands.measured(detail, lit, octaves)
        )
        wanted += _mottling(shading, wanted, lit, octaves - MOTTLE)
    else:
        patch = to_log(sample)
        wanted = _matched(tone, clean, np.median(patch.reshape(-1, 3), 0), radius)
        usual = bands.measured(patch, np.ones(patch.shape[:2], bool), min(octaves, int(math.log2(len(patch) + 1))))
    joints, texture = both(lambda: lines(detail, inner & ~edges), lambda: bands.texture(detail, usual, relit(shadow)))
    texture += scaled(detail - texture, joints)
    log_gain = wanted + texture - cv2.copyTo(filled, marked.view(np.uint8), tone.copy())
    return log_gain if sample is not None else scaled(log_gain, ramp(brightness(shading - wanted), *BRIGHTEST))


def _shading(tone: Floats, radius: int) -> Floats:
    """A median keeps a shadow's edge, hard or soft, and nothing that is thin. So the rest is free of ghosts."""
    levels = cv2.medianBlur(cv2.convertScaleAbs(np.exp(tone), alpha=LEVELS), 2 * radius + 1)
    median = np.log(np.maximum(levels, 1) / np.float32(LEVELS))
    return median + (blurred(median, 1.5) - median).clip(-RIPPLE, RIPPLE)


def _steps(light: Floats) -> Area:
    """Where a shadow ends, lifted or not. A camera's sharpening draws a line there."""
    return dilate(light, 3) - erode(light, 3) > STEP


def _mottling(shading: Floats, wanted: Floats, clean: Area, octaves: int) -> Floats:
    """As much of the shading as passes for the surface's own clouds and veins."""
    shape = tuple(ceil_div(side, 2**MOTTLE) for side in clean.shape)
    small, clean = resized(shading, shape), resized(clean.astype(np.float32), shape) > 0.9
    if octaves < 1 or not clean.any():
        return np.zeros_like(shading)
    usual = [octave._replace(least=0 * octave.least) for octave in bands.measured(small, clean, octaves)]
    return resized(bands.texture(small - resized(wanted, shape), usual, np.ones_like(clean)), shading.shape)


def _letters(surface: Area) -> Area:
    """The thin holes in it."""
    thick = distance_inside(~surface) > LETTER
    return ~surface & (share_of_piece(~surface, thick) == 0)


def _without_rims(marked: Area, contrast: Floats, around: Area, edges: Area) -> Area:
    if around.any() and marked[around].mean() > PRINTED:
        return marked
    strong = share_of_piece(marked, contrast > STRONGEST_RIM) > STRONG_SHARE
    return marked & (strong | (share_of_piece(marked, edges) < ON_RIM))


def _interpolated(tone: Floats, clean: Area, lit: Area, radius: float) -> Floats:
    """Where a line or the stain's tail leaves the stroke, it is not drawn back in as a smudge."""
    small, weight = _reduced(tone, clean, radius)
    known, light = weight > weight.max() / 2, brightness(small)
    apart = np.abs(light - weighted_mean(light, weight, patterns.RADIUS / 4))
    known &= apart <= max(BLEMISH * float(np.median(apart[known])), LEAST_BLEMISH)
    sure = known & (resized(lit.astype(np.float32), known.shape) > 0)
    if sure.any():
        known &= light > brightness(membrane(small, sure)) - STILL_DARK
    return resized(blurred(membrane(small, known), 1.5), clean.shape)


def _matched(tone: Floats, clean: Area, colour: Floats, radius: float) -> Floats:
    """The colour, bent to meet the ground around the stroke where that is nearly of it."""
    small, weight = _reduced(tone, clean, radius)
    alike = ramp(np.abs(small - colour).max(2), *ALIKE)
    return resized(blurred(membrane(scaled(small - colour, alike), weight > 0.5), 1.5) + colour, clean.shape)


def _reduced(tone: Floats, clean: Area, radius: float) -> tuple[Floats, Floats]:
    """The clean ground's tone on a small copy, and how much of each pixel there is clean."""
    shape = patterns.reduced_shape(clean.shape, radius)
    weight = resized(clean.astype(np.float32), shape)
    return scaled(resized(scaled(tone, clean.astype(np.float32)), shape), 1 / np.maximum(weight, 1e-6)), weight
