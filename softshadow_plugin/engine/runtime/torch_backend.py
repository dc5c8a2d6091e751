"""The networks in torch: the path for CUDA and MPS, and the reference that the CPU's export is tested against."""

from collections.abc import Callable
from pathlib import Path

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from softshadow_models.checkpoint import CheckpointError
from softshadow_plugin.core.arrays import Floats
from softshadow_plugin.core.errors import ModelError


class TorchBackend:
    """Raises RuntimeError when the device fails."""

    def __init__(self, checkpoint: Path, base: Callable[[], Path | None], device: str) -> None:
        if not torch.get_device_module(device).is_available():
            raise RuntimeError(f"torch {torch.__version__} finds no such device")
        from softshadow_models.builder import load_for_inference  # seconds of importing, so only after the check

        try:
            self.model = load_for_inference(checkpoint, base()).to(device)
        except CheckpointError as error:
            raise ModelError(f"{checkpoint}: {error}") from error
        self.device = device

    @torch.inference_mode()
    def encode(self, photo: Floats) -> list[Floats]:
        return _arrays(*self.model.masker.encode(*self._tensors(photo)))

    @torch.inference_mode()
    def decode(self, features: list[Floats], points: Floats, labels: NDArray[np.int64]) -> list[Floats]:
        return _arrays(self.model.masker.decode(self._tensors(*features), *self._tensors(points, labels)))

    @torch.inference_mode()
    def remove(self, features: list[Floats], photo: Floats, mask: Floats) -> list[Floats]:
        return _arrays(self.model.remover(*self._tensors(photo, mask), self._tensors(*features)))

    def _tensors(self, *arrays: Floats) -> list[Tensor]:
        return [torch.from_numpy(array).to(self.device) for array in arrays]


def _arrays(*tensors: Tensor) -> list[Floats]:
    return [tensor.cpu().numpy() for tensor in tensors]
