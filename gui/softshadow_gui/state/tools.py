"""What pressing, dragging and releasing do to the edit. Positions are shares of the photo."""

import math
from dataclasses import dataclass, replace
from enum import Enum

from PyQt6.QtCore import QObject, pyqtSignal

from softshadow_gui.state.document import Document
from softshadow_plugin.core.edit import Box, Click, Edit, Kind, Stroke

Prompt = Click | Box
Point = tuple[float, float]
SIZES = (4, 400)
"""The brush's least and greatest width on the screen."""
LEAST_BOX = 6
"""On the screen. Anything smaller was a slip of the hand."""


class Tool(Enum):
    REMOVE = "Remove"
    KEEP = "Keep"
    BOX = "Box"
    BRUSH = "Brush"
    ERASE = "Erase"
    HAND = "Move"

    @property
    def paints(self) -> bool:
        return self in (Tool.BRUSH, Tool.ERASE)

    @property
    def opposite(self) -> "Tool":
        pairs = {Tool.REMOVE: Tool.KEEP, Tool.KEEP: Tool.REMOVE, Tool.BRUSH: Tool.ERASE, Tool.ERASE: Tool.BRUSH}
        return pairs.get(self, self)


@dataclass(frozen=True)
class Brush:
    size: int = 60
    """Its width on the screen, so that zooming in gives a finer brush."""
    hardness: float = 0.5
    flow: float = 1.0


def prompts(edit: Edit) -> list[Prompt]:
    return [*edit.clicks, *edit.boxes]


def delete_prompt(document: Document, prompt: Prompt) -> None:
    edit = document.history.edit
    clicks, boxes = tuple(c for c in edit.clicks if c != prompt), tuple(b for b in edit.boxes if b != prompt)
    document.commit(f"Delete {type(prompt).__name__}", replace(edit, clicks=clicks, boxes=boxes))


class Toolbox(QObject):
    changed = pyqtSignal()

    def __init__(self) -> None:
        super().__init__()
        self.tool, self.brush = Tool.REMOVE, Brush()

    def choose(self, tool: Tool) -> None:
        self.tool = tool
        self.changed.emit()

    def set_brush(self, brush: Brush) -> None:
        self.brush = brush
        self.changed.emit()

    def resize(self, factor: float) -> None:
        self.set_brush(replace(self.brush, size=min(max(round(self.brush.size * factor), SIZES[0]), SIZES[1])))

    def press(self, document: Document, tool: Tool, at: Point, pressure: float, extent: Point) -> "Drag | None":
        """`extent` is the whole photo's size on the screen. Returns the drag that this begins, if any."""
        if tool.paints:
            radius = min(self.brush.size / 2 / max(extent), 1)
            first = Stroke(((*at, pressure),), radius, self.brush.hardness, self.brush.flow, Kind(tool.value.lower()))
            return StrokeDrag(document, first, extent)
        if tool is Tool.BOX:
            return BoxDrag(document, at, extent)
        if all(0 <= share <= 1 for share in at):
            edit = document.history.edit
            document.commit(f"{tool.value} Click", replace(edit, clicks=(*edit.clicks, Click(*at, tool is Tool.KEEP))))
        return None


class StrokeDrag:
    def __init__(self, document: Document, stroke: Stroke, extent: Point) -> None:
        self._document, self.stroke, self._extent = document, stroke, extent
        self._spacing = max(stroke.radius * max(extent) / 6, 1.5)
        self._skipped: tuple[float, float, float] | None = None
        document.try_out(self._edit())

    def move(self, at: Point, pressure: float) -> None:
        """A pen reports hundreds of points a second. Those too close to show are left out of the edit."""
        x, y, last_pressure = self.stroke.points[-1]
        distance = math.hypot((at[0] - x) * self._extent[0], (at[1] - y) * self._extent[1])
        self._skipped = (*at, pressure) if distance else None
        if distance >= self._spacing or pressure - last_pressure > 0.1:
            self._add((*at, pressure))
            self._document.try_out(self._edit())

    def release(self) -> None:
        if self._skipped:
            self._add(self._skipped)
        self._document.commit(f"{self.stroke.kind.title()} Stroke", self._edit())

    def _add(self, point: tuple[float, float, float]) -> None:
        x, y, pressure = point
        self.stroke = replace(self.stroke, points=(*self.stroke.points, (round(x, 6), round(y, 6), round(pressure, 3))))
        self._skipped = None

    def _edit(self) -> Edit:
        edit = self._document.history.edit
        return replace(edit, strokes=(*edit.strokes, self.stroke))


class BoxDrag:
    def __init__(self, document: Document, start: Point, extent: Point) -> None:
        self._document, self._start, self._extent = document, start, extent
        self.box: Box | None = None

    def move(self, at: Point, pressure: float) -> None:
        (left, right), (top, bottom) = (
            sorted(min(max(share, 0.0), 1.0) for share in ends) for ends in zip(self._start, at, strict=True)
        )
        large = min((right - left) * self._extent[0], (bottom - top) * self._extent[1]) >= LEAST_BOX
        self.box = Box(left, top, right, bottom) if large else None

    def release(self) -> None:
        if self.box:
            edit = self._document.history.edit
            self._document.commit("Box", replace(edit, boxes=(*edit.boxes, self.box)))


Drag = StrokeDrag | BoxDrag
