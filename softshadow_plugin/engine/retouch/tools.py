"""What each kind of stroke does. A new tool is a solver, or a way to lay paint, and one row of `TOOLS`."""

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import partial

import cv2
import numpy as np

from softshadow_plugin.core.arrays import Floats
from softshadow_plugin.core.edit import Kind
from softshadow_plugin.core.job import Job
from softshadow_plugin.core.maps import ramp, resized, scaled
from softshadow_plugin.engine.render.canvas import Canvas
from softshadow_plugin.engine.render.tiles import Window
from softshadow_plugin.engine.repair import blend, heal
from softshadow_plugin.engine.retouch.cover import Cover
from softshadow_plugin.engine.retouch.lift import lifted
from softshadow_plugin.engine.retouch.patches import Solved, Underlay, solved_at_full_size, solved_small

Sample = tuple[float, float] | None

STEP = 0.12
"""The log gain on sRGB values of one stroke of Lighten at full flow: a third of a stop."""
LIFT_SIDE, LIFT_RADIUS = 192, 6
"""The Brush measures on a copy of this size, or on a larger one that gives its radius so many pixels."""
MOST_PIXELS = 300_000
"""Of the copy on which the Brush or Blend works."""
FULL_SIZE_UP_TO = 2
"""A window that must shrink by more than this is not rendered at full size."""
MARGIN_RADII, BLEND_RADII, HEAL_SEARCH = 4, 1.5, 100
"""How far around a stroke the solvers look: in its radii, and for a wide stroke of Heal in pixels past two of them."""
EDGE = 0.02
"""The cover below which a solved ratio fades out."""
LIT_GROUND = 0.03
"""How far past a shadow the Brush looks for lit ground, as a share of the photo's longer side."""


@dataclass(frozen=True)
class Tool:
    paint: Callable[[Canvas, Floats, float], None] | None = None
    """Lays the stroke's cover on a canvas. It is also given the power that takes sRGB ratios to the photo's."""
    solve: Callable[[Job, Underlay, Cover, Sample], Iterable[Solved]] | None = None
    """Looks at the picture under the stroke, once."""
    lay: Callable[[Canvas, Floats, Floats], None] | None = None
    """Lays what `solve` gave on a canvas, with the cover."""
    quick: bool = True
    """Whether `solve` can follow a drag."""


def _erase(canvas: Canvas, cover: Floats, _: float) -> None:
    canvas.change[:] = scaled(canvas.change, 1 - cover)
    canvas.withheld[:] += (1 - canvas.withheld) * cover


def _restore(canvas: Canvas, cover: Floats, _: float) -> None:
    if (given := canvas.withheld * cover).any():
        canvas.change[:] += scaled(canvas.light, given)
        canvas.withheld[:] -= given


def _expose(step: float, canvas: Canvas, cover: Floats, gamma: float) -> None:
    canvas.change[:] += scaled(canvas.photo + canvas.change, cover * np.float32(np.expm1(step * gamma)))


def _lay_ratio(canvas: Canvas, ratio: Floats, cover: Floats) -> None:
    canvas.change[:] += scaled((canvas.photo + canvas.change) * ratio, cover)


def _lay_feathered_ratio(canvas: Canvas, ratio: Floats, cover: Floats) -> None:
    """The solver has applied the cover, so here it only keeps an enlarged ratio from reaching past the stroke."""
    _lay_ratio(canvas, ratio, ramp(cover, zero_at=0, full_at=EDGE))


def _lay_difference(canvas: Canvas, difference: Floats, _: Floats) -> None:
    canvas.change[:] += difference


def _lift(_: Job, under: Underlay, cover: Cover, __: Sample) -> Iterable[Solved]:
    """The window takes in the whole of any lifted shadow under the stroke, since the lit ground is beyond it."""
    reduction, (left, top, right, bottom) = under.reduction, cover.bounds
    down, across = reduction.factors
    if cv2.mean(under.shadow[under.cells(cover.bounds)])[0] > 0.5:
        x, y, width, height = cv2.boundingRect((under.shadow > 0.5).view(np.uint8))
        beyond = LIT_GROUND * max(reduction.photo.size)
        wide = x * across - beyond, y * down - beyond, (x + width) * across + beyond, (y + height) * down + beyond
        left, top, right, bottom = reduction.aligned(
            (min(left, wide[0]), min(top, wide[1]), max(right, wide[2]), max(bottom, wide[3]))
        )
    window = under.around((left, top, right, bottom), MARGIN_RADII * cover.radius)
    shrink = max(window[2] - window[0], window[3] - window[1]) / LIFT_SIDE
    shrink = _shrink(under, window, shrink if under.quick else min(shrink, cover.radius / LIFT_RADIUS))

    def solver(picture: Floats, mask: Floats) -> Floats:
        whole = lifted(picture, mask, resized(under.shadow[under.cells(window)], mask.shape), cover.radius / shrink)
        return picture + min(under.strength, 1) * (whole - picture)

    return [solved_small(under, cover, window, shrink, solver)]


def _blend(_: Job, under: Underlay, cover: Cover, sample: Sample) -> Iterable[Solved]:
    window, patch = under.around(cover.bounds, BLEND_RADII * cover.radius), None
    if sample:
        (x, y), reach = np.multiply(sample, under.reduction.photo.size), cover.radius / 2
        picked = under.reduction.aligned((x - reach, y - reach, x + reach, y + reach))
        patch = under.picture(picked, _shrink(under, picked))
    shrink = _shrink(under, window, cover.radius / blend.RADIUS)
    return [solved_small(under, cover, window, shrink, partial(blend.blend, sample=patch))]


def _heal(job: Job, under: Underlay, cover: Cover, _: Sample) -> Iterable[Solved]:
    margin = min(MARGIN_RADII * cover.radius, 2 * cover.radius + HEAL_SEARCH)
    return solved_at_full_size(job, under, cover, margin, heal.heal)


def _shrink(under: Underlay, window: Window, wanted: float = 1) -> float:
    """From the photo to the copy that a solver gets. A large window is read off the grid, which is relit already."""
    left, top, right, bottom = window
    least = math.sqrt((right - left) * (bottom - top) / MOST_PIXELS)
    return max(wanted, least, 1 if least < FULL_SIZE_UP_TO else max(under.reduction.factors))


ERASE = Tool(_erase)
RESTORE = Tool(_restore)
"""All that is left to do for a stroke of the Brush whose shadow the remover has lit."""

TOOLS = {
    Kind.BRUSH: Tool(_restore, _lift, _lay_ratio),
    Kind.ERASE: ERASE,
    Kind.LIGHTEN: Tool(partial(_expose, STEP)),
    Kind.DARKEN: Tool(partial(_expose, -STEP)),
    Kind.BLEND: Tool(solve=_blend, lay=_lay_feathered_ratio, quick=False),
    Kind.HEAL: Tool(solve=_heal, lay=_lay_difference, quick=False),
}
