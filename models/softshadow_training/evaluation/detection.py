"""Scores the soft mask against a binary one, as a user corrects it with clicks."""

import cv2
import numpy as np

from softshadow_plugin.core.edit import Click
from softshadow_plugin.engine.render.relight import Relight
from softshadow_training.evaluation.metrics import Area
from softshadow_training.evaluation.trial import Trial

NEGLIGIBLE = 0.002
"""The share of the picture below which a mistake is not worth a click."""


def balanced_error(found: Area, truth: Area) -> float:
    """The mean of the share of shadow missed and the share of lit pixels marked."""
    return float(np.mean([(found != truth)[side].mean() for side in (truth, ~truth) if side.any()]))


def heart(*areas: Area) -> tuple[float, float]:
    """The point that lies deepest inside any of the areas, as shares of the width and height."""
    depths = [cv2.distanceTransform(np.pad(area, 1).astype(np.uint8), cv2.DIST_L2, 3)[1:-1, 1:-1] for area in areas]
    height, width = areas[0].shape
    y, x = divmod(int(np.max(depths, 0).argmax()), width)
    return (x + 0.5) / width, (y + 0.5) / height


def next_click(found: Area, truth: Area) -> Click | None:
    """In the heart of the thickest mistake."""
    if (found != truth).mean() < NEGLIGIBLE:
        return None
    x, y = heart(truth & ~found, found & ~truth)
    return Click(x, y, keep=not truth[int(y * truth.shape[0]), int(x * truth.shape[1])])


def click_through(trial: Trial, truth: Area, clicks: int) -> tuple[list[float], Relight]:
    """The error after 0 to `clicks` clicks, and the last result. Every click stands, even one that does harm."""
    relight, made = trial.alone, []
    found = relight.mask() > 127
    errors = [balanced_error(found, truth)]
    for _ in range(clicks):
        if click := next_click(found, truth):
            made.append(click)
            relight = trial.prompted(clicks=tuple(made))
            found = relight.mask() > 127
        errors.append(balanced_error(found, truth))
    return errors, relight
