"""The 8-bit formats that go through Pillow: WebP, BMP and GIF."""

from typing import Any, BinaryIO

import cv2
from PIL import BmpImagePlugin, GifImagePlugin, Image, ImageFile, WebPImagePlugin

from softshadow_plugin.core.arrays import Pixels
from softshadow_plugin.core.files.codecs.quality import choose_quality
from softshadow_plugin.core.files.in_memory import stored_from_pil
from softshadow_plugin.core.files.metadata import from_pil
from softshadow_plugin.core.files.metadata.exif import Exif
from softshadow_plugin.core.files.stored import FRAMES_NOTE, Stored, check_size, interleave
from softshadow_plugin.core.photo import Encoding, Photo

_WEBP_QUALITY = 92


def decode(file: BinaryIO) -> Stored:
    # Image.open would apply Pillow's own size limit, which is below that of phone cameras.
    readers: dict[bytes, type[ImageFile.ImageFile]] = {
        b"R": WebPImagePlugin.WebPImageFile,
        b"B": BmpImagePlugin.BmpImageFile,
        b"G": GifImagePlugin.GifImageFile,
    }
    start = file.read(30)
    if start[12:16] == b"VP8X":
        check_size(*(1 + int.from_bytes(start[at : at + 3], "little") for at in (24, 27)))
    file.seek(0)
    image = readers[start[:1]](file)
    check_size(*image.size)
    stored = _stored_webp(image, file) if image.format == "WEBP" else stored_from_pil(image)
    if getattr(image, "is_animated", False):
        stored.notes.append(FRAMES_NOTE)
    return stored


def _stored_webp(image: Image.Image, file: BinaryIO) -> Stored:
    """libvips decodes the pixels, since Pillow copies them three times while it holds Python's lock."""
    from softshadow_plugin.core.files.codecs import vips

    metadata, encoding = from_pil.metadata_of(image), Encoding(lossless=not _is_lossy_webp(file))
    samples = vips.samples_of(vips.open_image(file, "webp"))
    return Stored(samples, image.info.get("icc_profile"), Exif.parse(metadata.exif).orientation, metadata, encoding)


def _is_lossy_webp(file: BinaryIO) -> bool:
    file.seek(12)
    while (chunk := file.read(8)) and chunk[:4] != b"VP8 ":
        size = int.from_bytes(chunk[4:], "little")
        file.seek(size + size % 2, 1)
    return bool(chunk)


def image_of(samples: Pixels) -> Image.Image:
    """Pillow takes 1 or 4 bytes a pixel as they are, and would copy 3 while it holds Python's lock."""
    if samples.shape[2] != 3:
        return Image.fromarray(samples[..., 0] if samples.shape[2] == 1 else samples)
    padded = cv2.cvtColor(samples, cv2.COLOR_RGB2RGBA)
    return Image.frombuffer("RGBX", samples.shape[1::-1], padded, "raw", "RGBX", 0, 1)


def save(photo: Photo, file: BinaryIO, name: str, **options: Any) -> None:
    carried = {"icc_profile": photo.colour.profile, "exif": photo.metadata.exif, "xmp": photo.metadata.xmp}
    image_of(interleave(photo)).save(file, name, **{key: data for key, data in carried.items() if data}, **options)


def encode_webp(photo: Photo, encoding: Encoding, file: BinaryIO) -> list[str]:
    if encoding.lossless:
        # For lossless coding, quality is effort.
        save(photo, file, "WEBP", lossless=True, quality=25, method=2, exact=True)
    else:
        _save_lossy_webp(photo, choose_quality(photo, encoding, _WEBP_QUALITY, _save_lossy_webp), file)
    return []


def _save_lossy_webp(photo: Photo, quality: int, file: BinaryIO) -> None:
    # Where bytes are scarce, twice the effort is worth about 3 dB.
    save(photo, file, "WEBP", quality=quality, method=2 if quality >= _WEBP_QUALITY else 4)
