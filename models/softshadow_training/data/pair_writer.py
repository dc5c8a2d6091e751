"""Writes made pairs as a `pairs` source reads them: shadow/NAME, free/NAME and scenes.csv."""

import csv
from pathlib import Path

import numpy as np
from PIL import Image

from softshadow_plugin.core.arrays import Floats, from_floats

QUALITY = 95


class PairWriter:
    """A pair is named SCENE-NUMBER.jpg. The folder can be trained on whenever the writing stops."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        for side in ("shadow", "free"):
            (folder / side).mkdir(parents=True, exist_ok=True)

    def has(self, scene: str, number: int) -> bool:
        return (self._folder / "shadow" / f"{scene}-{number}.jpg").exists()

    def write(self, scene: str, number: int, photo: Floats, truth: Floats) -> None:
        partial = self._folder / f".{scene}.part"
        for side, picture in (("free", truth), ("shadow", photo)):
            Image.fromarray(from_floats(picture, np.uint8)).save(partial, "JPEG", quality=QUALITY, subsampling=0)
            partial.replace(self._folder / side / f"{scene}-{number}.jpg")

    def list_scenes(self) -> None:
        names = sorted(path.name for path in (self._folder / "shadow").glob("*.jpg"))
        with (self._folder / "scenes.csv").open("w", newline="", encoding="utf-8") as table:
            csv.writer(table).writerows([("name", "scene"), *((name, name.rpartition("-")[0]) for name in names)])
