"""One made-up photo through all three graphs, to compare a GPU with the CPU."""

import time
from typing import NamedTuple

import numpy as np

from softshadow_models.checkpoint import EMPTY, PROMPT_SLOTS, ModelInfo
from softshadow_plugin.core.arrays import Floats
from softshadow_plugin.engine.runtime.runner import Backend, Inputs

MOST_DIFFERENCE = 0.05
"""In the mean, of soft masks and of log gains. Rounding gives far less, and a faulty driver far more."""


class Trial(NamedTuple):
    seconds: float
    answers: tuple[Floats, Floats]

    def agrees_with(self, other: "Trial") -> bool:
        pairs = zip(self.answers, other.answers, strict=True)
        return all(np.abs(ours - theirs).mean() < MOST_DIFFERENCE for ours, theirs in pairs)


def trial(backend: Backend, info: ModelInfo) -> Trial:
    """The second of two runs, since a device's first call also sets it up."""
    prompts: Inputs = {
        "points": np.zeros((1, PROMPT_SLOTS, 2), np.float32),
        "labels": np.full((1, PROMPT_SLOTS), EMPTY, np.int64),
    }
    for _ in range(2):
        start = time.perf_counter()
        features = backend.run("encode", [], {"photo": _scene(info.working_size)["photo"]})
        (logits,) = backend.run("decode", features, prompts)
        (light,) = backend.run("remove", features, _scene(info.remover_size))
    return Trial(time.perf_counter() - start, (0.5 + 0.5 * np.tanh(logits / 2), light))


def _scene(size: int) -> dict[str, Floats]:
    """A grey wall with a soft shadow on its right half."""
    ramp = np.linspace(-8, 8, size, dtype=np.float32).clip(0, 1)
    mask = np.tile(ramp, (1, 1, size, 1))
    return {"photo": np.repeat(0.7 - 0.35 * mask, 3, axis=1), "mask": mask}
