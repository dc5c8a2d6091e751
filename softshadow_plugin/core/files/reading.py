"""From a file to a photo or a mask."""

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
from softshadow_plugin.core.files.metadata.exif import Exif, Tag
from softshadow_plugin.core.files.metadata.updating import finish
from softshadow_plugin.core.files.stored import DAMAGED, Refusal, Stored
from softshadow_plugin.core.photo import Photo, Source

_FORMATS = {
    "jpg": (rb"\xff\xd8\xff", "jpeg.decode"),
    "png": (rb"\x89PNG\r\n\x1a\n", "png.decode"),
    "tiff": (rb"II[*+]\0|MM\0[*+]", "tiff.decode"),
    "webp": (rb"RIFF....WEBP", "pillow.decode"),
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
        if stored.samples.dtype.kind == "f" and not np.isfinite(stored.samples.sum(dtype=np.float64)):
            stored.samples = np.nan_to_num(stored.samples, posinf=1, neginf=0)
            stored.notes.append("values that were not finite became black or white")
        photo = finish(stored)
    except Refusal as error:
        raise PhotoError(str(error), path) from error
    except FileNotFoundError as error:
        raise PhotoError("no such file", path) from error
    except MemoryError as error:
        raise PhotoError("there is not enough memory to open it", path) from error
    except OSError as error:
        raise PhotoError(error.strerror.lower() if error.strerror else DAMAGED, path) from error
    except _DECODER_ERRORS as error:
        raise PhotoError(DAMAGED, path) from error
    return replace(photo, source=Source(path.absolute(), format, stored.encoding, tuple(dict.fromkeys(stored.notes))))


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
