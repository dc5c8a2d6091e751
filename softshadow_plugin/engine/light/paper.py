"""Finishes shadows on paper and other plain surfaces, where a few levels of error show as a ghost.

There the right answer can be read off: with the ink closed over, the relit surface must look like the lit one beside
it. Only what the networks have already brought close to that colour is matched, so pictures and fills keep theirs.
"""

from functools import cached_property

import numpy as np

from softshadow_plugin.core.arrays import Floats, to_floats
from softshadow_plugin.core.maps import blurred, brightness, highest, lowest, resized, weighted_mean
from softshadow_plugin.engine.light.guide import Guide
from softshadow_plugin.engine.render.reduction import Reduction

SIDE = 224
"""Distances here are in pixels of a square of this side."""
PLAIN, ROUGH = 0.006, 0.012
"""Unevenness in log units, below which a surface is wholly matched, and above which not at all."""
IN_UMBRA, IN_PENUMBRA = 0.07, 0.14
"""How far from the paper's colour, in log units, a relit pixel may be and still count as paper."""
FEWEST_LIT = 200


class Paper:
    """A photo with its ink closed over."""

    def __init__(self, reduction: Reduction) -> None:
        self._reduction = reduction

    def finish(self, log_gain: Floats) -> tuple[Floats, Guide]:
        """The corrected (R, R, 3) log gain on sRGB values, and the guide to fit it against."""
        gain = resized(log_gain, (SIDE, SIDE))
        depth = brightness(gain)
        lit = depth < 0.02
        beside = lit & (highest(depth, 12) > 0.1)
        if beside.sum() < FEWEST_LIT:
            return log_gain, self._reduction.guide
        surface, level = self._surface, brightness(self._surface)
        white = np.quantile(level[beside], 0.85, method="nearest")
        colour = np.median(surface[beside & (np.abs(level - white) < 0.1)], 0)
        paper = lowest((lit & (_distance(surface - colour) < 0.3)).astype(np.float32), 1)
        sample = paper * beside
        if sample.sum() < FEWEST_LIT:
            return log_gain, self._reduction.guide
        unevenness = float(np.quantile(np.abs(level - weighted_mean(level, sample, 3))[sample > 0], 0.6))
        trust = min((ROUGH - unevenness) / (ROUGH - PLAIN), 1)
        if trust <= 0:
            return log_gain, self._reduction.guide
        paper *= level > brightness(_carried(surface, paper)) - 0.04  # less the fringe of shadow that was missed
        lacking = _carried(surface, paper) - surface - gain
        penumbra = (blurred(highest(depth, 3) - lowest(depth, 3), 1.5) / 0.4).clip(0, 1)
        apart = _distance(lacking) / (IN_UMBRA + penumbra * (IN_PENUMBRA - IN_UMBRA))
        lacking = blurred(lacking * (3 - 2.5 * apart).clip(0, 1)[..., None], 0.8)
        reached = (highest(depth, 2) / 0.05).clip(0, 1)
        change = resized(lacking * (trust * reached)[..., None], log_gain.shape)
        return (log_gain + change).clip(0), self._guide if trust > 0.5 else self._reduction.guide

    @cached_property
    def _surface(self) -> Floats:
        """(SIDE, SIDE, 3) log sRGB. Ink is closed over on the grid, where paper still shows between letters."""
        reduction = self._reduction
        closed = _closed(blurred(reduction.seen, 0.8), max(round(max(reduction.shape) / 150), 1))
        small = np.atleast_3d(resized(to_floats(closed), (SIDE, SIDE)))
        return np.log(reduction.photo.colour.to_srgb(small).clip(0.01))

    @cached_property
    def _guide(self) -> Guide:
        """Fitting to this cannot mistake a letter for the shadow's edge, and fade it."""
        guide = self._reduction.guide
        closed = _closed(guide.brightness, max(round(max(guide.brightness.shape) / 250), 1))
        return Guide(closed, guide.gamma)


def _closed(values: Floats, radius: int) -> Floats:
    return lowest(highest(values, radius), radius)


def _distance(difference: Floats) -> Floats:
    """Between log colours. A change of hue counts double."""
    level = brightness(difference)
    return np.abs(level) + 2 * brightness(np.abs(difference - level[..., None]))


def _carried(colours: Floats, known: Floats) -> Floats:
    """Colours carried in from where they are known, the nearest counting most."""
    both = resized(np.dstack([colours * known[..., None], known]), (SIDE // 4, SIDE // 4))
    both = blurred(both, 1.5) + 0.05 * blurred(both, 5) + 0.002 * blurred(both, 16) + 1e-4 * both.mean((0, 1))
    return resized(both[..., :3] / (both[..., 3:] + 1e-12), known.shape)
