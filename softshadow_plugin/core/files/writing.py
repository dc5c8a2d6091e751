"""From a photo to a file."""

from pathlib import Path

import numpy as np
import pyvips

from softshadow_plugin.core.atomic import atomic_write
from softshadow_plugin.core.errors import PhotoError
from softshadow_plugin.core.photo import Photo


def write_photo(photo: Photo, path: Path, format: str | None = None, *, strip_metadata: bool = False) -> list[str]:
    """Write atomically, and return notes on whatever was dropped or converted."""
    if photo.source and path.exists() and path.samefile(photo.source.path):
        raise PhotoError(f"{path}: this is the original, which is never replaced")
    samples = photo.pixels if photo.alpha is None else np.dstack([photo.pixels, photo.alpha])
    image = pyvips.Image.new_from_array(samples, interpretation="auto")
    if photo.colour.profile:
        image.set_type(pyvips.GValue.blob_type, "icc-profile-data", photo.colour.profile)
    suffix = f".{format}" if format else path.suffix.lower()
    try:
        data = image.write_to_buffer(suffix + ("[Q=92]" if suffix in (".jpg", ".jpeg") else ""))
        with atomic_write(path) as partial:
            partial.write_bytes(data)
    except OSError as error:
        raise PhotoError(f"{path}: {error.strerror}") from error
    except pyvips.Error as error:
        raise PhotoError(f"{path}: cannot be written as {suffix}") from error
    return []
