"""Real pairs mixed from stacks: `python -m softshadow_training.data.stacks`.

A stack is a folder of photos from a fixed camera, in which only the shadows move. Once the photos' exposures are
levelled, each pixel's brightest values are the scene with no shadow. A shadow that never moves stays in the truth.
"""

import argparse
import sys
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
from numpy.random import Generator

from softshadow_plugin.core.arrays import Floats
from softshadow_training.data.pair_writer import PairWriter
from softshadow_training.data.pictures import blur, dilate, list_pictures, luma, read_small, resize
from softshadow_training.errors import TrainingError

LONG_SIDE = 560
FEWEST_FRAMES, MOST_FRAMES = 3, 24
BLACK = 0.02
"""Added before a logarithm, so that noise in black areas is not taken for a shadow."""
LIT, SHADED = 0.05, 0.12
"""How far below the truth, in the log of sRGB, a pixel is still lit, and is surely in shadow."""
SHADED_SHARE = (0.02, 0.62)
LEAST_MATCH = 0.85
"""The correlation of fine detail with the truth, below which a frame has moved."""


@dataclass(frozen=True)
class Shadow:
    frame: Floats
    depth: Floats
    """0 where it is lit."""


def _log(picture: Floats) -> Floats:
    return np.log(picture + np.float32(BLACK))


def _levelled(frame: Floats, reference: Floats) -> Floats:
    """The frame with the exposure, colour and slope of light that the reference has, judged where it is lit."""
    height, width = frame.shape[:2]
    gap = (_log(resize(reference, 48, 32)) - _log(resize(frame, 48, 32))).reshape(-1, 3)
    y, x = np.mgrid[-1:1:32j, -1:1:48j].reshape(2, -1)
    terms = np.stack([np.ones_like(x), x, y], 1)
    fit = np.zeros((3, 3))
    fit[0] = np.quantile(gap, 0.15, axis=0)
    for _ in range(4):
        left = (gap - terms @ fit).mean(1)
        lit = np.abs(left) <= max(LIT, np.quantile(np.abs(left), 0.1))
        # The ridge keeps a slope that is seen in one corner from being carried across the picture.
        fit = np.linalg.solve(terms[lit].T @ terms[lit] + np.diag([0, 20, 20]), terms[lit].T @ gap[lit])
    gain = resize(np.exp(terms @ fit).reshape(32, 48, 3).astype(np.float32), width, height)
    return (frame + BLACK) * gain - BLACK


def _brightest(frames: list[Floats]) -> Floats:
    """The mean of the frames in which each pixel is lit. The plain maximum would gather noise and thin the print."""
    levels = np.stack([_log(blur(luma(frame), 3)) for frame in frames])
    top = np.sort(levels, 0)[-1 - len(frames) // 12]
    weights = np.exp(-(((levels - top) / LIT) ** 2))
    return np.asarray(np.einsum("nhw,nhwc->hwc", weights / weights.sum(0), np.stack(frames)), np.float32)


def shadow_free(frames: list[Floats]) -> Floats:
    truth = np.max([frame / np.quantile(blur(frame, 3)[::4, ::4], 0.9, axis=(0, 1)) for frame in frames], 0)
    truth = (truth * np.median([np.quantile(frame[::4, ::4], 0.9, axis=(0, 1)) for frame in frames], 0)).astype(
        np.float32
    )
    for _ in range(3):
        truth = _brightest([_levelled(frame, truth) for frame in frames])
    return truth


def _detail(picture: Floats) -> Floats:
    level = _log(luma(picture))
    return blur(level, 0.7) - blur(level, 2)


def _shadow(frame: Floats, truth: Floats) -> Shadow | None:
    """None if the frame has moved, is brighter than the truth somewhere, or has too little shadow or too much."""
    frame = _levelled(frame, truth)
    depth = _log(blur(luma(truth), 2)) - _log(blur(luma(frame), 2))
    core = cv2.morphologyEx((depth > SHADED).astype(np.float32), cv2.MORPH_OPEN, np.ones((5, 5), np.uint8))
    off_edge = dilate(core, 15) * dilate(1 - core, 15) == 0
    match = np.corrcoef(_detail(frame)[off_edge], _detail(truth)[off_edge])[0, 1]
    if not SHADED_SHARE[0] < core.mean() < SHADED_SHARE[1] or match < LEAST_MATCH or (depth < -SHADED).mean() > 0.005:
        return None
    return Shadow(frame, blur(dilate(core, 41), 8) * np.maximum(blur(depth, 2) - LIT / 3, 0))


def mix(rng: Generator, truth: Floats, shadows: list[Shadow]) -> tuple[Floats, Floats]:
    """A photo with the shadows' real pixels, the deepest winning, and its truth. Both get one new exposure."""
    photo, deepest = truth, np.zeros(truth.shape[:2], np.float32)
    for shadow in shadows:
        weight = np.clip((shadow.depth - deepest) / LIT, 0, 1)[..., None]
        photo, deepest = photo + weight * (shadow.frame - photo), np.maximum(deepest, shadow.depth)
    white = np.quantile(truth[::4, ::4], 0.97, axis=(0, 1))
    gain = (rng.uniform(0.68, 0.93) / white.max() * (white.max() / white) ** rng.random()).astype(np.float32)
    return np.clip(photo * gain, 0, 1), np.clip(truth * gain, 0, 1)


def _read_stack(folder: Path, keep: float) -> list[Floats]:
    paths = list_pictures(folder)
    if len(paths) < FEWEST_FRAMES:
        raise TrainingError(f"{folder}: a stack needs at least {FEWEST_FRAMES} photos")
    chosen = np.linspace(0, len(paths) - 1, min(len(paths), MOST_FRAMES)).astype(int)
    frames = [read_small(paths[index], round(LONG_SIDE / keep)) for index in chosen]
    if len({frame.shape for frame in frames}) > 1:
        raise TrainingError(f"{folder}: the photos of a stack must all have one size")
    top, left = (round(side * (1 - keep) / 2) for side in frames[0].shape[:2])
    return [frame[top : frame.shape[0] - top, left : frame.shape[1] - left] for frame in frames]


def mix_pairs(stacks: Path, out: Path, each: int, most: int = 1, keep: float = 1, skip: Collection[str] = ()) -> int:
    """Write up to `each` pairs from every folder in `stacks`, with up to `most` shadows each, and count them."""
    folders = sorted({path.parent for path in list_pictures(stacks) if path.parent.name not in skip})
    writer, written = PairWriter(out), 0
    for index, folder in enumerate(folders):
        rng = np.random.default_rng(index)
        frames = _read_stack(folder, keep)
        truth = shadow_free(frames)
        shadows = [shadow for frame in frames if (shadow := _shadow(frame, truth))]
        for number, first in enumerate(rng.permutation(len(shadows))[:each]):
            chosen = [first, *rng.integers(len(shadows), size=rng.integers(most))]
            writer.write(folder.name, number, *mix(rng, truth, [shadows[i] for i in chosen]))
            written += 1
    writer.list_scenes()
    return written


def main() -> None:
    parser = argparse.ArgumentParser(
        "python -m softshadow_training.data.stacks",
        description="Mix real pairs from photos in which only shadows move.",
    )
    parser.add_argument("stacks", type=Path, help="a folder for each scene")
    parser.add_argument("out", type=Path)
    parser.add_argument("--each", type=int, default=16, help="the most pairs from one scene")
    parser.add_argument("--shadows", type=int, default=1, help="the most frames whose shadows are mixed into one photo")
    parser.add_argument("--keep", type=float, default=1, help="the share of each side to keep, about the centre")
    parser.add_argument("--skip", nargs="+", default=(), metavar="SCENE", help="folders to leave out")
    args = parser.parse_args()
    if args.each < 1 or args.shadows < 1 or not 0 < args.keep <= 1:
        parser.error("--each and --shadows must be at least 1, and --keep above 0 and at most 1")
    try:
        print(f"{mix_pairs(args.stacks, args.out, args.each, args.shadows, args.keep, args.skip)} pairs in {args.out}")
    except (TrainingError, OSError) as error:
        sys.exit(str(error))


if __name__ == "__main__":
    main()
