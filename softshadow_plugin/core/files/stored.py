"""A picture as its file stores it, and the way from there to an upright photo."""

from dataclasses import dataclass, field, replace

import cv2
import numpy as np

from softshadow_plugin.core.arrays import Pixels
from softshadow_plugin.core.colour import ColourSpace
from softshadow_plugin.core.photo import Encoding, Metadata, Photo

MAX_PIXELS = 260_000_000


class Refusal(Exception):
    """Why a file cannot be read or written. The caller adds the file's name."""


def check_size(width: int, height: int) -> None:
    if width * height > MAX_PIXELS:
        raise Refusal(f"{width} x {height} pixels is over the limit of {MAX_PIXELS // 10**6} megapixels")


@dataclass
class Stored:
    """What every decoder returns."""

    samples: Pixels
    """(H, W, C): grey or RGB, and then alpha if there is any."""
    profile: bytes | None = None
    orientation: int = 1
    metadata: Metadata = field(default_factory=Metadata)
    encoding: Encoding = field(default_factory=Encoding)
    notes: list[str] = field(default_factory=list)

    def upright(self) -> Photo:
        samples = _turn(self.samples, self.orientation)
        channels = 3 if samples.shape[2] >= 3 else 1
        alpha = np.ascontiguousarray(samples[..., channels]) if samples.shape[2] > channels else None
        metadata = self.metadata
        if self.orientation >= 5 and metadata.dpi:
            metadata = replace(metadata, dpi=(metadata.dpi[1], metadata.dpi[0]))
        # ICC says that a profile for another number of channels is to be ignored.
        fits = self.profile is not None and self.profile[16:20] == (b"RGB " if channels == 3 else b"GRAY")
        colour = ColourSpace(self.profile if fits else None, channels)
        return Photo(np.ascontiguousarray(samples[..., :channels]), alpha, colour, metadata)


def _turn(samples: Pixels, orientation: int) -> Pixels:
    if not 2 <= orientation <= 8:
        return samples
    turned = cv2.transpose(samples) if orientation >= 5 else samples.copy()
    flip = {2: 1, 3: -1, 4: 0, 6: 1, 7: -1, 8: 0}.get(orientation)
    if flip is not None:
        cv2.flip(turned, flip, turned)
    return turned.reshape(*turned.shape[:2], samples.shape[2])
