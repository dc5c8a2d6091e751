"""Files that keep the photo and its layers apart, for other editors."""

from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING

from softshadow_plugin.core.files.formats import Format, check_extension

if TYPE_CHECKING:
    from softshadow_plugin.core.arrays import Pixels
    from softshadow_plugin.core.layered.stack import Repair
    from softshadow_plugin.core.photo import Photo

LAYERED = {
    "psd": Format("PSD", (".psd",), 2, 30_000),
    "ora": Format("OpenRaster", (".ora",), 1, grey=False),
}


def layered_format(path: Path, format: str | None = None) -> str | None:
    """The key in `LAYERED` that `format`, or else the extension, names. None for a flat format."""
    name = (format or path.suffix).lower().removeprefix(".")
    return name if name in LAYERED else None


def write_layered(
    photo: "Photo", layer: "Pixels", opacity: float, path: Path, format: str, repair: "Repair | None" = None
) -> list[str]:
    """Write atomically. `layer` is shaped like the photo's pixels. Returns notes on what was dropped or converted."""
    from softshadow_plugin.core.files.stored import Refusal
    from softshadow_plugin.core.files.writing import writing
    from softshadow_plugin.core.layered.stack import Stack

    check_extension(path, format)
    with writing(path, photo.source.path if photo.source else None) as file:
        if format not in LAYERED:
            raise Refusal(f'"{format}" is not a layered format; use one of {", ".join(LAYERED)}')
        kind = LAYERED[format]
        if max(photo.size) > kind.max_side:
            raise Refusal(f"{kind.label} holds at most {kind.max_side} pixels a side; use PNG or TIFF")
        notes: list[str] = import_module(f"{__name__}.{format}").encode(Stack(photo, layer, opacity, repair), file)
        return [*(photo.source.notes if photo.source else ()), *notes]
