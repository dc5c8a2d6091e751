"""OpenRaster: PNG files in a zip."""

import io
import zipfile
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from typing import BinaryIO
from xml.etree.ElementTree import Element, SubElement, tostring

import cv2
import numpy as np

from softshadow_plugin.core import cores
from softshadow_plugin.core.colour import ColourSpace
from softshadow_plugin.core.files.codecs import png
from softshadow_plugin.core.layered.stack import LAYER_NAME, PHOTO_NAME, REPAIR_NAME, Stack
from softshadow_plugin.core.photo import Encoding, Photo

_THUMBNAIL_SIDE = 256


def encode(stack: Stack, file: BinaryIO) -> list[str]:
    """The format states no depth or space to blend in, and GIMP and Krita each apply its opacity in their own way."""
    notes = _losses(stack.photo)
    stack = stack.converted(np.uint8, ColourSpace(None, stack.photo.colour.channels), opaque=True)
    pixels, alpha = stack.photo.pixels, stack.photo.alpha
    merged = Photo(stack.merged(), alpha)
    # Krita would make whatever the layer covers opaque, so it covers only what is opaque already.
    if (soft := stack.soft_edges()) is not None:
        pixels = np.where(soft[..., None], merged.pixels, pixels)
        notes.append("for OpenRaster, partly transparent pixels were relit in the photo's own layer")
    pictures = {
        "data/photo.png": Photo(pixels, alpha),
        "data/layer.png": Photo(stack.layer, None if alpha is None else np.uint8(255) * (alpha == 255)),
        "mergedimage.png": merged,
        "Thumbnails/thumbnail.png": _thumbnail(merged),
    }
    if stack.repair:
        area = stack.repair.area if alpha is None else stack.repair.area & (alpha == 255)
        pictures["data/repair.png"] = Photo(stack.repair.pixels, np.uint8(255) * area)
    with ThreadPoolExecutor(cores.share()) as pool, zipfile.ZipFile(file, "w") as archive:
        archive.writestr("mimetype", "image/openraster")
        archive.writestr("stack.xml", _description(stack))
        for name, data in zip(pictures, pool.map(_png, pictures.values()), strict=True):
            archive.writestr(name, data)
    return notes


def _losses(photo: Photo) -> list[str]:
    notes, metadata = [], photo.metadata
    if photo.pixels.itemsize > 1:
        notes.append("the depth was reduced to 8 bits for OpenRaster; PSD keeps 16")
    probe = np.array([0.2, 0.5, 0.8], np.float32)[: photo.colour.channels].reshape(1, 1, -1)
    if not np.allclose(photo.colour.to_srgb(probe), probe, atol=0.002):
        notes.append("the colours were converted to sRGB for OpenRaster; PSD keeps the profile")
    if metadata.exif or metadata.xmp or metadata.iptc or metadata.text:
        notes.append("OpenRaster has no place for metadata, which was dropped")
    return notes


def _description(stack: Stack) -> bytes:
    width, height = stack.photo.size
    image = Element("image", version="0.0.5", w=str(width), h=str(height))
    for name, dots in zip(("xres", "yres"), stack.photo.metadata.dpi or (), strict=False):
        image.set(name, str(max(1, round(dots))))
    layers = SubElement(image, "stack")
    repair = [(REPAIR_NAME, "repair", "src-over")] if stack.repair else []
    for name, file, mode in (*repair, (LAYER_NAME, "layer", "color-dodge"), (PHOTO_NAME, "photo", "src-over")):
        settings = {"composite-op": f"svg:{mode}", "opacity": "1.0", "x": "0", "y": "0", "visibility": "visible"}
        SubElement(layers, "layer", settings, name=name, src=f"data/{file}.png")
    return tostring(image, "UTF-8", xml_declaration=True)


def _thumbnail(merged: Photo) -> Photo:
    scale = min(1, _THUMBNAIL_SIDE / max(merged.size))
    size = [max(1, round(side * scale)) for side in merged.size]
    alpha = None if merged.alpha is None else cv2.resize(merged.alpha, size, interpolation=cv2.INTER_AREA)
    return Photo(np.atleast_3d(cv2.resize(merged.pixels, size, interpolation=cv2.INTER_AREA)), alpha)


def _png(picture: Photo) -> bytes:
    # A grey PNG would be read with a grey profile of the editor's choosing.
    if picture.pixels.shape[2] == 1:
        picture = replace(picture, pixels=np.repeat(picture.pixels, 3, axis=2))
    coded = io.BytesIO()
    png.encode(picture, Encoding(), coded)
    return coded.getvalue()
