"""Times a cold `softshadow remove` and the Python call: python benchmarks/command.py [PHOTO].

The photo is enlarged to each size. The unit is Pillow opening the 24 MP JPEG and saving it at quality 92.
"""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from statistics import median

from PIL import Image

from softshadow_plugin import remove_shadows

SAMPLE = Path(__file__).parents[1] / "docs/images/sample.jpg"
SIZES = {"0.3 MP": (640, 480), "12 MP": (4000, 3000), "24 MP": (6000, 4000)}
COMMAND = Path(sys.executable).with_name("softshadow")
# A child's peak memory starts at its parent's, so the command is launched from a process that has loaded nothing.
LAUNCHER = """
import os, sys, time
start = time.perf_counter()
_, status, usage = os.wait4(os.posix_spawn(sys.argv[1], sys.argv[1:], os.environ), 0)
print(time.perf_counter() - start, usage.ru_maxrss / 1024)
sys.exit(status > 0)
"""


def seconds(work: Callable[[], object], runs: int = 5) -> float:
    times = []
    for _ in range(runs):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return median(times)


def cold(*words: str | Path, runs: int = 5) -> tuple[float, float]:
    """Median seconds and peak megabytes of the command."""
    outputs = [subprocess.check_output([sys.executable, "-c", LAUNCHER, COMMAND, *words]) for _ in range(runs)]
    times, peaks = zip(*(map(float, output.split()[-2:]) for output in outputs), strict=True)
    return median(times), max(peaks)


def main(folder: Path) -> None:
    picture = Image.open(sys.argv[1] if sys.argv[1:] else SAMPLE).convert("RGB")
    for name, size in SIZES.items():
        picture.resize(size, Image.Resampling.BICUBIC).save(folder / f"{name}.jpg", quality=92)
    remove_shadows(picture)
    out = folder / "out.jpg"
    unit = seconds(lambda: Image.open(folder / "24 MP.jpg").save(out, quality=92))
    print(f"{os.cpu_count()} cores, unit {unit:.3f} s, --help {cold('--help')[0]:.3f} s")
    for name in SIZES:
        photo = folder / f"{name}.jpg"
        command, peak = cold("remove", photo, "-o", out, "--overwrite")
        call = seconds(lambda photo=photo: remove_shadows(photo).save(out))
        print(f"{name:7} cold command {command:.2f} s = {command / unit:.1f} units, {peak:.0f} MB; call {call:.2f} s")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
