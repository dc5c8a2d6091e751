"""Between a host's raw pixels and ours."""

import base64
from pathlib import Path

import cv2
import numpy as np

from softshadow_plugin.core.arrays import Pixels, white
from softshadow_plugin.core.colour import ColourSpace
from softshadow_plugin.core.files.spaces import refuse_hdr_profile
from softshadow_plugin.core.job import Job
from softshadow_plugin.core.layered.stack import within_white
from softshadow_plugin.core.photo import Photo
from softshadow_plugin.engine.relight import Relight
from softshadow_plugin.hosts.exchange import Form

_FROM_HOST = {"RGBA": cv2.COLOR_RGBA2RGB, "BGRA": cv2.COLOR_BGRA2RGB}
_TO_HOST = {"RGBA": cv2.COLOR_RGB2RGBA, "BGRA": cv2.COLOR_RGB2BGRA}
_ROWS = 64


def read_photo(path: Path, size: tuple[int, int], form: Form) -> Photo:
    profile, channels = base64.b64decode(form.profile), len(form.bands) - 1
    refuse_hdr_profile(profile)
    samples: Pixels = np.memmap(path, form.sample, "r", shape=(size[1], size[0], channels + 1))
    if form.sample == "float16":
        samples = samples.astype(np.float32)
    pixels = cv2.cvtColor(samples, _FROM_HOST[form.bands]) if channels == 3 else cv2.extractChannel(samples, 0)
    alpha = cv2.extractChannel(samples, channels)
    opaque = alpha.min() >= white(alpha.dtype)
    return Photo(np.atleast_3d(pixels), None if opaque else alpha, ColourSpace(profile or None, channels))


def write_layer(relight: Relight, path: Path, form: Form, job: Job) -> None:
    """Opaque throughout: the host clips it to what lies under it."""
    photo = relight.photo
    layer = relight.layer(job=job)
    with path.open("wb") as file:
        for top in range(0, photo.size[1], _ROWS):
            strip = within_white(layer[top : top + _ROWS], photo.pixels[top : top + _ROWS])
            if form.bands == "YA":
                strip = np.dstack([strip, np.full_like(strip, white(strip.dtype))])
            else:
                strip = cv2.cvtColor(strip, _TO_HOST[form.bands])
            file.write(strip.astype(form.sample, copy=False).data)
