"""The training loop, on one device or under a distributed launcher."""

import sys
import time
from collections.abc import Iterator
from dataclasses import asdict, replace
from itertools import count
from pathlib import Path
from typing import Any, cast

import torch
from accelerate import Accelerator
from safetensors.torch import load_file
from torch import Tensor
from torch.utils.data import DataLoader, Dataset
from tqdm import tqdm

from softshadow_models import builder
from softshadow_models.bases import SAM2_TINY
from softshadow_models.checkpoint import CheckpointError, ModelInfo
from softshadow_models.contracts import ShadowModel
from softshadow_plugin.engine import store
from softshadow_training.data.samples import Sample, Samples
from softshadow_training.errors import TrainingError
from softshadow_training.objective import Objective
from softshadow_training.optimiser import Optimisers, freeze_blocks
from softshadow_training.recipe import Recipe
from softshadow_training.run import RunFolder, Spent
from softshadow_training.validation import validate

WORKING_SIZE = 224
SAVE_SECONDS = 120
LOG_STEPS = 50
AVERAGE_RATE = 0.008
BAD_STEPS_ALLOWED = 10


def starting_model(recipe: Recipe) -> tuple[ShadowModel, ModelInfo]:
    """With both `start` and `architecture`, the weights that they share carry over and the rest are new."""
    start = store.find_checkpoint(recipe.start) if recipe.start else None
    untrained = ModelInfo("", WORKING_SIZE, WORKING_SIZE, SAM2_TINY.repository), SAM2_TINY
    info, published = store.describe(start) if start else untrained
    base = store.base_weights(published)
    try:
        if start and recipe.architecture in (None, info.architecture):
            return builder.load(start, base), info
        info = replace(info, architecture=recipe.architecture or "")
        model = builder.build(info, base)
    except CheckpointError as error:
        raise TrainingError(f"{recipe.architecture or start}: {error}") from error
    if start:
        shapes = {name: weight.shape for name, weight in model.trained().items()}
        model.load_state_dict({n: w for n, w in load_file(start).items() if shapes.get(n) == w.shape}, strict=False)
    return model, info


@torch.no_grad()
def _assign(weights: dict[str, Tensor], values: dict[str, Tensor]) -> None:
    for name, weight in weights.items():
        weight.copy_(values[name])


class Trainer:
    def __init__(self, recipe: Recipe, cpu: bool = False) -> None:
        self.recipe = recipe
        cpu = cpu or not torch.accelerator.is_available()
        halved = not cpu and torch.cuda.is_available() and torch.cuda.is_bf16_supported(including_emulation=False)
        self.accelerator = Accelerator(cpu=cpu, mixed_precision="bf16" if halved else "no")
        torch.manual_seed(recipe.seed)
        self.model, self.info = starting_model(recipe)
        self.samples = Samples(recipe, self.info.working_size)
        self.held_out = Samples(recipe, self.info.working_size, validation=True)
        self.folder = RunFolder(recipe)
        self.model.to(self.accelerator.device)
        self.weights = self.model.trained()
        self.average = {name: weight.detach().clone() for name, weight in self.weights.items()}
        start = load_file(store.find_checkpoint(recipe.start)) if recipe.start and recipe.keep_start else {}
        self.start = {n: w.clone() for n, w in self.average.items() if n in start and start[n].shape == w.shape}
        self.spent, self.bad_steps = Spent(), 0
        if state := self.folder.read_state():
            _assign(self.weights, state["weights"])
            _assign(self.average, state["average"])
            self.spent = Spent(**state["spent"])
        freeze_blocks(self.model, recipe.frozen_blocks)
        self.optimisers = Optimisers(self.model)
        for optimiser, saved in zip(self.optimisers.each, state["optimisers"] if state else [], strict=False):
            optimiser.load_state_dict(saved)
        self.objective = self.accelerator.prepare(Objective(self.model).train())

    @property
    def progress(self) -> float:
        return min(1, self.recipe.progress(self.spent.steps, self.spent.seconds))

    def train(self) -> Path:
        """Spend what is left of the budget, and return the file of weights."""
        is_main, batches = self.accelerator.is_main_process, self._batches()
        if is_main and self.progress == 1:
            self._save()  # a finished run is run again to try another `keep_start`
        losses: list[dict[str, float]] = []
        saved_at, clocks = self.spent.seconds, (time.monotonic(), time.process_time())
        shape = "{percentage:3.0f}%|{bar}| {remaining} left{postfix}"
        with tqdm(total=1, initial=self.progress, bar_format=shape, disable=None if is_main else True) as bar:
            while self.progress < 1:
                losses.append(self._step(next(batches)))
                clocks = self._count_time(clocks)
                bar.set_postfix_str(f"step {self.spent.steps}", refresh=False)
                bar.update(self.progress - bar.n)
                if len(losses) == LOG_STEPS or self.progress == 1:
                    self._log_losses(losses)
                    losses = []
                due = int(self.progress * self.recipe.validation.times) > self.spent.validations or self.progress == 1
                if is_main and (due or self.spent.seconds - saved_at > SAVE_SECONDS):
                    self.spent.validations = int(self.progress * self.recipe.validation.times)
                    self._save()
                    saved_at = self.spent.seconds
                if is_main and due:
                    self._validate()
        self.accelerator.wait_for_everyone()
        self.accelerator.end_training()
        return self.folder.weights

    def _batches(self) -> Iterator[Sample[Tensor]]:
        size, workers = self.recipe.batch, self.recipe.workers
        firsts = count(
            self.spent.samples + self.accelerator.process_index * size, self.accelerator.num_processes * size
        )
        loader = DataLoader(
            cast(Dataset[Any], self.samples),
            batch_sampler=(list(range(first, first + size)) for first in firsts),
            num_workers=workers,
            multiprocessing_context="spawn" if workers else None,  # OpenCV's threads do not survive a fork
        )
        for batch in loader:
            yield Sample(*(planes.to(self.accelerator.device) for planes in batch))

    def _step(self, batch: Sample[Tensor]) -> dict[str, float]:
        torch.manual_seed(hash((self.recipe.seed, self.spent.samples, self.accelerator.process_index)))
        losses = self.objective(batch)
        self.accelerator.backward(sum(getattr(self.recipe.losses, name) * loss for name, loss in losses.items()))
        if torch.nn.utils.clip_grad_norm_(self.weights.values(), 1.0).isfinite():
            self.optimisers.step(self.recipe.rates, self.spent.steps, self.progress)
            self.bad_steps = 0
        else:
            self.bad_steps += 1
        if self.bad_steps > BAD_STEPS_ALLOWED:
            raise TrainingError(f"{self.folder.path}: training has diverged; lower the recipe's rates")
        self.model.zero_grad()
        self.spent.steps += 1
        self.spent.samples += self.recipe.batch * self.accelerator.num_processes
        for name, weight in self.weights.items():
            self.average[name].lerp_(weight.detach(), max(AVERAGE_RATE, 8 / (self.spent.steps + 8)))
        return {name: loss.item() for name, loss in losses.items()}

    def _count_time(self, before: tuple[float, float]) -> tuple[float, float]:
        """All processes keep one clock, so that they use the same rate and stop at the same step."""
        now = time.monotonic(), time.process_time()
        passed = torch.tensor(now[0] - before[0], device=self.accelerator.device)
        self.spent.seconds += self.accelerator.reduce(passed, "mean").item()
        self.spent.cpu_seconds += now[1] - before[1]
        return now

    def _log_losses(self, losses: list[dict[str, float]]) -> None:
        if self.accelerator.is_main_process:
            means = {name: sum(step[name] for step in losses) / len(losses) for name in losses[0]}
            self.folder.log(self.spent, losses=means)
            self._say(", ".join(f"{name} {value:.4f}" for name, value in means.items()))

    def _result(self) -> dict[str, Tensor]:
        return self.average | {n: self.average[n].lerp(w, self.recipe.keep_start) for n, w in self.start.items()}

    def _save(self) -> None:
        state = {
            "weights": {name: weight.detach() for name, weight in self.weights.items()},
            "average": self.average,
            "optimisers": [optimiser.state_dict() for optimiser in self.optimisers.each],
            "spent": asdict(self.spent),
        }
        self.folder.save(state, self._result(), self.info)

    def _validate(self) -> None:
        current = {name: weight.detach().clone() for name, weight in self.weights.items()}
        _assign(self.weights, self._result())
        scores = validate(self.model, self.held_out, self.recipe.validation.samples, self.folder.sheet(self.spent))
        _assign(self.weights, current)
        self.folder.log(self.spent, validation=scores)
        for name, score in scores.items():
            self._say(f"{name}: {score['psnr']:.2f} dB, {score['left_alone']:.0%} of shadow-free pictures left alone")

    def _say(self, line: str) -> None:
        tqdm.write(f"step {self.spent.steps} ({self.progress:.0%}): {line}", file=sys.stderr)
