"""The shadow that a stroke of the Brush paints in."""

import numpy as np

from softshadow_plugin.core.arrays import Floats
from softshadow_plugin.core.edit import Stroke
from softshadow_plugin.core.maps import blurred, dilate, erode, ramp
from softshadow_plugin.core.strokes import coverage
from softshadow_plugin.engine.mask import pieces
from softshadow_plugin.engine.mask.pieces import FAINT
from softshadow_plugin.engine.mask.views import View

FINEST = 2
"""A stroke of a smaller radius, in pixels of the mask, is lost on the remover."""
MOSTLY_KNOWN = 0.8
"""A stroke with more than this on shadows that are already lifted asks for more light there, not for a new shadow."""
SEARCH = 1 / 8
"""How far to look for lit ground, as a share of the side."""
TEXTURE, LEAST_UMBRA = 0.06, 0.15
"""In log brightness: what lit ground varies by, and what is clearly darker than it."""
_NO_GROUND = -9


def painted_shadow(view: View, stroke: Stroke, size: tuple[int, int], known: Floats) -> Floats | None:
    """The soft mask to show the remover. None if the stroke is left to `retouch.lift`, which needs no network."""
    if stroke.radius * view.side < FINEST:
        return None
    painted = without_overspill(coverage(stroke, size, (0, 0, *size), known.shape), known, view.tone)
    return painted if painted.max() > FAINT and pieces.covered(painted, known) <= MOSTLY_KNOWN else None


def without_overspill(painted: Floats, known: Floats, tone: Floats, or_nothing: bool = False) -> Floats:
    """Paint, less the lit surface that it spills onto, which the shadow's gain would burn out.

    Paint that covers nothing clearly dark is the user's word against the picture, and is left whole, or with
    `or_nothing` dropped.
    """
    small = pieces.radius(pieces.THIN / 2, tone)
    unmarked = erode((np.maximum(painted, known) < 0.1).view(np.uint8), 2 * small) > 0
    if painted.max() > FAINT and unmarked.any():
        level = blurred(erode(dilate(tone, small), small), 1.5 * small)
        brightest = dilate(np.where(unmarked, level, _NO_GROUND), pieces.radius(SEARCH, tone))
        darker = np.where(brightest > _NO_GROUND, brightest, np.median(brightest[unmarked])) - level - TEXTURE
        if (umbra := float(np.quantile(darker[painted > FAINT], 0.9))) > LEAST_UMBRA:
            return painted * ramp(darker, zero_at=0, full_at=0.8 * umbra)
    return np.zeros_like(painted) if or_nothing else painted
