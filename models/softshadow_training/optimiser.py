"""Which weights learn, how fast, and by what rule."""

import re
from collections import defaultdict
from collections.abc import Iterable
from functools import cache
from typing import Any

import torch
from peft.tuners.lora import LoraLayer
from torch import Tensor

from softshadow_models.contracts import ShadowModel
from softshadow_training.methods.method import Method
from softshadow_training.recipe import Recipe, Stage

WARM_UP_STEPS = 40
WEIGHT_DECAY = 0.02


@cache
def has_bfloat16(device: str) -> bool:
    """Whether the hardware multiplies in bfloat16 itself. Emulation is far slower than float32."""
    if device == "cpu":
        return bool(torch.cpu.get_capabilities().get("avx512_bf16"))
    return device == "cuda" and torch.cuda.is_available() and torch.cuda.is_bf16_supported(including_emulation=False)


def orthogonalise(matrix: Tensor) -> Tensor:
    """Bring each matrix's singular values near 1, by Jordan's quintic Newton-Schulz iteration."""
    if matrix.shape[-2] > matrix.shape[-1]:
        return orthogonalise(matrix.mT).mT
    x = matrix / (matrix.norm(dim=(-2, -1), keepdim=True) + 1e-12)
    x = x.reshape(-1, *x.shape[-2:]).to(torch.bfloat16 if has_bfloat16(matrix.device.type) else matrix.dtype)
    for _ in range(5):
        gram = x @ x.mT
        x = torch.baddbmm(x, torch.baddbmm(gram, gram, gram, beta=-4.775, alpha=2.0315), x, beta=3.4445)
    return x.to(matrix.dtype).view(matrix.shape)


class Muon(torch.optim.Optimizer):
    """Orthogonalised momentum, scaled so that it takes AdamW's rates.

    torch's own takes no convolutions, and works in bfloat16 even where that is emulated.
    """

    def __init__(self, groups: Iterable[dict[str, Any]]) -> None:
        super().__init__(groups, {"lr": 0.0})

    @torch.no_grad()
    def step(self, closure: Any = None) -> Any:
        for group in self.param_groups:
            alike = defaultdict(list)  # a GPU takes as long for one small matrix as for a stack
            for weight in (w for w in group["params"] if w.grad is not None):
                alike[weight.shape].append(weight)
                if "momentum" not in self.state[weight]:
                    self.state[weight]["momentum"] = torch.zeros_like(weight)
            for shape, weights in alike.items():
                gradients, momenta = [w.grad for w in weights], [self.state[w]["momentum"] for w in weights]
                torch._foreach_lerp_(momenta, gradients, 0.07)
                updates = orthogonalise(torch.stack(gradients).lerp(torch.stack(momenta), 0.93).flatten(2))
                rate = group["lr"] * 0.2 * max(updates.shape[1:]) ** 0.5
                torch._foreach_mul_(weights, 1 - group["lr"] * WEIGHT_DECAY)
                torch._foreach_sub_(weights, updates.reshape(-1, *shape).contiguous().unbind(), alpha=rate)


def freeze_blocks(model: ShadowModel, count: int) -> None:
    """Fix the encoders' first blocks. They work on the most tokens, and the backward pass then stops short of them."""
    for name, module in model.masker.named_modules():
        block = re.search(r"(?:blocks|dino\.encoder\.layer)\.(\d+)\.", name)
        if block and int(block[1]) < count:
            module.requires_grad_(False)
            if isinstance(module, LoraLayer):
                module.merge()


class Optimisers:
    """Plain Adam, as in the papers. Or Muon for the matrices that were learnt from nothing, and AdamW for the rest."""

    def __init__(self, method: Method, recipe: Recipe) -> None:
        self.rates, self.plain = recipe.rates, recipe.optimiser == "adam"
        self.weights = {name: weight for name, weight in method.named_parameters() if weight.requires_grad}
        groups: dict[tuple[bool, str], list[Tensor]] = {}
        for name, weight in self.weights.items():
            part = method.rate_name(name)
            is_matrix = weight.ndim > 1 and min(weight.flatten(1).shape) >= 16 and part != "decoder"
            groups.setdefault((is_matrix and not self.plain, part), []).append(weight)
        matrices, others = (
            [{"params": weights, "part": part} for (is_matrix, part), weights in groups.items() if is_matrix == wanted]
            for wanted in (True, False)
        )
        self.each: list[torch.optim.Optimizer] = (
            [torch.optim.Adam(others, betas=method.BETAS, fused=True)]
            if self.plain
            else [Muon(matrices), torch.optim.AdamW(others, betas=(0.9, 0.98), weight_decay=WEIGHT_DECAY, fused=True)]
        )

    def step(self, step: int, stage: Stage, progress: float) -> bool:
        """Whether the gradient was fit to follow. `progress` is within the stage."""
        gradients = [weight.grad for weight in self.weights.values() if weight.grad is not None]
        if not (norm := torch.nn.utils.get_total_norm(gradients)).isfinite():
            return False
        scale = stage.rate * (min(1, (1 - progress) / stage.decay) if stage.decay else 1)
        if not self.plain:
            torch.nn.utils.clip_grads_with_norm_(self.weights.values(), 1.0, norm)
            scale *= min(1, (step + 1) / WARM_UP_STEPS)
        for optimiser in self.each:
            for group in optimiser.param_groups:
                group["lr"] = getattr(self.rates, group["part"]) * scale
            optimiser.step()
        return True
