"""A photo with its truth and soft mask, and the way to get one from two shots of a scene."""

from pathlib import Path
from typing import NamedTuple, Self

import numpy as np

from softshadow_plugin.core.arrays import Floats
from softshadow_training.data.pictures import blur, dilate, luma, read_small, resize
from softshadow_training.errors import TrainingError
from softshadow_training.recipe import Source

FAINTEST_UMBRA = 0.18
"""A shadow that takes away less of an sRGB value than this has a mask below 1 throughout."""


class Pair(NamedTuple):
    photo: Floats
    truth: Floats
    mask: Floats
    """(H, W)"""

    @classmethod
    def shadow_free(cls, picture: Floats) -> Self:
        return cls(picture, picture, np.zeros(picture.shape[:2], np.float32))

    @classmethod
    def unstack(cls, planes: Floats) -> Self:
        return cls(planes[..., :3], planes[..., 3:6], planes[..., 6])


def soft_mask(loss: Floats, floor: float = 0) -> Floats:
    """SoftShadow's Eq. 8: the share of light that is missing, scaled so that the umbra is 1."""
    inside = loss[loss > 0.5 * np.quantile(loss[::2, ::2], 0.995)]
    umbra = max(float(np.quantile(inside, 0.5)) if inside.size else 0, FAINTEST_UMBRA, 1.25 * floor)
    return np.clip((loss - floor) / (umbra - floor), 0, 1)


def match_pair(photo: Floats, free: Floats, threshold: float | None = None) -> Pair:
    """Undo the drift in exposure between two shots, and find the soft mask.

    `threshold` is Eq. 8's: the ratio of the two shots above which a pixel is lit. By default it suits their noise.
    """

    def ratio(truth: Floats, sigma: float) -> Floats:
        return (blur(luma(photo), sigma) + 0.01) / (blur(luma(truth), sigma) + 0.01)

    rough = ratio(free, 1.2)
    lit = dilate((rough < 0.94 * np.quantile(rough[::4, ::4], 0.85)).astype(np.float32), 9).ravel() == 0
    drift = (lit @ photo.reshape(-1, 3) + 20) / (lit @ free.reshape(-1, 3) + 20)
    truth = np.clip(free * drift.clip(0.75, 1.3), 0, 1)
    coarse = ratio(truth, 2.5)
    # What counts as shadow depends on how well the shots agree where the second is the darker.
    faintest = np.clip(0.03 + 3 * (np.quantile(coarse[::4, ::4], 0.97) - 1), 0.05, 0.1)
    near_shadow = blur(dilate((coarse < 1 - faintest).astype(np.float32), 21), 2)
    mask = soft_mask((1 - ratio(truth, 0.8)) * near_shadow, floor=1 - threshold if threshold else 0.35 * faintest)
    # Away from the shadow, the two shots differ only by noise and movement, which no gain should chase.
    return Pair(photo, photo + near_shadow[..., None] * (truth - photo), mask)


def truth_path(folder: Path, shadow: Path) -> Path:
    return folder / "free" / shadow.relative_to(folder / "shadow")


def read_pair(source: Source, shadow: Path, side: int) -> Pair:
    photo, free = read_small(shadow, side), read_small(truth_path(source.folder, shadow), side)
    if np.abs(np.subtract(photo.shape, free.shape)).max() > 1:
        raise TrainingError(f"{shadow}: its shadow-free picture has another size")
    return match_pair(photo, resize(free, photo.shape[1], photo.shape[0]), source.threshold)
