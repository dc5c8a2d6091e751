"""Finds the pictures of an evaluation set."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from softshadow_plugin.core.errors import PhotoError
from softshadow_training.data.labels import MASK, Label, read_labels

PICTURES = {".jpg", ".jpeg", ".png", ".tif", ".tiff", ".bmp", ".webp", ".avif", ".heic"}


@dataclass(frozen=True)
class Case:
    """A photo with its shadow-free truth, with its binary mask, or with neither if it has no shadow."""

    photo: Path
    free: Path | None = None
    mask: Path | None = None


def read_set(folder: Path, split: str = "dev", every: int = 1) -> Sequence[Case | Label]:
    """One picture in `every`. Only a labelled set has splits."""
    return _labelled(folder, split, every) if (folder / "labels.csv").exists() else _cases(folder)[::every]


def _labelled(folder: Path, split: str, every: int) -> list[Label]:
    """Each label of each group is thinned by itself, so that none drops out."""
    labels = read_labels(folder)
    strata: dict[tuple[str, str], list[Label]] = {}
    for label in labels:
        if label.split == split:
            strata.setdefault((label.group, label.label), []).append(label)
    if not strata:
        splits = ", ".join(sorted({label.split for label in labels})) or "none"
        raise PhotoError(f"no photo is in the split {split}; --split can be: {splits}", folder / "labels.csv")
    chosen = [label for stratum in strata.values() for label in stratum[::every]]
    for path in [label.photo for label in chosen] + [label.mask for label in chosen if label.label == MASK]:
        if not path.is_file():
            raise PhotoError("it is missing, though labels.csv lists it", path)
    return chosen


def _cases(folder: Path) -> list[Case]:
    """Pictures are paired by name, whatever their extensions."""
    if not (folder / "shadow").is_dir():
        return [Case(path) for path in _pictures(folder)]
    kind = "mask" if (folder / "mask").is_dir() and not (folder / "free").is_dir() else "free"
    truths = {key: path for path in _pictures(folder / kind) for key in (path.stem, path.name)}
    cases = []
    for path in _pictures(folder / "shadow"):
        if not (truth := truths.get(path.name) or truths.get(path.stem)):
            raise PhotoError(f"{path}: no picture of the same name in {folder / kind}")
        cases.append(Case(path, **{kind: truth}))
    return cases


def _pictures(folder: Path) -> list[Path]:
    if not folder.is_dir():
        raise PhotoError(f"{folder}: no such folder")
    paths = sorted(path for path in folder.iterdir() if path.suffix.lower() in PICTURES and path.name[0] != ".")
    if not paths:
        raise PhotoError(f"{folder}: no pictures here; a set holds shadow/NAME and free/NAME")
    return paths
