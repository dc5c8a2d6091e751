"""How far an automatic result can be trusted: by the step that is left across its edge, and how grey its mask is."""

import cv2
import numpy as np

from softshadow_plugin.core.arrays import Floats, Pixels, to_floats
from softshadow_plugin.core.maps import blurred, dilate, erode, resized, scaled
from softshadow_plugin.engine.render.reduction import Reduction

DOUBT = 0.7
"""An automatic result with less confidence than this is doubtful."""
SIDE = 192
"""The longer side at which a result is judged. The next two are in its pixels."""
REACHES = 4, 9
"""How far each side of the edge is averaged. The second is for a shadow too soft for the first."""
SHORTEST_EDGE = 12
UMBRA, LIT, BOTH_SIDES = 0.7, 0.15, 0.08
"""Levels of the soft mask, and the share of an edge pixel's surroundings that each side must fill."""
UNSEEN_STEP, STEP_LEFT = 3, 0.2
"""A step is gone if it is under this Lab distance, or under this share of what it was."""
DOUBTFUL_STEP, DOUBTFUL_GREY = 1.1, 0.4
"""Either alone makes a result doubtful: this many times the step that is gone, or a mask with this share undecided."""

_TO_XYZ = np.array([[0.43395, 0.37622, 0.18983], [0.21267, 0.71516, 0.07217], [0.01776, 0.10948, 0.87276]])
"""From linear sRGB, as shares of white's."""
_TO_LAB = np.array([[0, 116, 0, -16], [500, -500, 0, 0], [0, 200, -200, 0]], np.float64)


def judged(reduction: Reduction, relit: Pixels, mask: Floats) -> float:
    """0..1, for the result and the soft mask on the grid."""
    shape = tuple(max(round(side * SIDE / max(reduction.shape)), 1) for side in reduction.shape)
    mask = resized(mask, shape)
    before, after = (_lab(pixels, reduction, shape) for pixels in (reduction.pixels, relit))
    fault = np.hypot(step_left(before, after, mask) / DOUBTFUL_STEP, undecided(mask) / DOUBTFUL_GREY)
    return float(1 / (1 + (1 / DOUBT - 1) * fault**3))


def step_left(before: Floats, after: Floats, mask: Floats) -> float:
    """The median Lab distance between the two sides of the edge, as a multiple of the one that counts as gone."""
    sides = (mask > UMBRA * mask.max()).astype(np.float32), erode((mask < LIT).astype(np.float32), 1)
    for reach in REACHES:
        weights = [blurred(side, reach) for side in sides]
        if (edge := np.minimum(*weights) > BOTH_SIDES).sum() >= SHORTEST_EDGE:
            break
    else:
        return 0.0

    def step(lab: Floats) -> float:
        dark, lit = (
            blurred(scaled(lab, side), reach)[edge] / weight[edge, None]
            for side, weight in zip(sides, weights, strict=True)
        )
        return float(np.median(np.linalg.norm(dark - lit, axis=1)))

    return step(after) / max(UNSEEN_STEP, STEP_LEFT * step(before))


def undecided(mask: Floats) -> float:
    """0..1. A mask that is mostly grey is a guess, but the penumbra of a sure shadow counts as sure."""
    return 1 - float((mask * dilate(mask, SIDE // 32)).sum() / mask.sum()) if mask.any() else 0.0


def _lab(pixels: Pixels, reduction: Reduction, shape: tuple[int, ...]) -> Floats:
    """OpenCV's own conversion would first spend 55 ms on its tables."""
    srgb = reduction.photo.colour.to_srgb(np.nan_to_num(np.atleast_3d(resized(to_floats(pixels), shape))))
    xyz = cv2.transform(np.where(srgb > 0.04045, ((srgb + 0.055) / 1.055) ** 2.4, srgb / 12.92), _TO_XYZ)
    return cv2.transform(np.where(xyz > 0.008856, np.cbrt(xyz), 7.787 * xyz + 16 / 116), _TO_LAB)
