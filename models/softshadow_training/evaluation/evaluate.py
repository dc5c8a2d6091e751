"""Runs the engine over a set and gathers the scores."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from tqdm import tqdm

from softshadow_plugin.core.arrays import Floats
from softshadow_plugin.core.edit import Edit
from softshadow_plugin.core.errors import PhotoError
from softshadow_plugin.core.files import read_mask, read_photo
from softshadow_plugin.core.photo import Photo
from softshadow_plugin.engine.runtime.networks import Networks
from softshadow_training.data.labels import Label
from softshadow_training.evaluation import metrics
from softshadow_training.evaluation.detection import click_through
from softshadow_training.evaluation.labelled import score_labelled
from softshadow_training.evaluation.outcome import Outcome, Scored
from softshadow_training.evaluation.sets import Case
from softshadow_training.evaluation.trial import Trial, srgb


def evaluate(
    cases: Sequence[Case | Label], networks: Networks, levelled: bool = False, clicks: int = 3, edit: Edit | None = None
) -> Outcome:
    """Every photo starts from `edit`, which has no prompts."""
    edit = edit or Edit()
    networks.expect(len(cases))
    pictures = [
        score_labelled(case, networks, edit)
        if isinstance(case, Label)
        else _score(case, networks, edit, levelled, clicks)
        for case in tqdm(cases, disable=None, leave=False)
    ]
    return Outcome(pictures)


def _score(case: Case, networks: Networks, edit: Edit, levelled: bool, clicks: int) -> Scored:
    photo = read_photo(case.photo)
    trial = Trial(photo, networks, edit)
    relight, truths = trial.alone, []
    scores = {"confidence": relight.confidence}
    if case.free:
        truths.append(_same_size(srgb(read_photo(case.free)), photo, case.free))
        scores |= _removal_scores(trial.before, trial.after(relight), truths[0], levelled)
        merit = scores["256/psnr/whole"] - scores["256/psnr/untouched"]
    elif case.mask:
        truths.append(_same_size(read_mask(case.mask), photo, case.mask))
        errors, relight = click_through(trial, truths[0] > 0.5, clicks)
        scores |= {f"ber/{count}": error for count, error in enumerate(errors)}
        merit = -errors[-1]
    else:
        scores |= trial.restraint(in_album=False) | trial.restraint(in_album=True)
        merit = -scores["moved"]
    return Scored(case.photo.name, scores, trial.thumbnails(relight, *truths), merit)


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


def _same_size(truth: Floats, photo: Photo, path: Path) -> Floats:
    if truth.shape[1::-1] != photo.size:
        sizes = ("x".join(map(str, size)) for size in (truth.shape[1::-1], photo.size))
        raise PhotoError("it is {} pixels but its photo is {}".format(*sizes), path)
    return truth
