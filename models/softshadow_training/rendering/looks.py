"""A traced scene under random materials, light colours and exposure: a photo, and its truth with no cast shadows.

The truth keeps each thing's own shading, the contact shade and the bounced light.
"""

import cv2
import numpy as np
from numpy.random import Generator

from softshadow_plugin.core.arrays import Floats
from softshadow_training.data.pictures import GAMMA, blur, light_tint, noise, resize
from softshadow_training.rendering.materials import Library, albedo
from softshadow_training.rendering.scenes import Scene, log_uniform
from softshadow_training.rendering.tracing import Trace

COARSE = 24
"""The side of the grid on which the colour of bounced light is worked out."""
BOTH_LAMPS = 2
"""The first look that has both lamps on."""


def _albedo(rng: Generator, library: Library, scene: Scene, traced: Trace) -> Floats:
    colours = np.zeros((*traced.part.shape, 3), np.float32)
    for index, part in enumerate(scene.parts):
        here = (traced.part == index).view(np.uint8)
        x, y, width, height = cv2.boundingRect(here)
        if width:
            window = np.s_[y : y + height, x : x + width]
            material = albedo(rng, library, part, np.ascontiguousarray(traced.uv[window]), scene.camera.span)
            cv2.copyTo(material, here[window], colours[window])
    return colours


def _nearby(radiance: Floats, where: Floats) -> Floats:
    """The mean radiance of the closest pixels of `where`."""
    weight = where[::4, ::4, None]
    total = blur(resize(np.dstack([radiance * weight, weight]), COARSE, COARSE), 2)
    return resize(total[..., :3] / (total[..., 3:] + 1e-3), where.shape[1], where.shape[0])


def _tinted(amounts: list[Floats], tints: list[Floats]) -> Floats:
    return cv2.transform(cv2.merge(amounts), np.array(tints, np.float32).T)


def _develop(linear: Floats, shoulder: float) -> Floats:
    """A camera's curve, which rolls the highlights off."""
    return cv2.pow(np.clip(linear * (1 + shoulder) / (1 + shoulder * linear), 0, 1), 1 / GAMMA)


def dress(rng: Generator, library: Library, scene: Scene, traced: Trace, look: int, long: int) -> tuple[Floats, Floats]:
    """The sRGB photo and its truth, `long` on the long side. Looks take the lamps in turn, and then both at once."""
    colours = _albedo(rng, library, scene, traced)
    height, width = traced.part.shape
    main, other = traced.beams if look % 2 == 0 else traced.beams[::-1]
    stops = rng.uniform(*scene.stops)
    fill = 1 / (2**stops - 1)
    second = min(fill, 1) * rng.uniform(0.4, 0.8) if look >= BOTH_LAMPS else 0
    sky = (fill - second) * light_tint(rng, 0.1 * stops + 0.03, 0.12)
    tints = [np.ones(3, np.float32), second * light_tint(rng, 0.12, 0.12), sky]

    # A lamp is brighter at one side of the picture than at the other, and the truth keeps that.
    falloff = resize(np.exp(noise(rng, 16, 2) * np.float32(rng.uniform(0.03, 0.22))), width, height)
    # The contact shade also dims the lamps, or it would vanish in the truth under a strong one.
    falloff *= 0.15 + 0.85 * traced.ambient
    direct = [main.direct * falloff, other.direct * falloff]
    # Ambient light is mostly the lamps' own, bounced, so it too favours the faces that are turned to them.
    ambient = traced.ambient * (0.6 + 0.25 * main.direct + 0.15 * other.direct)
    light = _tinted([*direct, ambient], tints)
    radiance = colours[::4, ::4] * light[::4, ::4]
    for seen, where in ((traced.sees_backdrop, traced.on_backdrop), (traced.sees_things, 1 - traced.on_backdrop)):
        light += _nearby(radiance, where) * cv2.merge([seen * np.float32(0.5)] * 3)
    hidden = [direct[0] * (1 - main.unblocked), direct[1] * (1 - other.unblocked), ambient * traced.halo * 0.6]

    gloss = main.gloss * np.float32(log_uniform(rng, 0.002, 0.25 if scene.parts[1].texture else 0.02))
    truth = colours * light + cv2.merge([gloss] * 3)
    lost = colours * _tinted(hidden, tints) + cv2.merge([gloss * (1 - main.unblocked)] * 3)

    size = round(width * long / max(height, width)), round(height * long / max(height, width))
    lens = rng.uniform(0.35, 0.7)
    truth, lost = blur(resize(truth, *size), lens), blur(resize(lost, *size), lens)
    exposure = rng.uniform(0.35, 0.95) / (np.quantile(truth[::4, ::4].max(2), 0.96) + 0.04 * (1 + fill))
    balance, shoulder = (exposure * light_tint(rng, 0.08, 0.18)).astype(np.float32), float(rng.uniform(0, 0.6))
    return _develop((truth - lost) * balance, shoulder), _develop(truth * balance, shoulder)
