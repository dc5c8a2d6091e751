"""The quality at which a result is about as large as its original, for formats that do not record one."""

import io
import math
from collections.abc import Callable
from typing import BinaryIO

import numpy as np

from softshadow_plugin.core.arrays import Pixels
from softshadow_plugin.core.photo import Encoding, Photo

Encoder = Callable[[Photo, int, BinaryIO], object]
"""Writes a photo at a quality."""

# Shares of the original's size. The aim is above 1, so that coding a second time adds no visible loss.
_LEAST, _AIM, _MOST = 0.75, 1.25, 1.38
_LOWEST_QUALITY, _HIGHEST_QUALITY = 20, 98
_FIRST_SLOPE = 0.04
"""A guess at how much the logarithm of the size grows with each step of quality."""
_MOST_TRIALS = 5
_PATCH_SIDE, _PATCHES_A_SIDE = 64, 8


def choose_quality(photo: Photo, encoding: Encoding, usual: int, encode: Encoder) -> int:
    """The user's choice; else `usual`, unless the result would then be far from the original's size."""
    if encoding.quality or not encoding.bytes_per_pixel:
        return encoding.quality or usual
    sample = sample_of(photo)
    budget = encoding.bytes_per_pixel * math.prod(sample.size)
    low, high, quality, slope = _LOWEST_QUALITY, _HIGHEST_QUALITY, usual, _FIRST_SLOPE
    previous: tuple[int, float] | None = None
    for _ in range(_MOST_TRIALS):
        encode(sample, quality, coded := io.BytesIO())
        share = len(coded.getvalue()) / budget
        if share > _MOST:
            high = max(low, quality - 1)
        elif share < (_LEAST if quality >= usual else _AIM - 0.1):
            low = quality
        else:
            break
        if previous:
            slope = max(math.log(share / previous[1]) / (quality - previous[0]), _FIRST_SLOPE / 10)
        previous = quality, share
        quality = min(max(round(quality + math.log(_AIM / share) / slope), low), high)
        if quality == previous[0]:
            break
    return quality


def sample_of(photo: Photo) -> Photo:
    """Patches from all over a large photo, which code at about its rate. A small photo is its own sample."""
    if math.prod(photo.size) <= 2 * (_PATCH_SIDE * _PATCHES_A_SIDE) ** 2:
        return Photo(photo.pixels, photo.alpha)
    columns, rows = map(_patch_lines, photo.size)

    def patches(samples: Pixels) -> Pixels:
        return np.ascontiguousarray(samples[np.ix_(rows, columns)])

    return Photo(patches(photo.pixels), None if photo.alpha is None else patches(photo.alpha))


def _patch_lines(length: int) -> Pixels:
    """Patches start at multiples of their side, so that they keep to the original's blocks."""
    places = length // _PATCH_SIDE
    if places <= _PATCHES_A_SIDE:
        return np.arange(length)
    starts = ((np.arange(_PATCHES_A_SIDE) + 0.5) * places / _PATCHES_A_SIDE).astype(int) * _PATCH_SIDE
    return (starts[:, None] + np.arange(_PATCH_SIDE)).ravel()
