"""TIFF. A result is its EXIF with the pixels added, since TIFF libraries drop EXIF or move the maker note."""

import zlib
from concurrent.futures import ThreadPoolExecutor
from itertools import accumulate
from typing import Any, BinaryIO

import numpy as np

from softshadow_plugin.core import icc
from softshadow_plugin.core.files import spaces
from softshadow_plugin.core.files.codecs import vips
from softshadow_plugin.core.files.in_memory import cmyk_to_srgb
from softshadow_plugin.core.files.metadata import photoshop
from softshadow_plugin.core.files.metadata.exif import LAYOUT_TAGS, LONG, SHORT, UNDEFINED, Exif, Tag, Value
from softshadow_plugin.core.files.stored import FRAMES_NOTE, Refusal, Stored, check_size, interleave
from softshadow_plugin.core.photo import Encoding, Metadata, Photo

_STRIP_BYTES = 1 << 20
_NONE, _DEFLATE = 1, 8
_LAB = 8
_PLANE_TAGS = {Tag.WIDTH, Tag.HEIGHT, Tag.COMPRESSION, Tag.PREDICTOR, Tag.STRIP_ROWS, Tag.TILE_WIDTH, Tag.TILE_HEIGHT}


def decode(file: BinaryIO) -> Stored:
    tags = Exif.read(file)
    check_size(tags.number(tags.main, Tag.WIDTH), tags.number(tags.main, Tag.HEIGHT))
    bits, kind = tags.number(tags.main, Tag.BITS), tags.number(tags.main, Tag.SAMPLE_FORMAT)
    lab = tags.number(tags.main, Tag.PHOTOMETRIC) == _LAB
    if lab and bits == 8:
        raise Refusal("8-bit Lab TIFF is not supported; save it as RGB")
    if not lab and bits not in {0: (0, 1, 2, 4, 8, 16), 1: (0, 1, 2, 4, 8, 16), 3: (16, 32)}.get(kind, ()):
        words = {2: "signed", 3: "floating-point"}.get(kind, "integer")
        raise Refusal(f"TIFF with {bits}-bit {words} samples is not supported; save it with 16 bits or as 32-bit float")
    planar = tags.number(tags.main, Tag.PLANAR) == 2 and tags.number(tags.main, Tag.SAMPLES) > 1
    image = (
        _join_planes(file, tags)
        if planar and (Tag.TILE_OFFSETS in tags.main or kind == 3)
        else vips.open_image(file, "tiff")
    )
    profile, notes = tags.blob(Tag.PROFILE), []
    # Editors add a thumbnail as a second page, and mark it as reduced.
    if tags.following and not tags.number(tags.following, Tag.SUBFILE_KIND) & 1:
        notes.append(FRAMES_NOTE)
    if Tag.LAYERS in tags.main:
        notes.append("the Photoshop layers were dropped; the flattened picture was used")
    if lab:
        image, profile = image.colourspace("rgb16"), None
        notes.append("the colours were converted from Lab to sRGB")
    cmyk = image.interpretation == "cmyk"
    colours = 4 if cmyk else 3 if image.bands >= 3 and tags.number(tags.main, Tag.PHOTOMETRIC) > 1 else 1
    # An extra sample of kind 0 is a saved selection or a scanner's infrared, not transparency.
    bands = colours + (tags.numbers(tags.main, Tag.EXTRA_SAMPLES)[:1] != (0,))
    if image.bands > bands:
        image = image[:bands]
        notes.append("the extra channels were dropped")
    samples = vips.samples_of(image)
    encoding = Encoding(optimised=tags.number(tags.main, Tag.COMPRESSION) > _NONE)
    stored = Stored(samples, profile, tags.orientation, metadata_of(tags), encoding, notes)
    if cmyk:
        cmyk_to_srgb(stored)
    elif profile is None and samples.dtype.kind == "f":
        # Editors take floats without a profile to be linear.
        stored.profile = spaces.profile_for("Linear sRGB", (1.0,), icc.SRGB_PRIMARIES, grey=colours == 1)
        stored.implied = True
    return stored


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


def encode(photo: Photo, encoding: Encoding, file: BinaryIO) -> list[str]:
    tags = _directory(photo)
    dtype, height = photo.pixels.dtype, photo.size[1]
    rows = min(height, max(1, _STRIP_BYTES // photo.pixels[0].nbytes))
    starts = range(0, height, rows)
    predict = encoding.optimised and dtype.kind == "u"

    def strip(start: int) -> bytes | memoryview:
        samples = interleave(photo, slice(start, start + rows))
        if predict:
            samples = np.concatenate([samples[:, :1], np.diff(samples, axis=1)], axis=1)
        data = samples.astype(dtype.newbyteorder("<" if tags.order == "<" else ">"), copy=False).data
        return zlib.compress(data, 1) if encoding.optimised else data

    def header(offsets: list[int], sizes: list[int]) -> bytes:
        tags.main |= {Tag.STRIP_OFFSETS: tags.value(LONG, *offsets), Tag.STRIP_SIZES: tags.value(LONG, *sizes)}
        return tags.to_bytes()

    tags.main[Tag.STRIP_ROWS] = tags.value(LONG, rows)
    tags.main[Tag.COMPRESSION] = tags.value(SHORT, _DEFLATE if encoding.optimised else _NONE)
    if predict:
        tags.main[Tag.PREDICTOR] = tags.value(SHORT, 2)
    room = len(header([0] * len(starts), [0] * len(starts)))
    file.write(bytes(room + -room % 8))
    offsets, sizes = [], []
    with ThreadPoolExecutor() as pool:
        for first in range(0, len(starts), 16):
            for data in pool.map(strip, starts[first : first + 16]):
                offsets.append(file.tell())
                sizes.append(file.write(data))
    file.seek(0)
    file.write(header(offsets, sizes))
    return []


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
