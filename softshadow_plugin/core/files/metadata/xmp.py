"""XMP packets: taking out what no longer holds, and JPEG's split into two."""

import hashlib
import re
from collections.abc import Iterator
from contextlib import suppress
from xml.dom.minidom import Attr, Document, Element, parseString
from xml.parsers.expat import ExpatError

from softshadow_plugin.core.files.stored import DEPTH_NOTE, GAIN_MAP_NOTE, VIDEO_NOTE

_RDF = "http://www.w3.org/1999/02/22-rdf-syntax-ns#"
_NOTE = "http://ns.adobe.com/xmp/note/"
_GOOGLE = "http://ns.google.com/photos/"
_REGION_PARTS = ("http://ns.adobe.com/xmp/sType/Area#", "http://ns.adobe.com/xap/1.0/sType/Dimensions#")
_STALE = {
    "http://ns.adobe.com/hdr-gain-map/": GAIN_MAP_NOTE,
    "http://ns.apple.com/HDRGainMap/": GAIN_MAP_NOTE,
    _GOOGLE + "1.0/camera/MotionPhoto": VIDEO_NOTE,
    _GOOGLE + "1.0/camera/MicroVideo": VIDEO_NOTE,
    _GOOGLE + "1.0/depthmap/": DEPTH_NOTE,
    _GOOGLE + "dd/1.0/": DEPTH_NOTE,
    _GOOGLE + "1.0/image/": "a second picture inside the XMP was dropped",
    _GOOGLE + "1.0/container/": None,
    "http://ns.apple.com/pixeldatainfo/": None,
    "http://ns.adobe.com/xap/1.0/Thumbnails": None,
    _NOTE + "HasExtendedXMP": None,
}
"""How the names start of properties that point to, or hold, pictures that a result will not have."""


def tidy(packet: bytes, orientation: int) -> tuple[bytes, list[str]]:
    """The packet for the picture alone, once it is turned upright, and notes on what it pointed to."""
    document = _parse(packet)
    if document is None:
        return packet, []
    before, notes = _packet(document), []
    for description, node in list(_properties(document)):
        name = f"{node.namespaceURI}{node.localName}"
        for start, note in _STALE.items():
            if name.startswith(start):
                if note and (note != VIDEO_NOTE or _text(node) == "1"):
                    notes.append(note)
                _remove(description, node)
        if name == "http://ns.adobe.com/tiff/1.0/Orientation" and orientation != 1:
            _set_text(node, "1")
    for element in document.getElementsByTagName("*"):
        _turn_region(element, orientation)
        for attribute in list(element.attributes.values()):
            if attribute.prefix == "xmlns" and attribute.value.startswith(tuple(_STALE)):
                uses = (node.namespaceURI == attribute.value for node in _descendants(element))
                if not any(uses):
                    _remove(element, attribute)
    after = _packet(document)
    return packet if after == before else after, notes


def without(packet: bytes, names: re.Pattern[str]) -> bytes | None:
    """The packet without the properties and fields, at any depth, whose names match. None if it is malformed."""
    document = _parse(packet)
    if document is None:
        return None
    for element in document.getElementsByTagName("*"):
        for node in _fields(element):
            if names.search(node.localName or ""):
                _remove(element, node)
    return _packet(document)


def join(packet: bytes, extension: bytes) -> bytes:
    """One packet from a JPEG's two."""
    document, extra = _parse(packet), _parse(extension)
    if document is None or extra is None:
        return packet
    for description in _descriptions(extra):
        copy = document.importNode(description, True)
        parent = description.parentNode
        while isinstance(parent, Element):
            for name, value in parent.attributes.items():
                if name.startswith("xmlns:") and not copy.hasAttribute(name):
                    copy.setAttribute(name, value)
            parent = parent.parentNode
        _root(document).appendChild(copy)
    return _packet(document)


def split(packet: bytes, room: int) -> tuple[bytes, bytes, bytes] | None:
    """A packet that fits `room`, the extension that takes its largest properties, and the extension's digest."""
    document, extra = _parse(packet), _parse(packet)
    if document is None or extra is None:
        return None
    pointer = document.createElementNS(_RDF, f"{_root(document).prefix}:Description")
    pairs = sorted(zip(_properties(document), _properties(extra), strict=True), key=lambda pair: _size(pair[0][1]))
    excess = len(_packet(document)) + 200 - room
    while pairs and excess > 0:
        description, node = pairs.pop()[0]
        excess -= _size(node)
        _remove(description, node)
    for _, kept in pairs:
        _remove(*kept)
    extension = _body(extra)
    digest = hashlib.md5(extension, usedforsecurity=False).hexdigest().upper()
    pointer.setAttribute(f"{_root(document).prefix}:about", "")
    pointer.setAttribute("xmlns:xmpNote", _NOTE)
    pointer.setAttribute("xmpNote:HasExtendedXMP", digest)
    _root(document).appendChild(pointer)
    packet = _packet(document)
    return (packet, extension, digest.encode()) if len(packet) <= room else None


def _parse(packet: bytes) -> Document | None:
    try:
        document = parseString(packet[: packet.rfind(b">") + 1].lstrip())
    except (ExpatError, ValueError, LookupError):
        return None
    return document if document.getElementsByTagNameNS(_RDF, "RDF") else None


def _root(document: Document) -> Element:
    return document.getElementsByTagNameNS(_RDF, "RDF")[0]


def _body(document: Document) -> bytes:
    assert document.documentElement is not None
    return document.documentElement.toxml("utf-8")


def _packet(document: Document) -> bytes:
    return b'<?xpacket begin="\xef\xbb\xbf" id="W5M0MpCehiHzreSzNTczkc9d"?>' + _body(document) + b'<?xpacket end="w"?>'


def _descriptions(document: Document) -> list[Element]:
    return [node for node in _root(document).childNodes if isinstance(node, Element)]


def _fields(element: Element) -> list[Attr | Element]:
    """XMP may write any simple value as an attribute or as an element."""
    attributes = [node for node in element.attributes.values() if node.prefix not in (None, "xmlns", "xml")]
    children = [node for node in element.childNodes if isinstance(node, Element)]
    return [*(node for node in attributes if node.namespaceURI != _RDF), *children]


def _descendants(element: Element) -> Iterator[Attr | Element]:
    yield element
    for node in _fields(element):
        yield from _descendants(node) if isinstance(node, Element) else [node]


def _properties(document: Document) -> Iterator[tuple[Element, Attr | Element]]:
    return ((description, node) for description in _descriptions(document) for node in _fields(description))


def _remove(parent: Element, node: Attr | Element) -> None:
    if isinstance(node, Attr):
        parent.removeAttribute(node.name)
    else:
        parent.removeChild(node)


def _size(node: Attr | Element) -> int:
    return len((node.value if isinstance(node, Attr) else node.toxml()).encode())


def _text(node: Attr | Element) -> str:
    return node.value if isinstance(node, Attr) else "".join(child.nodeValue or "" for child in node.childNodes)


def _set_text(node: Attr | Element, text: str) -> None:
    if isinstance(node, Attr):
        node.value = text
    elif node.firstChild:
        node.firstChild.nodeValue = text


def _turn_region(element: Element, orientation: int) -> None:
    """Faces are marked on the picture as it is stored, so they must turn with it."""
    fields = {node.localName: node for node in _fields(element) if node.namespaceURI in _REGION_PARTS}
    if orientation >= 5:
        for first, second in ("xy", "wh"):
            if first in fields and second in fields:
                one, other = _text(fields[first]), _text(fields[second])
                _set_text(fields[first], other)
                _set_text(fields[second], one)
    for axis, mirrored in (("x", (2, 3, 6, 7)), ("y", (3, 4, 7, 8))):
        if axis in fields and orientation in mirrored:
            with suppress(ValueError):
                _set_text(fields[axis], f"{1 - float(_text(fields[axis])):.6f}")
