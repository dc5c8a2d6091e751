"""PNG. libvips decodes the pixels; the chunks around them are read and written here, byte for byte."""

import io
import struct
import zlib
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from typing import BinaryIO

import numpy as np
from isal import isal_zlib

from softshadow_plugin.core import icc
from softshadow_plugin.core.arrays import Pixels
from softshadow_plugin.core.files import spaces
from softshadow_plugin.core.files.codecs import vips
from softshadow_plugin.core.files.metadata import photoshop, png_text
from softshadow_plugin.core.files.metadata.exif import JPEG_PREFIX, Exif
from softshadow_plugin.core.files.stored import FRAMES_NOTE, Stored, check_size, interleave
from softshadow_plugin.core.photo import Encoding, Metadata, Photo

_COLOUR_CHUNKS = (b"cICP", b"sRGB", b"gAMA", b"cHRM")
_SIGNATURE = b"\x89PNG\r\n\x1a\n"
_HEADER_SIZE = 33
_COLOUR_TYPES = {1: 0, 2: 4, 3: 2, 4: 6}
"""By the number of channels."""
_UP_FILTER = 2
_STRIP_BYTES = 1 << 20
_LARGEST_CHUNK = 64 << 20
_INCH = 0.0254


def decode(file: BinaryIO) -> Stored:
    check_size(*struct.unpack_from(">II", file.read(_HEADER_SIZE), 16))
    chunks: dict[bytes, bytes] = {}
    text: list[tuple[str, str]] = []
    for kind, data in _chunks(file):
        with suppress(ValueError, IndexError, zlib.error):
            if kind in (b"tEXt", b"zTXt", b"iTXt"):
                text.append(_read_text(kind, data))
            else:
                chunks.setdefault(kind, _inflate(data.partition(b"\0")[2][1:]) if kind == b"iCCP" else data)
    raw = png_text.raw_profiles(text)
    image = vips.open_image(file, "png")
    embedded = chunks.get(b"iCCP") or raw.get("icc") or raw.get("icm")
    implied = _implied_profile(chunks, grey=image.bands < 3)
    metadata = _metadata(chunks, text)
    return Stored(
        vips.samples_of(image),
        embedded or implied,
        Exif.parse(metadata.exif).orientation,
        metadata,
        Encoding(colour_chunks=b"".join(_chunk(kind, chunks[kind]) for kind in _COLOUR_CHUNKS if kind in chunks)),
        [FRAMES_NOTE] if b"acTL" in chunks else [],
        implied=not embedded,
    )


def _chunks(file: BinaryIO) -> Iterator[tuple[bytes, bytes]]:
    while len(start := file.read(8)) == 8 and start[4:] != b"IEND":
        length, kind = struct.unpack(">I4s", start)
        if kind in (b"IDAT", b"fdAT") or length > _LARGEST_CHUNK:
            file.seek(length + 4, io.SEEK_CUR)
        else:
            yield kind, file.read(length + 4)[:-4]


def _inflate(data: bytes) -> bytes:
    return zlib.decompressobj().decompress(data, _LARGEST_CHUNK)


def _read_text(kind: bytes, data: bytes) -> tuple[str, str]:
    keyword, _, value = data.partition(b"\0")
    if kind == b"iTXt":
        body = value[2:].split(b"\0", 2)[2]
        return keyword.decode("latin-1"), (_inflate(body) if value[0] else body).decode(errors="surrogateescape")
    return keyword.decode("latin-1"), (_inflate(value[1:]) if kind == b"zTXt" else value).decode("latin-1")


def _metadata(chunks: dict[bytes, bytes], text: list[tuple[str, str]]) -> Metadata:
    metadata = png_text.metadata_of(text)
    dpi = None
    if chunks.get(b"pHYs", b"")[8:] == b"\1":
        # Dots a metre cannot state 300 dpi exactly.
        x, y = (round(dots * _INCH, 1) for dots in struct.unpack_from(">II", chunks[b"pHYs"]))
        dpi = (x, y) if x and y else None
    return replace(metadata, exif=chunks.get(b"eXIf", b"").removeprefix(JPEG_PREFIX) or metadata.exif, dpi=dpi)


def _implied_profile(chunks: dict[bytes, bytes], *, grey: bool) -> bytes | None:
    if len(code_points := chunks.get(b"cICP", b"")) == 4:
        return spaces.profile_from_code_points(code_points[0], code_points[1], grey=grey)
    stated = int.from_bytes(chunks.get(b"gAMA", b"")[:4])
    if b"sRGB" in chunks or not 10_000 <= stated <= 1_000_000:
        return None
    gamma, primaries = 100_000 / stated, list(icc.SRGB_PRIMARIES)
    if len(chunks.get(b"cHRM", b"")) == 32:
        primaries = [value / 100_000 for value in struct.unpack(">8I", chunks[b"cHRM"])]
    usable = min(primaries[:2]) > 0 and len(set(zip(primaries[::2], primaries[1::2], strict=True))) == 4
    if not usable or (abs(gamma - 2.2) < 0.05 and np.allclose(primaries, icc.SRGB_PRIMARIES, atol=0.005)):
        return None
    return spaces.profile_for(f"Gamma {gamma:.2f}", (gamma,), primaries, grey=grey)


def encode(photo: Photo, encoding: Encoding, file: BinaryIO) -> list[str]:
    channels = photo.pixels.shape[2] + (photo.alpha is not None)
    header = struct.pack(">IIBB3x", *photo.size, 8 * photo.pixels.itemsize, _COLOUR_TYPES[channels])
    file.writelines([_SIGNATURE, _chunk(b"IHDR", header), encoding.colour_chunks, *_metadata_chunks(photo)])
    deflater = isal_zlib.compressobj()
    for strip in _filtered_strips(photo):
        if data := deflater.compress(strip.data):
            file.write(_chunk(b"IDAT", data))
    file.writelines([_chunk(b"IDAT", deflater.flush()), _chunk(b"IEND", b"")])
    return []


def _filtered_strips(photo: Photo) -> Iterator[Pixels]:
    """Rows of bytes under the Up filter: its number, and then each byte less the one above it."""
    rows = max(1, _STRIP_BYTES // photo.pixels[0].nbytes)
    above: Pixels | int = 0
    for top in range(0, photo.size[1], rows):
        samples = interleave(photo, slice(top, top + rows))
        data = samples.astype(samples.dtype.newbyteorder(">"), copy=False).reshape(len(samples), -1).view(np.uint8)
        filtered = np.empty((len(data), 1 + data.shape[1]), np.uint8)
        filtered[:, 0] = _UP_FILTER
        filtered[0, 1:] = data[0] - above
        np.subtract(data[1:], data[:-1], out=filtered[1:, 1:])
        above = data[-1]
        yield filtered


def _metadata_chunks(photo: Photo) -> Iterator[bytes]:
    metadata = photo.metadata
    if photo.colour.profile:
        yield _chunk(b"iCCP", b"ICC profile\0\0" + zlib.compress(photo.colour.profile))
    if metadata.dpi:
        yield _chunk(b"pHYs", struct.pack(">IIB", *(min(round(dots / _INCH), 2**31 - 1) for dots in metadata.dpi), 1))
    if metadata.exif:
        yield _chunk(b"eXIf", metadata.exif)
    if metadata.xmp:
        yield _chunk(b"iTXt", png_text.XMP.encode() + bytes(5) + metadata.xmp)
    if resources := photoshop.pack(metadata.iptc, metadata.photoshop):
        digits = f"\nIPTC profile\n{len(resources):8}\n" + resources.hex("\n", -36) + "\n"
        yield _chunk(b"zTXt", f"{png_text.RAW_PROFILE}iptc\0\0".encode() + zlib.compress(digits.encode()))
    for keyword, value in metadata.text:
        kind, gap = (b"tEXt", 1) if value.isascii() else (b"iTXt", 5)
        yield _chunk(kind, keyword.encode("latin-1") + bytes(gap) + value.rstrip("\0").encode(errors="replace"))


def _chunk(kind: bytes, data: bytes) -> bytes:
    return len(data).to_bytes(4) + kind + data + zlib.crc32(kind + data).to_bytes(4)
