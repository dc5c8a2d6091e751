"""A Krita document, as the shared logic sees it."""

from __future__ import annotations

import base64
import tempfile
import zipfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import lru_cache
from pathlib import Path
from typing import Any

from krita import InfoObject, Krita

from ..document import LAYER_NAME, Area, Document, Layer, Place
from ..exchange import TEMPLATE_NAME, Form, HostError
from .qt import QtCore

_SAMPLES = {"U8": "uint8", "U16": "uint16", "F16": "float16", "F32": "float32"}


class KritaDocument(Document):
    replacement: tuple[str, str] | None = None
    """After a replacement, the old layer's and the new layer's identities."""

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
        return bytes(self._document.annotation(_annotation(layer))).decode(errors="replace") or None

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

    def add(self, place: Place, strips: Iterable[tuple[Area, bytes]], opacity: float, stored: str) -> Layer:
        """Krita records no undo step for a layer that is not in a document yet, so it is finished first."""
        with _template(self._space) as template:
            layer = template.topLevelNodes()[-1].duplicate()
            layer.setName(LAYER_NAME if place.replaced is None else place.replaced.name())
            layer.setInheritAlpha(True)
            layer.setOpacity(round(255 * opacity))
            if place.replaced is not None and place.replaced.childNodes():
                layer.setChildNodes([mask.duplicate() for mask in place.replaced.childNodes()])
            layer.setPixelData(bytes(self.form().pixel_bytes), 0, 0, 1, 1)
            for strip, data in strips:
                layer.setPixelData(data, *strip)
            self._document.setAnnotation(_annotation(layer), "SoftShadow edit", QtCore.QByteArray(stored.encode()))
            place.below.parentNode().addChildNode(layer, place.below)
            if place.replaced is not None:
                self.replacement = identity(place.replaced), identity(layer)
                place.replaced.remove()
            self._document.waitForDone()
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
    return f"softshadow-{identity(layer)}"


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
