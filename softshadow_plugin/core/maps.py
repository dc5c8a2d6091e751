"""Small operations on float maps that the engine uses throughout."""

import cv2
import numpy as np
from PIL import Image

from softshadow_plugin.core.arrays import Floats, Pixels, to_floats


def resized(values: Floats, shape: tuple[int, ...]) -> Floats:
    """To (height, width): averaged when shrinking, linear when enlarging, so it never overshoots."""
    height, width = shape[:2]
    if values.shape[0] > height or values.shape[1] > width:
        smaller = min(width, values.shape[1]), min(height, values.shape[0])
        values = cv2.resize(values, smaller, interpolation=cv2.INTER_AREA)
    return values if values.shape[:2] == (height, width) else cv2.resize(values, (width, height))


def squashed(picture: Pixels, side: int) -> Floats:
    """(side, side, C) in 0..1, by the antialiased bicubic that the networks train on and the field scores with."""
    planes = cv2.split(np.ascontiguousarray(picture if picture.dtype == np.uint8 else to_floats(picture)))
    small = [np.asarray(Image.fromarray(plane).resize((side, side), Image.Resampling.BICUBIC)) for plane in planes]
    return to_floats(np.dstack(small)).clip(0, 1)


def blurred(values: Floats, sigma: float) -> Floats:
    side = 2 * round(2.5 * sigma) + 1
    return cv2.GaussianBlur(values, (side, side), sigma, borderType=cv2.BORDER_REPLICATE)


def weighted_mean(values: Floats, weight: Floats, sigma: float) -> Floats:
    """The mean around each pixel of an (H, W) map, counting each neighbour by its weight."""
    return blurred(values * weight, sigma) / (blurred(weight, sigma) + 1e-9)


def highest(values: Floats, radius: int) -> Floats:
    return cv2.dilate(values, np.ones((2 * radius + 1,) * 2, np.uint8))


def lowest(values: Floats, radius: int) -> Floats:
    return cv2.erode(values, np.ones((2 * radius + 1,) * 2, np.uint8))


def brightness(values: Floats) -> Floats:
    """(H, W) from (H, W) or (H, W, C): the channels' mean, which suits any RGB space."""
    if values.ndim == 2:
        return values
    return cv2.transform(values, np.full((1, values.shape[2]), 1 / values.shape[2], np.float32))
