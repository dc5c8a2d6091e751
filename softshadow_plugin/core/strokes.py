"""Brush strokes as maps, at any resolution."""

import math

import cv2
import numpy as np

from softshadow_plugin.core.arrays import Floats
from softshadow_plugin.core.edit import Stroke
from softshadow_plugin.core.maps import ceil_div

Extent = tuple[float, float, float, float]
"""Left, top, right and bottom, in pixels of the photo."""

SAMPLES_ACROSS_FEATHER, SAMPLES_ACROSS_RADIUS = 12, 100
"""A wide stroke is drawn no finer than one of these needs, and enlarged."""


def extent(stroke: Stroke, size: tuple[int, int]) -> Extent:
    """All that the stroke can touch in a photo of `size`. It may overhang."""
    xs, ys, _ = zip(*stroke.points, strict=True)
    reach, (width, height) = stroke.radius * max(size) + 1, size
    return min(xs) * width - reach, min(ys) * height - reach, max(xs) * width + reach, max(ys) * height + reach


def coverage(stroke: Stroke, size: tuple[int, int], part: Extent, shape: tuple[int, ...], done: int = 0) -> Floats:
    """(H, W) in 0..1 over `part` of a photo of `size`: how much of each sample the stroke takes after `done` points.

    Crossing itself adds nothing.
    """
    (left, top, right, bottom), (height, width) = part, shape[:2]
    across, down = (right - left) / width, (bottom - top) / height
    radius = stroke.radius * max(size)
    pitch = max(radius * (1 - stroke.hardness) / SAMPLES_ACROSS_FEATHER, radius / SAMPLES_ACROSS_RADIUS)
    step = max(int(pitch / max(across, down)), 1)
    margin = int(step > 1)
    xs = left + (np.arange(-margin, ceil_div(width, step) + margin, dtype=np.float32) + 0.5) * np.float32(across * step)
    ys = top + (np.arange(-margin, ceil_div(height, step) + margin, dtype=np.float32) + 0.5) * np.float32(down * step)
    dabs = np.array(stroke.points[max(done - 1, 0) :]) * (*size, radius)
    cover = _drawn(dabs, xs, ys, stroke.hardness, step * max(across, down)) * np.float32(stroke.flow)
    if step == 1:
        return cover
    return cv2.resize(cover, None, fx=step, fy=step)[step : step + height, step : step + width]


def _drawn(dabs: Floats, xs: Floats, ys: Floats, hardness: float, pitch: float) -> Floats:
    """`dabs` is (N, 3): x, y and radius, joined by tapered lines. Edges are antialiased over `pitch`."""
    cover = np.zeros((len(ys), len(xs)), np.float32)
    starts, ends = (dabs[:-1], dabs[1:]) if len(dabs) > 1 else (dabs, dabs)
    reach = np.maximum(starts, ends)[:, 2:] + pitch
    low, high = np.minimum(starts, ends) - reach, np.maximum(starts, ends) + reach
    lefts, rights = xs.searchsorted(low[:, 0]), xs.searchsorted(high[:, 0])
    tops, bottoms = ys.searchsorted(low[:, 1]), ys.searchsorted(high[:, 1])
    for at in np.flatnonzero((lefts < rights) & (tops < bottoms)):
        (x0, y0, r0), (x1, y1, r1) = starts[at].tolist(), ends[at].tolist()
        rows, columns = slice(tops[at], bottoms[at]), slice(lefts[at], rights[at])
        x, y, dx, dy = xs[columns] - x0, ys[rows, None] - y0, x1 - x0, y1 - y0
        along = np.clip((x * dx + y * dy) / max(math.hypot(dx, dy) ** 2, 1e-9), 0, 1)
        radius = r0 + along * (r1 - r0)
        inside = radius + pitch / 2 - np.sqrt((x - along * dx) ** 2 + (y - along * dy) ** 2)
        np.maximum(cover[rows, columns], inside / (radius * (1 - hardness) + pitch), out=cover[rows, columns])
    np.minimum(cover, 1, out=cover)
    return cover * cover * (3 - 2 * cover)
