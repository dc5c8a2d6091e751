"""Photos from PIL images and arrays."""

import numpy as np
from numpy.typing import ArrayLike
from PIL import Image

from softshadow_plugin.core.errors import PhotoError
from softshadow_plugin.core.files.stored import Stored
from softshadow_plugin.core.photo import Photo


def photo_from_array(array: ArrayLike) -> Photo:
    """H x W, or H x W x 1 to 4 with alpha last; sRGB as uint8, uint16, or floats with white at 1."""
    samples = np.asarray(array)
    if samples.ndim == 2:
        samples = samples[..., None]
    if samples.ndim != 3 or samples.shape[2] > 4 or samples.size == 0:
        raise PhotoError(f"an array of shape {samples.shape} is no photo: it must be H x W, or H x W x 1 to 4")
    if samples.dtype.kind == "f":
        samples = samples.astype(np.float32, copy=False)
    elif samples.dtype not in (np.uint8, np.uint16):
        raise PhotoError(f"an array of {samples.dtype} is no photo: it must hold uint8, uint16 or floats")
    return Stored(samples).upright()


def photo_from_pil(image: Image.Image) -> Photo:
    orientation = image.getexif().get(0x112, 1)
    profile = image.info.get("icc_profile")
    if not image.mode.startswith("I;16"):
        image = image.convert(("L" if image.mode in ("1", "L", "LA") else "RGB") + "A" * image.has_transparency_data)
    return Stored(np.atleast_3d(np.asarray(image)), profile, orientation).upright()
