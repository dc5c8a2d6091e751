"""Knowing a photo by its pixels, whatever its file is called and however it is tagged."""

import base64
from dataclasses import dataclass
from typing import Self

import cv2
import numpy as np
import xxhash

from softshadow_plugin.core.arrays import Floats, from_floats, to_floats
from softshadow_plugin.core.digest import text_digest
from softshadow_plugin.core.files.metadata.exif import Exif
from softshadow_plugin.core.photo import Photo

CELLS = 48
"""The side of the grid on which a photo's detail is hashed."""
SAMPLES_A_CELL = 8
"""Along each side. More would only cost time."""
LEAST_DETAIL = 0.25 / 255
"""A cell that differs less than this from its neighbours is flat: saving the photo again could flip its sign."""
LEAST_AGREEMENT = 0.9
"""The share of distinct cells whose sign a retouch leaves alone. Unrelated photos agree on about half."""
LEAST_AGREEMENT_OF_ONE_SHOT = 0.7
"""The same where more speaks for one shot, such as the moment that the camera gives."""
TONE_CELLS = 12
"""The side of the grid of mean colours."""
TONE_TOLERANCE = 5
"""Levels by which a cell may miss the tone curve between two photos, and not count as painted over."""
MOST_PAINTED = 0.08
"""The share of cells that a retouch may paint over. More is another shot from the same tripod."""
MOST_COLOUR_SHIFT = 0.03
"""Of a channel's share of the mean colour. More is the same article in another colour."""

_MOMENT_TAGS = (36867, 37521, 42016)
"""EXIF's DateTimeOriginal, SubSecTimeOriginal and ImageUniqueID."""


def pixel_digest(photo: Photo) -> str:
    digest = xxhash.xxh3_128(f"{photo.pixels.shape} {photo.pixels.dtype.name}".encode())
    for samples in (photo.pixels, photo.alpha):
        if samples is not None:
            digest.update(np.ascontiguousarray(samples).data)
    return digest.hexdigest()


@dataclass(frozen=True, slots=True)
class Identity:
    pixels: str
    """A digest of the upright pixels."""
    moment: str
    """A digest of when the camera says that it took the photo, or empty."""
    tones: str
    """The mean colours of a coarse grid, in base64."""
    detail: str
    """A perceptual hash in base64. Two bits a cell: the sign of its detail, and whether that is distinct."""
    diagonal: str = ""
    """The same of the diagonal detail alone, which leaves out what pages share: lines of text, margins and rules."""
    timed: bool = False
    """Whether the moment has a fraction of a second, so that no other shot of a burst has it."""

    @classmethod
    def of(cls, photo: Photo) -> Self:
        down, across = (max(1, side // (CELLS * SAMPLES_A_CELL)) for side in photo.pixels.shape[:2])
        samples = to_floats(photo.pixels[::down, ::across])
        cells = np.atleast_3d(cv2.resize(samples, (CELLS, CELLS), interpolation=cv2.INTER_AREA))
        coarse = np.atleast_3d(cv2.resize(cells, (TONE_CELLS, TONE_CELLS), interpolation=cv2.INTER_AREA))
        tones = from_floats(coarse.repeat(3 // coarse.shape[2], 2), np.uint8)
        grey = cells.mean(2)
        along_rows = grey - cv2.blur(grey, (3, 1))
        camera = Exif.parse(photo.metadata.exif).camera
        moment = [camera[tag].data.strip(b"\0 ") if tag in camera else b"" for tag in _MOMENT_TAGS]
        return cls(
            pixel_digest(photo),
            text_digest(*moment) if moment[0].strip(b"0: ") else "",
            base64.b64encode(tones.tobytes()).decode(),
            _hash(grey - cv2.blur(grey, (3, 3))),
            _hash(along_rows - cv2.blur(along_rows, (1, 3))),
            all(part.strip(b"0: ") for part in moment[:2]),
        )

    def is_surely(self, other: "Identity") -> bool:
        """Whether they are one shot beyond doubt. No likeness proves that: two screenshots can differ by a digit."""
        return self.pixels == other.pixels or (self.timed and self.moment == other.moment and self.resembles(other))

    def resembles(self, other: "Identity") -> bool:
        """Whether one looks like the other, tagged or retouched."""
        if self.pixels == other.pixels:
            return True
        if self.diagonal and other.diagonal:
            agreement, counted = _compared(self.diagonal, other.diagonal)
            if counted >= CELLS and agreement < LEAST_AGREEMENT_OF_ONE_SHOT:
                return False
        if self.moment and other.moment:
            return self.could_have_become(other)
        return self._agreement(other) >= LEAST_AGREEMENT and _one_curve_apart(self._tones(), other._tones())

    def could_have_become(self, result: "Identity", least_agreement: float = LEAST_AGREEMENT_OF_ONE_SHOT) -> bool:
        """Whether that could be a result of this photo: its detail in another light, perhaps without its metadata."""
        if self.pixels == result.pixels:
            return True
        return result.moment in ("", self.moment) and self._agreement(result) >= least_agreement

    def _agreement(self, other: "Identity") -> float:
        agreement, counted = _compared(self.detail, other.detail)
        # A few edges on a flat ground say too little.
        return agreement if counted >= CELLS * CELLS / 8 else 0

    def _tones(self) -> Floats:
        return np.frombuffer(base64.b64decode(self.tones), np.uint8).reshape(-1, 3).astype(np.float32)


def _hash(detail: Floats) -> str:
    distinct = np.abs(detail) > max(float(np.median(np.abs(detail))), LEAST_DETAIL)
    return base64.b64encode(np.packbits([detail > 0, distinct]).tobytes()).decode()


def _compared(*hashes: str) -> tuple[float, int]:
    """Of the cells that are distinct in either hash, the share whose signs agree, and their number."""
    (signs, distinct), (other_signs, other_distinct) = (
        np.unpackbits(np.frombuffer(base64.b64decode(each), np.uint8)).reshape(2, -1).astype(bool) for each in hashes
    )
    agree = (signs == other_signs)[distinct | other_distinct]
    return float(agree.sum() / max(agree.size, 1)), agree.size


def _one_curve_apart(before: Floats, after: Floats) -> bool:
    """Whether a tone curve for each channel turns nearly all the colours `before` into those `after`."""
    shares = [(colours.sum(0) + 1) / (colours.sum() + 3) for colours in (before, after)]
    if np.abs(shares[0] - shares[1]).max() > MOST_COLOUR_SHIFT:
        return False
    painted = np.zeros(len(before), bool)
    for old, new in zip(before.T, after.T, strict=True):
        # Both ways round, since a curve that is flat explains away a shadow that only one of them has.
        painted |= (_curve_misses(old, new) > TONE_TOLERANCE) | (_curve_misses(new, old) > TONE_TOLERANCE)
    return bool(painted.mean() <= MOST_PAINTED)


def _curve_misses(given: Floats, wanted: Floats) -> Floats:
    """The residuals of a parabola, fitted by reweighted least squares so that a painted patch stands out."""
    powers, misses = np.vander(given / 255, 3), np.abs(wanted - given - np.median(wanted - given))
    for _ in range(4):
        weights = 1 / (1 + misses)
        misses = np.abs(powers @ np.linalg.lstsq(powers * weights[:, None], wanted * weights)[0] - wanted)
    return misses
