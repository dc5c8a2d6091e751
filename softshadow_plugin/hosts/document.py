"""What the shared logic needs of a host's document, and where in it the layer belongs."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

from .exchange import Form, HostError

LAYER_NAME, REPAIR_NAME = "Remove Shadow", "Remove Shadow: Repair"
REPAIR_MARK = '{"version": 2, "repair": true}'
"""What is stored with a Repair layer. The edit itself is with the Dodge layer right under it."""
Layer = Any
"""The host's own object."""

_STRIP_PIXELS = 1 << 20
_TILE_ROWS = 64


class Area(NamedTuple):
    """In pixels of the canvas."""

    x: int
    y: int
    width: int
    height: int

    def within(self, other: Area) -> Area:
        x, y = max(self.x, other.x), max(self.y, other.y)
        right = min(self.x + self.width, other.x + other.width)
        bottom = min(self.y + self.height, other.y + other.height)
        return Area(x, y, max(right - x, 0), max(bottom - y, 0))

    @property
    def empty(self) -> bool:
        return not (self.width and self.height)

    def strips(self) -> list[Area]:
        """Bands of whole tiles, small enough to keep the host responsive and its memory low."""
        rows = max(_STRIP_PIXELS // max(self.width, 1) // _TILE_ROWS, 1) * _TILE_ROWS
        return [Area(self.x, top, self.width, rows).within(self) for top in range(self.y, self.y + self.height, rows)]


class Strip(NamedTuple):
    area: Area
    pixels: bytes


class Place(NamedTuple):
    area: Area
    below: Layer
    """The new layer goes right above this one, and the photo is what shows from here down."""
    replaced: Layer | None
    replaced_repair: Layer | None = None


class Document(ABC):
    title: str
    canvas: Area

    @abstractmethod
    def form(self) -> Form:
        """Raises `HostError` for a kind of document that cannot be relit."""

    @abstractmethod
    def siblings(self) -> tuple[list[Layer], int]:
        """The layers in the active layer's group, from the bottom up, and the active one's index."""

    @abstractmethod
    def bounds(self, layer: Layer) -> Area: ...

    @abstractmethod
    def visible(self, layer: Layer) -> bool: ...

    @abstractmethod
    def opacity(self, layer: Layer) -> float: ...

    @abstractmethod
    def stored(self, layer: Layer) -> str | None:
        """The edit that a layer of ours was made from, or `REPAIR_MARK`. None for any other layer."""

    @abstractmethod
    def selected(self) -> Area | None:
        """The selection's bounds, if there is one."""

    @abstractmethod
    def read_selection(self, strip: Area) -> bytes | memoryview:
        """One byte a pixel."""

    def opaque(self, place: Place) -> bool:
        """Whether `read_photo` leaves out the alpha band."""
        return False

    @abstractmethod
    def read_photo(self, place: Place) -> Iterator[bytes | memoryview]:
        """Each strip of the area, with the layers above `place.below` left out."""

    @abstractmethod
    def add(
        self, place: Place, light: Iterable[Strip], repair: Iterable[Strip] | None, opacity: float, stored: str
    ) -> Layer:
        """Add the Dodge layer and any Repair layer above it as one undo step, or nothing if the strips raise.

        They are clear outside their strips, and inherit the replaced layer's mask. Returns the Dodge layer.
        """

    @abstractmethod
    def show_progress(self, step: str, share: float | None) -> None:
        """Called often. It may raise to cancel."""


def find_place(document: Document, refine: bool) -> Place:
    """Refining replaces the layer that we made before, and so does removing, unless a selection asks for one more."""
    layers, repairs, active = _paired(document)
    if not document.visible(layers[active]) and document.stored(layers[active]) is None:
        raise HostError("The active layer is hidden. Choose the photo's layer and try again.")
    area = _photo_area(document, layers, active)
    if area.empty:
        raise HostError("The active layer is empty or off the canvas. Choose the photo's layer and try again.")
    selected = document.selected()
    if selected and selected.within(area).empty:
        raise HostError("The selection lies outside the active layer.")
    ours = _ours(document, layers, active, area)
    if ours is None:
        return Place(area, layers[active], None)
    if selected and not refine:
        return Place(area, repairs.get(ours, layers[ours]), None)
    return Place(area, repairs.get(ours - 1, layers[ours - 1]), layers[ours], repairs.get(ours))


def _paired(document: Document) -> tuple[list[Layer], dict[int, Layer], int]:
    """The active layer's siblings, where a Repair layer counts as part of the one under it, whose index it gets."""
    siblings, active = document.siblings()
    layers: list[Layer] = []
    repairs, index = {}, 0
    for at, layer in enumerate(siblings):
        if layers and document.stored(layer) == REPAIR_MARK:
            repairs[len(layers) - 1] = layer
        else:
            layers.append(layer)
        if at == active:
            index = len(layers) - 1
    return layers, repairs, index


def _photo_area(document: Document, layers: list[Layer], index: int) -> Area:
    """A layer's part of the canvas. For one of ours, that of the nearest layer under it that holds all of it."""
    own = document.bounds(layers[index]).within(document.canvas)
    if document.stored(layers[index]) is None:
        return own
    under = [_photo_area(document, layers, at) for at in range(index) if document.stored(layers[at]) is None]
    if not under:
        raise HostError(f"There is no photo under the {LAYER_NAME} layer. Move it above the photo and try again.")
    return next((area for area in reversed(under) if own.empty or own.within(area) == own), under[-1])


def _ours(document: Document, layers: list[Layer], active: int, area: Area) -> int | None:
    """The active layer if it is ours, else the top of the next pile of ours above it that was made for this area."""
    if document.stored(layers[active]) is not None:
        return active
    ours = [
        index
        for index in range(active + 1, len(layers))
        if document.stored(layers[index]) is not None and _photo_area(document, layers, index) == area
    ]
    return next((index for index in ours if index + 1 not in ours), None)
