"""Time from the menu entry to the layer in the real hosts, against their own reading and writing of the pixels.

python benchmarks/hosts.py PHOTO [gimp] [krita]    (after .ci/install-hosts; the photo is enlarged to 24 MP)
"""

import argparse
import statistics
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from softshadow_plugin.engine.networks import Networks

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "tests"))
from real_hosts import Gimp, Krita

SIZE = 6000, 4000
REPEATS = 5
REDRAW_SECONDS = 1.5


def rested(timing: Callable[[], float]) -> float:
    time.sleep(REDRAW_SECONDS)
    return timing()


def measure(host: Any, photos: dict[str, Path]) -> None:
    for depth, path in photos.items():
        host.load(path)
        first = rested(host.entry_seconds)
        runs = [(rested(host.host_seconds), rested(host.entry_seconds)) for _ in range(REPEATS)]
        bare, entry = zip(*runs, strict=True)
        own, whole = statistics.median(bare), statistics.median(entry)
        print(
            f"{host.name:5} {depth:>7}: host alone {own:.2f} s, entry {whole:.2f} s, added {whole - own:.2f} s; "
            f"first entry {first:.2f} s",
            flush=True,
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("photo")
    parser.add_argument("hosts", nargs="*", default=["gimp", "krita"])
    parser.add_argument("--profiles", type=Path, help="keep the hosts' profiles here, which saves a minute next time")
    args = parser.parse_args()
    Networks()
    large = cv2.resize(cv2.imread(args.photo), SIZE, interpolation=cv2.INTER_CUBIC)
    with tempfile.TemporaryDirectory() as folder:
        photos = {"8 bits": Path(folder, "8.png"), "16 bits": Path(folder, "16.png")}
        for path, pixels in zip(photos.values(), (large, large * np.uint16(257)), strict=True):
            cv2.imwrite(str(path), pixels, [cv2.IMWRITE_PNG_COMPRESSION, 0])
        for kind in (Gimp, Krita):
            if kind.name in args.hosts:
                home = (args.profiles or Path(folder)).absolute() / f"hosts-{kind.name}"
                home.mkdir(parents=True, exist_ok=True)
                with kind(home, Path(folder)).started() as host:
                    measure(host, photos)


if __name__ == "__main__":
    main()
