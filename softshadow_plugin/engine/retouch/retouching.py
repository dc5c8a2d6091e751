"""The fifth stage: the edit's strokes in their order. Each is solved once, on the picture that those before it left."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from softshadow_plugin.core import strokes
from softshadow_plugin.core.arrays import Floats
from softshadow_plugin.core.edit import Kind, MaskStroke, Stroke
from softshadow_plugin.core.job import Job
from softshadow_plugin.core.maps import ceil_div, scaled
from softshadow_plugin.engine.light.adjustment import Layout
from softshadow_plugin.engine.render.canvas import Base, Canvas
from softshadow_plugin.engine.render.reduction import Reduction
from softshadow_plugin.engine.render.tiles import Tile, Window, grown
from softshadow_plugin.engine.retouch.cover import Cover, covers
from softshadow_plugin.engine.retouch.patches import Solved, Underlay
from softshadow_plugin.engine.retouch.tools import EDITIONS, RESTORE, Tool

AnyStroke = Stroke | MaskStroke
STRIP_PIXELS = 150_000


@dataclass(frozen=True, eq=False)
class Retouch:
    """A stroke, or one piece of a mask, ready to be laid on any tile."""

    tool: Tool
    cover: Cover
    on_grid: Floats
    """The cover, on the cells of its bounds."""
    reduction: Reduction
    solved: tuple[Solved, ...] = ()

    def lay_on(self, canvas: Canvas, tile: Tile) -> None:
        if not ((self.tool.paint or self.solved) and (overlap := tile.overlap(self.cover.bounds))):
            return
        slices, window = overlap
        canvas = canvas.part(slices)
        cover = self.on_grid if tile is self.reduction.tile else self.cover.over(window, canvas.withheld.shape)
        if not cover.any():
            return
        if self.tool.paint:
            self.tool.paint(canvas, cover, self.reduction.guide.gamma)
        within = Tile(tile.pixels[slices], window[1], window[0], tile.cell, tile.step)
        opacity = self.tool.opacity(cover) if self.solved else cover
        for solved in self.solved:
            if overlap := within.overlap(solved.bounds):
                part = canvas.part(overlap[0])
                values = solved.over(overlap[1], part.withheld.shape)
                added = (part.photo + part.change) * values if solved.is_share else values
                part.change[:] += scaled(added, opacity[overlap[0]])


@dataclass(frozen=True, eq=False)
class Retouched:
    """The result before whitening."""

    base: Base
    retouches: tuple[Retouch, ...] = ()
    _on_grid: list[Canvas] = field(default_factory=list)

    @property
    def on_grid(self) -> Canvas:
        """Not to be written into."""
        if not self._on_grid:
            self._on_grid.append(self.canvas(self.base.reduction.tile))
        return self._on_grid[0]

    def canvas(self, tile: Tile) -> Canvas:
        canvas = self.base.canvas(tile)
        for retouch in self.retouches:
            retouch.lay_on(canvas, tile)
        return canvas

    def touches(self, tile: Tile) -> bool:
        return any(tile.overlap(retouch.cover.bounds) for retouch in self.retouches)

    def picture(self, window: Window) -> Floats:
        """In strips, which stay in the processor's cache."""
        reduction, (left, top, right, bottom) = self.base.reduction, window
        picture = np.empty((bottom - top, right - left, reduction.pixels.shape[2]), np.float32)
        rows = ceil_div(STRIP_PIXELS, (right - left) * reduction.factors[0]) * reduction.factors[0]
        for y in range(top, bottom, rows):
            end = min(y + rows, bottom)
            tile = reduction.tile_at(grown((left, y, right, end), self.base.margin))
            canvas = self.canvas(tile).part(np.s_[y - tile.top : end - tile.top, left - tile.left : right - tile.left])
            np.add(canvas.photo, canvas.change, out=picture[y - top : end - top])
        return picture


@dataclass(frozen=True)
class _Step:
    stroke: AnyStroke
    tool: Tool
    retouches: tuple[Retouch, ...]
    solved_on: Base | None
    """The base under it, with the steps before it, when it was solved. None for a draft."""


class Retouching:
    """Keeps the solved strokes, and the grid as it was before the last of them, which may still be growing."""

    def __init__(self) -> None:
        self._steps: list[_Step] = []
        self._kept: list[Retouched] = []

    def __call__(
        self,
        job: Job,
        base: Base,
        layout: Layout,
        all_strokes: Sequence[AnyStroke],
        lit: Collection[object],
        draft: bool,
    ) -> Retouched:
        """`lit` holds the strokes that made shadows. A `draft` reuses what was solved on another picture."""
        steps: list[_Step] = []
        result, before, same_below = self._recalled(base, ()), None, True
        for at, stroke in enumerate(all_strokes):
            job.check()
            tool = RESTORE if stroke.kind is Kind.BRUSH and stroke in lit else EDITIONS[stroke.edition][stroke.kind]
            step = self._steps[at] if at < len(self._steps) else None
            same = step is not None and (step.stroke, step.tool) == (stroke, tool)
            same_below = same_below and same
            if step and same and (draft or (same_below and step.solved_on == base)):
                before, result = result, self._recalled(base, result.retouches + step.retouches)
            else:
                pieces = _pieces(stroke, tool, layout.reduction, step, draft)
                before, done = result, len(result.retouches)
                for piece in pieces:
                    result = _with(job, result, piece, layout, stroke, draft)
                step = _Step(stroke, tool, result.retouches[done:], None if draft else base)
            steps.append(step)
        self._steps, self._kept = steps, [result, *([before] if before else [])]
        return result

    def _recalled(self, base: Base, retouches: tuple[Retouch, ...]) -> Retouched:
        known = (kept for kept in self._kept if (kept.base, kept.retouches) == (base, retouches))
        return next(known, None) or Retouched(base, retouches)


def _with(job: Job, under: Retouched, piece: Retouch, layout: Layout, stroke: AnyStroke, draft: bool) -> Retouched:
    """One more piece, solved on what is there."""
    tool, reduction, canvas = piece.tool, layout.reduction, under.on_grid.copy()
    piece.lay_on(canvas, reduction.tile)
    if tool.solve and (tool.quick or not draft) and piece.on_grid.any():
        painted = Retouched(under.base, (*under.retouches, piece))
        underlay = Underlay(
            reduction,
            painted.picture,
            lambda at: canvas.photo[at] + canvas.change[at],
            layout.mask,
            under.base.strength,
            draft,
        )
        sample = stroke.sample if isinstance(stroke, Stroke) else None
        piece = replace(piece, solved=tuple(tool.solve(job, underlay, piece.cover, sample)))
        replace(piece, tool=replace(tool, paint=None)).lay_on(canvas, reduction.tile)
    return Retouched(under.base, (*under.retouches, piece), [canvas])


def _pieces(stroke: AnyStroke, tool: Tool, reduction: Reduction, last: _Step | None, draft: bool) -> list[Retouch]:
    """Not yet solved. Of a stroke that is being dragged, only the new part is drawn."""
    if last and last.stroke == stroke and last.solved_on:
        return [replace(piece, tool=tool, solved=()) for piece in last.retouches]
    pieces, grid = [], reduction.tile
    for cover in covers(stroke, reduction):
        if not (overlap := grid.overlap(cover.bounds)):
            continue
        window, shape = overlap[1], grid.pixels[overlap[0]].shape[:2]
        if draft and last and last.retouches and isinstance(stroke, Stroke) and (done := _drawn(stroke, last.stroke)):
            on_grid, earlier = strokes.coverage(stroke, reduction.photo.size, window, shape, done), last.retouches[0]
            if part := Tile(on_grid, window[1], window[0], grid.cell, grid.step).overlap(earlier.cover.bounds):
                np.maximum(on_grid[part[0]], earlier.on_grid, out=on_grid[part[0]])
        else:
            on_grid = cover.over(window, shape)
        pieces.append(Retouch(tool, cover, on_grid, reduction))
    return pieces


def _drawn(stroke: Stroke, earlier: AnyStroke) -> int:
    """How many of its points `earlier` has, if that is its beginning."""
    if isinstance(earlier, Stroke) and replace(stroke, points=stroke.points[: len(earlier.points)]) == earlier:
        return len(earlier.points)
    return 0
