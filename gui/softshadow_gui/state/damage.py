"""Which part of the picture a stroke changes, so that only that is drawn again."""

import math
from dataclasses import replace

from softshadow_gui.state.document import Outcome
from softshadow_plugin.core.edit import Edit, Kind, Stroke
from softshadow_plugin.core.strokes import extent
from softshadow_plugin.engine.render.relight import Window

MARGIN = 16
"""Pixels of the photo. A wide stroke is drawn coarsely and enlarged, which spreads it a little."""
POINTWISE = frozenset({Kind.ERASE, Kind.LIGHTEN, Kind.DARKEN})
"""A new piece of such a stroke leaves the rest of it as it was."""


def damage(before: Outcome, after: Outcome) -> Window | None:
    """Where two outcomes differ, if `after` only adds, lengthens or finishes a stroke. It may overhang the photo."""
    old, new = before.edit, after.edit
    stroke = new.strokes[-1] if new.strokes else None
    # Whitening follows the whole picture.
    if not isinstance(stroke, Stroke) or new.whiten or before.relight.reduction is not after.relight.reduction:
        return None
    if _look(old) != _look(new):
        return None
    if before.painting:
        begun = old.strokes[-1] if old.strokes else None
        if not (isinstance(begun, Stroke) and old.strokes[:-1] == new.strokes[:-1]):
            return None
        if begun != replace(stroke, points=stroke.points[: len(begun.points)]):
            return None
        if after.painting and stroke.kind in POINTWISE:
            stroke = replace(stroke, points=stroke.points[len(begun.points) - 1 :])
    elif before.draft or old.strokes != new.strokes[:-1]:
        return None
    size = after.relight.photo.size
    spread = MARGIN + stroke.radius * max(size) / 4
    left, top, right, bottom = extent(stroke, size)
    return math.floor(left - spread), math.floor(top - spread), math.ceil(right + spread), math.ceil(bottom + spread)


def within(window: Window, bounds: Window, step: int) -> Window | None:
    """The part of `window` in `bounds`, widened to whole steps from their corner."""
    x, y = bounds[:2]
    left, top = (start + max(at - start, 0) // step * step for at, start in zip(window[:2], (x, y), strict=True))
    right = min(x + math.ceil((window[2] - x) / step) * step, bounds[2])
    bottom = min(y + math.ceil((window[3] - y) / step) * step, bounds[3])
    return (left, top, right, bottom) if left < right and top < bottom else None


def _look(edit: Edit) -> Edit:
    """All that shapes the picture but the strokes."""
    return replace(edit, strokes=(), findings=None)
