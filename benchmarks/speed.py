"""Times every way in, on each size and format, beside the machine's limit and the papers' systems.

    xvfb-run -a python benchmarks/speed.py PHOTO [--ways ...] [--sizes ...] [--formats ...]

PHOTO is any picture with a shadow; it is resized to make the inputs. The hosts need .ci/install-hosts.
"""

import argparse
import os
import shutil
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import app
import networks
import tifffile
from measuring import FORMATS, SIZES, SOFTSHADOW, clocked, launched, make, peak_megabytes, save, typical
from PIL import Image

from softshadow_plugin.engine.runtime import store
from softshadow_plugin.engine.runtime.networks import Networks

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "tests"))
from real_hosts import Gimp, Krita, engines


class Cost(NamedTuple):
    seconds: float
    megabytes: float
    cpu_seconds: float | None = None
    """Of all threads. Other programs hardly move it."""


ALBUM_PIXELS, LARGEST_ALBUM = 400e6, 48
REDRAW_SECONDS = 1.5
CALL = """
import sys, numpy
from measuring import clocked, typical
from softshadow_plugin import remove_shadows
remove_shadows(numpy.zeros((64, 64, 3), "uint8"))
print(typical(lambda: clocked(lambda: remove_shadows(sys.argv[1]).save(sys.argv[2]))))
"""


def output(photo: Path) -> Path:
    return photo.with_stem("out")


def repeated(run: Callable[[], list[float]]) -> Cost:
    runs, start = [], children_cpu()
    seconds = typical(lambda: runs.append(run()) or runs[-1][0])
    return Cost(seconds, max(figures[-1] for figures in runs), (children_cpu() - start) / len(runs))


def children_cpu() -> float:
    return os.times().children_user + os.times().children_system


def codecs(photo: Path) -> float:
    """Decoding and encoding by a plain library, and nothing else."""
    if photo.suffix == ".tif":
        return typical(lambda: clocked(lambda: tifffile.imwrite(output(photo), tifffile.imread(photo))))
    return typical(lambda: clocked(lambda: save(Image.open(photo), output(photo))))


def call(photo: Path) -> Cost:
    here = os.environ | {"PYTHONPATH": str(Path(__file__).parent)}
    seconds, _, peak = launched(sys.executable, "-c", CALL, photo, output(photo), env=here)
    return Cost(seconds, peak)


def command(photo: Path) -> Cost:
    return repeated(lambda: launched(SOFTSHADOW, "remove", photo, "-o", output(photo), "--overwrite"))


def album(photo: Path) -> Cost:
    """A photo's share of a whole run, with its start-up."""
    width, height = SIZES[photo.stem]
    count = min(int(ALBUM_PIXELS / (width * height) / (4 if photo.suffix == ".heic" else 1)) + 1, LARGEST_ALBUM)
    with tempfile.TemporaryDirectory(dir=photo.parent) as folder:
        (photos := Path(folder, "in")).mkdir()
        for number in range(count):
            shutil.copy(photo, photos / f"{number}{photo.suffix}")
        os.sync()
        start = children_cpu()
        seconds, peak = launched(SOFTSHADOW, "remove", photos, "-o", Path(folder, "out"), "--include-doubtful")[-2:]
    return Cost(seconds / count, peak, (children_cpu() - start) / count)


def window(photo: Path) -> Cost:
    """From launch to the first result on the screen."""
    cost = repeated(lambda: [(run := app.launch(photo, only=[]))["first result, s"], run["peak memory, MB"]])
    return cost._replace(cpu_seconds=None)  # the networks' process is not waited for


def first_run(photo: Path, unit: float) -> None:
    with tempfile.TemporaryDirectory() as cache:
        empty = os.environ | {store.CACHE_VARIABLE: cache}
        command = SOFTSHADOW, "remove", photo, "-o", output(photo), "--overwrite"
        costs = {"with the download": launched(*command, env=empty)}
        shutil.rmtree(Path(cache, "folded"))
        costs["with the bases at hand"] = launched(*command, env=empty)
    for name, (seconds, peak) in costs.items():
        print(f"first result, {name}: {seconds:.1f} s, {seconds / unit:.0f} units, {peak:.0f} MB")


def hosted(host: Any, photo: Path) -> None:
    """From the menu entry to the layer, against the host's own time to give its pixels and add a layer."""

    def rested(timing: Callable[[], float]) -> float:
        time.sleep(REDRAW_SECONDS)
        return timing()

    host.load(photo)
    first = rested(host.entry_seconds)
    own, whole = typical(lambda: rested(host.host_seconds)), typical(lambda: rested(host.entry_seconds))
    peak = max(peak_megabytes(engine.pid) for engine in engines(host.spool))
    figures = (
        f"{whole:.2f} s, of which {whole - own:.2f} s added; first {first:.2f} s; engine's peak so far {peak:.0f} MB"
    )
    print(f"{host.name:5} {photo.name:8} {figures}", flush=True)


PER_FILE = {"call": call, "command": command, "album": album, "app": window}
WAYS = (*PER_FILE, "graphs", "first-run", "gimp", "krita", "papers")


def main(args: argparse.Namespace, work: Path) -> None:
    def photo(size: str, format: str) -> Path:
        return make(args.photo, SIZES[size], work / f"{size}.{format}")

    Networks.load()  # so that only the first run includes the download
    unit, least = codecs(photo("24", "jpg")), networks.least_seconds()
    print(f"{os.cpu_count()} cores; a unit is {unit:.3f} s; --help takes {launched(SOFTSHADOW, '--help')[-2]:.2f} s")
    ways = [way for way in PER_FILE if way in args.ways]
    for path in (photo(size, format) for format in args.formats for size in args.sizes if ways):
        limit = codecs(path) + least
        print(f"{path.name}: the limit is {limit:.2f} s")
        for way in ways:
            seconds, peak, cpu = PER_FILE[way](path)
            ratios = f"{seconds / unit:6.1f} units {seconds / limit:5.1f} x the limit"
            work_done = f" {cpu:6.2f} CPU s" if cpu else ""
            print(f"  {way:8} {seconds:6.2f} s {ratios} {peak:6.0f} MB{work_done}", flush=True)
    if "graphs" in args.ways:
        networks.time_graphs()
    if "first-run" in args.ways:
        first_run(photo("24", "jpg"), unit)
    for kind in (kind for kind in (Gimp, Krita) if kind.name in args.ways):
        (home := work / f"hosts-{kind.name}").mkdir()
        with kind(home, work).started() as host:
            # A host hands over pixels, so only their depth matters, and HEIC is the same as JPEG.
            for path in (photo(size, format) for size in args.sizes for format in args.formats if format != "heic"):
                hosted(host, path)
    if "papers" in args.ways:
        networks.time_papers()


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("photo", type=Path)
    for option, choices in {"--ways": WAYS, "--sizes": SIZES, "--formats": FORMATS}.items():
        parser.add_argument(option, nargs="+", choices=choices, default=choices)
    with tempfile.TemporaryDirectory() as scratch:
        main(parser.parse_args(), Path(scratch))
