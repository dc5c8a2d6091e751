"""A model on a device, as the rest of the engine sees it: NumPy in and NumPy out."""

import ctypes
import logging
import platform
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from softshadow_models.checkpoint import ModelInfo
from softshadow_plugin.core.arrays import Floats
from softshadow_plugin.core.errors import ModelError
from softshadow_plugin.core.job import Job
from softshadow_plugin.engine.runtime import store

DEVICES = ("auto", "cpu", "cuda", "mps")
log = logging.getLogger("softshadow")


class Backend(Protocol):
    """The three calls of `softshadow_models.contracts`, with the same shapes. It may be called from any thread."""

    def encode(self, photo: Floats) -> list[Floats]: ...
    def decode(self, features: list[Floats], points: Floats, labels: NDArray[np.int64]) -> list[Floats]: ...
    def remove(self, features: list[Floats], photo: Floats, mask: Floats) -> list[Floats]: ...


class Networks:
    """Load once and share between sessions. A GPU that fails, at any time, gives way to the CPU with a warning."""

    info: ModelInfo
    device: str
    """Where the networks run now: cpu, cuda or mps."""

    def __init__(self, model: str | Path = "default", device: str = "auto", job: Job | None = None) -> None:
        if device not in DEVICES:
            raise ModelError(f"unknown device {device!r}; choose one of: {', '.join(DEVICES)}")
        self.checkpoint = store.find_checkpoint(model)
        self.info = store.describe(self.checkpoint)
        self.device = likely_device() if device == "auto" else device
        job = job or Job()
        if self.device == "cpu":
            self._use_cpu(job)
            return
        from softshadow_plugin.engine.runtime.torch_backend import TorchBackend

        try:
            self._backend: Backend = TorchBackend(self.checkpoint, lambda: store.base_of(self.info, job), self.device)
        except RuntimeError as error:
            self._fall_back(error, job)

    def encode(self, photo: Floats) -> list[Floats]:
        """Features of an (S, S, 3) sRGB photo at the working size."""
        return self._run(lambda backend: backend.encode(_batch(photo)))

    def decode(self, features: list[Floats], points: Floats, labels: NDArray[np.int64]) -> Floats:
        """The (R, R) soft mask for (N, 2) points and (N,) labels."""
        logits = self._run(lambda backend: backend.decode(features, points[None], labels[None]))[0]
        mask: Floats = 0.5 + 0.5 * np.tanh(logits[0, 0] / 2)
        return mask

    def remove(self, features: list[Floats], photo: Floats, mask: Floats) -> Floats:
        """The (R, R, 3) log gain, never negative, for an sRGB photo and its soft mask at the remover's size."""
        log_gain = self._run(lambda backend: backend.remove(features, _batch(photo), mask[None, None]))[0]
        return np.ascontiguousarray(np.maximum(log_gain[0], 0).transpose(1, 2, 0))

    def _run(self, call: Callable[[Backend], list[Floats]]) -> list[Floats]:
        try:
            outputs = call(self._backend)
            if not all(np.isfinite(output).all() for output in outputs):
                raise RuntimeError("the networks gave values that are not numbers")
        except RuntimeError as error:
            if self.device == "cpu":
                raise ModelError(f"{self.checkpoint}: {error}") from error
            self._fall_back(error, Job())
            return self._run(call)
        return outputs

    def _fall_back(self, error: Any, job: Job) -> None:
        log.warning("cannot use %s (%s); using the CPU", self.device, str(error).partition("\n")[0])
        self._use_cpu(job)

    def _use_cpu(self, job: Job) -> None:
        from softshadow_plugin.engine.runtime.onnx_backend import OnnxBackend

        self._backend, self.device = OnnxBackend(self.checkpoint, job), "cpu"


def likely_device() -> str:
    """The GPU that this machine seems to have. Asking torch would cost every CPU user seconds of importing."""
    if sys.platform == "darwin":
        return "mps" if platform.machine() == "arm64" else "cpu"
    try:
        driver = ctypes.CDLL("nvcuda.dll" if sys.platform == "win32" else "libcuda.so.1")
    except OSError:
        return "cpu"
    return "cuda" if driver.cuInit(0) == 0 else "cpu"


def _batch(photo: Floats) -> Floats:
    return np.ascontiguousarray(photo.transpose(2, 0, 1)[None])
