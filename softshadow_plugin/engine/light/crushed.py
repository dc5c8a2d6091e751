"""Colour for a channel in which the camera recorded nothing, taken from the same surface nearby.

The relit colour, and above all its recorded channels, says which lit surface is the same. What the crushed channel then
lacks goes into the offset. Where no lit surface is like it, nothing changes.
"""

import numpy as np

from softshadow_plugin.core.arrays import Floats
from softshadow_plugin.core.maps import blurred, brightness, dilate, ramp, resized

SIDE = 28
"""Surfaces are compared on a square of this side."""
BLACK = 0.012
"""An sRGB level at or below which a sample holds only noise."""
SOME, MOST = 0.25, 0.7
"""Shares of a cell's samples that are black, between which its channel comes to count as crushed."""
LIT, DEEP = 0.05, 0.5
"""Log gains."""
NEAR, ALIKE = 0.15, 0.2
"""How fast a lit cell loses its say: with distance as a share of the side, and with difference in log colour."""
LEAST_EVIDENCE = 0.3
HINT = 0.5
"""The say that the remover's guess at a crushed channel has in which surface is the same."""
MOST_OFFSET = 0.5


def with_crushed_colour(log_gain: Floats, offset: Floats | None, photo: Floats) -> Floats | None:
    """The offset, corrected. All are (R, R, 3) on sRGB values."""
    shape, depth = (SIDE, SIDE), brightness(log_gain)
    umbra = (depth > DEEP).astype(np.float32)[..., None]
    shaded = resized(umbra, shape)[..., None] + 1e-6
    crushed = ramp(resized((photo <= BLACK) * umbra, shape) / shaded, zero_at=SOME, full_at=MOST)
    doubt = crushed * ramp(shaded, zero_at=0.1, full_at=0.4)
    lit = dilate(resized(depth, shape), 1) < LIT
    cells = doubt.any(2)
    if not (cells.any() and lit.any()):
        return offset
    offset = np.zeros_like(photo) if offset is None else offset
    added = np.expm1(log_gain)
    relit, per_offset = (
        resized(values * umbra, shape) / shaded for values in (photo + (photo + offset) * added, added)
    )
    wanted, evidence = _same_surface(relit[cells], 1 - crushed[cells], np.argwhere(cells), resized(photo, shape), lit)
    change, weight = np.zeros((2, *shape, 3), np.float32)
    weight[cells] = doubt[cells] * evidence / (evidence + LEAST_EVIDENCE)
    change[cells] = (wanted - relit[cells]) / np.maximum(per_offset[cells], 1)
    smooth = blurred(change * weight, 1) / np.maximum(blurred(shaded[..., 0], 1), 0.1)[..., None]
    return (offset + resized(smooth, offset.shape)).clip(0, MOST_OFFSET)


def _same_surface(
    colours: Floats, recorded: Floats, places: Floats, cells: Floats, lit: Floats
) -> tuple[Floats, Floats]:
    """For (N, 3) colours, those of the lit cells that are near and like them, and (N, 1) how many such there are."""
    own, others = np.log(colours + BLACK)[:, None], np.log(cells[lit] + BLACK)
    share = (recorded / np.maximum(recorded.sum(1, keepdims=True), 1))[:, None]
    unlike = (np.square(own - others) * (share + HINT * (1 - recorded[:, None]))).sum(2) / ALIKE**2
    apart = np.square(places[:, None] - np.argwhere(lit)).sum(2) / (NEAR * SIDE) ** 2
    weights = np.exp(-unlike / 2) / (1 + apart) ** 2
    evidence = weights.sum(1, keepdims=True) + 1e-9
    lacking = weights @ others / evidence - own[:, 0]
    # At the level of the recorded channels, so that only the hue changes.
    return np.exp(own[:, 0] + lacking - (lacking * share[:, 0]).sum(1, keepdims=True)) - BLACK, evidence
