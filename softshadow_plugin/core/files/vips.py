"""Pixels through libvips, which keeps every depth."""

import re
from typing import Any, BinaryIO

import pyvips

from softshadow_plugin.core.arrays import Pixels
from softshadow_plugin.core.files.stored import DAMAGED, Refusal, check_size

# No picture is asked for twice, and the cache would hold on to files and pixels.
pyvips.cache_set_max(0)

BLOB, TEXT = pyvips.GValue.blob_type, pyvips.GValue.gstr_type


def open_image(file: BinaryIO, loader: str) -> Any:
    """Nothing is decoded yet. libvips gets the bytes, since it reads options out of file names."""
    file.seek(0)
    load = getattr(pyvips.Image, f"{loader}load_buffer")
    try:
        image = load(file.read(), access="sequential", fail_on="error", unlimited=True)
    except pyvips.Error as error:
        raise _refusal(error) from error
    check_size(image.width, image.height)
    return image


def samples_of(image: Any) -> Pixels:
    try:
        samples: Pixels = image.numpy()
    except pyvips.Error as error:
        raise _refusal(error) from error
    return samples.reshape(image.height, image.width, image.bands)


def image_of(samples: Pixels) -> Any:
    spaces = ("b-w", "srgb") if samples.itemsize == 1 else ("grey16", "rgb16")
    return pyvips.Image.new_from_array(samples, interpretation=spaces[samples.shape[2] >= 3])


def _refusal(error: pyvips.Error) -> Refusal:
    unsupported = re.search(r"[^:\n]*(unsupported|not supported|not configured|not implemented).*", error.detail, re.I)
    return Refusal(f"this kind of file cannot be read ({unsupported[0].strip()})" if unsupported else DAMAGED)
