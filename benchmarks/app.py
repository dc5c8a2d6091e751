"""Times the app as a user meets it: `xvfb-run -a -s "-screen 0 1920x1080x24" python benchmarks/app.py`.

Each run launches the real command in a new process, and sends its window mouse events. The goals, at 24 MP on two
idle cores: 30 pictures a second under every brush and slider, and Blend and Heal final within 300 ms of the release.
"""

import argparse
import compileall
import json
import math
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module
from pathlib import Path


def drive(photo: str, launched: float, only: list[str] | None) -> None:
    from softshadow_gui import app
    from softshadow_plugin.cli.main import main

    application = app.application

    @contextmanager
    def driven() -> Iterator[None]:
        with application():
            from app_driver import Driver
            from PyQt6.QtCore import QTimer

            QTimer.singleShot(0, lambda: Driver(launched).run(only))
            yield

    app.application = driven
    main([photo])


def launch(photo: Path, only: list[str] | None) -> dict[str, float]:
    """After the photo has opened, it tries everything, or `only` these brushes."""
    from softshadow_gui.state.settings import FOLDER_VARIABLE

    command = [sys.executable, __file__, "--drive", str(photo), str(time.time()), json.dumps(only)]
    variables = os.environ | {FOLDER_VARIABLE: str(photo.parent)}
    return json.loads(subprocess.check_output(command, env=variables, timeout=300))


def make_photo(path: Path, megapixels: float) -> None:
    from PIL import Image

    sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
    import scenes

    height = round(math.sqrt(megapixels * 1e6 / 1.5))
    Image.fromarray(scenes.pair(1500, 1000)[0]).resize((height * 3 // 2, height)).save(path, quality=95)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--megapixels", type=float, default=24)
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("--only", nargs="+", metavar="BRUSH", help="time only these, such as Blend Heal")
    parser.add_argument("--drive", nargs=3, help=argparse.SUPPRESS)
    args = parser.parse_args()
    if args.drive:
        drive(args.drive[0], float(args.drive[1]), json.loads(args.drive[2]))
        return
    from softshadow_plugin.engine.runtime.networks import Networks

    Networks.load(device="cpu")  # so that no run includes the download
    for package in ("softshadow_gui", "softshadow_plugin", "softshadow_models"):
        compileall.compile_dir(import_module(package).__path__[0], quiet=1)  # as pip does
    with tempfile.TemporaryDirectory() as folder:
        make_photo(photo := Path(folder, "photo.jpg"), args.megapixels)
        runs = [launch(photo, args.only) for _ in range(args.runs)]
    print(f"{args.megapixels:g} MP, {os.cpu_count()} cores: median (least to most) of {args.runs} runs")
    for name in runs[0]:
        values = [run[name] for run in runs]
        print(f"{name:58}{statistics.median(values):7.3g}  ({min(values):.3g} to {max(values):.3g})")


if __name__ == "__main__":
    main()
