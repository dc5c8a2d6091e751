"""Photoshop's format, through psd-tools' records, since its higher API writes only 8 bits."""

# psd-tools annotates its containers with type variables that nothing can bind.
# mypy: disable-error-code="arg-type, misc"

import io
import struct
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from typing import Any, BinaryIO

import cv2
import numpy as np
from psd_tools.constants import BlendMode, ChannelID, ColorMode, Compression, Resource, SectionDivider, Tag
from psd_tools.psd import PSD
from psd_tools.psd import layer_and_mask as records
from psd_tools.psd.header import FileHeader
from psd_tools.psd.image_data import ImageData
from psd_tools.psd.image_resources import ImageResource, ImageResources
from psd_tools.psd.tagged_blocks import TaggedBlock, TaggedBlocks

from softshadow_plugin.core import cores, icc
from softshadow_plugin.core.arrays import Pixels, white
from softshadow_plugin.core.files.metadata.updating import metadata_for
from softshadow_plugin.core.files.stored import Refusal
from softshadow_plugin.core.layered.stack import LAYER_NAME, PHOTO_NAME, REPAIR_NAME, Stack
from softshadow_plugin.core.photo import Photo

Layer = tuple[records.LayerRecord, records.ChannelDataList]

MAX_BYTES = 2**31
_PATHS = range(2000, 3000)
_RESOLUTION = struct.Struct(">IHHIHH")


def encode(stack: Stack, file: BinaryIO) -> list[str]:
    notes = []
    dtype, colour = stack.photo.pixels.dtype, stack.photo.colour
    if dtype.kind == "f":
        dtype, colour = np.dtype(np.uint16), colour.with_srgb_curve() if colour.linear else colour
        notes.append("the depth was reduced from floating point to 16 bits for PSD")
    stack = stack.converted(dtype, colour)
    photo = stack.photo
    if stack.photo.metadata.text:
        notes.append("PSD has no place for text fields and comments, which were dropped")
    # The photo and the merged picture hardly shrink, so a file that cannot fit is known before the work.
    _require_fit(2 * photo.pixels.nbytes)

    merged = _merged_planes(stack)
    (width, height), mode = photo.size, ColorMode.RGB if photo.pixels.shape[2] == 3 else ColorMode.GRAYSCALE
    PSD(
        FileHeader(channels=len(merged), height=height, width=width, depth=8 * dtype.itemsize, color_mode=mode),
        image_resources=ImageResources({resource.key: resource for resource in _resources(photo)}),
        layer_and_mask_information=_layers(stack),
        image_data=ImageData(Compression.RAW, b"".join(map(_big_endian, merged))),
    ).write(file)
    _require_fit(file.tell())
    return notes


def _require_fit(size: int) -> None:
    if size >= MAX_BYTES:
        raise Refusal("a PSD holds at most 2 GB, and this photo needs more; use TIFF")


def _merged_planes(stack: Stack) -> list[Pixels]:
    planes, alpha = list(cv2.split(stack.merged())), stack.photo.alpha
    if alpha is None:
        return planes
    # The format keeps the merged colours mixed with white, and readers take the white out again.
    inks = (cv2.multiply(cv2.bitwise_not(plane), alpha, scale=1 / white(alpha.dtype)) for plane in planes)
    return [*map(cv2.bitwise_not, inks), alpha]


def _layers(stack: Stack) -> records.LayerAndMaskInformation:
    photo, (width, height) = stack.photo, stack.photo.size
    opaque = np.full((height, width), white(photo.pixels.dtype), photo.pixels.dtype)
    # Krita ignores clipping, so soft edges in the layer's reach become the mask of a group around the layers.
    grouped = stack.soft_edges() is not None
    alpha = None if grouped else photo.alpha
    covered = opaque if alpha is None else opaque * (alpha == opaque)
    dodge = {"blend_mode": BlendMode.COLOR_DODGE, "opacity": round(255 * stack.opacity)}
    layers = [
        _layer(PHOTO_NAME, photo.pixels, opaque if alpha is None else alpha),
        _layer(LAYER_NAME, stack.layer, covered, opaque, **dodge),
    ]
    if stack.repair:
        layers.append(_layer(REPAIR_NAME, stack.repair.pixels, covered * stack.repair.area))
    if grouped:
        channels = photo.pixels.shape[2]
        layers.insert(0, _group_mark(SectionDivider.BOUNDING_SECTION_DIVIDER, "</Layer group>", channels))
        layers.append(_group_mark(SectionDivider.OPEN_FOLDER, "Cut-out", channels, photo.alpha))
    transparent = photo.alpha is not None
    contents = (
        # A negative count says that the merged picture's extra channel is its transparency.
        -len(layers) if transparent else len(layers),
        records.LayerRecords([record for record, _ in layers]),
        records.ChannelImageData([data for _, data in layers]),
    )
    if photo.pixels.itemsize == 1:
        return records.LayerAndMaskInformation(records.LayerInfo(*contents), records.GlobalLayerMaskInfo())
    deep = TaggedBlocks({Tag.LAYER_16: TaggedBlock(key=Tag.LAYER_16, data=records.LayerInfoBlock(*contents))})
    if transparent:
        deep[Tag.SAVING_MERGED_TRANSPARENCY16] = TaggedBlock(key=Tag.SAVING_MERGED_TRANSPARENCY16, data=b"")
    return records.LayerAndMaskInformation(records.LayerInfo(), records.GlobalLayerMaskInfo(), deep)


def _layer(name: str, pixels: Pixels, alpha: Pixels, mask: Pixels | None = None, **settings: Any) -> Layer:
    record = records.LayerRecord(0, 0, *alpha.shape, name=name, **settings)
    planes = {ChannelID.TRANSPARENCY_MASK: alpha} | {ChannelID(at): pixels[..., at] for at in range(pixels.shape[2])}
    if mask is not None:
        record.mask_data = records.MaskData(0, 0, *mask.shape, background_color=255)
        planes[ChannelID.USER_LAYER_MASK] = mask
    record.channel_info = [records.ChannelInfo(channel) for channel in planes]
    return record, records.ChannelDataList(cores.mapped(_channel, planes.values()))


def _group_mark(kind: SectionDivider, name: str, channels: int, mask: Pixels | None = None) -> Layer:
    nothing = np.empty((0, 0, channels), np.uint8)
    record, data = _layer(name, nothing, nothing[..., 0], mask)
    record.tagged_blocks.set_data(Tag.SECTION_DIVIDER_SETTING, kind, signature=b"8BIM", blend_mode=BlendMode.NORMAL)
    return record, data


def _channel(plane: Pixels) -> records.ChannelData:
    """Run lengths shrink the layer and its mask, and are much quicker than deflate."""
    height, width = plane.shape
    channel = records.ChannelData(Compression.RLE if plane.size else Compression.RAW)
    channel.set_data(_big_endian(plane), width, height, 8 * plane.itemsize)
    return channel


def _big_endian(plane: Pixels) -> bytes:
    return plane.astype(plane.dtype.newbyteorder(">"), copy=False).tobytes()


def _resources(photo: Photo) -> Iterator[ImageResource]:
    metadata = metadata_for(replace(photo, metadata=replace(photo.metadata, text=())), "tiff", [])
    across, down = (min(round(dots * 65536), 2**31 - 1) for dots in metadata.dpi or (72, 72))
    # Without a profile, Krita takes 16 bits to be linear. It also takes two profiles of one name to be the same.
    name, matrix = ("sRGB", icc.SRGB_MATRIX) if photo.pixels.shape[2] == 3 else ("Grey with the sRGB curve", None)
    srgb = icc.make_profile(f"{name} (SoftShadow)", icc.SRGB_CURVE, matrix)
    for key, data in (
        (Resource.RESOLUTION_INFO, _RESOLUTION.pack(across, 1, 1, down, 1, 1)),
        (Resource.IPTC_NAA, metadata.iptc),
        (Resource.ICC_PROFILE, photo.colour.profile or srgb),
        (Resource.EXIF_DATA_1, metadata.exif),
        (Resource.XMP_METADATA, metadata.xmp),
    ):
        if data:
            yield ImageResource(key=key.value, data=data)
    # Of the source's other resources only the paths still hold; the rest speak of its layers and channels.
    others = io.BytesIO(metadata.photoshop or b"")
    with suppress(OSError, ValueError):
        while others.tell() < len(others.getbuffer()):
            if (resource := ImageResource.read(others)).key in _PATHS:
                yield resource
