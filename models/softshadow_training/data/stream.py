"""A stream of samples. Each is a function of the seed and its index alone, so a run can resume anywhere."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import ClassVar, Generic, TypeVar

import cv2
import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from softshadow_models.checkpoint import ModelInfo
from softshadow_plugin.core.arrays import Floats
from softshadow_training.data.catalogue import Catalogue, catalogue_of
from softshadow_training.errors import TrainingError
from softshadow_training.recipe import Recipe

GOLDEN_RATIO = (5**0.5 - 1) / 2
Made = TypeVar("Made")


class Stream(ABC, Generic[Made]):
    """A sample is a named tuple of arrays, among them `photo` and `truth`."""

    KINDS: ClassVar[tuple[str, ...]]
    """The kinds of source that it can use."""

    def __init__(self, recipe: Recipe, info: ModelInfo, validation: bool = False) -> None:
        if unfit := [source for source in recipe.sources if source.kind not in self.KINDS]:
            kinds = ", ".join(self.KINDS)
            raise TrainingError(f"{unfit[0].folder}: {info.architecture} learns only from sources of kind {kinds}")
        self.info, self.size, self.validation = info, info.working_size, validation
        self.stage = ""
        """The name of the stage that the samples are for."""
        self.seed = 0 if validation else recipe.seed
        self.catalogues = [catalogue_of(source, recipe.validation.held_out, validation) for source in recipe.sources]

    def __getitem__(self, index: int) -> Made:
        return self.draw(in_turn(self.catalogues, index), index)

    def draw(self, catalogue: Catalogue, index: int, shadowed: bool | None = None) -> Made:
        rng = np.random.default_rng([self.seed, self.validation, index])
        return self.make(rng, catalogue, rng.random() >= catalogue.source.shadow_free if shadowed is None else shadowed)

    @abstractmethod
    def make(self, rng: Generator, catalogue: Catalogue, shadowed: bool) -> Made: ...


def use_one_thread(worker: int) -> None:
    """There is a worker for each core already."""
    cv2.setNumThreads(0)


def in_turn(catalogues: Sequence[Catalogue], index: int) -> Catalogue:
    return catalogues[_turns(catalogues, np.array([index]))[0]]


def turn_of(catalogues: Sequence[Catalogue], index: int) -> tuple[Catalogue, int]:
    """`in_turn`, and how many turns that catalogue has had before."""
    turns = _turns(catalogues, np.arange(index + 1))
    return catalogues[turns[-1]], int(np.count_nonzero(turns[:-1] == turns[-1]))


def _turns(catalogues: Sequence[Catalogue], indices: NDArray[np.int64]) -> NDArray[np.intp]:
    """Steps of the golden ratio give every batch nearly the recipe's mix, which steadies small batches."""
    shares = np.cumsum([catalogue.source.share for catalogue in catalogues])
    return np.searchsorted(shares / shares[-1], indices * GOLDEN_RATIO % 1, side="right")


def channel_first(picture: Floats) -> Floats:
    return np.ascontiguousarray(np.atleast_3d(picture).transpose(2, 0, 1), np.float32)
