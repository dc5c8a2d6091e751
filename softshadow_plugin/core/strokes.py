"""Brush strokes as maps."""

import math
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Self

import cv2
import numpy as np

from softshadow_plugin.core.arrays import Floats
from softshadow_plugin.core.edit import Stroke


def coverage(stroke: Stroke, shape: tuple[int, ...], done: int = 0) -> Floats:
    """(H, W) in 0..1: how much of each pixel the stroke takes after `done` points. Crossing itself adds nothing."""
    height, width = shape
    cover = np.zeros(shape, np.float32)
    reach = stroke.radius * max(shape)
    dabs = [(x * width - 0.5, y * height - 0.5, reach * pressure) for x, y, pressure in stroke.points]
    for (x0, y0, r0), (x1, y1, r1) in pairwise([dabs[0], *dabs][done:]):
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
        share = np.clip(inside / (radius * (1 - stroke.hardness) + 1), 0, 1)
        np.maximum(patch, share * share * (3 - 2 * share) * np.float32(stroke.flow), out=patch)
    return cover


@dataclass(frozen=True, eq=False)
class Paint:
    """What a run of strokes comes to, as two (H, W) maps in 0..1. A later stroke wins over an earlier one."""

    strokes: tuple[Stroke, ...]
    added: Floats
    erased: Floats
    last: Floats | None = None
    """The last stroke's coverage, so that it can grow without being drawn again."""

    @classmethod
    def blank(cls, shape: tuple[int, ...]) -> Self:
        return cls((), np.zeros(shape, np.float32), np.zeros(shape, np.float32))

    def repainted(self, strokes: tuple[Stroke, ...], earlier: "Paint | None" = None) -> Self:
        """The paint of `strokes`, drawing only those that this one lacks, and only what `earlier` lacks of each."""
        if strokes == self.strokes:
            return self
        start = self if strokes[: len(self.strokes)] == self.strokes else self.blank(self.added.shape)
        added, erased, cover = start.added.copy(), start.erased.copy(), None
        for stroke in strokes[len(start.strokes) :]:
            cover = (earlier or self)._continued(stroke)
            left, top, width, height = cv2.boundingRect((cover > 0).view(np.uint8))
            part = np.s_[top : top + height, left : left + width]
            spared = 1 - cover[part]
            grows, fades = (erased, added) if stroke.erase else (added, erased)
            grows[part] = 1 - (1 - grows[part]) * spared
            fades[part] *= spared
        return type(self)(strokes, added, erased, cover)

    def _continued(self, stroke: Stroke) -> Floats:
        if self.last is not None:
            done = len(self.strokes[-1].points)
            if replace(stroke, points=stroke.points[:done]) == self.strokes[-1]:
                return np.maximum(self.last, coverage(stroke, self.last.shape, done))
        return coverage(stroke, self.added.shape)
