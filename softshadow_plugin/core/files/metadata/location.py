"""Taking out where a photo was taken."""

import re
from dataclasses import replace

from softshadow_plugin.core.files.metadata import iptc, xmp
from softshadow_plugin.core.files.metadata.exif import Exif, Tag
from softshadow_plugin.core.photo import Metadata

_PLACE_NAME = re.compile(
    r"GPS|Latitude|Longt?itude|Altitude|Location|Landmark|Geotag|Coordinates"
    r"|(^|:)(City|(Province)?State|Country(Code|Name)?|Lat|Lon|Lng)$",
    re.IGNORECASE,
)
# Others, such as Nikon, Panasonic, Pentax, Samsung and DJI, write places into their notes, each in its own way.
_MAKERS_WITHOUT_PLACES = (b"apple", b"canon", b"fujifilm", b"olympus", b"om digital", b"sony")


def without_location(metadata: Metadata, notes: list[str]) -> Metadata:
    """With no coordinates or place names. Captions, keywords and the author's address stay. Adds to `notes`."""
    packet = metadata.xmp and xmp.without(metadata.xmp, _PLACE_NAME)
    if metadata.xmp and not packet:
        notes.append("the XMP metadata was dropped: it is malformed and may name the place")
    return replace(
        metadata,
        exif=metadata.exif and _exif_without_location(metadata.exif, notes),
        xmp=packet,
        iptc=metadata.iptc and iptc.without(metadata.iptc, iptc.PLACES),
        text=tuple(pair for pair in metadata.text if not _PLACE_NAME.search(pair[0])),
    )


def _exif_without_location(exif: bytes, notes: list[str]) -> bytes:
    tags = Exif.parse(exif)
    tags.gps = {}
    # Second copies of XMP and IPTC, and the copy of the maker note that DNG converters leave.
    for tag in (Tag.XMP, Tag.IPTC, Tag.PHOTOSHOP, Tag.DNG_PRIVATE_DATA):
        tags.main.pop(tag, None)
    maker = (tags.blob(Tag.MAKE) or b"").lower()
    if not maker.startswith(_MAKERS_WITHOUT_PLACES):
        for directory in (tags.main, tags.camera):
            if directory.pop(Tag.MAKER_NOTE, None):
                notes.append("the maker note was dropped, since this camera's may name the place")
    # A stand-in, which tells the writer that there was a thumbnail to make again.
    return tags.to_bytes(b"\0" if tags.following else b"")
