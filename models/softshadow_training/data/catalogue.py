"""The files of one source, grouped by scene and split between training and validation."""

import csv
import hashlib
from collections import defaultdict
from pathlib import Path

import numpy as np
from numpy.random import Generator

from softshadow_training.data.pairs import truth_path
from softshadow_training.data.pictures import list_pictures
from softshadow_training.errors import TrainingError
from softshadow_training.recipe import Source


def _scene_names(table: Path) -> dict[str, str]:
    try:
        with table.open(newline="", encoding="utf-8-sig") as file:
            return {row["name"]: row["scene"] for row in csv.DictReader(file)}
    except OSError as error:
        raise TrainingError(f"{table}: {error.strerror}") from error
    except (KeyError, ValueError, csv.Error) as error:
        raise TrainingError(f"{table}: it must be a CSV file with the columns name and scene") from error


def _scenes(source: Source) -> list[list[Path]]:
    """In an order that depends on the scenes' names alone, so that the split is the same on every machine."""
    root = source.folder / "shadow" if source.kind == "pairs" else source.folder
    names = _scene_names(source.scenes) if source.scenes else {}
    scenes = defaultdict(list)
    for path in list_pictures(root):
        if source.kind == "pairs" and not truth_path(source.folder, path).is_file():
            raise TrainingError(f"{path}: its shadow-free picture, {truth_path(source.folder, path)}, is missing")
        name = path.relative_to(root).as_posix()
        scenes[names.get(name, name)].append(path)
    if len(scenes) < 2:
        raise TrainingError(f"{root}: it needs at least two scenes, as one is held out for validation")
    return [scenes[name] for name in sorted(scenes, key=lambda name: hashlib.sha256(name.encode()).digest())]


def count_pictures(source: Source) -> int:
    return sum(map(len, _scenes(source)))


class Catalogue:
    def __init__(self, source: Source, held_out: float, validation: bool) -> None:
        scenes = _scenes(source)
        cut = min(max(1, round(held_out * len(scenes))), len(scenes) - 1)
        self.source, self.scenes = source, scenes[:cut] if validation else scenes[cut:]
        # Many shots of one scene teach less than as many scenes.
        weights = np.sqrt([len(scene) for scene in self.scenes])
        self.chances = weights / weights.sum()

    def pick(self, rng: Generator) -> Path:
        scene = self.scenes[rng.choice(len(self.scenes), p=self.chances)]
        return scene[rng.integers(len(scene))]
