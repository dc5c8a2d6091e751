"""Real pictures, as the two papers train on them: squashed to a square, with nothing synthesised."""

from pathlib import Path
from typing import Generic, NamedTuple, TypeVar

import numpy as np
from numpy.random import Generator

from softshadow_models.checkpoint import ModelInfo
from softshadow_plugin.core.arrays import Floats
from softshadow_training.data.catalogue import Catalogue
from softshadow_training.data.pairs import Pair, read_pair, truth_path
from softshadow_training.data.pictures import crop, noise, read_small, resize
from softshadow_training.data.stream import Stream, channel_first, in_turn
from softshadow_training.errors import TrainingError
from softshadow_training.recipe import Recipe

MATCHED_SIDE = 336
"""The size that `match_pair`'s distances suit."""
MARGIN = 448 / 400
"""How much larger than its crop a picture is made, in LG-ShadowNet."""
Planes = TypeVar("Planes")


class Shots(NamedTuple, Generic[Planes]):
    """Arrays with the channel first, or batches of them as tensors."""

    photo: Planes
    """At the working size."""
    truth: Planes
    """At the remover's size. Without pairs, it is any shadow-free picture."""
    mask: Planes


class PlainPairs(Stream[Shots[Floats]]):
    KINDS = ("pairs",)

    def make(self, rng: Generator, catalogue: Catalogue, shadowed: bool) -> Shots[Floats]:
        source, path, small = catalogue.source, catalogue.pick(rng), self.info.remover_size
        side = max(MATCHED_SIDE, small * 3 // 2)
        if shadowed:
            pair = read_pair(source, path, side)
        else:
            path = truth_path(source.folder, path)
            pair = Pair.shadow_free(read_small(path, side))
        photo = read_small(path, max(side, self.size * 3 // 2))
        mask = resize(pair.mask, small, small)
        mask = mask.round() if source.binary else mask
        planes = resize(photo, self.size, self.size), resize(pair.truth, small, small), mask
        turns, mirrored = int(rng.integers(4)), rng.random() < 0.5
        return Shots(*(channel_first(np.rot90(plane[:, ::-1] if mirrored else plane, turns)) for plane in planes))


class Unpaired(Stream[Shots[Floats]]):
    """For training, a picture with shadows and an unrelated one without. For validation, one picture twice."""

    KINDS = ("shadow", "free")

    def __init__(self, recipe: Recipe, info: ModelInfo, validation: bool = False) -> None:
        super().__init__(recipe, info, validation)
        self.domains = [[each for each in self.catalogues if each.source.kind == kind] for kind in self.KINDS]
        if not all(self.domains):
            raise TrainingError(f"{info.architecture} needs a source of kind shadow and one of kind free")

    def __getitem__(self, index: int) -> Shots[Floats]:
        shadow, free = (self.draw(in_turn(d, index), 2 * index + n) for n, d in enumerate(self.domains))
        return shadow._replace(truth=free.photo)

    def make(self, rng: Generator, catalogue: Catalogue, shadowed: bool) -> Shots[Floats]:
        photo = self._crop(rng, catalogue.pick(rng))
        photo = channel_first(self._patched(rng, photo) if rng.random() < catalogue.source.patchwork else photo)
        return Shots(photo, photo, np.zeros_like(photo[:1]))

    def _patched(self, rng: Generator, photo: Floats) -> Floats:
        """Dark material beside bright, which a few scenes show too rarely for it not to be taken for shadow."""
        free = self.domains[1][rng.integers(len(self.domains[1]))]
        material = crop(rng, read_small(free.pick(rng), 2 * round(self.size * MARGIN)), self.size, 0.4, turn=0.75)
        field = noise(rng, self.size, int(rng.integers(2, 5)))
        inside = (20 * (field - np.quantile(field, rng.uniform(0.55, 0.9)))).clip(0, 1)[..., None]
        patched = photo + inside * (rng.uniform(0.3, 1) * material - photo)
        return np.rot90(patched * rng.lognormal(0, 0.15), int(rng.integers(4))).clip(0, 1)

    def _crop(self, rng: Generator, path: Path) -> Floats:
        side = round(self.size * MARGIN)
        top, left = rng.integers(side - self.size + 1, size=2)
        picture = resize(read_small(path, 2 * side), side, side)[top : top + self.size, left : left + self.size]
        return picture[:, ::-1] if rng.random() < 0.5 else picture
