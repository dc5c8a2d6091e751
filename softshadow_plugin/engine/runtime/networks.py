"""A model as the rest of the engine sees it: pictures in, soft masks and light out."""

from pathlib import Path
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from softshadow_plugin.core.arrays import Floats
from softshadow_plugin.core.job import Job
from softshadow_plugin.engine.runtime.batching import Batching
from softshadow_plugin.engine.runtime.local import LocalRunner
from softshadow_plugin.engine.runtime.runner import Features, Runner


class Light(NamedTuple):
    """Both are (R, R, 3) and never negative. On sRGB values, result = (photo + offset) * exp(log_gain) - offset."""

    log_gain: Floats
    offset: Floats


class Networks:
    """Load once, and share between sessions and threads. R is `info.remover_size`."""

    def __init__(self, runner: Runner) -> None:
        self._runner = Batching(runner)
        self.checkpoint, self.info, self.identity = runner.model.path, runner.model.info, runner.model.identity

    @classmethod
    def load(cls, model: str | Path = "default", device: str = "auto", job: Job | None = None) -> Self:
        """A shipped model or a checkpoint file, in this process."""
        return cls(LocalRunner(model, device, job or Job()))

    @property
    def device(self) -> str:
        """Where the networks run now: cpu, cuda or mps."""
        return self._runner.device

    def expect(self, photos: int) -> None:
        """Say how many photos a batch will encode, so that `auto` can tell whether a GPU would be quicker."""
        self._runner.expect(photos)

    def encode(self, photo: Floats) -> Features:
        """Features of an (S, S, 3) sRGB photo at the working size."""
        return self._runner.run("encode", [], {"photo": _channels_first(photo)})

    def soft_masks(self, features: Features, points: Floats, labels: NDArray[np.int64]) -> Floats:
        """(C, R, R) for (N, 2) points and (N,) labels. The first follows the prompts, and the last is every shadow."""
        (logits,) = self._runner.run("decode", features, {"points": points[None], "labels": labels[None]})
        masks: Floats = 0.5 + 0.5 * np.tanh(logits[0] / 2)
        return masks

    def light(self, features: Features, photo: Floats, mask: Floats) -> Light:
        """What is missing under an (R, R) soft mask in an (R, R, 3) sRGB photo."""
        inputs = {"photo": _channels_first(photo), "mask": np.ascontiguousarray(mask[None, None])}
        (batch,) = self._runner.run("remove", features, inputs)
        maps = np.maximum(batch[0], 0).transpose(1, 2, 0)
        log_gain, offset = np.ascontiguousarray(maps[..., :3]), np.ascontiguousarray(maps[..., 3:])
        return Light(log_gain, offset if offset.size else np.zeros_like(log_gain))


def _channels_first(photo: Floats) -> Floats:
    return np.ascontiguousarray(photo.transpose(2, 0, 1)[None])
