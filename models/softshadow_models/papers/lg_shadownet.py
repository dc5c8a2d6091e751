"""LG-ShadowNet behind the two contracts. It has no masker, so the soft mask is read off what its generator changes."""

import torch
from torch import Tensor

from softshadow_models.contracts import Masker, Remover
from softshadow_models.papers.lab import from_lab, to_lab
from softshadow_models.papers.lg_networks import GuidedGenerator
from softshadow_models.physics import first_guess, gain_towards, spread, support

EVEN_CHANCE, PENUMBRA = 0.15, 0.04
"""The log gain at which the soft mask is one half, and that which adds one to its logit."""


def both_modules(photo: Tensor) -> Tensor:
    """An sRGB photo as `GuidedGenerator` takes it."""
    lab = to_lab(photo)
    return torch.cat([lab[:, :1], lab], 1)


def _logits(log_gain: Tensor) -> Tensor:
    return (spread(log_gain.mean(1, True), log_gain.shape[-1] / 64) - EVEN_CHANCE) / PENUMBRA


class LgMasker(Masker):
    """It takes no notice of prompts. Its one feature is the generator's log gain."""

    def __init__(self, generator: GuidedGenerator, size: int) -> None:
        super().__init__()
        self.generator, self.size = generator, size
        self.lightness_only = False
        """For looking at Module I while Module II is untrained."""

    def encode(self, photo: Tensor) -> list[Tensor]:
        given = both_modules(photo)
        if self.lightness_only:
            result = torch.cat([self.generator(given[:, :1]), given[:, 2:]], 1)
        else:
            result = self.generator(given)[:, 1:]
        return [gain_towards(photo, from_lab(result))]

    def decode(self, features: list[Tensor], points: Tensor, labels: Tensor) -> Tensor:
        return _logits(features[0])


class LgRemover(Remover):
    """The generator's gain within the mask. Shadow that only the user has marked gets the physical first guess."""

    def __init__(self, size: int) -> None:
        super().__init__()
        self.size = size

    def forward(self, photo: Tensor, mask: Tensor, features: list[Tensor]) -> Tensor:
        found = _logits(features[0]).sigmoid()
        left = ((mask + 0.05) / (found + 0.05)).clamp(max=1)  # `support` alone would reach into a protected shadow
        own = features[0] * ((left - 0.1) / 0.9).clamp(min=0)
        return torch.lerp(own, first_guess(photo, mask), (mask - found).clamp(min=0)) * support(mask)
