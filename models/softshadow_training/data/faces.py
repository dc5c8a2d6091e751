"""Faces under a sun and a sky. A shadow blocks only the sun, so the truth keeps the face's own shading."""

from collections.abc import Sequence

import cv2
import numpy as np
from numpy.random import Generator

from softshadow_plugin.core.arrays import Floats
from softshadow_training.data.outlines import drape, outline, soften
from softshadow_training.data.pairs import Pair
from softshadow_training.data.pictures import GAMMA, SIDE, blur, light_tint, luma, noise, paste, resize, thrice

HEAD_SHAPE = 1.45
"""A head's height over its width."""
LEAST_LIT = 0.1
"""With less of a face in the sun, nothing would show that the rest is in shadow."""
RED_REACH = 2
"""Red light travels under the skin, and so further into a shadow."""
BUMPS = ((0, 0.12, 0.16, 0.24, 0.26), (-0.4, -0.12, 0.26, 0.12, -0.1), (0.4, -0.12, 0.26, 0.12, -0.1))
"""The nose and the eye sockets: x, y, two radii and height, in halves of the head."""
PALEST, DARKEST = np.array([0.93, 0.76, 0.67], np.float32), np.array([0.36, 0.22, 0.16], np.float32)


def _view(rng: Generator, portrait: Floats, head: float, size: int) -> Floats:
    """An affine map that frames the head, most often closely."""
    height, width = portrait.shape[:2]
    span = width * head * (rng.uniform(2, 3.2) if rng.random() < 0.7 else rng.uniform(3.2, 6))
    view = cv2.getRotationMatrix2D((width / 2, height / 2), rng.normal(0, 9), size / span)
    view[:, 2] += size * rng.normal(0.5, 0.06, 2) - (width / 2, height / 2)
    view[0] *= rng.uniform(0.9, 1.3)  # a photo is squashed to a square
    view[0, 2] -= (view[0] @ (width / 2, height / 2, 1) - size / 2) * rng.uniform(0.5, 1)
    return view


def _sitter(portrait: Floats) -> tuple[Floats, float]:
    """All that differs from the backdrop, and half the head's width as a share of the picture's."""
    backdrop = np.median(portrait[len(portrait) // 8 : len(portrait) // 2, :20], (0, 1))
    apart = cv2.blur(luma(np.abs(portrait - backdrop)), (3, 3)) > 0.13
    across = np.flatnonzero(apart[len(apart) * 9 // 20])
    head = 0.46 * np.ptp(across) / SIDE if across.size else 0
    # Pale skin and a white shirt match the backdrop. All that is below the hair or the shoulders is the sitter.
    figure = np.maximum.accumulate(cv2.morphologyEx(apart.astype(np.float32), cv2.MORPH_OPEN, np.ones((3, 3))))
    beside_neck = (np.abs(np.linspace(-0.5, 0.5, SIDE)) > 0.6 * head) & ~apart
    beside_neck[len(apart) * 9 // 10 :] = False
    figure = cv2.morphologyEx(figure * ~beside_neck, cv2.MORPH_CLOSE, np.ones((9, 9)))
    return figure, float(np.clip(head, 0.19, 0.33))


def _sunlight(rng: Generator, relief: Floats, steepness: float) -> Floats:
    """Lambert's law on a height map, and the shadows that it casts on itself."""
    down, across = np.gradient(relief * steepness)
    right, up = rng.normal(0, 0.8), abs(rng.normal(0.65, 0.45))
    facing = (1 - right * across + up * down) / np.sqrt((1 + across**2 + down**2) * (1 + right**2 + up**2))
    blocked = np.zeros_like(relief)
    for distance in (2, 4, 7, 11, 16, 22):
        shift = np.array([[1, 0, -right * distance], [0, 1, up * distance]])
        ahead = cv2.warpAffine(relief, shift, relief.shape, borderMode=cv2.BORDER_REPLICATE)
        blocked = np.maximum(blocked, (ahead - relief) * steepness - distance)
    return np.asarray(facing.clip(0) * np.exp(-blocked / 1.5), np.float32)


def _lit(rng: Generator, sun: Floats, sky: Floats, cover: Floats, face: Floats) -> tuple[Floats, Floats]:
    """The photo and its truth in sRGB, from the linear light of each source. The exposure suits `face`."""
    sun = sun * light_tint(rng, 0.03, 0.3)
    sky = sky * np.float32(np.exp(rng.uniform(-2.5, -0.4))) * light_tint(rng, 0.25, 0.35)
    truth = sky + sun
    exposure = np.float32(rng.uniform(0.3, 1.4) / (np.quantile(truth[::4, ::4, 0][face[::4, ::4] > 0], 0.95) + 1e-4))
    shade = thrice(cover)
    shade[..., 0] = blur(cover, rng.uniform(0.3, RED_REACH) * len(cover) / SIDE)
    power = np.float32(rng.uniform(1.3, 4))
    return _shouldered((sky + sun * (1 - shade)) * exposure, power), _shouldered(truth * exposure, power)


def _shouldered(light: Floats, power: np.float32) -> Floats:
    """sRGB from a camera that rolls highlights off. Sunlit skin is then less bright, and less red, than its light."""
    return (1.1 * light / (1 + light**power) ** (1 / power)).clip(0, 1) ** np.float32(1 / GAMMA)


def relit_portrait(rng: Generator, portrait: Floats, background: Floats, shadowed: bool) -> Pair:
    """`portrait` is evenly lit and centred, on a plain backdrop. `background` is a square of the size wanted."""
    small, width = resize(portrait, SIDE, SIDE * len(portrait) // portrait.shape[1]), portrait.shape[1]
    (figure, head), size = _sitter(small), len(background)
    view = _view(rng, portrait, head, size)
    albedo = cv2.warpAffine(portrait, view, (size, size), borderMode=cv2.BORDER_REPLICATE)
    y, x = (np.indices(small.shape[:2], np.float32) - np.array(small.shape[:2], np.float32)[:, None, None] / 2) / SIDE
    x, y = x / head, y / (HEAD_SHAPE * head)
    figure = blur(np.maximum(figure, (x * x + y * y < 0.65) | (y > 1.25 + 0.12 * x * x)), 0.8)
    relief = np.sqrt((1.25 - x * x - 0.7 * y * y).clip(0.03)) + 0.2 * blur(luma(small), 2)
    for across, down, wide, tall, height in BUMPS:
        relief += height * np.exp(-(((x - across) / wide) ** 2) - ((y - down) / tall) ** 2)
    to_small = view * (width / size, width / size, SIDE / size)
    figure, relief, face = (
        cv2.warpAffine(plane.astype(np.float32), to_small, (SIDE, SIDE), borderMode=cv2.BORDER_REPLICATE)
        for plane in (figure, relief, x * x + y * y < 0.5)
    )
    relief = blur(relief + 0.02 * noise(rng, SIDE, 8), 1.5)
    sunlight = _sunlight(rng, relief, SIDE * head * float(np.hypot(*to_small[0, :2])))
    cover = np.zeros((size, size), np.float32)
    if shadowed:
        shape = outline(rng, size)
        lit = np.average(1 - resize(shape, SIDE, SIDE), weights=face + 1e-6)
        shape = 1 - shape if lit < LEAST_LIT or (lit < 1 - LEAST_LIT and rng.random() < 0.3) else shape
        cover = soften(rng, drape(rng, shape, resize(0.6 * relief, size, size)), 0.3, 3)
    figure, sunlight, face = (resize(plane, size, size) for plane in (figure, sunlight, face))
    albedo = albedo ** np.float32(GAMMA * rng.uniform(0.9, 1.4))
    photo, truth = _lit(rng, albedo * thrice(sunlight), albedo, cover, face)
    if rng.random() < 0.85:
        photo, truth = (paste(background, picture, figure) for picture in (photo, truth))
        cover = cover * figure
    return Pair(photo, truth, cover * (4 * sunlight).clip(0, 1))


def mixed_lights(rng: Generator, shots: Sequence[Floats], size: int, shadowed: bool) -> Pair:
    """`shots` are aligned grey pictures of a face under single lamps. One of the brighter is the sun."""
    lights = sorted((luma(shot) ** GAMMA for shot in shots), key=np.mean)
    sun, sky = (resize(light, size, size) for light in (lights[-1 - rng.integers(2)], np.mean(lights, 0)))
    sky = (sky + 0.002) * sun.mean() / (sky.mean() + 0.002)
    skin = (PALEST + rng.random() * (DARKEST - PALEST)) ** np.float32(GAMMA)
    cover = np.zeros_like(sun)
    if shadowed:
        cover = soften(rng, drape(rng, outline(rng, size), sky ** (1 / GAMMA)), 0.8, 3.2)
    photo, truth = _lit(rng, thrice(sun) * skin, thrice(sky) * skin, cover, np.ones_like(sun))
    return Pair(photo, truth, cover * (3 * blur(sun, 3) / blur(sky, 3)).clip(0, 1))
