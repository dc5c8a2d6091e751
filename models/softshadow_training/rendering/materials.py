"""Random materials. Each is an sRGB picture, with the mapping from a part's texture coordinates onto it."""

import string
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
from numpy.random import Generator

from softshadow_plugin.core.arrays import Floats
from softshadow_training.data.pictures import GAMMA, blur, colour, light_tint, luma, noise, read_small, resize
from softshadow_training.rendering.garments import REACH
from softshadow_training.rendering.scenes import Part, Stuff, pick

SIDE = 512
DARK = (0.07, 0.25)
"""The sRGB range of black things, which must not be taken for shadows."""


@dataclass(frozen=True)
class Library:
    scans: Sequence[Path]
    textures: Sequence[Path]
    grounds: Sequence[Path]
    """Shadow-free photos of the ground."""


def _pick(rng: Generator, pictures: Sequence[Path], side: int = SIDE) -> Floats:
    return read_small(pick(rng, pictures), side)


def _pale(rng: Generator, darkest: float) -> Floats:
    """Like most paint and linen: close to grey, and more often warm than cold."""
    tint = light_tint(rng, 0.05, 0.13) * np.exp(rng.normal(0, rng.choice([0.005, 0.02, 0.1]), 3))
    return np.asarray(rng.uniform(darkest, 0.93) * tint / tint.max(), np.float32)


def _any_colour(rng: Generator) -> Floats:
    kind = rng.random()
    if kind < 0.3:
        return colour(rng, *DARK)
    return _pale(rng, 0.3) if kind < 0.65 else (rng.uniform(0.2, 1, 3) * rng.uniform(0.5, 0.9)).astype(np.float32)


def _grain(rng: Generator, library: Library, strength: float) -> Floats:
    """A texture's detail, as factors about 1."""
    grey = luma(resize(_pick(rng, library.textures), SIDE, SIDE)) + 0.05
    return np.asarray((grey / grey.mean()) ** strength, np.float32)[..., None]


def _pattern(rng: Generator) -> Floats:
    """Stripes, checks, dots or blotches, from 0 to 1."""
    wave = np.sin(np.arange(SIDE, dtype=np.float32) * 2 * np.pi / rng.choice([7, 12, 20, 36, 70, 200]))
    stripes = np.clip((wave - rng.uniform(-0.3, 0.7)) * 30, 0, 1)
    across, down = np.meshgrid(stripes, stripes)
    blotches = np.clip((noise(rng, SIDE, int(rng.integers(12, 90))) - rng.uniform(0.2, 1.3)) * 8, 0, 1)
    choices = down, across, (across + down) / 2, across * down, blotches, blotches
    return blur(pick(rng, choices).astype(np.float32), 0.6)[..., None]


def _fabric(rng: Generator, library: Library, base: Floats) -> Floats:
    cloth = base + (_any_colour(rng) - base) * _pattern(rng) if rng.random() < 0.4 else base
    weave = 1 + noise(rng, SIDE, 300)[..., None] * np.float32(rng.uniform(0.005, 0.045))
    return cloth * weave * _grain(rng, library, rng.uniform(0, 0.2))


def _garment(rng: Generator, library: Library) -> Floats:
    """Fabric with seams, and perhaps a print or buttons. Row 0 is the neck's end."""
    cloth, middle = _fabric(rng, library, _any_colour(rng)), SIDE // 2
    ink, seams = np.zeros((2, SIDE, SIDE), np.uint8)
    kind = rng.random()
    if kind < 0.35:
        for line in range(rng.integers(1, 4)):
            word = "".join(rng.choice(list(string.ascii_uppercase), rng.integers(3, 7)))
            cv2.putText(ink, word, (middle - 11 * len(word), 175 + 36 * line), cv2.FONT_HERSHEY_DUPLEX, 1.1, 255, 3)
    elif kind < 0.5:
        cv2.circle(ink, (middle, 200), int(rng.integers(25, 65)), 255, -1)
        ink[noise(rng, SIDE, 30) > 0.4] = 0
    elif kind < 0.7:
        cv2.line(seams, (middle + 7, 0), (middle + 7, SIDE), 255, 2)
        cv2.rectangle(seams, (middle + 28, 150), (middle + 68, 195), 255, 1)
        for y in range(100, 420, 45):
            cv2.circle(ink, (middle, y), 3, 255, -1)
    cv2.ellipse(seams, (middle, 62), (42, int(rng.integers(25, 55))), 0, 0, 360, 255, 2)
    printed, sewn = (blur(drawn / np.float32(255), 0.7)[..., None] for drawn in (ink, seams))
    return (cloth + (_any_colour(rng) - cloth) * printed) * (1 - np.float32(rng.uniform(0.1, 0.35)) * sewn)


def _boards(rng: Generator) -> Floats:
    """Wooden planks, each with its own tone."""
    planks = int(rng.integers(4, 14))
    tones = cv2.resize(rng.standard_normal((2, planks), np.float32), (SIDE, SIDE), interpolation=cv2.INTER_NEAREST)
    streaks = cv2.resize(rng.standard_normal((12, 260), np.float32), (SIDE, SIDE), interpolation=cv2.INTER_CUBIC)
    joints = np.diff(tones, axis=1, prepend=tones[:, :1]) != 0
    wood = rng.uniform(0.4, 0.85) * np.array([1, 0.78, 0.56]) ** rng.uniform(0.2, 1.5)
    shade = 1 + rng.uniform(0.01, 0.07) * tones + rng.uniform(0.015, 0.05) * streaks - rng.uniform(0.1, 0.4) * joints
    return np.asarray(shade[..., None] * wood, np.float32)


def _surface(rng: Generator, library: Library, stuff: Stuff) -> tuple[Floats, float]:
    """A backdrop's picture, and the share of the view that its width covers."""
    if stuff is Stuff.SHEET:
        return _fabric(rng, library, _pale(rng, 0.5)), rng.uniform(0.7, 1.1)
    plain, boards, photo = {
        Stuff.WALL: (0.68, 0.83, 0.85),
        Stuff.FLOOR: (0.3, 0.6, 0.7),
        Stuff.GROUND: (0.05, 0.08, 0.7),
    }[stuff]
    kind = rng.random()
    if kind < plain:
        paint = _pale(rng, 0.6)
        return paint * _grain(rng, library, rng.uniform(0.01, 0.12)), 0.9
    if kind < boards:
        return _boards(rng), rng.uniform(0.7, 1.2)
    if kind < photo and library.grounds:
        return _pick(rng, library.grounds, 840), rng.uniform(1.1, 1.5)
    texture = _pick(rng, library.textures)
    return texture * np.float32(max(1, 0.35 / (texture.mean() + 0.01))), rng.uniform(0.5, 1)


def _sample(picture: Floats, uv: Floats, matrix: list[list[float]]) -> Floats:
    where = cv2.transform(uv, np.array(matrix, np.float32)).clip(-3e4, 3e4)
    return cv2.remap(picture.astype(np.float32), where, None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REFLECT)


def _backdrop(rng: Generator, library: Library, stuff: Stuff, uv: Floats, span: float) -> Floats:
    picture, share = _surface(rng, library, stuff)
    angle = 0 if stuff is Stuff.WALL else rng.choice([0, np.pi / 2, rng.uniform(0, np.pi)])
    cos, sin = np.array([np.cos(angle), np.sin(angle)]) * picture.shape[1] / (share * span)
    return _sample(picture, uv, [[cos, sin, picture.shape[1] / 2], [sin, -cos, picture.shape[0] / 2]])


def _scan(rng: Generator, texture: Floats) -> Floats:
    kind = rng.random()
    if kind < 0.35:
        return (luma(texture)[..., None] + 0.1) ** 0.3 * (colour(rng, *DARK) if kind < 0.22 else colour(rng, 0.4))
    brightened = texture * np.float32(min(1.4, 0.92 / (np.quantile(texture[::8, ::8], 0.99) + 0.01)))
    return brightened[..., rng.permutation(3)] if kind < 0.6 else brightened


def albedo(rng: Generator, library: Library, part: Part, uv: Floats, span: float) -> Floats:
    """A part's linear colour at each of the (H, W, 2) texture coordinates. The camera sees about `span` across."""
    if part.texture:
        texture = _scan(rng, read_small(part.texture, SIDE))
        colours = _sample(texture, uv, [[texture.shape[1], 0, -0.5], [0, texture.shape[0], -0.5]])
    elif part.stuff is Stuff.CLOTH:
        scale = SIDE / 2 / REACH
        colours = _sample(_garment(rng, library), uv, [[scale, 0, SIDE / 2], [0, -scale, SIDE / 2]])
    elif part.stuff is Stuff.PAINT:
        colours = np.broadcast_to(_any_colour(rng), (*uv.shape[:2], 3))
    else:
        colours = _backdrop(rng, library, part.stuff, uv, span)
        if rng.random() < (0.1 if part.stuff is Stuff.WALL else 0.3):
            angle = rng.choice([rng.integers(4) * np.pi / 2, rng.uniform(0, 2 * np.pi)])
            beyond = uv[..., 0] * np.cos(angle) + uv[..., 1] * np.sin(angle) > rng.uniform(0, 0.35) * span
            second = _backdrop(rng, library, part.stuff, uv, span) * np.float32(rng.uniform(0.5, 1))
            colours = np.where(beyond[..., None], second, colours)
    return cv2.pow(np.clip(colours, 0.04, 0.97), GAMMA)
