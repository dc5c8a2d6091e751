"""The default model's samples: real and synthetic shadows, each with a correction that a user might want."""

from typing import Generic, NamedTuple, TypeVar, get_args

import numpy as np
from numpy.random import Generator

from softshadow_plugin.core.arrays import Floats, Pixels
from softshadow_training.data import camera, edits
from softshadow_training.data.catalogue import Catalogue
from softshadow_training.data.pictures import SIDE, resize, to_bytes
from softshadow_training.data.scenes import Scene, Scenes
from softshadow_training.data.stream import Stream
from softshadow_training.recipe import SceneKind

Planes = TypeVar("Planes")
AUTOMATIC, EVERY, PROMPTED, PAINTED = range(4)
GIVEN_SHARES = 0.38, 0.25, 0.15, 0.22
"""How often the remover is given each of those masks."""
BOX_SHARE = 0.35


class Sample(NamedTuple, Generic[Planes]):
    """Arrays, or batches of tensors. Pictures are uint8 with the channel first, and masks SIDE pixels a side."""

    photo: Planes
    truth: Planes
    """What the remover should make of the mask that it is given. Without `has_truth`, see `level`."""
    mask: Planes
    """The shadows that spoil the photo, and its weight."""
    every: Planes
    wanted: Planes
    """Likewise every cast shadow, and what the user's prompts should lead to."""
    level: Planes
    """As a `Scene`'s."""
    painted: Planes
    box: Planes
    """(2, 2) corners as shares of the sides, or zeros."""
    given: Planes
    has_truth: Planes


class Samples(Stream[Sample[Pixels]]):
    KINDS = get_args(SceneKind)

    def make(self, rng: Generator, catalogue: Catalogue, shadowed: bool) -> Sample[Pixels]:
        scene = with_small_masks(Scenes(self.catalogues, self.size).make(rng, catalogue, shadowed))
        pair, boxed = scene.pair, self.info.takes_boxes and rng.random() < BOX_SHARE
        wish = edits.boxed(rng, scene) if boxed else edits.clicked(rng, scene)
        given = AUTOMATIC if self.validation else rng.choice(len(GIVEN_SHARES), p=GIVEN_SHARES)
        truth = wish.truth if given in (PROMPTED, PAINTED) else pair.truth
        photo, truth = camera.record(rng, pair.photo, truth)
        return Sample(
            photo.transpose(2, 0, 1),
            truth.transpose(2, 0, 1),
            mask=stacked(pair.mask, scene.known),
            every=stacked(scene.every, scene.every_known),
            wanted=stacked(wish.mask, wish.known),
            level=stacked(*scene.level.transpose(2, 0, 1)),
            painted=stacked(edits.painted(rng, wish.mask) if rng.random() < 0.4 else wish.mask),
            box=wish.box,
            given=np.array(given),
            has_truth=np.array(scene.has_truth),
        )


def with_small_masks(scene: Scene) -> Scene:
    mask, *others = (resize(plane, SIDE, SIDE) for plane in (scene.pair.mask, *scene[1:4]))
    return Scene(scene.pair._replace(mask=mask), others[0], others[1], others[2], *scene[4:])


def stacked(*planes: Floats) -> Pixels:
    return np.stack([to_bytes(plane) for plane in planes])
