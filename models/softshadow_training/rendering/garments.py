"""Wrinkled cloth as height fields over the xy plane: garments, about 2 long with the neck towards +y, and bedding."""

from dataclasses import replace

import cv2
import numpy as np
from numpy.random import Generator

from softshadow_plugin.core.arrays import Floats
from softshadow_training.data.pictures import blur, noise
from softshadow_training.rendering.meshes import Mesh, grid, join, limb, tube

CELLS = 224
REACH = 1.25
"""Half the side of the square that a garment's grid covers."""
SHOULDER = 0.9
Outline = list[tuple[float, float]]


def _top(rng: Generator, hem: tuple[float, float], waist: float, chest: float) -> Outline:
    """The right half of a shirt or a dress, clockwise from the neck."""
    neck = [(0, SHOULDER - rng.uniform(0, 0.15)), (0.12, SHOULDER - 0.02), (0.17, SHOULDER + 0.04)]
    body = [(chest, 0.4), (waist, 0.05), hem, (hem[0] / 2, hem[1] - 0.04), (0, hem[1] - rng.uniform(0.02, 0.1))]
    length, droop = rng.choice([0, 0.35, 0.45, 0.9, 1.2]), rng.uniform(0.6, 1.3)
    if not length:
        return [*neck, (chest - 0.1, SHOULDER), (chest - 0.1, 0.55), *body]
    droop = max(droop, 1.1) if length > 0.5 else droop
    x, y = chest + length * np.cos(droop), 0.8 - length * np.sin(droop)
    cuff = 0.17 if length > 0.5 else 0.27
    return [
        *neck,
        (chest + 0.04, 0.8),
        (x + 0.06, y),
        (x + 0.06 - cuff * np.sin(droop), y - cuff * np.cos(droop)),
        *body,
    ]


def _outline(rng: Generator) -> Outline:
    kind, width = rng.random(), rng.uniform(0.36, 0.56)
    if kind < 0.5:
        return _top(rng, (width * rng.uniform(0.95, 1.15), -rng.uniform(0.5, 0.85)), width * rng.uniform(0.9, 1), width)
    if kind < 0.66:
        return _top(rng, (rng.uniform(0.4, 0.8), -1), width * 0.62, width * 0.75)
    waistband = [(0, SHOULDER - 0.04), (width * 0.8, SHOULDER - 0.02), (width, 0.45)]
    if kind < 0.75:
        hem = -rng.uniform(0.1, 0.8)
        return [*waistband, (width * rng.uniform(1, 1.8), hem), (0, hem - 0.1)]
    hem, inner = rng.choice([-1.05, -1, -0.25]), rng.uniform(0.05, 0.3)
    return [*waistband, (inner + width * rng.uniform(0.5, 0.9), hem), (inner, hem - 0.04), (0, rng.uniform(0.15, 0.35))]


def _wrinkles(rng: Generator, hanging: bool) -> Floats:
    """Long soft folds, which run downwards in hanging cloth, and patches of short sharp creases."""
    height = np.zeros((CELLS, CELLS), np.float32)
    rows, columns = np.indices(height.shape, np.float32)
    for across, depth in ((14, 0.03), (24, 0.009), (40, 0.004), (56, 0.002)):
        angle = rng.normal(0, 0.12) if hanging and across < 30 else rng.uniform(0, np.pi)
        u = (columns * np.cos(angle) + rows * np.sin(angle) + 3 * noise(rng, CELLS, 6)) / CELLS
        v = (rows * np.cos(angle) - columns * np.sin(angle)) / CELLS
        field = noise(rng, 512, 64)
        x, y = (u * across * 8).astype(np.float32), (v * across * rng.uniform(1, 2.5)).astype(np.float32)
        ridges = np.exp(-np.abs(cv2.remap(field, x, y, cv2.INTER_CUBIC, borderMode=cv2.BORDER_REFLECT)) * 1.5)
        height += depth * 2 * ridges * np.clip(0.6 + 0.5 * noise(rng, CELLS, 5), 0, 1.5)
    return blur(height, 0.7) * np.float32(rng.uniform(0.6, 1.7) * (1.3 if hanging else 1))


def garment(rng: Generator, hanging: bool) -> Mesh:
    half = np.array(_outline(rng))
    outline = np.concatenate([half, half[::-1] * [-1, 1] + rng.normal(0, 0.015, half.shape)])
    step = 2 * REACH / (CELLS - 1)
    drawn = np.zeros((CELLS, CELLS), np.uint8)
    cv2.fillPoly(drawn, [((outline + REACH) / step * 16).astype(np.int32)], 255, cv2.LINE_AA, 4)
    inside = blur(drawn / np.float32(255), 1.3) - 0.5
    rows, columns = np.indices(inside.shape, np.float32)
    # Corners outside the outline step onto it, so that the hem is smooth and not a staircase.
    down, right = np.gradient(inside)
    pull = np.minimum(-np.minimum(inside, 0) / (down**2 + right**2 + 1e-4), 5)
    flat = np.dstack([columns + pull * right, rows + pull * down]) * step - REACH
    depth = blur(cv2.distanceTransform((inside > 0).astype(np.uint8), cv2.DIST_L2, 5), 1.5) * step
    wrinkles = _wrinkles(rng, hanging)
    height = rng.uniform(0.015, 0.08) * (1 - np.exp(-depth / 0.05)) + wrinkles * (
        1 if hanging else np.minimum(0.3 + depth * 6, 1)
    )
    sway = np.dstack([noise(rng, CELLS, 6) * 0.018 + noise(rng, CELLS, 18) * 0.005 + wrinkles * 0.25 for _ in "xy"])
    return replace(grid(np.dstack([flat + sway, height]), inside > 0), uv=flat.reshape(-1, 2).astype(np.float32))


def bedding(rng: Generator) -> Mesh:
    """A creased sheet just below z = 0."""
    y, x = np.meshgrid(*[np.linspace(-2.6, 2.6, CELLS)] * 2, indexing="ij")
    height = _wrinkles(rng, False) * 0.7
    return grid(np.dstack([x, y, height - np.quantile(height, 0.98)]))


def hanger(rng: Generator) -> Mesh:
    angle = np.linspace(-np.pi / 2, np.pi * 1.1, 14)
    hook = np.stack([0.06 * np.cos(angle), SHOULDER + 0.26 + 0.06 * np.sin(angle), 0 * angle], 1)
    neck, half = [0, SHOULDER + 0.09, 0], rng.uniform(0.33, 0.45)
    arms = limb([[-half, SHOULDER - 0.1, 0], neck, [half, SHOULDER - 0.1, 0]], rng.uniform(0.008, 0.03))
    return join([arms, tube([neck, *hook], rng.uniform(0.006, 0.013))])
