"""Metadata that stays true: after a picture is turned upright, and after it is changed and written."""

import io
from dataclasses import replace

import cv2
import numpy as np
from PIL import Image

from softshadow_plugin.core.arrays import from_floats, to_floats
from softshadow_plugin.core.files import spaces
from softshadow_plugin.core.files.formats import WRITABLE
from softshadow_plugin.core.files.metadata import iptc, photoshop, previews
from softshadow_plugin.core.files.metadata.exif import (
    ASCII,
    JPEG_ROOM,
    LAYOUT_TAGS,
    LONG,
    SHORT,
    UNDEFINED,
    Exif,
    Tag,
    Value,
)
from softshadow_plugin.core.files.stored import Stored
from softshadow_plugin.core.photo import Metadata, Photo

_THUMBNAIL_SIDE = 160
_ONLY_EXIF = ("webp", "avif", "heic")
"""The formats that have no place for IPTC or resolution but EXIF."""


def upright_photo(stored: Stored) -> Photo:
    """The upright photo, whose XMP points to nothing that it lacks. Adds to `stored.notes`."""
    if stored.profile:
        spaces.refuse_hdr_profile(stored.profile)
    metadata = stored.metadata
    tags = Exif.parse(metadata.exif)
    packet = metadata.xmp or tags.blob(Tag.XMP)
    if packet:
        from softshadow_plugin.core.files.metadata import xmp

        packet, notes = xmp.tidy(packet, tags.orientation if stored.turned else stored.orientation)
        stored.notes += notes
    stored.profile = stored.profile or tags.blob(Tag.PROFILE)
    stored.metadata = replace(
        metadata, xmp=packet, iptc=metadata.iptc or tags.blob(Tag.IPTC), dpi=metadata.dpi or tags.dpi
    )
    return stored.upright()


def metadata_for(photo: Photo, format: str, notes: list[str], *, srgb: bool = False) -> Metadata:
    """The photo's metadata as a file of this format can hold it. `srgb` says that it was converted. Adds to `notes`."""
    metadata = photo.metadata
    text = tuple(pair for pair in metadata.text if format == "png" or (format == "jpg" and pair[0] == "Comment"))
    if lost := dict.fromkeys(pair[0] for pair in metadata.text if pair not in text):
        notes.append(f"{WRITABLE[format].label} has no place for these text fields, which were dropped: {list(lost)}")
    if format in _ONLY_EXIF and photoshop.has_paths(metadata.photoshop):
        notes.append(f"{WRITABLE[format].label} has no place for Photoshop's paths, which were dropped")
    metadata = replace(metadata, text=text, iptc=metadata.iptc and iptc.without(metadata.iptc, iptc.PREVIEW))
    return replace(metadata, exif=_exif_for(replace(photo, metadata=metadata), format, notes, srgb=srgb))


def _exif_for(photo: Photo, format: str, notes: list[str], *, srgb: bool) -> bytes | None:
    metadata, tags = photo.metadata, Exif.parse(photo.metadata.exif)
    # Some phones state the size in the main directory too.
    for directory, sides in ((tags.main, (Tag.WIDTH, Tag.HEIGHT)), (tags.camera, (Tag.PIXEL_WIDTH, Tag.PIXEL_HEIGHT))):
        directory |= {
            tag: tags.value(LONG, side) for tag, side in zip(sides, photo.size, strict=True) if tag in directory
        }
    stale = (LAYOUT_TAGS | {Tag.IPTC}) - {Tag.WIDTH, Tag.HEIGHT}
    tags.main = {tag: value for tag, value in tags.main.items() if tag not in stale}
    # AVIF has its own tag for this, and its encoder would rewrite the EXIF to take this one out.
    if tags.main.pop(Tag.ORIENTATION, None) and format != "avif":
        tags.main[Tag.ORIENTATION] = tags.value(SHORT, 1)
    if srgb and Tag.COLOUR_SPACE in tags.camera:
        tags.camera[Tag.COLOUR_SPACE] = tags.value(SHORT, 1)
    if srgb and Tag.INTEROP_INDEX in tags.interop:
        tags.interop[Tag.INTEROP_INDEX] = Value(ASCII, b"R98\0")
    if previews.has_previews(tags):
        previews.replace_previews(tags, _thumbnail(photo))
    only_exif = format in _ONLY_EXIF
    if only_exif and metadata.iptc:
        tags.main[Tag.IPTC] = Value(UNDEFINED, metadata.iptc)
    if metadata.dpi and (only_exif or Tag.X_RESOLUTION in tags.main):
        tags.set_dpi(metadata.dpi)
    if not (tags.main or tags.camera or tags.gps):
        return None
    exif = tags.to_bytes(_thumbnail(photo) if tags.following and format != "tiff" else b"")
    if format == "jpg" and len(exif) > JPEG_ROOM:
        exif = tags.to_bytes()
        notes.append("the EXIF is too large for JPEG, so its thumbnail and largest fields were dropped as needed")
        fields = [
            (directory, tag) for directory in (tags.main, tags.camera, tags.gps, tags.interop) for tag in directory
        ]
        fields.sort(key=lambda field: len(field[0][field[1]].data))
        while len(exif) > JPEG_ROOM:
            directory, tag = fields.pop()
            del directory[tag]
            exif = tags.to_bytes()
    return exif


def _thumbnail(photo: Photo) -> bytes:
    scale = min(1, _THUMBNAIL_SIDE / max(photo.size))
    width, height = (max(1, round(side * scale)) for side in photo.size)
    step = max(1, int(0.25 / scale))
    small = cv2.resize(to_floats(photo.pixels[::step, ::step]), (width, height), interpolation=cv2.INTER_AREA)
    coded = io.BytesIO()
    Image.fromarray(from_floats(photo.colour.to_srgb(np.atleast_3d(small)), np.uint8)).save(coded, "JPEG")
    return coded.getvalue()
