"""Real pairs, as SoftShadow trains on them: squashed to a square, with nothing synthesised."""

from typing import Generic, NamedTuple, TypeVar

import numpy as np
from numpy.random import Generator

from softshadow_plugin.core.arrays import Floats
from softshadow_training.data.catalogue import Catalogue
from softshadow_training.data.pairs import MATCHED_SIDE, Pair, read_pair, truth_path
from softshadow_training.data.pictures import read_small, resize
from softshadow_training.data.stream import Stream, channel_first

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
