"""Finds the pictures of an evaluation set."""

from dataclasses import dataclass
from pathlib import Path

from softshadow_plugin.core.errors import PhotoError

PICTURES = {".jpg", ".jpeg", ".png", ".tif", ".tiff", ".bmp", ".webp", ".avif", ".heic"}


@dataclass(frozen=True)
class Case:
    """A photo with its shadow-free truth, with its binary mask, or with neither if it has no shadow."""

    photo: Path
    free: Path | None = None
    mask: Path | None = None


def read_set(folder: Path) -> list[Case]:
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
