"""What a user might want changed in the automatic result. Clicks are trained to reach it."""

import cv2
import numpy as np
from numpy.random import Generator

from softshadow_plugin.core.arrays import Floats
from softshadow_training.data.pairs import Pair
from softshadow_training.data.pictures import blur, dilate, luma, noise
from softshadow_training.data.surfaces import paste


def _one_region(rng: Generator, where: Floats, largest: float) -> Floats | None:
    _, labels, stats, _ = cv2.connectedComponentsWithStats(where.astype(np.uint8))
    share = stats[1:, cv2.CC_STAT_AREA] / where.size
    fitting = np.flatnonzero((share > 0.008) & (share <= largest)) + 1
    return (labels == rng.choice(fitting)).astype(np.float32) if fitting.size else None


def keep_one(rng: Generator, pair: Pair) -> Pair:
    """One whole shadow is to stay."""
    region = _one_region(rng, pair.mask > 0.15, 1)
    if region is None:
        return pair
    others = (pair.mask > 0.15) & (region == 0)
    kept = dilate(region, 15) * ~others
    return Pair(pair.photo, paste(pair.truth, pair.photo, kept), pair.mask * (1 - kept))


def add_one(rng: Generator, pair: Pair) -> Pair:
    """A dark region that is left alone by default is to count as shadow, and be lifted towards its surroundings."""
    brightness = cv2.medianBlur(blur(luma(pair.truth), 1), 5)
    level = cv2.threshold((brightness**0.7 * 255).astype(np.uint8), 0, 1, cv2.THRESH_OTSU)[0]
    dark = (brightness < (level / 255) ** (1 / 0.7) * rng.uniform(0.75, 1)) & (dilate(pair.mask, 7) < 0.3)
    region = _one_region(rng, cv2.morphologyEx(dark.astype(np.uint8), cv2.MORPH_OPEN, np.ones((3, 3), np.uint8)), 0.45)
    if region is None:
        return pair
    around = dilate(region, 13) > dilate(region, 5)
    step = (brightness[around].mean() + 0.02) / (brightness[region > 0].mean() + 0.02)
    if step < 1.3:
        return pair
    cover = blur(region, 1)
    lifted = pair.truth / (1 - cover * (1 - 1 / min(step, 4)))[..., None]
    return Pair(pair.photo, lifted.clip(0, 1), np.maximum(pair.mask, cover))


def random_edit(rng: Generator, pair: Pair) -> Pair:
    """The pair as a user wants it, which is often just as it is."""
    choice = rng.random()
    if choice < 0.3 and pair.mask.any():
        return keep_one(rng, pair)
    return add_one(rng, pair) if choice < 0.6 else pair


def painted(rng: Generator, mask: Floats) -> Floats:
    """The mask as someone would brush it: solid, too wide on the whole, and unsteady."""
    wobble = rng.uniform(0, 0.12) * noise(rng, len(mask), 12)
    reach = blur((mask > 0.35).astype(np.float32), rng.uniform(1.5, 5))
    return blur((reach > np.clip(rng.uniform(0.1, 0.5) + wobble, 0.03, 0.9)).astype(np.float32), rng.uniform(0.5, 2))
