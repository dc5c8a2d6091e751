"""A run's folder: the state to resume from, the weights to use, and the log."""

import json
import pickle
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import torch
from torch import Tensor

from softshadow_models import builder
from softshadow_models.checkpoint import ModelInfo
from softshadow_plugin.core.atomic import atomic_write
from softshadow_training.errors import TrainingError
from softshadow_training.recipe import Recipe

FORMAT_VERSION = 1
STATE, WEIGHTS = "state.pt", "weights.safetensors"
FIXED_SETTINGS = {"start", "architecture", "seed", "frozen_blocks", "networks", "optimiser"}
"""A run cannot go on if one of these has changed."""
CALIBRATION = {"least_peak", "least_scene_peak", "least_scene_area"}
"""Settings of `networks` that play no part in training."""


@dataclass
class Spent:
    steps: int = 0
    samples: int = 0
    seconds: float = 0
    cpu_seconds: float = 0
    """Of the first process."""
    validations: int = 0
    stage: int = 0
    """The number of the stage that the last step belonged to."""


class RunFolder:
    def __init__(self, recipe: Recipe) -> None:
        self.path, self.settings = (
            recipe.out,
            recipe.model_dump(include=FIXED_SETTINGS, exclude={"networks": CALIBRATION}),
        )
        self.state, self.weights = self.path / STATE, self.path / WEIGHTS
        if self.weights.exists() and not self.state.exists():
            raise TrainingError(f"{self.weights}: training would overwrite it; choose another `out`")
        try:
            (self.path / "samples").mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise TrainingError(f"{self.path}: {error.strerror}") from error

    def read_state(self) -> dict[str, Any] | None:
        if not self.state.exists():
            return None
        try:
            state: dict[str, Any] = torch.load(self.state, map_location="cpu", weights_only=True)
            version = state["format_version"]
        except (RuntimeError, OSError, EOFError, LookupError, pickle.UnpicklingError) as error:
            raise TrainingError(f"{self.state}: it is damaged; choose another `out` to start again") from error
        if version > FORMAT_VERSION:
            raise TrainingError(f"{self.state}: it was made by a newer SoftShadow; upgrade to resume it")
        if changed := [key for key, value in self.settings.items() if state["settings"].get(key, value) != value]:
            raise TrainingError(f"{self.path}: its run began with another `{changed[0]}`; choose another `out`")
        return state

    def save(self, state: dict[str, Any], average: dict[str, Tensor], info: ModelInfo) -> None:
        with atomic_write(self.state) as partial:
            torch.save(state | {"format_version": FORMAT_VERSION, "settings": self.settings}, partial)
        with atomic_write(self.weights) as partial:
            builder.save(average, info, partial)

    def sheet(self, spent: Spent) -> Path:
        return self.path / "samples" / f"step-{spent.steps:06}.jpg"

    def log(self, spent: Spent, **figures: Any) -> None:
        with (self.path / "log.jsonl").open("a", encoding="utf-8") as file:
            print(json.dumps({"format_version": FORMAT_VERSION} | asdict(spent) | figures), file=file)
