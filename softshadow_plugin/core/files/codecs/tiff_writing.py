"""Writing TIFF. A result is its EXIF with the pixels added, since TIFF libraries drop EXIF or move the maker note."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from typing import BinaryIO

import numpy as np
from isal import isal_zlib

from softshadow_plugin.core.arrays import Pixels
from softshadow_plugin.core.files.codecs.quality import choose_quality
from softshadow_plugin.core.files.metadata.exif import LONG, RATIONAL, SHORT, UNDEFINED, Exif, Tag, Value
from softshadow_plugin.core.files.stored import interleave
from softshadow_plugin.core.photo import Encoding, Photo

_STRIP_BYTES = 1 << 20
_STRIPS_AT_ONCE = 16
_JPEG_BLOCK_ROWS = 16
_JPEG_QUALITY = 90
_NONE, _JPEG, _DEFLATE = 1, 7, 8
_YCBCR = 6
_SUBSAMPLING = {"4:4:4": (1, 1), "4:2:2": (2, 1), "4:2:0": (2, 2)}

Coder = Callable[[Pixels], bytes | memoryview]
"""From a strip's samples to its bytes."""


def encode(photo: Photo, encoding: Encoding, file: BinaryIO) -> list[str]:
    tags, height = _directory(photo), photo.size[1]
    rows = max(1, _STRIP_BYTES // photo.pixels[0].nbytes)
    if encoding.compressed and not encoding.lossless and photo.alpha is None and photo.pixels.itemsize == 1:
        code = _jpeg_coder(photo, encoding, tags)
        rows += -rows % _JPEG_BLOCK_ROWS
    else:
        code = _lossless_coder(photo, encoding, tags)
    tags.main[Tag.STRIP_ROWS] = tags.value(LONG, min(rows, height))
    strips = [slice(top, top + rows) for top in range(0, height, rows)]

    def header(offsets: list[int], sizes: list[int]) -> bytes:
        tags.main |= {Tag.STRIP_OFFSETS: tags.value(LONG, *offsets), Tag.STRIP_SIZES: tags.value(LONG, *sizes)}
        return tags.to_bytes()

    room = len(header([0] * len(strips), [0] * len(strips)))
    file.write(bytes(room + -room % 8))
    offsets, sizes = [], []
    with ThreadPoolExecutor() as pool:
        each = pool.map if encoding.compressed else map
        for first in range(0, len(strips), _STRIPS_AT_ONCE):
            for data in each(lambda strip: code(interleave(photo, strip)), strips[first : first + _STRIPS_AT_ONCE]):
                offsets.append(file.tell())
                sizes.append(file.write(data))
    file.seek(0)
    file.write(header(offsets, sizes))
    return []


def _lossless_coder(photo: Photo, encoding: Encoding, tags: Exif) -> Coder:
    """Adds the tags that describe the coding."""
    dtype = photo.pixels.dtype.newbyteorder("<" if tags.order == "<" else ">")
    predict = encoding.compressed and dtype.kind == "u"
    tags.main[Tag.COMPRESSION] = tags.value(SHORT, _DEFLATE if encoding.compressed else _NONE)
    if predict:
        tags.main[Tag.PREDICTOR] = tags.value(SHORT, 2)

    def code(samples: Pixels) -> bytes | memoryview:
        if predict:
            samples = np.concatenate([samples[:, :1], np.diff(samples, axis=1)], axis=1)
        data = samples.astype(dtype, copy=False).data
        return isal_zlib.compress(data) if encoding.compressed else data

    return code


def _jpeg_coder(photo: Photo, encoding: Encoding, tags: Exif) -> Coder:
    """Each strip is a whole JPEG stream. Adds the tags that describe the coding."""
    from softshadow_plugin.core.files.codecs import jpeg_writing

    def save(sample: Photo, quality: int, file: BinaryIO) -> None:
        file.write(jpeg_writing.code(sample.pixels, {"quality": quality, "subsampling": encoding.subsampling}))

    if not encoding.tables:
        encoding = replace(encoding, quality=choose_quality(photo, encoding, _JPEG_QUALITY, save))
    options = jpeg_writing.options_for(photo, encoding)
    tags.main[Tag.COMPRESSION] = tags.value(SHORT, _JPEG)
    if photo.pixels.shape[2] == 3 and encoding.ycbcr:
        tags.main[Tag.PHOTOMETRIC] = tags.value(SHORT, _YCBCR)
        tags.main[Tag.YCBCR_SUBSAMPLING] = tags.value(SHORT, *_SUBSAMPLING[encoding.subsampling])
        tags.main[Tag.REFERENCE_BLACK_WHITE] = tags.value(RATIONAL, 0, 1, 255, 1, *[128, 1, 255, 1] * 2)
    else:
        options |= {"keep_rgb": True, "subsampling": "4:4:4"}
    return lambda samples: jpeg_writing.code(samples, options)


def _directory(photo: Photo) -> Exif:
    metadata, dtype, channels = photo.metadata, photo.pixels.dtype, photo.pixels.shape[2]
    samples = channels + (photo.alpha is not None)
    tags = Exif.parse(metadata.exif)
    # These describe a JPEG's YCbCr coding, and would mislead a TIFF reader.
    tags.main = {tag: value for tag, value in tags.main.items() if not 529 <= tag <= 532}
    tags.main |= {
        Tag.WIDTH: tags.value(LONG, photo.size[0]),
        Tag.HEIGHT: tags.value(LONG, photo.size[1]),
        Tag.BITS: tags.value(SHORT, *[8 * dtype.itemsize] * samples),
        Tag.PHOTOMETRIC: tags.value(SHORT, 2 if channels == 3 else 1),
        Tag.SAMPLES: tags.value(SHORT, samples),
        Tag.PLANAR: tags.value(SHORT, 1),
        Tag.SAMPLE_FORMAT: tags.value(SHORT, *[3 if dtype.kind == "f" else 1] * samples),
    }
    if photo.alpha is not None:
        tags.main[Tag.EXTRA_SAMPLES] = tags.value(SHORT, 2)
    if metadata.dpi or Tag.X_RESOLUTION not in tags.main:
        tags.set_dpi(metadata.dpi or (72, 72))
    for tag, kind, data in (
        (Tag.XMP, 1, metadata.xmp),
        (Tag.IPTC, UNDEFINED, metadata.iptc),
        (Tag.PHOTOSHOP, 1, metadata.photoshop),
        (Tag.PROFILE, UNDEFINED, photo.colour.profile),
    ):
        if data:
            tags.main[tag] = Value(kind, data)
    return tags
