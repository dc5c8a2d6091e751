"""Runs the engine over a set and gathers the scores."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean
from typing import Any

import numpy as np
from tqdm import tqdm

from softshadow_plugin.core.arrays import Floats, Pixels, from_floats, to_floats
from softshadow_plugin.core.errors import PhotoError
from softshadow_plugin.core.files import read_mask, read_photo
from softshadow_plugin.core.maps import resized
from softshadow_plugin.core.photo import Photo
from softshadow_plugin.engine.runtime.networks import Networks
from softshadow_plugin.engine.session import Session
from softshadow_training.evaluation import metrics
from softshadow_training.evaluation.detection import click_through
from softshadow_training.evaluation.sets import Case

THUMBNAIL = 240


@dataclass(frozen=True)
class Scored:
    name: str
    scores: dict[str, float]
    thumbnails: list[Pixels]
    """Before, after, the soft mask, and the truth if there is one."""
    merit: float
    """Higher is better. It orders the contact sheet."""


@dataclass(frozen=True)
class Outcome:
    pictures: list[Scored]

    @property
    def means(self) -> dict[str, float]:
        """Each score's mean over the pictures that have it."""
        keys = dict.fromkeys(key for picture in self.pictures for key in picture.scores)
        return {key: fmean(p.scores[key] for p in self.pictures if key in p.scores) for key in keys}

    def to_dict(self) -> dict[str, Any]:
        return {"version": 1, "means": self.means, "pictures": {p.name: p.scores for p in self.pictures}}


def evaluate(cases: Sequence[Case], networks: Networks, levelled: bool = False, clicks: int = 3) -> Outcome:
    return Outcome([_score(case, networks, levelled, clicks) for case in tqdm(cases, disable=None, leave=False)])


def _score(case: Case, networks: Networks, levelled: bool, clicks: int) -> Scored:
    photo = read_photo(case.photo)
    session, before = Session(photo, networks), _srgb(photo)
    relight = session.relight()
    scores = {"confidence": relight.confidence}
    truths = []
    if case.mask:
        truths.append(_same_size(read_mask(case.mask), photo, case.mask))
        errors, relight = click_through(session, truths[0] > 0.5, clicks)
        scores |= errors
    after = _srgb(relight.result())
    if case.free:
        truths.append(_same_size(_srgb(read_photo(case.free)), photo, case.free))
        scores |= _removal_scores(before, after, truths[0], levelled)
        merit = scores["256/psnr/whole"] - scores["256/psnr/untouched"]
    elif case.mask:
        merit = -errors[max(errors, key=lambda key: int(key.partition("/")[2]))]
    else:
        merit = -(moved := metrics.moved_share(after, before))
        scores |= {"moved": moved, "left_alone": float(moved < 0.01)}
    return Scored(case.photo.name, scores, list(map(_thumbnail, [before, after, relight.soft_mask, *truths])), merit)


def _removal_scores(before: Floats, after: Floats, truth: Floats, levelled: bool) -> dict[str, float]:
    mask = metrics.true_mask(metrics.small(before), metrics.small(truth))
    if levelled:
        before, after = metrics.levelled(before, truth), metrics.levelled(after, truth)
    full = before, after, truth
    scores: dict[str, float] = {}
    for size, (photo, result, free) in {"256": tuple(map(metrics.small, full)), "full": full}.items():
        scores |= {f"{size}/{key}": value for key, value in metrics.scores(result, free, mask).items()}
        scores[f"{size}/psnr/untouched"] = metrics.psnr(float(np.square(photo - free).mean(dtype=np.float64)))
        scores[f"{size}/worse"] = float(scores[f"{size}/psnr/whole"] < scores[f"{size}/psnr/untouched"] - 1e-3)
    return scores


def _srgb(photo: Photo) -> Floats:
    return np.ascontiguousarray(photo.colour.to_srgb(to_floats(photo.pixels)))


def _same_size(truth: Floats, photo: Photo, path: Path) -> Floats:
    if truth.shape[1::-1] != photo.size:
        sizes = ("x".join(map(str, size)) for size in (truth.shape[1::-1], photo.size))
        raise PhotoError("{}: it is {} pixels but its photo is {}".format(path, *sizes))
    return truth


def _thumbnail(picture: Floats) -> Pixels:
    shape = tuple(max(side * THUMBNAIL // max(picture.shape[:2]), 1) for side in picture.shape[:2])
    return from_floats(resized(picture, shape), np.uint8)
