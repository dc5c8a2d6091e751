"""A simulated user, who clicks well inside the places where the mask is wrong."""

import torch
import torch.nn.functional as F
from torch import Tensor

from softshadow_models.checkpoint import ADD, EMPTY, KEEP

CELLS = 56


def _interior(region: Tensor) -> Tensor:
    return (F.avg_pool2d(region, 5, 1, 2) * region) ** 3


def choose_clicks(wrong: Tensor, wanted: Tensor, count: int) -> tuple[Tensor, Tensor]:
    """Points (B, count, 2) and labels. `wrong` is the wanted mask less the present one.

    Where nothing is wrong, the clicks confirm what is there, and the mask must then hold still.
    """
    wrong, wanted = F.adaptive_avg_pool2d(wrong, CELLS), F.adaptive_avg_pool2d(wanted, CELLS)
    missed, extra = wrong.clamp(min=0) * (wanted > 0.4), (-wrong).clamp(min=0) * (wanted < 0.1)
    weight = _interior(missed) + _interior(extra) + 1e-5 * _interior(wanted) + 1e-6 * (wanted < 0.02) + 1e-12
    cell, points = _drawn(weight, count)
    return points, torch.where(wanted.flatten(1).gather(1, cell) > 0.25, ADD, KEEP)


def stray_click(photo: Tensor, shadow: Tensor) -> Tensor:
    """A point (B, 1, 2) on bright ground, well clear of `shadow`. A click there should add nothing."""
    level, shadow = F.adaptive_avg_pool2d(photo.mean(1, True), CELLS), F.adaptive_avg_pool2d(shadow, CELLS)
    clear = F.max_pool2d(shadow, 7, 1, 3) < 0.05
    return _drawn(clear * (level > level.mean((2, 3), True)) + 1e-9, 1)[1]


def _drawn(weight: Tensor, count: int) -> tuple[Tensor, Tensor]:
    """Cells drawn by their weights, and a point in each."""
    cell = torch.multinomial(weight.flatten(1), count)
    corner = torch.stack([cell % CELLS, cell // CELLS], 2)
    return cell, (corner + torch.rand(corner.shape, device=cell.device)) / CELLS


def drop_some(labels: Tensor) -> Tensor:
    """Empty all but the first one or more slots of each picture."""
    batch, count = labels.shape
    used = torch.randint(1, count + 1, (batch, 1), device=labels.device)
    return torch.where(torch.arange(count, device=labels.device) < used, labels, EMPTY)
