"""What a click means. The masker proposes, and the rules here keep each click to the shadow that it is on."""

from collections.abc import Sequence

import numpy as np

from softshadow_plugin.core.arrays import Floats
from softshadow_plugin.core.edit import WHOLE, Click
from softshadow_plugin.core.maps import blurred, dilate, hysteresis_threshold, label_components
from softshadow_plugin.engine.mask import pieces
from softshadow_plugin.engine.mask.pieces import FAINT, SURE
from softshadow_plugin.engine.mask.views import CLOSEST, View, Views, reframed

SLIP = 0.012
"""How far a click may miss its shadow, as a share of the view's side."""
LEAST_BELIEF = 0.2
"""A click scales the masker's answer up to 1 from its peak there, but from no less than this."""
HAZE = 0.6
"""A doubtful mask also lies thinly on the objects around. This share of the doubt is taken off."""
CLOSEST_ZOOM = 1 / 6
PARTLY_EDGED, SOFT_EDGE = 0.4, 0.04
"""The share of its border along which a shadow is darker, and the share of the side that a soft edge takes."""
CLEARED = 0.15
"""A soft mask below this under a keep-click has given way to it."""
LEAST_REST = 0.4
"""The share of a shadow that must stand firm against a keep-click for it to be a thing of its own."""


def clicked_shadow(views: Views, click: Click, earlier: Sequence[Click], closer_look: bool) -> tuple[View, Floats]:
    """The shadow under an adding click. A closer look is taken if it is thin or unseen, or the user had zoomed in."""
    answer = views.whole.prompted([*earlier, click])
    rough, drawn = piece_under(views.whole, answer, click), _peak(views.whole, answer, click) > SURE
    thin, view = drawn and pieces.is_thin(rough), None
    if click.zoom > 1:
        view = views.at(click.x, click.y, max(1 / click.zoom, CLOSEST_ZOOM))
    if view is None and closer_look and thin:
        view = views.around(pieces.bounds(rough > FAINT))
    if view is None and closer_look and not _seen(views.whole, click):
        view = views.at(click.x, click.y, CLOSEST)
    # A broad shadow gives way only to one that the closer view sees for itself.
    if view is None or (drawn and not thin and not _seen(view, click)):
        return views.whole, rough
    answer = view.prompted([*earlier, click])
    if _peak(view, answer, click) <= SURE:
        return views.whole, rough
    fine = piece_under(view, answer, click)
    if not pieces.runs_out(fine, view.box):
        return view, fine
    return views.whole, np.maximum(rough, reframed(fine, view.box, WHOLE, rough.shape))


def piece_under(view: View, answer: Floats, click: Click) -> Floats:
    """The click settles the masker's doubt about the piece that it is on, and changes nothing elsewhere."""
    peak = max(_peak(view, answer, click), LEAST_BELIEF)
    haze = HAZE * (1 - peak)
    sure = ((answer / peak - haze) / (1 - haze)).clip(0, 1)
    labels, at = label_components(sure > FAINT), view.pixel(click)
    number = labels[at] or dilate(labels.astype(np.float32), pieces.radius(SLIP, answer))[at]
    return sure * (labels == number) if number else np.zeros_like(sure)


def adds_a_shadow(view: View, piece: Floats, known: Floats) -> bool:
    """Whether what a piece adds to the `known` shadows can be one. A masker draws even around a lit click."""
    new = np.maximum(piece - known, 0)
    if float((view.automatic.max(0) * new).sum()) > SURE * new.sum():
        return True
    area = new > SURE
    return any(pieces.stepping_down(area, view.tone, reach, known) > PARTLY_EDGED for reach in (pieces.THIN, SOFT_EDGE))


def rest_after_keep(view: View, mask: Floats, adds: Sequence[Click], keep: Click) -> Floats:
    """What still goes of a shadow. That is nothing, unless it was also clicked to go or is really two things."""
    rest = np.minimum(mask, view.prompted([*adds, keep]))
    cleared = rest[view.pixel(keep)] < CLEARED
    if adds and not cleared:
        rest *= _nearer(view, adds, keep)
    # A dark object and the shadow it casts are one piece. The masker shows so by clearing the object alone.
    two_things = cleared and rest[rest > 0.8].sum() > LEAST_REST * mask.sum()
    return hysteresis_threshold(rest, FAINT, SURE) if adds or two_things else np.zeros_like(mask)


def _seen(view: View, click: Click) -> bool:
    """Whether the masker finds a shadow there with no prompt."""
    return _peak(view, view.automatic.max(0), click) > SURE


def _peak(view: View, answer: Floats, click: Click) -> float:
    return float(dilate(answer, pieces.radius(SLIP, answer))[view.pixel(click)])


def _nearer(view: View, adds: Sequence[Click], keep: Click) -> Floats:
    """1 where an adding click is nearer than the keep-click and 0 where it is not, with a soft border."""
    rows, columns = np.indices((view.side, view.side))
    *to_adds, to_keep = (np.hypot(rows - row, columns - column) for row, column in map(view.pixel, [*adds, keep]))
    return blurred((np.min(to_adds, 0) < to_keep).astype(np.float32), pieces.GAP * view.side)
