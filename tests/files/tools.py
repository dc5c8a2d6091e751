"""Pictures to test with, and ExifTool as an independent reader and writer."""

import json
import shutil
import subprocess

import numpy as np
import pytest
from PIL import Image

from scenes import ground
from softshadow_plugin.core.arrays import from_floats, to_floats


def picture(width=96, height=64, dtype=np.uint8, channels=3):
    """Smooth, and different in every corner."""
    y, x = np.mgrid[:height, :width]
    ramp = np.dstack([x / width, y / height, 1 - x / width, (x + y) / (width + height)]).astype(np.float32)
    ramp[..., :3] = (0.3 + 0.7 * ramp[..., :3]) * ground(width, height, grain=0)
    return from_floats(ramp[..., {1: [0], 2: [0, 3], 3: [0, 1, 2], 4: [0, 1, 2, 3]}[channels]], dtype)


def saved(path, pixels=None, **options):
    Image.fromarray(picture() if pixels is None else pixels).save(path, **options)
    return path


def psnr(one, other):
    return -10 * np.log10(np.mean((to_floats(one) - to_floats(other)) ** 2) + 1e-12)


def exiftool(*arguments):
    if not shutil.which("exiftool"):
        pytest.skip("ExifTool is not installed")
    return subprocess.run(["exiftool", *map(str, arguments)], capture_output=True, check=True).stdout


def tags(*paths):
    """For each file, every tag as `Group:Name`."""
    return json.loads(exiftool("-json", "-G1", "-a", "-n", "-e", *paths))
