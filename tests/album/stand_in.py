"""Networks that take anything dark for a shadow, so that album tests are quick and do not depend on the model.

Run as a script, this is the `softshadow` command with those networks.
"""

import signal
import sys
from types import SimpleNamespace

import numpy as np
from PIL import Image

SHADOW, DOUBTFUL, LIT = 60, 110, 200


class StandIn:
    info = SimpleNamespace(working_size=64, remover_size=64, least_peak=0.5)
    device = "cpu"

    def __init__(self):
        self.encoded = 0

    def encode(self, photo):
        self.encoded += 1
        return [photo]

    def decode(self, features, points, labels):
        level = 255 * features[0].mean(2)
        return np.select([level < 85, level < 135], [1, 0.55], 0).astype(np.float32)

    def remove(self, features, photo, mask):
        return np.repeat(mask[..., None], 3, 2) * np.float32(0.8)


def put(path, level=SHADOW, size=(64, 64), **options):
    """A photo whose left half has this level."""
    pixels = np.full((size[1], size[0], 3), LIT, np.uint8)
    pixels[:, : size[0] // 2] = level
    pixels += np.random.default_rng(0).integers(0, 8, pixels.shape, np.uint8)
    path.parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(pixels).save(path, **options)
    return path


def level(path):
    pixels = np.asarray(Image.open(path).convert("L"))
    return pixels[:, : pixels.shape[1] // 4].mean()


def listing(folder):
    """What a user sees."""
    return sorted(path.relative_to(folder).as_posix() for path in folder.rglob("[!.]*") if path.is_file())


if __name__ == "__main__":
    from softshadow_plugin.cli import main, remove

    signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job inherits an ignored Ctrl-C
    remove.load_networks = lambda args: StandIn()
    sys.exit(main.main())
