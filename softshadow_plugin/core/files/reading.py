"""From a file to a photo or a mask."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pyvips
from PIL import Image

from softshadow_plugin.core.arrays import Floats, to_floats
from softshadow_plugin.core.errors import PhotoError
from softshadow_plugin.core.files.in_memory import photo_from_pil
from softshadow_plugin.core.files.stored import Refusal, Stored, check_size
from softshadow_plugin.core.photo import Photo, Source


def read_photo(path: Path) -> Photo:
    """The upright photo, in its own depth and colour space."""
    try:
        data = path.read_bytes()
        if not data:
            raise Refusal("the file is empty")
        if data.startswith(b"BM"):
            with Image.open(path) as opened:
                return replace(photo_from_pil(opened), source=Source(path.absolute(), "bmp"))
        image = pyvips.Image.new_from_buffer(data, "", access="sequential", fail_on="truncated")
        check_size(image.width, image.height)
        profile = image.get("icc-profile-data") if image.get_typeof("icc-profile-data") else None
        orientation = image.get("orientation") if image.get_typeof("orientation") else 1
        samples = image.numpy().reshape(image.height, image.width, image.bands)
    except OSError as error:
        raise PhotoError(f"{path}: {error.strerror or error}") from error
    except Refusal as error:
        raise PhotoError(f"{path}: {error}") from error
    except pyvips.Error as error:
        raise PhotoError(f"{path}: not a picture, or cut off") from error
    name = image.get("vips-loader").partition("load")[0].replace("jpeg", "jpg")
    return replace(Stored(samples, profile, orientation).upright(), source=Source(path.absolute(), name))


def read_mask(path: Path) -> Floats:
    """(H, W) in 0..1, upright. White and opaque means shadow."""
    photo = read_photo(path)
    mask = to_floats(photo.pixels.max(2))
    return np.clip(mask if photo.alpha is None else mask * to_floats(photo.alpha), 0, 1)
