"""Things that are known mostly by their shadows. Each is about 2 tall, in the xy plane, and rises along y from 0."""

from collections.abc import Callable

import numpy as np
from numpy.random import Generator

from softshadow_plugin.core.arrays import Floats
from softshadow_training.rendering.meshes import Mesh, box, ellipsoid, join, limb, tube, unit

Caster = Callable[[Generator], Mesh]


def pole(rng: Generator) -> Mesh:
    height = rng.uniform(1, 3)
    parts = [limb([[0.0, 0, 0], [0, height, 0]], rng.uniform(0.012, 0.07))]
    if rng.random() < 0.5:
        parts.append(box([0, height, 0], [*rng.uniform(0.08, 0.3, 2), 0.02]))
    return join(parts)


def railing(rng: Generator) -> Mesh:
    height, radius, half = rng.uniform(0.7, 1.6), rng.uniform(0.008, 0.035), rng.uniform(1, 4)
    posts = [tube([[x, 0, 0], [x, height, 0]], radius) for x in np.arange(-half, half, rng.uniform(0.15, 0.9))]
    levels = np.linspace(height, 0.15, rng.integers(1, 5))
    return join(posts + [tube([[-half, y, 0], [half, y, 0]], radius * 1.4) for y in levels])


def cables(rng: Generator) -> Mesh:
    x = np.linspace(-4, 4, 40)
    heights = [
        rng.uniform(0.6, 1.6) + rng.normal(0, 0.1) * x + rng.uniform(0, 0.08) * x**2 for _ in range(rng.integers(1, 4))
    ]
    return join([tube(np.stack([x, y, 0 * x], 1), rng.uniform(0.007, 0.025)) for y in heights])


def twig(rng: Generator) -> Mesh:
    leaf = rng.uniform(0.06, 0.16) * (rng.random() < 0.55)
    parts = []

    def grow(start: Floats, heading: Floats, length: float, radius: float, forks: int) -> None:
        path = start + np.cumsum(unit(heading + rng.normal(0, 0.18, (6, 3))) * length / 6, 0)
        parts.append(tube([start, *path], np.linspace(radius, radius * 0.6, 7), 6))
        if forks:
            for at in rng.integers(1, 6, 3):
                grow(path[at], unit(heading + rng.normal(0, 0.55, 3)), length * 0.62, radius * 0.6, forks - 1)
        elif leaf:
            parts.append(ellipsoid(0, [leaf * 0.5, leaf, 0.01]).turned(rng.uniform(0, np.pi)).moved(path[-1]))

    grow(
        np.zeros(3, np.float32),
        unit([0, 1, 0]),
        rng.uniform(0.9, 1.4),
        rng.uniform(0.015, 0.05),
        int(rng.integers(2, 4)),
    )
    return join(parts)


def person(rng: Generator) -> Mesh:
    """Standing, and as often as not holding up a phone."""
    girth = rng.uniform(0.19, 0.27)
    parts = [ellipsoid([0, 1.72, 0], [0.11, 0.14, 0.11]), ellipsoid([0, 1.2, 0], [girth, 0.44, 0.14])]
    parts.append(limb([[-0.17, 1.46, 0], [0.17, 1.46, 0]], 0.08))
    phone = np.array([rng.normal(0, 0.25), rng.uniform(1.6, 2.05), -0.3])
    holds = rng.random() < 0.55
    for side in (-1, 1):
        elbow = [side * rng.uniform(0.27, 0.45), rng.uniform(1.3, 1.55) if holds else 1.15, -0.1]
        wrist = phone + np.array([side * 0.06, -0.06, 0]) if holds else [side * rng.uniform(0.2, 0.5), 0.85, 0]
        parts.append(limb([[side * 0.2, 1.46, 0], elbow, wrist], 0.052))
        parts.append(limb([[side * 0.1, 0.95, 0], [side * rng.uniform(0.08, 0.3), 0.05, rng.normal(0, 0.15)]], 0.09))
    return join([*parts, box(phone, [*rng.permutation([0.05, 0.1]), 0.01])] if holds else parts)


def hand(rng: Generator) -> Mesh:
    parts = [limb([[0, -3.0, 0], [0, 1.1, 0]], 0.15), ellipsoid([0, 1.35, 0], [0.23, 0.3, 0.1])]
    spread = rng.uniform(0.1, 0.35)
    for place in (-1.5, -0.5, 0.5, 1.5, rng.choice([-3.5, 3.5])):
        root = np.array([np.clip(place * 0.11, -0.18, 0.18), 1.52 - 0.02 * place**2, 0])
        reach = rng.choice([0.45, 0.4, 0.15]) * np.array([np.sin(place * spread), np.cos(place * spread), 0])
        parts.append(limb([root, root + reach], 0.052))
    if rng.random() < 0.6:
        parts.append(
            box([rng.normal(0, 0.15), 1.7, 0], [*rng.permutation([0.24, 0.48]), 0.02]).turned(rng.normal(0, 0.1))
        )
    return join(parts)


def slab(rng: Generator) -> Mesh:
    """The edge or the corner of a wall, a door or a table."""
    return box([rng.choice([0, 3]), -1.4, 0], [rng.uniform(2.5, 4), 3, 0.02])


THIN: tuple[Caster, ...] = (pole, pole, railing, cables, twig)
INDOORS: tuple[Caster, ...] = (person, person, person, hand, hand, slab)
OUTDOORS: tuple[Caster, ...] = (person, person, slab, twig, twig, pole, railing, cables)
