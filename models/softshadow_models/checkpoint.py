"""What a checkpoint says about itself, readable without torch."""

from dataclasses import dataclass
from pathlib import Path
from typing import Self

from safetensors import SafetensorError, safe_open

FORMAT_VERSION = 1
SHIPPED = {"default": Path(__file__).parent / "weights" / "default.safetensors"}

ADD, KEEP, EMPTY = 1, 0, -1
"""Labels of a masker's prompt slots."""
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

    @property
    def least_peak(self) -> float:
        """What a piece of the automatic mask must reach somewhere to count as shadow.

        The default model's true shadows come near 1, and most of its false alarms stay grey.
        """
        return 0.8 if self.architecture.startswith("sam2-") else 0.5

    @classmethod
    def read(cls, path: Path) -> Self:
        try:
            with safe_open(path, "numpy") as file:
                metadata = file.metadata() or {}
            if int(metadata["format_version"]) > FORMAT_VERSION:
                raise CheckpointError("it was made by a newer SoftShadow; upgrade to use it")
            sizes = int(metadata["working_size"]), int(metadata["remover_size"])
            options = int(metadata.get("width", 0)), metadata.get("variant", "")
            return cls(metadata["architecture"], *sizes, metadata["base_model"], *options)
        except CheckpointError:
            raise
        except (SafetensorError, KeyError, ValueError, OSError) as error:
            raise CheckpointError("it is damaged, or is not a SoftShadow checkpoint") from error

    def metadata(self) -> dict[str, str]:
        return {"format_version": str(FORMAT_VERSION)} | {key: str(value) for key, value in vars(self).items()}
