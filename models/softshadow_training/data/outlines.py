"""The shapes of things that cast shadows, and their penumbrae. Each is a square map in 0..1."""

import cv2
import numpy as np
from numpy.random import Generator

from softshadow_plugin.core.arrays import Floats
from softshadow_training.data.pictures import SIDE, blur, noise, resize

CANVAS = 448
PENUMBRAE, BLUR_SIDES = (0.35, 1.1, 2.8, 6.4, 15.2), (448, 448, 224, 56, 56)
"""The sigma of each degree of softness, and the size at which it is worked out."""


class _Sketch:
    """Draws in a frame whose y axis points into the picture from a random place on its border."""

    def __init__(self, rng: Generator, scale: float) -> None:
        self.canvas = np.zeros((CANVAS, CANVAS), np.uint8)
        side, self.scale = rng.uniform(0, 2 * np.pi), scale * CANVAS
        self.origin = CANVAS * (0.5 + rng.uniform(0.05, 0.45) * np.array([np.cos(side), np.sin(side)]))
        angle = side + np.pi / 2 + rng.normal(0, 0.3)
        self.axes = np.array([[np.cos(angle), np.sin(angle)], [-np.sin(angle), np.cos(angle)]]) * self.scale

    def _pixels(self, *points: tuple[float, float]) -> Floats:
        return np.asarray(self.origin + np.array(points) @ self.axes, np.int32)

    def limb(self, width: float, *points: tuple[float, float]) -> None:
        cv2.polylines(self.canvas, [self._pixels(*points)], False, 255, max(1, int(width * self.scale)))

    def box(self, half_width: float, near: float, far: float) -> None:
        corners = (-half_width, near), (half_width, near), (half_width, far), (-half_width, far)
        cv2.fillPoly(self.canvas, [self._pixels(*corners)], 255)


def hand(rng: Generator) -> Floats:
    """A hand on its arm, open or holding a phone."""
    sketch = _Sketch(rng, rng.uniform(0.15, 0.5))
    sketch.limb(0.5, (0, -0.2), (rng.normal(0, 1.5), -7))
    sketch.limb(0.75, (0, -0.1), (0, 0.1))
    fan = rng.uniform(0.05, 0.35)
    for finger in (-3.2, -1.5, -0.5, 0.5, 1.5):
        reach, angle = rng.uniform(0.5, 1.05), finger * fan
        sketch.limb(0.16, (finger * 0.12, 0.1), (finger * 0.14 + reach * np.sin(angle), 0.1 + reach * np.cos(angle)))
    if rng.random() < 0.6:
        width, height = rng.permutation([0.42, 0.85])
        sketch.box(width, 0, 2 * height)
    return sketch.canvas


def person(rng: Generator) -> Floats:
    """A photographer's head, shoulders and raised arms."""
    sketch = _Sketch(rng, rng.uniform(0.12, 0.45))
    sketch.limb(0.6, (0, 0.55), (0, 0.4))
    sketch.limb(0.5, (-0.4, -0.15), (0.4, -0.15))
    sketch.limb(1.0, (0, -0.4), (0, -9))
    for side in (-1, 1):
        sketch.limb(0.27, (side * 0.55, -0.1), (side * rng.uniform(0.7, 1.2), rng.uniform(-1, 0.2)), (side * 0.3, 0.4))
    return sketch.canvas


def slab(rng: Generator) -> Floats:
    """A wall's edge, a book or a pole."""
    sketch = _Sketch(rng, 1)
    sketch.box(np.exp(rng.uniform(-3.5, 1)), -2, rng.choice([0.05, 0.05, 0.3]))
    return sketch.canvas


def bars(rng: Generator) -> Floats:
    """Railings or a window's frame."""
    sketch, gap = _Sketch(rng, 1), rng.uniform(0.12, 0.4)
    width = gap * rng.uniform(0.15, 0.45)
    for bar in range(-int(rng.integers(3)), int(rng.integers(1, 4))):
        sketch.limb(width, (bar * gap, -2), (bar * gap * rng.uniform(0.9, 1.3), 2))
    if rng.random() < 0.5:
        sketch.limb(width, (-2, 0), (2, 0))
    return sketch.canvas


def cables(rng: Generator) -> Floats:
    """Poles and sagging wires."""
    sketch, along = _Sketch(rng, 1), np.linspace(-2, 2, 40)
    for _ in range(rng.integers(1, 4)):
        across = rng.normal(0, 0.15) + rng.normal(0, 0.25) * along + rng.choice([0, 0.3]) * rng.normal() * along**2
        sketch.limb(np.exp(rng.uniform(-5, -3.2)), *zip(across, along, strict=True))
    return sketch.canvas


def twigs(rng: Generator) -> Floats:
    """A branch that forks, bare or in leaf."""
    sketch, leaf = _Sketch(rng, 1), rng.uniform(0.015, 0.06) * (rng.random() < 0.55)
    shoots = [(0.0, -0.5, 0.0, rng.uniform(0.015, 0.06))]
    for _ in range(rng.integers(15, 90)):
        x, y, angle, width = shoots.pop(0)
        length = rng.uniform(0.06, 0.16) + 3 * width
        end = x + length * np.sin(angle), y + length * np.cos(angle)
        sketch.limb(max(width, 0.005), (x, y), end)
        if leaf and width < 0.02:
            sketch.limb(leaf * rng.uniform(0.6, 1.2), end, (end[0] + rng.normal(0, leaf), end[1] + rng.normal(0, leaf)))
        shoots += [
            (*end, angle + rng.normal(0, 0.45), width * rng.uniform(0.6, 0.9)) for _ in range(rng.integers(1, 3))
        ]
    return sketch.canvas


def blobs(rng: Generator) -> Floats:
    """Anything from one rounded shape to foliage."""
    field = noise(rng, CANVAS, 4) + rng.uniform(0, 0.5) * noise(rng, CANVAS, 10)
    if rng.random() < 0.4:
        field += rng.uniform(0.3, 1.2) * noise(rng, CANVAS, int(rng.integers(18, 40)))
    return (field > np.quantile(field[::8, ::8], rng.uniform(0.5, 0.92))).astype(np.uint8) * 255


def outline(rng: Generator, size: int, indoors: bool = False) -> Floats:
    chances = [0.48, 0.14, 0.2, 0.03, 0.11, 0.03, 0.01] if indoors else [0.22, 0.17, 0.17, 0.08, 0.2, 0.06, 0.1]
    draw = (hand, person, slab, bars, blobs, cables, twigs)[rng.choice(len(chances), p=chances)]
    return resize(draw(rng).astype(np.float32) / 255, size, size)


def soften(rng: Generator, shape: Floats, sharpest: float = -0.5, softest: float = 3.6) -> Floats:
    """Add a penumbra whose width varies along the edge. Softness runs from 0, sharp, to 4, a sixth of the side."""
    size = len(shape)
    softness = np.clip(rng.uniform(sharpest, softest) + 0.5 * noise(rng, size, 3), 0, 4)
    cover = np.zeros_like(shape)
    for level in range(int(softness.min()), int(np.ceil(softness.max())) + 1):
        side = min(size, BLUR_SIDES[level])
        blurred = resize(blur(resize(shape, side, side), PENUMBRAE[level] * side / SIDE), size, size)
        cover += np.maximum(1 - np.abs(softness - level), 0) * blurred
    return cover


def drape(rng: Generator, shape: Floats, picture_luma: Floats) -> Floats:
    """Bend an outline over a picture, taking its brightness as a stand-in for relief."""
    size = len(shape)
    relief = resize(blur(resize(picture_luma, SIDE // 2, SIDE // 2), 1.5) - picture_luma.mean(), size, size)
    y, x = np.indices(shape.shape, np.float32)
    across, down = rng.normal(0, 25 * size / SIDE, 2).tolist()
    return cv2.remap(shape, x + across * relief, y + down * relief, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
