"""The Python call."""

from collections.abc import Iterable, Sequence
from functools import cached_property, lru_cache
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from softshadow_plugin.core.arrays import Floats, Pixels, from_floats, to_floats
from softshadow_plugin.core.edit import Edit
from softshadow_plugin.core.files import mask_from_photo, photo_from_array, photo_from_pil, read_mask, read_photo
from softshadow_plugin.core.layered.stack import Layers
from softshadow_plugin.core.photo import Photo
from softshadow_plugin.engine.export import save_result
from softshadow_plugin.engine.render.layers import layers
from softshadow_plugin.engine.render.relight import Relight
from softshadow_plugin.engine.runtime import store
from softshadow_plugin.engine.runtime.networks import Networks
from softshadow_plugin.engine.session import Session
from softshadow_plugin.engine.terminal import terminal_job

Source = str | PathLike[str] | Image.Image | NDArray[Any]


class Result:
    """Upright, full-size arrays in the photo's own colour space and depth. Each is made when it is first read."""

    def __init__(self, relight: Relight, shape: tuple[int, ...] | None = None) -> None:
        self._relight, self._shape = relight, shape

    @cached_property
    def image(self) -> Pixels:
        """The photo without its shadows: (H, W) if grey, else (H, W, C) with any alpha last."""
        pixels, alpha = self._relight.render(), self._relight.photo.alpha
        image = _plain(pixels if alpha is None else np.dstack([pixels, alpha]))
        return image.reshape(self._shape) if self._shape else image

    @cached_property
    def mask(self) -> Floats:
        """The soft mask, (H, W) float32: 0 where lit and 1 in the umbra."""
        return to_floats(self._relight.mask())

    @property
    def layer(self) -> Pixels:
        """Over the photo in Colour Dodge at `opacity`, and under any `repair`, it gives `image`. It has no alpha."""
        return _plain(self._layers.light)

    @property
    def opacity(self) -> float:
        """That of `layer`: the strength, unless that is over 1 or something was blended, healed or whitened."""
        return self._layers.opacity

    @cached_property
    def repair(self) -> Pixels | None:
        """A Normal layer with alpha last, holding what Colour Dodge cannot carry. None if there is nothing."""
        if (repair := self._layers.repair) is None:
            return None
        return np.dstack([repair.pixels, from_floats(repair.area, repair.pixels.dtype)])

    @cached_property
    def _layers(self) -> Layers:
        return layers(self._relight)

    @property
    def confidence(self) -> float:
        """0..1: that the automatic result is good or, if nothing was removed, that there was no shadow."""
        return self._relight.confidence

    def save(self, path: str | PathLike[str], format: str | None = None) -> list[str]:
        """Write `image` with the photo's profile and metadata. Returns notes on anything that the format lost."""
        return save_result(self._relight, Path(path), format)


def remove_shadows(
    photo: Source,
    *,
    clicks: Iterable[Sequence[float]] = (),
    keep: Iterable[Sequence[float]] = (),
    boxes: Iterable[Sequence[float]] = (),
    mask: Source | None = None,
    shadows: str = "spoiling",
    strength: float = 1.0,
    blend: Source | None = None,
    heal: Source | None = None,
    whiten: bool = False,
    model: str | PathLike[str] = "default",
    device: str = "auto",
) -> Result:
    """Remove the shadows from a file, a PIL image or an RGB or grey array, which is left as it is.

    `clicks` add shadows and `keep` protects them, each as (x, y) in pixels of the upright photo. `boxes`, each
    (x0, y0, x1, y1), and the white of `mask` mean every shadow there, and confine the work. `shadows` is "spoiling" or
    "all". `blend` and `heal` are masks of where to do so. Raises `SoftShadowError` for anything a user can mend.
    """
    edit, opened = Edit(strength=strength, whiten=whiten, scope=shadows), _photo(photo)
    masks = (None if source is None else _mask(source) for source in (mask, blend, heal))
    edit = edit.with_prompts(opened.size, clicks, keep, boxes, *masks)
    checkpoint = store.find_checkpoint(Path(model)).resolve()
    relight = Session(opened, _networks(checkpoint, checkpoint.stat().st_mtime_ns, device)).relight(edit)
    return Result(relight, photo.shape if isinstance(photo, np.ndarray) else None)


@lru_cache(maxsize=1)
def _networks(checkpoint: Path, modified: int, device: str) -> Networks:
    with terminal_job() as job:
        return Networks.load(checkpoint, device, job)


def _photo(source: Source) -> Photo:
    if isinstance(source, Image.Image):
        return photo_from_pil(source)
    if isinstance(source, str | PathLike):
        return read_photo(Path(source))
    # A copy, since the result is rendered later and the caller may reuse theirs.
    return photo_from_array(np.array(source))


def _mask(source: Source) -> Floats:
    if isinstance(source, str | PathLike):
        return read_mask(Path(source))
    if isinstance(source, np.ndarray) and source.dtype.kind in "biu" and source.max(initial=0) <= 1:
        source = source.astype(np.float32)
    return mask_from_photo(_photo(source))


def _plain(pixels: Pixels) -> Pixels:
    return pixels[..., 0] if pixels.shape[2] == 1 else pixels
