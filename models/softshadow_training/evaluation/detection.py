"""Scores the soft mask against a binary one, as a user corrects it with clicks."""

import cv2
import numpy as np

from softshadow_plugin.core.edit import Click, Edit
from softshadow_plugin.engine.render.relight import Relight
from softshadow_plugin.engine.session import Session
from softshadow_training.evaluation.metrics import Area

NEGLIGIBLE = 0.002
"""The share of the picture below which a mistake is not worth a click."""


def balanced_error(found: Area, truth: Area) -> float:
    """The mean of the share of shadow missed and the share of lit pixels marked."""
    return float(np.mean([(found != truth)[side].mean() for side in (truth, ~truth) if side.any()]))


def next_click(found: Area, truth: Area) -> Click | None:
    """In the heart of the thickest mistake."""
    wrong = found != truth
    if wrong.mean() < NEGLIGIBLE:
        return None
    depth = np.maximum(
        *(cv2.distanceTransform(np.pad(wrong & side, 1).astype(np.uint8), cv2.DIST_L2, 3) for side in (truth, ~truth))
    )
    y, x = map(int, np.unravel_index(depth[1:-1, 1:-1].argmax(), truth.shape))
    return Click((x + 0.5) / truth.shape[1], (y + 0.5) / truth.shape[0], keep=not truth[y, x])


def click_through(session: Session, truth: Area, clicks: int) -> tuple[dict[str, float], Relight]:
    """`ber/N` after N clicks, and the last result. Every click stands, even one that makes things worse."""
    edit, out = Edit(), {}
    for count in range(max(clicks, 0) + 1):
        relight = session.relight(edit)
        found = relight.mask() > 127
        out[f"ber/{count}"] = balanced_error(found, truth)
        if click := next_click(found, truth):
            edit = Edit(clicks=(*edit.clicks, click))
    return out, relight
