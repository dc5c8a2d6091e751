"""The colour of a five-stop shadow in blue ambient light, with the darkest 7% crushed and its mask given.

python benchmarks/deep_shadows.py FOLDER [--every N] [--model FILE] [--curve power|srgb]

FOLDER holds shadow-free photos of ground. The score is the mean Lab distance from the truth in the blurred umbra.
"""

import argparse
from pathlib import Path

import cv2
import numpy as np

from softshadow_plugin.core import icc
from softshadow_plugin.core.arrays import Floats, from_floats, to_floats
from softshadow_plugin.core.colour import ColourSpace
from softshadow_plugin.core.edit import Edit, GivenMask
from softshadow_plugin.core.files import read_photo, spaces
from softshadow_plugin.core.maps import blurred, erode
from softshadow_plugin.core.photo import Photo
from softshadow_plugin.engine.runtime.networks import Networks
from softshadow_plugin.engine.session import Session
from softshadow_training.evaluation.trial import srgb

AMBIENT = np.float32([0.65, 1, 1.6]) / 32
CRUSHED = 0.07
LINEAR = ColourSpace(spaces.profile_for("Linear", (1,), icc.SRGB_PRIMARIES))


def shadow(shape: tuple[int, ...]) -> Floats:
    """An ellipse with an arm that leaves the picture."""
    height, width = shape[:2]
    mask = np.zeros((height, width), np.float32)
    cv2.ellipse(mask, (width // 2, height // 2), (width // 4, height // 5), 25, 0, 360, 1, -1)
    cv2.line(mask, (width // 2, height // 2), (width // 3, height), 1, width // 7)
    return blurred(mask, width / 400)


def score(ground: Floats, networks: Networks, curve: str) -> float:
    mask = shadow(ground.shape)
    light = 1 - mask[..., None] * (1 - AMBIENT)
    shaded = LINEAR.to_srgb(LINEAR.from_srgb(ground) * light) if curve == "srgb" else ground * light ** (1 / 2.2)
    pixels, truth = (from_floats((values - CRUSHED) / (1 - CRUSHED), np.uint8) for values in (shaded, ground))
    sigma = ground.shape[1] / 100
    umbra = erode(mask, round(2 * sigma)) > 0.99
    relight = Session(Photo(pixels), networks).relight(Edit(mask=GivenMask(from_floats(mask, np.uint8))))
    ours, true = (
        cv2.cvtColor(blurred(to_floats(each), sigma), cv2.COLOR_RGB2Lab) for each in (relight.render(), truth)
    )
    return float(np.linalg.norm(ours - true, axis=2)[umbra].mean())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--every", type=int, default=1, metavar="N")
    parser.add_argument("--model", default="default")
    parser.add_argument("--curve", choices=("power", "srgb"), default="power", help="sRGB's toe crushes far more")
    args = parser.parse_args()
    networks, paths = Networks.load(args.model, "cpu"), sorted(args.folder.iterdir())[:: args.every]
    scores = [score(srgb(read_photo(path)), networks, args.curve) for path in paths]
    print(f"{len(paths)} photos: {np.mean(scores):.2f}")


if __name__ == "__main__":
    main()
