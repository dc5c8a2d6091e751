"""Writing JPEG. A result takes its source's tables, which keeps both its size and the areas that did not change."""

import math
import struct
import tempfile
from collections.abc import Iterator
from typing import Any, BinaryIO

from softshadow_plugin.core import cores
from softshadow_plugin.core.arrays import Pixels
from softshadow_plugin.core.files.codecs.jpeg_segments import (
    COMMENT,
    END,
    EXIF,
    EXTENDED_XMP,
    PHOTOSHOP,
    PROFILE,
    RESTART,
    START,
    XMP,
    joined,
    read_header,
    segment,
    start_of_coded_data,
    with_height,
)
from softshadow_plugin.core.files.codecs.pillow import image_of
from softshadow_plugin.core.files.codecs.quality import sample_of
from softshadow_plugin.core.files.metadata import photoshop
from softshadow_plugin.core.photo import Encoding, Photo

_ROOM = 65533
_QUALITY = 95
# At the greatest width, this many rows are as many blocks as can lie between two restart markers.
_STRIP_ROWS = 64
# Optimised and progressive coding hold all coefficients in memory: up to 6 bytes a pixel more.
_MOST_PIXELS_TO_OPTIMISE = 64_000_000
# Above this size, Huffman tables of a picture's own must save this share to be worth twice the time.
_MOST_PIXELS_TO_ALWAYS_OPTIMISE, _LEAST_SAVING = 4_000_000, 0.08


def encode(photo: Photo, encoding: Encoding, file: BinaryIO) -> list[str]:
    height, options = photo.size[1], options_for(photo, encoding)
    options["dpi"] = tuple(min(dots, 65535) for dots in photo.metadata.dpi or (0, 0))
    # Pillow needs 4 bytes a pixel, so it gets strips, which restart markers join. Optimising needs the whole.
    rows = _STRIP_ROWS
    if _worth_optimising(photo, encoding):
        rows, options = height, options | {"progressive": encoding.progressive, "optimize": True}
    elif height > rows:
        options["restart_marker_rows"] = rows // (16 if options["subsampling"] == "4:2:0" else 8)
    notes: list[str] = []
    streams = cores.mapped(lambda top: code(photo.pixels[top : top + rows], options), range(0, height, rows))
    for number, stream in enumerate(streams):
        segments, scan = read_header(stream)
        if number:
            file.write(bytes([0xFF, RESTART + (number - 1) % 8]))
            scan = start_of_coded_data(stream, scan)
        else:
            first, *others = with_height(segments, height)
            file.writelines([START, joined([first]), *_metadata_segments(photo, notes), joined(others)])
        file.write(memoryview(stream)[scan : -len(END)])
    file.write(END)
    return notes


def options_for(photo: Photo, encoding: Encoding) -> dict[str, Any]:
    """Pillow's options for the source's tables and subsampling."""
    options: dict[str, Any] = {"subsampling": "4:4:4" if photo.pixels.shape[2] == 1 else encoding.subsampling}
    tables = [list(table) for table in encoding.tables]
    if len(tables) == 3 and tables[1] == tables[2]:
        tables.pop()
    return options | ({"qtables": tables} if tables else {"quality": encoding.quality or _QUALITY})


def code(pixels: Pixels, options: dict[str, Any]) -> bytes:
    """A whole JPEG stream. Pillow lets other threads run only while it codes to a real file."""
    with tempfile.TemporaryFile(buffering=0) as scratch:
        image_of(pixels).save(scratch, "JPEG", **options)
        scratch.seek(0)
        return scratch.read()


def _worth_optimising(photo: Photo, encoding: Encoding) -> bool:
    pixels = math.prod(photo.size)
    # A higher quality than the source's may overflow Pillow's buffer for optimising.
    if pixels > _MOST_PIXELS_TO_OPTIMISE or not encoding.tables or not (encoding.progressive or encoding.optimised):
        return False
    if encoding.progressive or pixels <= _MOST_PIXELS_TO_ALWAYS_OPTIMISE:
        return True
    sample, options = sample_of(photo).pixels, options_for(photo, encoding)
    return len(code(sample, options | {"optimize": True})) < (1 - _LEAST_SAVING) * len(code(sample, options))


def _metadata_segments(photo: Photo, notes: list[str]) -> Iterator[bytes]:
    metadata = photo.metadata
    if metadata.exif:
        yield segment(EXIF, metadata.exif)
    if metadata.xmp:
        yield from _xmp_segments(metadata.xmp, notes)
    parts = _parts(photo.colour.profile or b"")
    for number, part in enumerate(parts, 1):
        yield segment(PROFILE, bytes([number, len(parts)]) + part)
    for part in _parts(photoshop.pack(metadata.iptc, metadata.photoshop)):
        yield segment(PHOTOSHOP, part)
    for _, comment in metadata.text:
        for part in _parts(comment.encode(errors="surrogateescape")):
            yield segment(COMMENT, part)


def _xmp_segments(packet: bytes, notes: list[str]) -> Iterator[bytes]:
    room = _ROOM - len(XMP[1])
    if len(packet) <= room:
        yield segment(XMP, packet)
        return
    from softshadow_plugin.core.files.metadata import xmp

    halves = xmp.split(packet, room)
    if halves is None:
        notes.append("the XMP metadata was dropped: it is malformed and too large for JPEG")
        return
    packet, extension, digest = halves
    yield segment(XMP, packet)
    at = 0
    for part in _parts(extension):
        yield segment(EXTENDED_XMP, digest + struct.pack(">II", len(extension), at) + part)
        at += len(part)


def _parts(data: bytes) -> list[bytes]:
    size = _ROOM - 100
    return [data[at : at + size] for at in range(0, len(data), size)]
