"""SoftShadow as published: Eq. 3, with the removal loss's gradient reaching SAM."""

from typing import cast

import torch
import torch.nn.functional as F
from torch import Tensor

from softshadow_models.contracts import no_prompts
from softshadow_models.papers.diffusion import STEPS, DiffusionRemover
from softshadow_training.data.plain import PlainPairs, Shots
from softshadow_training.losses import penumbra_loss
from softshadow_training.methods.method import Method


class SoftShadow(Method):
    """The remover can learn alone, from true masks, and so can the masker. Then they learn together."""

    SAMPLES = PlainPairs
    STAGES = ("remover", "masker", "joint")

    def forward(self, batch: Shots[Tensor]) -> dict[str, Tensor]:
        if self.stage == "remover":
            return self._removal(batch, batch.mask)
        masker = self.model.masker
        mask = masker.decode(masker.encode(batch.photo), *no_prompts(len(batch.photo), batch.photo.device)).sigmoid()
        losses = {"mask": F.mse_loss(mask, batch.mask), "penumbra": penumbra_loss(mask, batch.mask).mean()}
        return losses | self._removal(batch, mask) if self.stage == "joint" else losses

    def _removal(self, batch: Shots[Tensor], mask: Tensor) -> dict[str, Tensor]:
        """One denoising, from a random step. It is scored by Eq. 2, or by ShadowDiffusion's L1 on the noise."""
        remover = cast(DiffusionRemover, self.model.remover)
        step, noise = torch.randint(STEPS, (len(mask),), device=mask.device), torch.randn_like(batch.truth)
        photo = F.adaptive_avg_pool2d(batch.photo, remover.size)
        found = remover.denoise(photo, mask, remover.noised(batch.truth, noise, step), step)
        of_noise = remover.prediction == "noise"
        losses = {"removal": F.l1_loss(found.noise, noise) if of_noise else F.mse_loss(found.picture, batch.truth)}
        if self.stage == "remover" and remover.unet.refine is not None:
            losses["refinement"] = F.l1_loss(remover.unet.refine(found.features), batch.mask)
        return losses
