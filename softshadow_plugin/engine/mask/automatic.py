"""The shadows that are found with no prompt, and which of them go."""

from dataclasses import dataclass

import numpy as np

from softshadow_plugin.core.arrays import Floats
from softshadow_plugin.core.edit import WHOLE, Patch, Shadow
from softshadow_plugin.core.maps import blurred, hysteresis_threshold
from softshadow_plugin.engine.mask import pieces
from softshadow_plugin.engine.mask.pieces import FAINT, SURE
from softshadow_plugin.engine.mask.views import View, Views, reframed
from softshadow_plugin.engine.rules import Rules

SPECK = 0.01
"""A doubt about less than this share of the side is no doubt about the photo."""
SAME_SHADOW = 0.5
"""The share of a shadow that a closer look must find again to take its place."""


@dataclass(frozen=True)
class Policy:
    scope: str
    in_album: bool
    """Otherwise the photo was given by itself, which is a request: if nothing spoils it, its clear shadows go."""


def automatic_shadows(views: Views, policy: Policy, rules: Rules) -> list[Shadow]:
    """Those that go, and after them the other clear ones, switched off. Their ids are still to be given."""
    info, masks = views.networks.info, views.whole.automatic
    spoiling = hysteresis_threshold(masks[0], FAINT, info.least_peak if rules.hysteresis else FAINT)
    scene = hysteresis_threshold(masks[-1], FAINT, info.least_scene_peak if len(masks) > 1 else 1)
    if spoiling.any() and policy.scope != "all":
        scene = pieces.without(scene, spoiling)
    if policy.scope != "all" and (scene > SURE).mean() < info.least_scene_area:
        scene = np.zeros_like(scene)
    everything = policy.scope == "all" or not (spoiling.any() or policy.in_album)
    going, staying = (np.maximum(spoiling, scene), np.zeros_like(scene)) if everything else (spoiling, scene)
    view = views.whole
    if rules.closer_look and going.any() and pieces.is_thin(going):
        view, going = _looked_at_closer(views, going)
    return [
        *(Shadow(0, Patch.of(piece), view.box) for piece in pieces.split(going)),
        *(Shadow(0, Patch.of(piece), on=False) for piece in pieces.split(staying)),
    ]


def certainty_of_none(views: Views, policy: Policy) -> float:
    """0..1: one less the most that the masker believes in any shadow that would have gone."""
    masks = views.whole.automatic
    wanted = masks[0] if policy.in_album and policy.scope != "all" else masks.max(0)
    return min(max(1 - float(blurred(wanted, SPECK * len(wanted)).max()), 0), 1)


def _looked_at_closer(views: Views, mask: Floats) -> tuple[View, Floats]:
    """A closer window's drawing of the same shadows, if they all fit in one and it finds them."""
    if view := views.around(pieces.bounds(mask > FAINT)):
        rough = reframed(mask, WHOLE, view.box, mask.shape)
        seen = view.automatic.max(0)
        # Lifting the known shadows' cores past 1 keeps just the pieces that hold one.
        fine = seen * (hysteresis_threshold(seen + (seen > SURE) * pieces.core(rough), FAINT, 1) > 0)
        if pieces.covered(rough, fine) > SAME_SHADOW and not pieces.runs_out(fine, view.box):
            return view, fine
    return views.whole, mask
