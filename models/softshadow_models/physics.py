"""What can be said about a shadow without learning: how deep it is, and how far it reaches."""

import math

import torch
import torch.nn.functional as F
from torch import Tensor

EDGE_SIZE = 224
"""The size at which the distances in `umbra_depth` are given."""


def support(mask: Tensor) -> Tensor:
    """Where the photo may change: the soft mask, saturated, grown and feathered. Exactly 0 elsewhere."""
    grown = F.max_pool2d(F.avg_pool2d(((mask - 0.03) / 0.12).clamp(0, 1), 4), 5, 1, 2)
    feathered = F.avg_pool2d(grown, 3, 1, 1, count_include_pad=False)
    return F.interpolate(feathered, scale_factor=4, mode="bilinear")


def spread(x: Tensor, sigma: float) -> Tensor:
    """Gaussian blur of a small square map, as two matrix products."""
    at = torch.arange(x.shape[-1], device=x.device)
    exponent = -((at[:, None] - at) ** 2) / (2 * sigma**2)
    kernel = exponent.clamp(min=-30).exp() / (sigma * math.sqrt(2 * math.pi))  # denormals are slow on some CPUs
    return kernel @ x @ kernel


def pooled(values: Tensor, weight: Tensor, sigma: float, floor: float) -> Tensor:
    """The weighted mean nearby. It fades to 0 where the weight there is under `floor`."""
    return spread(values * weight, sigma) / (spread(weight, sigma) + floor)


def carried(values: Tensor, known: Tensor) -> Tensor:
    """Carry values in from where they are known, the nearest counting most. It suits maps of about 56 cells."""
    both = torch.cat([values * known, known], 1)
    both = spread(both, 2) + 0.1 * spread(both, 6) + 0.01 * spread(both, 20)
    return both[:, :-1] / (both[:, -1:] + 1e-12)


def _dilate(x: Tensor, side: int) -> Tensor:
    return F.max_pool2d(F.max_pool2d(x, (side, 1), 1, (side // 2, 0)), (1, side), 1, (0, side // 2))


def umbra_depth(photo: Tensor, mask: Tensor) -> Tensor:
    """How much darker the umbra is, per channel in log units, read off the two sides of the shadow's edge."""
    size = photo.shape[-1]
    photo, mask = (F.avg_pool2d(t.detach(), max(size // EDGE_SIZE, 1)) for t in (photo, mask))
    ridge = _dilate(mask, 13).clamp(min=0.6)
    inside = 1 - F.max_pool2d((mask < 0.85 * ridge).float(), 3, 1, 1)
    outside = 1 - _dilate((mask > 0.12).float(), 5)
    sides = inside, outside
    near = [spread(F.avg_pool2d(side, 4), 1.5) for side in sides]
    dark, lit = (spread(F.avg_pool2d(photo * s, 4), 1.5) / (n + 1e-6) for s, n in zip(sides, near, strict=True))
    step, both = ((lit + 0.01) / (dark + 0.01)).log(), near[0] * near[1]
    depth = torch.full_like(step, 0.7)
    for tolerance in (1.0, 0.4, 0.2):  # an edge where the material changes too disagrees, and drops out
        weight = both * torch.exp(-(step - depth).square().mean(1, True) / tolerance**2)
        total = (step * weight).sum((2, 3), True) + 0.02 * depth.mean((2, 3), True)
        overall = total / (weight.sum((2, 3), True) + 0.02)
        depth = (spread(step * weight, 8) + 0.005 * overall) / (spread(weight, 8) + 0.005)
    return F.interpolate(depth.clamp(0.05, 2.5), size=size, mode="bilinear")


def gain_towards(photo: Tensor, result: Tensor) -> Tensor:
    """The log gain that gives a photo the light of a repainted `result`, and none of its invented detail."""
    before, after = (spread(picture.clamp(0, 1), 0.7) + 0.01 for picture in (photo, result))
    return (after / before).log()


def first_guess(photo: Tensor, mask: Tensor) -> Tensor:
    """Log gain from inverting SoftShadow's Eq. 1, `y = a s x + (1 - s) x`, with `a` read off the edge."""
    return -torch.log(1 - mask * (1 - torch.exp(-umbra_depth(photo, mask))))
