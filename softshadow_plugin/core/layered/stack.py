"""A photo under its Colour Dodge layer, as an editor sees them."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import cv2
import numpy as np
from numpy.typing import DTypeLike

from softshadow_plugin.core.arrays import Floats, Pixels, from_floats, to_floats, white
from softshadow_plugin.core.colour import ColourSpace
from softshadow_plugin.core.photo import Photo

PHOTO_NAME = "Photo"
LAYER_NAME = "Remove Shadow"
_STRIP_PIXELS = 1 << 16
_TINY = np.float32(1e-6)


def within_white(layer: Pixels, pixels: Pixels) -> Pixels:
    """The layer, held back where it would take integer pixels past white.

    Krita clips before it applies the opacity and GIMP after, so only then do they agree at every opacity.
    """
    if pixels.dtype.kind == "f":
        return layer
    room = cv2.bitwise_not(pixels)
    return cv2.min(layer, room, dst=room).reshape(pixels.shape)


@dataclass(frozen=True, eq=False)
class Stack:
    photo: Photo
    layer: Pixels
    opacity: float

    def converted(self, dtype: DTypeLike, colour: ColourSpace, *, opaque: bool = False) -> "Stack":
        """The same picture at an integer depth and in a space with as many channels, fit for any editor.

        With `opaque`, the opacity is worked into the layer.
        """
        photo, share = self.photo, self.opacity if opaque else 1
        if photo.pixels.dtype == dtype and photo.colour == colour and share == 1:
            return replace(self, layer=within_white(self.layer, photo.pixels))
        pixels, layer = np.empty_like(photo.pixels, dtype), np.zeros_like(photo.pixels, dtype)
        for rows in self._strips():
            before = np.nan_to_num(to_floats(photo.pixels[rows]))
            pixels[rows] = from_floats(photo.colour.convert(before, colour), dtype)
            if self.layer[rows].any():
                # Dodge works on stored values, so the layer is worked out afresh from the converted photo and result.
                after = photo.colour.convert(self._mixed(before, rows, share), colour)
                fresh = from_floats(1 - (to_floats(pixels[rows]) + _TINY) / (after + _TINY), dtype)
                layer[rows] = fresh * self.layer[rows].any(2, keepdims=True)
        alpha = None if photo.alpha is None else from_floats(to_floats(photo.alpha), dtype)
        return Stack(replace(photo, pixels=pixels, alpha=alpha, colour=colour), layer, 1 if opaque else self.opacity)

    def merged(self) -> Pixels:
        """What an editor shows."""
        merged = self.photo.pixels.copy()
        for rows in self._strips():
            if self.layer[rows].any():
                merged[rows] = from_floats(self._mixed(to_floats(merged[rows]), rows, self.opacity), merged.dtype)
        return merged

    def soft_edges(self) -> Pixels | None:
        """(H, W) booleans: where the layer changes partly transparent pixels. None if it changes none."""
        alpha = self.photo.alpha
        if alpha is None:
            return None
        soft = (alpha > 0) & (alpha < white(alpha.dtype))
        soft[soft] = self.layer[soft].any(1)
        return soft if soft.any() else None

    def _strips(self) -> Iterator[slice]:
        width, height = self.photo.size
        rows = max(1, _STRIP_PIXELS // width)
        return (slice(top, top + rows) for top in range(0, height, rows))

    def _mixed(self, before: Floats, rows: slice, share: float) -> Floats:
        after = np.minimum(before / np.maximum(1 - to_floats(self.layer[rows]), _TINY), 1)
        return before + np.float32(share) * (after - before)
