"""Pixels through Pillow, which has 8 bits: reading BMP and GIF, and writing for the other codecs."""

from typing import Any, BinaryIO

import cv2
from PIL import BmpImagePlugin, GifImagePlugin, Image

from softshadow_plugin.core.arrays import Pixels
from softshadow_plugin.core.files.in_memory import stored_from_pil
from softshadow_plugin.core.files.stored import FRAMES_NOTE, Stored, check_size, interleave
from softshadow_plugin.core.photo import Photo


def decode(file: BinaryIO) -> Stored:
    # Image.open would apply Pillow's own size limit, which is below that of phone cameras.
    reader = BmpImagePlugin.BmpImageFile if file.read(2) == b"BM" else GifImagePlugin.GifImageFile
    file.seek(0)
    image = reader(file)
    check_size(*image.size)
    stored = stored_from_pil(image)
    if getattr(image, "is_animated", False):
        stored.notes.append(FRAMES_NOTE)
    return stored


def image_of(samples: Pixels) -> Image.Image:
    """Pillow takes 1 or 4 bytes a pixel as they are, and would copy 3 while it holds Python's lock."""
    if samples.shape[2] != 3:
        return Image.fromarray(samples[..., 0] if samples.shape[2] == 1 else samples)
    padded = cv2.cvtColor(samples, cv2.COLOR_RGB2RGBA)
    return Image.frombuffer("RGBX", samples.shape[1::-1], padded, "raw", "RGBX", 0, 1)


def save(photo: Photo, file: BinaryIO, name: str, **options: Any) -> None:
    carried = {"icc_profile": photo.colour.profile, "exif": photo.metadata.exif, "xmp": photo.metadata.xmp}
    image_of(interleave(photo)).save(file, name, **{key: data for key, data in carried.items() if data}, **options)
