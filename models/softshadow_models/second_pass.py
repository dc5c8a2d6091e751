"""The default remover: `Relighter` at half size, then a second network that sees its result and mends what is left."""

from itertools import pairwise

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from softshadow_models import relighter
from softshadow_models.layers import Residual, channels_last, enlarged, reduced, silent_conv
from softshadow_models.physics import spread, support

WIDTHS = (24, 40, 64, 96)
"""At 1/2 to 1/16 of the photo's side."""
MATERIAL_WIDTH, KEY_WIDTH = 128, 32
FIRST_OFFSET = 0.04
"""The first pass sees a photo with its black raised by this, so that it can lift a channel that is crushed to 0."""
LEAST_OFFSET, MOST_OFFSET = 0.01, 0.3
LOG_GAINS = -0.2, 3.5


class SameMaterial(nn.Module):
    """Compares each cell with the lit cells that the masker's features say are of the same material."""

    def __init__(self) -> None:
        super().__init__()
        self.keys = nn.Conv2d(MATERIAL_WIDTH + WIDTHS[-1], KEY_WIDTH, 1)

    def forward(self, tone: Tensor, lit: Tensor, features: Tensor) -> Tensor:
        """(B, 4, N, N): the log gain that each cell of log colours lacks, and how much evidence there is for it."""
        keys = 0.5 * self.keys(features).float()
        with torch.autocast(tone.device.type, enabled=False):
            at = torch.linspace(-2, 2, tone.shape[-1], device=tone.device)
            place = torch.stack(torch.meshgrid(at, at, indexing="ij")).expand(tone.shape[0], -1, -1, -1)
            look = torch.cat([keys, place, 2 * tone.detach()], 1).flatten(2)
            length = look.square().sum(1, True)
            weight = torch.exp((look.mT @ look - (length + length.mT) / 2).clamp(-30, 0)) * lit.flatten(2).mT
            total = weight.sum(1, True)
            lacking = (tone.flatten(2) @ weight - tone.flatten(2) * total) / (total + 1e-3)
            return torch.cat([lacking, total / (total + 0.3)], 1).unflatten(2, tone.shape[2:])


class SecondPass(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.stem = nn.Conv2d(4 * 6 + 4, WIDTHS[0], 3, padding=1)
        self.down = nn.ModuleList(nn.Conv2d(a, b, 2, 2) for a, b in pairwise(WIDTHS))
        self.encoders = nn.ModuleList(map(Residual, WIDTHS[1:]))
        context = MATERIAL_WIDTH + relighter.WIDTHS[3]
        self.context = nn.Sequential(nn.GroupNorm(2, context), nn.Conv2d(context, WIDTHS[-1], 1))
        self.same_material, self.evidence = SameMaterial(), nn.Conv2d(4, WIDTHS[-1], 3, padding=1)
        self.bottom = nn.Sequential(Residual(WIDTHS[-1]), relighter.Context(WIDTHS[-1]), nn.GroupNorm(1, WIDTHS[-1]))
        self.up = nn.ModuleList(nn.Conv2d(b, a, 1) for a, b in pairwise(WIDTHS))
        self.decoders = nn.ModuleList(map(Residual, WIDTHS[:-1]))
        self.coarse_head, self.fine_head = silent_conv(WIDTHS[-1], 7, 3), silent_conv(WIDTHS[0], 7, 3)

    def forward(
        self, photo: Tensor, log_gain: Tensor, mask: Tensor, material: Tensor, first: Tensor
    ) -> tuple[Tensor, Tensor]:
        """The log gain to add at the photo's size, and logits of the offset at 1/16 of it. The mask is at half size."""
        size = photo.shape[-1]
        cells = size // 16
        before = photo.log()
        tone = before + enlarged(log_gain, size)
        details = [values - enlarged(reduced(values, cells), size) for values in (tone, before)]
        seen = [4 * details[0], 2 * details[1].mean(1, True), tone.mean(1, True) + 0.7, before.mean(1, True) + 1.2]
        x = self.stem(channels_last(torch.cat([F.pixel_unshuffle(torch.cat(seen, 1), 2), log_gain, 2 * mask], 1)))
        skips = []
        for down, encoder in zip(self.down, self.encoders, strict=True):
            skips.append(x)
            x = encoder(down(x))
        x = x + self.context(torch.cat([material, first], 1))
        lit = torch.exp(-reduced(mask.detach(), cells) / 0.04)
        match = self.same_material(reduced(tone.exp(), cells).log(), lit, torch.cat([material, x], 1))
        x = self.bottom(x + self.evidence(torch.tanh(6 * match)))
        level, trust, offset = self.coarse_head(x).float().split([3, 1, 3], 1)
        level = 0.1 * level + torch.sigmoid(2 * trust - 2.5) * match[:, :3] * match[:, 3:]
        for up, decoder, skip in reversed(list(zip(self.up, self.decoders, skips, strict=True))):
            x = decoder(skip + enlarged(up(x), skip.shape[-1]))
        colour, edge = self.fine_head(x).float().split([3, 4], 1)
        colour = 0.1 * colour + enlarged(level, size // 2) * (2 * mask).clamp(max=1)
        return enlarged(colour, size) + 0.2 * F.pixel_shuffle(edge, 2), offset


class TwoPassRelighter(relighter.Relighter):
    """Takes `DualMasker`'s features, and gives an offset beside the gain."""

    def __init__(self, size: int) -> None:
        super().__init__(size, matching=True)
        self.second = SecondPass()

    def forward(self, photo: Tensor, mask: Tensor, features: list[Tensor]) -> Tensor:
        half, cells = self.size // 2, self.size // 16
        raised, mask = (photo + FIRST_OFFSET) / (1 + FIRST_OFFSET), reduced(mask, half)
        first, maps = self.estimate(reduced(raised, half), mask, features)
        first = first.clamp(*LOG_GAINS)
        change, offset = self.second(raised, first, mask, features[3], maps[3])
        with torch.autocast(photo.device.type, enabled=False):
            log_gain = (enlarged(first, self.size) + change * enlarged(support(mask), self.size)).clamp(*LOG_GAINS)
            share = torch.sigmoid(spread(offset, 1.5) / spread(torch.ones_like(offset), 1.5) - 2.2)
            offset = LEAST_OFFSET + (MOST_OFFSET - LEAST_OFFSET) * share
            # The gain makes up for the offset, which then sets the contrast of the relit texture and not its level.
            weight = mask.detach().square() + 1e-3
            umbra = spread(reduced(reduced(photo, half) * weight, cells), 1) / spread(reduced(weight, cells), 1)
            lift = (log_gain.exp() - 1) * enlarged((umbra + FIRST_OFFSET) / (umbra + offset), self.size)
            return torch.cat([(1 + lift).log(), enlarged(offset, self.size)], 1)
