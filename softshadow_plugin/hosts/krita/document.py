"""A Krita document, as the shared logic sees it."""

from __future__ import annotations

import base64
import tempfile
import zipfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple

from krita import InfoObject, Krita

from ..document import LAYER_NAME, REPAIR_MARK, REPAIR_NAME, Area, Document, Layer, Place, Strip
from ..exchange import TEMPLATE_NAME, Form, HostError
from .qt import QtCore

_SAMPLES = {"U8": "uint8", "U16": "uint16", "F16": "float16", "F32": "float32"}
_PREFIX = "softshadow-"
_set_aside: dict[str, bytes] = {}
"""By annotation, the edits of layers that are in no document now, and that an undo may bring back."""


class HalfDone(NamedTuple):
    """The states that a document passes while layers are added and removed. Layers are named by their identities."""

    layers: frozenset[str]
    states: frozenset[frozenset[str]]
    """Each is those of `layers` that are in the document."""


class KritaDocument(Document):
    half_done: HalfDone | None = None
    """Set by `add`."""

    def __init__(self, document: Any, show_progress: Callable[[str, float | None], None]) -> None:
        document.waitForDone()
        self._document, self._show_progress = document, show_progress
        self._space = document.colorModel(), document.colorDepth(), document.colorProfile()
        self.title = Path(document.fileName()).name or document.name()
        self.canvas = Area(0, 0, document.width(), document.height())

    def form(self) -> Form:
        model, depth, _ = self._space
        if model not in ("RGBA", "GRAYA") or depth not in _SAMPLES:
            raise HostError(
                "Shadows can be removed only from RGB and grey images. Choose Image > Convert Image Color Space first."
            )
        bands = "YA" if model == "GRAYA" else "BGRA" if depth.startswith("U") else "RGBA"
        return Form(bands, _SAMPLES[depth], _profile(self._space))

    def siblings(self) -> tuple[list[Layer], int]:
        active = self._document.activeNode()
        if active is not None and not _is_layer(active):
            active = active.parentNode()
        if active is None or active.parentNode() is None:
            raise HostError("Select the photo's layer and try again.")
        layers = list(filter(_is_layer, active.parentNode().childNodes()))
        return layers, layers.index(active)

    def bounds(self, layer: Layer) -> Area:
        return Area(*layer.bounds().getRect())

    def visible(self, layer: Layer) -> bool:
        return layer.visible()

    def opacity(self, layer: Layer) -> float:
        return layer.opacity() / 255

    def stored(self, layer: Layer) -> str | None:
        name = _annotation(layer)
        return (bytes(self._document.annotation(name)) or _set_aside.get(name, b"")).decode(errors="replace") or None

    def selected(self) -> Area | None:
        selection = self._document.selection()
        if selection is None or not selection.width():
            return None
        return Area(selection.x(), selection.y(), selection.width(), selection.height())

    def read_selection(self, strip: Area) -> memoryview:
        return memoryview(self._document.selection().pixelData(*strip))

    def read_photo(self, place: Place) -> Iterator[memoryview]:
        with self._showing_up_to(place.below) as document:
            for strip in place.area.strips():
                yield memoryview(document.pixelData(*strip))

    def add(
        self, place: Place, light: Iterable[Strip], repair: Iterable[Strip] | None, opacity: float, stored: str
    ) -> Layer:
        """Krita records no undo step for a layer that is not in a document yet, so each is finished first."""
        with _template(self._space) as template:
            # Its pixel is cropped away. Cleared, it would still make Krita blend all the way from that corner.
            template.topLevelNodes()[-1].cropNode(64, 64, 1, 1)
            template.waitForDone()
            name = LAYER_NAME if place.replaced is None else place.replaced.name()
            layer = self._new_layer(template, place, name, light, stored)
            layer.setOpacity(round(255 * opacity))
            new = [layer]
            if repair is not None:
                # It goes in first, so that no state on the way is one that deleting it by hand would give.
                new.insert(0, self._new_layer(template, place, REPAIR_NAME, repair, REPAIR_MARK))
                new[0].setBlendingMode("normal")
            old = [node for node in (place.replaced, place.replaced_repair) if node is not None]
            present = frozenset(map(identity, old))
            keep_edits_with_their_layers(self._document, also=new)
            states = []
            for node in (*new, *old):
                states.append(present)
                present ^= {identity(node)}
                if identity(node) in present:
                    place.below.parentNode().addChildNode(node, place.below)
                else:
                    node.remove()
            self.half_done = HalfDone(frozenset(map(identity, (*new, *old))), frozenset(states[1:]))
            self._document.waitForDone()
        return layer

    def _new_layer(self, template: Any, place: Place, name: str, strips: Iterable[Strip], stored: str) -> Layer:
        layer = template.topLevelNodes()[-1].duplicate()
        layer.setName(name)
        layer.setInheritAlpha(True)
        if place.replaced is not None and place.replaced.childNodes():
            layer.setChildNodes([mask.duplicate() for mask in place.replaced.childNodes()])
        for area, pixels in strips:
            layer.setPixelData(pixels, *area)
        _set_aside[_annotation(layer)] = stored.encode()
        return layer

    def show_progress(self, step: str, share: float | None) -> None:
        self._show_progress(step, share)

    @contextmanager
    def _showing_up_to(self, layer: Layer) -> Iterator[Any]:
        """The document or, if anything shows above the layer, a copy in which that is hidden."""
        if not any(node.visible() for node in _above(layer)):
            yield self._document
            return
        hidden, copy = set(map(identity, _above(layer))), self._document.clone()
        try:
            for node in descendants(copy.rootNode()):
                if identity(node) in hidden:
                    node.setVisible(False)
            copy.refreshProjection()
            yield copy
        finally:
            copy.close()


def identity(node: Any) -> str:
    return node.uniqueId().toString().strip("{}")


def descendants(node: Any) -> Iterator[Any]:
    for child in node.childNodes():
        yield child
        yield from descendants(child)


def keep_edits_with_their_layers(document: Any, also: Iterable[Layer] = ()) -> None:
    """So that a saved file holds the edits of its layers, and not of all that it ever had."""
    wanted = set(map(_annotation, [*descendants(document.rootNode()), *also]))
    present = {name for name in document.annotationTypes() if name.startswith(_PREFIX)}
    for name in present - wanted:
        _set_aside[name] = bytes(document.annotation(name))
        document.removeAnnotation(name)
    for name in (wanted - present) & set(_set_aside):
        document.setAnnotation(name, "SoftShadow edit", QtCore.QByteArray(_set_aside[name]))


def _is_layer(node: Any) -> bool:
    return node.type().endswith("layer") and node.type() != "referenceimageslayer"


def _above(layer: Layer) -> Iterator[Layer]:
    parent = layer.parentNode()
    if parent is not None:
        siblings = parent.childNodes()
        yield from filter(_is_layer, siblings[siblings.index(layer) + 1 :])
        yield from _above(parent)


def _annotation(layer: Layer) -> str:
    """Each layer has its own, so an undo that brings back a layer finds its edit too."""
    return _PREFIX + identity(layer)


@contextmanager
def _template(space: tuple[str, str, str]) -> Iterator[Any]:
    """One pixel under a masked Dodge layer. Krita 5.1 has no call that makes a working mask, but it can load one."""
    krita = Krita.instance()
    batch = krita.batchmode()
    krita.setBatchmode(True)
    template = krita.openDocument(str(Path(__file__).parent.with_name(TEMPLATE_NAME)))
    krita.setBatchmode(batch)
    if template is None:
        raise HostError("The plug-in is incomplete. Run 'softshadow install krita' again.")
    try:
        template.setBatchmode(True)
        template.setColorSpace(*space)
        yield template
    finally:
        # Closing takes a tenth of a second, which the layer need not wait for.
        QtCore.QTimer.singleShot(500, template.close)


@lru_cache(maxsize=16)
def _profile(space: tuple[str, str, str]) -> str:
    """Krita gives only a profile's name, but saves the profile itself in its own files."""
    with tempfile.TemporaryDirectory() as folder, _template(space) as template:
        path = Path(folder, "profile.kra")
        template.exportImage(str(path), InfoObject())
        with zipfile.ZipFile(path) as saved:
            name = next(name for name in saved.namelist() if name.endswith("annotations/icc"))
            return base64.b64encode(saved.read(name)).decode()
