"""Small copies of training pictures, and the array helpers that synthesis shares."""

from functools import lru_cache
from pathlib import Path

import cv2
import numpy as np
from numpy.random import Generator

from softshadow_plugin.core.arrays import Floats, Pixels, to_floats
from softshadow_training.errors import TrainingError

SUFFIXES = {".jpg", ".jpeg", ".png", ".webp", ".tif", ".tiff"}
GAMMA = 2.2


def list_pictures(folder: Path) -> list[Path]:
    if not folder.is_dir():
        raise TrainingError(f"{folder}: no such folder")
    found = sorted(p for p in folder.rglob("*") if p.suffix.lower() in SUFFIXES and not p.name.startswith("."))
    if not found:
        raise TrainingError(f"{folder}: it holds no JPEG, PNG, WebP or TIFF pictures")
    return found


@lru_cache(maxsize=4096)
def _thumbnail(path: Path, side: int) -> Pixels:
    """OpenCV takes a fifth of the time of the engine's reader here. Colour profiles matter little to training."""
    encoded = np.fromfile(path, np.uint8)
    pixels = cv2.imdecode(encoded, cv2.IMREAD_COLOR_RGB) if encoded.size else None
    if pixels is None:
        raise TrainingError(f"{path}: it is damaged, or is not a picture")
    height, width = np.ceil(np.array(pixels.shape[:2]) * min(1, side / max(pixels.shape))).astype(int)
    return resize(pixels, width, height)


def read_small(path: Path, side: int) -> Floats:
    """Upright RGB, no longer than `side`."""
    return to_floats(_thumbnail(path, side))


def crop(rng: Generator, picture: Floats, size: int, smallest: float, turn: float = 0.2) -> Floats:
    """A random window, at least `smallest` of each side, squashed to a square, mirrored, and turned by chance."""
    whole = np.array(picture.shape[:2])
    height, width = np.ceil(whole * np.minimum(rng.uniform(smallest, 1.15) * rng.uniform(0.87, 1.15, 2), 1)).astype(int)
    top, left = rng.integers(whole - (height, width) + 1)
    out = resize(picture[top : top + height, left : left + width], size, size)
    out = out[:, ::-1] if rng.random() < 0.5 else out
    return np.ascontiguousarray(np.rot90(out, int(rng.integers(1, 4)) if rng.random() < turn else 0))


def resize(picture: Floats, width: int, height: int) -> Floats:
    shrinks = picture.shape[0] >= height and picture.shape[1] >= width
    if picture.ndim == 3 and picture.shape[2] > 4:
        return np.dstack([resize(picture[..., :3], width, height), resize(picture[..., 3:], width, height)])
    return cv2.resize(picture, (width, height), interpolation=cv2.INTER_AREA if shrinks else cv2.INTER_LINEAR)


def blur(picture: Floats, sigma: float) -> Floats:
    return cv2.GaussianBlur(picture, (0, 0), sigma, borderType=cv2.BORDER_REPLICATE)


def dilate(picture: Floats, side: int) -> Floats:
    return cv2.dilate(picture, np.ones((side, side), np.uint8))


def luma(picture: Floats) -> Floats:
    return picture @ np.array([0.299, 0.587, 0.114], np.float32)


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
