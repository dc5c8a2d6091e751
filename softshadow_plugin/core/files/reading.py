"""From a file to a photo or a mask."""

import errno
import io
import re
import stat
import struct
from collections.abc import Callable
from dataclasses import replace
from functools import reduce
from importlib import import_module
from pathlib import Path
from typing import BinaryIO

import numpy as np

from softshadow_plugin.core.arrays import Floats, to_floats, white
from softshadow_plugin.core.errors import PhotoError
from softshadow_plugin.core.files.formats import RAW_EXTENSIONS
from softshadow_plugin.core.files.memory import is_out_of_memory
from softshadow_plugin.core.files.metadata.exif import Exif, Tag
from softshadow_plugin.core.files.metadata.updating import upright_photo
from softshadow_plugin.core.files.stored import DAMAGED, Refusal, Stored
from softshadow_plugin.core.photo import Encoding, Photo, Source

_FORMATS = {
    "jpg": (rb"\xff\xd8\xff", "jpeg.decode"),
    "png": (rb"\x89PNG\r\n\x1a\n", "png.decode"),
    "tiff": (rb"II[*+]\0|MM\0[*+]", "tiff.decode"),
    "webp": (rb"RIFF....WEBP", "webp.decode"),
    "bmp": (rb"BM.{12}[\x0c-\x7c]\0\0\0", "pillow.decode"),
    "gif": (rb"GIF8[79]a", "pillow.decode"),
    "avif": (rb"....ftyp(....){0,8}?avi[fs]", "heif.decode_avif"),
    "heic": (rb"....ftyp(hei[cxms]|hev[cx]|mif[12]|msf1)", "heif.decode_heic"),
    "jxl": (rb"\xff\x0a|\0\0\0\x0cJXL ", "jxl.decode"),
    "raw": (rb"....ftypcrx |FUJIFILMCCD|IIR[OS]|MMOR|IIU\0", "raw.decode"),
}
"""How each format starts, and its decoder, which is imported only when such a file is met."""

# Each decoding library has its own idea of what to raise for bad data.
_DECODER_ERRORS = (ValueError, SyntaxError, EOFError, RuntimeError, LookupError, ArithmeticError, struct.error)


def read_photo(path: Path) -> Photo:
    """The upright photo, in its own depth and colour space. The contents decide the format, not the name."""
    try:
        # Opening a pipe would wait for ever.
        if not stat.S_ISREG(path.stat().st_mode):
            raise Refusal("this is a folder, not a photo" if path.is_dir() else "not an ordinary file")
        with path.open("rb") as file:
            format = _identify(file, path.suffix.lower())
            module, function = _FORMATS[format][1].split(".")
            decode: Callable[[BinaryIO], Stored] = getattr(import_module(f"{__package__}.codecs.{module}"), function)
            file.seek(0)
            stored = decode(file)
            size = file.seek(0, io.SEEK_END)
        if stored.samples.dtype.kind == "f" and not np.isfinite(stored.samples.sum(dtype=np.float64)):
            stored.samples = np.nan_to_num(stored.samples, posinf=1, neginf=0)
            stored.notes.append("values that were not finite became black or white")
        encoding = _with_rate(stored, size)
        photo = upright_photo(stored)
    except Exception as error:
        if cause := _cause_of(error):
            raise PhotoError(cause, path) from error
        raise
    return replace(photo, source=Source(path.absolute(), format, encoding, tuple(dict.fromkeys(stored.notes))))


def _cause_of(error: Exception) -> str | None:
    """None for a failure that is a fault of ours."""
    if isinstance(error, FileNotFoundError):
        return "no such file"
    if isinstance(error, OSError) and error.strerror and error.errno != errno.ENOMEM:
        return error.strerror.lower()
    if is_out_of_memory(error.__cause__ if isinstance(error, Refusal) else error):
        return "there is not enough memory to open it"
    if isinstance(error, Refusal):
        return str(error)
    return DAMAGED if isinstance(error, (OSError, *_DECODER_ERRORS)) else None


def _with_rate(stored: Stored, file_size: int) -> Encoding:
    if stored.encoding.lossless:
        return stored.encoding
    metadata, (height, width) = stored.metadata, stored.samples.shape[:2]
    embedded = sum(len(part or b"") for part in (stored.profile, metadata.exif, metadata.xmp, metadata.photoshop))
    return replace(stored.encoding, bytes_per_pixel=max(file_size - embedded, 1) / (height * width))


def _identify(file: BinaryIO, extension: str) -> str:
    start = file.read(64)
    if not start:
        raise Refusal("the file is empty")
    format = next((name for name, (signature, _) in _FORMATS.items() if re.match(signature, start, re.DOTALL)), None)
    # Most raw files pass for TIFF, whose reader would return their thumbnail.
    if format in ("tiff", None) and (extension in RAW_EXTENSIONS or Tag.DNG_VERSION in Exif.read(file).main):
        return "raw"
    if format is None:
        raise Refusal("not a picture in a supported format (JPEG, PNG, TIFF, WebP, AVIF, HEIC, JPEG XL, BMP or raw)")
    return format


def read_mask(path: Path) -> Floats:
    return mask_from_photo(read_photo(path))


def mask_from_photo(photo: Photo) -> Floats:
    """(H, W) in 0..1. White means shadow; on a transparent layer, paint of any one colour does."""
    brightness, alpha = reduce(np.maximum, np.moveaxis(photo.pixels, 2, 0)), photo.alpha
    # Labelling tools save 0 and 1.
    mask = brightness.astype(np.float32) if brightness.max() == 1 else to_floats(brightness)
    if alpha is not None and alpha.min() < white(alpha.dtype):
        painted = mask[alpha > alpha.max() / 2]
        # With both dark and bright paint, as in a black and white mask of a cut-out, only the bright counts.
        one_colour = painted.size == 0 or (np.ptp(painted) < 0.25 and alpha.min() < alpha.max() / 2)
        mask = to_floats(alpha) if one_colour else mask * to_floats(alpha)
    return np.clip(mask, 0, 1, out=mask)
