"""A photo with its truth and soft mask, and the way to get one from two shots of a scene."""

import glob
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np

from softshadow_plugin.core.arrays import Floats, Pixels, to_floats
from softshadow_training.data.pictures import (
    SUFFIXES,
    Window,
    blur,
    dilate,
    luma,
    paste,
    resize,
    scaled,
    shrunk,
    thumbnail,
    to_bytes,
)
from softshadow_training.errors import TrainingError
from softshadow_training.recipe import Source

FAINTEST_UMBRA = 0.18
"""A shadow that takes away less of an sRGB value than this has a mask below 1 throughout."""
MATCHED_SIDE = 336
"""The size that `compare`'s distances suit."""


class Pair(NamedTuple):
    photo: Floats
    truth: Floats
    mask: Floats
    """(H, W)"""

    @classmethod
    def shadow_free(cls, picture: Floats) -> Self:
        return cls(picture, picture, np.zeros(picture.shape[:2], np.float32))


def soft_mask(loss: Floats, floor: float = 0) -> Floats:
    """SoftShadow's Eq. 8: the share of light that is missing, scaled so that the umbra is 1."""
    inside = loss[loss > 0.5 * np.quantile(loss[::2, ::2], 0.995)]
    umbra = max(float(np.quantile(inside, 0.5)) if inside.size else 0, FAINTEST_UMBRA, 1.25 * floor)
    return np.clip((loss - floor) / (umbra - floor), 0, 1)


def compare(photo: Floats, free: Floats, threshold: float | None) -> tuple[Floats, Floats, Floats]:
    """The factors that undo the drift in exposure between two shots, where shadow is near, and the soft mask.

    `threshold` is Eq. 8's: the ratio of the two shots above which a pixel is lit. By default it suits their noise.
    """

    def ratio(truth: Floats, sigma: float) -> Floats:
        return (blur(luma(photo), sigma) + 0.01) / (blur(luma(truth), sigma) + 0.01)

    rough = ratio(free, 1.2)
    lit = dilate((rough < 0.94 * np.quantile(rough[::4, ::4], 0.85)).astype(np.float32), 9).ravel() == 0
    drift = (lit @ photo.reshape(-1, 3) + 20) / (lit @ free.reshape(-1, 3) + 20)
    drift = drift.clip(0.75, 1.3)
    truth = np.minimum(scaled(free, drift), 1)
    coarse = ratio(truth, 2.5)
    # What counts as shadow depends on how well the shots agree where the second is the darker.
    faintest = np.clip(0.03 + 3 * (np.quantile(coarse[::4, ::4], 0.97) - 1), 0.05, 0.1)
    near_shadow = blur(dilate((coarse < 1 - faintest).astype(np.float32), 21), 2)
    mask = soft_mask((1 - ratio(truth, 0.8)) * near_shadow, floor=1 - threshold if threshold else 0.35 * faintest)
    return drift, near_shadow, mask


def _matched(photo: Floats, free: Floats, drift: Floats, near_shadow: Floats, mask: Floats) -> Pair:
    # Away from the shadow, the two shots differ only by noise and movement, which no gain should chase.
    return Pair(photo, paste(photo, np.minimum(scaled(free, drift), 1), near_shadow), mask)


def match_pair(photo: Floats, free: Floats, threshold: float | None = None) -> Pair:
    return _matched(photo, free, *compare(photo, free, threshold))


def truth_path(folder: Path, shadow: Path) -> Path:
    """The picture of the same name, or else of the same name in another format."""
    path = folder / "free" / shadow.relative_to(folder / "shadow")
    others = () if path.is_file() else sorted(path.parent.glob(f"{glob.escape(path.stem)}.*"))
    return next((other for other in others if other.stem == path.stem and other.suffix.lower() in SUFFIXES), path)


def _shots(source: Source, shadow: Path, side: int) -> tuple[Pixels, Pixels]:
    photo, free = thumbnail(shadow, side), thumbnail(truth_path(source.folder, shadow), side)
    if np.abs(np.subtract(photo.shape, free.shape)).max() > 1:
        raise TrainingError(f"{shadow}: its shadow-free picture has another size")
    return photo, resize(free, photo.shape[1], photo.shape[0])


def read_pair(source: Source, shadow: Path, side: int) -> Pair:
    photo, free = map(to_floats, _shots(source, shadow, side))
    return match_pair(photo, free, source.threshold)


@lru_cache(maxsize=4096)
def _comparison(source: Source, shadow: Path, side: int) -> tuple[Floats, Pixels]:
    photo, free = (to_floats(shrunk(shot, MATCHED_SIDE)) for shot in _shots(source, shadow, side))
    drift, *planes = compare(photo, free, source.threshold)
    return drift, to_bytes(np.dstack(planes))


def cropped_pair(source: Source, shadow: Path, side: int, window: Window, size: int) -> Pair:
    """A window of `read_pair`'s result. The two shots are compared once, on small copies."""
    (photo, free), (drift, planes) = _shots(source, shadow, side), _comparison(source, shadow, side)
    planes = resize(planes, photo.shape[1], photo.shape[0])
    photo, free, planes = (to_floats(window.of(whole, size)) for whole in (photo, free, planes))
    return _matched(photo, free, drift, planes[..., 0].copy(), planes[..., 1].copy())
