"""The networks in ONNX Runtime: the path for the CPU."""

import shutil
from pathlib import Path

import numpy as np

from softshadow_plugin.core.arrays import Floats
from softshadow_plugin.core.errors import ModelError
from softshadow_plugin.core.job import Job
from softshadow_plugin.engine.runtime.onnx_cache import exported
from softshadow_plugin.engine.runtime.onnx_runtime import load
from softshadow_plugin.engine.runtime.runner import Features, Graph, Inputs


class OnnxBackend:
    def __init__(self, checkpoint: Path, job: Job) -> None:
        folder = exported(checkpoint, job)
        try:
            self._graphs = {name: load(folder / f"{name}.onnx") for name in ("encode", "decode", "remove")}
        except Exception as error:  # ONNX Runtime's errors share no narrower base
            shutil.rmtree(folder, ignore_errors=True)
            raise ModelError(f"the prepared model in {folder} was corrupt and has been deleted; run again") from error

    def run(self, graph: Graph, features: Features, inputs: Inputs) -> list[Floats]:
        session = self._graphs[graph]
        given = {f"feature{i}": feature for i, feature in enumerate(features)} | dict(inputs)
        rows = [
            session.run(None, {each.name: given[each.name][row : row + 1] for each in session.get_inputs()})
            for row in range(len(next(iter(inputs.values()))))
        ]
        return rows[0] if len(rows) == 1 else [np.concatenate(parts) for parts in zip(*rows, strict=True)]
