"""Brush strokes as maps."""

import math
from dataclasses import dataclass
from itertools import pairwise
from typing import Self

import numpy as np

from softshadow_plugin.core.arrays import Floats
from softshadow_plugin.core.edit import Stroke


def coverage(stroke: Stroke, shape: tuple[int, ...]) -> Floats:
    """(H, W) in 0..1: how much of each pixel the stroke takes. Crossing itself adds nothing."""
    height, width = shape
    cover = np.zeros(shape, np.float32)
    reach = stroke.radius * max(shape)
    dabs = [(x * width - 0.5, y * height - 0.5, reach * pressure) for x, y, pressure in stroke.points]
    for (x0, y0, r0), (x1, y1, r1) in pairwise([dabs[0], *dabs]):
        margin = max(r0, r1) + 1
        left, right = max(math.floor(min(x0, x1) - margin), 0), min(math.ceil(max(x0, x1) + margin), width)
        top, bottom = max(math.floor(min(y0, y1) - margin), 0), min(math.ceil(max(y0, y1) + margin), height)
        if left >= right or top >= bottom:
            continue
        x = np.arange(left, right, dtype=np.float32) - np.float32(x0)
        y = np.arange(top, bottom, dtype=np.float32)[:, None] - np.float32(y0)
        dx, dy = x1 - x0, y1 - y0
        along = np.clip((x * dx + y * dy) / max(dx * dx + dy * dy, 1e-9), 0, 1)
        radius = r0 + along * (r1 - r0)
        inside = radius + 0.5 - np.sqrt((x - along * dx) ** 2 + (y - along * dy) ** 2)
        patch = cover[top:bottom, left:right]
        np.maximum(patch, np.minimum(inside / (radius * (1 - stroke.hardness) + 1), 1), out=patch)
    return cover * cover * (3 - 2 * cover) * np.float32(stroke.flow)


@dataclass(frozen=True, eq=False)
class Paint:
    """What a run of strokes comes to, as two (H, W) maps in 0..1. A later stroke wins over an earlier one."""

    strokes: tuple[Stroke, ...]
    added: Floats
    erased: Floats

    @classmethod
    def blank(cls, shape: tuple[int, ...]) -> Self:
        return cls((), np.zeros(shape, np.float32), np.zeros(shape, np.float32))

    def repainted(self, strokes: tuple[Stroke, ...]) -> Self:
        """The paint of `strokes`, drawing only those that this one lacks."""
        start = self if strokes[: len(self.strokes)] == self.strokes else self.blank(self.added.shape)
        added, erased = start.added, start.erased
        for stroke in strokes[len(start.strokes) :]:
            spared = 1 - coverage(stroke, added.shape)
            if stroke.erase:
                added, erased = added * spared, 1 - (1 - erased) * spared
            else:
                added, erased = 1 - (1 - added) * spared, erased * spared
        return type(self)(strokes, added, erased)
