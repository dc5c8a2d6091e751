"""The scores of a set's pictures, and their means."""

from dataclasses import dataclass
from statistics import fmean
from typing import Any

import numpy as np

from softshadow_plugin.core.arrays import Floats, Pixels, from_floats
from softshadow_plugin.core.maps import resized

THUMBNAIL = 240


@dataclass(frozen=True)
class Scored:
    name: str
    scores: dict[str, float]
    thumbnails: list[Pixels]
    """Before, after, the soft mask, and the truth if there is one."""
    merit: float
    """Higher is better. It orders the contact sheet."""
    group: str = ""
    dull: bool = False
    """Rightly left alone, in a set that has more telling pictures for the contact sheet."""


@dataclass(frozen=True)
class Outcome:
    pictures: list[Scored]

    @property
    def counts(self) -> dict[str, int]:
        """How many pictures have each score."""
        return {key: len(values) for key, values in self._columns().items()}

    @property
    def means(self) -> dict[str, float]:
        """Each score's mean over the pictures that have it."""
        return {key: fmean(values) for key, values in self._columns().items()}

    @property
    def groups(self) -> dict[str, "Outcome"]:
        names = dict.fromkeys(picture.group for picture in self.pictures if picture.group)
        return {name: Outcome([p for p in self.pictures if p.group == name]) for name in names}

    def to_dict(self) -> dict[str, Any]:
        return {
            "version": 1,
            "means": self.means,
            "counts": self.counts,
            "groups": {name: {"means": group.means, "counts": group.counts} for name, group in self.groups.items()},
            "pictures": {picture.name: picture.scores for picture in self.pictures},
        }

    def _columns(self) -> dict[str, list[float]]:
        columns: dict[str, list[float]] = {}
        for picture in self.pictures:
            for key, value in picture.scores.items():
                columns.setdefault(key, []).append(value)
        return columns


def thumbnail(picture: Floats) -> Pixels:
    shape = tuple(max(side * THUMBNAIL // max(picture.shape[:2]), 1) for side in picture.shape[:2])
    return from_floats(resized(picture, shape), np.uint8)
