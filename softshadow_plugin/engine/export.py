"""Writing a result to a file."""

from pathlib import Path

from softshadow_plugin.core.files import photo_from_array, write_photo
from softshadow_plugin.core.job import Job
from softshadow_plugin.core.layered import layered_format, write_layered
from softshadow_plugin.engine.render.relight import Relight


def save_result(
    relight: Relight, path: Path, format: str | None = None, job: Job | None = None, *, spend: bool = False
) -> list[str]:
    """Write the result in `format`, or else the one that `path` names. Returns notes on what that format lost.

    See `Relight.result` for `spend`.
    """
    if layered := layered_format(path, format):
        return write_layered(relight.photo, relight.layer(job=job), relight.strength, path, layered)
    return write_photo(relight.result(job, spend=spend), path, format)


def save_mask(relight: Relight, path: Path) -> None:
    """Write the soft mask as a grey picture, which can be given again as a mask."""
    write_photo(photo_from_array(relight.mask()), path)


def mask_path(output: Path) -> Path:
    return output.with_name(f"{output.stem}.mask.png")
