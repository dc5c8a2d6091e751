"""LG-ShadowNet's samples, from folders of pictures with shadows and of unrelated ones without."""

from pathlib import Path

import numpy as np
from numpy.random import Generator

from softshadow_models.checkpoint import ModelInfo
from softshadow_plugin.core.arrays import Floats
from softshadow_training.data.catalogue import Catalogue
from softshadow_training.data.lighting import darken, transmission
from softshadow_training.data.outlines import outline, soften
from softshadow_training.data.pictures import crop, noise, read_small, resize
from softshadow_training.data.plain import Shots
from softshadow_training.data.stream import Stream, channel_first, in_turn
from softshadow_training.errors import TrainingError
from softshadow_training.recipe import Recipe

MARGIN = 448 / 400
"""How much larger than its crop a picture is made, in the paper."""
CAST = "cast"
"""The stage, not in the paper, whose shadows are drawn on the shadow-free pictures."""
CAST_SHARE, CAST_PATCHWORK = 0.75, 0.6
OUTLINE_SIDE = 128


class Unpaired(Stream[Shots[Floats]]):
    """For training, a picture with shadows and an unrelated one without. For validation, one picture twice."""

    KINDS = ("shadow", "free")

    def __init__(self, recipe: Recipe, info: ModelInfo, validation: bool = False) -> None:
        super().__init__(recipe, info, validation)
        self.domains = [[each for each in self.catalogues if each.source.kind == kind] for kind in self.KINDS]
        if not all(self.domains):
            raise TrainingError(f"{info.architecture} needs a source of kind shadow and one of kind free")

    def __getitem__(self, index: int) -> Shots[Floats]:
        if self.stage == CAST:
            return self.draw(in_turn(self.domains[1], index), 2 * index)
        shadow, free = (self.draw(in_turn(d, index), 2 * index + n) for n, d in enumerate(self.domains))
        return shadow._replace(truth=free.photo)

    def make(self, rng: Generator, catalogue: Catalogue, shadowed: bool) -> Shots[Floats]:
        if self.stage == CAST:
            return self._cast(rng, catalogue)
        photo = self._crop(rng, catalogue.pick(rng))
        if rng.random() < catalogue.source.patchwork:
            free = self.domains[1][rng.integers(len(self.domains[1]))]
            photo = _patched(rng, photo, self._material(rng, free))
        photo = channel_first(photo)
        return Shots(photo, photo, np.zeros_like(photo[:1]))

    def _cast(self, rng: Generator, free: Catalogue) -> Shots[Floats]:
        truth = _recoloured(rng, self._material(rng, free))
        if rng.random() < CAST_PATCHWORK:
            truth = _patched(rng, truth, _recoloured(rng, self._material(rng, free)))
        cover = np.zeros_like(truth[..., 0])
        if rng.random() < CAST_SHARE:
            cover = resize(soften(rng, outline(rng, OUTLINE_SIDE), softest=3), self.size, self.size)
        photo = darken(rng, truth, transmission(rng, cover, rng.triangular(0.5, 1.8, 4)))
        return Shots(*map(channel_first, (photo, truth, cover)))

    def _material(self, rng: Generator, free: Catalogue) -> Floats:
        return crop(rng, read_small(free.pick(rng), 2 * round(self.size * MARGIN)), self.size, 0.4, turn=0.75)

    def _crop(self, rng: Generator, path: Path) -> Floats:
        side = round(self.size * MARGIN)
        top, left = rng.integers(side - self.size + 1, size=2)
        picture = resize(read_small(path, 2 * side), side, side)[top : top + self.size, left : left + self.size]
        return picture[:, ::-1] if rng.random() < 0.5 else picture


def _patched(rng: Generator, photo: Floats, material: Floats) -> Floats:
    """Dark material beside bright, which a few scenes show too rarely for it not to be taken for shadow."""
    field = noise(rng, len(photo), int(rng.integers(2, 5)))
    inside = (20 * (field - np.quantile(field, rng.uniform(0.55, 0.9)))).clip(0, 1)[..., None]
    patched = photo + inside * (rng.uniform(0.3, 1) * material - photo)
    return np.rot90(patched * rng.lognormal(0, 0.15), int(rng.integers(4))).clip(0, 1)


def _recoloured(rng: Generator, photo: Floats) -> Floats:
    order = rng.permutation(3) if rng.random() < 0.3 else np.arange(3)
    return np.asarray(photo[..., order].clip(0, 1) ** rng.uniform(0.75, 1.5), np.float32)
