"""A remover that is a small U-Net that corrects the physical first guess at the gain."""

from itertools import pairwise

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from softshadow_models.contracts import Remover
from softshadow_models.layers import Residual, channels_last
from softshadow_models.matcher import Matcher
from softshadow_models.physics import first_guess, support

WIDTHS = (16, 32, 64, 128, 192)
FEATURE_WIDTHS = (32, 64, 256)
HEAD_WIDTH = 32


class Context(nn.Module):
    """Global attention: lets a shaded patch look at the same material where it is lit."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.local = nn.Conv2d(width, width, 3, padding=1, groups=width)
        self.norm1, self.norm2 = nn.LayerNorm(width), nn.LayerNorm(width)
        self.qkv, self.out = nn.Linear(width, 3 * width), nn.Linear(width, width)
        self.mlp = nn.Sequential(nn.Linear(width, 2 * width), nn.GELU(), nn.Linear(2 * width, width))

    def forward(self, x: Tensor) -> Tensor:
        b, c, h, w = x.shape
        tokens: Tensor = (x + self.local(x)).flatten(2).transpose(1, 2)
        q, k, v = self.qkv(self.norm1(tokens)).view(b, h * w, 3, c // HEAD_WIDTH, HEAD_WIDTH).permute(2, 0, 3, 1, 4)
        tokens = tokens + self.out(F.scaled_dot_product_attention(q, k, v).transpose(1, 2).reshape(b, h * w, c))
        tokens = tokens + self.mlp(self.norm2(tokens))
        return tokens.transpose(1, 2).reshape(b, c, h, w)


class Relighter(Remover):
    """Takes `Sam2Masker`'s features, made at the same size. With `matching`, a `Matcher` has the last word."""

    def __init__(self, size: int, matching: bool = False) -> None:
        super().__init__()
        self.size = size
        self.stem = nn.Conv2d(10, WIDTHS[0], 3, padding=1)
        self.down = nn.ModuleList(nn.Conv2d(a, b, 2, 2) for a, b in pairwise(WIDTHS))
        bottom = nn.Sequential(*(Context(WIDTHS[-1]) for _ in range(4)))
        self.encoders = nn.ModuleList([*map(Residual, WIDTHS[1:-1]), bottom])
        self.inject = nn.ModuleList(
            nn.Sequential(nn.GroupNorm(1, a), nn.Conv2d(a, b, 1))
            for a, b in zip(FEATURE_WIDTHS, WIDTHS[2:], strict=True)
        )
        self.up = nn.ModuleList(nn.Conv2d(b, a, 1) for a, b in pairwise(WIDTHS))
        self.decoders = nn.ModuleList(map(Residual, WIDTHS[:-1]))
        self.norm = nn.GroupNorm(1, WIDTHS[-1])
        self.head = nn.Conv2d(WIDTHS[0], 3, 3, padding=1)
        nn.init.zeros_(self.head.weight)
        self.matcher = Matcher(WIDTHS[2]) if matching else None

    def forward(self, photo: Tensor, mask: Tensor, features: list[Tensor]) -> Tensor:
        return self.estimate(photo, mask, features)[0]

    def estimate(self, photo: Tensor, mask: Tensor, features: list[Tensor]) -> tuple[Tensor, list[Tensor]]:
        """The log gain, and the decoder's maps from the finest down."""
        size = photo.shape[-1]
        with torch.autocast(photo.device.type, enabled=False):
            prior = first_guess(photo, mask)
            guess = (photo * prior.exp() + 0.02).log()
            detail = guess - F.interpolate(F.avg_pool2d(guess, size // 14), size=size, mode="bilinear")
        seen = torch.cat([guess + 1, detail * 4, prior, mask * 2], 1)
        x = self.stem(channels_last(seen))
        skips = []
        for level, (down, encoder) in enumerate(zip(self.down, self.encoders, strict=True)):
            skips.append(x)
            x = down(x)
            if level:
                x = x + 0.3 * self.inject[level - 1](features[level - 1])
            x = encoder(x)
        x = self.norm(x)
        for level in reversed(range(len(skips))):
            x = F.interpolate(self.up[level](x), scale_factor=2, mode="bilinear")
            x = skips[level] = self.decoders[level](x + skips[level])
        reach = support(mask)
        log_gain: Tensor = (prior + 0.25 * self.head(x).float()) * reach
        if self.matcher is not None:
            log_gain = log_gain + self.matcher(photo * log_gain.clamp(max=4).exp(), mask, skips[2]) * reach
        return log_gain, skips
