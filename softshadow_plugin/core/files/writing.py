"""From a photo to a file."""

import errno
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from importlib import import_module
from pathlib import Path
from typing import BinaryIO

import numpy as np

from softshadow_plugin.core import icc
from softshadow_plugin.core.arrays import from_floats, to_floats, white
from softshadow_plugin.core.atomic import atomic_file
from softshadow_plugin.core.colour import ColourSpace
from softshadow_plugin.core.errors import PhotoError
from softshadow_plugin.core.files import spaces
from softshadow_plugin.core.files.formats import WRITABLE, Format, format_named
from softshadow_plugin.core.files.metadata.updating import metadata_for
from softshadow_plugin.core.files.stored import Refusal
from softshadow_plugin.core.photo import Encoding, Photo

_ENCODERS = {
    "jpg": "jpeg.encode",
    "png": "png.encode",
    "tiff": "tiff.encode",
    "webp": "pillow.encode",
    "avif": "heif.encode_avif",
    "heic": "heif.encode_heic",
}
_STRIP_PIXELS = 1 << 18


class DiskFull(PhotoError):
    """There is no room for a result, so trying further ones is of no use."""


def write_photo(photo: Photo, path: Path, format: str | None = None, *, strip_metadata: bool = False) -> list[str]:
    """Write atomically, in `format` or else by the extension. Returns notes on whatever was dropped or converted."""
    with writing(path, photo.source.path if photo.source else None) as file:
        name = format_named(format or path.suffix)
        if name is None:
            wanted = f'"{format or path.suffix}" is not a format that can be written' if format or path.suffix else ""
            raise Refusal(f"{wanted or 'the name has no extension'}; use one of {', '.join(WRITABLE)}")
        notes = list(photo.source.notes) if photo.source else []
        fitted = _fit(photo, WRITABLE[name], notes)
        if strip_metadata:
            fitted = replace(fitted, metadata=photo.metadata.stripped())
        fitted = replace(fitted, metadata=metadata_for(fitted, name, notes), colour=_colour_to_embed(fitted, name))
        module, function = _ENCODERS[name].split(".")
        encode: Callable[[Photo, Encoding, BinaryIO], list[str]]
        encode = getattr(import_module(f"{__package__}.codecs.{module}"), function)
        return notes + encode(fitted, _encoding_for(photo, name), file)


@contextmanager
def writing(path: Path, original: Path | None = None) -> Iterator[BinaryIO]:
    """An atomic file that is not the original, with every failure as a `PhotoError` that names it."""
    try:
        if original and path.exists() and original.exists() and path.samefile(original):
            raise Refusal("this is the original photo, which is never replaced")
        if path.is_dir():
            raise Refusal("this is a folder")
        with atomic_file(path, original) as file:
            yield file
    except Refusal as error:
        raise PhotoError(str(error), path) from error
    except MemoryError as error:
        raise PhotoError("there is not enough memory to write it", path) from error
    except OSError as error:
        raise write_error(path, error) from error


def write_error(path: Path, error: OSError) -> PhotoError:
    if error.errno in (errno.ENOSPC, errno.EDQUOT):
        return DiskFull("the disk is full; make room and try again", path)
    cause = "its folder does not exist" if error.errno == errno.ENOENT else (error.strerror or str(error)).lower()
    return PhotoError(f"cannot be written: {cause}", path)


def _encoding_for(photo: Photo, name: str) -> Encoding:
    source = photo.source
    if source and source.format == name:
        return source.encoding
    # Deflate takes seconds over 16 bits and saves little.
    deflate = name == "tiff" and photo.pixels.itemsize == 1
    if source is None:
        return Encoding(optimised=deflate)
    return Encoding(source.encoding.lossless, source.encoding.bits, source.encoding.subsampling, optimised=deflate)


def _colour_to_embed(photo: Photo, name: str) -> ColourSpace:
    colour = photo.colour
    if colour.implied and photo.source and photo.source.format == name:
        return ColourSpace(None, colour.channels)
    if colour.profile is None and photo.pixels.dtype.kind == "f":
        # Without a profile, floats would be taken to be linear.
        grey = colour.channels == 1
        title = "Grey with the sRGB curve" if grey else "sRGB"  # Krita tells profiles apart by name
        return ColourSpace(spaces.profile_for(title, icc.SRGB_CURVE, icc.SRGB_PRIMARIES, grey=grey))
    return colour


def _fit(photo: Photo, format: Format, notes: list[str]) -> Photo:
    """The photo within what the format can hold. Adds to `notes`."""
    if max(photo.size) > format.max_side:
        raise Refusal(f"{format.label} holds at most {format.max_side} pixels a side; use PNG or TIFF")
    dtype, colour, alpha = photo.pixels.dtype, photo.colour, photo.alpha
    if dtype.kind == "f" and not np.isfinite(photo.pixels.sum(dtype=np.float64)):
        raise Refusal("the picture holds values that are not finite")
    if dtype.itemsize > format.sample_bytes:
        before = "floating point" if dtype.kind == "f" else "16 bits"
        dtype = np.dtype(f"u{format.sample_bytes}")
        notes.append(f"the depth was reduced from {before} to {8 * dtype.itemsize} bits for {format.label}")
        # Linear values would show bands in the dark parts.
        colour = colour.with_srgb_curve() if colour.linear else colour
    to_rgb = photo.pixels.shape[2] == 1 and not format.grey
    if to_rgb:
        colour = ColourSpace()
        notes.append(f"grey was converted to RGB for {format.label}")
    flatten = alpha is not None and not format.alpha and alpha.min() < white(alpha.dtype)
    if flatten:
        notes.append(f"{format.label} has no transparency, so the picture was put on white")
    kept_alpha = None
    if alpha is not None and format.alpha:
        kept_alpha = alpha if alpha.dtype == dtype else from_floats(to_floats(alpha), dtype)
    if dtype == photo.pixels.dtype and not to_rgb and not flatten:
        return replace(photo, alpha=kept_alpha)
    pixels = np.empty((*photo.pixels.shape[:2], 3 if to_rgb else photo.pixels.shape[2]), dtype)
    rows = max(1, _STRIP_PIXELS // photo.size[0])
    for top in range(0, len(pixels), rows):
        values = to_floats(photo.pixels[top : top + rows])
        if colour != photo.colour:
            values = photo.colour.to_srgb(values) if to_rgb else photo.colour.convert(values, colour)
        if flatten and alpha is not None:
            values = 1 + (values - 1) * to_floats(alpha[top : top + rows, :, None])
        pixels[top : top + rows] = from_floats(values, dtype)
    return replace(photo, pixels=pixels, alpha=kept_alpha, colour=colour)
