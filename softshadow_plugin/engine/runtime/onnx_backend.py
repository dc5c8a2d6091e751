"""The networks in ONNX Runtime: the path for the CPU."""

import shutil
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from softshadow_plugin.core.arrays import Floats
from softshadow_plugin.core.errors import ModelError
from softshadow_plugin.core.job import Job
from softshadow_plugin.engine.runtime.onnx_cache import exported
from softshadow_plugin.engine.runtime.onnx_runtime import load


class OnnxBackend:
    def __init__(self, checkpoint: Path, job: Job) -> None:
        folder = exported(checkpoint, job)
        try:
            self._graphs = {name: load(folder / f"{name}.onnx") for name in ("encode", "decode", "remove")}
        except Exception as error:  # ONNX Runtime's errors share no narrower base
            shutil.rmtree(folder, ignore_errors=True)
            raise ModelError(f"the prepared model in {folder} was corrupt and has been deleted; run again") from error

    def encode(self, photo: Floats) -> list[Floats]:
        return self._run("encode", [], photo=photo)

    def decode(self, features: list[Floats], points: Floats, labels: NDArray[np.int64]) -> list[Floats]:
        return self._run("decode", features, points=points, labels=labels)

    def remove(self, features: list[Floats], photo: Floats, mask: Floats) -> list[Floats]:
        return self._run("remove", features, photo=photo, mask=mask)

    def _run(self, name: str, features: list[Floats], **inputs: NDArray[Any]) -> list[Floats]:
        inputs |= {f"feature{i}": feature for i, feature in enumerate(features)}
        graph = self._graphs[name]
        outputs: list[Floats] = graph.run(None, {given.name: inputs[given.name] for given in graph.get_inputs()})
        return outputs
