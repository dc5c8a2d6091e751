"""The camera that records a pair: exposure, white balance, a phone's tone curve, noise and JPEG errors."""

from functools import lru_cache

import cv2
import numpy as np
from numpy.random import Generator

from softshadow_plugin.core.arrays import Floats, Pixels
from softshadow_training.data.pictures import LUMA, light_tint, to_bytes

LEVELS = np.linspace(0, 1, 256, dtype=np.float32)[:, None]
CRUSHED_SHARE, DEEPEST_CRUSH = 0.3, 0.09
NOISY_SHARE, JPEG_SHARE, GREY_SHARE = 0.45, 0.12, 0.02
MOST_NOISE = 3.5
"""In levels, at black."""


def tone_curve(rng: Generator, highlight: float) -> Pixels:
    """A (256, 1, 3) table. `highlight` is a bright value of the picture, which is not driven far past white."""
    curve = LEVELS.repeat(3, 1)
    if rng.random() < 0.65:
        power = rng.uniform(0.8, 1.25)
        exposure = min(rng.uniform(0.65, 1.25), 1.03 / (highlight**power + 1e-3))
        curve = np.minimum(curve**power * exposure * light_tint(rng, 0.08, 0.12), 1)
    if rng.random() < CRUSHED_SHARE:
        curve += rng.uniform(0, 0.45) * (curve * curve * (3 - 2 * curve) - curve)
        black = rng.uniform(0, DEEPEST_CRUSH)
        curve = (curve - black) / (1 - black)
    return to_bytes(curve)[:, None]


def _saturation(rng: Generator) -> Floats:
    amount = 0 if rng.random() < GREY_SHARE else rng.uniform(0.75, 1.45) if rng.random() < 0.4 else 1
    return amount * np.eye(3) + (1 - amount) * LUMA


@lru_cache(maxsize=2)
def _grain(size: int) -> Floats:
    """Noise of unit strength, mostly in brightness, with blotches of colour. Samples take windows of it."""
    rng, side = np.random.default_rng(0), 2 * size
    blotches = cv2.resize(rng.standard_normal((side // 3, side // 3, 3), np.float32), (side, side))
    return 0.9 * rng.standard_normal((side, side, 1), np.float32) + 0.5 * blotches


def record(rng: Generator, photo: Floats, truth: Floats) -> tuple[Pixels, Pixels]:
    """Both get one curve, and the photo's noise and JPEG errors at the strength that they have before any gain."""
    curve, saturation = tone_curve(rng, float(np.quantile(truth[::8, ::8], 0.98))), _saturation(rng)
    clean, lit = (cv2.LUT(cv2.transform(to_bytes(picture), saturation), curve) for picture in (photo, truth))
    recorded, size = clean, len(photo)
    if rng.random() < NOISY_SHARE:
        top, left = rng.integers(size, size=2)
        strength = MOST_NOISE * rng.random() ** 2 * (1 - 0.7 * LEVELS) ** 2  # it grows in the dark
        noise = _grain(size)[top : top + size, left : left + size] * cv2.LUT(clean, strength)
        recorded = cv2.add(clean, noise, dtype=cv2.CV_8U)
    if rng.random() < JPEG_SHARE:
        encoded = cv2.imencode(".jpg", recorded[..., ::-1], [cv2.IMWRITE_JPEG_QUALITY, int(rng.integers(70, 98))])[1]
        recorded = np.asarray(cv2.imdecode(encoded, cv2.IMREAD_COLOR_RGB))
    return recorded, cv2.add(lit, cv2.subtract(recorded, clean, dtype=cv2.CV_16S), dtype=cv2.CV_8U)
