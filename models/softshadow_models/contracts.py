"""The two contracts that every model meets. The engine and the trainer know nothing else about a network.

A photo is (B, 3, S, S) sRGB in 0..1, squashed to a square whose side S is the network's `size`.
"""

from abc import ABC, abstractmethod

import torch
from torch import Tensor, nn

from softshadow_models.checkpoint import EMPTY, PROMPT_SLOTS


class Masker(nn.Module, ABC):
    """Finds the soft mask. `encode` runs once a photo, and `decode` once a change of prompts."""

    size: int

    @abstractmethod
    def encode(self, photo: Tensor) -> list[Tensor]:
        """Features, each with the batch first. They are handed to `decode` and to the remover."""

    @abstractmethod
    def decode(self, features: list[Tensor], points: Tensor, labels: Tensor) -> Tensor:
        """Logits (B, C, R, R) of soft masks, where R is the remover's size.

        Channel 0 is the shadows that spoil the photo, as the prompts correct them. Channel 1, if there is one, is every
        cast shadow whatever the prompts.

        `points` is (B, N, 2): x and y as shares of the width and height. `labels` is (B, N) int64, each ADD, KEEP or
        EMPTY. N is at least PROMPT_SLOTS, and all slots are EMPTY when there is no prompt. If the checkpoint
        `takes_boxes`, the first two slots may be BOX_START and BOX_END, which ask for every shadow in that box.
        """


class Remover(nn.Module, ABC):
    """Works out how much light is missing."""

    size: int

    @abstractmethod
    def forward(self, photo: Tensor, mask: Tensor, features: list[Tensor]) -> Tensor:
        """Natural log (B, 3, S, S) of the gain on sRGB values, from a soft mask (B, 1, S, S) in 0..1.

        Three more channels, if there are any, are a smooth offset: the result is (photo + offset) * gain - offset. The
        log gain is exactly 0 far from the mask. The engine takes negative values as 0; they are left in for the
        gradient.
        """


class ShadowModel(nn.Module):
    """A masker and the remover that was trained with it."""

    def __init__(self, masker: Masker, remover: Remover) -> None:
        super().__init__()
        self.masker, self.remover = masker, remover

    def trained(self) -> dict[str, Tensor]:
        """The weights that a checkpoint holds: all but the frozen base."""
        return {name: weight for name, weight in self.named_parameters() if weight.requires_grad}


def imagenet_scaled(photo: Tensor) -> Tensor:
    """A photo as pretrained encoders expect it."""
    mean, deviation = photo.new_tensor([[0.485, 0.456, 0.406], [0.229, 0.224, 0.225]]).view(2, 3, 1, 1)
    return (photo - mean) / deviation


def no_prompts(batch: int, device: torch.device | str = "cpu") -> tuple[Tensor, Tensor]:
    """Points and labels that ask for the automatic mask."""
    return torch.zeros(batch, PROMPT_SLOTS, 2, device=device), torch.full((batch, PROMPT_SLOTS), EMPTY, device=device)
