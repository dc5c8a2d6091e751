"""JPEG. A result takes its source's tables, which keeps both its size and the areas that did not change."""

import io
import re
import struct
from collections.abc import Iterator
from dataclasses import replace
from typing import BinaryIO

import numpy as np
import simplejpeg
from PIL import Image, JpegImagePlugin

from softshadow_plugin.core.arrays import Pixels
from softshadow_plugin.core.files import spaces
from softshadow_plugin.core.files.in_memory import cmyk_to_srgb
from softshadow_plugin.core.files.metadata import exif, photoshop
from softshadow_plugin.core.files.metadata.exif import Exif, Tag
from softshadow_plugin.core.files.stored import (
    DAMAGED,
    DEPTH_NOTE,
    GAIN_MAP_NOTE,
    VIDEO_NOTE,
    Refusal,
    Stored,
    check_size,
)
from softshadow_plugin.core.photo import Encoding, Metadata, Photo

_EXIF = (0xE1, exif.JPEG_PREFIX)
_XMP, _EXTENDED_XMP = (0xE1, b"http://ns.adobe.com/xap/1.0/\0"), (0xE1, b"http://ns.adobe.com/xmp/extension/\0")
_PROFILE, _MPF, _PHOTOSHOP = (0xE2, b"ICC_PROFILE\0"), (0xE2, b"MPF\0"), (0xED, b"Photoshop 3.0\0")
_CREDENTIALS, _COMMENT = (0xEB, b"JP"), (0xFE, b"")
_ADOBE, _HUFFMAN, _RESTART, _SCAN, _END = 0xEE, 0xC4, 0xD0, 0xDA, b"\xff\xd9"
_MARKER = re.compile(rb"\xff[\xc0-\xcf\xda-\xfe]")
_FRAMES = set(range(0xC0, 0xD0)) - {_HUFFMAN, 0xC8, 0xCC}
_ROOM = 65533
_STANDARD_HUFFMAN_SIZES = (0, 208, 416)
_QUALITY = 95
# At the greatest width, this many rows are as many blocks as can lie between two restart markers.
_STRIP_ROWS = 64
# Optimised and progressive coding hold all coefficients in memory: up to 6 bytes a pixel more.
_MOST_PIXELS_TO_OPTIMISE = 64_000_000

Segments = list[tuple[int, bytes]]


def decode(file: BinaryIO) -> Stored:
    data = file.read()
    segments, scan = _header(data)
    frame = next((body for marker, body in segments if marker in _FRAMES), b"")
    bits, height, width = struct.unpack_from(">BHH", frame)
    check_size(width, height)
    if bits != 8:
        raise Refusal(f"{bits}-bit JPEG is not supported; save it as a 16-bit TIFF")
    # Decoders complain of faults in the metadata and of stray bytes between segments, so they see neither.
    needed = [(marker, body) for marker, body in segments if marker < 0xE1 or marker == _ADOBE]
    header = b"\xff\xd8" + b"".join(_segment((marker, b""), body) for marker, body in needed)
    image = JpegImagePlugin.JpegImageFile(io.BytesIO(b"".join([header, memoryview(data)[scan:]])))
    stored = Stored(_pixels(image), _profile(segments), metadata=_metadata(segments))
    tags = Exif.parse(stored.metadata.exif)
    stored.orientation, stored.encoding = (
        tags.orientation,
        _encoding(image, segments, tags.orientation, len(data) - scan),
    )
    if not tags.dpi and "dpi" in image.info and image.info.get("jfif_unit"):
        stored.metadata = replace(stored.metadata, dpi=image.info["dpi"])
    if image.mode == "CMYK":
        cmyk_to_srgb(stored)
    elif stored.profile is None and tags.interop.get(Tag.INTEROP_INDEX, (0, b""))[1].startswith(b"R03"):
        # This is how a camera that is set to Adobe RGB says so.
        stored.profile = spaces.adobe_rgb()
    stored.notes += _dropped(segments, trailer=data[data.find(_END, scan) :])
    return stored


def _header(data: bytes) -> tuple[Segments, int]:
    """The segments before the first scan, and where that starts."""
    segments: Segments = []
    at = 2
    while found := _MARKER.search(data, at):
        if found[0][1] == _SCAN:
            return segments, found.start()
        at = found.end() + max(2, int.from_bytes(data[found.end() : found.end() + 2]))
        segments.append((found[0][1], data[found.end() + 2 : at]))
    raise Refusal(DAMAGED)


def _bodies(segments: Segments, kind: tuple[int, bytes]) -> list[bytes]:
    return [body[len(kind[1]) :] for marker, body in segments if marker == kind[0] and body.startswith(kind[1])]


def _pixels(image: JpegImagePlugin.JpegImageFile) -> Pixels:
    assert isinstance(image.fp, io.BytesIO)
    stream = image.fp.getvalue()
    # A baseline file that lacks only its end marker is whole; a progressive one may lack whole scans.
    if not image.info.get("progressive") and not stream.endswith(_END):
        stream += _END
    try:
        samples: Pixels = simplejpeg.decode_jpeg(stream, "GRAY" if image.mode == "L" else image.mode, strict=True)
    except ValueError as error:
        if re.search("premature end|bad Huffman|bad arithmetic|instead of RST", str(error), re.I):
            raise Refusal(DAMAGED) from error
        # The rest are quirks, such as padding after the last block or an unusual subsampling.
        return np.atleast_3d(np.array(image))
    return np.invert(samples, out=samples) if image.mode == "CMYK" else samples


def _profile(segments: Segments) -> bytes | None:
    return b"".join(part[2:] for part in sorted(_bodies(segments, _PROFILE), key=lambda part: part[:1])) or None


def _metadata(segments: Segments) -> Metadata:
    packet = next(iter(_bodies(segments, _XMP)), None)
    if packet and (parts := sorted(part for part in _bodies(segments, _EXTENDED_XMP) if part[:32] in packet)):
        from softshadow_plugin.core.files.metadata import xmp

        packet = xmp.join(packet, b"".join(part[40:] for part in parts))
    iptc, resources = photoshop.unpack(b"".join(_bodies(segments, _PHOTOSHOP)))
    text = tuple(("Comment", body.decode(errors="surrogateescape")) for body in _bodies(segments, _COMMENT))
    return Metadata(next(iter(_bodies(segments, _EXIF)), None), packet, iptc, resources, text)


def _encoding(image: JpegImagePlugin.JpegImageFile, segments: Segments, orientation: int, size: int) -> Encoding:
    tables = [np.reshape(image.quantization[layer[3]], (8, 8)) for layer in image.layer[:3]]
    across, down = (image.layer[0][axis] // image.layer[-1][axis] for axis in (1, 2))
    if orientation >= 5:
        tables, across, down = [table.T for table in tables], down, across
    huffman_size = sum(len(body) for marker, body in segments if marker == _HUFFMAN)
    # Pillow has room for 2 bytes a pixel when it optimises, which noise at the highest quality exceeds.
    fits = size < max(image.width * image.height, 30_000)
    return Encoding(
        lossless=False,
        subsampling="4:4:4" if across < 2 else "4:2:2" if down < 2 else "4:2:0",
        tables=tuple(tuple(table.ravel().tolist()) for table in tables),
        progressive=fits and bool(image.info.get("progressive")),
        optimised=fits and huffman_size not in _STANDARD_HUFFMAN_SIZES,
    )


def _dropped(segments: Segments, trailer: bytes) -> Iterator[str]:
    """Notes on what follows the picture, or is bound to its bytes."""
    explained = 0
    for signs, note in (
        ((b"hdrgainmap", b"HDRGainMap", b"hdr-gain-map", b"urn:iso:std:iso:ts:21496"), GAIN_MAP_NOTE),
        ((b"aux:depth", b"depthData", b"DepthMap"), DEPTH_NOTE),
    ):
        if any(sign in trailer for sign in signs):
            explained += 1
            yield note
    if re.search(rb"ftyp(mp4|iso|qt |avc)", trailer):
        yield VIDEO_NOTE
    for index in _bodies(segments, _MPF)[:1]:
        tags = Exif.parse(index)
        if tags.number(tags.main, 0xB001) > 1 + explained:
            yield "only the main picture was kept; the extra frames or previews (MPO) were dropped"
    if _bodies(segments, _CREDENTIALS):
        yield "the content credentials (C2PA) were dropped, since they sign the original pixels"


def encode(photo: Photo, encoding: Encoding, file: BinaryIO) -> list[str]:
    (width, height), grey = photo.size, photo.pixels.shape[2] == 1
    pixels, tables = photo.pixels[..., 0] if grey else photo.pixels, [list(table) for table in encoding.tables]
    if len(tables) == 3 and tables[1] == tables[2]:
        tables.pop()
    options = {
        "dpi": tuple(min(dots, 65535) for dots in photo.metadata.dpi or (0, 0)),
        "subsampling": "4:4:4" if grey else encoding.subsampling,
        **({"qtables": tables} if tables else {"quality": _QUALITY}),
    }
    # Pillow copies what it encodes, so it gets strips, which restart markers join. Optimising needs the whole.
    rows = _STRIP_ROWS
    if (encoding.progressive or encoding.optimised) and width * height <= _MOST_PIXELS_TO_OPTIMISE:
        rows, options = height, options | {"progressive": encoding.progressive, "optimize": True}
    elif height > rows:
        options["restart_marker_rows"] = rows // (16 if options["subsampling"] == "4:2:0" else 8)
    notes: list[str] = []
    for number, top in enumerate(range(0, height, rows)):
        coded = io.BytesIO()
        Image.fromarray(pixels[top : top + rows]).save(coded, "JPEG", **options)
        stream = coded.getvalue()
        (jfif, *segments), scan = _header(stream)
        if number:
            file.write(bytes([0xFF, _RESTART + (number - 1) % 8]))
            scan += 2 + int.from_bytes(stream[scan + 2 : scan + 4])
        else:
            file.writelines([stream[:2], _segment((jfif[0], b""), jfif[1]), *_metadata_segments(photo, notes)])
            for marker, body in segments:
                whole = body[:1] + height.to_bytes(2) + body[3:] if marker in _FRAMES else body
                file.write(_segment((marker, b""), whole))
        file.write(memoryview(stream)[scan : -len(_END)])
    file.write(_END)
    return notes


def _metadata_segments(photo: Photo, notes: list[str]) -> Iterator[bytes]:
    metadata = photo.metadata
    if metadata.exif:
        yield _segment(_EXIF, metadata.exif)
    if metadata.xmp:
        yield from _xmp_segments(metadata.xmp, notes)
    parts = _parts(photo.colour.profile or b"")
    for number, part in enumerate(parts, 1):
        yield _segment(_PROFILE, bytes([number, len(parts)]) + part)
    for part in _parts(photoshop.pack(metadata.iptc, metadata.photoshop)):
        yield _segment(_PHOTOSHOP, part)
    for _, comment in metadata.text:
        for part in _parts(comment.encode(errors="surrogateescape")):
            yield _segment(_COMMENT, part)


def _xmp_segments(packet: bytes, notes: list[str]) -> Iterator[bytes]:
    room = _ROOM - len(_XMP[1])
    if len(packet) <= room:
        yield _segment(_XMP, packet)
        return
    from softshadow_plugin.core.files.metadata import xmp

    halves = xmp.split(packet, room)
    if halves is None:
        notes.append("the XMP metadata was dropped: it is malformed and too large for JPEG")
        return
    packet, extension, digest = halves
    yield _segment(_XMP, packet)
    at = 0
    for part in _parts(extension):
        yield _segment(_EXTENDED_XMP, digest + struct.pack(">II", len(extension), at) + part)
        at += len(part)


def _parts(data: bytes) -> list[bytes]:
    size = _ROOM - 100
    return [data[at : at + size] for at in range(0, len(data), size)]


def _segment(kind: tuple[int, bytes], body: bytes) -> bytes:
    return struct.pack(">BBH", 0xFF, kind[0], 2 + len(kind[1]) + len(body)) + kind[1] + body
