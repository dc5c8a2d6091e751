"""Random scenes: what stands where, the camera, and two lamps, each perhaps with something out of frame in its way."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import Enum, auto
from pathlib import Path
from typing import TypeVar

import numpy as np
from numpy.random import Generator

from softshadow_plugin.core.arrays import Floats
from softshadow_training.rendering import casters, garments
from softshadow_training.rendering.meshes import Mesh, box, direction, frame, join, plane
from softshadow_training.rendering.scans import read_scan

T = TypeVar("T")

FAR = 60
LAMPS = 2


class Stuff(Enum):
    GROUND = auto()
    FLOOR = auto()
    WALL = auto()
    SHEET = auto()
    CLOTH = auto()
    PAINT = auto()
    SCAN = auto()

    @property
    def is_backdrop(self) -> bool:
        return self in (Stuff.GROUND, Stuff.FLOOR, Stuff.WALL, Stuff.SHEET)


@dataclass(frozen=True)
class Part:
    mesh: Mesh
    stuff: Stuff
    texture: Path | None = None


@dataclass(frozen=True)
class Lamp:
    towards: Floats
    radius: float
    """Half of the angle that it fills, in radians. The sun's is 0.005."""
    occluder: Mesh | None
    """It casts a shadow, and the camera does not see it."""


@dataclass(frozen=True)
class Camera:
    target: Floats
    back: Floats
    span: float
    """What the picture's long side covers at the target."""
    distance: float
    portrait: bool


@dataclass(frozen=True)
class Scene:
    parts: list[Part]
    lamps: list[Lamp]
    camera: Camera
    stops: tuple[float, float]
    """The range of its shadows' depth."""


def pick(rng: Generator, choices: Sequence[T]) -> T:
    return choices[int(rng.integers(len(choices)))]


def log_uniform(rng: Generator, least: float, most: float) -> float:
    return float(np.exp(rng.uniform(np.log(least), np.log(most))))


def _camera(rng: Generator, height: float, back: Floats, span: float, portrait: float) -> Camera:
    target = np.array([*rng.normal(0, 0.03 * span, 2), height], np.float32)
    return Camera(target, back, span, span * rng.uniform(1, 1.7), rng.random() < portrait)


def _lamp(
    rng: Generator, towards: Floats, radius: float, camera: Camera, kinds: Sequence[casters.Caster], chance: float
) -> Lamp:
    if rng.random() >= chance:
        return Lamp(towards, radius, None)
    kind = pick(rng, kinds)
    size = camera.span * (rng.uniform(0.55, 1.3) if kind is casters.person else rng.uniform(0.3, 0.6))
    shape = kind(rng).moved([0, -1.6 if kind is casters.person else -1.3, 0]).scaled(size)
    shape = shape.moved([rng.normal(0, 0.12 * camera.span), -rng.uniform(0, 0.22) * camera.span, 0])
    shape = shape.turned(rng.normal(0, 0.5) if rng.random() < 0.6 else rng.uniform(0, 2 * np.pi))
    # Its shadow depends only on where it lies across the beam, and on how far up the beam it is.
    distance = min(rng.uniform(0.6, 1.2), 0.07 / radius) * camera.span + 0.4
    return Lamp(towards, radius, shape.in_frame(frame(towards)).moved(camera.target + towards * distance))


def _door(rng: Generator) -> Mesh:
    """A flat wall, or one with the raised mouldings of a door or a wardrobe."""
    parts = [plane(FAR)]
    if rng.random() < 0.35:
        x, y, width = rng.uniform(0.4, 1), rng.uniform(-1.2, 1.2), rng.uniform(0.01, 0.08)
        parts += [box([side * x, 0, 0], [width, 5, 0.012]) for side in (-1, 1)] + [box([0, y, 0], [x, width, 0.011])]
    return join(parts)


def hanging_garment(rng: Generator, scans: Sequence[Path]) -> Scene:
    """The wall is the plane z = 0, and +y is up."""
    gap, lean = rng.uniform(0.08, 0.42), rng.uniform(-0.02, 0.08)
    hung = [garments.garment(rng, True), garments.hanger(rng).moved([0, 0, -0.01])]
    cloth, hanger = (
        mesh.in_frame(np.array([[1, 0, 0], [0, 1, -lean], [0, 0, 1]])).moved([0, 0, gap + 1.2 * abs(lean)])
        for mesh in hung
    )
    parts = [Part(_door(rng), Stuff.WALL), Part(cloth, Stuff.CLOTH), Part(hanger, Stuff.PAINT)]
    camera = _camera(rng, gap, direction(rng.normal(0, 0.03), rng.uniform(1.35, 1.56)), rng.uniform(2.3, 3.2), 0.85)
    towards = [direction(np.pi + rng.uniform(-1.7, 1.7), rng.uniform(0.45, 1.05)) for _ in range(LAMPS)]
    lamps = [_lamp(rng, at, log_uniform(rng, 0.05, 0.45), camera, casters.INDOORS, 0.2) for at in towards]
    return Scene(parts, lamps, camera, (0.4, 2))


def lying_garment(rng: Generator, scans: Sequence[Path]) -> Scene:
    on_bed = rng.random() < 0.4
    under = Part(join([garments.bedding(rng), plane(FAR).moved([0, 0, -0.25])]), Stuff.SHEET) if on_bed else None
    cloth = garments.garment(rng, False).turned(rng.normal(0, 0.08)).moved([0, 0, 0.002])
    camera = _camera(rng, 0, direction(rng.normal(0, 0.06), rng.uniform(1.1, 1.55)), rng.uniform(2.1, 3), 0.8)
    towards = [direction(rng.uniform(0, 2 * np.pi), rng.uniform(0.55, 1.3)) for _ in range(LAMPS)]
    lamps = [_lamp(rng, at, log_uniform(rng, 0.015, 0.16), camera, casters.INDOORS, 0.88) for at in towards]
    return Scene([under or Part(plane(FAR), Stuff.FLOOR), Part(cloth, Stuff.CLOTH)], lamps, camera, (0.4, 2))


def _scattered(rng: Generator, scans: Sequence[Path], count: int, spread: float) -> list[Part]:
    spots = [rng.normal(0, 0.15, 2)]
    for spot in rng.normal(0, spread, (30, 2)):
        if len(spots) < count and np.linalg.norm(spots - spot, axis=1).min() > 0.85:
            spots.append(spot)
    parts = []
    for spot in spots[:count]:
        scan = read_scan(pick(rng, scans))
        mesh = scan.mesh.upright() if rng.random() < 0.3 else scan.mesh
        mesh = mesh.scaled(rng.uniform(0.7, 1.3) * np.exp(rng.normal(0, 0.12, 3))).turned(rng.uniform(0, 2 * np.pi))
        parts.append(Part(mesh.moved([*spot, -mesh.vertices[:, 2].min()]), Stuff.SCAN, scan.texture))
    return parts


def _stage(rng: Generator, things: list[Part], floor: Stuff, span: float) -> tuple[list[Part], Camera, list[Floats]]:
    """The things on a floor, perhaps before a wall, with a camera and the directions of the lamps."""
    parts = [Part(plane(FAR), floor), *things]
    if rng.random() < 0.35:
        behind = min(max(part.mesh.vertices[:, 1].max() for part in things), 1.5) + rng.uniform(0.05, 0.6)
        parts.append(Part(_door(rng).upright().moved([0, behind, 0]), Stuff.WALL))
        tilt, swing, height = rng.uniform(0.2, 0.7), (0.35, 1.15), 0.16 * span
    else:
        tilt, swing, height = rng.uniform(0.65, 1.45), (0.6, 2.9), 0.2
    towards = [direction(rng.choice([-1, 1]) * rng.uniform(*swing), rng.uniform(0.4, 1.05)) for _ in range(LAMPS)]
    return parts, _camera(rng, height, direction(rng.normal(0, 0.2), tilt), span, 0.3), towards


def still_life(rng: Generator, scans: Sequence[Path]) -> Scene:
    count = int(rng.choice([1, 1, 2, 2, 3, 5]))
    span = rng.uniform(1.9, 3.2) * count**0.3
    parts, camera, towards = _stage(rng, _scattered(rng, scans, count, 0.5 * count**0.4), Stuff.FLOOR, span)
    lamps = [_lamp(rng, at, log_uniform(rng, 0.012, 0.3), camera, casters.INDOORS, 0.3) for at in towards]
    return Scene(parts, lamps, camera, (0.6, 3))


def street(rng: Generator, scans: Sequence[Path]) -> Scene:
    things = _scattered(rng, scans, int(rng.integers(0, 4)), 1.5)
    for _ in range(rng.integers(1, 4)):
        thin = pick(rng, casters.THIN)(rng).upright().turned(rng.normal(0, 0.6))
        things.append(Part(thin.moved([*rng.normal(0, [1.1, 0.7]), 0]), Stuff.PAINT))
    parts, camera, towards = _stage(rng, things, Stuff.GROUND, rng.uniform(3.5, 6))
    lamps = [_lamp(rng, at, log_uniform(rng, 0.004, 0.02), camera, casters.OUTDOORS, 0.5) for at in towards]
    return Scene(parts, lamps, camera, (1.2, 4))


ROTA = (hanging_garment, still_life, lying_garment, street, hanging_garment, still_life, lying_garment)
"""Scenes take these in turn, so that a run which stops early has the same mix."""
