"""What the engine takes to follow each slider and brush, and to finish a stroke, without the app around it.

python benchmarks/editing.py PHOTO [--megapixels 24] [--cpu]
"""

import argparse
import math
import time
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from statistics import median

import cv2
from measuring import SIZES

from softshadow_plugin.core.edit import Edit, Kind, Stroke
from softshadow_plugin.core.files import read_photo
from softshadow_plugin.engine.runtime.networks import Networks
from softshadow_plugin.engine.session import Session

FRAMES = 40
RADIUS, HEAL_RADIUS = 0.025, 0.004


def dragged(edit: Edit, kind: Kind, frame: int) -> Edit:
    """A wavy stroke across the largest shadow."""
    box = edit.shadows[0].bounds
    steps = [step / FRAMES for step in range(frame + 1)]
    points = tuple(
        (box.left + at * box.width, box.top + (0.5 + 0.2 * math.sin(6 * at)) * box.height, 1.0) for at in steps
    )
    return replace(edit, strokes=(Stroke(points, HEAL_RADIUS if kind is Kind.HEAL else RADIUS, kind=kind),))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("photo", type=Path)
    parser.add_argument("--megapixels", choices=SIZES, default="24")
    parser.add_argument("--cpu", action="store_true", help="report processor time on one thread, for a busy machine")
    args = parser.parse_args()
    clock = time.process_time if args.cpu else time.perf_counter
    if args.cpu:
        cv2.setNumThreads(1)
    photo = read_photo(args.photo)
    photo = replace(photo, pixels=cv2.resize(photo.pixels, SIZES[args.megapixels], interpolation=cv2.INTER_CUBIC))
    session = Session(photo, Networks.load(device="cpu"))
    settled = session.relight().edit
    if not settled.shadows:
        parser.error("the photo has no shadow to work on")

    def milliseconds(edit: Edit, draft: bool) -> float:
        start = clock()
        session.relight(edit, draft=draft).preview()
        return 1000 * (clock() - start)

    def row(name: str, at_frame: Callable[[int], Edit]) -> None:
        milliseconds(settled, draft=False)
        frames = [milliseconds(at_frame(frame), draft=True) for frame in range(1, FRAMES + 1)]
        print(f"| {name} | {median(frames):.0f} | {max(frames):.0f} | {milliseconds(at_frame(FRAMES), False):.0f} |")

    print("| Tool | Frame, ms | Slowest frame | Release |\n|---|---|---|---|")
    for slider in ("strength", "warmth", "saturation", "softness", "calm"):
        row(slider, lambda frame, slider=slider: replace(settled, **{slider: 0.9 * frame / FRAMES}))
    row("one shadow's strength", lambda frame: settled.with_shadow(settled.shadows[0].id, strength=frame / FRAMES))
    for kind in Kind:
        row(kind, lambda frame, kind=kind: dragged(settled, kind, frame))


if __name__ == "__main__":
    main()
