"""The U-Net of SR3, as ShadowDiffusion uses it."""

import math

import torch
import torch.nn.functional as F
from torch import Tensor, nn

MULTIPLES = (1, 2, 4, 8)
BLOCKS = 2
"""Residual blocks a level on the way down. The way up has one more."""


def _norm(channels: int, width: int) -> nn.GroupNorm:
    """16 groups at the published width."""
    return nn.GroupNorm(width // 4, channels)


def _convolution(before: int, after: int, width: int) -> nn.Sequential:
    return nn.Sequential(_norm(before, width), nn.SiLU(), nn.Conv2d(before, after, 3, padding=1))


def _mask_head(width: int) -> nn.Sequential:
    hidden = (nn.Sequential(nn.Conv2d(width, width, 3, padding=1), nn.ReLU()) for _ in range(3))
    return nn.Sequential(*hidden, nn.Conv2d(width, 1, 1), nn.Sigmoid())


class Residual(nn.Module):
    def __init__(self, before: int, after: int, width: int) -> None:
        super().__init__()
        self.first, self.second = _convolution(before, after, width), _convolution(after, after, width)
        self.time = nn.Linear(width, after)
        self.skip = nn.Conv2d(before, after, 1) if before != after else nn.Identity()

    def forward(self, x: Tensor, time: Tensor) -> Tensor:
        return self.second(self.first(x) + self.time(time)[..., None, None]) + self.skip(x)


class Attention(nn.Module):
    def __init__(self, channels: int, width: int) -> None:
        super().__init__()
        self.norm = _norm(channels, width)
        self.qkv, self.out = nn.Linear(channels, 3 * channels, bias=False), nn.Linear(channels, channels)

    def forward(self, x: Tensor) -> Tensor:
        tokens = self.qkv(self.norm(x).flatten(2).mT)[:, None]
        return x + self.out(F.scaled_dot_product_attention(*tokens.chunk(3, -1))[:, 0]).mT.reshape(x.shape)


class UNet(nn.Module):
    """From a photo, its mask and a noisy result (7 channels) and a time step, to 3 channels.

    With `refining` it has ShadowDiffusion's second head, which learns to give the true mask as a side task.
    """

    def __init__(self, width: int, refining: bool) -> None:
        super().__init__()
        self.width = width
        self.time = nn.Sequential(nn.Linear(width, 4 * width), nn.SiLU(), nn.Linear(4 * width, width))
        self.first = nn.Conv2d(7, width, 3, padding=1)
        self.down, self.up = nn.ModuleList(), nn.ModuleList()
        skips = [width]
        for multiple in MULTIPLES:
            for _ in range(BLOCKS):
                self.down.append(Residual(skips[-1], multiple * width, width))
                skips.append(multiple * width)
            if multiple != MULTIPLES[-1]:
                self.down.append(nn.Conv2d(skips[-1], skips[-1], 3, 2, 1))
                skips.append(skips[-1])
        channels = skips[-1]
        self.before, self.after = Residual(channels, channels, width), Residual(channels, channels, width)
        self.attention = Attention(channels, width)
        for multiple in reversed(MULTIPLES):
            for _ in range(BLOCKS + 1):
                self.up.append(Residual(channels + skips.pop(), multiple * width, width))
                channels = multiple * width
            if multiple != MULTIPLES[0]:
                self.up.append(nn.Sequential(nn.Upsample(scale_factor=2), nn.Conv2d(channels, channels, 3, padding=1)))
        self.last = _convolution(width, 3, width)
        for weight in self.last[-1].parameters():
            nn.init.zeros_(weight)
        self.refine = _mask_head(width) if refining else None

    def forward(self, given: Tensor, step: Tensor) -> tuple[Tensor, Tensor]:
        """The output, and the features that `refine` takes."""
        half = self.width // 2
        angles = step[:, None] * torch.exp(-math.log(1e4) * torch.arange(half, device=step.device) / half)
        time = self.time(torch.cat([angles.sin(), angles.cos()], 1))
        skips = [self.first(given)]
        for layer in self.down:
            skips.append(layer(skips[-1], time) if isinstance(layer, Residual) else layer(skips[-1]))
        x = self.after(self.attention(self.before(skips[-1], time)), time)
        for layer in self.up:
            x = layer(torch.cat([x, skips.pop()], 1), time) if isinstance(layer, Residual) else layer(x)
        return self.last(x), x
