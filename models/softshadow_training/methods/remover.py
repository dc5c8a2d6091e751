"""The remover alone, on cached samples. Its last pass can be trained by itself, at a tenth of the cost."""

import torch
from torch import Tensor

from softshadow_models.layers import enlarged, reduced
from softshadow_models.leveller import BLACK, LevelledRelighter, tone_of
from softshadow_training.data.cached import LEVELLER, CachedSamples, Found
from softshadow_training.losses import relight, relighting_losses
from softshadow_training.methods.method import Method

MISLIT_SHARE = 0.3
LEVEL_ERROR, UNEVEN_ERROR, COLOUR_ERROR = 0.13, 0.07, 0.05
"""Standard deviations, as shares of the log gain."""


class RemoverAlone(Method):
    SAMPLES = CachedSamples
    STAGES = ("joint", LEVELLER)

    def forward(self, stored: Found[Tensor]) -> dict[str, Tensor]:
        photo, truth, every, level, given = (part / 255 for part in stored[:5])
        features, remover = [feature.float() for feature in stored.features], self.model.remover
        if self.stage != LEVELLER:
            result = relight(photo, remover(photo, given, features))
        else:
            assert isinstance(remover, LevelledRelighter)
            photo, truth, given = (reduced(part, remover.size // 2) for part in (photo, truth, given))
            maps = _turned([photo, truth, every, level, given, stored.relit.float(), features[-1]])
            photo, truth, every, level, given, relit, material = maps
            with torch.autocast(photo.device.type, enabled=False):
                result = remover.leveller(photo, _mislit(photo, relit), given, material)
        losses = relighting_losses(result, photo, truth, every, level, stored.has_truth)
        return {name: loss.mean() for name, loss in losses.items()}


def _turned(maps: list[Tensor]) -> list[Tensor]:
    """All mirrored alike, and at times upside down or on their side."""
    mirrored, upturned, transposed = (torch.rand(3) < torch.tensor([0.5, 0.2, 0.2])).tolist()
    maps = [each.flip([3] * mirrored + [2] * upturned) for each in maps]
    return [each.mT.contiguous() for each in maps] if transposed else maps


def _mislit(photo: Tensor, relit: Tensor) -> Tensor:
    """New errors of level and colour, since the earlier passes err less on what they were trained on than elsewhere."""

    def normal(channels: int, side: int) -> Tensor:
        return torch.randn(len(photo), channels, side, side, device=photo.device)

    error = LEVEL_ERROR * normal(1, 1) + COLOUR_ERROR * normal(3, 1) + UNEVEN_ERROR * normal(1, 5)
    error = enlarged(error * (torch.rand_like(error[:, :1, :1, :1]) < MISLIT_SHARE), photo.shape[-1])
    tone = tone_of(relit)
    return ((tone + error * (tone - tone_of(photo))).exp() - BLACK).clamp(0, 1)
