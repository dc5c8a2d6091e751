"""Scores and sample pictures on held-out scenes, at the working size. `softshadow evaluate` gives the real figures."""

from pathlib import Path

import numpy as np
import torch
from PIL import Image
from torch import Tensor
from torch.utils.data import default_collate

from softshadow_models.contracts import ShadowModel, no_prompts
from softshadow_plugin.core.arrays import from_floats
from softshadow_training.data.samples import Sample, Samples
from softshadow_training.losses import relight

SHOWN = 2
"""Shadowed samples from each source on the sheet."""


def _run(model: ShadowModel, sample: Sample[Tensor]) -> tuple[Tensor, Tensor]:
    features = model.masker.encode(sample.photo)
    mask = model.masker.decode(features, *no_prompts(len(sample.photo), sample.photo.device)).sigmoid()
    return relight(sample.photo, model.remover(sample.photo, mask, features).clamp(min=0)).clamp(max=1), mask


@torch.no_grad()
def validate(model: ShadowModel, samples: Samples, count: int, sheet: Path) -> dict[str, dict[str, float]]:
    """For each source, the PSNR of `count` shadowed samples and the share of half as many free ones left alone."""
    device, scores, strips = next(model.parameters()).device, {}, []
    for number, catalogue in enumerate(samples.catalogues):
        psnr, alone = [], []
        for index in range(count + (count + 1) // 2):
            drawn = default_collate([samples.draw(catalogue, number * 10_000 + index, shadowed=index < count)])
            sample = Sample(*(planes.to(device) for planes in drawn))
            result, mask = _run(model, sample)
            error = result - sample.truth
            if index < count:
                psnr.append(-10 * (error.square().mean() + 1e-5).log10().item())
            else:
                alone.append((error.abs().amax(1) > 8 / 255).float().mean().item() < 0.01)
            if index < min(SHOWN, count):
                strips.append(torch.cat([sample.photo, mask.expand_as(result), result, sample.truth], 2)[0])
        scores[str(catalogue.source.folder)] = {"psnr": float(np.mean(psnr)), "left_alone": float(np.mean(alone))}
    Image.fromarray(from_floats(torch.cat(strips, 2).permute(1, 2, 0).cpu().numpy(), np.uint8)).save(sheet, quality=90)
    return scores
