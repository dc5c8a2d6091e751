"""A model in this process, on whichever device works."""

import logging
import threading
from pathlib import Path

import numpy as np

from softshadow_plugin.core.arrays import Floats
from softshadow_plugin.core.errors import ModelError
from softshadow_plugin.core.job import Job
from softshadow_plugin.engine.runtime import store
from softshadow_plugin.engine.runtime.devices import DEVICES, likely_device
from softshadow_plugin.engine.runtime.runner import Backend, Features, Graph, Inputs, ModelFile

log = logging.getLogger("softshadow")


class LocalRunner:
    """A GPU that fails, at any time, gives way to the CPU with a warning."""

    def __init__(self, model: str | Path, device: str, job: Job) -> None:
        if device not in DEVICES:
            raise ModelError(f"unknown device {device!r}; choose one of: {', '.join(DEVICES)}")
        self.checkpoint = store.find_checkpoint(model)
        self.info = store.describe(self.checkpoint)
        self.model = ModelFile(self.checkpoint, self.info, store.identity(self.checkpoint))
        self.device = likely_device() if device == "auto" else device
        self._changing = threading.Lock()
        if self.device == "cpu":
            self._use_cpu(job)
            return
        from softshadow_plugin.engine.runtime.torch_backend import TorchBackend

        try:
            self._backend: Backend = TorchBackend(self.checkpoint, lambda: store.bases_of(self.info, job), self.device)
        except RuntimeError as error:
            self._fall_back(error, job)

    def expect(self, photos: int) -> None:
        pass

    def run(self, graph: Graph, features: Features, inputs: Inputs) -> list[Floats]:
        with self._changing:
            backend, device = self._backend, self.device
        try:
            outputs = backend.run(graph, features, inputs)
            if not all(np.isfinite(output).all() for output in outputs):
                raise RuntimeError("the networks gave values that are not numbers")
        except RuntimeError as error:
            if device == "cpu":
                raise ModelError(f"{self.checkpoint}: {error}") from error
            with self._changing:
                if self._backend is backend:
                    self._fall_back(error, Job())
            return self.run(graph, features, inputs)
        return outputs

    def _fall_back(self, error: Exception, job: Job) -> None:
        log.warning("cannot use %s (%s); using the CPU", self.device, str(error).partition("\n")[0])
        self._use_cpu(job)

    def _use_cpu(self, job: Job) -> None:
        from softshadow_plugin.engine.runtime.onnx_backend import OnnxBackend

        self._backend, self.device = OnnxBackend(self.checkpoint, job), "cpu"
