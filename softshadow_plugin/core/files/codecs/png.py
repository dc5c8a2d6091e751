"""PNG. libvips codes the pixels; the chunks around them are read and written here, byte for byte."""

import io
import struct
import zlib
from collections.abc import Iterator
from contextlib import suppress
from typing import BinaryIO

import numpy as np

from softshadow_plugin.core import icc
from softshadow_plugin.core.files import spaces
from softshadow_plugin.core.files.codecs import vips
from softshadow_plugin.core.files.metadata import photoshop
from softshadow_plugin.core.files.metadata.exif import JPEG_PREFIX, Exif
from softshadow_plugin.core.files.stored import FRAMES_NOTE, Stored, check_size, interleave
from softshadow_plugin.core.photo import Encoding, Metadata, Photo

_COLOUR_CHUNKS = (b"cICP", b"sRGB", b"gAMA", b"cHRM")
_XMP, _RAW = "XML:com.adobe.xmp", "Raw profile type "
_HEADER_SIZE = 33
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
    raw = _raw_profiles(text)
    image = vips.open_image(file, "png")
    embedded = chunks.get(b"iCCP") or raw.get("icc") or raw.get("icm")
    implied = _implied_profile(chunks, grey=image.bands < 3)
    metadata = _metadata(chunks, text, raw)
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


def _raw_profiles(text: list[tuple[str, str]]) -> dict[str, bytes]:
    """ImageMagick's and GIMP's way to keep metadata: a name, a length and hexadecimal digits, in a text chunk."""
    found = {}
    for keyword, value in text:
        if keyword.startswith(_RAW):
            with suppress(ValueError, IndexError):
                length, *lines = value.split("\n", 2)[2].split()
                found[keyword.removeprefix(_RAW).lower()] = bytes.fromhex("".join(lines)[: 2 * int(length)])
    return found


def _metadata(chunks: dict[bytes, bytes], text: list[tuple[str, str]], raw: dict[str, bytes]) -> Metadata:
    exif = chunks.get(b"eXIf") or raw.get("exif") or raw.get("app1", b"")
    packet = dict(text).get(_XMP, "").encode(errors="surrogateescape") or raw.get("xmp")
    records = raw.get("iptc") or raw.get("8bim", b"")
    iptc, resources = photoshop.unpack(records) if records.startswith(b"8BIM") else (records or None, None)
    dpi = None
    if chunks.get(b"pHYs", b"")[8:] == b"\1":
        # Dots a metre cannot state 300 dpi exactly.
        x, y = (round(dots * _INCH, 1) for dots in struct.unpack_from(">II", chunks[b"pHYs"]))
        dpi = (x, y) if x and y else None
    others = tuple(pair for pair in text if pair[0] != _XMP and not pair[0].startswith(_RAW))
    return Metadata(exif.removeprefix(JPEG_PREFIX) or None, packet, iptc, resources, others, dpi)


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
    # Level 3 is three times as fast as the usual 6, for a file about a tenth larger.
    coded = vips.image_of(interleave(photo)).pngsave_buffer(compression=3, filter="up", keep="none")
    pixels = memoryview(coded)[coded.index(b"IDAT", _HEADER_SIZE) - 4 :]
    file.writelines([coded[:_HEADER_SIZE], encoding.colour_chunks, *_metadata_chunks(photo), pixels])
    return []


def _metadata_chunks(photo: Photo) -> Iterator[bytes]:
    metadata = photo.metadata
    if photo.colour.profile:
        yield _chunk(b"iCCP", b"ICC profile\0\0" + zlib.compress(photo.colour.profile))
    if metadata.dpi:
        yield _chunk(b"pHYs", struct.pack(">IIB", *(min(round(dots / _INCH), 2**31 - 1) for dots in metadata.dpi), 1))
    if metadata.exif:
        yield _chunk(b"eXIf", metadata.exif)
    if metadata.xmp:
        yield _chunk(b"iTXt", _XMP.encode() + bytes(5) + metadata.xmp)
    if resources := photoshop.pack(metadata.iptc, metadata.photoshop):
        digits = f"\nIPTC profile\n{len(resources):8}\n" + resources.hex("\n", -36) + "\n"
        yield _chunk(b"zTXt", f"{_RAW}iptc\0\0".encode() + zlib.compress(digits.encode()))
    for keyword, value in metadata.text:
        kind, gap = (b"tEXt", 1) if value.isascii() else (b"iTXt", 5)
        yield _chunk(kind, keyword.encode("latin-1") + bytes(gap) + value.rstrip("\0").encode(errors="replace"))


def _chunk(kind: bytes, data: bytes) -> bytes:
    return len(data).to_bytes(4) + kind + data + zlib.crc32(kind + data).to_bytes(4)
