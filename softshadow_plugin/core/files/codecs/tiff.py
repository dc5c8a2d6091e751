"""Reading TIFF."""

import io
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import accumulate
from typing import Any, BinaryIO

import numpy as np
from PIL import JpegImagePlugin, TiffImagePlugin

from softshadow_plugin.core import icc
from softshadow_plugin.core.arrays import Pixels
from softshadow_plugin.core.files import spaces
from softshadow_plugin.core.files.codecs import vips
from softshadow_plugin.core.files.in_memory import cmyk_to_srgb, stored_from_pil
from softshadow_plugin.core.files.metadata import photoshop
from softshadow_plugin.core.files.metadata.exif import LAYOUT_TAGS, LONG, SHORT, Exif, Tag
from softshadow_plugin.core.files.stored import DAMAGED, FRAMES_NOTE, Refusal, Stored, check_size
from softshadow_plugin.core.photo import Encoding, Metadata

_NONE, _OLD_JPEG, _JPEG = 1, 6, 7
_GREY, _RGB, _LAB = 1, 2, 8
_UNASSOCIATED_ALPHA = 2
# Enough of a JPEG stream to hold its tables.
_JPEG_HEADER_BYTES = 1 << 17
_PLAIN_IF_ONE = (Tag.COMPRESSION, Tag.PLANAR, Tag.SAMPLE_FORMAT, Tag.FILL_ORDER, Tag.PREDICTOR)
_PLANE_TAGS = {Tag.WIDTH, Tag.HEIGHT, Tag.COMPRESSION, Tag.PREDICTOR, Tag.STRIP_ROWS, Tag.TILE_WIDTH, Tag.TILE_HEIGHT}


def decode(file: BinaryIO) -> Stored:
    tags = Exif.read(file)
    check_size(tags.number(tags.main, Tag.WIDTH), tags.number(tags.main, Tag.HEIGHT))
    bits, kind = tags.number(tags.main, Tag.BITS), tags.number(tags.main, Tag.SAMPLE_FORMAT)
    lab = tags.number(tags.main, Tag.PHOTOMETRIC) == _LAB
    if lab and bits == 8 and tags.number(tags.main, Tag.SAMPLES) != 3:
        raise Refusal("8-bit Lab TIFF with extra channels is not supported; save it as RGB")
    if not lab and bits not in {0: (0, 1, 2, 4, 8, 16), 1: (0, 1, 2, 4, 8, 16), 3: (16, 32)}.get(kind, ()):
        words = {2: "signed", 3: "floating-point"}.get(kind, "integer")
        raise Refusal(f"TIFF with {bits}-bit {words} samples is not supported; save it with 16 bits or as 32-bit float")
    profile, notes = tags.blob(Tag.PROFILE), []
    # Editors add a thumbnail as a second page, and mark it as reduced.
    if tags.following and not tags.number(tags.following, Tag.SUBFILE_KIND) & 1:
        notes.append(FRAMES_NOTE)
    if lab:
        notes.append("the colours were converted from Lab to sRGB")
    if Tag.LAYERS in tags.main:
        notes.append("the Photoshop layers were dropped; the flattened picture was used")
    orientation, cmyk, encoding = tags.orientation, False, _encoding(file, tags)
    if turned := tags.number(tags.main, Tag.COMPRESSION) == _OLD_JPEG or (lab and bits == 8):
        samples, orientation = _read_with_pillow(file, tags), 1
    elif _is_plain(tags):
        samples = _read_plain(file, tags)
    else:
        samples, cmyk = _read_with_vips(file, tags, notes)
    stored = Stored(samples, None if lab else profile, orientation, metadata_of(tags), encoding, notes, turned=turned)
    if cmyk:
        cmyk_to_srgb(stored)
    elif profile is None and samples.dtype.kind == "f":
        # Editors take floats without a profile to be linear.
        stored.profile = spaces.profile_for("Linear sRGB", (1.0,), icc.SRGB_PRIMARIES, grey=samples.shape[2] < 3)
        stored.implied = True
    return stored


def _encoding(file: BinaryIO, tags: Exif) -> Encoding:
    compression = tags.number(tags.main, Tag.COMPRESSION)
    if compression not in (_OLD_JPEG, _JPEG):
        return Encoding(compressed=compression > _NONE)
    from softshadow_plugin.core.files.codecs import jpeg

    starts = (tags.number(tags.main, tag) for tag in (Tag.THUMBNAIL_OFFSET, Tag.STRIP_OFFSETS, Tag.TILE_OFFSETS))
    file.seek(next(filter(None, starts), 0))
    stream = file.read(_JPEG_HEADER_BYTES)
    if shared := tags.blob(Tag.JPEG_TABLES):
        stream = shared[:-2] + stream[2:]
    # The oldest files keep their tables outside any stream.
    encoding = Encoding(lossless=False, subsampling="4:2:0")
    with suppress(SyntaxError, LookupError, OSError):
        encoding = jpeg.encoding_of(JpegImagePlugin.JpegImageFile(io.BytesIO(stream)), tags.orientation)
    ycbcr = compression == _OLD_JPEG or tags.number(tags.main, Tag.PHOTOMETRIC) != _RGB
    return replace(encoding, compressed=True, ycbcr=ycbcr)


def _strips(tags: Exif) -> Iterator[tuple[int, int]]:
    return zip(tags.numbers(tags.main, Tag.STRIP_OFFSETS), tags.numbers(tags.main, Tag.STRIP_SIZES), strict=False)


def _read_with_pillow(file: BinaryIO, tags: Exif) -> Pixels:
    """Upright. For old-style JPEG and 8-bit Lab, which libvips does not read."""
    # Pillow would fill in what a cut-off file lacks.
    length = file.seek(0, io.SEEK_END)
    if any(start + size > length for start, size in _strips(tags)):
        raise Refusal(DAMAGED)
    file.seek(0)
    return stored_from_pil(TiffImagePlugin.TiffImageFile(file)).samples


def _is_plain(tags: Exif) -> bool:
    """Whether the strips hold the samples just as an array does."""
    colours = {_GREY: 1, _RGB: 3}.get(tags.number(tags.main, Tag.PHOTOMETRIC), 0)
    extra = tags.numbers(tags.main, Tag.EXTRA_SAMPLES)
    return (
        all(tags.number(tags.main, tag) <= 1 for tag in _PLAIN_IF_ONE)
        and {Tag.STRIP_OFFSETS, Tag.STRIP_ROWS} <= tags.main.keys()
        and Tag.TILE_WIDTH not in tags.main
        and set(tags.numbers(tags.main, Tag.BITS)) in ({8}, {16})
        and extra in ((), (_UNASSOCIATED_ALPHA,))
        and 0 < colours == tags.number(tags.main, Tag.SAMPLES) - len(extra)
    )


def _read_plain(file: BinaryIO, tags: Exif) -> Pixels:
    """Straight into the array, where libvips would copy each sample three times."""
    height, width, channels, rows, bits = (
        tags.number(tags.main, tag) for tag in (Tag.HEIGHT, Tag.WIDTH, Tag.SAMPLES, Tag.STRIP_ROWS, Tag.BITS)
    )
    samples = np.empty((height, width, channels), f"u{bits // 8}")
    tops, starts = range(0, height, rows), tags.numbers(tags.main, Tag.STRIP_OFFSETS)
    if samples.size == 0 or len(starts) < len(tops):
        raise Refusal(DAMAGED)
    assert isinstance(file, io.BufferedIOBase)
    for top, start in zip(tops, starts, strict=False):
        strip = samples[top : top + rows]
        file.seek(start)
        if file.readinto(strip.data.cast("B")) < strip.nbytes:
            raise Refusal(DAMAGED)
    return samples if np.dtype(f"{tags.order}u2").isnative else samples.byteswap(inplace=True)


def _read_with_vips(file: BinaryIO, tags: Exif, notes: list[str]) -> tuple[Pixels, bool]:
    """The samples, and whether they are CMYK. Adds to `notes`."""
    planar = tags.number(tags.main, Tag.PLANAR) == 2 and tags.number(tags.main, Tag.SAMPLES) > 1
    if planar and (Tag.TILE_OFFSETS in tags.main or tags.number(tags.main, Tag.SAMPLE_FORMAT) == 3):
        image = _join_planes(file, tags)
    else:
        image = vips.open_image(file, "tiff")
    photometric = tags.number(tags.main, Tag.PHOTOMETRIC)
    if photometric == _LAB:
        image = image.colourspace("rgb16")
    cmyk = image.interpretation == "cmyk"
    bands = 4 if cmyk else 3 if image.bands >= 3 and photometric > _GREY else 1
    # An extra sample of kind 0 is a saved selection or a scanner's infrared, not transparency.
    if tags.numbers(tags.main, Tag.EXTRA_SAMPLES)[:1] != (0,):
        bands += 1
    if image.bands > bands:
        image = image[:bands]
        notes.append("the extra channels were dropped")
    return vips.samples_of(image), cmyk


def _join_planes(file: BinaryIO, tags: Exif) -> Any:
    """libvips refuses planes in tiles and garbles planes of half floats, so it gets each as a grey TIFF."""
    file.seek(0)
    data, planes = file.read(), []
    where = (
        (Tag.TILE_OFFSETS, Tag.TILE_SIZES) if Tag.TILE_OFFSETS in tags.main else (Tag.STRIP_OFFSETS, Tag.STRIP_SIZES)
    )
    offsets, sizes = (tags.numbers(tags.main, tag) for tag in where)
    pieces = len(offsets) // tags.number(tags.main, Tag.SAMPLES)
    grey = Exif(tags.order, {tag: tags.main[tag] for tag in tags.main.keys() & _PLANE_TAGS})
    grey.main[Tag.PHOTOMETRIC] = tags.value(SHORT, 1)
    for tag in tags.main.keys() & {Tag.BITS, Tag.SAMPLE_FORMAT}:
        grey.main[tag] = tags.value(SHORT, tags.number(tags.main, tag))
    for first in range(0, len(offsets), pieces):
        part = slice(first, first + pieces)
        grey.main |= dict.fromkeys(where, tags.value(LONG, *sizes[part]))
        grey.main[where[0]] = tags.value(LONG, *accumulate(sizes[part][:-1], initial=len(grey.to_bytes())))
        coded = (data[at : at + size] for at, size in zip(offsets[part], sizes[part], strict=True))
        planes.append(vips.open_image(b"".join([grey.to_bytes(), *coded]), "tiff"))
    space = {1: "b-w", 2: "srgb", 5: "cmyk"}.get(tags.number(tags.main, Tag.PHOTOMETRIC))
    if space is None:
        raise Refusal("TIFF with separate planes is supported only for grey, RGB and CMYK")
    return planes[0].bandjoin(planes[1:]).copy(interpretation=space)


def metadata_of(tags: Exif) -> Metadata:
    """What a TIFF's directory says beyond the file's layout."""
    iptc, resources = photoshop.unpack(tags.blob(Tag.PHOTOSHOP) or b"")
    packet, iptc, dpi = tags.blob(Tag.XMP), tags.blob(Tag.IPTC) or iptc, tags.dpi
    tags.main = {tag: value for tag, value in tags.main.items() if tag not in LAYOUT_TAGS and tag != Tag.IPTC}
    return Metadata(tags.to_bytes() if tags.main else None, packet, iptc, resources, dpi=dpi)
