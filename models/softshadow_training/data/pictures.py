"""Small copies of training pictures, and the array helpers that synthesis shares."""

from functools import lru_cache
from pathlib import Path
from typing import NamedTuple, Self

import cv2
import numpy as np
from numpy.random import Generator

from softshadow_plugin.core.arrays import Floats, Pixels, to_floats
from softshadow_training.errors import TrainingError

QUICK_SUFFIXES = {".jpg", ".jpeg", ".png", ".webp", ".tif", ".tiff", ".bmp", ".pgm"}
"""OpenCV reads these in a fifth of the time of the engine's reader. Colour profiles matter little to training."""
SUFFIXES = QUICK_SUFFIXES | {".heic", ".heif", ".avif", ".jxl"}
GAMMA = 2.2
LUMA = np.array([0.299, 0.587, 0.114], np.float32)
SIDE = 224
"""Masks have this side, and distances in synthesis are in pixels of it."""


def list_pictures(folder: Path) -> list[Path]:
    if not folder.is_dir():
        raise TrainingError(f"{folder}: no such folder")
    found = sorted(p for p in folder.rglob("*") if p.suffix.lower() in SUFFIXES and not p.name.startswith("."))
    if not found:
        raise TrainingError(f"{folder}: it holds no JPEG, PNG, WebP, TIFF, HEIC or AVIF pictures")
    return found


def _decoded(path: Path) -> Pixels | None:
    if path.suffix.lower() in QUICK_SUFFIXES:
        encoded = np.fromfile(path, np.uint8)
        return cv2.imdecode(encoded, cv2.IMREAD_COLOR_RGB) if encoded.size else None
    from softshadow_plugin.core.files import read_photo  # every worker would load its codecs

    photo = read_photo(path)
    return to_bytes(photo.colour.to_srgb(to_floats(photo.pixels)))


@lru_cache(maxsize=2048)
def thumbnail(path: Path, side: int) -> Pixels:
    """Upright uint8 RGB, no longer than `side`. It is shared, so do not write to it."""
    if (pixels := _decoded(path)) is None:
        raise TrainingError(f"{path}: it is damaged, or is not a picture")
    return shrunk(pixels, side)


def shrunk(picture: Pixels, side: int) -> Pixels:
    height, width = np.ceil(np.array(picture.shape[:2]) * min(1, side / max(picture.shape))).astype(int)
    return resize(picture, width, height)


def read_small(path: Path, side: int) -> Floats:
    return to_floats(thumbnail(path, side))


def to_bytes(picture: Floats) -> Pixels:
    """`from_floats` for uint8, several times as fast."""
    return cv2.convertScaleAbs(np.maximum(picture, 0), alpha=255)


class Window(NamedTuple):
    """A crop, in shares of the height and width, that is then squashed to a square, mirrored and turned."""

    start: Floats
    extent: Floats
    mirrored: bool
    turns: int

    @classmethod
    def random(cls, rng: Generator, smallest: float, turn: float, largest: float = 1.15) -> Self:
        extent = np.minimum(rng.uniform(smallest, largest) * rng.uniform(0.87, 1.15, 2), 1)
        turns = int(rng.integers(1, 4)) if rng.random() < turn else 0
        return cls(rng.random(2) * (1 - extent), extent, rng.random() < 0.5, turns)

    @property
    def area(self) -> float:
        return float(self.extent.prod())

    def of(self, picture: Pixels, size: int) -> Pixels:
        top, left = (self.start * picture.shape[:2]).astype(int)
        height, width = np.ceil(self.extent * picture.shape[:2]).astype(int)
        out = resize(picture[top : top + height, left : left + width], size, size)
        out = cv2.flip(out, 1) if self.mirrored else out
        return cv2.rotate(out, self.turns - 1) if self.turns else out


def crop(rng: Generator, picture: Floats, size: int, smallest: float, turn: float = 0.2) -> Floats:
    """A random window, at least `smallest` of each side."""
    return Window.random(rng, smallest, turn).of(picture, size)


def resize(picture: Floats, width: int, height: int) -> Floats:
    shrinks = picture.shape[0] >= height and picture.shape[1] >= width
    return cv2.resize(picture, (width, height), interpolation=cv2.INTER_AREA if shrinks else cv2.INTER_LINEAR)


def blur(picture: Floats, sigma: float) -> Floats:
    return cv2.GaussianBlur(picture, (0, 0), sigma, borderType=cv2.BORDER_REPLICATE)


def dilate(picture: Floats, side: int) -> Floats:
    return cv2.dilate(picture, np.ones((side, side), np.uint8))


def luma(picture: Floats) -> Floats:
    return picture @ LUMA


def thrice(plane: Floats) -> Floats:
    """A plane as three channels. NumPy broadcasts over so short an axis many times more slowly."""
    return cv2.cvtColor(plane.astype(np.float32, copy=False), cv2.COLOR_GRAY2RGB)


def scaled(picture: Floats, factors: Floats) -> Floats:
    """Each channel times its factor."""
    return cv2.transform(picture, np.diag(factors))


def paste(picture: Floats, thing: Floats, cover: Floats) -> Floats:
    return picture + thrice(cover) * (thing - picture)


def noise(rng: Generator, size: int, cells: int) -> Floats:
    """A smooth random field of about unit variance."""
    return cv2.resize(rng.standard_normal((cells, cells), np.float32), (size, size), interpolation=cv2.INTER_CUBIC)


def colour(rng: Generator, darkest: float = 0.03, lightest: float = 0.95) -> Floats:
    """An sRGB colour. As with real things, most are dull."""
    tint = np.exp(rng.normal(0, rng.choice([0.03, 0.15, 0.6]), 3))
    return np.asarray(rng.uniform(darkest, lightest) * tint / tint.max(), np.float32)


def light_tint(rng: Generator, bluest: float, warmest: float) -> Floats:
    """Linear factors near 1 that lie along the line from blue sky to warm lamp."""
    return np.exp(rng.uniform(-bluest, warmest) * np.array([1, 0, -1]) + rng.normal(0, 0.02, 3)).astype(np.float32)
