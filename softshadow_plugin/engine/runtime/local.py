"""A model in this process, on whichever device works and is quicker."""

import logging
import re
import threading
from pathlib import Path

import numpy as np

from softshadow_plugin.core.arrays import Floats
from softshadow_plugin.core.errors import ModelError
from softshadow_plugin.core.job import Job
from softshadow_plugin.engine.runtime import devices, extras, store
from softshadow_plugin.engine.runtime.graphs import ShippedGraphs
from softshadow_plugin.engine.runtime.runner import Backend, Features, Graph, Inputs
from softshadow_plugin.engine.runtime.trial import trial

GPU_START_SECONDS = 10
"""About what it takes to import torch, build the networks and wake a GPU."""
FEWEST_FOR_GPU = 10
"""So few photos are not worth a trial of the CPU's speed."""

_FAILURES = (RuntimeError, MemoryError, ImportError, OSError)
"""A library that cannot be mapped, or lacks one that it needs, raises one of the last two."""
# Libraries in C++ say this only in words.
_NO_MEMORY = re.compile(
    r"bad.alloc|allocate|out of memory|map segment|mmap failed|pthread_create|new thread|paging file|enough memory",
    re.I,
)
log = logging.getLogger("softshadow")


class LocalRunner:
    """A GPU that fails, at any time, gives way to the CPU with a warning."""

    def __init__(self, model: str | Path, device: str, job: Job) -> None:
        if device not in devices.DEVICES:
            raise ModelError(f"unknown device {device!r}; choose one of: {', '.join(devices.DEVICES)}")
        self.model = store.model_file(model)
        self._graphs = ShippedGraphs.fitting(self.model.info)
        self._undecided = device == "auto" and self._graphs is not None
        self._changing = threading.Lock()
        if self._graphs is None:
            extra = "papers" if self.model.info.architecture in extras.PAPERS else "train"
            extras.require(extra, f"{self.model.path}: this kind of model")
        if device == "auto":  # where even the CPU needs torch, a GPU costs no more to start
            device = "cpu" if self._graphs else devices.usable_gpu() or "cpu"
        self.device = device
        try:
            self._backend = self._load(device, job)
        except _FAILURES as error:
            self._fall_back(error, job)

    def expect(self, photos: int) -> None:
        """`auto` tries a GPU once, and keeps it if it gives the CPU's answers sooner."""
        if not (self._undecided and photos >= FEWEST_FOR_GPU and (gpu := devices.usable_gpu())):
            return
        try:
            on_cpu = trial(self._backend, self.model.info)
            if photos * on_cpu.seconds < GPU_START_SECONDS:
                return
            self._undecided = False
            backend = self._load(gpu, Job())
            on_gpu = trial(backend, self.model.info)
        except (*_FAILURES, ModelError) as error:
            log.info("cannot use %s (%s)", gpu, error)  # nobody asked for it; `doctor` tells those who wonder
            return
        if on_gpu.agrees_with(on_cpu) and on_gpu.seconds < on_cpu.seconds:
            with self._changing:
                self._backend, self.device = backend, gpu

    def run(self, graph: Graph, features: Features, inputs: Inputs) -> list[Floats]:
        with self._changing:
            backend, device = self._backend, self.device
        try:
            outputs = backend.run(graph, features, inputs)
            if not all(np.isfinite(output).all() for output in outputs):
                raise RuntimeError("the networks gave values that are not numbers")
        except _FAILURES as error:
            if device == "cpu":
                raise self._explained(error) from error
            with self._changing:
                if self._backend is backend:  # else another thread has already fallen back
                    self._fall_back(error, Job())
            return self.run(graph, features, inputs)
        return outputs

    def _load(self, device: str, job: Job) -> Backend:
        if device == "cpu" and self._graphs:
            from softshadow_plugin.engine.runtime.onnx_backend import OnnxBackend

            return OnnxBackend(self.model, self._graphs, job)
        if device != "cpu" and (obstacle := devices.obstacle(device)):
            raise RuntimeError(obstacle)
        from softshadow_plugin.engine.runtime.torch_backend import TorchBackend

        return TorchBackend(self.model, device, job)

    def _fall_back(self, error: Exception, job: Job) -> None:
        if self.device == "cpu":
            raise self._explained(error) from error
        log.warning("cannot use %s (%s); using the CPU", self.device, _first_line(error))
        try:
            self._backend, self.device = self._load("cpu", job), "cpu"
        except _FAILURES as cpu_error:
            raise self._explained(cpu_error) from cpu_error

    def _explained(self, error: Exception) -> ModelError:
        """Why the CPU has failed."""
        if isinstance(error, MemoryError) or _NO_MEMORY.search(str(error)):
            return ModelError("not enough memory for the model; close other programs and try again")
        if isinstance(error, ImportError):
            return ModelError(f"a library does not load ({_first_line(error)}); run: softshadow doctor")
        return ModelError(f"{self.model.path}: {_first_line(error)}")


def _first_line(error: Exception) -> str:
    return str(error).strip().partition("\n")[0] or type(error).__name__
