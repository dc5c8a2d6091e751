"""Inputs, clocks and memory readings that the benchmarks share. Linux only."""

import re
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path
from statistics import median

import numpy as np
import pillow_heif
import tifffile
from PIL import Image

SIZES = {"0.3": (640, 480), "12": (4000, 3000), "24": (6000, 4000), "100": (12240, 8160)}
FORMATS = ("jpg", "heic", "tif")
SOFTSHADOW = Path(sys.executable).with_name("softshadow")
ENOUGH_SECONDS = 5
# A child's peak memory starts at its parent's, so a command is launched from a process that has loaded nothing.
LAUNCHER = """
import os, sys, time
start = time.perf_counter()
_, status, usage = os.wait4(os.posix_spawn(sys.argv[1], sys.argv[1:], os.environ), 0)
print(time.perf_counter() - start, usage.ru_maxrss / 1024)
sys.exit(status > 0)
"""

Image.MAX_IMAGE_PIXELS = None
pillow_heif.register_heif_opener()


def save(picture: Image.Image, path: Path) -> None:
    """As JPEG or HEIC, with the settings that SoftShadow's result would get."""
    if path.suffix == ".jpg":
        picture.save(path, quality=92)
    else:
        picture.save(path, quality=60, chroma=420, tile_size=1024, enc_params={"preset": "ultrafast"})


def make(photo: Path, size: tuple[int, int], path: Path) -> Path:
    """The photo at another size. A TIFF has 16 bits and no compression."""
    if not path.exists():
        picture = Image.open(photo).convert("RGB").resize(size, Image.Resampling.BICUBIC)
        if path.suffix == ".tif":
            tifffile.imwrite(path, np.asarray(picture) * np.uint16(257))
        else:
            save(picture, path)
    return path


def typical(timing: Callable[[], float]) -> float:
    """The median of five timings, or of as many as it takes to spend ENOUGH_SECONDS."""
    times: list[float] = []
    while len(times) < 5 and sum(times) < ENOUGH_SECONDS:
        times.append(timing())
    return median(times)


def clocked(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def launched(*words: str | Path, env: dict[str, str] | None = None) -> list[float]:
    """The numbers that a command prints, then its seconds and its peak megabytes."""
    done = subprocess.run([sys.executable, "-c", LAUNCHER, *words], capture_output=True, text=True, env=env)
    assert done.returncode == 0, done.stderr
    return [float(word) for word in done.stdout.split() if re.fullmatch(r"\d+\.\d+", word)]


def peak_megabytes(pid: int) -> float:
    return int(Path(f"/proc/{pid}/status").read_text().split("VmHWM:")[1].split()[0]) / 1024
