"""A labelled set: real photos that have masks, or a word for the whole photo, and no shadow-free truth."""

import csv
import re
from dataclasses import dataclass
from pathlib import Path

from softshadow_plugin.core.arrays import Pixels
from softshadow_training.errors import TrainingError

MASK, MINOR, NONE = LABELS = "mask", "minor", "none"


@dataclass(frozen=True)
class Label:
    photo: Path
    label: str
    """One of LABELS. A minor photo has small or diffuse shadows, which do not spoil it and are not outlined."""
    group: str
    split: str
    top: float
    bottom: float
    """The shares of the upright photo's height between which it is labelled."""
    mask: Path
    """Red marks the shadows that spoil the photo, green every cast shadow, and blue what is unknown."""
    surface: tuple[int, ...] = ()
    """The sRGB bytes of the lit surface that its shadows lie on, if that is known."""

    def cropped(self, photo: Pixels) -> Pixels:
        return photo[round(self.top * len(photo)) : round(self.bottom * len(photo))]


def mask_path(folder: Path, photo: Path) -> Path:
    return folder / "masks" / photo.relative_to(folder / "photos").with_suffix(".png")


def read_labels(folder: Path) -> list[Label]:
    """The rows of `labels.csv`. Only the columns `name` and `label` are required."""
    table = folder / "labels.csv"
    try:
        with table.open(newline="", encoding="utf-8-sig") as file:
            labels = [_label(folder, row) for row in csv.DictReader(file)]
    except OSError as error:
        raise TrainingError(f"{table}: {error.strerror}") from error
    except (KeyError, TypeError, ValueError, csv.Error) as error:
        raise TrainingError(f"{table}: it must be a CSV file with the columns name and label") from error
    if odd := [label for label in labels if label.label not in LABELS]:
        raise TrainingError(f"{table}: the label of {odd[0].photo.name} must be one of {', '.join(LABELS)}")
    return labels


def _label(folder: Path, row: dict[str, str]) -> Label:
    name = Path(row["name"])
    return Label(
        photo=folder / "photos" / name,
        label=row["label"],
        group=row.get("group") or "",
        split=row.get("split") or "train",
        top=float(row.get("top") or 0),
        bottom=float(row.get("bottom") or 1),
        mask=mask_path(folder, folder / "photos" / name),
        surface=_colour(row["surface"]) if row.get("surface") else (),
    )


def _colour(text: str) -> tuple[int, ...]:
    if not re.fullmatch("#[0-9a-fA-F]{6}", text):
        raise TrainingError(f"labels.csv: the surface {text!r} must be a colour such as #c8c0b0")
    return tuple(bytes.fromhex(text[1:]))
