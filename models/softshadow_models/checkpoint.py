"""What a checkpoint says about itself, readable without torch."""

from collections.abc import Callable
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any, Self

from safetensors import SafetensorError, safe_open

FORMAT_VERSION = 2
SHIPPED = {"default": Path(__file__).parent / "weights" / "default.safetensors"}

ADD, KEEP, EMPTY, BOX_START, BOX_END = 1, 0, -1, 2, 3
"""Labels of a masker's prompt slots. A box is its top left and bottom right corners."""
PROMPT_SLOTS = 4


class CheckpointError(ValueError):
    """A file is not a checkpoint that this release can use."""


@dataclass(frozen=True)
class ModelInfo:
    """The safetensors metadata of a checkpoint: all that is needed to build its networks."""

    architecture: str
    working_size: int
    """Side in pixels of the square that the masker sees."""
    remover_size: int
    """Side in pixels of the soft mask and the gain."""
    base_model: str
    """A key of `bases.BASES`, or empty if the checkpoint holds every weight."""
    width: int = 0
    """Channels in the first layer of a paper's network."""
    variant: str = ""
    """What a diffusion remover predicts, or how LG-ShadowNet's modules are connected."""
    second_base: str = ""
    """Another key of `bases.BASES`, for a model with two encoders."""
    takes_boxes: bool = False
    least_peak: float = 0.5
    """What a piece of the spoiling mask must reach somewhere. True shadows come near 1, and false alarms stay grey."""
    least_scene_peak: float = 0.9
    """The same for a piece of the mask of every shadow."""
    least_scene_area: float = 0.01
    """The share of the picture that such pieces must cover for a photo to have a clear cast shadow."""

    @property
    def bases(self) -> tuple[str, ...]:
        return tuple(filter(None, (self.base_model, self.second_base)))

    @classmethod
    def read(cls, path: Path) -> Self:
        try:
            with safe_open(path, "numpy") as file:
                metadata = file.metadata() or {}
            if int(metadata["format_version"]) > FORMAT_VERSION:
                raise CheckpointError("it was made by a newer SoftShadow; upgrade to use it")
            if int(metadata["format_version"]) == 1:
                metadata = _from_version_1(metadata)
            return cls(**{field.name: _PARSERS[field.type](metadata[field.name]) for field in fields(cls)})
        except CheckpointError:
            raise
        except (SafetensorError, KeyError, ValueError, OSError) as error:
            raise CheckpointError("it is damaged, or is not a SoftShadow checkpoint") from error

    def metadata(self) -> dict[str, str]:
        return {"format_version": str(FORMAT_VERSION)} | {key: str(value) for key, value in vars(self).items()}


_PARSERS: dict[Any, Callable[[str], Any]] = {str: str, int: int, float: float, bool: "True".__eq__}


def _from_version_1(metadata: dict[str, str]) -> dict[str, str]:
    """It had one base and no calibration, and the SAM 2 models were used with a least peak of 0.8."""
    least_peak = 0.8 if metadata["architecture"].startswith("sam2-") else 0.5
    defaults = ModelInfo("", 0, 0, "", least_peak=least_peak).metadata()
    return {key: value for key, value in defaults.items() if key not in _ALWAYS_STORED} | metadata


_ALWAYS_STORED = ("working_size", "remover_size", "base_model")
