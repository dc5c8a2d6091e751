"""Scores a photo of a labelled set."""

import math
from dataclasses import replace

import numpy as np

from softshadow_plugin.core.arrays import from_floats, to_floats
from softshadow_plugin.core.edit import Click, Edit
from softshadow_plugin.core.errors import PhotoError
from softshadow_plugin.core.files import read_photo
from softshadow_plugin.engine.render.relight import Relight
from softshadow_plugin.engine.runtime.networks import Networks
from softshadow_training.data.labels import MASK, NONE, Label
from softshadow_training.evaluation.detection import heart
from softshadow_training.evaluation.outcome import Scored
from softshadow_training.evaluation.outlined import FOUND, Outlined
from softshadow_training.evaluation.trial import Trial

SMEARED = 0.5
"""A result that keeps less of the lit side's texture than this is smeared."""
SHAPE_TOLERANCE = 0.03
"""How far a mask's aspect may be from its photo's, since it is often a smaller copy."""


def score_labelled(label: Label, networks: Networks, edit: Edit) -> Scored:
    photo = read_photo(label.photo)
    pixels = label.cropped(photo.pixels)
    if not pixels.size:
        raise PhotoError("its top and bottom in labels.csv leave nothing of it", label.photo)
    trial = Trial(replace(photo, pixels=pixels, alpha=None), networks, edit)
    return _with_mask(label, trial) if label.label == MASK else _without_mask(label, trial)


def _without_mask(label: Label, trial: Trial) -> Scored:
    scores, shown = trial.restraint(in_album=True), trial.in_album
    scores["album/listed"] = _listed(trial.in_album)
    if label.label == NONE:
        scores |= trial.restraint(in_album=False)
        shown = trial.alone
    moved = scores.get("moved", scores["album/moved"])
    scores = {f"{label.label}/{key}": value for key, value in scores.items()}
    return Scored(label.photo.name, scores, trial.thumbnails(shown), -moved, label.group, dull=not moved)


def _with_mask(label: Label, trial: Trial) -> Scored:
    mask = from_floats(to_floats(read_photo(label.mask).pixels), np.uint8)
    if mask.shape[2] != 3:
        raise PhotoError(
            "it must be in colour: red for shadows that spoil, green for all, blue for unknown", label.mask
        )
    if not math.isclose(np.divide(*mask.shape[:2]), np.divide(*trial.before.shape[:2]), rel_tol=SHAPE_TOLERANCE):
        raise PhotoError("it does not have the shape of its upright, cropped photo", label.mask)
    outlined = Outlined(mask)
    if not outlined.shadow.any():
        raise PhotoError("it marks no shadow; label its photo none or minor", label.mask)

    def overlap(relight: Relight) -> float:
        return outlined.overlap(to_floats(relight.mask()))

    after = trial.after(trial.alone)
    scores = {"confidence": trial.alone.confidence, "overlap": overlap(trial.alone)}
    scores |= {"found": float(scores["overlap"] > FOUND), "gone": float(outlined.gone(trial.before, after))}
    if scores["gone"] and math.isfinite(texture := outlined.texture(after)):
        scores |= {"texture": texture, "smeared": float(texture < SMEARED)}
    gone_in_album = outlined.gone(trial.before, trial.after(trial.in_album))
    scores["album/listed/gone" if gone_in_album else "album/listed/not_gone"] = _listed(trial.in_album)
    scores["box/found"] = float(overlap(trial.prompted(boxes=(outlined.loose_box(),))) > FOUND)
    scores["click/found"] = float(overlap(trial.prompted(clicks=(Click(*heart(outlined.shadow)),))) > FOUND)
    thumbnails = trial.thumbnails(trial.alone, to_floats(mask))
    return Scored(label.photo.name, scores, thumbnails, scores["overlap"] + scores["gone"], label.group)


def _listed(relight: Relight) -> float:
    """Whether an album's report asks the user to look at the photo."""
    return float(relight.doubtful or relight.shadows_remain)
