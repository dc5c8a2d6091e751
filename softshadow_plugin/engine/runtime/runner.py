"""The one way to run a model's graphs. Back ends, batching and the app's child process all meet at it."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal, Protocol, TypeAlias

from numpy.typing import NDArray

from softshadow_models.checkpoint import ModelInfo
from softshadow_plugin.core.arrays import Floats

Graph: TypeAlias = Literal["encode", "decode", "remove"]
"""The three calls of `softshadow_models.contracts`."""
Features: TypeAlias = list[Floats]
Inputs: TypeAlias = Mapping[str, NDArray[Any]]
"""A graph's other arguments, named and shaped as in the contracts, with the batch first."""


@dataclass(frozen=True)
class ModelFile:
    """A checkpoint, and what it says of itself."""

    path: Path
    info: ModelInfo
    identity: str
    """A short digest of the file: the same on every machine, and different for other weights."""


class Backend(Protocol):
    """One library's way to run the graphs. It raises RuntimeError when its device fails."""

    def run(self, graph: Graph, features: Features, inputs: Inputs) -> list[Floats]:
        """Any thread may call this. `encode` takes no features, and gives them."""


class Runner(Backend, Protocol):
    """A loaded model. It raises only `ModelError`."""

    @property
    def model(self) -> ModelFile: ...

    @property
    def device(self) -> str:
        """Where the graphs run now: cpu, cuda or mps."""

    def expect(self, photos: int) -> None:
        """So many photos are coming, which may make a GPU worth its start."""
