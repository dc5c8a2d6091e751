"""Speed, memory and safety of `softshadow remove` on albums and large photos.

    python benchmarks/album.py PHOTO speed large many kills

PHOTO is any picture with a shadow; it is resized to make the inputs. Linux and macOS only.
"""

import argparse
import io
import json
import os
import random
import shutil
import subprocess
import sys
import tempfile
import time
import timeit
from functools import cache
from pathlib import Path

import psutil
from PIL import Image, ImageChops

COMMAND = [sys.executable, "-m", "softshadow_plugin.cli", "remove", "--include-doubtful"]


def make(photo: Path, folder: Path, size: tuple[int, int], copies: int) -> Path:
    folder.mkdir()
    first = folder / "0.jpg"
    # In a process of its own, since a child's peak memory starts from its parent's.
    code = "from sys import argv; from PIL import Image; "
    code += f"Image.open(argv[1]).convert('RGB').resize({size}, Image.BICUBIC).save(argv[2], quality=92)"
    subprocess.run([sys.executable, "-c", code, photo, first], check=True)
    for number in range(1, copies):
        shutil.copy(first, folder / f"{number}.jpg")
    return first


def remove(*arguments: str | Path) -> tuple[float, float]:
    """Seconds and peak megabytes of one cold command."""
    start = time.perf_counter()
    with subprocess.Popen([*COMMAND, *arguments], stderr=subprocess.DEVNULL) as process:
        _, status, usage = os.wait4(process.pid, 0)
    assert status == 0
    return time.perf_counter() - start, usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e6 / 1024)


def speed(photo: Path, work: Path) -> None:
    first = make(photo, work / "in", (6000, 4000), 24)
    unit = min(timeit.repeat(lambda: Image.open(first).save(io.BytesIO(), "JPEG", quality=92), number=1, repeat=5))
    print(f"unit: {unit:.3f} s")
    seconds, peak = min(remove(first, "-o", work / f"{attempt}.jpg") for attempt in range(3))
    print(f"one 24 MP JPEG, cold: {seconds / unit:.1f} units, {peak:.0f} MB")
    seconds, peak = remove(work / "in", "-o", work / "out")
    print(f"24 of them, with start-up: {seconds / unit / 24:.1f} units a photo, {peak:.0f} MB")


def large(photo: Path, work: Path) -> None:
    for width, height in ((4080, 3060), (8160, 6120), (16320, 12240)):
        first = make(photo, work / str(width), (width, height), 2)
        seconds, peak = remove(first, "-o", work / f"{width}.jpg")
        print(f"{width * height / 1e6:.0f} MP: {seconds:.1f} s, {peak:.0f} MB")
    seconds, peak = remove(first.parent, "-o", work / "out", "--report")
    print(f"an album of two of 200 MP, with a report: {seconds:.1f} s, {peak:.0f} MB")


def many(photo: Path, work: Path, count: int = 2000) -> None:
    make(photo, work / "in", (320, 240), count)
    marks, journal = [count // 20, count // 4, count // 2, count - 10], work / "out/.softshadow-journal"
    with psutil.Popen([*COMMAND, work / "in", "-o", work / "out", "--report"], stderr=subprocess.DEVNULL) as process:
        while marks and process.poll() is None:
            time.sleep(0.5)
            if journal.exists() and journal.read_bytes().count(b"\n") >= marks[0]:
                print(f"after {marks.pop(0)} photos: {process.memory_info().rss / 1e6:.0f} MB", flush=True)
    assert process.returncode == 0
    print(f"report: {(work / 'out/softshadow-report.html').stat().st_size / 1e6:.0f} MB")
    print(f"again, with nothing to do: {remove(work / 'in', '-o', work / 'out')[0]:.1f} s")


def kills(photo: Path, work: Path, count: int = 100) -> None:
    first, out, rng = make(photo, work / "in", (2400, 1600), count), work / "out", random.Random(0)
    seconds = remove(first, "-o", work / "whole.jpg")[0]
    expected = Image.open(work / "whole.jpg")

    @cache
    def is_whole(path: Path) -> bool:
        # Floating-point rounding can differ between runs, by a level in a few pixels.
        return max(most for _, most in ImageChops.difference(Image.open(path), expected).getextrema()) <= 3

    written = 0
    for _ in range(20):
        with subprocess.Popen([*COMMAND, first.parent, "-o", out], stderr=subprocess.DEVNULL) as process:
            # Start-up writes nothing, so the clock starts at the first new photo.
            while len(list(out.glob("*.jpg"))) == written and process.poll() is None:
                time.sleep(0.02)
            time.sleep(rng.uniform(0, 0.5) * seconds)
            assert process.poll() is None, "the album was finished before the kill"
            process.kill()
        written = len(list(out.glob("*.jpg")))
        assert not list(out.glob("*.partial"))
        assert all(is_whole(path) for path in out.glob("*.jpg"))
    result = json.loads(
        subprocess.check_output([*COMMAND, first.parent, "-o", out, "--json"], stderr=subprocess.DEVNULL)
    )
    assert sum(entry["up_to_date"] for entry in result["photos"]) == written
    assert sum(is_whole(path) for path in out.glob("*.jpg")) == count
    print(f"20 kills: {written} photos were whole and none partial; one more run did the other {count - written}")


if __name__ == "__main__":
    checks = {check.__name__: check for check in (speed, large, many, kills)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("photo", type=Path)
    parser.add_argument("checks", nargs="+", choices=checks)
    args = parser.parse_args()
    for name in args.checks:
        with tempfile.TemporaryDirectory() as folder:
            checks[name](args.photo, Path(folder))
