"""SoftShadow's three losses, and more on what the eye sees. Each gives one value for each picture of a batch."""

import torch
import torch.nn.functional as F
from torch import Tensor

from softshadow_models.layers import enlarged, reduced
from softshadow_models.physics import spread

BAND = 50 / 255, 220 / 255
PICTURE = (1, 2, 3)
SHADOW_WEIGHT, EVERY_SHADOW_WEIGHT = 2, 4
"""Of a shadow's pixel against a lit one's, in cross-entropy. Where every shadow is asked for, a miss is worse."""
SPECK = 0.002
"""A share of the picture so small that overlap with it hardly counts."""
TEXTURE_CELLS = 28
LEVEL_CELLS, LEVEL_SIGMA = 56, 2.5
LEAST_CONTRAST = 0.6
"""The share of its log contrast that relit texture must keep."""
DARKEST = 0.08
"""Added to brightness first, since the contrast of what is nearly black is mostly noise."""
EDGE_CELLS, EDGE_SIGMA = 112, 2.3
ANOTHER_MATERIAL = 0.25
"""A step in log colour, left after relighting, from which an edge is taken to be an object's and loses its say."""


def _rms(error: Tensor, floor: float) -> Tensor:
    """Taken per picture, so that a nearly right one still has a say, as it does in mean PSNR."""
    return (error.square().mean(PICTURE) + floor**2).sqrt() - floor


def _slope(mask: Tensor) -> Tensor:
    """(B, 2, H - 1, W - 1): the change down and across."""
    down, across = mask.diff(dim=2), mask.diff(dim=3)
    return torch.cat([down[..., 1:] + down[..., :-1], across[:, :, 1:] + across[:, :, :-1]], 1) / 2


def mask_loss(logits: Tensor, mask: Tensor, known: Tensor | float = 1, shadow_weight: float = SHADOW_WEIGHT) -> Tensor:
    """Cross-entropy, RMS error, and Dice's overlap, through which a small shadow counts as much as a large one."""
    weight = known * (1 + (shadow_weight - 1) * mask)
    entropy = (F.binary_cross_entropy_with_logits(logits, mask, reduction="none") * weight).mean(PICTURE)
    found = logits.sigmoid()
    error = (found - mask) * known
    apart = error.square().mean(PICTURE) / (((found.square() + mask.square()) * known**2).mean(PICTURE) + SPECK)
    return 0.3 * entropy + 0.2 * _rms(error, 0.02) + 0.15 * apart * (mask.amax(PICTURE) > 0.5)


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


def relight(photo: Tensor, light: Tensor) -> Tensor:
    """`light` is what a remover gives: the log gain, and perhaps an offset."""
    offset = light[:, 3:] if light.shape[1] > 3 else 0
    return (photo + offset) * light[:, :3].clamp(max=4).exp() - offset


def removal_loss(result: Tensor, truth: Tensor) -> Tensor:
    """The error, and its slope, since a step in the error is what the eye sees as a ghost."""
    error = result - truth
    ghost = _slope(reduced(error, 56)).abs().mean(PICTURE)
    return 0.7 * error.abs().mean(PICTURE) + 1.3 * _rms(reduced(error, 224), 0.003) + 3 * ghost


def texture_loss(result: Tensor, truth: Tensor) -> Tensor:
    """The difference in local contrast. An error per pixel alone is least for texture that is too flat."""

    def contrast(picture: Tensor) -> Tensor:
        cell = picture.shape[-1] // TEXTURE_CELLS
        down, across = (F.avg_pool2d(picture.diff(dim=axis).abs(), cell, ceil_mode=True) for axis in (2, 3))
        return (down + across) / 2

    return (contrast(result) - contrast(truth)).abs().mean(PICTURE)


def step_loss(result: Tensor, shadow: Tensor, known: Tensor) -> Tensor:
    """The step in log colour from the lit side of a labelled edge to the umbra and the penumbra. It needs no truth."""
    result, shadow, known = (reduced(t, EDGE_CELLS) for t in (result.clamp(0, 1), shadow, known))
    umbra, lit = (-F.max_pool2d(-(side * known), 3, 1, 1) for side in (shadow > 0.7, shadow < 0.15))
    sides = lit, umbra, (known - lit - umbra).clamp(min=0) * (spread(shadow, 1) > 0.1)
    near = [spread(side, EDGE_SIGMA) for side in sides]
    outer, *inner = (
        (spread(result * s, EDGE_SIGMA) / (n + 1e-4) + 0.05).log() for s, n in zip(sides, near, strict=True)
    )
    total = torch.zeros(len(result), device=result.device)
    for colour, nearness, share in zip(inner, near[1:], (1, 0.5), strict=True):
        step = colour - outer.detach()
        level = step.mean(1, True)
        size = (level.square() + 3 * (step - level).square().mean(1, True) + 1e-4).sqrt()
        edge = (nearness > 0.06) * (near[0] > 0.06)
        weight = edge * torch.exp(-((size.detach() / ANOTHER_MATERIAL) ** 2))
        total = total + share * (size * weight).sum(PICTURE) / (edge.sum(PICTURE) + 100)
    return total


def level_error(error: Tensor, level: Tensor) -> Tensor:
    """The part of an error from a lit surface's colour that is not the surface's own texture or pattern."""
    area, plain = level.split(1, 1)
    error, side = reduced(error, area.shape[-1]) * area, area.shape[-1]
    pooled = spread(reduced(error, LEVEL_CELLS), LEVEL_SIGMA) / (spread(reduced(area, LEVEL_CELLS), LEVEL_SIGMA) + 1e-3)
    return torch.lerp(enlarged(pooled, side) * area, error, plain.square())


def smear_loss(result: Tensor, photo: Tensor, shadow: Tensor, level: Tensor) -> Tensor:
    """The contrast that a textured surface has lost in its shadow, at two scales. A level is cheapest met by paint."""
    area, plain = level.split(1, 1)
    total, umbra = result.new_zeros(len(result)), area * (shadow > 0.7)
    for side in (area.shape[-1], LEVEL_CELLS):
        # Clear of the shadow's edge, whose contrast is meant to go.
        inside = -F.max_pool2d(-reduced(umbra, side), 5, 1, 2) * (1 - reduced(plain, side))
        after, before = (reduced(picture.mean(1, True), side).clamp(min=0) + DARKEST for picture in (result, photo))
        relit, own = (_slope(picture.log()).abs().sum(1, True) * inside[..., 1:, 1:] for picture in (after, before))
        lost = F.avg_pool2d((LEAST_CONTRAST * own - relit) * after.detach()[..., 1:, 1:], 7, ceil_mode=True)
        total = total + F.relu(lost).sum(PICTURE) / (lost[0].numel() * (area.mean(PICTURE) + SPECK).sqrt())
    return total


def relighting_losses(
    result: Tensor, photo: Tensor, truth: Tensor, every: Tensor, level: Tensor, paired: Tensor
) -> dict[str, Tensor]:
    """The other arguments are a `Sample`'s. A photo with no truth must keep its lit ground, and match it."""
    result = result.contiguous()  # arithmetic between two memory layouts is slow
    with torch.autocast(result.device.type, enabled=False):
        # What is clipped in the truth may be brighter still.
        result = torch.where(truth > 0.995, result.clamp(max=1), result)
        judged, texture, step = result, texture_loss(result, truth), result.new_zeros(len(result))
        if (real := ~paired).any():
            error, side, (shadow, known) = (result - truth)[real], result.shape[-1], every[real].split(1, 1)
            lit = (F.max_pool2d(F.max_pool2d(shadow, 2), 5, 1, 2) < 0.02) * reduced(known, EDGE_CELLS)
            error = 0.5 * enlarged(lit, side) * error + enlarged(level_error(error, level[real]), side)
            judged = result.index_put((real,), truth[real] + error)
            texture = texture.index_put((real,), smear_loss(result[real], photo[real], shadow, level[real]))
            step = step.index_put((real,), step_loss(result[real], shadow, known))
        return {"removal": removal_loss(judged, truth), "texture": texture, "step": step}
