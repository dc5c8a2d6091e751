"""The files of one source, grouped by scene and split between training and validation."""

import csv
import hashlib
from collections import defaultdict
from pathlib import Path

import numpy as np
from numpy.random import Generator

from softshadow_training.data.labels import MASK, Label, mask_path, read_labels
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


def _scenes(source: Source, pictures: list[Path] | None = None) -> list[list[Path]]:
    """In an order that depends on the scenes' names alone, so that the split is the same on every machine."""
    root = source.folder / {"pairs": "shadow", "labelled": "photos", "cut-outs": "photos"}.get(source.kind, "")
    names = _scene_names(source.scenes) if source.scenes else {}
    scenes, matched = defaultdict(list), False
    for path in list_pictures(root) if pictures is None else pictures:
        if source.kind == "pairs" and not truth_path(source.folder, path).is_file():
            raise TrainingError(f"{path}: its shadow-free picture, {truth_path(source.folder, path)}, is missing")
        if source.kind == "cut-outs" and not mask_path(source.folder, path).is_file():
            raise TrainingError(f"{path}: its mask, {mask_path(source.folder, path)}, is missing")
        name = path.relative_to(root)
        listed = names.get(name.as_posix(), names.get(name.with_suffix("").as_posix()))
        matched |= listed is not None
        scenes[listed or (name.parent if source.kind == "lit-faces" else name).as_posix()].append(path)
    if names and not matched and pictures is None:
        raise TrainingError(f"{source.scenes}: it names none of the pictures in {root}")
    if len(scenes) < 2:
        raise TrainingError(f"{root}: it needs at least two scenes, as one is held out for validation")
    return [scenes[name] for name in sorted(scenes, key=lambda name: hashlib.sha256(name.encode()).digest())]


def count_pictures(source: Source) -> int:
    return sum(map(len, _scenes(source)))


class Catalogue:
    def __init__(self, source: Source, held_out: float, validation: bool, pictures: list[Path] | None = None) -> None:
        scenes = _scenes(source, pictures)
        cut = min(max(1, round(held_out * len(scenes))), len(scenes) - 1)
        self.source, self.scenes = source, scenes[:cut] if validation else scenes[cut:]
        # Many shots of one scene teach less than as many scenes.
        weights = np.sqrt([len(scene) for scene in self.scenes])
        self.chances = weights / weights.sum()

    def pick_scene(self, rng: Generator) -> list[Path]:
        return self.scenes[rng.choice(len(self.scenes), p=self.chances)]

    def pick(self, rng: Generator) -> Path:
        scene = self.pick_scene(rng)
        return scene[rng.integers(len(scene))]


class LabelledCatalogue(Catalogue):
    """`pick` gives the photos that nothing spoils, as other catalogues of photos do, if there are any."""

    def __init__(self, source: Source, held_out: float, validation: bool) -> None:
        self.labels: dict[Path, Label] = {
            label.photo: label
            for label in read_labels(source.folder)
            if label.split == "train" and (not source.groups or label.group in source.groups)
        }
        masked = [path for path, label in self.labels.items() if label.label == MASK]
        masked = [path for path in masked if self.labels[path].surface or not source.with_surface]
        plain = [path for path, label in self.labels.items() if label.label != MASK]
        for path in (*self.labels, *(self.labels[path].mask for path in masked)):
            if not path.is_file():
                raise TrainingError(f"{path}: it is missing, though labels.csv lists it")
        self.has_plain = len(plain) > 1
        super().__init__(source, held_out, validation, plain if self.has_plain else masked)
        self.masked = Catalogue(source, held_out, validation, masked) if len(masked) > 1 else None


def catalogue_of(source: Source, held_out: float, validation: bool) -> Catalogue:
    return (LabelledCatalogue if source.kind == "labelled" else Catalogue)(source, held_out, validation)
