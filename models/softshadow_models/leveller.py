"""The default remover's last pass. It compares the relit picture with the same surface where that is lit.

The earlier passes take all that lies outside the mask for lit ground, so beside a product they aim at the product's
colour. This one learns which pixels to compare. The comparisons themselves are closed-form, as in `Matcher`.
"""

from itertools import pairwise

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from softshadow_models.layers import Residual, channels_last, enlarged, reduced, silent_conv
from softshadow_models.physics import carried, pooled, spread, support
from softshadow_models.second_pass import LOG_GAINS, MATERIAL_WIDTH, TwoPassRelighter

WIDTHS = (16, 32, 48, 64)
"""At 1/2 to 1/16 of its own pictures' side."""
KEY_WIDTH = 12
BLACK = 0.04
"""Tone is the log of an sRGB value plus this."""
ESTIMATES = 4
ANOTHER_MATERIAL = 0.3
"""A step in tone that is taken for a change of surface, and has little say in the broad estimate."""
LEVEL_LEFT, HUE_LEFT = 0.6, 0.2
"""A pixel that is further than either from the lit surface, once levelled, is of something else."""
GRAIN = 0.025
"""Detail in tone that a plain wall may have."""
FIRST_TRUST = -3.0
"""A logit, so that an untrained leveller changes little."""


def tone_of(picture: Tensor) -> Tensor:
    return (picture + BLACK).log()


def _mean(values: Tensor, weight: Tensor, side: int) -> tuple[Tensor, Tensor]:
    """Each cell's weighted mean, and its weight."""
    weight = weight + 1e-5
    total = reduced(weight, side)
    return reduced(values * weight, side) / total, total


def _looked_up(query: Tensor, key: Tensor, colour: Tensor, weight: Tensor) -> Tensor:
    """For each cell, the mean colour of the cells that are near and alike."""
    at = torch.linspace(-4, 4, key.shape[-1], device=key.device)
    place = torch.stack(torch.meshgrid(at, at, indexing="ij")).expand(key.shape[0], -1, -1, -1)
    query, key = (torch.cat([each, place], 1) for each in (query, key))
    prior = weight.log() - key.square().sum(1, True) / 2
    query, key = torch.cat([query, torch.ones_like(prior)], 1), torch.cat([key, prior], 1)
    say = (query.flatten(2).mT @ key.flatten(2)).softmax(2)
    return (say @ colour.flatten(2).mT).mT.view_as(colour)


def _lacking(tone: Tensor, lit: Tensor, shaded: Tensor, keys: Tensor) -> tuple[Tensor, list[Tensor]]:
    """The lit surface's tone carried into the shadow, and ESTIMATES of the tone that the shadow lacks.

    Two compare it with the nearest lit ground, and two with what looks alike; one of each closely, and one broadly.
    """
    side, cells, colour = tone.shape[-1] // 2, keys.shape[-1], tone.exp()
    ground = carried(*_mean(colour, lit, side)).log()
    own, weight = _mean(colour, shaded, side)
    step = ground - own.log()
    agreeing = weight * torch.exp(-step.detach().square().mean(1, True) / ANOTHER_MATERIAL**2) + 1e-6
    (outer, outer_weight), (inner, inner_weight) = _mean(colour, lit, cells), _mean(colour, shaded, cells)
    query = torch.cat([keys[:, :KEY_WIDTH], 3 * inner.detach().log()], 1)
    key = torch.cat([keys[:, KEY_WIDTH:], 3 * outer.detach().log()], 1)
    alike = _looked_up(query, key, outer, outer_weight).log() - inner.log()
    estimates = (step, weight, 1), (step, agreeing, 6), (alike, inner_weight, 0.8), (alike, inner_weight, 3.5)
    return ground, [enlarged(pooled(values, say, sigma, 1e-3), side) for values, say, sigma in estimates]


def _blurred(tone: Tensor) -> Tensor:
    """Over about the width of the line that a shadow's edge leaves."""
    cells = reduced(tone, tone.shape[-1] // 2)
    return spread(cells, 0.7) / spread(torch.ones_like(cells[:1, :1]), 0.7)


def _plain(detail: Tensor, lit: Tensor) -> Tensor:
    """0..1: whether the lit surface nearby has no texture. Only there may the shadow's own detail be evened out."""
    size = detail.shape[-1]
    even = 1 / (1 + (detail.detach().mean(1, True) / GRAIN).square())
    share = carried(*_mean(reduced(even, size // 2), lit.detach(), size // 4))
    return enlarged(((share - 0.6) / 0.25).clamp(0, 1), size)


def _same_surface(left: Tensor) -> Tensor:
    """0..1, by the tone that a levelled pixel still lacks. A mask spills over a product's edge, which must stay."""
    level = left.detach().mean(1, True)
    hue = (left.detach() - level).square().mean(1, True)
    return 1 / (1 + (level.square() / LEVEL_LEFT**2 + hue / HUE_LEFT**2) ** 3)


class Leveller(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.stem = nn.Conv2d(4 * 3 + 10, WIDTHS[0], 3, padding=1)
        self.down = nn.ModuleList(nn.Sequential(nn.SiLU(), nn.Conv2d(a, b, 2, 2)) for a, b in pairwise(WIDTHS))
        self.material = nn.Conv2d(MATERIAL_WIDTH, WIDTHS[2], 1)
        self.encoders = nn.ModuleList(map(Residual, WIDTHS[1:]))
        self.up = nn.ModuleList(nn.Conv2d(b, a, 1) for a, b in pairwise(WIDTHS))
        self.decoder = Residual(WIDTHS[2])
        self.keys, self.sides = nn.Conv2d(WIDTHS[2], 2 * KEY_WIDTH, 1), silent_conv(WIDTHS[1], 2 * 4, 3)
        self.evidence = nn.Conv2d(4 * ESTIMATES + 3, WIDTHS[1], 1)
        self.around, self.overall = nn.Conv2d(WIDTHS[1], WIDTHS[1], 1), nn.Conv2d(WIDTHS[1], WIDTHS[1], 1)
        self.judge, self.level = Residual(WIDTHS[1]), silent_conv(WIDTHS[1], ESTIMATES + 6)
        self.left = nn.Conv2d(4 * 2 + 3, WIDTHS[0], 1)
        self.finish = nn.Sequential(nn.SiLU(), nn.Conv2d(WIDTHS[0], WIDTHS[0], 3, padding=1), nn.SiLU())
        self.edge = silent_conv(WIDTHS[0], 4 * 4, 3)

    def forward(self, photo: Tensor, relit: Tensor, mask: Tensor, material: Tensor) -> Tensor:
        """The relit picture, levelled. `material` is at 1/8 of the others' size."""
        size, tone = photo.shape[-1], tone_of(relit)
        gain, small, half = tone - tone_of(photo), reduced(tone, size // 2), reduced(mask, size // 2)
        ghost = enlarged(_blurred(small), size) - tone
        fine, middle, coarse = self._features(small, gain, ghost, mask, material)

        # Which pixels to compare, and what the comparisons say.
        lit, shaded = F.pixel_shuffle(self.sides(F.silu(middle)), 2).split(1, 1)
        lit, shaded = torch.sigmoid(3 * lit - 12 * half), torch.sigmoid(3 * shaded) * half
        ground, estimates = _lacking(small, lit, shaded, 0.5 * self.keys(coarse))

        # How far to trust each, and how much more of the earlier passes' own gain to give.
        middle = self._judged(middle, estimates, ground - reduced(small, size // 4))
        trust, colour, more = self.level(middle).split([ESTIMATES, 3, 3], 1)
        trust = torch.sigmoid(3 * trust + FIRST_TRUST).split(1, 1)
        level = sum((estimate * say for estimate, say in zip(estimates, trust, strict=True)), 0.1 * colour)

        # Where that level applies, and where an edge is left to even out.
        flat = enlarged(ground, size) - tone
        share, flatten, soften, free = self._edges(fine, middle, flat).split(1, 1)
        change = enlarged(level, size) * (mask + share) + enlarged(0.2 * more, size) * gain + 0.1 * free
        change = change + torch.sigmoid(4 * soften + 1.5 * FIRST_TRUST) * ghost
        may_flatten = _plain(ghost, lit) * _same_surface(flat - change)
        change = change + torch.sigmoid(4 * flatten + 1.5 * FIRST_TRUST) * may_flatten * (flat - change)
        return relit + (relit + BLACK) * ((change * support(mask)).exp() - 1)

    def _edges(self, fine: Tensor, middle: Tensor, flat: Tensor) -> Tensor:
        """Four maps at full size. `flat` is the change that would give every pixel the lit surface's tone."""
        side = fine.shape[-1]
        left = torch.tanh(4 * torch.cat([flat.mean(1, True), flat[:, :1] - flat[:, 2:]], 1))
        left = self.left(torch.cat([F.pixel_unshuffle(left, 2), torch.tanh(4 * reduced(flat, side))], 1))
        fine = self.finish(channels_last(fine + left + enlarged(self.up[0](middle), side)))
        return F.pixel_shuffle(self.edge(fine), 2).contiguous()

    def _features(self, tone: Tensor, gain: Tensor, ghost: Tensor, mask: Tensor, material: Tensor) -> list[Tensor]:
        """Maps at 1/2, 1/4 and 1/8 of the side. `tone` is at 1/2 already."""
        side = tone.shape[-1]
        sharp = torch.cat([torch.tanh(6 * ghost.mean(1, True)), 1.5 * gain.mean(1, True), 2 * mask], 1)
        detail = torch.tanh(5 * (tone - enlarged(reduced(tone, side // 8), side)))
        level, gain = tone.mean(1, True), reduced(gain, side)
        colours = [level + 0.7, 4 * (tone - level), detail, 6 * (gain - gain.mean(1, True))]
        fine = self.stem(channels_last(torch.cat([F.pixel_unshuffle(sharp, 2), *colours], 1)))
        middle = self.encoders[0](self.down[0](fine))
        coarse = self.encoders[1](self.down[1](middle) + 0.5 * self.material(material))
        coarse = self.decoder(coarse + enlarged(self.up[2](self.encoders[2](self.down[2](coarse))), side // 4))
        return [fine, middle + enlarged(self.up[1](coarse), side // 2), coarse]

    def _judged(self, middle: Tensor, estimates: list[Tensor], step: Tensor) -> Tensor:
        """The features, with what the estimates say here, nearby and over the whole picture."""
        seen = [torch.tanh(6 * each.detach()) for each in estimates]
        sizes = [2 * each.abs().mean(1, True) for each in seen]
        x = F.silu(middle + self.evidence(torch.cat([*seen, *sizes, torch.tanh(4 * step.detach())], 1)))
        side = x.shape[-1]
        around = self.around(spread(reduced(x, side // 4), 1.2)) + self.overall(x.mean((2, 3), True))
        judged: Tensor = self.judge(channels_last(x + enlarged(around, side)))
        return judged


class LevelledRelighter(TwoPassRelighter):
    """The leveller works at half size, and changes only the gain."""

    def __init__(self, size: int) -> None:
        super().__init__(size)
        self.leveller = Leveller()

    def forward(self, photo: Tensor, mask: Tensor, features: list[Tensor]) -> Tensor:
        light, half = super().forward(photo, mask, features), self.size // 2
        with torch.autocast(photo.device.type, enabled=False):
            relit = reduced(relit_by(photo, light), half)
            levelled = self.leveller(reduced(photo, half), relit, reduced(mask, half), features[3].float())
            offset = reduced(light[:, 3:], half)
            change = ((levelled.clamp(min=0) + offset) / (relit + offset)).log()
            log_gain = light[:, :3].clamp(min=0) + enlarged(change, self.size)
            return torch.cat([log_gain.clamp(*LOG_GAINS), light[:, 3:]], 1)


def relit_by(photo: Tensor, light: Tensor) -> Tensor:
    """As the engine would show it: never darker than the photo, nor brighter than white."""
    offset = light[:, 3:]
    return ((photo + offset) * light[:, :3].clamp(min=0).exp() - offset).clamp(0, 1)
