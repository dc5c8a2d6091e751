"""Matches a relit shadow's colour to the lit surface around it.

A small network learns slowly to compare colours exactly over a distance. So the comparisons are closed-form, and it
learns only where to trust each one.
"""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from softshadow_models.physics import carried, pooled, spread

CELLS = 56
"""Distances here are in cells of this grid."""
WIDTH = 32
FIRST_TRUST = (-4.0, -2.5, -1.5, -1.0)


def _agreement(difference: Tensor, tolerance: float) -> Tensor:
    return torch.exp(-difference.detach().square().mean(1, True) / tolerance**2)


def _against_paper(result: Tensor, lit: Tensor) -> Tensor:
    """For pages: the lit paper's colour less this paper's, with the ink closed over."""
    paper = F.max_pool2d(F.avg_pool2d(result, result.shape[-1] // (2 * CELLS)), 2)
    paper = (0.02 - F.max_pool2d(-F.max_pool2d(paper, 3, 1, 1), 3, 1, 1)).log()
    brightness = paper.detach().mean(1, True)
    white = torch.exp(10 * (brightness - brightness.amax((2, 3), True)).clamp(min=-0.8))
    return 0.4 * torch.tanh((carried(paper, lit * white) - paper) / 0.4)


def _against_alike(cells: Tensor, lit: Tensor, shaded: Tensor) -> Tensor:
    """For mixed materials: each cell against the lit cells nearby that look most like it."""
    cells, lit, shaded = (F.avg_pool2d(t, 2) for t in (cells, lit, shaded))
    at = torch.arange(CELLS // 2, device=cells.device) / 6
    place = torch.stack(torch.meshgrid(at, at, indexing="ij")).expand(cells.shape[0], -1, -1, -1)
    brightness = cells.detach().mean(1, True)
    look = torch.cat([brightness / 0.18, (cells.detach() - brightness) / 0.1, place], 1).flatten(2)
    length = look.square().sum(1, True)
    weight = torch.exp((2 * look.mT @ look - length - length.mT).clamp(-40, 0)) * lit.flatten(2).mT
    total = weight.sum(1, True)
    difference = (cells.flatten(2) @ weight - cells.flatten(2) * total) / (total + 1e-4)
    found = (total / (total + 0.3)).view_as(shaded)
    return F.interpolate(pooled(difference.view_as(cells), found * shaded, 2.5, 0.01), scale_factor=2, mode="bilinear")


def mismatches(result: Tensor, mask: Tensor) -> list[Tensor]:
    """Four estimates (B, 3, CELLS, CELLS) of the log gain that `result` still lacks."""
    cell = result.shape[-1] // CELLS
    cells, mask = (F.avg_pool2d(result, cell) + 0.02).log(), F.avg_pool2d(mask.detach(), cell)
    lit, shaded = torch.exp(-F.max_pool2d(mask, 3, 1, 1) / 0.08), (2 * mask).clamp(max=1)
    plain = carried(cells, lit) - cells
    fine = spread(plain, 0.8)
    return [
        _against_paper(result, lit),
        fine * _agreement(fine, 0.35),
        pooled(plain, shaded * _agreement(fine, 0.25), 3, 0.01) * shaded,
        _against_alike(cells, lit, shaded) * shaded,
    ]


class Matcher(nn.Module):
    def __init__(self, context_width: int) -> None:
        super().__init__()
        count = len(FIRST_TRUST)
        self.context = nn.Sequential(nn.GroupNorm(1, context_width), nn.Conv2d(context_width, WIDTH, 1))
        self.evidence = nn.Conv2d(4 * count + 1, WIDTH, 1)
        self.around, self.overall = nn.Conv2d(WIDTH, WIDTH, 1), nn.Conv2d(WIDTH, WIDTH, 1)
        self.mix, self.trust = nn.Conv2d(WIDTH, WIDTH, 3, padding=1), nn.Conv2d(WIDTH, count, 1)
        nn.init.zeros_(self.trust.weight)
        self.trust.bias = nn.Parameter(torch.tensor(FIRST_TRUST) / 4)

    def forward(self, result: Tensor, mask: Tensor, context: Tensor) -> Tensor:
        """The log gain to add. `context` is the remover's features, at a quarter of its size."""
        with torch.autocast(result.device.type, enabled=False):
            options = mismatches(result, mask)
        seen = [torch.tanh(8 * option.detach()) for option in options]
        sizes = [2 * option.abs().mean(1, True) for option in seen]
        evidence = torch.cat([*seen, *sizes, F.avg_pool2d(mask.detach(), mask.shape[-1] // CELLS)], 1)
        x = F.silu(self.context(F.avg_pool2d(context, context.shape[-1] // CELLS)) + self.evidence(evidence))
        x = x + self.around(spread(x, 3)) + self.overall(x.mean((2, 3), True))
        trust = torch.sigmoid(4 * self.trust(F.silu(self.mix(x))).float())
        change = (torch.stack(options, 1) * trust[:, :, None]).sum(1)
        return F.interpolate(change, size=result.shape[-1], mode="bilinear")
