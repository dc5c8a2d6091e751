"""SoftShadow's three losses. Each gives one value for each picture of a batch."""

import torch
import torch.nn.functional as F
from torch import Tensor

BAND = 50 / 255, 220 / 255
PICTURE = (1, 2, 3)


def _rms(error: Tensor, floor: float) -> Tensor:
    """Taken per picture, so that a nearly right one still has a say, as it does in mean PSNR."""
    return (error.square().mean(PICTURE) + floor**2).sqrt() - floor


def _slope(mask: Tensor) -> Tensor:
    """(B, 2, H - 1, W - 1): the change down and across."""
    down, across = mask.diff(dim=2), mask.diff(dim=3)
    return torch.cat([down[..., 1:] + down[..., :-1], across[:, :, 1:] + across[:, :, :-1]], 1) / 2


def mask_loss(logits: Tensor, mask: Tensor) -> Tensor:
    entropy = F.binary_cross_entropy_with_logits(logits, mask, reduction="none").mean(PICTURE)
    return 0.3 * entropy + 0.3 * _rms(logits.sigmoid() - mask, 0.02)


def penumbra_loss(predicted: Tensor, mask: Tensor) -> Tensor:
    """Across a penumbra the mask must rise towards the umbra, and no more steeply than the true one.

    The paper takes the direction from the centre of the whole band, which is wrong wherever there are two shadows or
    a concave one. The true mask's own slope gives it at every point.
    """
    predicted, mask = F.avg_pool2d(predicted, 2), F.avg_pool2d(mask, 2)
    band = sum((m > BAND[0]) & (m < BAND[1]) for m in (predicted, mask))
    weight = F.avg_pool2d(torch.as_tensor(band).clamp(max=1).float(), 2, 1)
    ours, true = _slope(predicted), _slope(mask)
    steepness, true_steepness = ((slope.square().sum(1, True) + 1e-8).sqrt() for slope in (ours, true))
    backwards = F.relu(-(ours * true).sum(1, True) / (true_steepness + 0.01))
    too_steep = F.relu(steepness - true_steepness)
    return ((backwards + too_steep) * weight).sum(PICTURE) / (weight.sum(PICTURE) + 0.02 * weight[0].numel())


def relight(photo: Tensor, log_gain: Tensor) -> Tensor:
    return photo * log_gain.clamp(max=4).exp()


def removal_loss(result: Tensor, truth: Tensor) -> Tensor:
    """The error, and its slope, since a step in the error is what the eye sees as a ghost."""
    error = result - truth
    ghost = _slope(F.avg_pool2d(error, 4)).abs().mean(PICTURE)
    return 0.7 * error.abs().mean(PICTURE) + 1.3 * _rms(F.avg_pool2d(error, 2), 0.003) + 3 * ghost
