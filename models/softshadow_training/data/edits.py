"""What a user might want changed in the automatic result. Clicks and boxes are trained to reach it.

Masks here have SIDE pixels a side, and pictures any size.
"""

from typing import NamedTuple

import cv2
import numpy as np
from numpy.random import Generator

from softshadow_plugin.core.arrays import Floats
from softshadow_training.data.pairs import Pair
from softshadow_training.data.pictures import SIDE, blur, dilate, luma, noise, paste, resize, thrice
from softshadow_training.data.scenes import Scene

KEEP_SHARE, ADD_SHARE = 0.25, 0.12
LOOSEST_BOX = 0.22
NO_BOX = np.zeros((2, 2), np.float32)


class Wish(NamedTuple):
    truth: Floats
    mask: Floats
    known: Floats
    box: Floats = NO_BOX


def _one_region(rng: Generator, where: Floats, largest: float) -> Floats | None:
    _, labels, stats, _ = cv2.connectedComponentsWithStats(where.astype(np.uint8))
    share = stats[1:, cv2.CC_STAT_AREA] / where.size
    fitting = np.flatnonzero((share > 0.003) & (share <= largest)) + 1
    return (labels == rng.choice(fitting)).astype(np.float32) if fitting.size else None


def keep_one(rng: Generator, pair: Pair) -> Pair:
    """One whole shadow is to stay."""
    region = _one_region(rng, pair.mask > 0.15, 1)
    if region is None:
        return pair
    others = (pair.mask > 0.15) & (region == 0)
    kept = dilate(region, 15) * ~others
    return Pair(pair.photo, paste(pair.truth, pair.photo, resize(kept, *pair.photo.shape[:2])), pair.mask * (1 - kept))


def add_one(rng: Generator, pair: Pair) -> Pair:
    """A dark region that is left alone by default is to count as shadow, and be lifted towards its surroundings."""
    brightness = cv2.medianBlur(blur(luma(resize(pair.truth, SIDE, SIDE)), 1), 5)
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
    lifted = pair.truth / thrice(resize(1 - cover * (1 - 1 / min(step, 4)), *pair.photo.shape[:2]))
    return Pair(pair.photo, lifted.clip(0, 1), np.maximum(pair.mask, cover))


def _asking_for(scene: Scene, area: Floats) -> Wish:
    """Every shadow in the area is wanted. A scene's other shadows may come with them or not."""
    others = dilate(scene.every - scene.pair.mask, 5).clip(0, 1) * (1 - area)
    return Wish(scene.pair.truth, scene.every, scene.every_known * (1 - others))


def clicked(rng: Generator, scene: Scene) -> Wish:
    """A scene's shadow is to go, a shadow is to stay, or a dark region is to be lifted. Often all is well as it is."""
    pair, choice = scene.pair, rng.random()
    if (region := _one_region(rng, scene.every - pair.mask > 0.3, 1)) is not None:
        return _asking_for(scene, dilate(region, 9))
    if choice < KEEP_SHARE and pair.mask.any():
        pair = keep_one(rng, pair)
    elif choice > 1 - ADD_SHARE and scene.has_truth:
        pair = add_one(rng, pair)
    return Wish(pair.truth, pair.mask, scene.known)


def boxed(rng: Generator, scene: Scene) -> Wish:
    """A loose box around one shadow or all of them, or at times anywhere."""
    shadow = (scene.every > 0.5).astype(np.float32)
    if rng.random() < 0.5 and (region := _one_region(rng, shadow, 1)) is not None:
        shadow = region
    if shadow.any() and rng.random() < 0.9:
        left, top, width, height = cv2.boundingRect(shadow.astype(np.uint8))
        box = np.array([[left, top], [left + width, top + height]]) / SIDE
    else:
        box = np.sort(rng.random((2, 2)), 0)
    box = (box + rng.uniform(0.005, LOOSEST_BOX) * rng.uniform(0.3, 1.3, (2, 2)) * [[-1], [1]]).clip(0, 1)
    (left, top), (right, bottom) = np.rint(box * SIDE).astype(int)
    area = np.zeros_like(shadow)
    area[top:bottom, left:right] = 1
    return _asking_for(scene, area)._replace(box=box.astype(np.float32))


def painted(rng: Generator, mask: Floats) -> Floats:
    """The mask as someone would brush it: solid, too wide on the whole, and unsteady."""
    wobble = rng.uniform(0, 0.12) * noise(rng, len(mask), 12)
    reach = blur((mask > 0.35).astype(np.float32), rng.uniform(1.5, 5))
    return blur((reach > np.clip(rng.uniform(0.1, 0.5) + wobble, 0.03, 0.9)).astype(np.float32), rng.uniform(0.5, 2))
