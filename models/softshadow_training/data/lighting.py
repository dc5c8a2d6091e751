"""Shadows cast in linear light, and the camera that then records them."""

import cv2
import numpy as np
from numpy.random import Generator

from softshadow_plugin.core.arrays import Floats, from_floats, to_floats
from softshadow_training.data.pairs import Pair
from softshadow_training.data.pictures import GAMMA, light_tint, noise

DEEPEST_STOPS = 5


def transmission(rng: Generator, cover: Floats, stops: float, tint: float = 1) -> Floats:
    """(H, W, 3) share of the light that is left under `cover`, where only an uneven, tinted ambient light reaches."""
    uneven = np.exp(rng.uniform(0, 0.2) * min(stops, 1) * noise(rng, len(cover), 4))[..., None]
    ambient = 2**-stops * uneven * light_tint(rng, 0.35, 0.22) ** (tint * min(stops / 2, 1))
    return np.asarray(1 - cover[..., None] * (1 - np.minimum(ambient, 0.92)), np.float32)


def darken(rng: Generator, picture: Floats, light: Floats) -> Floats:
    """Scale a picture's light. A camera's curve is steeper in the darks than a pure gamma."""
    return picture * light ** ((1 + rng.uniform(-0.1, 0.5) * (0.7 - picture)) / GAMMA)


def cast(rng: Generator, pair: Pair, cover: Floats) -> Pair:
    """Add a shadow, which may overlap those that the pair has."""
    stops = rng.triangular(0.5, 1.6, DEEPEST_STOPS)
    return Pair(darken(rng, pair.photo, transmission(rng, cover, stops)), pair.truth, np.maximum(pair.mask, cover))


def vary_depth(rng: Generator, pair: Pair) -> Pair:
    """Make a real shadow fainter or deeper, and change the colour of its ambient light."""
    power = rng.uniform(0.5, 1.25) * light_tint(rng, 0.08, 0.12) ** -1
    return pair._replace(photo=pair.truth * ((pair.photo + 1e-3) / (pair.truth + 1e-3)) ** power)


def develop(rng: Generator, pair: Pair) -> Pair:
    """Give both pictures one exposure, white balance and curve, then the photo's noise and JPEG errors."""
    both = np.stack([pair.photo, pair.truth]).clip(0, 1)
    if rng.random() < 0.65:
        exposure = min(rng.uniform(0.7, 1.25), 1.03 / (float(np.quantile(both[1, ::4, ::4], 0.98)) + 1e-3))
        both = np.minimum(both ** rng.uniform(0.8, 1.25) * exposure * light_tint(rng, 0.08, 0.1), 1)
    if rng.random() < 0.03:
        both = both.mean(3, keepdims=True).repeat(3, 3)
    clean, truth = both
    photo = from_floats(
        clean + max(rng.uniform(-0.008, 0.008), 0) * rng.standard_normal(clean.shape, np.float32), np.uint8
    )
    if rng.random() < 0.15:
        encoded = cv2.imencode(".jpg", photo[..., ::-1], [cv2.IMWRITE_JPEG_QUALITY, int(rng.integers(75, 98))])[1]
        photo = np.asarray(cv2.imdecode(encoded, cv2.IMREAD_COLOR_RGB))
    recorded = to_floats(photo)
    return Pair(recorded, np.clip(truth + recorded - clean, 0, 1), pair.mask)
