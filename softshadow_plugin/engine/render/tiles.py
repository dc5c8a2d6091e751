"""A piece of the photo or of its grid, and the way to lay maps over it."""

from collections.abc import Callable
from dataclasses import dataclass

import cv2
import numpy as np

from softshadow_plugin.core.arrays import Floats, Pixels, to_floats, white
from softshadow_plugin.core.cached import cached
from softshadow_plugin.core.maps import ceil_div

Window = tuple[int, int, int, int]
"""Left, top, right and bottom, in pixels of the photo."""

DEPTHS = {"uint8": cv2.CV_8U, "uint16": cv2.CV_16U, "float32": cv2.CV_32F}
MARGIN = 2
"""Cells around a tile's own: one for enlarging, and one for that one's neighbours."""
MOST_KEPT = 4_000_000
"""Pixels: the grid and a large screen."""


def grown(window: Window, margin: int) -> Window:
    left, top, right, bottom = window
    return left - margin, top - margin, right + margin, bottom + margin


@dataclass(frozen=True, eq=False)
class Tile:
    """Its corner is at a cell's corner. Pairs are down, then across."""

    pixels: Pixels
    top: int
    left: int
    cell: tuple[int, int]
    """Pixels of the photo in a cell of the grid."""
    step: tuple[int, int] = (1, 1)
    """Pixels of the photo in one of its own. It is `cell` for the grid itself."""
    watched: bool = False
    """Whether it is on the screen, and so likely to be asked for again."""

    @property
    def white(self) -> float:
        return white(self.pixels.dtype)

    @property
    def window(self) -> Window:
        height, width = self.pixels.shape[:2]
        return self.left, self.top, self.left + width * self.step[1], self.top + height * self.step[0]

    @property
    def slices(self) -> tuple[slice, slice]:
        left, top, right, bottom = self.window
        return slice(top, bottom), slice(left, right)

    @cached
    def floats(self) -> Floats:
        """With white at 1, and every value a number."""
        return (
            np.nan_to_num(self.pixels, posinf=1, neginf=0) if self.pixels.dtype.kind == "f" else to_floats(self.pixels)
        )

    def changed(self, change: Floats) -> Pixels:
        """Where `change` is 0, the pixels come back bit for bit."""
        pixels = self.pixels
        return cv2.addWeighted(pixels, 1, change, self.white, 0, dtype=DEPTHS[pixels.dtype.name]).reshape(pixels.shape)

    def of(self, grid: Floats) -> Floats:
        """A map on the grid, at this tile's pixels."""
        if self.step == self.cell and grid.shape[:2] == self.pixels.shape[:2]:
            return grid
        return self.enlarged(self.cells(grid))

    def cells(self, grid: Floats) -> Floats:
        """The tile's cells and a margin, repeated past the grid's border."""
        (down, across), (left, top, right, bottom) = self.cell, self.window
        top, left = top // down - MARGIN, left // across - MARGIN
        bottom, right = ceil_div(bottom, down) + MARGIN, ceil_div(right, across) + MARGIN
        part = grid[max(top, 0) : bottom, max(left, 0) : right]
        margins = max(-top, 0), max(bottom - grid.shape[0], 0), max(-left, 0), max(right - grid.shape[1], 0)
        return cv2.copyMakeBorder(part, *margins, cv2.BORDER_REPLICATE)

    def enlarged(self, cells: Floats) -> Floats:
        (height, width), (down, across) = self.pixels.shape[:2], np.floor_divide(self.cell, self.step).tolist()
        large = cv2.resize(cells[1:-1, 1:-1], None, fx=across, fy=down)
        return large[down : down + height, across : across + width]

    def overlap(self, window: Window) -> tuple[tuple[slice, slice], Window] | None:
        """The rows and columns that a window touches, and the window that they make up."""
        (down, across), (height, width) = self.step, self.pixels.shape[:2]
        left, top = max((window[0] - self.left) // across, 0), max((window[1] - self.top) // down, 0)
        right, bottom = (
            min(ceil_div(window[2] - self.left, across), width),
            min(ceil_div(window[3] - self.top, down), height),
        )
        if left >= right or top >= bottom:
            return None
        exact = self.left + left * across, self.top + top * down, self.left + right * across, self.top + bottom * down
        return (slice(top, bottom), slice(left, right)), exact


class Recent:
    """What was worked out for the tiles that were last watched. Any thread may use it, and none may write into them."""

    def __init__(self) -> None:
        self._kept: dict[tuple[Window, tuple[int, int]], Floats] = {}

    def get(self, tile: Tile, work: Callable[[], Floats]) -> Floats:
        if not tile.watched:
            return work()
        key = tile.window, tile.step
        if (values := self._kept.get(key)) is None:
            values = work()
            kept = self._kept.copy()
            full = sum(each.shape[0] * each.shape[1] for each in kept.values()) > MOST_KEPT
            self._kept = {key: values} if full else kept | {key: values}
        return values
