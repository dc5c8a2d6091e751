"""The training loop, on one device or under a distributed launcher."""

import sys
import time
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import asdict
from itertools import count, islice
from pathlib import Path
from statistics import fmean
from typing import Any, cast

import torch
from accelerate import Accelerator, DistributedDataParallelKwargs
from accelerate.utils import send_to_device
from torch import Tensor
from torch.utils.data import DataLoader, Dataset
from tqdm import tqdm

from softshadow_training.data.stream import use_one_thread
from softshadow_training.errors import TrainingError
from softshadow_training.optimiser import Optimisers, freeze_blocks, has_bfloat16
from softshadow_training.recipe import Recipe
from softshadow_training.run import RunFolder, Spent
from softshadow_training.start import kept_start, planned, starting_model
from softshadow_training.validation import WORDING, validate

SAVE_SECONDS = 120
LOG_STEPS = 50
AVERAGE_RATE = 0.008
BAD_STEPS_ALLOWED = 10


@torch.no_grad()
def _assign(weights: dict[str, Tensor], values: dict[str, Tensor]) -> None:
    for name, weight in weights.items():
        weight.copy_(values[name])


class Trainer:
    def __init__(self, recipe: Recipe, cpu: bool = False) -> None:
        self.recipe = recipe
        cpu = cpu or not torch.accelerator.is_available()
        halved = has_bfloat16("cpu" if cpu else "cuda")
        if cpu and halved:
            # Plain products beat the fused attention there. These switches govern the CPU too.
            torch.backends.cuda.enable_flash_sdp(False)
            torch.backends.cuda.allow_fp16_bf16_reduction_math_sdp(True)
        self.info, method = planned(recipe)
        staged = DistributedDataParallelKwargs(find_unused_parameters=len(method.STAGES) > 1)
        self.accelerator = Accelerator(cpu=cpu, mixed_precision="bf16" if halved else "no", kwargs_handlers=[staged])
        self.samples, self.held_out = (method.SAMPLES(recipe, self.info, validation) for validation in (False, True))
        self.folder = RunFolder(recipe)
        torch.manual_seed(recipe.seed)
        self.model = starting_model(recipe, self.info)
        self.method = method(self.model, self.info, recipe).to(self.accelerator.device)
        self.weights = self.model.trained()
        self.average = {name: weight.detach().clone() for name, weight in self.weights.items()}
        self.start = kept_start(recipe, self.info, self.weights)
        self.spent, self.bad_steps = Spent(), 0
        if state := self.folder.read_state():
            _assign(self.weights, state["weights"])
            _assign(self.average, state["average"])
            self.method.recall(state.get("memory", {}))
            self.spent = Spent(**state["spent"])
        freeze_blocks(self.model, recipe.frozen_blocks)
        self.optimisers = Optimisers(self.method, recipe)
        for optimiser, saved in zip(self.optimisers.each, state["optimisers"] if state else [], strict=False):
            optimiser.load_state_dict(saved)
        self.objective = self.accelerator.prepare(self.method.train())

    @property
    def progress(self) -> float:
        return min(1, self.recipe.progress(self.spent.steps, self.spent.seconds))

    def train(self) -> Path:
        """Spend what is left of the budget, and return the file of weights."""
        is_main = self.accelerator.is_main_process
        batches = self._enter(min(self.spent.stage, len(self.recipe.stages) - 1), resumed=True)
        if is_main and self.progress == 1:
            self._save()  # a finished run is run again to try another `keep_start`
        losses: list[dict[str, float]] = []
        saved_at, clocks = self.spent.seconds, (time.monotonic(), time.process_time())
        shape = "{percentage:3.0f}%|{bar}| {remaining} left{postfix}"
        with tqdm(total=1, initial=self.progress, bar_format=shape, disable=None if is_main else True) as bar:
            while self.progress < 1:
                stage, within = self.recipe.stage_at(self.progress)
                if stage < self.spent.stage:  # the budget was raised, and a stage that has ended is not taken up again
                    within = 0
                elif stage > self.spent.stage:
                    self._log_losses(losses)
                    batches = self._enter(stage, resumed=False)
                losses.append(self._step(batches, within))
                clocks = self._count_time(clocks)
                bar.set_postfix_str(f"step {self.spent.steps}", refresh=False)
                bar.update(self.progress - bar.n)
                if len(losses) == LOG_STEPS or self.progress == 1:
                    self._log_losses(losses)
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

    def _enter(self, number: int, resumed: bool) -> Iterator[Any]:
        """Begin a stage, and return its batches."""
        stage, self.spent.stage = self.recipe.stages[number], number
        self.method.enter(stage.name, resumed)
        self.samples.stage = stage.name
        return self._batches(stage.batch or self.recipe.batch)

    def _batches(self, size: int) -> Iterator[Any]:
        workers = self.recipe.workers
        firsts = count(
            self.spent.samples + self.accelerator.process_index * size, self.accelerator.num_processes * size
        )
        loader = DataLoader(
            cast(Dataset[Any], self.samples),
            batch_sampler=(list(range(first, first + size)) for first in firsts),
            num_workers=workers,
            pin_memory=self.accelerator.device.type == "cuda",
            worker_init_fn=use_one_thread,
            multiprocessing_context="spawn" if workers else None,  # OpenCV's threads do not survive a fork
        )
        for batch in loader:
            yield send_to_device(batch, self.accelerator.device, non_blocking=True)

    def _step(self, batches: Iterator[Any], progress: float) -> dict[str, float]:
        """`progress` is within the stage."""
        means: dict[str, float] = defaultdict(float)
        for batch in islice(batches, passes := self.recipe.passes):
            torch.manual_seed(hash((self.recipe.seed, self.spent.samples, self.accelerator.process_index)))
            losses = {name: loss / passes for name, loss in self.objective(batch).items()}
            self.accelerator.backward(sum(getattr(self.recipe.losses, name) * loss for name, loss in losses.items()))
            self.spent.samples += len(batch.photo) * self.accelerator.num_processes
            for name, loss in losses.items():
                means[name] += loss.item()
        stepped = self.optimisers.step(self.spent.steps, self.recipe.stages[self.spent.stage], progress)
        self.bad_steps = 0 if stepped else self.bad_steps + 1
        if self.bad_steps > BAD_STEPS_ALLOWED:
            raise TrainingError(f"{self.folder.path}: training has diverged; lower the recipe's rates")
        self.method.zero_grad()
        self.spent.steps += 1
        rate = max(AVERAGE_RATE, 8 / (self.spent.steps + 8))
        torch._foreach_lerp_(list(self.average.values()), [weight.detach() for weight in self.weights.values()], rate)
        return means

    def _count_time(self, before: tuple[float, float]) -> tuple[float, float]:
        """All processes keep one clock, so that they use the same rate and stop at the same step."""
        now = time.monotonic(), time.process_time()
        passed = torch.tensor(now[0] - before[0], device=self.accelerator.device)
        self.spent.seconds += self.accelerator.reduce(passed, "mean").item()
        self.spent.cpu_seconds += now[1] - before[1]
        return now

    def _log_losses(self, losses: list[dict[str, float]]) -> None:
        """It empties the list."""
        if losses and self.accelerator.is_main_process:
            means = {name: fmean(step[name] for step in losses) for name in losses[0]}
            self.folder.log(self.spent, losses=means)
            self._say(", ".join(f"{name} {value:.4f}" for name, value in means.items()))
        losses.clear()

    def _result(self) -> dict[str, Tensor]:
        return self.average | {n: self.average[n].lerp(w, self.recipe.keep_start) for n, w in self.start.items()}

    def _save(self) -> None:
        state = {
            "weights": {name: weight.detach() for name, weight in self.weights.items()},
            "average": self.average,
            "optimisers": [optimiser.state_dict() for optimiser in self.optimisers.each],
            "memory": self.method.memory(),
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
            self._say(f"{name}: " + ", ".join(WORDING[key].format(value) for key, value in score.items()))

    def _say(self, line: str) -> None:
        tqdm.write(f"step {self.spent.steps} ({self.progress:.0%}): {line}", file=sys.stderr)
