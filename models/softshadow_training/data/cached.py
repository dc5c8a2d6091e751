"""Samples for the remover alone. The masker is run on each just once, as the engine runs it, and its answers kept."""

import hashlib
from collections.abc import Callable
from functools import cached_property
from pathlib import Path
from typing import Generic, NamedTuple, get_args

import numpy as np
import torch
from numpy.random import Generator
from safetensors.torch import load_file

from softshadow_models.checkpoint import EMPTY, PROMPT_SLOTS, ModelInfo
from softshadow_models.layers import reduced
from softshadow_models.leveller import relit_by
from softshadow_models.second_pass import TwoPassRelighter
from softshadow_plugin.core.arrays import Floats, Pixels, to_floats
from softshadow_plugin.core.atomic import atomic_write
from softshadow_plugin.core.maps import hysteresis_threshold
from softshadow_plugin.engine.mask.pieces import FAINT
from softshadow_plugin.engine.runtime.networks import Networks
from softshadow_training.data import camera, edits
from softshadow_training.data.catalogue import Catalogue
from softshadow_training.data.pictures import blur, dilate, resize
from softshadow_training.data.samples import Planes, stacked, with_small_masks
from softshadow_training.data.scenes import Scenes
from softshadow_training.data.stream import Stream, turn_of
from softshadow_training.recipe import Recipe, SceneKind

FEATURES_USED = 4
"""The masker's further features are for its own decoder."""
PAINTED_SHARE, EVERY_SHARE = 0.12, 0.3
"""How often the remover is given a user's mask; and otherwise every shadow, though some spoil the photo."""
LEAST_FOUND = 0.35
"""If the masker finds less of a shadow than this, a click would follow, so the true mask stands in for that."""
UNSCREENED = ("labelled", "cut-outs")
"""Kinds whose shadow-free photos have thin real shadows. Marked, these would teach the remover to leave shadows."""
MARGIN = 25
LEVELLER = "leveller"
"""A stage that trains only the remover's last pass."""
NOT_RELIT = np.zeros(0, np.float16)


class Found(NamedTuple, Generic[Planes]):
    """As `Sample`, with what the remover is given."""

    photo: Planes
    truth: Planes
    mask: Planes
    """Every cast shadow, and its weight."""
    level: Planes
    given: Planes
    has_truth: Planes
    features: list[Planes]
    relit: Planes
    """In the LEVELLER stage: the result of the earlier passes of `start`, at half size."""


class CachedSamples(Stream[Found[Pixels]]):
    """Each source goes round its share of the recipe's `cached` samples."""

    KINDS = get_args(SceneKind)

    def __init__(self, recipe: Recipe, info: ModelInfo, validation: bool = False) -> None:
        super().__init__(recipe, info, validation)
        self.recipe = recipe

    @cached_property
    def networks(self) -> Networks:
        return Networks.load(self.recipe.start or "default")

    @cached_property
    def _earlier_passes(self) -> TwoPassRelighter:
        passes, weights = TwoPassRelighter(self.size), load_file(self.networks.checkpoint)
        passes.load_state_dict({name: weights[f"remover.{name}"] for name in passes.state_dict()})
        return passes

    def __getitem__(self, index: int) -> Found[Pixels]:
        catalogue, turn = turn_of(self.catalogues, index)
        share = catalogue.source.share / sum(each.source.share for each in self.catalogues)
        return self.cached(catalogue, turn % max(round(share * self.recipe.cached), 1))

    def cached(self, catalogue: Catalogue, number: int) -> Found[Pixels]:
        """A source's samples stay valid when its share or the other sources change."""
        settings = catalogue.source.model_dump_json(exclude={"share"}, exclude_defaults=True)
        source = hashlib.sha256(settings.encode()).hexdigest()[:8]
        folder = self.recipe.out / "cache" / source

        def made() -> list[Pixels]:
            *planes, features, _ = self.draw(catalogue, int(source, 16) + number)
            return [*planes, *features]

        photo, truth, every, level, given, has_truth, *features = _kept(folder / f"{number}.npz", made)
        relit = NOT_RELIT
        if self.stage == LEVELLER:
            (relit,) = _kept(folder / f"{number}-relit.npz", lambda: [self._relit(photo, given, features)])
        return Found(photo, truth, every, level, given, has_truth, features, relit)

    @torch.no_grad()
    def _relit(self, photo: Pixels, given: Pixels, features: list[Floats]) -> Floats:
        picture, mask, *maps = (torch.from_numpy(each)[None].float() for each in (photo / 255, given / 255, *features))
        relit = relit_by(picture, self._earlier_passes(picture, mask, maps))
        return reduced(relit, self.size // 2)[0].half().contiguous().numpy()

    def make(self, rng: Generator, catalogue: Catalogue, shadowed: bool) -> Found[Pixels]:
        scene = with_small_masks(Scenes(self.catalogues, self.size).make(rng, catalogue, shadowed))
        painted = scene.has_truth and rng.random() < PAINTED_SHARE
        wish = edits.clicked(rng, scene) if painted else edits.Wish(scene.pair.truth, scene.every, scene.every_known)
        photo, truth = camera.record(rng, scene.pair.photo, wish.truth)
        features = self.networks.encode(to_floats(photo))
        given = self._found(rng, features)
        if scene.has_truth and shadowed and catalogue.source.kind in UNSCREENED:
            given *= resize(blur(dilate((wish.mask > 0.1).astype(np.float32), MARGIN), 3), self.size, self.size)
        wanted = resize(wish.mask, self.size, self.size)
        if painted:
            given = resize(edits.painted(rng, wish.mask), self.size, self.size) if rng.random() < 0.7 else wanted
        elif np.minimum(given, wanted).sum() < LEAST_FOUND * wanted.sum():
            given = wanted
        return Found(
            photo.transpose(2, 0, 1),
            truth.transpose(2, 0, 1),
            stacked(wish.mask, wish.known),
            stacked(*scene.level.transpose(2, 0, 1)),
            stacked(given),
            np.array(scene.has_truth),
            [feature[0].astype(np.float16) for feature in features[:FEATURES_USED]],
            NOT_RELIT,
        )

    def _found(self, rng: Generator, features: list[Floats]) -> Floats:
        masks = self.networks.soft_masks(
            features, np.zeros((PROMPT_SLOTS, 2), np.float32), np.full(PROMPT_SLOTS, EMPTY)
        )
        spoiling = hysteresis_threshold(masks[0], FAINT, self.info.least_peak)
        if spoiling.any() and rng.random() >= EVERY_SHARE:
            return spoiling
        return np.maximum(spoiling, hysteresis_threshold(masks[-1], FAINT, self.info.least_scene_peak))


def _kept(path: Path, make: Callable[[], list[Pixels]]) -> list[Pixels]:
    if not path.exists():
        arrays = make()
        path.parent.mkdir(parents=True, exist_ok=True)
        with atomic_write(path) as partial, partial.open("wb") as file:
            np.savez(file, *arrays)
    with np.load(path) as stored:
        return list(stored.values())
