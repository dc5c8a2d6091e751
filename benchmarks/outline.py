"""The outline that a hand's sharp shadow leaves on a plain backdrop at 24 MP, with no prompt.

python benchmarks/outline.py [--model FILE]

The score is the error in levels near the shadow's edge, at quarter size, where noise no longer counts.
"""

import argparse

import cv2
import numpy as np

from softshadow_plugin.core.arrays import Floats, from_floats, to_floats
from softshadow_plugin.core.maps import blurred, dilate, erode, resized
from softshadow_plugin.core.photo import Photo
from softshadow_plugin.engine.runtime.networks import Networks
from softshadow_plugin.engine.session import Session

SHAPE, QUARTER = (4000, 6000), (1000, 1500)
BACKDROPS = {"pale": (0.85, 0.83, 0.8), "blue": (0.45, 0.6, 0.75)}
UMBRA = np.float32([0.55, 0.57, 0.62])
REACH = 6


def hand() -> Floats:
    """A palm with four fingers, and an arm that leaves the picture."""
    cover = cv2.ellipse(np.zeros(SHAPE, np.uint8), (2000, 2000), (900, 700), 20, 0, 360, 255, -1)
    cv2.line(cover, (2000, 2000), (0, 2600), 255, 800)
    for finger in range(4):
        cv2.line(cover, (2300, 1800 + 200 * finger), (3400, 1200 + 450 * finger), 255, 170)
    return blurred(to_floats(cover), 1.2)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--model", default="default")
    networks, cover = Networks.load(parser.parse_args().model, "cpu"), hand()
    small = resized(cover, QUARTER)
    edge = dilate(small, REACH) - erode(small, REACH) > 0.5
    noise = np.random.default_rng(0).standard_normal((*SHAPE, 1), np.float32) / 255
    for name, colour in BACKDROPS.items():
        backdrop = np.float32(colour)
        pixels = from_floats(backdrop * (1 - cover[..., None] * (1 - UMBRA)) + noise, np.uint8)
        result = resized(to_floats(Session(Photo(pixels), networks).relight().render()), QUARTER)
        error = 255 * np.abs((result - backdrop).mean(2))[edge]
        print(f"{name}: {np.quantile(error, 0.99):.1f} levels at the 99th percentile, and {error.max():.1f} at worst")


if __name__ == "__main__":
    main()
