"""Made-up photos whose shadows are known exactly."""

import cv2
import numpy as np

SHADOWS = ((0.27, 0.4), (0.75, 0.62))
"""Centres of the two shadows, as shares of the width and height."""
LIT = (0.6, 0.1)


def ground(width, height, seed=0, grain=0.03):
    """Sandy floor, (H, W, 3) float sRGB."""
    rng = np.random.default_rng(seed)
    texture = grain * rng.standard_normal((height, width), np.float32)
    for cells, amount in ((12, 0.015), (50, 0.02), (160, 0.03)):
        texture += amount * cv2.resize(rng.standard_normal((cells, cells), np.float32), (width, height))
    return (np.float32([0.74, 0.68, 0.6]) * (1 + texture[..., None])).clip(0, 1)


def shadow_mask(width, height, penumbra=0.004, centres=SHADOWS):
    """A lobed blob at each centre. `penumbra` is a share of the width."""
    mask = np.zeros((height, width), np.float32)
    angle = np.linspace(0, 2 * np.pi, 720)
    for x, y in centres:
        radius = 0.15 + 0.025 * np.sin(3 * angle + 9 * x)
        outline = np.stack([(x + radius * np.cos(angle)) * width, (y + 1.4 * radius * np.sin(angle)) * height], 1)
        cv2.fillPoly(mask, [outline.round().astype(np.int32)], 1)
    return cv2.GaussianBlur(mask, (0, 0), penumbra * width)


def cast(free, mask, ambient=(0.2, 0.23, 0.3)):
    return free * (1 - mask[..., None] * (1 - np.float32(ambient))) ** (1 / 2.2)


def pair(width=640, height=480, **options):
    """A uint8 photo with two shadows, and its truth."""
    free = ground(width, height)
    return tuple(
        np.rint(255 * values).astype(np.uint8) for values in (cast(free, shadow_mask(width, height, **options)), free)
    )


def around(picture, at, share=0.03):
    """The patch around a position given as shares."""
    height, width = picture.shape[:2]
    x, y, reach = int(at[0] * width), int(at[1] * height), int(share * width)
    return picture[max(y - reach, 0) : y + reach, max(x - reach, 0) : x + reach]
