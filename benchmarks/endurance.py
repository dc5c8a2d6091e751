"""Memory and safety of `softshadow remove` on the largest photos and the longest albums.

    python benchmarks/endurance.py PHOTO large many kills

PHOTO is any picture with a shadow; it is resized to make the inputs.
"""

import argparse
import json
import random
import shutil
import subprocess
import tempfile
import time
from functools import cache
from pathlib import Path

import psutil
from measuring import SOFTSHADOW, launched, make
from PIL import Image, ImageChops

COMMAND = [SOFTSHADOW, "remove", "--include-doubtful"]


def copies_of(photo: Path, folder: Path, size: tuple[int, int], copies: int) -> Path:
    folder.mkdir()
    first = make(photo, size, folder / "0.jpg")
    for number in range(1, copies):
        shutil.copy(first, folder / f"{number}.jpg")
    return first


def remove(*arguments: str | Path) -> list[float]:
    """Seconds and peak megabytes of one cold command."""
    return launched(*COMMAND, *arguments)[-2:]


def large(photo: Path, work: Path) -> None:
    first = copies_of(photo, work / "in", (16320, 12240), 2)
    seconds, peak = remove(first, "-o", work / "out.jpg")
    print(f"200 MP: {seconds:.1f} s, {peak:.0f} MB")
    seconds, peak = remove(first.parent, "-o", work / "out", "--report")
    print(f"an album of two of 200 MP, with a report: {seconds:.1f} s, {peak:.0f} MB")


def many(photo: Path, work: Path, count: int = 2000) -> None:
    copies_of(photo, work / "in", (320, 240), count)
    marks, journal = [count // 20, count // 4, count // 2, count - 10], work / "out/.softshadow-journal"
    with psutil.Popen([*COMMAND, work / "in", "-o", work / "out", "--report"], stderr=subprocess.DEVNULL) as process:
        while marks and process.poll() is None:
            time.sleep(0.5)
            if journal.exists() and journal.read_bytes().count(b"\n") >= marks[0]:
                print(f"after {marks.pop(0)} photos: {process.memory_info().rss / 1e6:.0f} MB", flush=True)
    assert process.returncode == 0
    print(f"report: {(work / 'out/softshadow-report.html').stat().st_size / 1e6:.0f} MB")
    print(f"again, with nothing to do: {remove(work / 'in', '-o', work / 'out')[0]:.1f} s")


def kills(photo: Path, work: Path, count: int = 100, times: int = 20) -> None:
    first, out, rng = copies_of(photo, work / "in", (2400, 1600), count), work / "out", random.Random(0)
    seconds = remove(first, "-o", work / "whole.jpg")[0]
    expected = Image.open(work / "whole.jpg")

    @cache
    def is_whole(path: Path) -> bool:
        # Floating-point rounding can differ between runs, by a level in a few pixels.
        return max(most for _, most in ImageChops.difference(Image.open(path), expected).getextrema()) <= 3

    written = 0
    for _ in range(times):
        with subprocess.Popen([*COMMAND, first.parent, "-o", out], stderr=subprocess.DEVNULL) as process:
            # Start-up writes nothing, so the clock starts at the first new photo.
            while len(list(out.glob("*.jpg"))) == written and process.poll() is None:
                time.sleep(0.02)
            time.sleep(rng.uniform(0, 0.5) * seconds)
            assert process.poll() is None, "the album was finished before the kill"
            process.kill()
        written = len(list(out.glob("*.jpg")))
        assert all(is_whole(path) for path in out.glob("*.jpg"))
    result = json.loads(
        subprocess.check_output([*COMMAND, first.parent, "-o", out, "--json"], stderr=subprocess.DEVNULL)
    )
    assert sum(entry["up_to_date"] for entry in result["photos"]) == written
    assert sum(is_whole(path) for path in out.glob("*.jpg")) == count
    assert not list(out.glob("*.partial"))
    print(f"{times} kills: all {written} photos were whole; one more run did the other {count - written}")


if __name__ == "__main__":
    checks = {check.__name__: check for check in (large, many, kills)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("photo", type=Path)
    parser.add_argument("checks", nargs="+", choices=checks)
    args = parser.parse_args()
    for name in args.checks:
        with tempfile.TemporaryDirectory() as folder:
            checks[name](args.photo, Path(folder))
