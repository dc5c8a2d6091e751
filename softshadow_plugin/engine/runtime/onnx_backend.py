"""The shipped graphs in ONNX Runtime: the path for the CPU."""

import threading
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np

from softshadow_plugin.core import cores
from softshadow_plugin.core.arrays import Floats
from softshadow_plugin.core.job import Job
from softshadow_plugin.engine.runtime import onnx_runtime
from softshadow_plugin.engine.runtime.folding import Folded
from softshadow_plugin.engine.runtime.graphs import ShippedGraphs, named_features
from softshadow_plugin.engine.runtime.runner import Features, Graph, Inputs, ModelFile


class OnnxBackend:
    def __init__(self, model: ModelFile, graphs: ShippedGraphs, job: Job) -> None:
        self._folded = folded = Folded(model, graphs, onnx_runtime.VERSION)
        self._on_one_core: dict[Graph, Any] = {}
        self._loading = threading.Lock()
        try:
            self._sessions = _loaded(folded, job)
        except RuntimeError:
            if folded.is_intact():  # then the fault is the computer's, most often its memory
                raise
            folded.discard()
            self._sessions = _loaded(folded, job)

    def run(self, graph: Graph, features: Features, inputs: Inputs) -> list[Floats]:
        """The graphs take one photo a call, but a batch meant for a GPU that has just failed may arrive."""
        session, given = self._session(graph), named_features(features) | dict(inputs)
        with onnx_runtime.plain_errors():
            rows = [
                session.run(None, {each.name: given[each.name][row : row + 1] for each in session.get_inputs()})
                for row in range(len(next(iter(inputs.values()))))
            ]
        return rows[0] if len(rows) == 1 else [np.concatenate(parts) for parts in zip(*rows, strict=True)]

    def _session(self, graph: Graph) -> Any:
        """Where each core has a photo of its own, one thread does a network's work in a fifth less processor time."""
        if cores.share() > 1 or cores.count() == 1:
            return self._sessions[graph]
        with self._loading:
            self._on_one_core = self._on_one_core or _loaded(self._folded, Job(), one_core=True)
        return self._on_one_core[graph]


def _loaded(folded: Folded, job: Job, *, one_core: bool = False) -> dict[Graph, Any]:
    paths = folded.paths(job)
    with ThreadPoolExecutor(len(paths)) as pool:
        sessions = pool.map(lambda path: onnx_runtime.load(path, one_core=one_core), paths.values())
        return dict(zip(paths, sessions, strict=True))
