"""Pixels through libvips, which keeps every depth."""

import os
import re
from typing import Any, BinaryIO

import numpy as np
import pyvips

from softshadow_plugin.core.arrays import Pixels
from softshadow_plugin.core.files.stored import DAMAGED, Refusal, check_size

# No picture is asked for twice, and the cache would hold on to files and pixels.
pyvips.cache_set_max(0)

BLOB, TEXT = pyvips.GValue.blob_type, pyvips.GValue.gstr_type


def open_image(file: BinaryIO | bytes, loader: str) -> Any:
    """Nothing is decoded yet. libvips gets a source, since its loaders read options out of file names."""
    try:
        if isinstance(file, bytes):
            load, source = getattr(pyvips.Image, f"{loader}load_buffer"), file
        else:
            load = getattr(pyvips.Image, f"{loader}load_source")
            source = pyvips.Source.new_from_file(os.fsencode(file.name))
        # The WebP loader has no limits to lift.
        limits = {} if loader == "webp" else {"unlimited": True}
        image = load(source, access="sequential", fail_on="error", **limits)
    except pyvips.Error as error:
        raise _refusal(error) from error
    check_size(image.width, image.height)
    return image


def samples_of(image: Any) -> Pixels:
    """Into NumPy's own memory, whose huge pages are far quicker to fill."""
    samples = np.empty((image.height, image.width, image.bands), pyvips.vimage.FORMAT_TO_TYPESTR[image.format])
    try:
        image.write(pyvips.Image.new_from_memory(samples, image.width, image.height, image.bands, image.format))
    except pyvips.Error as error:
        raise _refusal(error) from error
    return samples


def image_of(samples: Pixels) -> Any:
    spaces = ("b-w", "srgb") if samples.itemsize == 1 else ("grey16", "rgb16")
    return pyvips.Image.new_from_array(samples, interpretation=spaces[samples.shape[2] >= 3])


def save(image: Any, saver: str, **options: Any) -> bytes:
    try:
        return getattr(image, f"{saver}save_buffer")(**options)
    except pyvips.Error as error:
        raise Refusal(f"the encoder failed ({' '.join(error.detail.split())})") from error


def _refusal(error: pyvips.Error) -> Refusal:
    unsupported = re.search(r"[^:\n]*(unsupported|not supported|not configured|not implemented).*", error.detail, re.I)
    return Refusal(f"this kind of file cannot be read ({unsupported[0].strip()})" if unsupported else DAMAGED)
