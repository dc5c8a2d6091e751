"""Which weights learn, how fast, and by what rule."""

import re
from collections.abc import Iterable
from typing import Any

import torch
from peft.tuners.lora import LoraLayer
from torch import Tensor

from softshadow_models.contracts import ShadowModel
from softshadow_training.recipe import Rates

WARM_UP_STEPS = 40
DECAY_SHARE = 0.7
WEIGHT_DECAY = 0.02


def orthogonalise(matrix: Tensor) -> Tensor:
    """Bring every singular value near 1, by Jordan's quintic Newton-Schulz iteration."""
    if matrix.shape[0] > matrix.shape[1]:
        return orthogonalise(matrix.T).T
    x = matrix / (matrix.norm() + 1e-12)
    for _ in range(5):
        gram = x @ x.T
        x = torch.addmm(x, torch.addmm(gram, gram, gram, beta=-4.775, alpha=2.0315), x, beta=3.4445)
    return x


class Muon(torch.optim.Optimizer):
    """Orthogonalised momentum, scaled so that it takes AdamW's rates.

    torch's own takes no convolutions, and works in bfloat16, which most CPUs only emulate.
    """

    def __init__(self, groups: Iterable[dict[str, Any]]) -> None:
        super().__init__(groups, {"lr": 0.0})

    @torch.no_grad()
    def step(self, closure: Any = None) -> Any:
        for group in self.param_groups:
            for weight in (w for w in group["params"] if w.grad is not None):
                momentum = self.state[weight].setdefault("momentum", torch.zeros_like(weight))
                momentum.lerp_(weight.grad, 0.07)
                update = orthogonalise(weight.grad.lerp(momentum, 0.93).flatten(1))
                weight.mul_(1 - group["lr"] * WEIGHT_DECAY)
                weight.sub_(update.reshape(weight.shape), alpha=group["lr"] * 0.2 * max(update.shape) ** 0.5)


def freeze_blocks(model: ShadowModel, count: int) -> None:
    """Fix the encoder's first blocks. They work on the most tokens, and the backward pass then stops short of them."""
    for name, module in model.masker.named_modules():
        block = re.search(r"blocks\.(\d+)\.", name)
        if block and int(block[1]) < count:
            module.requires_grad_(False)
            if isinstance(module, LoraLayer):
                module.merge()


def _part(name: str) -> str:
    return "remover" if name.startswith("remover.") else "encoder" if "lora_" in name else "decoder"


class Optimisers:
    """Muon for the matrices that were learnt from nothing, and AdamW for the rest."""

    def __init__(self, model: ShadowModel) -> None:
        groups: dict[tuple[bool, str], list[Tensor]] = {}
        for name, weight in model.trained().items():
            is_matrix = weight.ndim > 1 and min(weight.flatten(1).shape) >= 16 and _part(name) != "decoder"
            groups.setdefault((is_matrix, _part(name)), []).append(weight)
        matrices, others = (
            [{"params": weights, "part": part} for (is_matrix, part), weights in groups.items() if is_matrix == wanted]
            for wanted in (True, False)
        )
        adam = torch.optim.AdamW(others, betas=(0.9, 0.98), weight_decay=WEIGHT_DECAY, fused=True)
        self.each = [Muon(matrices), adam]

    def step(self, rates: Rates, step: int, progress: float) -> None:
        """The rate warms up, holds, and falls in a straight line to reach 0 when the budget is spent."""
        scale = min(1, (step + 1) / WARM_UP_STEPS) * min(1, (1 - progress) / DECAY_SHARE)
        for optimiser in self.each:
            for group in optimiser.param_groups:
                group["lr"] = getattr(rates, group["part"]) * scale
            optimiser.step()
