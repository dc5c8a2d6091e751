"""The networks in torch: for CUDA and MPS, for models with no shipped graphs, and as those graphs' reference."""

import threading

import torch
from torch import Tensor

from softshadow_models.checkpoint import CheckpointError
from softshadow_models.contracts import ShadowModel
from softshadow_plugin.core.arrays import Floats
from softshadow_plugin.core.errors import ModelError
from softshadow_plugin.core.job import Job
from softshadow_plugin.engine.runtime import store
from softshadow_plugin.engine.runtime.runner import Features, Graph, Inputs, ModelFile


class TorchBackend:
    """Raises RuntimeError when the device fails."""

    def __init__(self, model: ModelFile, device: str, job: Job) -> None:
        if not torch.get_device_module(device).is_available():
            raise RuntimeError(f"torch {torch.__version__} finds no such device")
        from softshadow_models.builder import load_for_inference  # seconds of importing, so only after the check

        try:
            self._networks = load_for_inference(model.path, store.bases_of(model.info, job)).to(device)
        except CheckpointError as error:
            raise ModelError(f"{model.path}: {error}") from error
        self.device = device
        self._turn = threading.Lock()  # two threads on MPS abort the process

    @torch.inference_mode()
    def run(self, graph: Graph, features: Features, inputs: Inputs) -> list[Floats]:
        with self._turn:
            maps = [torch.from_numpy(feature).to(self.device) for feature in features]
            given = {name: torch.from_numpy(array).to(self.device) for name, array in inputs.items()}
            return [output.cpu().numpy() for output in call(self._networks, graph, maps, given)]


def call(model: ShadowModel, graph: Graph, features: list[Tensor], inputs: dict[str, Tensor]) -> list[Tensor]:
    """What each graph is, in terms of the contracts."""
    if graph == "encode":
        return model.masker.encode(**inputs)
    if graph == "decode":
        return [model.masker.decode(features, **inputs)]
    return [model.remover(features=features, **inputs)]
