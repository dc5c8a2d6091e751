"""The ONNX graphs that ship with the package. They hold no weights, so each serves every checkpoint of its layout."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self, TypeVar

import numpy as np
from safetensors import safe_open

import softshadow_models
from softshadow_models.checkpoint import ModelInfo
from softshadow_plugin.core.arrays import Floats
from softshadow_plugin.core.errors import ModelError

T = TypeVar("T")

SHIPPED_GRAPHS = Path(softshadow_models.__file__).with_name("graphs")
MANIFEST = "manifest.json"
INT8_ENCODER = "encode-int8"
_LAYOUT_FIELDS = ("architecture", "working_size", "remover_size", "base_model", "second_base", "width", "variant")


def layout(info: ModelInfo) -> dict[str, Any]:
    """The settings that decide a model's graphs."""
    return {name: getattr(info, name) for name in _LAYOUT_FIELDS}


def weight_name(file: int, key: str) -> str:
    """File 0 is the checkpoint, and its bases follow."""
    return f"{file}:{key}"


def named_features(features: Sequence[T]) -> dict[str, T]:
    return {f"feature{number}": feature for number, feature in enumerate(features)}


@dataclass(frozen=True)
class ShippedGraphs:
    folder: Path
    trained: dict[str, list[int]]
    """The shape of each weight in a checkpoint."""
    weights: dict[str, list[str]]
    """For each graph, the `weight_name` of all that it needs."""

    @classmethod
    def fitting(cls, info: ModelInfo) -> Self | None:
        """None for a model that only torch can run."""
        for path in SHIPPED_GRAPHS.glob(f"*/{MANIFEST}"):
            manifest = json.loads(path.read_bytes())
            if manifest["layout"] == layout(info):
                return cls(path.parent, manifest["trained"], manifest["weights"])
        return None

    def path(self, name: str) -> Path:
        return self.folder / f"{name}.onnx"

    def check(self, checkpoint: Path) -> None:
        with safe_open(checkpoint, "numpy") as file:
            if {key: file.get_slice(key).get_shape() for key in file.keys()} != self.trained:  # noqa: SIM118
                raise ModelError(f"{checkpoint}: its weights do not fit its architecture")

    def read_weights(self, name: str, files: Sequence[Path]) -> dict[str, Floats]:
        """What a graph needs, from the checkpoint and its bases."""
        weights = {}
        for number, path in enumerate(files):
            prefix = weight_name(number, "")
            with safe_open(path, "numpy") as file:
                for wanted in (each for each in self.weights[name] if each.startswith(prefix)):
                    weights[wanted] = file.get_tensor(wanted.removeprefix(prefix)).astype(np.float32, copy=False)
        return weights
