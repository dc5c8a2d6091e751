"""One photo, encoded once, and given to the engine in each of the ways that are scored."""

from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np

from softshadow_plugin.core.arrays import Floats, Pixels, to_floats
from softshadow_plugin.core.edit import Edit
from softshadow_plugin.core.photo import Photo
from softshadow_plugin.engine.render.relight import Relight
from softshadow_plugin.engine.runtime.networks import Networks
from softshadow_plugin.engine.session import Session
from softshadow_training.evaluation import metrics
from softshadow_training.evaluation.outcome import thumbnail

LEFT_ALONE = 0.01
"""The share of its pixels that may move in a photo that counts as left alone."""


def srgb(photo: Photo) -> Floats:
    return np.ascontiguousarray(photo.colour.to_srgb(to_floats(photo.pixels)))


class Trial:
    def __init__(self, photo: Photo, networks: Networks, edit: Edit) -> None:
        self.before = srgb(photo)
        self._session, self._edit = Session(photo, networks), edit
        self._results: dict[Relight, Floats] = {}

    @cached_property
    def alone(self) -> Relight:
        """Given by itself, with no prompt."""
        return self._session.relight(self._edit)

    @cached_property
    def in_album(self) -> Relight:
        return self._session.relight(self._edit, in_album=True)

    def prompted(self, **prompts: Any) -> Relight:
        return self._session.relight(replace(self._edit, **prompts))

    def after(self, relight: Relight) -> Floats:
        if relight not in self._results:
            self._results[relight] = self.before if relight.unchanged else srgb(relight.result())
        return self._results[relight]

    def restraint(self, in_album: bool) -> dict[str, float]:
        """The scores of a photo that should not change. An album leaves a doubtful photo as it is."""
        relight, prefix = (self.in_album, "album/") if in_album else (self.alone, "")
        spared = relight.unchanged or (in_album and relight.doubtful)
        moved = 0.0 if spared else metrics.moved_share(self.after(relight), self.before)
        return {f"{prefix}moved": moved, f"{prefix}left_alone": float(moved < LEFT_ALONE)}

    def thumbnails(self, relight: Relight, *truths: Floats) -> list[Pixels]:
        return [thumbnail(picture) for picture in (self.before, self.after(relight), relight.soft_mask, *truths)]
