"""WebP. libvips codes the pixels, since Pillow holds Python's lock meanwhile; the chunks around them are done here."""

import struct
from typing import Any, BinaryIO

from softshadow_plugin.core.files.codecs import vips
from softshadow_plugin.core.files.codecs.quality import choose_quality
from softshadow_plugin.core.files.metadata.exif import JPEG_PREFIX, Exif
from softshadow_plugin.core.files.stored import DAMAGED, FRAMES_NOTE, Refusal, Stored, check_size, interleave
from softshadow_plugin.core.photo import Encoding, Metadata, Photo

_QUALITY = 92
_HEADER_SIZE = 12
_FLAGS = {b"ICCP": 0x20, b"EXIF": 0x08, b"XMP ": 0x04}
_ALPHA_FLAG = 0x10


def decode(file: BinaryIO) -> Stored:
    data = file.read()
    chunks = _chunks(data)
    if canvas := chunks.get(b"VP8X"):
        check_size(1 + int.from_bytes(canvas[4:7], "little"), 1 + int.from_bytes(canvas[7:10], "little"))
    if not chunks.keys() & {b"VP8 ", b"VP8L", b"ANMF"}:
        raise Refusal(DAMAGED)
    exif = chunks.get(b"EXIF", b"").removeprefix(JPEG_PREFIX) or None
    return Stored(
        vips.samples_of(vips.open_image(data, "webp")),
        chunks.get(b"ICCP"),
        Exif.parse(exif).orientation,
        Metadata(exif, chunks.get(b"XMP ")),
        Encoding(lossless=b"VP8 " not in chunks and b"VP8 " not in chunks.get(b"ANMF", b"")),
        [FRAMES_NOTE] if b"ANIM" in chunks else [],
    )


def _chunks(data: bytes) -> dict[bytes, bytes]:
    """The first whole chunk of each kind."""
    chunks: dict[bytes, bytes] = {}
    at = _HEADER_SIZE
    while at + 8 <= len(data):
        kind, size = struct.unpack_from("<4sI", data, at)
        if at + 8 + size <= len(data):
            chunks.setdefault(kind, data[at + 8 : at + 8 + size])
        at += 8 + size + size % 2
    return chunks


def encode(photo: Photo, encoding: Encoding, file: BinaryIO) -> list[str]:
    if encoding.lossless:
        # For lossless coding, quality is effort too.
        _save(photo, file, lossless=True, exact=True, Q=25, effort=2)
    else:
        _save_lossy(photo, choose_quality(photo, encoding, _QUALITY, _save_lossy), file)
    return []


def _save_lossy(photo: Photo, quality: int, file: BinaryIO) -> None:
    # Where bytes are scarce, twice the effort is worth about 3 dB.
    _save(photo, file, Q=quality, effort=2 if quality >= _QUALITY else 4)


def _save(photo: Photo, file: BinaryIO, **options: Any) -> None:
    coded = _chunks(vips.save(vips.image_of(interleave(photo)), "webp", keep="none", **options))
    # In the order that the format asks for.
    contents = {
        b"ICCP": photo.colour.profile,
        **{kind: coded.get(kind) for kind in (b"ALPH", b"VP8 ", b"VP8L")},
        b"EXIF": photo.metadata.exif,
        b"XMP ": photo.metadata.xmp,
    }
    chunks = {kind: data for kind, data in contents.items() if data}
    if len(chunks) > 1:
        flags = sum(_FLAGS.get(kind, 0) for kind in chunks) + (0 if photo.alpha is None else _ALPHA_FLAG)
        canvas = b"".join((side - 1).to_bytes(3, "little") for side in photo.size)
        chunks = {b"VP8X": flags.to_bytes(4, "little") + canvas} | chunks
    file.write(_chunk(b"RIFF", b"".join([b"WEBP", *map(_chunk, chunks, chunks.values())])))


def _chunk(kind: bytes, data: bytes) -> bytes:
    return struct.pack("<4sI", kind, len(data)) + data + bytes(len(data) % 2)
