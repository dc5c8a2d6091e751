"""Building blocks that the default model's networks share."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn


def silent_conv(inputs: int, outputs: int, side: int = 1) -> nn.Conv2d:
    """A convolution that starts at 0, so that adding it to a trained network changes nothing at first."""
    conv = nn.Conv2d(inputs, outputs, side, padding=side // 2)
    for weight in conv.parameters():
        nn.init.zeros_(weight)
    return conv


def enlarged(x: Tensor, side: int) -> Tensor:
    return F.interpolate(x, side, mode="bilinear")


def reduced(x: Tensor, side: int) -> Tensor:
    """By a whole factor."""
    return x if x.shape[-1] == side else F.avg_pool2d(x, x.shape[-1] // side)


def channels_last(x: Tensor) -> Tensor:
    """torch's convolutions are faster that way."""
    return x.contiguous(memory_format=torch.channels_last)


class Residual(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.a, self.b = nn.Conv2d(width, width, 3, padding=1), nn.Conv2d(width, width, 3, padding=1)
        nn.init.zeros_(self.b.weight)

    def forward(self, x: Tensor) -> Tensor:
        change: Tensor = self.b(F.silu(self.a(x)))
        return x + change
