"""Reading JPEG."""

import io
import math
import re
import struct
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from typing import BinaryIO

import numpy as np
import simplejpeg
from PIL import JpegImagePlugin

from softshadow_plugin.core.arrays import Pixels
from softshadow_plugin.core.files import spaces
from softshadow_plugin.core.files.codecs.jpeg_segments import (
    ADOBE,
    COMMENT,
    CREDENTIALS,
    END,
    EXIF,
    EXTENDED_XMP,
    FRAMES,
    HUFFMAN,
    JFIF,
    MPF,
    PHOTOSHOP,
    PROFILE,
    RESTART,
    RESTART_INTERVAL,
    START,
    XMP,
    Segments,
    bodies,
    height_after_scan,
    joined,
    read_header,
    whole_scans,
    with_height,
)
from softshadow_plugin.core.files.in_memory import cmyk_to_srgb
from softshadow_plugin.core.files.metadata import photoshop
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
from softshadow_plugin.core.photo import Encoding, Metadata

_STANDARD_HUFFMAN_SIZES = (0, 208, 416)
_MISSING_DATA = re.compile("premature end|bad Huffman|bad arithmetic|instead of RST", re.IGNORECASE)


def decode(file: BinaryIO) -> Stored:
    data = file.read()
    segments, scan = read_header(data)
    if stated_later := height_after_scan(data, scan):
        segments = with_height(segments, stated_later)
    frame = next((body for marker, body in segments if marker in FRAMES), b"")
    bits, height, width = struct.unpack_from(">BHH", frame)
    check_size(width, height)
    if bits != 8:
        raise Refusal(f"{bits}-bit JPEG is not supported; save it as a 16-bit TIFF")
    header = _bare_header(segments)
    stream = b"".join([header, memoryview(data)[scan:]])
    image = JpegImagePlugin.JpegImageFile(io.BytesIO(stream))
    stored = Stored(_pixels(image, stream, len(header)), _profile(segments), metadata=_metadata(segments))
    tags = Exif.parse(stored.metadata.exif)
    stored.orientation = tags.orientation
    stored.encoding = encoding_of(image, tags.orientation)
    # Pillow has room for 2 bytes a pixel when it optimises, which noise at the highest quality exceeds.
    if len(data) - scan < max(width * height, 30_000):
        optimised = sum(len(body) for marker, body in segments if marker == HUFFMAN) not in _STANDARD_HUFFMAN_SIZES
        stored.encoding = replace(stored.encoding, progressive="progressive" in image.info, optimised=optimised)
    if not tags.dpi and "dpi" in image.info and image.info.get("jfif_unit"):
        stored.metadata = replace(stored.metadata, dpi=image.info["dpi"])
    if image.mode == "CMYK":
        cmyk_to_srgb(stored)
    elif stored.profile is None and tags.interop.get(Tag.INTEROP_INDEX, (0, b""))[1].startswith(b"R03"):
        # This is how a camera that is set to Adobe RGB says so.
        stored.profile = spaces.adobe_rgb()
    stored.notes += _dropped(segments, trailer=data[max(data.find(END, scan), scan) :])
    return stored


def _bare_header(segments: Segments) -> bytes:
    """Decoders complain of faulty metadata, unknown JFIF versions and stray bytes, so they see none of them."""
    needed = [
        (marker, b"JFIF\0\1" + body[6:] if marker == JFIF and body.startswith(b"JFIF\0") else body)
        for marker, body in segments
        if marker <= JFIF or marker == ADOBE
    ]
    return START + joined(needed)


def _pixels(image: JpegImagePlugin.JpegImageFile, stream: bytes, scan: int) -> Pixels:
    with suppress(ValueError):
        return _decode_strictly(stream, image.mode)
    # Phones leave out the end marker, or put a trailer in its place. The picture is whole if its scans are.
    stream = stream[:scan] + whole_scans(stream, scan, len(image.layer), progressive="progressive" in image.info)
    try:
        return _decode_strictly(stream, image.mode)
    except ValueError as error:
        if _MISSING_DATA.search(str(error)):
            raise Refusal(DAMAGED) from None
    if _lacks_restarts(image, stream):
        raise Refusal(DAMAGED)
    # The rest are quirks, such as padding after the last block or an unusual subsampling.
    return np.atleast_3d(np.array(JpegImagePlugin.JpegImageFile(io.BytesIO(stream))))


def _lacks_restarts(image: JpegImagePlugin.JpegImageFile, stream: bytes) -> bool:
    """Where a restart marker is missing, the decoder's first complaint is only of stray bytes."""
    segments, scan = read_header(stream)
    interval = int.from_bytes(next(iter(bodies(segments, RESTART_INTERVAL)), b""))
    across, down = (8 * max(layer[axis] for layer in image.layer) for axis in (1, 2))
    units = math.ceil(image.width / across) * math.ceil(image.height / down)
    markers = sum(stream.count(bytes([0xFF, RESTART + number]), scan) for number in range(8))
    return interval > 0 and (markers + 1) * interval < units


def _decode_strictly(stream: bytes, mode: str) -> Pixels:
    samples: Pixels = simplejpeg.decode_jpeg(stream, "GRAY" if mode == "L" else mode, strict=True)
    return np.invert(samples, out=samples) if mode == "CMYK" else samples


def _profile(segments: Segments) -> bytes | None:
    return b"".join(part[2:] for part in sorted(bodies(segments, PROFILE), key=lambda part: part[:1])) or None


def _metadata(segments: Segments) -> Metadata:
    packet = next(iter(bodies(segments, XMP)), None)
    if packet and (parts := sorted(part for part in bodies(segments, EXTENDED_XMP) if part[:32] in packet)):
        from softshadow_plugin.core.files.metadata import xmp

        packet = xmp.join(packet, b"".join(part[40:] for part in parts))
    iptc, resources = photoshop.unpack(b"".join(bodies(segments, PHOTOSHOP)))
    text = tuple(("Comment", body.decode(errors="surrogateescape")) for body in bodies(segments, COMMENT))
    return Metadata(next(iter(bodies(segments, EXIF)), None), packet, iptc, resources, text)


def encoding_of(image: JpegImagePlugin.JpegImageFile, orientation: int) -> Encoding:
    """The tables and subsampling, turned as the picture is."""
    tables = [np.reshape(image.quantization[layer[3]], (8, 8)) for layer in image.layer[:3]]
    across, down = (image.layer[0][axis] // image.layer[-1][axis] for axis in (1, 2))
    if orientation >= 5:
        tables, across, down = [table.T for table in tables], down, across
    return Encoding(
        lossless=False,
        subsampling="4:4:4" if across < 2 else "4:2:2" if down < 2 else "4:2:0",
        tables=tuple(tuple(table.ravel().tolist()) for table in tables),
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
    for index in bodies(segments, MPF)[:1]:
        tags = Exif.parse(index)
        if tags.number(tags.main, 0xB001) > 1 + explained:
            yield "only the main picture was kept; the extra frames or previews (MPO) were dropped"
    if bodies(segments, CREDENTIALS):
        yield "the content credentials (C2PA) were dropped, since they sign the original pixels"
