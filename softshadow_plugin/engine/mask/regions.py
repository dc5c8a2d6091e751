"""What a box or a given mask means: every shadow in it."""

from collections.abc import Iterator

import cv2
import numpy as np

from softshadow_plugin.core.arrays import Floats, to_floats
from softshadow_plugin.core.edit import WHOLE, Box, Click, GivenMask
from softshadow_plugin.core.maps import (
    Area,
    blurred,
    dilate,
    hysteresis_threshold,
    label_components,
    resized,
)
from softshadow_plugin.engine.mask import pieces
from softshadow_plugin.engine.mask.brush import without_overspill
from softshadow_plugin.engine.mask.clicks import piece_under
from softshadow_plugin.engine.mask.pieces import FAINT, SURE
from softshadow_plugin.engine.mask.views import View, Views, reframed

MOST_AREAS = 4
"""A mask in more pieces than this is shown to the masker as one box."""
FOUND, MISSED = 0.8, 0.05
"""Shares of a region that are known shadow: past the first nothing is left to find, and below the second all is."""
BOX_LIKE = 0.95
"""A selection that fills this much of its bounds was dragged, not traced."""
TRACED = 0.75
"""A selection that follows a shadow's edge along this share of its border is taken as that shadow."""
LEAST_CONTRAST = 0.1
"""In log brightness, between the dark and the light part of a region that holds a shadow."""


def region_of(prompt: Box | GivenMask, side: int) -> Floats:
    """(side, side) in 0..1 over the whole photo."""
    if isinstance(prompt, GivenMask):
        return to_floats(resized(prompt.levels, (side, side)))
    region = np.zeros((side, side), np.float32)
    region[prompt.slices(region.shape)] = 1
    return region


def shadows_in(views: Views, region: Floats, known: Floats, closer_look: bool) -> Iterator[tuple[View, Floats]]:
    """Soft masks of the shadows that reach into `region`, where `known`, which is found already, may fall short."""
    for area in _areas(region):
        found = pieces.covered(region * area, known)
        box = pieces.bounds(area)
        if found > FOUND:
            continue
        dragged = area.mean() > BOX_LIKE * box.width * box.height
        if not dragged and pieces.stepping_down(area, views.whole.tone, pieces.THIN, known) > TRACED:
            traced = region * (dilate(area.view(np.uint8), pieces.radius(2 * pieces.THIN, region)) > 0)
            yield views.whole, without_overspill(traced, known, views.whole.tone)
            continue
        rough = _asked(views, views.whole, box, area, found)
        if closer_look and (not rough.any() or pieces.is_thin(rough)) and (view := views.around(box)):
            near = reframed(area.astype(np.float32), WHOLE, view.box, area.shape) > SURE
            if (fine := _asked(views, view, box, near, found)).any():
                yield view, fine
                continue
        yield views.whole, rough


def _areas(region: Floats) -> list[Area]:
    marked = pieces.core(region)
    labels = label_components(dilate(marked.view(np.uint8), pieces.radius(pieces.GAP, region)) > 0)
    if labels.max() > MOST_AREAS:
        return [marked]
    return [marked & (labels == number) for number in range(1, labels.max() + 1)]


def _asked(views: Views, view: View, box: Box, area: Area, found: float) -> Floats:
    """The masker's pieces that have a core in the area. One that knows no boxes is given a click on the darker part."""
    if views.networks.info.takes_boxes:
        answer = view.prompted(box=box)
        return answer * (hysteresis_threshold(answer + (answer > SURE) * area, FAINT, 1) > 0)
    if found < MISSED and (click := _dark_spot(view, area)):
        piece = piece_under(view, view.prompted([click]), click)
        return without_overspill(piece, np.zeros_like(piece), view.tone, or_nothing=True)
    return np.zeros(area.shape, np.float32)


def _dark_spot(view: View, area: Area) -> Click | None:
    """The heart of the area's darker part, if it has one."""
    if not area.any():
        return None
    smooth = blurred(view.tone, pieces.THIN * view.side)
    dark, lit = np.quantile(smooth[area], [0.15, 0.85])
    if lit - dark < LEAST_CONTRAST:
        return None
    darker = np.pad(area & (smooth < (dark + lit) / 2), 1).view(np.uint8)
    row, column = np.unravel_index(cv2.distanceTransform(darker, cv2.DIST_L2, 3)[1:-1, 1:-1].argmax(), area.shape)
    box = view.box
    return Click(box.left + (column + 0.5) / view.side * box.width, box.top + (row + 0.5) / view.side * box.height)
