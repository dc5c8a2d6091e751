"""What each kind of stroke does. A new tool is a solver, or a way to lay paint, and one row of `TOOLS`."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import partial

import cv2
import numpy as np

from softshadow_plugin.core.arrays import Floats
from softshadow_plugin.core.edit import Kind
from softshadow_plugin.core.job import Job
from softshadow_plugin.core.maps import resized, scaled
from softshadow_plugin.engine.render.canvas import Canvas
from softshadow_plugin.engine.retouch.cover import Cover
from softshadow_plugin.engine.retouch.lift import lifted
from softshadow_plugin.engine.retouch.patches import Solved, Underlay, solved_small

Sample = tuple[float, float] | None

STEP = 0.12
"""The log gain on sRGB values of one stroke of Lighten at full flow: a third of a stop."""
LIFT_SIDE, LARGEST_LIFT_SIDE, LIFT_RADIUS = 192, 768, 3
"""The Brush measures on a copy of the first size, or up to the second if that gives its radius so many pixels."""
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
    window = under.around((left, top, right, bottom), cover.radius)
    side = max(window[2] - window[0], window[3] - window[1])
    shrink = side / LIFT_SIDE
    if not under.quick:
        shrink = max(min(shrink, cover.radius / LIFT_RADIUS), side / LARGEST_LIFT_SIDE)
    shrink = max(shrink, 1)

    def solver(picture: Floats, mask: Floats) -> Floats:
        whole = lifted(picture, mask, resized(under.shadow[under.cells(window)], mask.shape), cover.radius / shrink)
        return picture + min(under.strength, 1) * (whole - picture)

    return [solved_small(under, cover, window, shrink, solver)]


ERASE = Tool(_erase)
RESTORE = Tool(_restore)
"""All that is left to do for a stroke of the Brush whose shadow the remover has lit."""

TOOLS = {
    Kind.BRUSH: Tool(_restore, _lift, _lay_ratio),
    Kind.ERASE: ERASE,
    Kind.LIGHTEN: Tool(partial(_expose, STEP)),
    Kind.DARKEN: Tool(partial(_expose, -STEP)),
}
