"""CPU time to read and write each format at 24 MP, and the longest that Python's lock is held meanwhile.

python benchmarks/codecs_speed.py PHOTO FOLDER [NAME ...]

PHOTO is tiled, not enlarged, so its grain stays. The files are made in FOLDER once, and used again by later runs.
"""

import argparse
import threading
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TypeVar

import cv2
import numpy as np
import pillow_heif
import tifffile
from PIL import Image

from softshadow_plugin.core.arrays import Pixels
from softshadow_plugin.core.files import read_photo, write_photo

T = TypeVar("T")
WIDTH, HEIGHT = 6000, 4000
MAKERS: dict[str, Callable[[Pixels, Path], object]] = {
    "camera.jpg": lambda pixels, path: Image.fromarray(pixels).save(path, quality=95),
    "optimised.jpg": lambda pixels, path: Image.fromarray(pixels).save(path, quality=95, optimize=True),
    "progressive.jpg": lambda pixels, path: Image.fromarray(pixels).save(path, quality=90, progressive=True),
    "phone.heic": lambda pixels, path: pillow_heif.encode(
        "RGB", (WIDTH, HEIGHT), pixels.tobytes(), path, quality=60, tile_size=512, enc_params={"preset": "ultrafast"}
    ),
    "plain16.tif": lambda pixels, path: tifffile.imwrite(path, pixels * np.uint16(257)),
    "deflated.tif": lambda pixels, path: tifffile.imwrite(path, pixels, compression="zlib", predictor=True),
    "a.png": lambda pixels, path: Image.fromarray(pixels).save(path, compress_level=3),
    "a.webp": lambda pixels, path: Image.fromarray(pixels).save(path, quality=90, method=2),
    "a.avif": lambda pixels, path: Image.fromarray(pixels).save(path, quality=75, speed=10),
}


def measure(work: Callable[[], T]) -> tuple[T, float, float]:
    """The result, its CPU seconds, and the most that this thread used between two turns of another."""
    clock, done, longest = time.pthread_getcpuclockid(threading.get_ident()), threading.Event(), 0.0

    def watch() -> None:
        nonlocal longest
        before, finished = time.clock_gettime(clock), False
        while not finished:
            finished = done.wait(0.005)
            now = time.clock_gettime(clock)
            before, longest = now, max(longest, now - before)

    watcher = threading.Thread(target=watch)
    watcher.start()
    start = time.process_time()
    result = work()
    seconds = time.process_time() - start
    done.set()
    watcher.join()
    return result, seconds, longest


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("photo", type=Path)
    parser.add_argument("folder", type=Path)
    parser.add_argument("names", nargs="*", default=list(MAKERS))
    args = parser.parse_args()
    print("| File | Read | Write | Lock held, read | Lock held, write | Size | PSNR |\n|---|---|---|---|---|---|---|")
    for name in args.names:
        path, result = args.folder / name, args.folder / f"result-{name}"
        if not path.exists():
            tile = read_photo(args.photo).pixels[:HEIGHT, :WIDTH]
            MAKERS[name](np.pad(tile, ((0, HEIGHT - len(tile)), (0, WIDTH - tile.shape[1]), (0, 0)), "wrap"), path)
        photo, reading, read_lock = measure(partial(read_photo, path))
        _, writing, write_lock = measure(partial(write_photo, photo, result))
        size, psnr = result.stat().st_size / path.stat().st_size, cv2.PSNR(photo.pixels, read_photo(result).pixels)
        times = f"{reading:.2f} s | {writing:.2f} s | {read_lock * 1000:.0f} ms | {write_lock * 1000:.0f} ms"
        print(f"| {name} | {times} | {size:.2f} | {'exact' if psnr > 100 else f'{psnr:.1f} dB'} |", flush=True)


if __name__ == "__main__":
    main()
