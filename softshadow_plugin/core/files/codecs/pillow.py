"""The 8-bit formats that Pillow reads and writes whole: WebP, BMP and GIF."""

from typing import Any, BinaryIO

from PIL import BmpImagePlugin, GifImagePlugin, Image, ImageFile, WebPImagePlugin

from softshadow_plugin.core.files.codecs.quality import choose_quality
from softshadow_plugin.core.files.in_memory import stored_from_pil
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
    stored = stored_from_pil(image)
    if getattr(image, "is_animated", False):
        stored.notes.append(FRAMES_NOTE)
    if image.format == "WEBP":
        stored.encoding = Encoding(lossless=not _is_lossy_webp(file))
    return stored


def _is_lossy_webp(file: BinaryIO) -> bool:
    file.seek(12)
    while (chunk := file.read(8)) and chunk[:4] != b"VP8 ":
        size = int.from_bytes(chunk[4:], "little")
        file.seek(size + size % 2, 1)
    return bool(chunk)


def save(photo: Photo, file: BinaryIO, name: str, **options: Any) -> None:
    carried = {"icc_profile": photo.colour.profile, "exif": photo.metadata.exif, "xmp": photo.metadata.xmp}
    Image.fromarray(interleave(photo)).save(
        file, name, **{key: data for key, data in carried.items() if data}, **options
    )


def encode_webp(photo: Photo, encoding: Encoding, file: BinaryIO) -> list[str]:
    if encoding.lossless:
        # For lossless coding, quality is effort.
        save(photo, file, "WEBP", lossless=True, quality=25, method=2, exact=True)
    else:
        _save_lossy_webp(photo, choose_quality(photo, encoding, _WEBP_QUALITY, _save_lossy_webp), file)
    return []


def _save_lossy_webp(photo: Photo, quality: int, file: BinaryIO) -> None:
    save(photo, file, "WEBP", quality=quality, method=2)
